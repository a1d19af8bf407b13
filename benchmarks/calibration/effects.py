"""Effects of groups: power, coverage, and false claims under each dull explanation."""

from functools import partial

import numpy as np

from benchmarks.calibration import scenarios
from benchmarks.calibration.populations import busy_players, summarise
from benchmarks.calibration.reports import claims, results_of, tally_attempts, tally_of

REPLICATES = 200


def _label(new):
    return np.where(new, "new", "old")


def experts_choose(rng, effect):
    game = scenarios.experts_choose(rng, effect)
    return game | {"build": _label(game.pop("mode") == "hard")}


def wild_score(rng, effect):
    game = scenarios.paired(rng, effect)
    game["score"][rng.integers(2000)] = 1e9
    return game


def few_players(rng, effect, *, crossed):
    """5 to 10 players of very unequal activity, whom a build suits to differing degrees."""
    players = rng.integers(5, 11)
    player = np.r_[np.arange(players), busy_players(rng, 400, players)]
    new = rng.random(len(player)) < 0.5 if crossed else player % 2 == 1
    suits = rng.lognormal(0, 0.2, players)[player] * effect
    score = rng.lognormal(0, 0.7, players)[player] * suits**new * rng.gamma(2, 500, len(player))
    return {"score": score.round(), "player": player, "build": _label(new)}


def one_busy_player(rng, effect, *, crossed, quits=False):
    """One player of 200 has 60% of the runs."""
    player = np.where(rng.random(2500) < 0.6, 0, rng.integers(1, 200, 2500))
    new = rng.random(2500) < 0.5 if crossed else player % 2 == 1
    score = rng.lognormal(0, 0.7, 200)[player] * effect**new * rng.gamma(2, 500, 2500)
    game = {"score": score.round(), "player": player, "build": _label(new)}
    return game | ({"censored": rng.random(2500) < 0.1} if quits else {})


def unequal_quits(rng, effect):
    game = scenarios.unequal_quits(rng)
    build = _label(game["device"] == "phone")
    return {"score": game["score"], "censored": game["cause"] == "quit", "build": build}


def selective_quits(rng, effect, *, tilts=(0, 1)):
    """A split test where quitting goes with weakness by these powers, in the old and new build."""
    frailty, player = rng.lognormal(0, 0.8, 2000), np.repeat(np.arange(2000), 6)
    new = player % 2 == 1
    death = rng.exponential(1000 / frailty[player] / effect**new)
    leave = rng.exponential(2500 / frailty[player] ** np.take(tilts, new.astype(int)))
    game = {"score": np.minimum(death, leave).round(), "censored": leave < death}
    return game | {"player": player, "build": _label(new)}


def risk_within_players(rng, effect):
    """Experts choose the new build, on which runs are also quit more often."""
    skill, player = rng.normal(0, 0.8, 200), np.repeat(np.arange(200), 12)
    new = rng.random(2400) < 1 / (1 + np.exp(-skill[player]))
    death = rng.exponential(1000 * np.exp(skill[player]) / effect**new)
    leave = rng.exponential(np.where(new, 2000, 10_000))
    game = {"score": np.minimum(death, leave).round(), "censored": leave < death}
    return game | {"player": player, "build": _label(new)}


def _released_on(day, game):
    return game | {"build": _label(game["time"] >= scenarios.START + np.timedelta64(day, "D"))}


def patch_amid_practice(rng, effect):
    return _released_on(45, scenarios.practice_and_churn(rng, effect))


def release_amid_drift(rng, effect):
    return _released_on(rng.integers(30, 90), scenarios.steady_climb(rng))


def old_then_new(rng, effect):
    """Everyone practises for 10 runs on the old build, and then plays 10 on the new; no times."""
    player, number = np.repeat(np.arange(100), 20), np.tile(np.arange(1, 21), 100)
    score = rng.lognormal(0, 1, 100)[player] * number**0.15 * rng.gamma(2, 500, 2000)
    return {"score": (score * effect ** (number > 10)).round(), "player": player} | {
        "build": _label(number > 10)
    }


