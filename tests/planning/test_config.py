import datetime

import pytest

from runfit.errors import InputError
from runfit.planning.config import groupings, load_config


def config(**changes):
    dataset = {"name": "d", "kind": "scores", "files": ["a.csv"], "columns": {"score": "s"}}
    return {"datasets": [dataset | changes]}


def test_defaults_come_from_the_schema():
    loaded = load_config(config())
    assert (loaded["seed"], loaded["output"]) == (2011, "results")
    assert loaded["datasets"][0]["max_rejected"] == 0.05
    assert loaded["datasets"][0]["published"] is False


def test_the_cause_is_a_grouping_once_and_last():
    loaded = load_config(config(columns={"score": "s", "cause": "c"}, groups=["c", "device"]))
    assert groupings(loaded["datasets"][0]) == ["device", "c"]


def test_yaml_dates_become_text():
    loaded = load_config(config(where={"day": {"min": datetime.date(2011, 2, 7)}}))
    assert loaded["datasets"][0]["where"] == {"day": {"min": "2011-02-07"}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (config(grups=["a"]), r"datasets\[0\]: unknown key 'grups'. Did you mean 'groups'"),
        (config(columns={"scor": "s"}), "Did you mean 'score'"),
        ({"dataset": []}, "Did you mean 'datasets'"),
        ({**config(), "groups": ["a"]}, "belongs inside an entry of `datasets`"),
        ({}, "add the key 'datasets'"),
        (config(kind="score"), "Did you mean 'scores'"),
        (config(files="a.csv"), "must be a list"),
        (config(columns={"cause": "c"}), "needs 'score'"),
        (config(kind="streaks"), "has no column role 'score'"),
        (config(zeros_recorded=True), "applies to kind streaks"),
        (config(name="History"), "is taken"),
        (config(name="../x"), "becomes a folder"),
        ({"datasets": config()["datasets"] * 2}, "is taken"),
        (config(groups=["all"]), "whole data set"),
        (config(columns={"score": "s", "player": "u"}, groups=["U"]), "name no player"),
        (config(censored=["quit"]), "needs 'cause'"),
        (config(min_score=5, max_score=5), "below 'max_score'"),
        (config(max_rejected=5), "greater than the maximum"),
    ],
)
def test_a_wrong_config_says_what_to_change(given, message):
    with pytest.raises(InputError, match=message):
        load_config(given)
