"""Every form of a table gives the same rows, and a damaged one never gives a traceback."""

import csv
import io
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ingest import forms
from ingest.harness import ingest

from runfit.errors import InputError

ROLES = {"score": "run.score", "cause": "death", "player": "user", "time": "at"}
AWKWARD = ["NA", "None", "null", "007", "1.10", "=1+1", "<script>", "$x^$", "../x", "café €"]
AWKWARD += ['say "hi"', "a,b;c|d", "x: y", "k=v", "{[", "back\\", "true"]
LABELS = st.sampled_from([*AWKWARD, None])
RUNS = st.lists(
    st.tuples(
        st.integers(0, 10**9).map(lambda hundredths: hundredths / 100),
        LABELS,
        LABELS,
        st.sampled_from(["ann", "Ann", "zoë", "0042", None]),
        st.integers(10**9, 2 * 10**9).map(lambda second: datetime.fromtimestamp(second, UTC)),
    ),
    min_size=1,
    max_size=25,
)
EXAMPLE = [
    [index * 10.5, AWKWARD[index], "iPad", "ann", "2011-02-07T21:00:01Z"] for index in range(17)
]


def write(form, rows, encoding="utf-8"):
    if form in forms.BINARY_FORMS:
        return forms.BINARY_FORMS[form](rows)
    return forms.TEXT_FORMS[form](rows).encode(encoding)


@cache  # a workbook records when it was written
def example(form):
    return write(form, EXAMPLE)


@pytest.mark.parametrize("form", [*forms.TEXT_FORMS, *forms.BINARY_FORMS])
@settings(max_examples=25)
@given(
    runs=RUNS,
    time=st.sampled_from(list(forms.TIMES)),
    encoding=st.sampled_from(forms.ENCODINGS),
    compression=st.sampled_from(list(forms.COMPRESSIONS)),
    chunk=st.sampled_from([501, 2**24]),
    bulk=st.booleans(),
)
def test_every_form_reads_back_the_same_rows(form, runs, time, encoding, compression, chunk, bulk):
    # A key that no record has is taken for a typing mistake, so one run has them all.
    runs = [(1.5, "wall", "iPad", "bob", datetime(2011, 2, 17, tzinfo=UTC)), *runs]
    rows = [[*run[:4], forms.TIMES[time](run[4])] for run in runs]
    content = forms.COMPRESSIONS[compression](write(form, rows, encoding))
    result = ingest(content, **ROLES, groups=["device"], chunk=chunk, bulk=bulk)
    names = ("score", "cause", "device", "player", "time")
    assert list(zip(*(result.rows[name] for name in names), strict=True)) == [
        (score, cause or "(missing)", device or "(missing)", *rest)
        for score, cause, device, *rest in runs
    ]
    assert result.counts == [(len(runs), len(runs), 0, 0, 0)]


def test_one_data_set_mixes_all_forms_and_finds_repeats_across_them():
    files = [example(form) for form in [*forms.TEXT_FORMS, *forms.BINARY_FORMS]]
    result = ingest(*files, **ROLES, id=["run.score", "user", "at"])
    assert result.counts == [(17, 17, 0, 0, 0)] + [(17, 0, 0, 17, 0)] * (len(files) - 1)


@given(
    notes=st.lists(st.text('ab," \n', max_size=8), min_size=1, max_size=30),
    chunk=st.integers(24, 90),
)
def test_lines_are_physical_whatever_the_quotes_and_block_ends(notes, chunk):
    text, lines = io.StringIO(), []
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["note", "score"])
    for score, note in enumerate(notes):
        lines.append(text.getvalue().count("\n") + 1)
        writer.writerow([note, score])
    rows = ingest(text.getvalue(), player="note", chunk=chunk).rows
    assert (rows["line"], rows["score"]) == (lines, list(range(len(notes))))
    assert rows["player"] == [note if note.strip() else None for note in notes]


@settings(max_examples=150)
@given(junk=st.lists(st.text('ab",\r \\', max_size=7), min_size=1, max_size=8), bulk=st.booleans())
def test_a_line_of_junk_is_never_merged_with_good_rows_unnoticed(junk, bulk):
    # Only a quoted field may span lines, and the good rows' quotes cannot close one.
    text = "score,cause\n" + "".join(f'{line}\n{n},"x{n}"\n' for n, line in enumerate(junk))
    rows = ingest(text, cause="cause", bulk=bulk).rows
    assert rows["cause"] == [f"x{n}" for n in range(len(junk))]
    assert rows["line"] == [3 + 2 * n for n in range(len(junk))]


@pytest.mark.parametrize("form", [*forms.TEXT_FORMS, *forms.BINARY_FORMS])
@settings(max_examples=30)
@given(data=st.data())
def test_a_mangled_file_gives_rows_or_a_message(form, data):
    content = bytearray(example(form))
    splinters = st.sampled_from([*(bytes([byte]) for byte in b'",;:=\t\r\n{}[]\\\0\xff-9'), b""])
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 3))] = data.draw(splinters)
    with suppress(InputError):
        rows = ingest(
            bytes(content),
            **ROLES,
            chunk=data.draw(st.sampled_from([300, 2**24])),
            bulk=data.draw(st.booleans()),
        ).rows
        assert rows["line"] == sorted(rows["line"])
        assert min(rows["score"]) >= 0


@pytest.mark.parametrize("share", [0.3, 0.9, 0.995])
@pytest.mark.parametrize(
    ("form", "compression"),
    [("csv", "gzip"), ("csv", "zstd")]
    + [(form, "none") for form in ("json array", "wrapped json", "parquet", "xlsx")],
)
def test_a_truncated_file_is_refused(form, compression, share):
    content = forms.COMPRESSIONS[compression](example(form))
    with pytest.raises(InputError, match=r"runs0\.txt.*truncated or corrupt"):
        ingest(content[: int(share * len(content))], **ROLES)


@pytest.mark.parametrize("compression", ["gzip", "zstd"])
def test_appended_compressed_members_are_all_read(compression):
    compress = forms.COMPRESSIONS[compression]
    assert ingest(compress(b"score\n1\n") + compress(b"2\n")).rows["score"] == [1, 2]
