"""What the headline rows of `effects` allow the report to say."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from runfit.analyses.effects import (
    AVERAGE,
    CALENDAR,
    LEVEL,
    NEGLIGIBLE,
    PACE,
    PLAYERS,
    PRACTICE,
    RATIOS,
    WEEKDAY,
    Basis,
    Outcome,
)
from runfit.analyses.effects.headlines import form_of, headlines, listing_name, quantity
from runfit.formatting import PERCENT, counted, listed, p_value, quoted
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL, Finding, Status, Verdict, verdict_on

_MOST_NAMED = 3
_ROUNDING = 1e-9
_TERMS = {
    PRACTICE: "practice",
    PACE: "each player's pace of learning",
    CALENDAR: "the calendar",
    LEVEL: "the level",
    PLAYERS: "who plays",
    WEEKDAY: "the weekday",
}
_WITHHELD = {
    Status.ONE_PLAYER: "one player makes a side of the comparison",
    Status.TOO_FEW_RUNS: "there is too little to go on",
    Status.AFTER_FAILURES: "players mostly turn to it when they are already stuck",
    Status.SELECTIVE_QUITS: "it is not the same kind of player who quits on both sides",
    Status.OVERLAP: "the effect cannot be told apart from {}, since they overlap too much",
}

Row = dict[str, Any]


def findings(results: Results) -> Iterator[Finding]:
    for (outcome, grouping), rows in headlines(results).items():
        yield from _Question(results, outcome, grouping, rows).findings()


class _Question:
    """Whether one grouping changes one outcome."""

    def __init__(self, results: Results, outcome: Outcome, grouping: str, rows: pl.DataFrame):
        self.results, self.outcome, self.grouping = results, outcome, grouping
        self.rows = rows.sort("n", descending=True, maintain_order=True).to_dicts()
        self.averaged, self.is_ratio = rows["versus"][0] == AVERAGE, outcome in RATIOS
        self.other = "the average" if self.averaged else quoted(rows["versus"][0])
        self.what, self.label = quantity(results, outcome), results.label(grouping)
        self.form, self.unit = form_of(outcome), "" if self.is_ratio else " points"

    def findings(self) -> Iterator[Finding]:
        known = [row for row in self.rows if row["status"] == Status.OK]
        claims = [row for row in known if self._verdict(row) == Verdict.CLAIM]
        others = [row for row in known if self._verdict(row) != Verdict.CLAIM]
        claims.sort(key=lambda row: -abs(row["estimate"]))
        yield from map(self._judged, claims[:_MOST_NAMED])
        if further := claims[_MOST_NAMED:]:
            text = f"For {self._names(further)}, the {self.what} differs from {self.other} too."
            yield self._finding(Verdict.CLAIM, text, "further")
        many_wins = self.outcome == Outcome.WIN and len(self.rows) > 1
        if many_wins or self.outcome in (Outcome.ZERO, Outcome.FINISH):
            return  # what cannot be told of these would crowd out the rest
        if not self.averaged:
            yield from map(self._judged, others[:2])
        elif others and not claims:
            alike = all(self._verdict(row) == Verdict.NONE for row in others)
            size = "enough to matter" if alike else "more than chance explains"
            which = "other " * any(row["status"] == Status.SELECTIVE_QUITS for row in self.rows)
            text = f"No {which}{self.label} differs from the average in {self.what} by {size}."
            if CALENDAR in (others[0]["allows_for"] or ""):
                text += " That leaves out what a slow change over time could explain."
            yield self._finding(Verdict.NONE if alike else Verdict.UNCLEAR, text, "all")
        for status, reason in _WITHHELD.items():
            withheld = [row for row in self.rows if row["status"] == status]
            minor = self.averaged or status == Status.TOO_FEW_RUNS
            if withheld and not (known and minor and status != Status.SELECTIVE_QUITS):
                why = reason.format(self._term(withheld[0]["explained_by"]))
                text = f"{self._names(withheld)} cannot be compared with {self.other}"
                yield self._finding(Verdict.UNCLEAR, f"{text} in {self.what}: {why}.", status)

    def _verdict(self, row: Row) -> Verdict:
        scale = 1 if self.is_ratio else 0.5 - abs(row["versus_recorded"] - 0.5)
        furthest = max(-row["lower"], row["upper"])
        return verdict_on(row["p_adjusted"], negligible=furthest < NEGLIGIBLE * scale)

    def _judged(self, row: Row) -> Finding:
        verdict, figures = self._verdict(row), (row["estimate"], row["lower"], row["upper"])
        group, other, what = self._names([row]), self.other, self.what
        effect, basis, p = self._effect(*figures), self._basis(row), p_value(row["p_adjusted"])
        unequal = self.outcome == Outcome.SCORE and self._finishes_differ(row)
        if verdict == Verdict.CLAIM:
            text = f"{group} has a {what} {effect} than {other}, {basis} ({p})."
            if self.outcome == Outcome.SCORE and self.results.lower_is_better and not unequal:
                text += f" That is {'worse' if row['estimate'] > 0 else 'better'}."
            if self.outcome == Outcome.RISK and row["events"] < row["n"]:
                text += " That takes runs that stopped early to be like those that went on."
            if CALENDAR in (row["allows_for"] or ""):
                text += " If they came in turn, any other sudden change then would look the same."
            if row["basis"] == Basis.ADJUSTED and row["players_in_both"]:
                text += f" {counted(row['players_in_both'], 'player')} played on both sides."
        elif verdict == Verdict.NONE:
            real = row["p_adjusted"] <= CLAIM_LEVEL
            size = "a difference too small to matter" if real else "no difference"
            text = (
                f"Against {other}, {group} makes {size} to the {what} overall: {effect}, {basis}."
            )
        else:
            limit = row["detectable"]
            missed = f"under {self.form(limit)}{self.unit}" if limit else "of almost any size"
            hint = row["p_value"] < 0.05
            ending = f"that is only a hint ({p})" if hint else f"an effect {missed} could be missed"
            text = f"The data cannot tell whether {group} has a higher or lower {what} than {other}"
            text += f": it looks {effect}, {basis}, but {ending}."
        if unequal:
            verdict = Verdict.UNCLEAR
            text += " The unequal finish rates could explain that."
        if not self.is_ratio:
            counts = "{versus_events:,} of {versus_n:,}, and {events:,} of {n:,}".format(**row)
            text += f" As recorded, {other} has {PERCENT(row['versus_recorded'])} against "
            text += f"{PERCENT(row['recorded'])} for {quoted(row['group'])} ({counts})."
        text += "" if unequal else self._gap(row, claimed=verdict == Verdict.CLAIM)
        as_in_table = (each + self.is_ratio for each in figures)
        return self._finding(verdict, text, quoted(row["group"]), *as_in_table, row["p_adjusted"])

    def _finishes_differ(self, row: Row) -> bool:
        """In a way that could explain the scores, as when a group's slow runs do not finish."""
        match = {name: row[name] for name in ("grouping", "group")}
        rates = self.results.tables["effects"].filter("headline", outcome=Outcome.FINISH, **match)
        alike = self._verdict(row) != Verdict.CLAIM or rates["estimate"] * row["estimate"] > 0
        return ((rates["p_value"] <= CLAIM_LEVEL) & alike).any()

    def _effect(self, estimate: float, lower: float, upper: float) -> str:
        """15% lower (11% to 19%), or 3% higher (4% lower to 11% higher)."""
        middle, low, high = (end.lstrip("−") for end in self.form.ends(estimate, lower, upper))
        ends = f"{high} to {low}" if upper < 0 else f"{low} to {high}"
        ends = f"{low} lower to {high} higher" if lower < 0 <= upper else ends
        return f"{self._change(estimate, middle)} ({ends})"

    def _change(self, value: float, written: str = "") -> str:
        if abs(value) < _ROUNDING:
            return "the same"
        return f"{written or self.form(abs(value))}{self.unit} {'lower' if value < 0 else 'higher'}"

    def _basis(self, row: Row) -> str:
        others = [name for name in self.results.groupings if name != self.results.cause]
        others = [name for name in others if len(self.results.groups(name)) > 1]
        others += [LEVEL] * ("level" in self.results.roles) + (row["allows_for"] or "").split()
        allowed = listed([self._term(name) for name in others if name != self.grouping])
        if row["basis"] == Basis.SAME_PLAYER:
            basis = f"within the same {row['players']:,} players"
        elif row["players"]:
            basis = f"comparing {row['group_players']:,} players with {row['versus_players']:,}"
        else:
            noun = "attempts" if self.outcome == Outcome.MADE else "runs"
            basis = f"comparing {row['n']:,} {noun} with {row['versus_n']:,}"
        return f"{basis} and allowing for {allowed}" if allowed else basis

    def _gap(self, row: Row, *, claimed: bool) -> str:
        """What to say where the recorded figure would lead a reader to another answer."""
        plain, scores = row["plain"], row["scores"]
        if plain is None:
            return ""
        misleads = plain * row["estimate"] < 0 if claimed else row["plain_p"] <= CLAIM_LEVEL
        if misleads and not row["lower"] <= plain <= row["upper"]:
            effect = "points the other way" if claimed else "misleads"
            cause = self._term(row["explained_by"])
            return (
                f" The recorded figure, {self._change(plain)}, {effect}: {cause} explains the gap."
            )
        if self.outcome == Outcome.RISK and scores and row["scores_p"] <= CLAIM_LEVEL:
            by_deaths = row["plain_p"] <= 0.05 and scores * plain < 0
            if not by_deaths and scores * (row["recorded"] - row["versus_recorded"]) > 0:
                cause = f"{'more' if scores < 0 else 'fewer'} of its runs stopped without a death"
                return f" Its recorded scores are {self._change(scores)}, but {cause}."
        return ""

    def _finding(self, verdict: Verdict, text: str, subject: str, *figures: float) -> Finding:
        topic = "wins" if self.outcome == Outcome.WIN else "groups"
        evidence = listing_name(self.outcome, self.grouping)
        if self.results.lower_is_better and self.outcome == Outcome.SCORE:
            text = f"among finished runs, {text[0].lower()}{text[1:]}"
        text = text[0].upper() + text[1:]
        return Finding(topic, verdict, text, evidence, f"{self.grouping}: {subject}", *figures)

    def _names(self, rows: list[Row]) -> str:
        names = [quoted(row["group"]) for row in rows[:_MOST_NAMED]]
        return f"the {self.label} {listed(names + ['others'] * (len(rows) > _MOST_NAMED))}"

    def _term(self, name: str) -> str:
        return _TERMS.get(name) or self.results.label(name)
