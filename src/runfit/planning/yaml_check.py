"""Refuse a config that YAML would read as something other than what it says.

Snakemake has loaded the file by now, and only its text still shows that 1.1 was typed as 1.10.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from runfit.errors import InputError
from runfit.planning.config import LOADER, NUMERIC_KEYS, SCHEMA

_KEYS = SCHEMA["$defs"]["dataset"]["properties"]
_NOT_LABELS = {*NUMERIC_KEYS, "prior", "obstacle_frequencies"}
_NOT_LABELS |= {key for key, rules in _KEYS.items() if rules.get("type") == "boolean"}
# Here true matches yes and on, so those mean what they say.
_CONDITIONS = {"where", "won", "censored", "hits", "misses"}


def check_syntax(path: str) -> None:
    try:
        content = Path(path).read_bytes()
        yaml.compose(content, LOADER)
    except yaml.MarkedYAMLError as error:
        if error.problem_mark and not content.lstrip().startswith(b"{"):  # JSON may have tabs
            raise InputError(
                f"{path}, line {error.problem_mark.line + 1}: this is not valid YAML "
                f'({error.problem}). Indent with spaces, and quote symbols, as in `unit: "%"`.'
            ) from None
    except (OSError, yaml.YAMLError):  # Snakemake says what is wrong
        pass


def check_yaml(paths: Iterable[str | Path]) -> None:
    for path in paths:
        try:
            root = yaml.compose(Path(path).read_bytes(), LOADER)
        except (OSError, yaml.YAMLError):  # JSON with tabs, or a file on another machine
            continue
        if isinstance(root, yaml.MappingNode) and "datasets" in [k.value for k, _ in root.value]:
            for node, problem in _problems(root, ()):
                raise InputError(f"{path}, line {node.start_mark.line + 1}: {problem}")


def _problems(node: yaml.Node, keys: tuple[str, ...]) -> Iterator[tuple[yaml.Node, str]]:
    """`keys` lead to the node: `datasets`, a setting, a column, and so on."""
    if keys[:1] not in ((), ("datasets",)):
        return
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if (name := str(key.value)) in seen and name != "<<":
                yield (
                    key,
                    f"the key '{name}' is repeated, and YAML drops the first. Join them.",
                )
            seen.add(name)
            yield from _misread(key, truths_hold=False) if keys else ()
            yield from _problems(value, keys if name == "<<" else (*keys, name))
    elif isinstance(node, yaml.SequenceNode):
        for each in node.value:
            yield from _problems(each, keys)
    elif len(keys) > 1 and keys[1] not in _NOT_LABELS and keys[3:] not in (("min",), ("max",)):
        yield from _misread(node, truths_hold=keys[1] in _CONDITIONS)


def _misread(node: yaml.Node, truths_hold: bool) -> Iterator[tuple[yaml.Node, str]]:
    kind = node.tag.rpartition(":")[2]
    if kind in ("int", "float") or (kind == "bool" and not truths_hold):
        meaning = json.dumps(yaml.safe_load(node.value))
        if meaning != node.value.lower():
            yield node, f'YAML reads {node.value} as {meaning}. Quote it, as in "{node.value}".'
