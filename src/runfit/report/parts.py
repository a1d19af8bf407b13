"""What a section of the report is made of. All text here is plain, and escaped on the page."""

from dataclasses import dataclass, field
from enum import Enum, auto

from runfit.report.listing import Listing


class Question(Enum):
    """What a reader asks, in the order of the page."""

    HOW_FAR = auto()
    LEVELS = auto()
    WHAT_CHANGED = auto()
    ABILITY = auto()
    WHAT_ENDS = auto()
    STREAKS = auto()
    TIME = auto()
    SUSPECTS = auto()
    DATA = auto()
    STATISTICS = auto()  # the part for statisticians


@dataclass(frozen=True, kw_only=True)
class Section:
    id: str  # what its charts call it
    title: str
    question: Question
    paragraphs: list[str] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    method: str = ""  # a few sentences for the methods at the end
