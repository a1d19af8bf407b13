# The file is data/canabalt_scores_with_username_and_timestamp.csv in github.com/neilkod/canabalt.
datasets:
  - name: canabalt_players
    title: Canabalt, with players and times
    description: Tweeted runs, collected by Neil Kodner.
    kind: scores
    files: [data/canabalt_players.csv]
    header: [score, death, device, user, created_at]
    columns: {score: score, cause: death, player: user, time: created_at}
    id: [user, created_at]  # some tweets were collected twice
    recode:  # a few tweets were split in the wrong place
      device: {"Xoom.*": Xoom}
      death: {"hitting a wall.*": hitting a wall and tumbling to my death}
    groups: [device]
    self_reported: true
    unit: m
    labels: {score: distance, death: cause of death}
