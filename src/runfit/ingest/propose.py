"""Guess a data set's config from the names and contents of its columns."""

import itertools
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import polars as pl

from runfit.errors import InputError
from runfit.ingest import vocabulary
from runfit.ingest.cells import fold, tidy, truth
from runfit.ingest.fields import Fields
from runfit.ingest.limits import check_label_count
from runfit.ingest.names import locate
from runfit.ingest.rows import convert
from runfit.ingest.settings import ROLES, ParseSettings
from runfit.ingest.survey import Column, first_block, some_of, survey
from runfit.labels import ALL

_MOST_GROUPINGS = 3
_MOST_LABELS = 50

Test = Callable[[Column], bool]

_FITS: dict[str, Test] = {
    "score": lambda column: column.is_numeric and not column.is_time,
    "cause": lambda column: bool(column.labels),
    "player": lambda column: bool(column.labels),
    "time": lambda column: column.is_time,
    "length": lambda column: column.is_numeric,
    "unfinished": lambda column: column.is_binary,
    "made": lambda column: column.is_binary,
    "session": lambda column: bool(column.labels),
    "order": lambda column: column.is_numeric or column.is_time,
}


@dataclass(frozen=True)
class Proposal:
    dataset: dict[str, Any]  # config keys, all but `name` and `files`
    unused: list[str]  # columns
    warnings: list[str]


def propose(
    paths: list[str],
    *,
    kind: str | None = None,
    columns: dict[str, str] | None = None,
    **given: Any,
) -> Proposal:
    """`kind`, `columns` and the other keys of `ParseSettings` are what the user has settled."""
    seen = survey(paths, ParseSettings("", {}, **given))
    guess = _Guess(seen.columns, paths[0], unnamed=seen.reading.header != given.get("header"))
    where = guess.keep_scored_events((columns or {}).get("score"))
    guess.roles = {role: guess.find(name) for role, name in (columns or {}).items()}
    groups = [guess.find(name) for name in given.get("groups", [])]
    ids = [guess.find(name) for name in given.get("id", [])]
    guess.reserved = groups
    kind = kind or guess.kind()
    if strays := [role for role in guess.roles if role not in ROLES[kind]]:
        raise InputError(f"--{strays[0]} does not apply to {kind}. Leave it out, or set --kind.")
    guess.fill_roles(kind)
    won: dict[Column, Any] = {}
    censored: list[str] = []
    if kind == "scores":
        ids = ids or guess.id()
        won, censored = guess.won(), guess.causes_among(vocabulary.QUITS)
        guess.reserved = [*groups, *ids, *won]
        groups = groups or guess.groups()
    elif groups:
        raise InputError(f"--group does not apply to {kind}, which compare players. Use --player.")
    for column in groups:
        check_label_count("", column.name, len(column.labels), paths[0])

    names = guess.names(groups)
    settings = replace(
        seen.reading,
        kind=kind,
        header=list(names.values()) if guess.unnamed else seen.reading.header,
        columns={role: names[guess.roles[role]] for role in ROLES[kind] if role in guess.roles},
        groups=[names[column] for column in groups],
        id=[names[column] for column in ids],
        won={names[column]: value for column, value in won.items()},
        censored=censored,
        where=where,
    )
    unused = [name for name in names.values() if name not in settings.wanted]
    dataset = {key: value for key, value in asdict(settings).items() if value and value != "higher"}
    return Proposal(dataset, unused, _try_out(paths, settings))


def _try_out(paths: list[str], settings: ParseSettings) -> list[str]:
    """Read as the workflow will, so that an ambiguous number or date is asked about now."""
    warnings = []
    for path in some_of(paths):
        block = first_block(path, settings, settings.wanted)
        if block and (bad := convert(block, Fields(path, settings)).rejected).height:
            line, reason = bad.row(0)
            warnings.append(
                f"{path}: bad rows: {bad.height:,}. The first is line {line}: {reason}."
            )
    return warnings


