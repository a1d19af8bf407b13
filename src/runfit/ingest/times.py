"""Times in UTC from ISO 8601, Twitter's form, epoch numbers and the dates of spreadsheets."""

import re
from dataclasses import dataclass

import polars as pl

from runfit.errors import InputError

TIME = pl.Datetime("us", "UTC")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d(\.\d{3}|\.\d{6})?(Z|[-+]\d\d:?\d\d)?)?")
_TWITTER = re.compile(r"[A-Z][a-z]{2} [A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d \+0000 \d{4}")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = rf"(?<month>{_MONTHS.replace(' ', '|')})[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    r"(?:(?:t|,? |, at | at )(?<hour>\d\d?)(?::?(?<minute>\d\d))(?::?(?<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?<half>[ap]m)?)? ?(?:z|utc|gmt)?(?:(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?"
)
_YEAR = r"(?<year>\d{4}|\d\d)"
_NUMERIC = rf"(?<day>\d\d?)(?<mark>[-/.]) ?(?<month>\d\d?)[-/.] ?{_YEAR}{_CLOCK}"
_FORMS = (
    rf"(?<year>\d{{4}})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?){_CLOCK}",
    rf"(?<year>(?:19|20)\d\d)(?<month>[01]\d)(?<day>[0-3]\d){_CLOCK}",
    rf"{_WEEKDAY}{_MONTH} (?<day>\d\d?){_CLOCK} (?<year>\d{{4}})",
    rf"{_WEEKDAY}{_MONTH} (?<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}{_CLOCK}",
    rf"{_WEEKDAY}(?<day>\d\d?)(?:st|nd|rd|th|\.)?[- ]{_MONTH}[- ]{_YEAR}{_CLOCK}",
    _NUMERIC,
)
_EARLIEST, _LATEST = -2_208_988_800 * 10**6, 7_258_118_400 * 10**6  # 1900 and 2200


@dataclass
class TimeReader:
    """Reads one column of one file, and remembers its date order once a block shows it."""

    path: str
    column: str
    date_order: str | None

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        """Times, null where a cell is blank or no time. One without a zone is taken as UTC."""
        if cells.dtype in (pl.Datetime, pl.Date):
            times = cells.dt.epoch("us")
        elif cells.dtype.is_numeric():
            times = _from_numbers(cells.cast(pl.Float64))
        else:
            times = self._from_text(cells.cast(pl.String), lines)
        wild = ~times.is_between(_EARLIEST, _LATEST)
        return (times.set(wild, None) if wild.any() else times).cast(TIME)

    def _from_text(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        times = _like_the_first(cells)
        # A second pass serves files with two offsets, as around a change of the clocks.
        for thorough in (False, True):
            if times.null_count() == cells.null_count():
                break
            unread = (times.is_null() & cells.is_not_null()).arg_true()
            text = cells.gather(unread)
            more = self._any_form(text, lines.gather(unread)) if thorough else _like_the_first(text)
            times = times.scatter(unread, more)
        return times

    def _any_form(self, text: pl.Series, lines: pl.Series) -> pl.Series:
        text = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(" '")
        times = _from_numbers(text.str.replace(",", ".").cast(pl.Float64, strict=False))
        for form in _FORMS:
            matching = (times.is_null() & text.str.contains(f"^{form}$")).arg_true()
            if len(matching):
                chosen = text.gather(matching)
                parts = chosen.str.extract_groups(f"^{form}$").struct.unnest()
                if form == _NUMERIC and self._month_is_first(parts, chosen, lines.gather(matching)):
                    parts = parts.rename({"day": "month", "month": "day"})
                times = times.scatter(matching, _assemble(parts))
        return times

    def _month_is_first(self, parts: pl.DataFrame, text: pl.Series, lines: pl.Series) -> bool:
        first, second = (parts[name].cast(pl.Int64, strict=False) for name in ("day", "month"))
        if self.date_order is None:
            days_first, days_second = (first > 12).any(), (second > 12).any()
            if days_first != days_second:
                self.date_order = "day-first" if days_first else "month-first"
            elif not days_second and (parts["mark"] == ".").all():
                self.date_order = "day-first"  # nobody writes month.day.year
            elif (open_ones := first != second).any():
                raise InputError(
                    f"{self.path}, line {lines.filter(open_ones)[0]}: the date "
                    f"'{text.filter(open_ones)[0]}' in column '{self.column}' is ambiguous, as the "
                    "day or the month may come first. Set `date_order: day-first` or "
                    "`date_order: month-first`."
                )
        return self.date_order == "month-first"


def _like_the_first(cells: pl.Series) -> pl.Series:
    """Microseconds for the cells laid out as the first is; fixed layouts parse ten times faster."""
    first = cells.first(ignore_nulls=True)
    first = first if isinstance(first, str) else ""
    offset = 0
    if iso := _ISO.fullmatch(first):
        between, fraction, zone = iso.groups("")
        layout = "%Y-%m-%d" + (f"{between}%H:%M:%S" if between else "")
        layout += (f".%{len(fraction) - 1}f" if fraction else "") + zone
        if len(zone) > 1:
            offset = int(zone[:3]) * 60 + int(zone[0] + zone[-2:])
    elif _TWITTER.fullmatch(first):
        cells, layout = cells.str.slice(4), "%b %d %H:%M:%S +0000 %Y"
    else:
        return _from_numbers(cells.cast(pl.Float64, strict=False))
    times = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False).to_physical()
    return times - offset * 60_000_000 if offset else times


def _from_numbers(numbers: pl.Series) -> pl.Series:
    """Microseconds, by size: from 1973 to 2200 the units do not overlap."""
    number = pl.first()
    readings = [
        pl.when(number.is_between(1e14 / unit, _LATEST / unit)).then(number * unit)
        for unit in (1e6, 1e3, 1.0, 1e-3)
    ]
    # Spreadsheets count days from the end of 1899; these run from 1982 to 2064.
    from_days = ((number - 25_569) * 86_400).round(3) * 1e6
    readings.append(pl.when(number.is_between(30_000, 60_000)).then(from_days))
    for size, layout in ((1e6, "%Y%m%d"), (1e12, "%Y%m%d%H%M%S")):
        if (compact := numbers.is_between(19 * size, 22 * size)).any():
            text = number.cast(pl.Int64, strict=False).cast(pl.String)
            time = text.str.to_datetime(layout, time_unit="us", strict=False)
            readings.append(pl.when(compact).then(time.to_physical()))
    return numbers.to_frame().select(pl.coalesce(readings).round().cast(pl.Int64)).to_series()


def _assemble(parts: pl.DataFrame) -> pl.Series:
    def whole(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    numbered = {name: str(number) for number, name in enumerate(_MONTHS.split(), 1)}
    year, hour, half = whole("year"), whole("hour"), pl.col("half")
    century = pl.when(year < 69).then(2000).otherwise(1900)
    year = pl.when(pl.col("year").str.len_chars() == 2).then(century + year).otherwise(year)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    day = pl.concat_str(year, pl.col("month").replace(numbered), "day", separator="-")
    seconds = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    offset = (whole("hours") * 60 + whole("minutes")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    moment = (
        day.str.to_date("%Y-%m-%d", strict=False).dt.epoch("us")
        + (hour * 60 + whole("minute") - offset) * 60_000_000
        + (seconds * 1e6).round().cast(pl.Int64)
    )
    valid = (hour <= 24) & (whole("minute") < 60) & (seconds < 61)
    return parts.select(pl.when(valid).then(moment)).to_series()
