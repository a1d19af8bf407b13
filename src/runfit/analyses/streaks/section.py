"""The sections on streaks."""

from collections.abc import Iterator

from runfit.analyses.streaks import (
    ability_section,
    geometric_section,
    hot_hand_section,
    longest_section,
)
from runfit.report.parts import Section
from runfit.results import Results


def sections(results: Results) -> Iterator[Section]:
    for each in (ability_section, hot_hand_section, geometric_section, longest_section):
        if found := each.section(results):
            yield found
