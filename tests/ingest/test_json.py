"""JSON Lines and JSON documents."""

import json

import pytest
from ingest.harness import ingest

from runfit.errors import InputError


def test_json_lines_reject_bad_lines_and_keep_the_rest():
    text = '{"d": {"s": 1}}\n\n[1]\n{"d.s": "2"},\n{"d": 5}\n{"d": {"s": NaN}}\n{"d": {"s": 3'
    result = ingest(text, score="d.s")
    assert (result.rows["line"], result.rows["score"]) == ([1, 4], [1, 2])
    assert list(result.rejected) == [3, 5, 6, 7]


def test_json_records_are_found_by_their_number():
    runs = [{"score": 1, "cards": [{"score": 7}]}, {"score": 2, "note": '"}\\'}]
    assert ingest(json.dumps(runs, indent=1)).rows["line"] == [1, 2]
    assert ingest("".join(json.dumps(run, indent=1) for run in runs)).rows["score"] == [1, 2]
    assert ingest(json.dumps(runs[0])).rows["score"] == [1]
    stray = ingest('[{"score": 1, "x": NaN},\n7, {"score": 2}]')
    assert (stray.rows["score"], stray.rejected) == (
        [1, 2],
        {2: "the row is not a valid JSON object"},
    )


def test_a_large_json_document_is_streamed(monkeypatch):
    monkeypatch.setattr("runfit.ingest.formats.json_files.LARGEST_WHOLE_JSON", 200)
    runs = [{"score": n + 0.5, "id": 2**64 + n, "cards": [{"score": 7}]} for n in range(20)]
    wrapped = json.dumps({"users": [{"id": 1}], "data": {"runs": runs}})
    for text in (json.dumps(runs), wrapped, "\n".join(json.dumps(run, indent=1) for run in runs)):
        rows = ingest(text, player="id", chunk=250).rows
        assert (rows["line"][-1], rows["score"][-1]) == (20, 19.5)
        assert rows["player"] == [str(run["id"]) for run in runs]
        with pytest.raises(InputError, match="truncated or corrupt"):
            ingest(text[:-1], chunk=250)
    with pytest.raises(InputError, match="`records: top` or `records: runs`"):
        ingest(json.dumps({"top": runs, "runs": runs}))
    with pytest.raises(InputError, match="without an array"):
        ingest(json.dumps({"score": dict.fromkeys(range(100), 5)}))


@pytest.mark.parametrize("usual", ["wall", 3, 2.5, True])
@pytest.mark.parametrize("odd", [None, 7, 1.0, 1.234, False, "", "1,5", "\ud83d"])
def test_flat_json_lines_may_change_type_in_a_line_that_is_not_sampled(usual, odd):
    records = [{"score": 2.5, "cause": odd if line == 1 else usual} for line in range(1001)]
    lines = ingest("\n".join(map(json.dumps, records)), cause="cause", player="cause").rows
    document = ingest(json.dumps(records), cause="cause", player="cause").rows
    assert lines | {"file": None} == document | {"file": None}
