"""Check a config against the schema, and fill in its defaults."""

import copy
import difflib
import json
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import jsonschema
import yaml

from runfit.errors import InputError
from runfit.ingest.settings import ROLES
from runfit.labels import ALL

Settings = dict[str, Any]

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
SCHEMA = yaml.load(
    files("runfit").joinpath("workflow/schemas/config.schema.yaml").read_bytes(), LOADER
)
NUMERIC_KEYS = {
    key
    for part in (SCHEMA, SCHEMA["$defs"]["dataset"])
    for key, rules in part["properties"].items()
    if rules.get("type") in ("number", "integer")
}

_KIND_KEYS = {
    ("scores",): (
        *("published", "censored", "won", "resolution", "min_score", "max_score", "better"),
        *("tail_threshold", "obstacle_frequencies", "test_samples", "self_reported"),
    ),
    ("scores", "attempts"): ("groups", "baseline"),
    ("streaks",): ("zeros_recorded",),
    ("attempts",): ("hits", "misses"),
    ("streaks", "attempts"): ("prior", "next_attempts", "target_length"),
}
_RESERVED_NAMES = ("history", "logs", "index.html", "manifest.json", "changes", "snapshot.json")
_TYPE_NAMES = {
    "array": "a list, as in [a, b]",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "empty",
    "number": "a number",
    "object": "a mapping, as in {key: value}",
    "string": "text (quote it if it looks like a number)",
}


def load_config(given: Mapping[str, Any]) -> Settings:
    """The checked config, with defaults."""
    # YAML has dates and numeric keys, which the schema and the jobs take as text.
    config: Settings = json.loads(json.dumps(given, default=_plain), object_hook=_with_numbers)
    errors = jsonschema.Draft202012Validator(SCHEMA).iter_errors(config)
    # A misspelt key also shows as a missing one, and the misspelling is the better message.
    if error := min(errors, key=lambda e: e.validator != "additionalProperties", default=None):
        raise InputError(_explain(error))
    taken = set(_RESERVED_NAMES)
    for index, dataset in enumerate(config["datasets"]):
        if problem := _name_problem(dataset["name"], taken) or _dataset_problem(dataset):
            raise InputError(f"Config, datasets[{index}]: {problem}")
        taken.add(dataset["name"].casefold())
        _fill_defaults(dataset, SCHEMA["$defs"]["dataset"])
        dataset["baseline"] = {
            grouping: label if isinstance(label, str) else json.dumps(label)
            for grouping, label in dataset["baseline"].items()
        }
    _fill_defaults(config, SCHEMA)
    if re.search(r"[{}]", config["output"]):
        raise InputError("Config, output: Snakemake takes braces for wildcards; leave them out.")
    return config


def groupings(dataset: Settings) -> list[str]:
    """The columns that are compared, with the cause last."""
    cause = dataset["columns"].get("cause")
    return [name for name in dataset["groups"] if name != cause] + ([cause] if cause else [])


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset | range):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _with_numbers(settings: Settings) -> Settings:
    """YAML takes 1e6 for text."""
    for key in NUMERIC_KEYS & settings.keys() if {"datasets", "kind"} & settings.keys() else ():
        if isinstance(text := settings[key], str) and re.fullmatch(
            r"\d+\.?\d*[eE][-+]?\d\d?", text
        ):
            settings[key] = int(float(text)) if float(text).is_integer() else float(text)
    return settings


def _fill_defaults(settings: Settings, schema: Settings) -> None:
    for key, rules in schema["properties"].items():
        if "default" in rules:
            settings.setdefault(key, copy.deepcopy(rules["default"]))


def _explain(error: jsonschema.ValidationError) -> str:
    place = "Config" + error.json_path.replace("$.", ", ", 1).removeprefix("$")
    rule: Any = error.validator_value
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(key for key in value if key not in schema["properties"])
        if schema is SCHEMA and unknown in SCHEMA["$defs"]["dataset"]["properties"]:
            return f"{place}: '{unknown}' belongs inside an entry of `datasets`."
        return f"{place}: unknown key '{unknown}'. {_suggest(unknown, schema['properties'])}"
    if error.validator == "required":
        return f"{place}: add the key '{next(key for key in rule if key not in value)}'."
    if error.validator == "enum":
        return f"{place}: {value!r} is not allowed. {_suggest(str(value), rule)}"
    if error.validator == "type":
        wanted = " or ".join(
            _TYPE_NAMES[name] for name in ([rule] if isinstance(rule, str) else rule)
        )
        return f"{place}: found {json.dumps(value)[:80]}, but it must be {wanted}."
    return f"{place}: {error.message}."


def _suggest(word: str, known: Iterable[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), list(known), n=1):
        return f"Did you mean '{close[0]}'?"
    return "Choose from: " + ", ".join(f"'{choice}'" for choice in known) + "."


def _name_problem(name: str, taken: set[str]) -> str | None:
    if name.casefold() in taken:
        return f"the name '{name}' is taken, by another data set or by runfit. Choose another."
    if re.search(r"^[.-]|[/\\{}\x00-\x1f]", name) or len(name.encode()) > 100:
        return (
            f"the name '{name}' becomes a folder, so keep it short, without slashes, braces, or a "
            "leading dot or dash. `title` takes any text."
        )
    return None


def _dataset_problem(dataset: Settings) -> str | None:
    kind, columns = dataset["kind"], dataset["columns"]
    roles = ROLES[kind]
    if strays := [role for role in columns if role not in roles]:
        return f"kind '{kind}' has no column role '{strays[0]}'. Its roles: {', '.join(roles)}."
    if roles[0] not in columns:
        return f"`columns` needs '{roles[0]}', as in columns: {{{roles[0]}: your_column}}."
    for kinds, keys in _KIND_KEYS.items():
        if kind not in kinds and (strays := [key for key in keys if key in dataset]):
            return f"'{strays[0]}' applies to kind {' or '.join(kinds)}, not {kind}. Remove it."
    compared = groupings({"groups": [], **dataset})
    if ALL in compared:
        return (
            f"'{ALL}' stands for the whole data set. Rename that column, in the file or `header`."
        )
    if "player" in columns and columns["player"].casefold() in map(str.casefold, compared):
        return (
            f"'{columns['player']}' is the player column, and reports on scores name no player. "
            "Take it out of `groups`."
        )
    if strays := [name for name in dataset.get("baseline", {}) if name not in compared]:
        return f"`baseline` names '{strays[0]}', which is not among `groups`. Add it there."
    if "cause" not in columns:
        if dataset.get("obstacle_frequencies"):
            return "'obstacle_frequencies' names causes, so `columns` needs 'cause'."
        if isinstance(dataset.get("censored"), list) and dataset["censored"]:
            return (
                "a list under 'censored' names causes, so `columns` needs 'cause'. For another "
                "column, write censored: {result: [quit]}."
            )
    if dataset.get("min_score", 0) >= dataset.get("max_score", float("inf")):
        return "'min_score' must be below 'max_score'."
    return None
