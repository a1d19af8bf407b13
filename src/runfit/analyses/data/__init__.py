"""What the data hold, and what became of every row."""

from datetime import date

from runfit.analyses.declaration import GROUP, SCORES, SEQUENCES, Analysis, Table, Topic, columns

OVERVIEW = Table(
    "overview",
    "The numbers of runs, streaks or attempts and of named players, and the first and last day.",
    columns(n=int, players=int, first=date, last=date),
)
GROUP_SIZES = Table(
    "group_sizes",
    "The runs or attempts in each group, the largest of each grouping first.",
    columns(**GROUP, n=int),
)
# These two are written with the rows.
INGEST = Table(
    "ingest",
    "Rows kept, rejected, duplicate and filtered add up to `rows_read`. `clock_times` counts the "
    "kept scores that were written as durations.",
    columns(file=str, rows_read=int, rows_kept=int, rows_rejected=int)
    | columns(rows_duplicate=int, rows_filtered=int, clock_times=int),
)
REJECTED = Table("rejected", "Each bad row.", columns(file=str, line=int, reason=str))

TOPIC = Topic(
    "Every data set",
    position=0,
    analyses=(Analysis("describe_data", "overview", SCORES + SEQUENCES, (OVERVIEW, GROUP_SIZES)),),
)
