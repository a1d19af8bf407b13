"""The practice curve, from each player's own runs."""

from dataclasses import replace

import numpy as np
import polars as pl

from runfit.analyses.practice import PRACTICE, PRACTICE_SUMMARY, Calendar
from runfit.analyses.practice.history import History, Term, linear_spline, regress
from runfit.arrays import Floats, Ints
from runfit.inference.sandwich import Estimates
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.verdicts import Status

_SAMPLE = 100_000
_MOST_RUNS = 1000
_FEWEST_REPEATS = 20
_CALENDAR_KNOTS = 12
_WIDEST = np.log(10)  # of a margin that still says something
_MOST_INFLATION = 10  # of a variance: the customary sign that two terms are collinear


def measure_practice(tallies: ScoreTallies, *, one_player: bool = False) -> Tables:
    """The tables `practice` and `practice_summary`.

    `one_player` says that data without a player column are one player's history.
    """
    usual = tallies.without_suspects()
    runs, players = usual.runs_of_some_players(_SAMPLE), tallies.named_players or 0
    numbers = tallies.runs.group_by("number").len().collect(engine="streaming")
    made = np.bincount(numbers["number"], numbers["len"], minlength=11)
    made = np.rint(made * tallies.overview[0] / made.sum()).astype(int).clip(max=players)
    if one_player and not tallies.has_players:
        runs = usual.runs.sort("^day$", pl.int_range(pl.len()), nulls_last=True)
        runs = runs.with_columns(player=0, number=pl.int_range(pl.len()) + 1)
        players, made = 1, np.pad(np.ones(tallies.overview[0] + 1, int), (0, 10))
    alone = players == 1
    # The curve ends where few players are left to show it.
    last = min(np.sum(made[1:] >= np.clip(made[2] // 2, 1, 10)), _MOST_RUNS)
    rows = runs.filter(pl.col("number") <= last).collect()
    player = pl.col("player")  # in a seeded order, so the first are a fair sample
    history = History.of(tallies, rows.filter(player <= player.sort().head(_SAMPLE).max()))
    returns = (players, *made[[2, 5, 10]])
    if reason := _unmeasurable(history):
        summary = (Status.SKIPPED, reason, *returns, None, None, None, None)
        return {
            "practice": PRACTICE.from_rows([]),
            "practice_summary": PRACTICE_SUMMARY.from_rows([summary]),
        }

    knots, run = history.knots(last), np.arange(1, last + 1)
    spline, number = linear_spline(np.log(run), np.log(knots)), history.column("number") - 1
    headline = last if alone else min(last, 10)
    lead = int(np.searchsorted(knots[1:], headline))
    logs = history.uncensored(history.log_score[:, None])[:, 0]
    fit, calendar = _fit(history, logs, (number, spline), lead, alone=alone)
    # Between knots the margins are interpolated too, which errs on the wide side.
    estimate, margin = (spline @ each[: len(knots) - 1] for each in (fit.estimate, fit.margin))
    counts = np.bincount(number, minlength=last)
    recorded = np.bincount(number, history.log_score, last) / np.where(counts, counts, np.nan)
    logged = {"estimate": estimate, "lower": estimate - margin, "upper": estimate + margin}
    curve = pl.DataFrame(logged | {"recorded": recorded - recorded[0]}).select(pl.all().exp())
    rest = logs - estimate[number] - _of_groups(history, fit.estimate[len(knots) - 1 :])
    between = None if alone else _between_players(rest, history.player)
    known = (
        (Status.OK, None)
        if fit.margin[lead] < _WIDEST
        else (Status.UNDETERMINED, "The runs cannot show it.")
    )
    summary = (*known, *returns, between, headline, fit.p_value[lead], calendar)
    return {
        "practice": PRACTICE.from_frames([curve.with_columns(run=run, players=made[run])]),
        "practice_summary": PRACTICE_SUMMARY.from_rows([summary]),
    }


def _unmeasurable(history: History) -> str | None:
    if history.rows.height - history.rows["player"].n_unique() < _FEWEST_REPEATS:
        return f"It takes {_FEWEST_REPEATS} runs by players who have played before."
    change = history.rows.sort("number").select(pl.col("score").diff().over("player"))["score"]
    rises, falls = int((change > 0).sum()), int((change < 0).sum())
    if min(rises, falls) <= (rises + falls) / 100:
        return "Each player's scores are listed in order of size, which hides the order of play."
    return None


def _fit(
    history: History, logs: Floats, practice: Term, lead: int, *, alone: bool
) -> tuple[Estimates, Calendar]:
    """The first coefficients are those of `practice`, and the report goes by number `lead`."""
    terms = {"practice": practice, **history.groups()}
    if alone:
        # Form comes and goes, so ever longer spells of consecutive runs stand in for players.
        spell = np.sqrt(practice[0] + 1).astype(int) - 1
        return regress(logs, spell, terms, within=False), Calendar.INSEPARABLE
    terms["leaving"] = history.leaving()
    plain = regress(logs, history.player, terms, within=True)
    if "day" not in history.rows or history.rows["day"].is_null().all():
        return plain, Calendar.NOT_RECORDED
    dated = replace(history, rows=history.rows.select(pl.col("day").fill_null(strategy="max")))
    days, day = np.unique(dated.column("day"), return_inverse=True)
    knots = np.unique(np.quantile(days[day], np.linspace(0, 1, _CALENDAR_KNOTS), method="lower"))
    terms["day"] = day, linear_spline(days, knots)
    full = regress(logs, history.player, terms, within=True)
    if full.by_model[lead] < _MOST_INFLATION * plain.by_model[lead] and full.margin[lead] > 0:
        return full, Calendar.ALLOWED_FOR
    return plain, Calendar.INSEPARABLE


def _of_groups(history: History, coefficients: Floats) -> Floats:
    """What each run's groups add, as far as the same players show it."""
    added = np.zeros(history.rows.height)
    for code, columns in history.groups().values():
        own, coefficients = np.split(coefficients, [columns.shape[1]])
        added += (columns @ np.nan_to_num(own))[code]
    return added


def _between_players(values: Floats, player: Ints) -> float:
    """The intraclass correlation, by one-way analysis of variance."""
    size, n = np.bincount(player), len(values)
    if len(size) < 2:
        return np.nan
    means = np.bincount(player, values) / size
    within = np.sum((values - means[player]) ** 2) / (n - len(size))
    excess = size @ (means - values.mean()) ** 2 - (len(size) - 1) * within
    between = max(excess, 0) / (n - size @ size / n)
    return float(between / (between + within))
