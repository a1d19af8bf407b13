"""One table, written in every form that runfit reads."""

import csv
import gzip
import io
import json
from datetime import timedelta, timezone

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

NAMES = ["run.score", "death", "device", "user", "at"]

TIMES = {
    "iso": lambda time: time.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "offset": lambda time: time.astimezone(timezone(timedelta(hours=-3.5))).isoformat(),
    "twitter": lambda time: time.strftime("%a %b %d %H:%M:%S +0000 %Y"),
    "german": lambda time: time.strftime("%d.%m.%Y %H:%M:%S"),
    "seconds": lambda time: int(time.timestamp()),
    "milliseconds": lambda time: int(time.timestamp()) * 10**3,
    "microseconds": lambda time: int(time.timestamp()) * 10**6,
}
COMPRESSIONS = {
    "none": bytes,
    "gzip": gzip.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def delimited(rows, names=NAMES, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([names, *rows])
    return text.getvalue()


def with_thousands(rows, marks=",."):
    swap = str.maketrans(",.", marks)
    return [[f"{score:,.2f}".translate(swap), *rest] for score, *rest in rows]


def spreadsheet_export(rows):
    names = [f" {name.upper()} " for name in NAMES]
    spaced = [each for row in with_thousands(rows, ".,") for each in (row, [""] * 5, [])]
    return "Weekly export;;;;\r\n\r\n" + delimited(spaced, names, delimiter=";")


def records(rows, nested=True):
    return [
        ({"run": {"score": score}} if nested else {"run.score": str(score)})
        | {name: cell for name, cell in zip(NAMES[1:], rest, strict=True) if cell is not None}
        for score, *rest in rows
    ]


def key_values(rows, separator):
    def pair(key, value):
        return f"{key}={value}".replace(separator, "::" if separator == ":" else " ")

    lines = (separator.join(map(pair, each, each.values())) for each in records(rows, False))
    return "\n".join(lines)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for index, rows in enumerate(sheets):
        sheet = book.create_sheet() if index else book.active
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"  # or =1+1 would be a formula
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    columns = {name: [row[index] for row in rows] for index, name in enumerate(NAMES)}
    columns["run"] = [{"score": score} for score in columns.pop("run.score")]
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


TEXT_FORMS = {
    "csv": lambda rows: delimited(rows, lineterminator="\n"),
    "quoted csv": lambda rows: delimited(with_thousands(rows), quoting=csv.QUOTE_ALL),
    "reversed tsv": lambda rows: delimited(
        [row[::-1] for row in rows], NAMES[::-1], delimiter="\t"
    ),
    "spreadsheet export": spreadsheet_export,
    "json lines": lambda rows: "".join(json.dumps(each) + "\n" for each in records(rows)),
    "json array": lambda rows: json.dumps(records(rows, False), ensure_ascii=False),
    "indented json": lambda rows: json.dumps(records(rows), indent=2, ensure_ascii=False),
    "wrapped json": lambda rows: json.dumps({"meta": {"by": {"id": 1}}, "runs": records(rows)}),
    "tab log": lambda rows: key_values(rows, "\t"),
    "colon log": lambda rows: key_values(rows, ":"),
}
BINARY_FORMS = {
    "parquet": parquet,
    "xlsx": lambda rows: workbook([["Weekly export"], [], NAMES, *rows]),
}
