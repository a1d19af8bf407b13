# The shots in github.com/joshua-benjamin-miller/suprised_by_the_hot_hand, saved as CSV.
datasets:
  - name: cornell
    title: The Cornell shooting experiment
    description: Collected by Gilovich, Vallone and Tversky (1985), and distributed by Miller and Sanjurjo (2018).
    kind: attempts
    files: [data/cornell_shots.csv]
    columns: {made: make, player: sid, session: session, order: period}
