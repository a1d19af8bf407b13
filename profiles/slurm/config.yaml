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

# Each batch of files is a job of its own, so shards are parsed on many nodes. What follows takes
# seconds, so it queues once per data set.
groups:
  collect_rows: analyse
  tally_scores: analyse
  tally_streaks: analyse
  fit_gamma: analyse
  rank_families: analyse
  check_fit: analyse
  fit_tail: analyse
  fit_pooled: analyse
  fit_published: analyse
  gather_groups: analyse
  vary_priors: analyse
  estimate_causes: analyse
  trace_difficulty: analyse
  fit_obstacles: analyse
  find_trends: analyse
  measure_practice: analyse
  estimate_ability: analyse
  check_geometric: analyse
  judge_longest: analyse
  measure_hot_hand: analyse
  rate_levels: analyse
  draw_figures: analyse
  write_report: analyse
