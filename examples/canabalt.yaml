# snakemake --configfile examples/canabalt.yaml
datasets:
  - name: canabalt
    title: Canabalt
    description: Tweeted runs, collected by Neil Kodner and analysed by John Myles White (2011).
    kind: scores
    files:
      - path: data/canabalt_scores.csv
        url: https://raw.githubusercontent.com/johnmyleswhite/bayesian_canabalt/40b9cf216da0311eea257d2e8283b37804050d62/data/scores.csv
        sha256: d73845d27301fd36389181683f2bb77ae91019a2061267446d4f2446a8b71274
    columns: {score: score, cause: death}
    groups: [device]
    published: true
    self_reported: true
    unit: m
    labels: {score: distance, death: cause of death}
