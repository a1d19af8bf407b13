import json
import shlex
import zipfile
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


CASES = Path(__file__).with_name("cases")
BROGUE = ["--header", "seed,date,result,killed_by,score,gold,gems,depth,turns"]


def rows_of(path, *options):
    result = CliRunner().invoke(init, [str(path), *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    dataset = written()
    del dataset["name"], dataset["files"]
    return ingest(Path(path), bulk=False, **dataset.pop("columns"), **dataset).rows


def answers(result):
    assert (result.exit_code, Path("config.yaml").exists()) == (1, False)
    return [
        shlex.split(line)[2:] for line in result.output.splitlines() if line.startswith("  runfit")
    ]


@pytest.mark.parametrize(
    ("name", "options", "count", "sums", "roles"),
    [
        ("firebase.jsonl", [], 20, {"score": 6000}, {"player": "user_pseudo_id"}),
        ("clock_times.csv", [], 30, {"score": 30 * 1871.94}, {}),
        ("error_cells.xlsx", [], 2, {"score": 5}, {}),
        ("nethack_uid.xlog", [], 60, {"censored": 35, "won": 4}, {"player": "name"}),
        ("crawl_log.txt", [], 60, {"censored": 20, "won": 8}, {"time": "end"}),
        ("brogue_history.txt", BROGUE, 40, {"censored": 4, "won": 6}, {"cause": "killed_by"}),
        ("brogue_history.txt", ["--score", "column_5"], 40, {"censored": 4, "won": 6}, {}),
        ("shots_with_distance.csv", [], 60, {"made": 29}, {}),
        ("typing.csv", [], 40, {}, {"score": "wpm"}),
        ("batters.csv", [], 5, {"made": 59, "tries": 225}, {}),
    ],
)
def test_exports(name, options, count, sums, roles):
    rows = rows_of(CASES / name, *options)
    assert len(rows["line"]) == count
    assert {key: sum(rows[key]) for key in sums} == pytest.approx(sums, rel=1e-5)
    assert written()["columns"].items() >= roles.items()


def test_candy_crush_and_cookie_cats(shared):
    assert len(rows_of(shared / "data/candy_crush.csv")["tries"]) == 16_865 - 124 - 43
    assert written()["columns"].keys() == {"made", "tries", "level", "player", "time"}
    Path("config.yaml").unlink()
    *_, answer = answers(CliRunner().invoke(init, [str(shared / "data/cookie_cats.csv")]))
    assert len(rows_of(*answer)["version"]) == 90_189
    assert written()["columns"] == {"made": "retention_7", "player": "userid"}


def test_a_question_repeats_the_whole_command():
    asked = run((CASES / "two_arrays.json").read_text(), "--name", "my runs", name="it's.json")
    top, runs = answers(asked)
    assert top == ["it's.json", "--name", "my runs", "--records", "top"]
    assert rows_of(*runs)["score"] == [10, 20, 900]


@pytest.mark.parametrize("prefix", ["", "level_", "Level"])
def test_a_start_is_no_attempt(prefix):
    events = ["Start", "Fail", "Start", "Complete", "Start"] * 4
    rows = (f"u{n // 5},{n % 3},{prefix}{event},{n}0\n" for n, event in enumerate(events))
    Path("log.csv").write_text("user_id,level,status,score\n" + "".join(rows))
    assert rows_of("log.csv")["made"] == [False, True] * 4
    assert written()["columns"] == {"made": "status", "player": "user_id", "level": "level"}


def test_firebase_levels():
    def event(n):
        values = {"level_name": n % 6 // 2} | ({"success": n % 4 // 2} if n % 2 else {})
        pairs = [{"key": key, "value": {"int_value": str(each)}} for key, each in values.items()]
        name = "level_end" if n % 2 else "level_start"
        return json.dumps({"event_name": name, "version": "1.10", "event_params": pairs})

    Path("events.jsonl").write_text("\n".join(map(event, range(300))))
    rows = rows_of("events.jsonl")
    assert (rows["made"], rows["level"]) == ([False, True] * 75, ["0", "1", "2"] * 50)


def test_durations_are_better_when_lower_and_it_says_so():
    assert "Lower scores count as better" in run("driver,lap\na,1:23.45\nb,DNF\nc,1:19.2\n").output
    assert written()["better"] == "lower"
    assert rows_of("runs.csv", "--force")["censored"] == [False, True, False]


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("driver,lap_time_ms\na,83450\nb,79200\n", "better", "lower"),
        ("level,result,moves\n1,win,9\n2,lose,30\n2,quit,4\n", "misses", ["lose", "quit"]),
        ("level,status,moves\n1,Victory,9\n2,Defeat,30\n", "hits", ["Victory"]),
        ("distinct_id,score\na,5\nb,9\n", "columns", {"score": "score", "player": "distinct_id"}),
        ("bucket,users,conversions\nA,900,90\nB,910,120\n", "groups", ["bucket"]),
    ],
)
def test_what_studios_call_things(text, key, expected):
    run(text)
    assert written()[key] == expected


def test_a_zip_archive():
    with zipfile.ZipFile("runs.zip", "w") as archive:
        archive.writestr("day/1.csv", "player,score\na,5\nb,9\n")
    assert rows_of("runs.zip")["score"] == [5, 9]


def test_it_writes_no_config_that_the_data_contradict():
    text = "date,name\n" + "".join(f"202401{day:02},p{day}\n" for day in range(1, 20, 2))
    for options in ([], ["--score", "date"], ["--score", "name"], ["--made", "name"]):
        assert (run(text, *options).exit_code, Path("config.yaml").exists()) == (1, False)


def test_rare_variants_of_a_cause_are_merged_and_other_scores_listed():
    causes = [f"{how} by monster {n}" for how in ("killed", "poisoned") for n in range(15)]
    rows = (
        f"{n * n},{n % 7},{cause}\n" for n, cause in enumerate(causes + ["killed by a rat"] * 10)
    )
    assert "could be the --score: floor" in run("score,floor,death\n" + "".join(rows)).output
    assert set(rows_of("runs.csv", "--force")["cause"]) == {
        "killed by a rat",
        "killed (other)",
        "poisoned",
    }


def test_won_and_force():
    run("score,ending\n1,boss\n2,rat\n")
    old = Path("config.yaml").read_text()
    assert rows_of("runs.csv", "--won", "ending=boss", "--force")["won"] == [True, False]
    assert Path("config.yaml.1.old").read_text() == old


@pytest.mark.parametrize("levels", [2, 40])
def test_event_ids_give_the_level_and_the_outcome(levels):
    names = [f"World1:Level{n}" for n in range(levels)]
    events = [f"{end}:{name}" for name in names for end in ("Start", "Fail", "Complete")]
    run("user_id,event_id\n" + "".join(f"u,{event}\n" for event in [*events, "Kill:Rat"]))
    assert written().keys() == {"name", "kind", "files", "columns"}
    rows = ingest(Path("runs.csv"), kind="attempts", **written()["columns"]).rows
    assert (rows["made"], rows["level"][::2]) == ([False, True] * levels, names)


def test_other_events_that_hold_a_level_are_refused():
    result = run("user_id,event\nu,level_1_start\nu,level_1_fail\nu,level_1_complete\n")
    assert (result.exit_code, "a column of its own" in result.output) == (1, True)


@pytest.mark.parametrize("people", [3, 30])
def test_without_a_header_names_are_never_a_group(people):
    rows = (f"{n * 37 % 991},ann{n % people},{('iPad', 'iPhone')[n % 2]}\n" for n in range(300))
    result = run("".join(rows))
    assert written()["groups"] == ["device"]
    assert ("player" in written()["columns"]) == (people == 30) != ("No player" in result.output)


RUNS = {"-Na": {"score": 5, "cause": "a"}, "-Nb": {"score": 9, "cause": "b"}}


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "table",
    [
        {"score": {"0": 5, "1": 9}, "cause": {"0": "a", "1": "b"}},
        {"columns": ["score", "cause"], "index": [0, 1], "data": [[5, "a"], [9, "b"]]},
        RUNS,
        {"version": 2, "runs": RUNS, "users": {"-Nc": {"name": "ann"}}},
        {"runs": {f"user007{key}": {key: run} for key, run in RUNS.items()}},
    ],
)
def test_a_table_in_one_json_object(table, indent):
    Path("runs.json").write_text(json.dumps(table, indent=indent))
    rows = rows_of("runs.json")
    assert (rows["score"], rows["cause"]) == ([5, 9], ["a", "b"])


@pytest.mark.parametrize("name", ["ABGroup", "abGroup", "ab_test"])
def test_the_arms_of_a_split_test_are_compared(name):
    run(f"made,{name}\n" + "1,A\n0,B\n0,A\n1,B\n" * 10)
    assert written()["groups"] == [name]
