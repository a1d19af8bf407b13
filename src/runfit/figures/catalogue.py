"""Every figure of a report."""

from collections.abc import Iterator

from runfit.figures import causes, difficulty, distribution, groups, obstacles, streaks, trends
from runfit.figures.style import Chart
from runfit.results import Results

_TOPICS = (distribution, groups, causes, difficulty, obstacles, trends, streaks)


def all_charts(results: Results) -> Iterator[Chart]:
    for topic in _TOPICS:
        yield from topic.charts(results)
