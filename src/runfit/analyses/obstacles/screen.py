"""A quick, approximate profile likelihood on a grid fine enough to miss no peak.

Deaths crowd at multiples of the spacing, in ripples that fade once the Poisson noise in a score
nears the spacing. The screen scores those ripples; the exact likelihood then judges its peaks.
"""

from dataclasses import dataclass

import numpy as np

from runfit.analyses.obstacles.endings import Endings
from runfit.arrays import Floats, Ints

# Narrower spacings leave no ripples, and so have no separate peaks.
_NARROWEST_RIPPLED = 3.0
# Ripples are down to a tenth at this many obstacles per step of spacing.
_RIPPLED_OBSTACLES = 0.15
_MOST_OBSTACLES = 2_000
_HOPELESS = 40.0
_MOST_TERMS, _FEWEST_SCORES = 1_200_000, 20


@dataclass(frozen=True)
class Screen:
    spacings: Floats  # in steps
    ripples: Floats  # the log-likelihood that ripples add, whatever the risk
    profile: Floats  # with the rest of a constant risk's, up to a constant
    used: int  # how many of the lowest death scores it looked at

    def peaks(self, heights: Floats, most: int) -> Ints:
        """The highest local maxima of `ripples` or `profile`, less the hopeless ones."""
        padded = np.r_[np.inf, heights, -np.inf]
        found = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]))
        halfway = (heights[0] + heights.max()) / 2
        found = found[heights[found] > halfway - _HOPELESS]
        return found[np.argsort(-heights[found], kind="stable")[:most]]


def widest_spacing(endings: Endings) -> float:
    """Any wider, and a tenth of the deaths fall 20 standard deviations short of any obstacle."""
    share = np.cumsum(endings.deaths) / endings.deaths.sum()
    return float((np.sqrt(endings.beyond[np.searchsorted(share, 0.1)]) + 10) ** 2)


def screen(endings: Endings, most_scores: int) -> Screen:
    """Uses the lowest death scores: as many as a fixed amount of work allows."""
    used = min(len(endings.deaths), most_scores)
    while True:
        spacings = _grid(endings.beyond[used - 1], widest_spacing(endings))
        if used * len(spacings) <= _MOST_TERMS or used <= _FEWEST_SCORES:
            break
        used = max(used * 2 // 3, _FEWEST_SCORES)
    gaps = np.gradient(np.log(spacings))
    blocks = np.array_split(np.arange(len(spacings)), 1 + used * len(spacings) // 30_000)
    ripples = np.concatenate(
        [_ripples(endings, used, spacings[at, None], gaps[at, None]) for at in blocks]
    )
    deaths = endings.deaths.sum()
    chance = np.minimum(deaths * spacings / endings.exposure, 1 - 1e-9)
    smooth = deaths * (1 / chance - 1) * np.log1p(-chance)
    return Screen(spacings, ripples, ripples + smooth, used)


def lock_on(endings: Endings, used: int, spacing: float) -> tuple[float, float] | None:
    """Where scores sit in clusters far apart: their spacing, and the standard error of its log.

    Such a peak is far narrower than the grid, on which whole fractions of it look as good.
    """
    score, deaths = endings.middles, endings.deaths
    noise = np.sqrt(score + (endings.beyond - endings.first) ** 2 / 12)
    if noise[used - 1] > spacing / 10:
        return None

    def refined(spacing: float, count: int) -> float:
        obstacles = np.maximum(np.rint(score[:count] / spacing), 1)
        return max(np.average(score[:count] / obstacles, weights=deaths[:count] * obstacles), 1.0)

    # Each estimate is close enough to count the obstacles behind scores twice as high.
    count, clear = used, max(used, int(np.searchsorted(noise, spacing / 10)))
    while count < clear:
        spacing = refined(spacing, count)
        count = min(max(count + 1, int(np.searchsorted(score, 2 * score[count - 1]))), clear)
    spacing = refined(refined(spacing, count), count)
    most = int(np.clip(widest_spacing(endings) / spacing, 1, _MOST_OBSTACLES))
    multiples: Floats = spacing * np.arange(1, most + 1, dtype=np.float64)[:, None]
    best = _ripples(endings, min(count, 200), multiples, np.zeros(multiples.shape)).argmax()
    return float(multiples[best, 0]), float((deaths * (score + 1))[:count].sum() ** -0.5)


def _grid(highest: float, widest: float) -> Floats:
    """Four points for each turn of the farthest ripple that still shows."""
    logs = np.linspace(np.log(_NARROWEST_RIPPLED), np.log(widest), 400)
    obstacles = np.minimum(_RIPPLED_OBSTACLES * np.exp(logs), highest / np.exp(logs))
    points = np.cumsum(4 * obstacles.clip(4, _MOST_OBSTACLES)) * (logs[1] - logs[0])
    return np.exp(np.interp(np.arange(points[0], points[-1]), points, logs))


def _ripples(endings: Endings, used: int, spacing: Floats, gap: Floats) -> Floats:
    """The log of how much likelier the deaths are with ripples than without, per spacing."""
    score, width = endings.middles[:used], (endings.beyond - endings.first)[:used]
    # Blurring by the grid's own gap keeps a sharp peak from slipping between two points.
    blur = ((score * gap) ** 2 + width**2 - 1) / 12
    faded = score + blur > 0.12 * spacing**2
    fading = (score + 1) / 2 * np.log1p((2 * np.pi / spacing) ** 2)
    wave = np.exp(-np.minimum(fading + 2 * np.pi**2 * blur / spacing**2, 50))
    wave *= np.cos((score + 1) * np.arctan(2 * np.pi / spacing))
    ripples = np.log1p(np.maximum(2 * wave, -0.9))

    sharp = ~faded
    score, spacing = (np.broadcast_to(part, sharp.shape)[sharp] for part in (score, spacing))
    centres = (np.maximum(np.rint(score / spacing), 2) + np.array([[-1], [0], [1]])) * spacing
    variance = (2 * centres + score) / 3 + blur[sharp]
    logs = -((score - centres) ** 2) / (2 * variance) - np.log(2 * np.pi * variance) / 2
    top = logs.max(axis=0)
    ripples[sharp] = top + np.log(spacing * np.exp(np.maximum(logs - top, -50)).sum(axis=0))
    return (ripples * endings.deaths[:used]).sum(axis=1)
