"""The order in which people expect labels."""

import re
from collections.abc import Iterable

_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def natural_order(labels: Iterable[str]) -> list[str]:
    """2 before 10 and 1-9 before 1-10. Labels that are all numbers go by value, as 0.25, 0.5."""
    labels = sorted(labels)
    if all(_NUMBER.fullmatch(label) for label in labels) and not _are_versions(labels):
        return sorted(labels, key=float)
    return sorted(labels, key=_pieces)


def _are_versions(labels: list[str]) -> bool:
    """Nobody writes the number 1.1 as 1.10 beside 1.9."""
    decimals = [label.partition(".")[2] for label in labels]
    return len(set(map(len, decimals))) > 1 and any(re.fullmatch(r"[1-9]\d*0", d) for d in decimals)


def _pieces(label: str) -> list[tuple[int, str]]:
    # Digits compare by length and then as text, which has no limit on their number.
    pieces = re.split(r"(\d+)", label)
    return [
        (len(digits := piece.lstrip("0")), digits) if index % 2 else (0, piece)
        for index, piece in enumerate(pieces)
    ]
