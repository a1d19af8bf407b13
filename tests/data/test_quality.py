import pytest

import runfit


@pytest.mark.parametrize(
    ("kind", "reason"),
    [("scores", "n is not a number"), ("streaks", "n 'Ann O'Neil' is not a number")],
)
def test_rejected_values_stay_out_of_a_report_on_scores(tmp_path, kind, reason):
    (file := tmp_path / "a.csv").write_text("player,n\nBo,5\n7,Ann O'Neil\n")
    role = {"scores": "score", "streaks": "length"}[kind]
    with pytest.warns(UserWarning, match="Ann O'Neil"):
        result = runfit.analyse(file, **{role: "n"})
    assert result.tables["rejected"].to_numpy().tolist() == [[str(file), 3, reason]]
    assert ("Neil" in result.save(tmp_path).read_text()) == (kind == "streaks")
