# snakemake --configfile examples/cookie_cats.yaml
datasets:
  - name: cookie_cats
    title: Cookie Cats
    description: Who came back after 7 days, with the first gate at level 30 or 40. Collected by Tactile Entertainment and distributed by DataCamp.
    kind: attempts
    files:
      - path: data/cookie_cats.csv
        url: https://raw.githubusercontent.com/Atlam0s/cookie_cats_game_ab_test/d03852c81a818b76e47ce80c3fcf4163fd17e1f6/cookie_cats.csv
        sha256: 853fc2be33ae6a50b998cb70e1e50c324bb9726aa2f2b7ba75b60895fe614f84
    columns: {made: retention_7, player: userid}
    groups: [version]
    baseline: {version: gate_30}
