"""Rewrite the tables in docs/results.md from the analyses' declarations."""

from datetime import date
from enum import StrEnum
from pathlib import Path

from runfit.analyses.catalogue import FINDINGS, TOPICS
from runfit.analyses.data import INGEST, REJECTED
from runfit.analyses.declaration import Table

PAGE = Path(__file__).parents[1] / "docs/results.md"
MARK = "<!-- The rest is written by scripts/write_results_page.py. -->\n"
TYPES = {str: "ᵗ", int: "ⁿ", float: "", bool: "ᵇ", date: "ᵈ"}


def row(table: Table) -> str:
    columns = (
        f"`{name}`{TYPES[str if issubclass(kind, StrEnum) else kind]}"
        for name, kind in table.columns.items()
    )
    return f"| `{table.name}` | {', '.join(columns)} | {table.meaning} |"


def page() -> str:
    lines, seen = [], set()
    for folder, topic in TOPICS.items():
        tables = [FINDINGS, INGEST, REJECTED] if folder == "data" else []
        tables += [table for each in topic.analyses for table in each.tables]
        lines += ["", f"## {topic.title}", "", "| Table | Columns | Meaning |", "|---|---|---|"]
        lines += [row(table) for table in tables if table not in seen]
        seen.update(tables)
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
