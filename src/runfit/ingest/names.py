"""Finding the config's columns among a file's, whatever their case and spacing."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from runfit.errors import InputError

_FILLER = re.compile(r"[\s_\-\u200b\ufeff]+")
_MOST_LISTED = 60


def name_key(name: str) -> str:
    return _FILLER.sub("", unicodedata.normalize("NFKC", name)).casefold().lstrip("#") or name


def locate(wanted: Sequence[str], found: Sequence[str], place: str) -> dict[str, int]:
    """Each wanted column's position. An exact name wins over one that is merely alike."""
    keys = [name_key(name) for name in found]
    positions = {}
    for name in wanted:
        key = name_key(name)
        matches = [index for index, other in enumerate(found) if other == name]
        matches = matches or [index for index, other in enumerate(keys) if other == key]
        if not matches:
            raise missing_column(name, found, place)
        if len(matches) > 1:
            raise InputError(
                f"{place}: {len(matches)} columns are called '{name}'. Rename all but one."
            )
        positions[name] = matches[0]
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
