"""Going on from where a series stopped: the state between batches, for one series or many."""

import copy
from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats, Indices
from isogrove.series.base import SeriesBase, training_length
from isogrove.series.findings import Findings, Verdicts
from isogrove.series.inputs import Stamps
from isogrove.series.schema import MOST_SERIES, Input, Key, Points, check_series_count
from isogrove.storage import Array, Field, Flag, List, Map, Maybe, Text, Tuple

_POINTS = Tuple(Array(None, "d", finite=False), Maybe(Tuple(Array(None), Flag())))


class ResumableSeries(SeriesBase):
    """A series detector that holds the end of its series, and can judge what follows."""

    # The points so far of each new series, until there are enough to learn from.
    waiting_: dict[Key, tuple[Floats, tuple[Floats, bool] | None]]
    # The first training row, and each column's least and greatest value. Version 1 files have
    # none, and so take a series for a sequel only if it would otherwise go unjudged.
    landmarks_: Floats

    saved_state: ClassVar = {
        "waiting": Field("waiting_", Map(List(Text(), into=tuple), _POINTS), optional=True),
        "landmarks": Field("landmarks_", Array(3, "d", finite=False), optional=True),
    }

    @abstractmethod
    def _resume(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        """Judge the points that follow those seen so far, and take them in."""

    def inspect(self, y: Any, *, times: Any = None, update: bool = False) -> Findings:
        """Return scores, flags, expected values, blame and reasons from one pass.

        With ``update=True`` the points continue the series, as in ``update``.
        """
        given = self._read("y", y, times)
        return self._update(given) if update else self._find(given)

    def _update(self, given: Input, *, detail: bool = True) -> Findings:
        """Judge the next points of each series, and take them in."""
        if self.by:
            waiting = vars(self).setdefault("waiting_", {})
            if len(self.series_) + len(waiting) + len(given.series) > MOST_SERIES:
                check_series_count(len({*self.series_, *waiting, *given.series}))
            # A stamp of the wrong kind must be refused before any series has moved on.
            for key in given.series.keys() & self.series_.keys():
                self.series_[key].clock_.check(given.points.stamps)
        return self._find(given, self._updated, detail=detail)

    def _updated(self, key: Key, points: Points, detail: bool) -> tuple[Self | None, Verdicts]:
        if one := self.series_.get(key) if key else self:
            return one, one._onward(points, detail)
        count = len(points.values)
        if key in self.waiting_:
            values, stamps = self.waiting_.pop(key)
            points = _joined(Points(values, stamps and Stamps(*stamps)), points)
        total = len(points.values)
        # The points that have been reported already are all learned from.
        start = max(training_length(total, self.season), total - count)
        if total < start or not (one := self._newcomer(points.take(slice(start)))):
            usable = points.take(np.flatnonzero(~np.isnan(points.values).all(axis=1)))
            self.waiting_[key] = usable
            return None, Verdicts(np.zeros(count))
        self.series_[key] = one
        rest = one._onward(points.take(slice(start, None)), detail)
        return one, Verdicts.joined(count, [(np.arange(count - (total - start), count), rest)])

    def _onward(self, points: Points, detail: bool) -> Verdicts:
        return self._verdicts(points, self.clock_, lambda *grid: self._resume(*grid, detail))

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if not self.by:
            with np.errstate(invalid="raise", divide="raise"):
                points = Points(np.tile(self.centre_, (128, 1)), None)
                check_number("a score", np.sum(copy.deepcopy(self)._onward(points, False).scores))

    def _learn(self, points: Points) -> Self:
        values = points.values
        super()._learn(points)
        self.landmarks_ = np.array([values[0], np.fmin.reduce(values), np.fmax.reduce(values)])
        return self

    def _alone(self, points: Points, detail: bool) -> Verdicts:
        """Judge a series from its own start, or as a sequel where that would leave it unjudged."""
        values, stamps = points
        if hasattr(self, "landmarks_") and self.clock_.precedes(stamps):
            return copy.deepcopy(self)._onward(points, detail)
        found = super()._alone(points, detail)
        judged = np.flatnonzero(found.scores[: 2 * self._season_length + 1024])
        start_up = values[: judged[0]] if len(judged) else values
        # Without stamps the series may be another one, at another place in its cycle. So only
        # values far outside those of training are judged as a sequel, unless nothing else is.
        first, low, high = getattr(self, "landmarks_", np.full((3, 1), np.nan))
        with np.errstate(over="ignore"):
            margin = 0.25 * high - 0.25 * low
            rows = np.flatnonzero(((start_up < low - margin) | (start_up > high + margin)).any(1))
        if not found.scores.any() and not np.array_equal(values[0], first, equal_nan=True):
            rows = np.arange(len(values))
        if not len(rows):
            return found
        sequel = copy.deepcopy(self)._onward(Points(values[: rows[-1] + 1], None), detail)
        rows = rows[sequel.scores[rows] > self.threshold_]
        return Verdicts.joined(len(values), [(None, found), (rows, sequel.take(rows))])


def _joined(first: Points, second: Points) -> Points:
    values = np.concatenate([first.values, second.values])
    if first.stamps is None or second.stamps is None:
        return Points(values, None)
    moments = np.concatenate([first.stamps.values, second.stamps.values])
    return Points(values, Stamps(np.maximum.accumulate(moments), second.stamps.dated))
