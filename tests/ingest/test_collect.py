import io
import random

import pytest
from ingest.harness import column, ingest

from runfit.errors import InputError
from runfit.ingest import parse, repeats
from runfit.ingest.collect import collect
from runfit.ingest.formats.detect import progress
from runfit.ingest.limits import MOST_GROUPS
from runfit.ingest.settings import ParseSettings


def test_too_many_bad_rows_stop_the_run_and_show_the_first():
    def file(good, bad):
        return "score\n" + "1\n" * good + "x\n" * bad

    assert ingest(file(1, 1), file(38, 2), max_rejected=0.05).counts[1] == (40, 38, 2, 0, 0)
    with pytest.raises(InputError, match=r"runs1\.txt, line 39: score 'x'.*2 bad rows among 39"):
        ingest(file(1000, 0), file(37, 2), max_rejected=0.05)


@pytest.mark.parametrize(
    ("content", "keys", "message"),
    [
        ("", {}, "no rows: the data are empty"),
        ("score\n\n", {}, "no rows: the data are empty"),
        ("[]", {}, "no rows: the data are empty"),
        ("score\n-2\n", {}, "line 2: score '-2' is negative"),
        ("score\n1\n", {"where": {"score": 2}}, "Loosen `where`"),
    ],
)
def test_a_data_set_without_rows_says_why(content, keys, message):
    with pytest.raises(InputError, match=message):
        ingest(content, **keys)


def test_a_day_without_runs_is_fine_among_others():
    assert [kept for _, kept, *_ in ingest("", "score\n", "score\n1\n").counts] == [0, 0, 1]


def test_the_commonest_spelling_wins_across_files():
    first = column("x", ["ipod  touch", "1.10", "Cafe\u0301"])
    second = column("x", ["iPod touch ", "iPod\xa0touch", "1.1", "café"])
    labels = ingest(first, second, groups=["x"]).rows["x"]
    assert labels == ["iPod touch", "1.10", "Café", "iPod touch", "iPod touch", "1.1", "Café"]


def test_a_label_that_first_appears_late_is_kept():
    cells = ["a"] * 6000 + ["c", "b", "a"]
    assert ingest(column("x", cells), groups=["x"]).rows["x"] == cells


def test_the_first_of_repeats_is_kept_and_one_that_disagrees_is_listed():
    first = "a,b,score,cause\nx,1,5,wall\nX,1,5,wall\nx,,5,wall\nx,,5,wall\n"
    second = "a,b,score,cause\nx,1,5.0,WALL\nx,1,6,wall\nx,01,5,wall\n"
    result = ingest(first, second, id=["a", "b"], cause="cause")
    assert result.counts == [(4, 4, 0, 0, 0), (3, 1, 1, 1, 0)]
    assert result.rejected[3].endswith("runs0.txt, line 2, but disagrees with it")


def test_repeats_among_records_on_one_line():
    result = ingest('[{"id":1,"score":5},{"id":2,"score":6},{"id":1,"score":5}]', id=["id"])
    assert result.rows["score"] == [5, 6]


@pytest.mark.parametrize("rows_in_memory", [70, 10**6])
def test_repeats_match_a_dictionary_also_when_spilled_to_disk(monkeypatch, rows_in_memory):
    monkeypatch.setattr(repeats, "ROWS_IN_MEMORY", rows_in_memory)
    rng = random.Random(1)
    runs = [(rng.randrange(20), rng.randrange(20), rng.randrange(2)) for _ in range(600)]
    firsts = {}
    for line, (a, b, score) in enumerate(runs, 2):
        firsts.setdefault((a, b), (line, score))
    text = "a,b,score\n" + "".join(f"{a},{b},{score}\n" for a, b, score in runs)
    result = ingest(text, id=["a", "b"], chunk=1000)
    assert result.rows["line"] == [line for line, _ in firsts.values()]
    assert list(result.rejected) == [
        line for line, (a, b, score) in enumerate(runs, 2) if firsts[a, b][1] != score
    ]


def test_an_id_that_hardly_tells_runs_apart_is_refused(monkeypatch):
    monkeypatch.setattr(repeats, "MOST_CONFLICTS", 1)
    with pytest.raises(InputError, match="Add columns to `id`"):
        ingest("user,score\na,1\na,2\na,3\n", id=["user"])


def test_an_id_is_refused_as_a_grouping_within_one_file_or_across_several():
    halves = [column("x", range(start, start + MOST_GROUPS)) for start in (0, 1)]
    assert len(ingest(halves[0], groups=["x"]).rows["x"]) == MOST_GROUPS
    for files in (halves, [column("x", range(MOST_GROUPS + 1))]):
        with pytest.raises(InputError, match=r"'x' has at least 5,001 different.*If it is an id"):
            ingest(*files, groups=["x"])


def test_awkward_paths_work_and_unchanged_parts_are_linked(tmp_path):
    home = tmp_path / "d'été {a} [1] *"
    (home / "part").mkdir(parents=True)
    raw = home / 'my "runs" [2]?.csv'
    raw.write_text("score\n1\n")
    settings = ParseSettings("scores", {"score": "score"}, id=["score"])
    parse.parse_files([str(raw)], settings, home / "part")
    tables = collect([home / "part"], settings, max_rejected=0, data=home / "data")
    assert tables["ingest"]["file"].to_list() == [str(raw)]
    assert [(path.name, path.stat().st_nlink) for path in (home / "data").iterdir()] == [
        ("part-00000.parquet", 2)
    ]
    with pytest.raises(InputError, match="cannot read this file"):
        ingest(home / "absent.csv")


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_a_terminal_only(monkeypatch, terminal):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stderr)
    monkeypatch.setitem(progress.keywords, "delay", 0)
    ingest("score\n" + "1\n" * 100, chunk=64)
    assert ("runs0.txt: 100%" in stderr.getvalue()) == terminal
