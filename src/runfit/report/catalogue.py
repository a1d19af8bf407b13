"""Every section of a report, in order."""

from runfit.report.parts import Section
from runfit.report.sections import (
    ability,
    causes,
    difficulty,
    distribution,
    geometric,
    groups,
    hot_hand,
    longest,
    obstacles,
    outliers,
    published,
    quality,
    trends,
)
from runfit.results import Results

_TOPICS = (
    distribution,
    groups,
    causes,
    difficulty,
    outliers,
    trends,
    obstacles,
    ability,
    hot_hand,
    geometric,
    longest,
    quality,
    published,
)


def all_sections(results: Results) -> list[Section]:
    return [section for topic in _TOPICS if (section := topic.section(results))]
