"""What changed the score: each group against a baseline, allowing for the rest."""

from enum import StrEnum

from runfit.analyses.declaration import (
    ATTEMPTS,
    GROUP,
    INTERVAL,
    SCORES,
    Analysis,
    Table,
    Topic,
    columns,
)
from runfit.verdicts import Status

# Of a score or a risk, or of the rarer of the baseline's successes and failures.
NEGLIGIBLE = 0.02
AVERAGE = "(average)"
# What is allowed for besides the groupings, and what else can explain a gap.
PRACTICE, CALENDAR, LEVEL, PLAYERS = "(practice)", "(calendar)", "(level)", "(players)"
WEEKDAY, PACE, QUIT = "(weekday)", "(pace)", "(quit)"


class Outcome(StrEnum):
    SCORE = "score"
    RISK = "risk"
    WIN = "win"
    ZERO = "zero"
    FINISH = "finish"
    MADE = "made"


RATIOS = (Outcome.SCORE, Outcome.RISK)  # the others are differences
SIDE_SHARES = (Outcome.WIN, Outcome.ZERO, Outcome.FINISH)  # that go beside a ratio


class Basis(StrEnum):
    RECORDED = "recorded"
    ADJUSTED = "adjusted"
    SAME_PLAYER = "same_player"


EFFECTS = Table(
    "effects",
    "Each group against its `baseline` or, past 12 groups, against the `(average)`. The "
    "estimates are then partly pooled, but not the intervals. A long series of builds that "
    "steps is cut into stretches, such as `1.15 to 1.19`, which are set against the first. "
    "`outcome` is `score` (a ratio of typical scores), `risk` (a ratio of the risks of dying), "
    "or a difference of shares: `win`, `zero` (scores of 0), `finish` (where lower is better) or "
    "`made`. `basis` is `recorded` (this grouping alone), "
    "`adjusted` (allowing for the other groupings) or `same_player`. The report goes by the "
    "`headline` rows, which alone have a `p_adjusted`. `players` counts those that the row rests "
    "on, and `players_in_both` those who played on both sides. `detectable` is the smallest "
    "effect that had an 80% chance of being claimed. `allows_for` says whether `(practice)`, "
    "each player's `(pace)` of it, the `(calendar)` and the `(weekday)` were allowed for too. "
    "`explained_by` names what accounts for most of the gap "
    "from the recorded figure, or what the grouping overlaps with. `n`, `events` (deaths, wins or "
    "successes), `recorded` (the typical score, or the share of events) and `group_players` "
    "describe the group, and the `versus_` columns the other side. `status` is `ok`, `overlap`, "
    "`one player`, `too few runs`, `after failures` (players mostly turn to the group once they "
    "have failed a level), `selective quits` (who quits biases the risk), `undetermined` or "
    "`nothing to compare`.",
    columns(outcome=Outcome, basis=Basis, **GROUP, versus=str, **INTERVAL)
    | columns(p_value=float, p_adjusted=float, players=int, headline=bool, status=Status)
    | columns(players_in_both=int, detectable=float, allows_for=str, explained_by=str)
    | columns(n=int, events=int, recorded=float, group_players=int)
    | columns(versus_n=int, versus_events=int, versus_recorded=float, versus_players=int),
)

TOPIC = Topic(
    "Effects",
    position=20,
    analyses=(
        Analysis(
            "estimate_effects",
            "estimate",
            SCORES + ATTEMPTS,
            (EFFECTS,),
            settings=("baseline",),
            needs=("groups",),
        ),
    ),
)
