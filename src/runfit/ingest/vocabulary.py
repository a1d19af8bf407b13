"""The words by which `runfit init` recognises columns and labels."""

# Per role, likely column names without case or spacing, the likeliest first.
NAMES = {
    "score": "score finalscore points sc pts distance dist metres meters punkte distanz "
    "puntos distancia",
    "cause": "cause death deathtype killedby killer ending reason obstacle ktyp ursache "
    "todesursache causa",
    "player": "playerid userid player user username playername screenname account uid sid pid "
    "gamertag steamid gamer tester playtester participant spieler joueur jugador shooter subject "
    "nickname nick handle author name email",
    "time": "time timestamp endtime endedat end createdat playedat datetime date starttime ts",
    "length": "streaklength streak streaks length",
    "unfinished": "unfinished open ongoing censored",
    "made": "made make hit shot success outcome result basket scored",
    "session": "session game match",
    "order": "order attempt trial period shot seq sequence index n timestamp time",
}
NEUTRAL = "id name no nr num number index"
IDS = (["id"], ["uuid"], ["guid"])
NOT_RUN_TIMES = frozenset({"version", "build", "birth", "birthday", "signup", "install", "joined"})
EVENTS = "event eventname eventtype type action"
WIN_FLAGS = "victory won win completed cleared"
# What is fixed before a run starts, and so worth comparing even when it is a number or a date.
SETTINGS = (
    "device platform os character role class race hero difficulty ascension mode variant cohort "
    "version build"
)

WINS = frozenset({"ascended", "won", "win", "winning", "victory"})
QUITS = frozenset({"quit", "quitting", "escaped", "abandoned", "disconnected", "disconnect"})
DEATH = r"(?i)\b(?:kill|death|died|fall|fell|hit|crash|drown|slain|missing|wall|collid)"
DEVICE = r"(?i)iphone|ipad|ipod|android|\bios\b|\bpc\b|windows|xbox|playstation"
