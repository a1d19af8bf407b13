"""Guess a data set's config from its files, and check the guess against them."""

import math
import re
from collections import Counter
from typing import Any

from runfit.errors import InputError, Question
from runfit.ingest import vocabulary
from runfit.ingest.cells import fold, tidy, truth
from runfit.ingest.fields import Fields
from runfit.ingest.guess import Guess, events, is_progression
from runfit.ingest.names import matches, missing_column
from runfit.ingest.rows import convert
from runfit.ingest.settings import ROLES, ParseSettings
from runfit.ingest.survey import Column, first_blocks, survey
from runfit.ingest.vocabulary import FAIL, PASS, QUITS, START, WINS

_MOST_ANSWERS = 12
_COMMON_CAUSE = 10  # runs

Proposal = tuple[dict[str, Any], list[str]]  # the config keys but `name` and `files`, and notes


def propose(paths: list[str], kind: str | None, columns: dict[str, str], **given: Any) -> Proposal:
    """`kind`, `columns` and the other keys of `ParseSettings` are what the user has settled."""
    seen, reading = survey(paths, ParseSettings("", {}, **given))
    guess, where = Guess(seen, unnamed=reading.header != given.get("header")), dict[Column, Any]()

    def find(name: str) -> Column:
        if places := matches(name, found := [each.name for each in seen]):
            return seen[places[0]]
        raise missing_column(name, found, paths[0])

    guess.roles = {role: find(name) for role, name in columns.items()}
    guess.reserved = groups = list(map(find, reading.groups))
    kind = _choose_kind(guess, kind, paths[0])
    main, keys = guess.roles[ROLES[kind][0]], dict[str, Any]()
    if kind == "attempts" and is_progression(main):
        guess.roles["level"] = main
    elif kind == "attempts" and events(main, START if main.is_binary else PASS):
        keys = {"hits": events(main, PASS), "misses": events(main, FAIL)}
        where = {main: keys["hits"] + keys["misses"]}
        if numbered := [label for label in keys["hits"] if re.search(r"\d", label)]:
            raise InputError(
                f"{paths[0]}: events such as '{numbered[0]}' hold both a level and its outcome. "
                "Give each a column of its own, or write them as Complete:LEVEL and Fail:LEVEL."
            )
    for event in guess.named(vocabulary.EVENTS, lambda column: column.is_text):
        filled = event.cells.filter(main.cells.is_not_null()).unique()
        if len(filled) == 1 < len(event.labels) and filled[0] is not None:
            where = {event: filled[0]}
    for event, labels in where.items():  # judge the other columns by those rows alone
        chosen = event.cells.is_in(labels if isinstance(labels, list) else [labels])
        for column in seen:
            column.keep(chosen)
    guess.fill_roles(kind)
    if kind == "scores":
        if main.is_time and main in Guess(seen, False).for_role("time"):
            raise InputError(f"{paths[0]}: '{main.name}' holds dates. Name another with --score.")
        is_race = main.is_duration or re.match(vocabulary.RACES, main.key)
        lower = bool(is_race) and vocabulary.ENDURANCE.isdisjoint(main.words)
        keys = {"better": "lower" if lower else None} | _endings(guess, where, lower)
        keys["id"] = guess.id()
        guess.reserved = [*groups, *keys["id"], *keys["won"], *keys["censored"]]
    if kind != "streaks":
        keys["groups"] = groups or guess.groups(kind)
    if guess.unnamed:  # name each column after what it seems to hold
        devices = [each for each in keys.get("groups", []) if each.mostly(vocabulary.DEVICE)]
        for name, column in (dict(zip(["device"], devices, strict=False)) | guess.roles).items():
            column.name = name
        keys["header"] = seen
    roles = {role: guess.roles[role] for role in ROLES[kind] if role in guess.roles}
    keys |= {"kind": kind, "columns": roles, "where": where, "pattern": reading.pattern}
    given.pop("groups" if kind != "streaks" else "", None)
    dataset = {key: _by_name(value) for key, value in keys.items() if value} | given
    if list(dataset.get("censored", [])) == [dataset["columns"].get("cause")]:
        causes = dataset["censored"].popitem()[1]
        dataset["censored"] = causes if isinstance(causes, list) else [causes]
    return _checked(dataset, guess, paths)


def _by_name(value: Any) -> Any:
    if isinstance(value, dict):
        return {_by_name(key): _by_name(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_by_name, value))
    return value.name if isinstance(value, Column) else value


