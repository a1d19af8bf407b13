"""What runfit refuses to read, so that a wrong file costs neither hours nor all the memory."""

from collections.abc import Collection

from runfit.errors import InputError
from runfit.ingest.cells import fold

MEGABYTE = 2**20

LONGEST_LINE = 4 * MEGABYTE
LARGEST_WHOLE_JSON = 64 * MEGABYTE  # of a larger document, arrays are streamed
MOST_LINES_IN_A_ROW = 1_000  # through quoted line breaks
MOST_TITLE_ROWS = 100
MOST_COLUMNS = 20_000
LARGEST_WORKBOOK = 500 * MEGABYTE  # unpacked
MOST_SHEET_CELLS = 12_000_000  # empty ones included
MOST_GROUPS = 5_000
MOST_LEVELS = 50_000
MOST_CONFLICTS = 2_000_000  # rows that repeat an id and disagree
LONGEST_LABEL = 10_000
LONGEST_STREAK = 10**9
LARGEST_SCORE = 1e100  # sums of squares stay finite


def check_label_count(column: str, name: str, labels: Collection[str], place: str) -> None:
    """`column` is in the ingested rows, and `name` in the user's file."""
    most = MOST_LEVELS if column == "level" else MOST_GROUPS
    if len(labels) > most and (distinct := len(set(map(fold, labels)))) > most:
        raise InputError(
            f"{place}: column '{name}' has at least {distinct:,} different labels, and runfit "
            f"compares at most {most:,}. If it is an id, take it out of `groups` or `columns`; "
            "otherwise merge labels with `recode`."
        )
