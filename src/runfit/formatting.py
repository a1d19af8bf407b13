"""Numbers as people read them, for sentences, axes and table cells."""

import math
from collections.abc import Callable, Sequence


def number(value: float, digits: int = 3) -> str:
    """4,427 or 0.0229: whole units when large, else `digits` significant ones."""
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.{digits}g}" if abs(rounded) != 10**digits else f"{rounded:,.0f}"


def percent(share: float) -> str:
    """57% or 0.063%, and never 100% for a share that falls short of it."""
    if 0.99 < share < 1:
        return f"{100 * share:.{math.ceil(-math.log10(100 * (1 - share)))}f}%"
    return f"{number(100 * share, 2)}%"


def interval(lower: float, upper: float, form: Callable[[float], str] = number) -> str:
    return f"{form(lower)} to {form(upper)}"


def p_value(value: float) -> str:
    return "p < 0.0001" if value < 1e-4 else f"p = {value:.2g}"


def quoted(label: str) -> str:
    return f"“{label}”"


def listed(items: Sequence[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    """1 run, 2 runs."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
