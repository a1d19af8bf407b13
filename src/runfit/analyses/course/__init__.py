"""Where along the run players die."""

from runfit.analyses.declaration import GROUP, INTERVAL, SCORES, Analysis, Table, Topic, columns

SURVIVAL = Table(
    "survival",
    "The chance to exceed `score`, at each score where a run died or won. With `better: lower`, "
    "a run that did not finish exceeds every score. A grouping is thinned "
    "past 250,000 rows.",
    columns(**GROUP, score=float, **INTERVAL, at_risk=int),
)
INCIDENCE = Table(
    "incidence",
    "The chance to have died of the cause by `score`: a row at each of its death scores, and one "
    "at the last death of all. Thinned past 250,000 rows.",
    columns(cause=str, score=float, estimate=float),
)
HAZARD = Table(
    "hazard",
    "Deaths per unit of score for a run that is still going, in consecutive stretches. Not given "
    "per cause. Suspect runs are left out. Like `incidence` and `spikes`, it is empty with "
    "`better: lower`.",
    columns(**GROUP, start=float, end=float, deaths=int, **INTERVAL),
)
SPIKES = Table(
    "spikes",
    "At most 20 narrow stretches of high risk. `estimate` is the ratio to the risk on both sides, "
    "`p_value` allows for all stretches tried, and `cause` adds the most deaths.",
    columns(
        start=float,
        end=float,
        at_risk=int,
        deaths=int,
        expected=float,
        **INTERVAL,
        p_value=float,
        cause=str,
        cause_deaths=int,
    ),
)

TOPIC = Topic(
    "The course",
    position=45,
    analyses=(
        Analysis("trace_difficulty", "difficulty", SCORES, (SURVIVAL, INCIDENCE, HAZARD, SPIKES)),
    ),
)
