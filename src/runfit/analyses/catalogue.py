"""Every topic and analysis, found by their folders."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable, Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from runfit.analyses.declaration import INTERVAL, Analysis, Table, Topic, columns
from runfit.verdicts import Verdict

FINDINGS = Table(
    "findings",
    "A row per sentence at the top of the report, in that order. `verdict` is `claim` (an effect "
    "is asserted), `fact` (a description), `none` (any effect is shown to be negligible) or "
    "`unclear`. `evidence` names the figure or table on the page that shows it. `topic` and "
    "`subject` identify a finding from one run to the next.",
    columns(topic=str, verdict=Verdict, text=str, **INTERVAL, p_value=float, evidence=str)
    | columns(subject=str),
)

_FOUND: dict[str, Topic] = {
    folder.name: importlib.import_module(f"runfit.analyses.{folder.name}").TOPIC
    for folder in pkgutil.iter_modules([str(Path(__file__).parent)])
    if folder.ispkg
}
TOPICS = dict(sorted(_FOUND.items(), key=lambda item: item[1].position))
ANALYSES = {each.name: each for topic in TOPICS.values() for each in topic.analyses}
_FOLDERS = {each.name: folder for folder, topic in TOPICS.items() for each in topic.analyses}


def analyses_for(dataset: Mapping[str, Any]) -> list[Analysis]:
    return [each for each in ANALYSES.values() if each.applies(dataset)]


def function_of(name: str) -> Callable[..., Any]:
    """Imported when asked for, so that a job loads only what it runs."""
    return pkgutil.resolve_name(f"runfit.analyses.{_FOLDERS[name]}.{ANALYSES[name].module}:{name}")


def providers(module: str, function: str, tables: Container[str]) -> Iterator[Callable[..., Any]]:
    """That function of each topic which has such a module, and whose tables are among these."""
    for folder, topic in TOPICS.items():
        path = f"runfit.analyses.{folder}.{module}"
        ran = any(all(table.name in tables for table in each.tables) for each in topic.analyses)
        if ran and (module == "section" or importlib.util.find_spec(path)):
            yield pkgutil.resolve_name(f"{path}:{function}")
