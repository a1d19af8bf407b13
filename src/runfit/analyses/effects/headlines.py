"""The headline rows of `effects`, and the words for them that the report uses."""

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
    effects, keys = results.tables["effects"], ["grouping", "group"]
    recorded, known = effects.filter(basis=Basis.RECORDED), pl.when(status=Status.OK)
    plain = recorded.select("outcome", *keys, plain=known.then("estimate"), plain_p="p_value")
    scores = plain.filter(outcome=Outcome.SCORE).select(*keys, scores="plain", scores_p="plain_p")
    rows = plain.join(effects.filter("headline"), ["outcome", *keys], maintain_order="left")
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
