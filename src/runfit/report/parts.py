"""What a section of the report is made of. All text here is plain, and escaped on the page."""

from dataclasses import dataclass, field
from enum import Enum

from runfit.report.listing import Listing


class Question(Enum):
    """What a reader asks, in the order of the page."""

    HOW_FAR = "How far players get"
    LEVELS = "Which levels stop players"
    WHAT_CHANGED = "What changed the score"
    ABILITY = "How often players succeed"
    WHAT_ENDS = "What ends runs, and where"
    STREAKS = "Whether streaks are more than luck"
    TIME = "Practice and time"
    SUSPECTS = "Which scores are suspect"
    DATA = "What was read"
    STATISTICS = "For statisticians"


@dataclass(kw_only=True)
class Section:
    id: str  # what its charts call it
    title: str
    question: Question
    paragraphs: list[str] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    method: str = ""  # a few sentences for the methods at the end

    def __post_init__(self) -> None:
        self.listings = [listing for listing in self.listings if listing.rows.height]
