"""Whether the game behaves like a row of obstacles."""

from collections.abc import Iterator

import polars as pl

from runfit.formatting import PERCENT, counted, listed, p_value, quoted
from runfit.report.listing import Listing, ranged
from runfit.report.parts import Question, Section
from runfit.results import Results
from runfit.verdicts import Status

MODEL_LABELS = {
    "extended": "Changing risk and skill",
    "constant": "Constant risk",
    "gamma": "Gamma",
}
_MODEL = pl.col("model").replace(MODEL_LABELS).alias("Model")
_ACCOUNT = (
    "Gaps between obstacles are Poisson, and each obstacle ends the run with some chance. A second "
    "model lets that chance change with distance, as a power (a ramp of 1 is a steady risk), and "
    "between players, as a gamma. Scores alone cannot tell a changing risk from differing skill, "
    "or from which runs were recorded, so the ramp is no evidence that the game gets harder."
)
_METHOD = (
    "Both obstacle models are fitted by their exact likelihood, from every promising spacing. A "
    "model is rejected if it misses the deaths per stretch at the 1% level. Held-out runs are "
    "scored by fits that never saw their players."
)


def sections(results: Results) -> Iterator[Section]:
    if not results.lower_is_better:
        yield Section(
            id="obstacles",
            title="The game as a row of obstacles",
            question=Question.STATISTICS,
            paragraphs=list(_paragraphs(results)),
            listings=list(_listings(results)),
            method=_METHOD if results.tables["obstacle_models"].height else "",
        )


def _paragraphs(results: Results) -> Iterator[str]:
    skipped = results.tables["obstacles"].filter(status=Status.SKIPPED)["reason"]
    yield f"The obstacle process is not fitted: {skipped[0]}." if len(skipped) else _ACCOUNT
    for test in results.tables["cause_independence"].filter(status=Status.OK).to_dicts():
        yield (
            "In the process, what kills is independent of the score. A test of that on "
            f"{counted(test['deaths'], 'death')} gives {p_value(test['p_value'])}."
        )
    given = results.tables["encounters"].filter(pl.col("status") != Status.SKIPPED)
    for reason in given["reason"].drop_nulls().head(1):
        yield f"The chance of dying per encounter is not shown, because {reason}."
    if unknown := [quoted(cause) for cause in given.filter(deaths=0)["cause"].head(5)]:
        yield f"No run ended on {listed(unknown)}; check the spelling if that is unexpected."


def _listings(results: Results) -> Iterator[Listing]:
    held_out = ranged("held_out_gain", "held_out_lower", "held_out_upper").alias("Held-out gain")
    gain = pl.col("aic_gain").round(1).alias("AIC gain")
    rows = results.tables["obstacle_models"].select(
        _MODEL, gain, held_out, p="p_value", Rejected="rejected"
    )
    yield Listing("Gains over the gamma, and tests of fit", "obstacle_models", rows)
    rows = results.tables["obstacles"].filter(pl.col("status") != Status.SKIPPED)
    quantity = pl.col("quantity").str.replace_all("_", " ")
    rows = rows.select(_MODEL, Quantity=quantity, Estimate=ranged(), Status="status")
    yield Listing("The models' parameters", "obstacles_fitted", rows)
    rows = results.tables["obstacle_peaks"].filter("plausible")
    rows = rows.select(_MODEL, Spacing=ranged("spacing"), **{"Below the best": "drop"})
    yield Listing("Peaks of the log-likelihood that are not ruled out", "obstacle_peaks", rows)
    rows = results.tables["encounters"].drop_nulls("relative").sort("relative", descending=True)
    relative = ranged("relative", "relative_lower", "relative_upper").alias("Times the average")
    kills = pl.when(status=Status.OK).then(ranged())
    rows = rows.select(pl.col("cause").alias("Obstacle"), relative, Kills=kills)
    yield Listing(
        "How deadly each obstacle is per encounter", "encounters", rows, {"Kills": PERCENT}
    )
