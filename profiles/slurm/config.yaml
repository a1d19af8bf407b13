# Add your slurm_account and slurm_partition under default-resources.
executor: slurm
jobs: 64
latency-wait: 30
# The plugin waits 40 s before its first look, which is longer than most of these jobs take.
slurm-init-seconds-before-status-checks: 2
seconds-between-status-checks: 2

default-resources:
  mem_mb: 1500
  runtime: 10  # minutes
set-resources:
  parse_files: {mem_mb: 2000, runtime: 60}
  collect_rows: {mem_mb: 4000, runtime: 60}
  tally_scores: {mem_mb: 4000, runtime: 30}
  tally_streaks: {mem_mb: 4000, runtime: 30}
