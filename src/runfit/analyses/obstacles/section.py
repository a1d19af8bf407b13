"""Whether the game behaves like a row of obstacles, and what that says about it."""

from collections.abc import Callable, Iterator
from math import log
from typing import Any

import polars as pl

from runfit.analyses.obstacles.views import MODEL_LABELS
from runfit.formatting import counted, interval, listed, number, p_value, percent, quoted
from runfit.report.parts import INTERVAL, Listing, Section
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL

_Row = dict[str, Any]

_TITLE = "The game as a row of obstacles"
_METHOD = (
    "Gaps between obstacles are Poisson, and each obstacle ends the run with some chance. The "
    "extended model lets that chance change with distance, as a power, and between players, as a "
    "gamma. Both are fitted by their exact likelihood, from every promising spacing. Runs that "
    "were quit or won count as having passed every obstacle up to their score. A model is rejected "
    "if it misses the deaths per stretch at the 1% level. Held-out runs are scored by fits that "
    "never saw their players."
)
# This finding is no kind of claim that CLAIM_LEVEL budgets for, so it must cost next to nothing.
_FINDING_LEVEL = CLAIM_LEVEL / 10
_FINDING_MARGINS = 1.7  # an interval at that level, over a 95% one


def section(results: Results) -> Section | None:
    if "obstacles" not in results.tables:
        return None
    fitted = {
        (row["model"], row["quantity"]): row for row in results.tables["obstacles"].to_dicts()
    }
    models = {row["model"]: row for row in results.tables["obstacle_models"].to_dicts()}
    causes = [*_independence(results), *_encounter_notes(results)]
    if not models:
        skipped = f"The obstacle process is not fitted: {fitted['constant', 'spacing']['reason']}."
        return Section("obstacles", _TITLE, [], [skipped, *causes], list(_encounters(results)))

    finding = _finding(results, fitted, models)
    paragraphs = [_constant(results, fitted, models["constant"])]
    if models["constant"]["rejected"]:
        paragraphs.append(_extended(results, fitted, models["extended"]))
    return Section(
        "obstacles",
        _TITLE,
        [finding] if finding else [],
        [*paragraphs, *causes],
        [_comparison(results), *_encounters(results)],
        _METHOD,
    )


def _with_interval(row: _Row, form: Callable[[float], str] = number) -> str:
    return f"{form(row['estimate'])} (95% interval {interval(row['lower'], row['upper'], form)})"


def _spacing(results: Results, row: _Row) -> str:
    bounds = interval(row["lower"], row["upper"], lambda value: number(value, 4))
    return f"{results.amount(row['estimate'])} (95% interval {bounds})"


def _finding(
    results: Results, fitted: dict[tuple[str, str], _Row], models: dict[str, _Row]
) -> str | None:
    spacing, chance = fitted["constant", "spacing"], fitted["constant", "death_chance"]
    if spacing["status"] == chance["status"] == "ok":
        return (
            f"Runs end as if an obstacle came every {_spacing(results, spacing)} and killed "
            f"{_with_interval(chance, percent)} of the players who met it."
        )
    ramp = fitted["extended", "ramp"]
    if ramp["status"] != "ok" or models["constant"]["p_value"] > _FINDING_LEVEL:
        return None
    nearer = ramp["lower" if ramp["estimate"] > 1 else "upper"]
    if abs(log(ramp["estimate"])) < _FINDING_MARGINS * abs(log(ramp["estimate"] / nearer)):
        return None
    factor = {end: 2 ** (ramp[end] - 1) for end in ("estimate", "lower", "upper")}
    return (
        f"The game seems to get {'harder' if ramp['lower'] > 1 else 'easier'} as a run goes on: "
        "in a model that allows for skill, each doubling of the score multiplies a player's risk "
        f"by {_with_interval(factor)}."
    )


def _constant(results: Results, fitted: dict[tuple[str, str], _Row], model: _Row) -> str:
    opening = (
        "The simplest account is that obstacles come at random gaps and the risk never changes. "
    )
    spacing, risk = fitted["constant", "spacing"], fitted["constant", "risk_per_unit"]
    if model["rejected"]:
        return (
            f"{opening}These runs reject it ({p_value(model['p_value'])}), so its spacing and "
            "death chance are not to be relied on, however sharp the peak in the figure."
        )
    text = f"{opening}These runs do not contradict it."
    if risk["status"] == "ok":
        mean = interval(1 / risk["upper"], 1 / risk["lower"])
        text += f" There is one death per {results.amount(1 / risk['estimate'])}"
        text += f"{'' if results.unit else ' of score'} (95% interval {mean})."
    if spacing["status"] == "ok":
        return f"{text} The gap between obstacles averages {_spacing(results, spacing)}."
    return f"{text} The data cannot tell many mild obstacles from a few deadly ones."


