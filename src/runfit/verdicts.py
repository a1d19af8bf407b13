"""The words in which tables say how far a figure can be trusted, and what follows from it."""

from dataclasses import dataclass
from enum import StrEnum

# A topic asserts an effect when its p-value, allowing for all the topic's tests, is this or less.
CLAIM_LEVEL = 0.01


class Status(StrEnum):
    """Whether a row's figures can be used and, if not, why."""

    OK = "ok"
    UNRELIABLE = "unreliable"
    UNDETERMINED = "undetermined"
    BOUNDARY = "boundary"
    SKIPPED = "skipped"
    FAILED = "failed"
    TOO_FEW_RUNS = "too few runs"
    NOTHING_TO_COMPARE = "nothing to compare"
    ONE_PLAYER = "one player"
    OVERLAP = "overlap"
    AFTER_FAILURES = "after failures"
    SELECTIVE_QUITS = "selective quits"
    NO_TIMES = "no times"
    ALL_ZERO = "all zero"
    ZERO_SCORES = "zero scores"
    EQUAL_SCORES = "equal scores"
    BEYOND_HIGHEST = "beyond the highest score"


class Verdict(StrEnum):
    """What a finding does, the most important kind first."""

    CLAIM = "claim"  # asserts an effect
    FACT = "fact"  # describes the data
    NONE = "none"  # shows any effect to be negligible
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Finding:
    """A row of the table `findings`. Its figures are those that the text gives."""

    topic: str
    verdict: Verdict
    text: str
    evidence: str  # the name of the chart or listing that shows every number in the text
    subject: str = ""  # tells a topic's findings apart, and stays the same as data come in
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    p_value: float | None = None


def verdict_on(p_value: float | None, *, negligible: bool = False) -> Verdict:
    """`p_value` allows for the topic's other tests; `negligible` is said of the whole interval."""
    if negligible:
        return Verdict.NONE
    return Verdict.CLAIM if p_value is not None and p_value <= CLAIM_LEVEL else Verdict.UNCLEAR
