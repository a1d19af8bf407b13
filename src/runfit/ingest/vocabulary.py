"""The words by which `runfit init` recognises columns and labels."""

# Per role, likely column names without case or spacing, the likeliest first.
NAMES = {
    "score": "score finalscore points sc pts wpm distance dist metres meters punkte distanz "
    "puntos distancia",
    "cause": "cause ktyp death deathtype killedby killer ending reason obstacle ursache "
    "todesursache causa",
    "player": "playerid userid userpseudoid player user username playername screenname account uid "
    "sid pid entityid gamertag steamid gamer tester playtester participant spieler joueur jugador "
    "shooter runner driver subject nickname nick handle author owner distinctid deviceid "
    "installid customerid name email",
    "time": "time timestamp endtime endedat end createdat playedat datetime date starttime ts dt t",
    "length": "streaklength streak streaks length",
    "unfinished": "unfinished open ongoing censored",
    "made": "made make makes hit hits shot success successes outcome result basket scored passed "
    "passes wins clears won win completed cleared conversions",
    "tries": "tries attempts trials shots atbats plays users visitors",
    "level": "level stage lvl mission puzzle",
    "session": "session game match",
    "order": "order attempt trial period shot seq sequence index n",
}
MAIN_NAMES = {name for role in ("score", "length", "made") for name in NAMES[role].split()}
NEUTRAL = "id name no nr num number index"
IDS = (["id"], ["uuid"], ["guid"])
NOT_RUN_TIMES = frozenset({"version", "build", "birth", "birthday", "signup", "install", "joined"})
NOT_MEASURES = frozenset({"id", "userid", "playerid", "uid", "seed", "version", "build"})
ENDURANCE = frozenset({"survived", "survival", "alive", "playtime", "lifetime"})
RACES = r"(best)?(lap|race|finish|clear|completion)time|strokes"
EVENTS = "event eventname eventtype type action"
WIN_FLAGS = "victory won win completed cleared"
# What is fixed before a run starts, and so worth comparing even when it is a number or a date.
SETTINGS = (
    "device platform os character role class cls race hero difficulty ascension mode variant "
    "cohort version build group arm bucket treatment experiment ab"
)

WINS = frozenset({"ascended", "won", "win", "winning", "victory", "mastered"})
QUITS = frozenset(
    {"quit", "quitting", "leaving", "escaped", "abandoned", "disconnected", "disconnect", "dnf"}
)
SHOTS = frozenset({"made", "make", "missed", "hit", "miss", "h", "m"})
# The events of a level: its start is no attempt.
START = r"(?i)start|begin"
FAIL = r"(?i)fail|los[est]|defeat|quit|abandon"
PASS = r"(?i)complet|(?:^|[^a-z])w[io]n|victory|pass|success"
# The events of GameAnalytics that end a level, such as Complete:World1:Level5.
PROGRESSION = r"(?i)^(complete|fail):(.+)"
DEATH = r"(?i)\b(?:kill|death|died|fall|fell|hit|crash|drown|slain|missing|wall|collid)"
DEVICE = r"(?i)iphone|ipad|ipod|android|\bios\b|\bpc\b|windows|xbox|playstation"
CANABALT_TWEET = (
    r"I ran (?P<score>\d[\d,]*) ?m before (?P<death>.+?) on my (?P<device>[^.]+?)\s*(?:\.|http|$)"
)
