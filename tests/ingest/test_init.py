import json
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from ingest.harness import ingest
from project import CHECKOUT

from runfit.initialise import init
from runfit.planning.config import load_config


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(text, *options, name="runs.csv"):
    Path(name).write_text(text, encoding="utf-8")
    return CliRunner().invoke(init, [name, *options], catch_exceptions=False)


def written():
    config = yaml.safe_load(Path("config.yaml").read_bytes())
    load_config(config)
    return config["datasets"][0]


@pytest.mark.parametrize(
    ("file", "kept", "columns", "expected"),
    [
        ("canabalt_scores.csv", 1208, "score death", {"groups": ["device"]}),
        ("canabalt_players.csv", 1334, "score cause player time", {"id": ["player", "time"]}),
        (
            "nethack.xlog",
            500,
            "points death name endtime",
            {"groups": ["role", "race"], "won": {"death": "ascended"}},
        ),
        ("slay_the_spire.jsonl", 565, "score killed_by timestamp", {"won": {"victory": True}}),
        ("cornell_shots.csv", 2515, "make sid session period", {"kind": "attempts"}),
        ("kobe_shots.csv", 133, "shot game", {"kind": "attempts"}),
    ],
)
def test_real_files_need_no_options(shared, file, kept, columns, expected):
    path = shared / "data" / file
    assert CliRunner().invoke(init, [str(path)]).exit_code == 0
    dataset = written()
    assert dataset.items() >= expected.items()
    roles = dataset.pop("columns")
    assert list(roles.values()) == columns.split()
    del dataset["name"], dataset["files"]
    result = ingest(path, **roles, **dataset)
    assert (len(result.rows["line"]), result.rejected) == (kept, {})
    if file.endswith("jsonl"):
        assert (result.rows["cause"].count("(won)"), sum(result.rows["won"])) == (292, 292)


def test_it_writes_three_files_and_says_what_it_guessed():
    result = run("Points,Killed By,userId,player_level\n10,rat,a,3\n20,bat,b,4\n")
    assert "{score: Points, cause: Killed By, player: userId}" in result.output
    assert "not used: player_level" in result.output
    assert Path("Snakefile").read_text() == (CHECKOUT / "Snakefile").read_text()
    assert "cores" in yaml.safe_load(Path("profiles/default/config.yaml").read_text())


@pytest.mark.parametrize("name", ["config.yaml", "Snakefile"])
def test_it_never_overwrites(name):
    Path(name).write_text("mine")
    result = run("score\n1\n")
    assert (result.exit_code, Path(name).read_text()) == (1, "mine")
    assert "never overwrites" in result.output
    assert {path.name for path in Path().iterdir()} == {name, "runs.csv"}


@pytest.mark.parametrize(
    ("text", "asked", "options", "expected"),
    [
        ("a,b\n100,300\n500,302\n", "--score", ["--score", "B"], {"columns": {"score": "b"}}),
        ("3\n1\n2\n5\n", "--length column_1", ["--kind", "streaks"], {"header": ["length"]}),
        ('score\n"1,234"\n', "--decimal", ["--decimal", ","], {"decimal": ","}),
        (
            "score,date\n1,03/04/2011\n",
            "--date-order",
            ["--date-order", "day-first"],
            {"date_order": "day-first"},
        ),
        ("got 5 m\ngot 7 m\n", "--pattern", ["--pattern", r"(?P<score>\d+)"], {"kind": "scores"}),
    ],
)
def test_it_asks_where_it_cannot_tell(text, asked, options, expected):
    refusal = run(text)
    assert (refusal.exit_code, asked in refusal.output) == (1, True)
    assert not Path("config.yaml").exists()
    assert run(text, *options).exit_code == 0
    assert written().items() >= expected.items()


def test_tweets_get_the_pattern():
    run("hello, world\nI ran 2860m before hitting a wall on my iPhone.\n" * 2, name="tweets.txt")
    assert "I ran" in written()["pattern"]
    assert written()["columns"] == {"score": "score", "cause": "death"}


@pytest.mark.parametrize("name", ["a: b #c", "no", "007", "{x}, [y]", "é'\"", "two\nlines"])
def test_users_text_survives_in_the_config(name):
    file = "it's {a} [1]: é.json"
    assert run(json.dumps([{name: 5}]), "--score", name, name=file).exit_code == 0
    assert (written()["columns"], written()["files"]) == ({"score": name}, [file])


def test_ids_that_restart_in_each_file_are_not_taken_for_repeats():
    names = [f"day{day}.csv" for day in range(4)]
    for day, name in enumerate(names):
        Path(name).write_text("id,score\n" + "".join(f"{n},{day * 9 + n}\n" for n in range(9)))
    assert CliRunner().invoke(init, names).exit_code == 0
    assert "id" not in written()
    assert written()["files"] == ["*.csv"]


def test_telemetry_keeps_the_event_that_has_scores():
    records = [
        {"event": "start", "user": {"id": f"u{n % 9}"}}
        if n % 3
        else {
            "event": "end",
            "user": {"id": f"u{n % 9}", "name": f"name{n % 9}"},
            "data": {"score": 50 + n * n, "map": "ab"[n % 2]},
        }
        for n in range(90)
    ]
    result = run("\n".join(map(json.dumps, records)), name="events.jsonl")
    assert "Warning" not in result.output
    assert written()["where"] == {"event": "end"}
    assert written()["columns"] == {"score": "data.score", "player": "user.id"}
    assert written()["groups"] == ["data.map"]


@pytest.mark.parametrize("player", ["gamertag", "Tester", "Spieler"])
def test_people_are_not_taken_for_groups(player):
    rows = (f"{50 + n * n},p{n % 7},alias{n % 7},p{n % 5}@x.org,{'ab'[n % 2]}\n" for n in range(60))
    run(f"score,{player},alias,contact,map\n" + "".join(rows))
    assert (written()["columns"]["player"], written()["groups"]) == (player, ["map"])


def test_success_and_fail_are_attempts():
    run("Outcome\nSuccess\nFail\nFAILED\nsuccess\n")
    assert ingest(Path("runs.csv"), kind="attempts", made="Outcome").rows["made"] == [1, 0, 0, 1]
    assert written()["columns"] == {"made": "Outcome"}
