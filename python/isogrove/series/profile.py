"""The seasonal component at each point of a stream, from the cycles before it."""

from typing import ClassVar

import numpy as np

from isogrove._types import Floats, Indices
from isogrove.storage import Array, Saved, Whole


class SeasonalProfile(Saved):
    """The last few cycles. Each is taken about its own mean, so that a shift does not echo.

    ``levels`` holds the mean of the ``season`` values from each one on, where that many follow.
    """

    saved_state: ClassVar = {
        "season": Whole(2, size="season"),
        "values": Array("points"),
        "ticks": Array("points", dtype=np.integer),
        "levels": Array(None),
    }

    def __init__(self, season: int) -> None:
        self.season = season
        self.values, self.levels = np.empty(0), np.empty(0)
        self.ticks = np.empty(0, np.int64)

    def feed(self, values: Floats, ticks: Indices, cycles: int) -> Floats:
        """Return the median deviation at each point's place in the cycle, or NaN if unknown."""
        season, keep = self.season, cycles * self.season
        here = np.arange(len(self.values), len(self.values) + len(values))[:, None]
        joined, known = np.concatenate([self.values, values]), np.concatenate([self.ticks, ticks])
        self.values, self.ticks = joined[-keep:].copy(), known[-keep:].copy()
        if len(joined) <= season:
            return np.full(len(values), np.nan)
        levels = np.concatenate([self.levels, window_means(joined[len(self.levels) :], season)])
        self.levels = levels[len(joined) - len(self.values) :].copy()
        wanted = ticks[:, None] - season * np.arange(1, cycles + 1)
        found = known.searchsorted(wanted)
        usable = (known[found] == wanted) & (found >= here - keep) & (here >= season)
        deviations = joined[found] - levels[np.minimum(np.maximum(here - season, 0), found)]
        deviations[~usable] = np.nan
        deviations.sort()
        count, point = usable.sum(axis=1), np.arange(len(values))
        median: Floats = (deviations[point, (count - 1) // 2] + deviations[point, count // 2]) / 2
        return median


def window_means(values: Floats, width: int) -> Floats:
    """Return the mean of each run of ``width`` values, by adding runs of doubling length.

    A running sum would be quicker, but would carry a huge value's rounding error for ever.
    """
    count = len(values) - width + 1
    total, start, run = np.zeros(count), 0, 1
    while True:
        if width & run:
            total += values[start : start + count]
            start += run
        if start == width:
            return total / width
        values = values[:-run] + values[run:]
        run *= 2
