"""Input past a limit is refused before it can fill the memory."""

import gzip
import subprocess
import sys
import zipfile

import pytest

# Resident memory, since Polars reserves more address space than any fair cap on that allows.
REFUSE = """
import re, sys, runfit
try:
    runfit.tally(sys.argv[1], groups=["device"])
except runfit.InputError as error:
    print(error)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
CAP_KILOBYTES = 500_000


def endless_line(path):
    path.write_bytes(gzip.compress(b"score,device\n1,") + gzip.compress(b"a" * 2**24) * 100)


def deep_json(path):
    path.write_text('{"score": 1, "device": "a", "x": ' + "[" * 500_000 + "]" * 500_000 + "}\n")


def id_as_group(path):
    path.write_text("score,device\n" + "".join(f"1,{row}\n" for row in range(2_000_000)))


def swollen_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            for _ in range(40):
                sheet.write(b" " * 2**24)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("write", "limit"),
    [
        (endless_line, "4 MB"),
        (deep_json, "900 levels"),
        (id_as_group, "5,000"),
        (swollen_workbook, "500 MB"),
    ],
)
def test_a_refusal_takes_little_memory(tmp_path, write, limit):
    write(tmp_path / "runs")
    command = [sys.executable, "-c", REFUSE, "runs"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    message, peak = done.stdout.splitlines()
    assert limit in message
    assert int(peak) < CAP_KILOBYTES
