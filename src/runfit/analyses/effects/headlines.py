"""The headline rows of `effects`, and the words for them that findings, tables and figures share."""

import polars as pl

from runfit.analyses.effects import Basis, Outcome
from runfit.formatting import PLAIN, POINTS, Form
from runfit.results import Results
from runfit.verdicts import Status

BASES = {
    Basis.RECORDED: "as recorded",
    Basis.ADJUSTED: "all players",
    Basis.SAME_PLAYER: "same players",
}


def headlines(results: Results) -> dict[tuple[Outcome, str], pl.DataFrame]:
    """By outcome and grouping, each row with its own recorded effect and that of the scores."""
    effects = results.tables["effects"]
    recorded, keys = effects.filter(basis=Basis.RECORDED, status=Status.OK), ["grouping", "group"]
    plain = recorded.select("outcome", *keys, plain="estimate", plain_p="p_value")
    scores = recorded.filter(outcome=Outcome.SCORE).select(
        *keys, scores="estimate", scores_p="p_value"
    )
    rows = effects.filter("headline").join(plain, ["outcome", *keys], how="left", maintain_order="left")
    rows = rows.join(scores, keys, how="left", maintain_order="left")
    parts = rows.partition_by("outcome", "grouping", as_dict=True)
    return {(Outcome(outcome), grouping): part for (outcome, grouping), part in parts.items()}


def listing_name(outcome: Outcome, grouping: str) -> str:
    return f"effects_{'win' if outcome == Outcome.WIN else 'of'}_{grouping}"


def form_of(outcome: Outcome) -> Form:
    return PLAIN if outcome.is_ratio else POINTS


def quantity(results: Results, outcome: Outcome) -> str:
    return {
        Outcome.SCORE: f"typical {results.label('score')}",
        Outcome.RISK: "risk of dying",
        Outcome.WIN: "win rate",
        Outcome.MADE: "success rate",
    }[outcome]
