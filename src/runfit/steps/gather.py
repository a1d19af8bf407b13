"""Stack the tables of the same name that separate jobs wrote."""

from pathlib import Path

import polars as pl

from runfit.storage import read_table, write_tables


def run(inputs: list[Path], outputs: list[Path]) -> None:
    tables = {
        name: pl.concat([read_table(part) for part in inputs if part.stem == name], how="diagonal")
        for name in {path.stem for path in outputs}
    }
    write_tables(tables, outputs)