@dataclass
class _Guess:
    columns: list[Column]
    path: str
    unnamed: bool  # the files have no header, so contents alone can tell
    roles: dict[str, Column] = field(default_factory=dict)
    reserved: list[Column] = field(default_factory=list)

    def find(self, name: str) -> Column:
        return self.columns[locate([name], [each.name for each in self.columns], self.path)[name]]

    def free(self, test: Test) -> list[Column]:
        taken = [*self.roles.values(), *self.reserved]
        return [column for column in self.columns if column not in taken and test(column)]

    def named(self, names: str, test: Test) -> list[Column]:
        """The columns that pass the test and have the best of these names, whole or as a word."""
        for whole, name in itertools.product((True, False), names.split()):
            found = [each for each in self.free(bool) if each.is_called(name, whole=whole)]
            if found := [each for each in found if test(each)]:
                return found
        return []

    def for_role(self, role: str) -> list[Column]:
        def fits(column: Column) -> bool:
            if role in ("player", "session", "order"):  # so that player_level is no player
                neutral = f"{vocabulary.NAMES[role]} {vocabulary.NEUTRAL}".split()
                joined = "".join(column.words) in neutral
                return (joined or set(column.words) <= set(neutral)) and _FITS[role](column)
            return _FITS[role](column)

        return self.named(vocabulary.NAMES[role], fits)

    def keep_scored_events(self, name: str | None) -> dict[str, str]:
        """Where one type of event alone has scores, look only at those, and give the condition."""
        scores = [self.find(name)] if name else self.for_role("score")
        if not scores or not scores[0].cells.has_nulls():
            return {}
        for event in self.named(vocabulary.EVENTS, _is_text):
            scored = event.cells.filter(scores[0].cells.is_not_null()).unique()
            if len(scored) == 1 < len(event.labels) and scored[0] is not None:
                chosen = event.cells.eq_missing(scored[0])
                self.columns = [
                    Column(each.name, each.cells.filter(chosen)) for each in self.columns
                ]
                return {event.name: scored[0]}
        return {}

    def measures(self) -> list[Column]:
        def is_measure(column: Column) -> bool:
            return not (column.is_binary or column.is_counter or column.words[-1:] == ["id"])

        return self.free(lambda column: _FITS["score"](column) and is_measure(column))

    def kind(self) -> str:
        fitting = [kind for kind, roles in ROLES.items() if set(self.roles) <= set(roles)]
        if self.reserved:
            return "scores"
        if len(fitting) == 1 or not fitting:
            return (fitting or list(ROLES))[0]
        for kind in fitting:
            if self.for_role(ROLES[kind][0]):
                return kind
        measures, flags = self.measures(), self.free(_FITS["made"])
        if flags and not measures:
            return "attempts"
        # Streaks are short and whole, so other numbers are scores.
        if measures and not flags and all(_unlike_streaks(column) for column in measures):
            return "scores"
        raise self.ask(
            "whether a row is a run with a score, a streak or an attempt",
            "--score COLUMN, --length COLUMN or --made COLUMN, or --kind",
            self.columns,
        )

    def fill_roles(self, kind: str) -> None:
        main, *others = ROLES[kind][:4]
        if main not in self.roles:
            found = self.for_role(main)
            found = found or (self.free(_FITS[main]) if main == "made" else self.measures())
            found = found or (self.columns if len(self.columns) == 1 else [])
            if len(found) != 1:
                what = "outcome of an attempt" if main == "made" else main
                raise self.ask(
                    f"which column is the {what}", f"--{main} COLUMN", found or self.columns
                )
            self.roles[main] = found[0]
        for role in others:
            found = [] if role in self.roles else self.for_role(role) or self.by_content(role, kind)
            if role == "order":
                found = [column for column in found if self.orders_attempts(column)]
            if found:
                self.roles[role] = found[0]

    def by_content(self, role: str, kind: str) -> list[Column]:
        if role in ("time", "order"):
            return self.free(
                lambda column: (
                    column.is_time
                    and not (column.is_numeric and not self.unnamed)
                    and vocabulary.NOT_RUN_TIMES.isdisjoint(column.words)
                )
            )
        if role == "cause":
            return self.free(lambda column: _is_text(column) and _mostly(column, vocabulary.DEATH))
        if role == "player" and self.unnamed:
            texts = self.free(_is_text)
            return [each for each in texts if kind != "scores" or not _is_grouping(each)]
        return []

    def orders_attempts(self, column: Column) -> bool:
        within = [self.roles[role] for role in ("player", "session") if role in self.roles]
        return not column.cells.has_nulls() and _frame([*within, column]).is_unique().all()

    def id(self) -> list[Column]:
        """Columns on which rows repeat only when they repeat in full, and some rows do."""
        whole = _frame(self.columns).n_unique()
        keys = [[column] for column in self.free(lambda each: each.words[-1:] in vocabulary.IDS)]
        if "player" in self.roles and "time" in self.roles:
            time = self.roles["time"]
            if time.is_numeric or time.cells.str.contains(r":\d\d:(?:[1-5]\d|0[1-9])").any():
                keys.append([self.roles["player"], time])
        for key in keys:
            complete = _frame(key).drop_nulls()
            distinct = complete.n_unique()
            if 0.99 * whole <= distinct < complete.height and distinct > complete.height / 10:
                return key
        return []

    def won(self) -> dict[Column, Any]:
        for column in self.named(vocabulary.WIN_FLAGS, lambda column: column.is_binary):
            if any(map(truth, column.labels)):
                return {column: True}
        wins = self.causes_among(vocabulary.WINS)
        return {self.roles["cause"]: wins[0] if len(wins) == 1 else wins} if wins else {}

    def causes_among(self, known: frozenset[str]) -> list[str]:
        if "cause" not in self.roles:
            return []
        labels = self.roles["cause"].cells.drop_nulls().unique(maintain_order=True)
        return list({fold(label): tidy(label) for label in labels if fold(label) in known}.values())

    def groups(self) -> list[Column]:
        def is_setting(column: Column) -> bool:
            return not set(column.words).isdisjoint(vocabulary.SETTINGS.split())

        def qualifies(column: Column) -> bool:
            if is_setting(column) and 2 <= len(column.labels) <= _MOST_LABELS:
                return True
            names_people = set(column.words) & set(vocabulary.NAMES["player"].split())
            if names_people or not (_is_text(column) and _is_grouping(column)):
                return False
            return not (_mostly(column, "@") or self.mirrors_player(column))

        found = self.free(lambda column: column.name != ALL and qualifies(column))
        return sorted(found, key=lambda column: not is_setting(column))[:_MOST_GROUPINGS]

    def mirrors_player(self, column: Column) -> bool:
        if "player" not in self.roles:
            return False
        pairs = _frame([self.roles["player"], column]).drop_nulls().unique()
        return all(cells.is_unique().all() for cells in pairs)

    def names(self, groups: list[Column]) -> dict[Column, str]:
        """Each column's name; in files without a header, after what it seems to hold."""
        names = {column: column.name for column in self.columns}
        if self.unnamed:
            devices = [column for column in groups if _mostly(column, vocabulary.DEVICE)]
            names |= dict.fromkeys(devices[:1], "device")
            names |= {column: role for role, column in self.roles.items()}
        return names

    def ask(self, what: str, options: str, choices: list[Column]) -> InputError:
        shown = [
            f"{each.name} ({tidy(next(iter(each.cells.drop_nulls()), 'blank'))[:20]})"
            for each in choices[:40]
        ]
        return InputError(
            f"{self.path}: cannot tell {what}. Add {options}. Columns, each with a value: "
            f"{', '.join(shown)}. For free text, add --pattern."
        )


def _frame(columns: list[Column]) -> pl.DataFrame:
    return pl.DataFrame({str(index): column.cells for index, column in enumerate(columns)})


def _is_text(column: Column) -> bool:
    return bool(column.labels) and not (column.is_numeric or column.is_time or column.is_binary)


def _is_grouping(column: Column) -> bool:
    filled = column.cells.count()
    return (
        2 <= len(column.labels) <= min(_MOST_LABELS, filled / 3) and filled > len(column.cells) / 2
    )


def _mostly(column: Column, pattern: str) -> bool:
    return column.cells.str.contains(pattern).sum() > column.cells.count() / 2


def _unlike_streaks(column: Column) -> bool:
    numbers = column.numbers
    return bool((numbers != numbers.floor()).any() or (numbers > 30).sum() > len(numbers) / 2)
