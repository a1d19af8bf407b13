"""How hard each level is, and where players leave."""

from datetime import date
from enum import StrEnum

from runfit.analyses.declaration import ATTEMPTS, INTERVAL, Analysis, Table, Topic, columns

EVERY_LEVEL = "(all levels)"


class Quantity(StrEnum):
    PASS_RATE = "pass_rate"
    MEDIAN_PLAYER = "median_player_pass_rate"
    ATTEMPTS = "attempts_to_pass"
    REACHED = "reached"
    LEFT = "left"


LEVELS = Table(
    "levels",
    "In the game's order: `pass_rate` as recorded; `median_player_pass_rate`, which allows for who "
    "plays the level; `attempts_to_pass`, within which half of its players first pass; the share "
    "of those who began at the first level that `reached` it; and the share of its players that "
    "`left` there. `count` is the recorded passes, or the players who passed, reached or left. A "
    "quantity that the data cannot give has no rows.",
    columns(level=str, quantity=Quantity, **INTERVAL, players=int, attempts=int, count=int),
)
LEVEL_WALLS = Table(
    "level_walls",
    "The pass rate of the `neighbours` on a level's harder side over its own `rate`, both for the "
    "median player where that is known. `p_adjusted` allows for all the levels' tests.",
    columns(level=str, rate=float, neighbours=float, **INTERVAL, p_value=float, p_adjusted=float)
    | columns(wall=bool),
)
LEVEL_CHANGES = Table(
    "level_changes",
    "Levels that became easier or harder, allowing for who played them. The counts are of "
    "players' first day at the level, before `day` and from it on. Unless `dated`, a steady "
    "drift fits nearly as well as a step on that day. A row for `(all levels)` is a step in the "
    "other levels together, within players.",
    columns(level=str, day=date, dated=bool, easier=bool, passes_before=int, attempts_before=int)
    | columns(passes_after=int, attempts_after=int, p_adjusted=float),
)
LEVEL_PLAYERS = Table(
    "level_players",
    "The standard deviation of skill in log odds, the days without play past which a player "
    "has left, and the `reason` for a missing funnel.",
    columns(skill_sd=float, quiet_days=int, reason=str),
)

TOPIC = Topic(
    "Levels",
    position=15,
    analyses=(
        Analysis(
            "rate_levels",
            "rates",
            ATTEMPTS,
            (LEVELS, LEVEL_WALLS, LEVEL_CHANGES, LEVEL_PLAYERS),
            needs=("level",),
        ),
    ),
)
