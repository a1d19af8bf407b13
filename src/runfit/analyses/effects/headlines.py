"""The headline rows of `effects`, and the words for them that the report uses."""

import polars as pl

from runfit.analyses.effects import RATIOS, SIDE_SHARES, Basis, Outcome
from runfit.formatting import POINTS, Form
from runfit.results import Results
from runfit.verdicts import Status

CHANGE = Form(100, "%", digits=2)


def headlines(results: Results) -> dict[tuple[Outcome, str], pl.DataFrame]:
    """By outcome and grouping, each row with its own recorded effect and that of the scores.

    Ratios become changes, so that no effect is 0, and figures that say nothing are left out.
    """
    keys, is_ratio = ["grouping", "group"], pl.col("outcome").is_in(RATIOS)
    lower, upper, detectable = map(pl.col, ("lower", "upper", "detectable"))
    vague = is_ratio & (upper > 10) & (lower < 0.1)
    status = pl.when(vague, status=Status.OK).then(pl.lit(Status.TOO_FEW_RUNS)).otherwise("status")
    effects = results.tables["effects"].with_columns(
        pl.when(detectable < 1 + 9 * is_ratio).then(detectable), status=status
    )
    figures = pl.col("estimate", "lower", "upper", "detectable") - is_ratio
    effects = effects.with_columns(pl.when(status=Status.OK).then(figures))
    recorded = effects.filter(basis=Basis.RECORDED)
    plain = recorded.select("outcome", *keys, plain="estimate", plain_p="p_value")
    scores = plain.filter(outcome=Outcome.SCORE).select(*keys, scores="plain", scores_p="plain_p")
    rows = plain.join(effects.filter("headline"), ["outcome", *keys], maintain_order="left")
    rows = rows.join(scores, keys, how="left", maintain_order="left")
    # Labels with numbers keep their natural order. Others go by size.
    size = pl.when(~pl.col("group").str.contains(r"\d").any()).then(-pl.col("n"))
    parts = rows.partition_by("outcome", "grouping", as_dict=True)
    return {
        (Outcome(outcome), grouping): part.sort(size, maintain_order=True)
        for (outcome, grouping), part in parts.items()
    }


def listing_name(outcome: Outcome, grouping: str) -> str:
    return f"effects_{outcome if outcome in SIDE_SHARES else 'of'}_{grouping}"


def form_of(outcome: Outcome) -> Form:
    return CHANGE if outcome in RATIOS else POINTS


def quantity(results: Results, outcome: Outcome) -> str:
    return {
        Outcome.SCORE: f"typical {results.label('score')}",
        Outcome.RISK: "risk of dying",
        Outcome.WIN: "win rate",
        Outcome.ZERO: "share of zero scores",
        Outcome.FINISH: "finish rate",
        Outcome.MADE: "success rate",
    }[outcome]