def long_series(rng, effect):
    """Twenty weekly builds, of which the last five have the effect."""
    day, player = rng.uniform(0, 140, 40_000), rng.integers(0, 3000, 40_000)
    score = rng.lognormal(0, 0.6, 3000)[player] * effect ** (day >= 105) * rng.gamma(2, 500, 40_000)
    game = {"score": score.round(), "player": player, "version": (day // 7).astype(int)}
    return game | {"time": scenarios.START + day.astype("timedelta64[D]")}


def fast_learners_switch(rng, effect):
    """The faster players learn, the likelier they are to move to the new build, and the sooner."""
    player, number = np.repeat(np.arange(400), 20), np.tile(np.arange(1, 21), 400)
    pace = rng.uniform(0, 0.4, 400)
    new = number > (rng.uniform(20, 34, 400) - 45 * pace)[player]
    score = rng.lognormal(0, 0.7, 400)[player] * number ** pace[player] * rng.gamma(2, 500, 8000)
    return {"score": (score * effect**new).round(), "player": player, "build": _label(new)}


def rare_wins(rng, effect):
    """One run in 30 is won, and the new build has only 40 of 1,000 runs."""
    game = {"score": rng.gamma(2, 500, 1000).round(), "won": rng.random(1000) < 1 / 30}
    return game | {"build": _label(np.arange(1000) < 40)}


def later_levels(rng, effect):
    """Players of the new build are further on, where the levels are harder."""
    new, player = rng.random(600) < 0.5, np.repeat(np.arange(600), 6)
    level = (rng.integers(0, 20, 600) + 10 * new)[player] + np.tile(np.arange(6), 600)
    chance = 0.7 - level / 100 + rng.uniform(-0.2, 0.2, 600)[player] + effect * new[player]
    tries = rng.integers(1, 9, 3600)
    game = {"made": rng.binomial(tries, chance), "tries": tries, "level": level}
    return game | {"player": player, "build": _label(new[player])}


def many_countries(rng, effect, *, quits=False):
    """60 countries of very unequal size, where "new" is of middling size and has the effect."""
    country, player = busy_players(rng, 1500, 60), np.repeat(np.arange(1500), 3)
    country = np.where(np.arange(1500) < 25, "new", country.astype(str))[player]
    score = rng.lognormal(0, 0.5, 1500)[player] * rng.gamma(2, 500, 4500)
    game = {"score": (score * effect ** (country == "new")).round(), "player": player}
    return game | {"country": country} | ({"censored": rng.random(4500) < 0.1} if quits else {})


def many_maps(rng, effect):
    """Everyone plays some of 20 maps, whose risks differ, and one run in ten is quit."""
    player, place = np.repeat(np.arange(300), 15), rng.integers(0, 20, 4500)
    logs = rng.normal(0, 0.2, 20)
    logs[0], logs[1:] = np.log(effect), logs[1:] - logs[1:].mean() - np.log(effect) / 19
    death = rng.exponential(1000 * rng.lognormal(0, 0.7, 300)[player] / np.exp(logs[place]))
    leave = rng.exponential(10_000, 4500)
    game = {"score": np.minimum(death, leave).round(), "censored": leave < death}
    return game | {"player": player, "map": np.where(place, place.astype(str), "new")}


# Each case's game, true effect, and least power; None where there is no effect.
CASES = {
    "paired": (scenarios.paired, 1.12, 0.9 * 0.74),
    "split test": (scenarios.split_test, 1.12, 0.9 * 0.86),
    "confounded": (scenarios.confounded, 0.85, 0.9 * 0.99),
    "experts choose": (experts_choose, 0.85, 0.9),
    "paired, one score of 10⁹": (wild_score, 1.12, 0.9 * 0.74),
    "a patch amid practice": (patch_amid_practice, 0.8, 0.5),
    "risk within players": (risk_within_players, 1.3, 0.8),
    "attempts on later levels": (later_levels, 0.05, 0.5),
    "one of 60 countries": (many_countries, 2, 0.5),
}
CASES |= {
    f"{name}, no effect": (game, int(game is not later_levels), None)
    for name, (game, _, _) in CASES.items()
}
CASES["one of 20 maps, by risk"] = (many_maps, 1.4, 0.5)
CASES |= {
    name: (game, 1, None)
    for name, game in {
        "5 to 10 players in both groups": partial(few_players, crossed=True),
        "5 to 10 players, split": partial(few_players, crossed=False),
        "one player with 60%, in both groups": partial(one_busy_player, crossed=True),
        "one player with 60%, split": partial(one_busy_player, crossed=False),
        "one player with 60%, split, with quits": partial(
            one_busy_player, crossed=False, quits=True
        ),
        "unequal quits": unequal_quits,
        "a release amid drift": release_amid_drift,
        "old then new, with practice": old_then_new,
        "rare wins in a small group": rare_wins,
        "60 countries with quits": partial(many_countries, quits=True),
    }.items()
}
CASES |= {
    "fast learners switch": (fast_learners_switch, 0.8, 0.5),
    "fast learners switch, no effect": (fast_learners_switch, 1, None),
    "the last 5 of 20 builds": (long_series, 0.85, 0.5),
    "the last 5 of 20 builds, no effect": (long_series, 1, None),
    "the weak quit one build": (selective_quits, 1, None),
    "the strong quit one build": (partial(selective_quits, tilts=(0, -1)), 1, None),
    "the weak quit both builds": (partial(selective_quits, tilts=(1, 1)), 1, None),
}


def outcome(game, truth, power):
    """What the report makes of the group "new", or of the last five versions."""
    tallies = tally_attempts(**game) if "made" in game else tally_of(**game)
    baseline = {"build": "old"} if "build" in game else {}
    results = results_of(tallies, "effects", baseline=baseline)
    found = claims(results)["subject"].to_list()
    if "version" in game:
        return (
            {"power": found == ["version: “15 to 19”"]} if power else {"false claims": any(found)}
        )
    row = results.tables["effects"].filter("headline", group="new").row(0, named=True)
    # An interval that is withheld misleads nobody, and neither does a true claim about the device.
    judged = {"coverage": row["lower"] is None or row["lower"] <= truth <= row["upper"]}
    if power is None:
        return judged | {"false claims": any("device" not in subject for subject in found)}
    return judged | {"power": f"{row['grouping']}: “new”" in found}


def study(replicates, seed, cases=CASES):
    for index, (name, (game, truth, power)) in enumerate(CASES.items()):
        if name in cases:
            rng = np.random.default_rng([seed, index])
            outcomes = [outcome(game(rng, truth), truth, power) for _ in range(replicates)]
            targets = {"coverage": (0.92, 1), "false claims": (0, 0.025), "power": (power, 1)}
            yield from summarise(name, outcomes, targets)