def _extended(results: Results, fitted: dict[tuple[str, str], _Row], model: _Row) -> str:
    text = "A second model lets risk change with distance and skill vary between players."
    if model["held_out_gain"] is not None:
        better, worse = model["held_out_lower"] > 0, model["held_out_upper"] < 0
        verdict = "better than" if better else "worse than" if worse else "about as well as"
        text += f" It predicts runs that it has not seen {verdict} a gamma curve does."
    if model["rejected"]:
        return (
            f"{text} The runs reject it too ({p_value(model['p_value'])}): the figure shows where "
            "it misses. Its parameters are in tables/obstacles.csv, marked unreliable."
        )
    text += " The runs do not contradict it."
    described = {
        "spacing": lambda row: f"the gap between obstacles at {_spacing(results, row)}",
        "ramp": lambda row: f"the ramp at {_with_interval(row)}, where 1 is a steady risk",
        "skill_variance": lambda row: f"the variance of skill at {_with_interval(row)}",
    }
    known = [name for name in described if fitted["extended", name]["status"] == "ok"]
    if not known:
        return f"{text} The data do not determine its parameters."
    parts = [described[name](fitted["extended", name]) for name in known]
    return (
        f"{text} It puts {'; '.join(parts)}. Scores alone tell a changing risk from differences "
        "in skill only through the shapes that this model assumes."
    )


def _independence(results: Results) -> Iterator[str]:
    for test in results.tables["cause_independence"].filter(status="ok").to_dicts():
        evidence = f"{p_value(test['p_value'])}, from {counted(test['deaths'], 'death')}"
        evidence += " of different players" if results.has_players else ""
        if test["p_value"] <= CLAIM_LEVEL:
            yield (
                f"What kills a player depends on how far they got ({evidence}), which would not "
                "be so if the mix of obstacles were the same all along the run."
            )
        else:
            yield f"What kills shows no clear link with how far a run got ({evidence})."


def _encounter_notes(results: Results) -> Iterator[str]:
    rows = results.tables["encounters"]
    given = rows.filter(pl.col("status") != "skipped")
    if given.height and given["status"][0] != "ok":
        yield (
            f"The chance of dying per encounter is not shown, because {given['reason'][0]}. "
            "The table compares each obstacle with the average one over the whole run."
        )
    if unknown := [quoted(cause) for cause in given.filter(deaths=0)["cause"].head(5)]:
        yield f"No run ended on {listed(unknown)}; check the spelling if that is unexpected."


def _comparison(results: Results) -> Listing:
    rows = results.tables["obstacle_models"].select(
        pl.col("model").replace(MODEL_LABELS).alias("Model"),
        pl.col("aic_gain").round(1).alias("AIC gain"),
        pl.col("held_out_gain").round(1).alias("Held-out gain"),
        pl.when("rejected").then(pl.lit("yes")).otherwise(pl.lit("no")).alias("Rejected"),
    )
    return Listing("Models against the gamma curve; higher is better", "obstacle_models", rows)


def _encounters(results: Results) -> Iterator[Listing]:
    rows = results.tables["encounters"].filter(pl.col("status") != "skipped")
    if rows.is_empty():
        return
    reliable = rows["status"][0] == "ok"
    ends = (
        ("estimate", "lower", "upper")
        if reliable
        else ("relative", "relative_lower", "relative_upper")
    )
    headings = ("Kills" if reliable else "Times the average", *INTERVAL)
    columns = dict(zip(headings, ends, strict=True))
    yield Listing(
        "How deadly each obstacle is per encounter, with 95% intervals",
        "encounters",
        rows.sort(ends[0], descending=True, maintain_order=True).select(
            Obstacle="cause", **columns
        ),
        forms=headings if reliable else (),
    )


def sections(results: Results) -> list[Section]:
    return [found] if (found := section(results)) else []
