"""Parsed rows as other files change them: without repeats, and under common spellings."""

from pathlib import Path

import polars as pl

from runfit.files import digest
from runfit.ingest import part
from runfit.ingest.cells import Distinct


def edited(piece: Path, respellings: dict[str, dict[str, str]], repeated: pl.Series | None) -> Path:
    """The file of the piece's rows after these changes. It is kept for the next build."""
    changes = {column: respelled for column, respelled in respellings.items() if respelled}
    if not changes and repeated is None:
        return piece
    dropped = None if repeated is None else repeated.arg_true().hash().sum()
    target = piece.with_stem(f"{piece.stem}-{digest([changes, dropped])}")
    if target.exists():
        return target
    for outdated in piece.parent.glob(f"{piece.stem}-*"):
        outdated.unlink()
    rows = part.read(piece)
    if repeated is not None:
        rows = rows.filter(~repeated)
    for column, respelled in changes.items():
        labels = Distinct(rows[column].alias("label"))
        merged = [respelled.get(label, label) for label in labels.values]
        merged_column = labels.spread(merged, rows.schema[column]).alias(column)
        rows.replace_column(rows.get_column_index(column), merged_column)
    draft = target.with_suffix(".draft")
    part.write(rows, draft)
    return draft.rename(target)
