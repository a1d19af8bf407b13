cores: all
scheduler: greedy
rerun-incomplete: true
# runfit shows its own progress. `--verbose` or `--quiet host` shows each job.
quiet: [host, rules]
