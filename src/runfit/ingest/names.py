"""Finding the config's columns among a file's, whatever their case and spacing."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from runfit.errors import InputError

_FILLER = re.compile(r"[\s_\-\u200b\ufeff]+")
_MOST_LISTED = 60


@lru_cache(2**12)
def name_key(name: str) -> str:
    return _FILLER.sub("", unicodedata.normalize("NFKC", name)).casefold().lstrip("#") or name


def matches(name: str, found: Sequence[str]) -> list[int]:
    """The places of a name. An exact one wins over those that are merely alike."""
    key = name_key(name)
    alike = [index for index, other in enumerate(found) if name_key(other) == key]
    return [index for index in alike if found[index] == name] or alike


def holders(name: str) -> list[str]:
    """The name, and the columns that it may reach into: a.b.c, a.b and a."""
    return [name.rsplit(".", cuts)[0] for cuts in range(name.count(".") + 1)]


def locate(wanted: Sequence[str], found: Sequence[str], place: str) -> dict[str, int]:
    """The position of each wanted column, or else of its holder, where there is one."""
    if not wanted:
        return {name.strip(): index for index, name in enumerate(found) if name.strip()}
    positions: dict[str, int] = {}
    for name in wanted:
        holder = next((each for each in holders(name) if matches(each, found)), name)
        if len(places := matches(holder, found)) > 1:
            raise InputError(f"{place}: {len(places)} columns are called '{holder}'. Rename some.")
        positions |= {holder: places[0]} if places else {}
    return positions


def missing_column(name: str, found: Sequence[str], place: str) -> InputError:
    names = [other.strip()[:60] for other in found if other.strip()]
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    if close := difflib.get_close_matches(name, names, n=1):
        remedy = f"Did you mean '{close[0]}'?"
    elif any(map(looks_numeric, names)):
        remedy = "If the file has no header, name its columns with `header`."
    else:
        remedy = "Name one of them in the config."
    return InputError(
        f"{place}: there is no column '{name}'. The columns found are: {listed or 'none'}. {remedy}"
    )


def looks_numeric(cell: str) -> bool:
    return re.fullmatch(r"[-+]?\d[\d.,]*", cell.strip()) is not None
