"""The size of a data set and of its groups."""

from runfit.analyses.data import GROUP_SIZES, OVERVIEW
from runfit.results import Tables
from runfit.tallies.scores import ScoreTallies
from runfit.tallies.streaks import StreakTallies


def describe_data(tallies: ScoreTallies | StreakTallies) -> Tables:
    """The tables `overview` and `group_sizes`."""
    sizes = GROUP_SIZES.from_frames([tallies.group_sizes])
    return {
        "overview": OVERVIEW.from_rows([tallies.overview]),
        "group_sizes": sizes.sort("grouping", "n", descending=[False, True], maintain_order=True),
    }
