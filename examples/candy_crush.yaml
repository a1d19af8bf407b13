# snakemake --configfile examples/candy_crush.yaml
datasets:
  - name: candy_crush
    title: Candy Crush Saga
    description: One week of one episode in 2014, collected by King and distributed by DataCamp.
    kind: attempts
    files:
      - path: data/candy_crush.csv
        url: https://raw.githubusercontent.com/ryanschaub/Level-Difficulty-in-Candy-Crush-Saga/90e39be97d4103d3d80e43dd54576a29e5c4d500/candy_crush.csv
        sha256: 3ab0b9126993b8b7b9a900a7257e7684f8202e85655dd3cd49b69a8e7682a5dc
    columns: {made: num_success, tries: num_attempts, level: level, player: player_id, time: dt}
