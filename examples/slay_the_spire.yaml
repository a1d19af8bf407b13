# The runs in github.com/MaT1g3R/Slay-the-Spire-data, one JSON object per line.
datasets:
  - name: slay_the_spire
    title: Slay the Spire
    description: Runs recorded by MaT1g3R.
    kind: scores
    files: [data/slay_the_spire.jsonl]
    columns: {score: score, cause: killed_by, time: timestamp}
    id: [play_id]  # some runs are stored twice
    one_player: true  # so the runs get a practice curve, though no column names the player
    groups: [character_chosen]
    won: {victory: true}
    unit: points
    labels: {character_chosen: character, killed_by: killer}
