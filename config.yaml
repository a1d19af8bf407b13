# Small examples that need no network. docs/inputs.md describes every key.
seed: 2011
datasets:
  - name: game
    title: A simulated endless runner
    description: Drawn from the obstacle process by examples/simulated/make_game.py.
    simulated: true
    kind: scores
    files: [examples/simulated/game.csv]
    columns: {score: score, cause: death, player: player, time: time}
    groups: [device]
    unit: m
    labels: {score: distance, death: cause of death}

  - name: puzzle
    title: Four streaks
    description: The streaks 3, 1, 2 and 5 of Bob Carpenter's puzzle (2015).
    kind: streaks
    files: [examples/four_streaks.csv]
    columns: {length: length}

  - name: shots
    title: Simulated shooters
    description: Drawn by examples/simulated/make_shots.py.
    simulated: true
    kind: attempts
    files: [examples/simulated/shots.csv]
    columns: {made: made, player: player, session: session}

  - name: levels
    title: A simulated game of levels
    description: Drawn by examples/simulated/make_levels.py.
    simulated: true
    kind: attempts
    files: [examples/simulated/levels.csv]
    columns: {made: passes, tries: attempts, level: level, player: player, time: day}
    groups: [variant]
    baseline: {variant: control}
