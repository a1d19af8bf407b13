"""Labels and column names that runfit itself supplies."""

ALL = "all"
MISSING = "(missing)"
WON = "(won)"
REST = "(rest)"  # in a contrast, all the other groups
RECORDED = "recorded"  # among models, the data themselves
PERIODS = {"day": "1d", "week": "1w", "month": "1mo"}  # each with its length, as Polars writes it

_OWN_COLUMNS = {
    "scores": {"file", "line", "player", "time", "score", "cause", "censored", "won"},
    "attempts": {"file", "line", "player", "time", "made", "tries", "level", "session", "order"},
}


def group_column(grouping: str, kind: str = "scores") -> str:
    """The column of the ingested rows that holds one of the user's `groups`."""
    return f"group_{grouping}" if grouping in _OWN_COLUMNS[kind] else grouping
