# The kobe_basket data of github.com/OpenIntroStat/openintro, saved as CSV.
datasets:
  - name: kobe
    title: Kobe Bryant's shots in five games
    description: Collected by OpenIntro.
    kind: attempts
    files: [data/kobe_shots.csv]
    columns: {made: shot, session: game}
