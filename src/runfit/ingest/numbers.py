"""Numbers with a decimal point or comma, and with or without thousands separators."""

from dataclasses import dataclass

import polars as pl

from runfit.errors import Question
from runfit.ingest.cells import as_text

_OTHER = {".": ",", ",": "."}
# One mark before exactly three digits may be either a decimal mark or a thousands separator.
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
# Other units, such as km, would need converting.
_UNIT = r"(\d)\s*(?:m|met(?:er|re)s?|(?i:pts?|points?))\s*$"


@dataclass
class NumberReader:
    """Reads one column of one file, and remembers its decimal mark once a block shows it."""

    path: str
    column: str
    decimal: str | None
    semicolons: bool = False
    has_guessed: bool = False
    _has_unit: bool | None = None

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        """Floats, null where a cell is blank or no number."""
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64)
        if cells.dtype == pl.Struct:
            text, stored = cells.struct.unnest()
            return stored.fill_null(self.read(text.set(stored.is_not_null(), None), lines))
        cells = as_text(cells)
        # Among plain numbers, 1.2m is more likely millions than metres.
        if self._has_unit is None and len(first := cells.head(100).drop_nulls()):
            self._has_unit = first.str.contains(_UNIT).sum() > len(first) / 2
        cells = cells.str.replace(_UNIT, "${1}") if self._has_unit else cells
        plainest = pl.Float64 if self.decimal == "." else pl.Int64
        numbers = cells.cast(plainest, strict=False).cast(pl.Float64)
        if numbers.null_count() == cells.null_count():
            return numbers
        unread = (numbers.is_null() & cells.is_not_null()).arg_true()
        text = cells.gather(unread)
        plain = _plain(text) if text.str.contains("[^0-9.,]").any() else text
        if not self.decimal:
            self.has_guessed |= plain.str.contains(r"\d,\d|\d\.\d+\.").any()
            self.decimal = self._find_mark(plain, numbers, lines.gather(unread))
        return numbers.scatter(unread, _parse(plain, self.decimal or "."))

    def _find_mark(self, text: pl.Series, integers: pl.Series, lines: pl.Series) -> str | None:
        either = text.str.contains(_EITHER)
        telling = text.filter(~either)
        votes = {mark: _parse(telling, mark).count() for mark in _OTHER}
        if votes["."] != votes[","]:
            return max(votes, key=votes.__getitem__)
        if not len(open_ones := text.filter(either)):
            return None
        marks = {mark for mark in _OTHER if open_ones.str.contains(mark, literal=True).any()}
        # No program writes 2,860 beside 102 for decimals: it would be 2,86 or 102,000.
        small = pl.concat([integers, _parse(telling, ".")]).is_between(1, 999).any()
        grouped = small and open_ones.str.ends_with("0").any()
        is_point = marks == {"."} and not self.semicolons
        if is_point != grouped and len(marks) == 1:
            return "." if is_point else _OTHER[marks.pop()]
        value, mark = open_ones[0], open_ones[0][-4]
        raise Question(
            f"{self.path}, line {lines.filter(either)[0]}: '{value}' in column '{self.column}' is "
            f"ambiguous, as it may be {value.replace(mark, '')} or a fraction.",
            [{"decimal": _OTHER[mark]}, {"decimal": mark}],
        )


def _plain(text: pl.Series) -> pl.Series:
    """Without padding, a spreadsheet's marks for text, or separators that cannot be decimal."""
    text = text.str.normalize("NFKC").str.replace_all("−", "-", literal=True)
    text = text.str.strip_chars().str.replace(r"""^(?:'|="(.*)"$)""", "${1}")
    spaced = text.str.contains(r"^[-+]?\d{1,3}(?:[ '’_]\d{3})+(?:[.,]\d+)?$")
    return text.str.replace_all("[ '’_]", "").zip_with(spaced, text) if spaced.any() else text


def _parse(text: pl.Series, decimal: str) -> pl.Series:
    separator = _OTHER[decimal]
    if (separated := text.str.contains(separator, literal=True)).any():
        # Indian grouping, as in 12,34,567, counts too.
        grouped = rf"^[-+]?[1-9]\d{{0,2}}(?:[{separator}]\d{{2,3}})*[{separator}]\d{{3}}"
        valid = ~separated | text.str.contains(rf"{grouped}(?:[{decimal}]\d*)?$")
        text = text.str.replace_all(separator, "", literal=True).set(~valid, None)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
