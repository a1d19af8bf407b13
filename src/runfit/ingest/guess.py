"""Which column plays which role, by the columns' names and contents."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from runfit.ingest import vocabulary
from runfit.ingest.block import side_by_side
from runfit.ingest.settings import ROLES
from runfit.ingest.survey import Column
from runfit.labels import ALL

_MOST_GROUPINGS = 3
_MOST_LABELS = 50
_FEW_LABELS = 10

Test = Callable[[Column], object]
Roles = dict[str, Column]


def _is_amount(column: Column) -> bool:
    usable = column.is_numeric and (column.numbers >= 0).sum() > len(column.numbers) / 2
    return (usable and not column.is_time) or column.is_duration


def _is_count(column: Column) -> bool:
    return column.is_numeric and _is_amount(column) and (column.numbers % 1 == 0).all()


_FITS: dict[str, Test] = {
    "score": _is_amount,
    "time": lambda column: column.is_time,
    "length": _is_count,
    "tries": _is_count,
    "unfinished": lambda column: column.is_binary,
    "made": lambda column: column.is_binary,
    "order": lambda column: column.is_numeric or column.is_time,
}


def events(column: Column, pattern: str) -> list[str]:
    """The labels that are such events, if the column says how levels end."""
    labels = column.cells.drop_nulls().unique(maintain_order=True)
    if len(labels) >= _MOST_LABELS:
        return []
    labels = labels.filter(labels.str.len_chars() < 30)
    ends = all(labels.str.contains(each).any() for each in (vocabulary.FAIL, vocabulary.PASS))
    return labels.filter(labels.str.contains(pattern)).to_list() if ends else []


def is_progression(column: Column) -> bool:
    return column.cells.str.extract(vocabulary.PROGRESSION).drop_nulls().n_unique() > 1


@dataclass
class Guess:
    columns: list[Column]
    unnamed: bool  # the files have no header, so contents alone can tell
    roles: Roles = field(default_factory=dict)
    reserved: list[Column] = field(default_factory=list)

    def free(self, test: Test) -> list[Column]:
        taken = [*self.roles.values(), *self.reserved]
        return [each for each in self.columns if each not in taken and each.labels and test(each)]

    def named(self, names: str, test: Test) -> list[Column]:
        """The columns that pass the test and have the best of these names, whole or as a word."""
        free = self.free(bool)
        for whole, name in itertools.product((True, False), names.split()):
            called = [each for each in free if name in ([each.key] if whole else each.words)]
            if found := list(filter(test, called)):
                return found
        return []

    def for_role(self, role: str) -> list[Column]:
        names = vocabulary.NAMES[role]
        neutral = {*names.split(), *vocabulary.NEUTRAL.split()}

        def fits(column: Column) -> object:
            # So that player_level is neither a player nor a level.
            plain = column.key in neutral or set(column.words) <= neutral
            strict = role in ("player", "session", "order", "level", "length")
            return (plain or not strict) and _FITS.get(role, bool)(column)

        # A server's one account is no player, where another column names people.
        varied = self.named(names, lambda column: fits(column) and len(column.labels) > 1)
        return varied if varied and role == "player" else self.named(names, fits)

    def measures(self) -> list[Column]:
        found = self.free(lambda each: _is_amount(each) and not each.is_binary)
        found = [each for each in found if vocabulary.NOT_MEASURES.isdisjoint(each.words[-1:])]
        return [each for each in found if len(each.numbers) < 4 or (each.numbers.diff() != 1).any()]

    def readings(self, kinds: list[str]) -> list[Roles]:
        """The best-founded choices of the main column, for these kinds of data."""

        def each(role: str, columns: list[Column]) -> list[Roles]:
            return [{role: column} for column in columns]

        measures, outcomes = self.measures(), each("made", self.for_role("made"))
        shots = self.free(lambda each: len(vocabulary.SHOTS.intersection(each.labels)) > 1)
        logs = self.free(lambda column: is_progression(column) or events(column, vocabulary.START))
        counts = [
            {"made": made, "tries": tries}
            for tries in self.for_role("tries")
            for made in self.named(vocabulary.NAMES["made"], _is_count)
            if made is not tries and (made.numbers > 1).any()
        ]
        ends = outcomes or each("made", self.free(lambda column: events(column, vocabulary.PASS)))
        levelled = ends if self.for_role("level") and not self.for_role("cause") else []
        # Streaks are short and whole, so other numbers are scores.
        short = [each for each in measures if _is_count(each) and not each.mostly(r"\d{3}|[3-9]\d")]
        tiers = [
            each("made", logs + [column for column in shots if column.is_binary]),
            each("score", self.for_role("score")) + (counts or levelled),
            each("length", self.for_role("length")),
            outcomes,
            each("score", [column for column in measures if column.is_duration]),
            each("score", measures)
            + each("length", short if len(measures) == 1 or kinds == ["streaks"] else [])
            + each("made", self.free(_FITS["made"])),
            each(ROLES[kinds[0]][0], self.columns if len(self.columns) == len(kinds) == 1 else []),
        ]
        mains = {ROLES[kind][0] for kind in kinds}
        fitting = ([roles for roles in tier if mains & roles.keys()] for tier in tiers)
        return next(filter(None, fitting), [])

    def fill_roles(self, kind: str) -> None:
        for role in sorted(ROLES[kind], key=lambda role: role == "order"):
            found = self.for_role(role) or self._by_content(role, kind)
            if role == "order":
                within = self._playing("player", "session")
                found = [each for each in found if not each.cells.has_nulls()]
                found = [each for each in found if _frame([*within, each]).is_unique().all()]
            elif role == "tries" and not (self.roles["made"].numbers > 1).any():
                # Beside an outcome it may number the attempt, unless a level has one row.
                keys = self._playing("player", "level")
                if keys and _frame(keys).is_unique().to_numpy().mean() <= 0.5:
                    continue
            if found:
                self.roles.setdefault(role, found[0])

    def _playing(self, *roles: str) -> list[Column]:
        return [self.roles[role] for role in roles if role in self.roles]

    def _by_content(self, role: str, kind: str) -> list[Column]:
        texts = self.free(lambda column: column.is_text)
        if role == "time":
            times = self.free(lambda each: each.is_time and (self.unnamed or not each.is_numeric))
            return [each for each in times if vocabulary.NOT_RUN_TIMES.isdisjoint(each.words)]
        if role == "cause":
            killers = [each for each in texts if "-" in each.labels and self.unnamed]
            return killers or [each for each in texts if each.mostly(vocabulary.DEATH)]
        if kind == "scores":
            texts = [each for each in texts if not each.mostly(vocabulary.DEVICE)]
            texts = [t for t in texts if len(t.labels) > _FEW_LABELS or not _is_grouping(t)]
        return texts if role == "player" and self.unnamed else []

    def id(self) -> list[Column]:
        """Columns on which rows repeat only when they repeat in full, and some rows do."""
        whole = _frame(self.columns).n_unique()
        keys = [[column] for column in self.free(lambda each: each.words[-1:] in vocabulary.IDS)]
        if "player" in self.roles and (time := self.roles.get("time")):
            exact = time.cells.str.contains(r"^\d{10}|:\d\d:(?:[1-5]\d|0[1-9])").any()
            keys += [[self.roles["player"], time]] if exact else []
        for key in keys:
            distinct = (complete := _frame(key).drop_nulls()).n_unique()
            if 0.99 * whole <= distinct < complete.height and distinct > complete.height / 10:
                return key
        return []

    def groups(self, kind: str) -> list[Column]:
        settings = self.free(lambda each: {*each.words} & {*vocabulary.SETTINGS.split()})

        def qualifies(column: Column) -> bool:
            if self.unnamed and not column.mostly(vocabulary.DEVICE):
                return False  # any other labels may be people's names
            if column in settings and 2 <= len(column.labels) <= _MOST_LABELS:
                return True
            # People are no groups, and a run's last place is its result.
            elsewhere = set(column.words) & {*vocabulary.NAMES["player"].split(), "place"}
            if kind != "scores" or elsewhere or not (column.is_text and _is_grouping(column)):
                return False
            pairs = _frame([self.roles.get("player", column), column]).drop_nulls().unique()
            is_alias = "player" in self.roles and all(cells.is_unique().all() for cells in pairs)
            return not (is_alias or column.mostly("@") or column.mostly(vocabulary.DEATH))

        found = self.free(lambda column: column.name != ALL and qualifies(column))
        return sorted(found, key=lambda column: column not in settings)[:_MOST_GROUPINGS]


def _frame(columns: list[Column]) -> pl.DataFrame:
    return side_by_side(column.cells for column in columns)


def _is_grouping(column: Column) -> bool:
    filled = column.cells.count()
    most = min(_MOST_LABELS, filled / 3)
    return 2 <= len(column.labels) <= most and filled > len(column.cells) / 2
