import csv

import polars as pl

from runfit.storage import read_table, write_table


def test_labels_stay_text_in_a_spreadsheet_and_exact_in_parquet(tmp_path):
    labels = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-5", "007", "a=b"]
    table = pl.DataFrame({"group": labels, "estimate": -1.5})
    for name in ("t[1]*.csv", "t[1]*.parquet"):
        write_table(table, tmp_path / name)
    rows = list(csv.reader((tmp_path / "t[1]*.csv").read_text("utf-8-sig").splitlines()))[1:]
    assert [row[0] for row in rows] == [f"'{label}" for label in labels[:5]] + labels[5:]
    assert {row[1] for row in rows} == {"-1.5"}
    assert read_table(tmp_path / "t[1]*.parquet").equals(table)


def test_a_long_csv_has_one_header_and_every_row(tmp_path):
    table = pl.DataFrame({"n": range(200_001)})
    write_table(table, tmp_path / "long.csv")
    assert pl.read_csv(tmp_path / "long.csv").equals(table)
