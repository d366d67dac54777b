"""What a method offers the base class: a state that judges points in time order."""

from abc import ABCMeta, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats, Indices
from isogrove.storage import Saved

# Scores, forecasts and kinds.
Verdicts = tuple[Floats, Floats, NDArray[np.int8]]

# Differences below this, in units of the training scale, are rounding error.
FLOOR = 1e-9
# Points are scored this many at a time, which bounds the working memory.
_CHUNK = 16_384


class SeriesStream(Saved, metaclass=ABCMeta):
    """A fitted method part of the way through a series.

    Values are finite and in units of the training scale. A score above ``cut`` is a flag.
    """

    @abstractmethod
    def rewound(self) -> Self:
        """Return the same method before a series' first point."""

    @abstractmethod
    def _feed(self, values: Floats, ticks: Indices, cut: float) -> Verdicts:
        """Judge and take in the next points, of which there is one at least."""

    def feed(self, values: Floats, ticks: Indices, cut: float) -> Verdicts:
        """Judge and take in any number of points."""
        if 0 < len(values) <= _CHUNK:
            return self._feed(values, ticks, cut)
        scores, forecasts, kinds = blank(len(values))
        for start in range(0, len(values), _CHUNK):
            at = slice(start, start + _CHUNK)
            scores[at], forecasts[at], kinds[at] = self._feed(values[at], ticks[at], cut)
        return scores, forecasts, kinds

    def step(self, value: float, tick: int, cut: float) -> tuple[float, float, int]:
        """Judge and take in one point."""
        scores, forecasts, kinds = self._feed(np.array([value]), np.array([tick]), cut)
        return scores.item(), forecasts.item(), kinds.item()


def blank(count: int) -> Verdicts:
    """Return the verdicts on points that cannot be judged."""
    return np.zeros(count), np.full(count, np.nan), np.zeros(count, np.int8)