def _choose_kind(guess: Guess, kind: str | None, path: str) -> str:
    """The kind of data, with its main column among the roles."""
    kinds = [each for each in ([kind] if kind else ROLES) if guess.roles.keys() <= {*ROLES[each]}]
    if not kinds:
        options = " and ".join(f"--{role}" for role in guess.roles)
        raise InputError(f"{options}: not all apply to {kind or 'one kind of data'}. Drop one.")
    if all(ROLES[each][0] not in guess.roles for each in kinds):
        readings = guess.readings(kinds)
        firsts = {each.name: each.cells.first(ignore_nulls=True) for each in guess.columns[:40]}
        shown = ", ".join(f"{name} ({tidy(str(firsts[name] or 'blank'))[:20]})" for name in firsts)
        problem = f"{path}: cannot tell what to analyse. Columns, each with a value: {shown}."
        if not readings:
            raise InputError(f"{problem} Add --score, --length, --made or, for text, --pattern.")
        if len(readings) > 1:
            raise Question(problem, _by_name(readings[:_MOST_ANSWERS]))
        guess.roles |= readings[0]
    return next(each for each in kinds if ROLES[each][0] in guess.roles)


def _endings(guess: Guess, where: dict[Column, Any], lower: bool) -> dict[str, dict[Column, Any]]:
    """`won`, `censored` and `recode`, from the cause and from any column that says how runs end."""
    keys: dict[str, dict[Column, Any]] = {"won": {}, "censored": {}, "recode": {}}
    flags = [] if lower else guess.named(vocabulary.WIN_FLAGS, lambda column: column.is_binary)
    keys["won"] = {flag: True for flag in flags[:1] if any(map(truth, flag.labels))}
    cause = guess.roles.get("cause")
    results = guess.free(lambda each: len(each.labels) < 10 and not each.is_numeric)
    for column in [cause, *results] if cause else results:
        counts = Counter(map(tidy, column.cells.drop_nulls()))
        rules = _recode(counts) if column is cause else {}
        keys["recode"] |= {column: rules} if rules else {}
        labels = {fold(label): label for label in (*counts, *rules.values())}
        # To escape is to give up in NetHack, but to win in Brogue, where one can also master it.
        wins = WINS | ({"escaped"} if "mastered" in labels else set())
        for key, words in (("won", set() if lower else wins), ("censored", QUITS - wins)):
            if (found := [labels[each] for each in labels if each in words]) and not keys[key]:
                keys[key] = {column: found[0] if len(found) == 1 else found}
        if "reset" in labels and "mastered" in labels:  # Brogue's mark between runs
            where[column] = {"not": labels["reset"]}
    return keys


def _recode(counts: Counter[str]) -> dict[str, str]:
    """Merge by their first word the variants of a quit or a win, and a crowd of rare causes."""
    stems = {label: fold(label).split()[0] for label in counts if " " in label}
    rare = [label for label in counts if counts[label] < max(_COMMON_CAUSE, counts.total() / 50)]
    shared = Counter(stems[label] for label in rare if label in stems).most_common(8)
    shared = [(stem, variants) for stem, variants in shared if variants > 2]
    if len(rare) < 20 or sum(variants for _, variants in shared) < len(counts) / 2:
        shared = []
    endings = [stem for stem in stems.values() if stem in QUITS | WINS]
    rules = {f"{stem} .*": stem for stem in endings}
    for stem in (stem for stem, _ in shared if stem not in endings):
        common = [label for label in stems if stems[label] == stem and label not in rare]
        rules |= {re.escape(label).replace("\\ ", " "): label for label in common}
        rules[f"{re.escape(stem)} .*"] = f"{stem} (other)" if common else stem
    return rules


def _checked(dataset: dict[str, Any], guess: Guess, paths: list[str]) -> Proposal:
    """Read as the workflow will, so that an ambiguous number or date is asked about now."""
    settings, notes, problems = ParseSettings(**dataset), [], []
    worst, kept, rejected = 0.0, 0, 0
    for block in first_blocks(paths, settings):
        rows = convert(block, Fields(block.file, settings))
        kept, rejected = kept + rows.kept.height, rejected + (bad := rows.rejected.height)
        if bad:
            line, reason = rows.rejected.row(0)
            problems.append(f"{block.file}: bad rows: {bad:,}. The first is line {line}: {reason}.")
            worst = max(worst, (bad > 1) * bad / (bad + rows.kept.height))
    if rejected > kept:
        raise InputError(f"{problems[0]} Most rows are bad: name other columns, or mend the file.")
    if settings.better == "lower":
        notes.append("Lower scores count as better, as in a race. If not, add --better higher.")
    if unused := [each.name for each in guess.columns if each.name not in settings.wanted]:
        notes.append(f"Columns not used: {', '.join(unused[:40])}")
    if settings.kind == "scores" and (others := _by_name(guess.measures())):
        notes.append(f"Other columns that could be the --score: {', '.join(others[:20])}")
    may_name_players = settings.groups or (guess.unnamed and unused)
    if settings.kind == "scores" and may_name_players and "player" not in settings.columns:
        notes.append(
            "No player column was found. If there is one, name it under `columns`, and not under "
            "`groups`, whose labels the report shows."
        )
    notes += [f"Warning: {problem}" for problem in problems]
    if worst > 0.05:
        dataset["max_rejected"] = math.ceil(20 * worst) / 20
    return dataset, notes
