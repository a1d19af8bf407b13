"""Times in UTC, from text and from the numbers that programs count them in."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from runfit.errors import InputError, Question
from runfit.ingest.cells import Distinct, as_text

TIME = pl.Datetime("us", "UTC")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d(\.\d{3}|\.\d{6})?(Z|[-+]\d\d:?\d\d)?)?")
_CLOCK = (
    r"^(?<before>.{6,30}?)(?:(?:t|_|,? |,? at | @ )(?<hour>\d\d?)[:.](?<minute>\d\d)"
    r"(?:[:.](?<second>\d\d(?:[.,]\d+)?))? ?(?<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?<sign>[-+])"
    r"(?<hours>[01]\d|\d):?(?<minutes>\d\d)?(?: [a-z]+| ?[(\[].*)?)?(?<after> \d{4})?)?$"
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{2,4})")
_MONTH_DAY_YEAR = {"day-first": (3, 1, 4), "month-first": (1, 3, 4), "year-first": (3, 4, 1)}
_EPOCH = datetime(1970, 1, 1)
# When each count starts, and its units in seconds. From 1973, Unix's do not overlap.
_COUNTS: dict[str, tuple[datetime, list[float]]] = {
    "unix": (_EPOCH, [1, 1e-3, 1e-6, 1e-9]),
    "ticks": (datetime(1, 1, 1), [1e-7]),
    "filetime": (datetime(1601, 1, 1), [1e-7]),
    "spreadsheet": (datetime(1899, 12, 30), [86_400]),
    "apple": (datetime(2001, 1, 1), [1]),
}
_DIGITS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_EARLIEST, _FIRST_COUNTED, _LATEST = -2_208_988_800e6, 1e14, 7_258_118_400e6  # 1900, 1973, 2200
_PLAUSIBLE_YEARS = range(2000, 2040)


@dataclass
class TimeReader:
    """Reads one column of one file, and remembers its date order once a block shows it."""

    path: str
    column: str
    date_order: str | None
    time_format: str | None = None

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        """Times, null where a cell is blank or no time. One without a zone is taken as UTC."""
        if cells.dtype in (pl.Datetime, pl.Date):
            times = cells.dt.epoch("us")
        elif "%" in (self.time_format or ""):
            times = _by_layout(as_text(cells).str.strip_chars(), self.time_format or "")
        elif cells.dtype.is_numeric():
            times = self._from_numbers(cells.cast(pl.Float64), lines)
        else:
            times = self._like_the_first(text := as_text(cells), lines)
            if times.null_count() > text.null_count():
                unread = (times.is_null() & text.is_not_null()).arg_true()
                times.scatter(unread, self._any_form(text[unread], lines[unread]))
        wild = ~times.is_between(int(_EARLIEST), int(_LATEST))
        return (times.set(wild, None) if wild.any() else times).cast(TIME)

    def _like_the_first(self, text: pl.Series, lines: pl.Series) -> pl.Series:
        """The cells laid out as the first is, since fixed layouts parse ten times faster."""
        first = str(text.first(ignore_nulls=True))
        if re.fullmatch(r"\d{14}[SD]", first):  # Dungeon Crawl counts months from 0
            digits = text.str.strip_chars_end("SD").cast(pl.Int64, strict=False) + 10**8
            return _by_layout(digits.cast(pl.String), "%Y%m%d%H%M%S")
        if not (iso := _ISO.fullmatch(first)):
            return self._from_numbers(text.cast(pl.Float64, strict=False), lines)
        between, fraction, zone = iso.groups("")
        layout = "%Y-%m-%d" + (f"{between}%H:%M:%S" if between else "")
        times = _by_layout(text, layout + (f".%{len(fraction) - 1}f" if fraction else "") + zone)
        offset = int(zone[:3]) * 60 + int(zone[0] + zone[-2:]) if len(zone) > 1 else 0
        return times - offset * 60_000_000

    def _from_numbers(self, numbers: pl.Series, lines: pl.Series) -> pl.Series:
        """Read in the one way that puts a typical number in the years of today's logs."""
        some = numbers.drop_nulls().gather_every(numbers.count() // 100 + 1).sort()
        if self.time_format or not len(some):
            return _counted(numbers, self.time_format or "unix")
        typical = some.slice(len(some) // 2, 1)
        digits = f"{typical[0]:.0f}"
        layouts = [_DIGITS[n] for n in _DIGITS if n == len(digits) and "197" < digits < "22"]
        readings = {name: _counted(typical, name).cast(TIME)[0] for name in [*_COUNTS, *layouts]}
        dates = {name: date for name, date in readings.items() if date}
        # Apple counts from 2001, which suits any small number, so it only ever casts doubt.
        others = [name for name in dates if name != "apple"]
        plausible = [name for name in others if dates[name].year in _PLAUSIBLE_YEARS]
        if len(plausible) == 1 or not (plausible or "unix" in dates):
            return _counted(numbers, (plausible or others or ["unix"])[0])
        meanings = " or ".join(f"{dates[name]:%Y-%m-%d}" for name in plausible or dates)
        raise Question(
            f"{self.path}, line {lines.filter(numbers.is_not_null())[0]}: the times in column "
            f"'{self.column}' are ambiguous. A typical one may mean {meanings}.",
            [{"time_format": name} for name in plausible or dates],
        )

    def _any_form(self, text: pl.Series, lines: pl.Series) -> pl.Series:
        """Dates repeat, so a library reads each once, and the clock is added to it."""
        text = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(" '")
        # As in file names, Unreal's logs and a web server's.
        packed = r"^([\d.-]{8,10}|\S+/\d{4})[-t_ :](\d\d)[-.:]?(\d\d)[-.:]?(\d\d)?"
        text = text.str.replace(packed, "$1 $2:$3:$4")
        text = text.str.replace(r":(\D|$)", "$1")
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        parts = text.set(numbers.is_not_null(), None).str.extract_groups(_CLOCK).struct.unnest()
        dates = Distinct(parts["before"] + parts["after"].fill_null(""))
        self._settle_order(dates, lines)
        days = dates.map(self._midnight, pl.Int64)

        def whole(name: str) -> pl.Expr:
            return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

        hour, half = whole("hour"), pl.col("half")
        hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
        second = pl.col("second").str.replace(",", ".").cast(float, strict=False).fill_null(0)
        zone = (whole("hours") * 60 + whole("minutes")) * (1 - 2 * pl.col("sign").eq_missing("-"))
        clock = (((hour * 60 + whole("minute") - zone) * 60 + second) * 1e6).round().cast(pl.Int64)
        valid = (hour <= 24) & (whole("minute") < 60) & (second < 61)
        times = days + parts.select(pl.when(valid).then(clock)).to_series()
        return times.fill_null(self._from_numbers(numbers, lines))

    def _settle_order(self, dates: Distinct, lines: pl.Series) -> None:
        found = [*filter(None, map(_DAY_AND_MONTH.fullmatch, dates.values))]
        day_first, month_first = (any(int(each[part]) > 12 for each in found) for part in (1, 3))
        if self.date_order or not found:
            return
        firsts, lasts = ({each[part] for each in found} for part in (1, 4))
        # Days vary more than years do, so 24-01-05 to 24-02-28 are not from 2001 to 2031.
        year_first = all(len(each) == 2 for each in firsts | lasts) and len(firsts) < len(lasts)
        year_first &= not month_first and max(lasts) <= "31"
        unsure = [each[0] for each in found if year_first or int(each[1]) != int(each[3])]
        dotted = all(each[2] == "." for each in found)  # nobody writes month.day.year
        if not year_first and (day_first != month_first or (dotted and not month_first)):
            self.date_order = "month-first" if month_first else "day-first"
        elif unsure:
            other = "year" if year_first else "month"
            line = lines.filter(dates.codes == dates.values.index(unsure[0]))[0]
            raise Question(
                f"{self.path}, line {line}: the date '{unsure[0]}' in column '{self.column}' is "
                f"ambiguous, as the day or the {other} may come first.",
                [{"date_order": "day-first"}, {"date_order": f"{other}-first"}],
            )

    def _midnight(self, date: str) -> int | None:
        from dateutil import parser

        # Left to itself, the parser swaps day and month where they do not fit, and fills gaps.
        if parts := _DAY_AND_MONTH.fullmatch(date):
            month, day, year = parts.group(*_MONTH_DAY_YEAR[self.date_order or "day-first"])
            date = f"{month}/{day}/{year}" if int(month) <= 12 else ""
        elif len(re.findall(r"\d+|[a-z]{3,}", date)) < 3 and not re.fullmatch(r"\d{8}", date):
            return None
        try:
            return _microseconds(parser.parse(date, default=datetime(1, 1, 1), ignoretz=True))
        except (ValueError, OverflowError):
            return None


def _by_layout(text: pl.Series, layout: str) -> pl.Series:
    layout = layout.replace(".%f", "%.f")  # in Polars, %f is nanoseconds
    if "%H" in layout and "%M" not in layout:  # Polars takes no hour without its minute
        text, layout = text + "00", layout + "%M"
    try:
        return text.str.to_datetime(layout, time_unit="us", strict=False, cache=False).to_physical()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"`time_format: {layout}` is no layout of times ({error}).") from None


def _microseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


def _counted(numbers: pl.Series, time_format: str) -> pl.Series:
    if "%" in time_format:
        return _by_layout(numbers.cast(pl.Int64, strict=False).cast(pl.String), time_format)
    start, units = _COUNTS[time_format]
    times = [pl.first() * (unit * 1e6) + _microseconds(start) for unit in units]
    time = pl.coalesce(pl.when(at.is_between(_FIRST_COUNTED, _LATEST)).then(at) for at in times)
    step = 1 if time_format == "unix" else 1000  # a float holds the others to the millisecond
    return numbers.to_frame().select((time / step).round().cast(pl.Int64) * step).to_series()
