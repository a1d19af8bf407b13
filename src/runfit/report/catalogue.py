"""Every section of a report, in order."""

from runfit.report.parts import Section
from runfit.report.sections import (
    ability,
    distribution,
    geometric,
    hot_hand,
    longest,
    outliers,
    quality,
)
from runfit.results import Results

_TOPICS = (
    distribution,
    outliers,
    ability,
    hot_hand,
    geometric,
    longest,
    quality,
)


def all_sections(results: Results) -> list[Section]:
    return [section for topic in _TOPICS if (section := topic.section(results))]
