"""Time stamps as ticks: whole numbers of the series' usual step."""

import datetime
import math
from typing import Any, ClassVar

import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats, Indices
from isogrove.errors import InputError
from isogrove.series.inputs import Stamps
from isogrove.storage import Array, Field, Flag, Maybe, Real, Saved, Whole

_DAY = 86_400e6
# Far past any season or limit on gaps, and far from overflow.
_LONGEST_MOVE = 2.0**32
_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_NANOSECONDS = np.dtype("M8[ns]")


class Clock(Saved):
    """Counts ticks. Each interval is rounded by itself, so jitter and month lengths never add up.

    ``week`` is set for daily data that always skips the same days, such as weekends. It holds how
    many of the other days come before each day of the week, counted from the stamp ``origin``.

    Ticks never fall. A stamp before the latest, ``last``, counts as a repeat of it. But if it
    follows on from ``other``, the most recent stamp beside ``last``, then ``last`` was wrong:
    the clock goes back, and the tick moves on to the right place in the ``cycle``.
    """

    saved_state: ClassVar = {
        "step": Maybe(Real()),
        "dated": Flag(),
        "origin": Real(),
        "week": Maybe(Array(8, low=0)),
        "tick": Whole(0, 2**62),
        "last_stamp": Field("last", Maybe(Real())),
        "other_stamp": Field("other", Maybe(Real())),
        "cycle": Whole(1, 2**31),
    }

    def __init__(self, ordered: Stamps | None, skip_days: bool) -> None:
        self.step: float | None = None
        self.dated = False
        self.origin = 0.0
        self.cycle = 1
        self.week: Floats | None = None
        self.rewind()
        if ordered is None:
            return
        intervals = np.diff(ordered.values)
        intervals = intervals[intervals > 0]
        if not len(intervals):
            return
        middle = np.partition(intervals, at := (len(intervals) - 1) // 2)[at]
        self.step = float(intervals[np.abs(intervals - middle) < middle / 2].mean())
        self.dated, self.origin = ordered.dated, float(ordered.values[0])
        # Four weeks tell a day that is always skipped from a holiday.
        if skip_days and self.dated and abs(self.step / _DAY - 1) < 0.05 and len(intervals) >= 20:
            used = np.isin(np.arange(7), self._days(ordered.values) % 7)
            if not used.all():
                self.week, self.step = np.concatenate([[0.0], np.cumsum(used)]), 1.0

    @property
    def interval(self) -> float:
        """The length of a step in microseconds, or 0 if the stamps were not dates."""
        return _DAY if self.week is not None else (self.step or 0.0) * self.dated

    def rewind(self) -> None:
        """Go back to before the first point."""
        self.tick = -1
        self.last: float | None = None
        self.other: float | None = None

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

    def step_to(self, stamp: Any) -> int | None:
        """Return the tick of one more point, or None if its stamp needs the full reader."""
        if stamp is None:
            return self.count(1)
        if self.step is None or self.week is not None:
            return None
        if self.dated:
            moment = _microseconds(stamp)
            return None if moment is None else self._move(moment, self.step)
        if isinstance(stamp, float | int | np.integer) and math.isfinite(stamp):
            return self._move(float(stamp), self.step)
        return None

    def check(self, ordered: Stamps | None) -> None:
        """Refuse stamps of another kind than those of training."""
        if ordered is not None and self.step is not None and ordered.dated != self.dated:
            kinds = ("numbers", "date-times")
            raise InputError(
                f"the time stamps are {kinds[ordered.dated]}, but those in training were "
                f"{kinds[self.dated]}; give the same kind"
            )

    def precedes(self, ordered: Stamps | None) -> bool:
        """Whether all the stamps come after the latest one."""
        if ordered is None or self.last is None or not len(ordered.values):
            return False
        return bool(self._positions(ordered.values[:1])[0] > self.last)

    def advance(self, ordered: Stamps | None, count: int) -> Indices:
        """Return the ticks of the next ``count`` points, which is at least one."""
        if ordered is None or self.step is None:
            return np.arange(self.tick + 1, self.count(count) + 1)
        self.check(ordered)
        times, ticks = self._positions(ordered.values), np.empty(count, np.intp)
        done = 0
        while not done or (done < count and times.item(done) < (self.last or 0.0)):
            ticks[done] = self._move(times.item(done), self.step)
            done += 1
        if done < count:
            times = np.concatenate([[self.last or 0.0], times[done:]])
            moves = np.minimum(np.rint((times[1:] - times[:-1]) / self.step), _LONGEST_MOVE)
            ticks[done:] = self.tick + moves.astype(np.intp).cumsum()
            self.tick, self.last = int(ticks[-1]), float(times[-1])
            if before := np.searchsorted(times, self.last):
                self.other = float(times[before - 1])
        return ticks

    def _move(self, stamp: float, step: float) -> int:
        last, other = stamp - step if self.last is None else self.last, self.other
        if stamp > last:
            moves = (stamp - last) / step
            self.tick += round(moves if moves < _LONGEST_MOVE else _LONGEST_MOVE)
            self.last, self.other = stamp, last
        elif other is not None and 0 < stamp - other < last - stamp:
            self.tick += -round(min((last - stamp) / step, _LONGEST_MOVE)) % self.cycle
            self.last = stamp
        elif stamp < last:
            self.other = stamp
        return self.tick

    def _positions(self, times: Floats) -> Floats:
        if self.week is None:
            return times
        weeks, day = np.divmod(self._days(times), 7)
        positions: Floats = weeks * self.week[-1] + self.week[day]
        return positions

    def _days(self, times: Floats) -> Indices:
        return np.rint((times - self.origin) / _DAY).astype(np.intp)


def _microseconds(stamp: Any) -> float | None:
    """A date-time as ``Stamps`` holds it, if it is of a type that is quick to read."""
    kind = type(stamp)
    if kind is datetime.datetime:
        if stamp.tzinfo is None:
            return (stamp - _EPOCH) / _MICROSECOND  # type: ignore[no-any-return]
        return float(round(stamp.timestamp() * 1e6))
    if kind is np.datetime64:
        item = stamp.item()  # a count, if a datetime cannot hold it
        return float(item // 1000) if item and stamp.dtype == _NANOSECONDS else _microseconds(item)
    return float(stamp.value // 1000) if kind.__name__ == "Timestamp" else None


def to_grid(values: Floats, ticks: Indices, longest_gap: int) -> tuple[Floats, Indices | slice]:
    """Lay points out a row to a tick, with NaN in the gaps, and say which row each point has.

    A longer gap is cut to ``longest_gap`` rows. Each point of a repeated tick gets its own row.
    """
    moves = np.diff(ticks).clip(1, longest_gap + 1)
    if not len(moves) or moves.max() == 1:
        return values, slice(None)
    rows = np.concatenate([[0], moves.cumsum()])
    grid = np.full((rows[-1] + 1, *values.shape[1:]), np.nan)
    grid[rows] = values
    return grid, rows


def on_grid(values: Floats, ticks: Indices, length: int) -> Floats:
    """Lay out the last ``length`` ticks, one value a tick, with NaN in the gaps.

    If those are mostly one gap, as after a stray stamp, use the stretch with the most values.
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
