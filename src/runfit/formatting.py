"""Numbers as people read them, for sentences, axes and table cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from runfit.verdicts import CLAIM_LEVEL


def p_value(value: float) -> str:
    # Just above the level of a claim, two digits would seem to meet it.
    digits = 3 if CLAIM_LEVEL < value < 1.05 * CLAIM_LEVEL else 2
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.{digits}g}"


def quoted(label: str) -> str:
    return f"“{label}”"


def listed(items: Sequence[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    """1 run, 2 runs."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def extent(kind: str, n: int, players: int | None, first: date | None, last: date | None) -> str:
    """1,334 runs by 810 players, 2011-03-01 to 2011-03-20."""
    line = counted(n, {"scores": "run", "streaks": "streak", "attempts": "attempt"}[kind])
    line += f" by {counted(players, 'player')}" if players else ""
    return line + (f", {' to '.join(dict.fromkeys(map(str, (first, last))))}" if first else "")


@dataclass(frozen=True)
class Form:
    """How one kind of quantity is written, alike in sentences, tables and figures."""

    scale: float = 1
    suffix: str = ""
    digits: int = 3

    def __call__(self, value: float) -> str:
        """A value that has no interval: whole units when large, else `digits` digits."""
        return self._written(value, _decimals(value * self.scale, self.digits), trim=True)

    def ends(self, estimate: float, lower: float | None, upper: float | None) -> list[str]:
        """The three values, to the place of the second digit of the interval's shorter arm."""
        values = (estimate, lower, upper)
        arms = [abs(end - estimate) for end in values if end is not None and end != estimate]
        if not arms:
            return ["?" if value is None else self(value) for value in values]
        known = [value * self.scale for value in values if value is not None]
        # An estimate at the very end of its interval is no more precise for that.
        decimals = _decimals(max(min(arms), max(arms) / 10) * self.scale, 2, whole=False)
        if self.scale == 1 and all(value == round(value) for value in known):
            decimals = min(decimals, 0)
        # A small positive end keeps a digit of its own.
        least = [
            _decimals(value * self.scale, 1, whole=False) if value else decimals for value in values
        ]
        return [
            "?"
            if value is None
            else self._written(value, max(decimals, own if min(known) >= 0 else decimals))
            for value, own in zip(values, least, strict=True)
        ]

    def ranged(
        self, estimate: float, lower: float | None, upper: float | None, unit: str = ""
    ) -> str:
        """4,430 m (4,240 to 4,620)."""
        middle, low, high = self.ends(estimate, lower, upper)
        middle = f"{middle} {unit}".rstrip()
        if lower == upper == estimate:
            return middle
        if lower is None:
            return middle if upper is None else f"{middle} (at most {high})"
        return f"{middle} (at least {low})" if upper is None else f"{middle} ({low} to {high})"

    def _written(self, value: float, decimals: int, *, trim: bool = False) -> str:
        value = float(value) * self.scale  # NumPy's floats round halves another way
        if value and not 1e-7 <= abs(value) < 1e15:
            return f"{value:.3g}".replace("-", "−") + self.suffix
        text = f"{round(value, decimals) + 0.0:,.{max(decimals, 0)}f}".replace("-", "−")
        return (text.rstrip("0").rstrip(".") if trim and "." in text else text) + self.suffix


class _Percent(Form):
    def __call__(self, value: float) -> str:
        """19.0%, 3.8% or 0.063%."""
        return self._written(value, 0 if value in (0, 1) else max(_decimals(100 * value, 2), 1))

    def _written(self, value: float, decimals: int, *, trim: bool = False) -> str:
        if 0.9 < value < 1:  # what falls short of certain must not look it
            decimals = max(decimals, _decimals(100 * (1 - value), 1))
        return super()._written(value, 0 if value in (0, 1) else max(decimals, 0))


class _Clock(Form):
    def __call__(self, value: float) -> str:
        return self._written(value, 0 if value == round(value) else 2)

    def _written(self, value: float, decimals: int, *, trim: bool = False) -> str:
        decimals = min(max(decimals, 0), 6)
        minutes, seconds = divmod(round(abs(value), decimals), 60)
        hours, minutes = divmod(int(minutes), 60)
        lead = f"{hours}:{minutes:02}" if hours else str(minutes)
        sign, width = "−" if value < 0 else "", decimals + 2 + bool(decimals)
        return f"{sign}{lead}:{seconds:0{width}.{decimals}f}"


class _PValue(Form):
    def __call__(self, value: float) -> str:
        return p_value(value).removeprefix("p ").removeprefix("= ")


PLAIN = Form()
ROUGH = Form(digits=2)
PERCENT = _Percent(100, "%")
POINTS = Form(100, digits=2)  # a difference of shares, in percentage points
CLOCK = _Clock()  # seconds, as 1:23.45
P_VALUE = _PValue()


def _decimals(value: float, digits: int, *, whole: bool = True) -> int:
    """The decimal places that give this many significant digits; at least 0 if `whole`."""
    places = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return max(places, 0) if whole else places
