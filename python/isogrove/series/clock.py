"""Time stamps as ticks: whole numbers of the series' usual step."""

from typing import ClassVar

import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats, Indices
from isogrove.errors import InputError
from isogrove.series.inputs import Stamps
from isogrove.storage import Array, Field, Flag, Maybe, Real, Saved, Whole

_DAY = 86_400e6
# Far past any season or limit on gaps, and far from overflow.
_LONGEST_MOVE = 2.0**32


class Clock(Saved):
    """Counts ticks. Each interval is rounded by itself, so jitter and month lengths never add up.

    ``week`` is set for daily data that always skips the same days, such as weekends. It holds how
    many of the other days come before each day of the week, counted from the stamp ``origin``.
    """

    saved_state: ClassVar = {
        "step": Maybe(Real()),
        "dated": Flag(),
        "origin": Real(),
        "week": Maybe(Array(8, low=0)),
        "tick": Whole(0, 2**62),
        "last_stamp": Field("last", Maybe(Real())),
    }

    def __init__(self, ordered: Stamps | None, skip_days: bool) -> None:
        self.step: float | None = None
        self.dated = False
        self.origin = 0.0
        self.week: Floats | None = None
        self.rewind()
        if ordered is None:
            return
        intervals = np.diff(ordered.values)
        intervals = intervals[intervals > 0]
        if not len(intervals):
            return
        middle = np.quantile(intervals, 0.5, method="lower")
        self.step = float(intervals[np.abs(intervals - middle) < middle / 2].mean())
        self.dated, self.origin = ordered.dated, float(ordered.values[0])
        # Four weeks tell a day that is always skipped from a holiday.
        if skip_days and self.dated and abs(self.step / _DAY - 1) < 0.05 and len(intervals) >= 20:
            used = np.isin(np.arange(7), self._days(ordered.values) % 7)
            if not used.all():
                self.week, self.step = np.concatenate([[0.0], np.cumsum(used)]), 1.0

    def rewind(self) -> None:
        """Go back to before the first point."""
        self.tick = -1
        self.last: float | None = None

    def _check_loaded(self) -> None:
        if self.step is not None:
            check_number("the clock's step", self.step, 0)
            check_number("the last stamp", self.last)

    def count(self, steps: int) -> int:
        """Move on by points that have no stamps, and return the last one's tick."""
        if self.last is not None and self.step is not None:
            self.last += steps * self.step
        self.tick += steps
        return self.tick

    def advance(self, ordered: Stamps | None, count: int) -> Indices:
        """Return the ticks of the next ``count`` points, which is at least one."""
        if ordered is None or self.step is None:
            return np.arange(self.tick + 1, self.count(count) + 1)
        if ordered.dated != self.dated:
            kinds = ("numbers", "date-times")
            raise InputError(
                f"the time stamps are {kinds[ordered.dated]}, but those in training were "
                f"{kinds[self.dated]}; give the same kind"
            )
        times = ordered.values
        if self.week is not None:
            weeks, day = np.divmod(self._days(times), 7)
            times = weeks * self.week[-1] + self.week[day]
        last = times.item(0) - self.step if self.last is None else self.last
        if count == 1:  # a live stream, for which the array calls below would double the cost
            self.last = max(times.item(0), last)
            self.tick += round(min((self.last - last) / self.step, _LONGEST_MOVE))
            return np.array([self.tick])
        times = np.maximum(np.concatenate([[last], times]), last)
        moves = np.minimum(np.rint((times[1:] - times[:-1]) / self.step), _LONGEST_MOVE)
        ticks: Indices = self.tick + moves.astype(np.intp).cumsum()
        self.tick, self.last = int(ticks[-1]), float(times[-1])
        return ticks

    def _days(self, times: Floats) -> Indices:
        return np.rint((times - self.origin) / _DAY).astype(np.intp)


def on_grid(values: Floats, ticks: Indices, length: int) -> Floats:
    """Lay out the last ``length`` ticks, one value a tick, with NaN in the gaps.

    Where those are mostly one gap, as after a stray stamp, the fullest stretch stands in.
    """
    ends = np.searchsorted(ticks, ticks + length)
    counts = ends - np.arange(len(ticks))
    first = int(np.searchsorted(ticks, ticks[-1] - length, side="right"))
    if 2 * counts[first] < counts.max():
        first = int(counts.argmax())
    stretch = slice(first, ends[first])
    indices = ticks[stretch] - ticks[first]
    grid = np.full(indices[-1] + 1, np.nan)
    grid[indices] = values[stretch]
    return grid
