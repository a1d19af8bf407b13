"""What the headline rows of `effects` allow the report to say."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from runfit.analyses.effects import AVERAGE, CALENDAR, LEVEL, PLAYERS, PRACTICE, Basis, Outcome
from runfit.analyses.effects.headlines import form_of, headlines, listing_name, quantity
from runfit.formatting import PERCENT, PLAIN, counted, listed, p_value, quoted
from runfit.results import Results
from runfit.verdicts import CLAIM_LEVEL, Finding, Status, Verdict, verdict_on

# Of a ratio, or of the rarer of the baseline's successes and failures.
NEGLIGIBLE = 0.02
_MOST_NAMED = 3
_TERMS = {PRACTICE: "practice", CALENDAR: "the calendar", LEVEL: "the level", PLAYERS: "who plays"}
_WITHHELD = {
    Status.ONE_PLAYER: "one player makes a side of the comparison",
    Status.TOO_FEW_RUNS: "there is too little to go on",
}

Row = dict[str, Any]


def findings(results: Results) -> Iterator[Finding]:
    for (outcome, grouping), rows in headlines(results).items():
        yield from _Question(results, outcome, grouping, rows["versus"][0]).findings(rows)


@dataclass(frozen=True)
class _Question:
    """Whether one grouping changes one outcome."""

    results: Results
    outcome: Outcome
    grouping: str
    versus: str

    def findings(self, frame: pl.DataFrame) -> Iterator[Finding]:
        rows = frame.sort("n", descending=True, maintain_order=True).to_dicts()
        known = [row for row in rows if row["status"] == Status.OK]
        claims = [row for row in known if self._verdict(row) == Verdict.CLAIM]
        others = [row for row in known if self._verdict(row) != Verdict.CLAIM]
        claims.sort(key=lambda row: -abs(self._size(row["estimate"])))
        yield from map(self._finding, claims[:_MOST_NAMED])
        if further := claims[_MOST_NAMED:]:
            text = f"The {self._quantity} of {self._names(further)} differs from {self._other} too."
            yield self._summary(Verdict.CLAIM, text, "further")
        if self.outcome == Outcome.WIN and len(rows) > 1:
            return  # what cannot be told of many win rates would crowd out the rest
        if self.versus != AVERAGE:
            yield from map(self._finding, others[:2])
        elif others and not claims:
            alike = all(self._verdict(row) == Verdict.NONE for row in others)
            size, label = "enough to matter" if alike else "more than chance", self._label
            text = f"No {label} differs from the average in {self._quantity} by {size}."
            yield self._summary(Verdict.NONE if alike else Verdict.UNCLEAR, text, "all")
        for status, reason in _WITHHELD.items():
            withheld = [row for row in rows if row["status"] == status]
            if withheld and (self.versus != AVERAGE or not known):
                text = f"{self._names(withheld)} cannot be compared with {self._other}: {reason}."
                yield self._summary(Verdict.UNCLEAR, text, status)
        if mixed := [row for row in rows if row["status"] == Status.OVERLAP]:
            text = (
                f"{self._names(mixed)} against {self._other} cannot be told apart from "
                f"{self._term(mixed[0]['explained_by'])} in its effect on the {self._quantity}: "
                "they overlap too much."
            )
            yield self._summary(Verdict.UNCLEAR, text, Status.OVERLAP)

    def _verdict(self, row: Row) -> Verdict:
        scale = 1 if self.outcome.is_ratio else 0.5 - abs(row["versus_recorded"] - 0.5)
        furthest = max(-self._size(row["lower"]), self._size(row["upper"]))
        return verdict_on(row["p_adjusted"], negligible=furthest < NEGLIGIBLE * scale)

    def _finding(self, row: Row) -> Finding:
        verdict, higher = self._verdict(row), self._size(row["estimate"]) > 0
        group, other, what = self._names([row]), self._other, self._quantity
        figures = [row[name] for name in ("estimate", "lower", "upper")]
        form, unit = form_of(self.outcome), "times" if self.outcome.is_ratio else "points"
        effect, basis = (
            form.ranged(row["estimate"], row["lower"], row["upper"], unit),
            self._basis(row),
        )
        tested = f"{basis} ({p_value(row['p_adjusted'])})"
        if verdict == Verdict.CLAIM:
            way = "higher" if higher else "lower"
            if self.outcome == Outcome.SCORE and self.results.lower_is_better:
                way = "worse" if higher else "better"
            text = f"{group} has a {way} {what} than {other}: {effect}, {tested}."
            if not self.outcome.is_ratio:
                middle, *ends = (end.lstrip("−") for end in form.ends(*figures))
                effect = f"{middle} points {way} ({' to '.join(ends if higher else ends[::-1])})"
                text = f"{group} has a {what} {effect} than {other}, {tested}."
            if CALENDAR in (row["allows_for"] or ""):
                text += " Anything else that changed suddenly at the same time would look the same."
        elif verdict == Verdict.NONE and row["p_adjusted"] <= CLAIM_LEVEL:
            text = f"{group} differs from {other} too little to matter in {what}: "
            text += f"{effect}, {basis}."
        elif verdict == Verdict.NONE:
            text = f"{group} makes no difference to the {what}, against {other}: {effect}, {basis}."
        elif row["p_value"] < 0.05:
            text = (
                f"The data cannot tell for sure whether {group} differs from {other} in {what}: "
                f"{effect} is a hint, {tested}."
            )
        else:
            limit, vast = row["detectable"] or math.inf, 10 if self.outcome.is_ratio else 1
            missed = f"under {form(limit)} {unit}" if limit < vast else "of almost any size"
            text = (
                f"The data cannot tell whether {group} has a higher or lower {what} than {other}: "
                f"{effect}, {basis}; an effect {missed} could be missed."
            )
        if not self.outcome.is_ratio:
            text += self._shares(row)
        if row["basis"] == Basis.ADJUSTED and row["players_in_both"] and verdict == Verdict.CLAIM:
            text += f" {counted(row['players_in_both'], 'player')} played on both sides."
        text += self._gap(row, claimed=verdict == Verdict.CLAIM)
        return self._summary(verdict, text, quoted(row["group"]), *figures, row["p_adjusted"])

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
        return f"{basis}, allowing for {allowed}" if allowed else basis

    def _shares(self, row: Row) -> str:
        counts = "{versus_events:,} of {versus_n:,}, and {events:,} of {n:,}".format(**row)
        return (
            f" As recorded, {self._other} has {PERCENT(row['versus_recorded'])} against "
            f"{PERCENT(row['recorded'])} for {quoted(row['group'])} ({counts})."
        )

    def _gap(self, row: Row, *, claimed: bool) -> str:
        """What to say where the recorded figure would lead a reader to another answer."""
        if row["plain"] is not None and not row["lower"] <= row["plain"] <= row["upper"]:
            opposite = claimed and self._size(row["plain"]) * self._size(row["estimate"]) < 0
            if opposite or (row["plain_p"] <= CLAIM_LEVEL and not claimed):
                unit = "times" if self.outcome.is_ratio else "points"
                return (
                    f" The recorded figure, {form_of(self.outcome)(row['plain'])} {unit}, "
                    f"{'points the other way' if opposite else 'misleads'}: "
                    f"{self._term(row['explained_by'])} explains the gap."
                )
        stopped = self.outcome == Outcome.RISK and row["recorded"] != row["versus_recorded"]
        if stopped and row["scores"] and row["scores_p"] <= CLAIM_LEVEL:
            deaths_differ = row["plain_p"] is not None and row["plain_p"] <= 0.05
            agrees = deaths_differ and (row["scores"] < 1) == (row["plain"] > 1)
            if not agrees and (row["scores"] < 1) == (row["recorded"] < row["versus_recorded"]):
                return (
                    f" Its recorded scores are {PLAIN(row['scores'])} times as high, but "
                    f"{'more' if row['scores'] < 1 else 'fewer'} of its runs stopped without a death."
                )
        return ""

    def _summary(self, verdict: Verdict, text: str, subject: str, *figures: float) -> Finding:
        topic = "wins" if self.outcome == Outcome.WIN else "groups"
        evidence = listing_name(self.outcome, self.grouping)
        text = text[0].upper() + text[1:]
        return Finding(topic, verdict, text, evidence, f"{self.grouping}: {subject}", *figures)

    def _size(self, effect: float) -> float:
        """On a scale where no effect is 0."""
        return math.log(max(effect, 1e-300)) if self.outcome.is_ratio else effect

    def _names(self, rows: list[Row]) -> str:
        names = [quoted(row["group"]) for row in rows[:_MOST_NAMED]]
        names += ["others"] * (len(rows) > _MOST_NAMED)
        return f"{self._label} {listed(names)}"

    def _term(self, name: str) -> str:
        return _TERMS.get(name) or self.results.label(name)

    @property
    def _label(self) -> str:
        return self.results.label(self.grouping)

    @property
    def _other(self) -> str:
        return "the average" if self.versus == AVERAGE else quoted(self.versus)

    @property
    def _quantity(self) -> str:
        return quantity(self.results, self.outcome)
