"""What results leave out, since they get passed around: players' names, and credentials.

Any text from a file of scores may be a name, and so may any value that the config looks for there.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runfit.files import digest

if TYPE_CHECKING:
    import polars as pl

_ADDRESS = re.compile(r"(\w+://?)(?:[^/\s]*@)?([\w.:\[\]-]*)\S*")
_WITHHELD = re.compile(r"\(not shown [0-9a-f]{8}\)")
_LABEL_SETTINGS = ("columns", "labels", "obstacle_frequencies")


def public_config(dataset: Mapping[str, Any]) -> dict[str, Any]:
    """A data set's settings, with a short digest in place of each that might name a player."""
    shown = dict(dataset)
    if "files" in dataset:
        shown["files"] = [
            hosts_only(entry)
            if isinstance(entry, str)
            else {**entry, "url": hosts_only(entry["url"])}
            for entry in dataset["files"]
        ]
    if dataset["kind"] != "scores":
        return shown
    roles = dataset["columns"]
    open_columns = {*dataset["groups"], *(roles.get(role) for role in ("score", "cause", "time"))}
    for key, setting in dataset.items():
        if key == "pattern":
            shown[key] = _withheld(setting)
        elif isinstance(setting, dict) and key not in _LABEL_SETTINGS:
            shown[key] = {
                column: rule if column in open_columns else _withheld(rule)
                for column, rule in setting.items()
            }
    return shown


def public_rejections(rejected: pl.DataFrame) -> pl.DataFrame:
    """The rejected rows of scores, less what their reasons quote from the file."""
    return rejected.with_columns(rejected["reason"].str.replace(r"(?s),? ?'.*'", ""))


def public_failure(manifest: Mapping[str, Any], message: str, log: str) -> str:
    """Why a data set failed. For scores, only where."""
    if manifest["config"]["kind"] != "scores":
        return hosts_only(message)
    named = max(filter(message.startswith, manifest["inputs"]), key=len, default="")
    line = re.match(r", line \d+|", message.removeprefix(named))
    place = f"{named}{line[0]} could not be used. " if named and line else ""
    return f"{place}The cause is in the log {Path(log).name}."


def hosts_only(text: str) -> str:
    """Text whose addresses end at the host, since a token can be in any other part."""
    return _ADDRESS.sub(r"\1\2", text)


def _withheld(value: Any) -> str:
    """The digest lets a change of the value be seen."""
    if isinstance(value, str) and _WITHHELD.fullmatch(value):
        return value
    return f"(not shown {digest(value)[:8]})"
