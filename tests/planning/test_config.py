import datetime

import pytest
import yaml

from runfit.errors import InputError
from runfit.planning.config import groupings, load_config
from runfit.planning.yaml_check import check_yaml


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
        (config(baseline={"build": "1"}), "not among `groups`"),
        (config(max_rejected=5), "greater than the maximum"),
    ],
)
def test_a_wrong_config_says_what_to_change(given, message):
    with pytest.raises(InputError, match=message):
        load_config(given)


def checked(tmp_path, line):
    path = tmp_path / "config.yaml"
    path.write_text(
        "datasets:\n  - name: d\n    kind: scores\n    files: [a]\n    columns: {score: s}\n"
        f"    groups: [v]\n    {line}\n"
    )
    check_yaml([path])
    return load_config(yaml.safe_load(path.read_text()))["datasets"][0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recode: {v: {1.10: new}}", 'reads 1.10 as 1.1. Quote it, as in "1.10"'),
        ("recode: {v: {NO: Norway}}", "reads NO as false"),
        ("recode: {v: {a: 010}}", "reads 010 as 8"),
        ("where: {yes: 1}", "reads yes as true"),
        ("where: {v: [1.9, 1.10]}", "reads 1.10 as 1.1"),
        ("baseline: {v: off}", "reads off as false"),
        ("groups: [w]", "'groups' is repeated"),
        ("recode: {v: {a: b, 'a': c}}", "'a' is repeated"),
    ],
)
def test_yaml_that_would_be_misread_is_refused_with_its_line(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 7: .*{message}"):
        checked(tmp_path, line)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("max_score: 1e6", 10**6),
        ("max_rejected: 0.10", 0.1),
        ("published: yes", True),
        ("baseline: {v: 1.9}", {"v": "1.9"}),
        ("where: {v: {min: 1.50}, w: yes}", {"v": {"min": 1.5}, "w": True}),
        ("recode: {v: {'1.10': new, 2: old}}", {"v": {"1.10": "new", "2": "old"}}),
        ("censored: {result: [Quit]}", {"result": ["Quit"]}),
    ],
)
def test_other_yaml_means_what_it_says(tmp_path, line, value):
    assert checked(tmp_path, line)[line.partition(":")[0]] == value
