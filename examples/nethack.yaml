# Any NetHack xlogfile will do, such as test.xlog in github.com/tnnt-devteam/python-backend.
datasets:
  - name: nethack
    title: NetHack
    description: Games from The November NetHack Tournament.
    kind: scores
    files: [data/nethack.xlog]
    columns: {score: points, cause: death, player: name, time: endtime}
    groups: [role, race]
    censored: [quit, escaped]
    won: {death: ascended}
    unit: points
    labels: {death: ending}
