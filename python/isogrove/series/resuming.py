"""Going on from where a series stopped: the state between batches, for one series or many."""

import copy
from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from isogrove._checks import check_number
from isogrove._types import Flags, Floats, Indices
from isogrove.series.base import SeriesBase, training_length
from isogrove.series.episodes import Episode, EpisodeRules, Tracker
from isogrove.series.findings import Findings, Verdicts
from isogrove.series.inputs import Stamps
from isogrove.series.schema import MOST_SERIES, Input, Key, Points, check_series_count
from isogrove.series.season import LONGEST_SEASON
from isogrove.series.seen import Seen
from isogrove.storage import Array, Field, Flag, List, Map, Maybe, Part, Text, Tuple

_MOST_WAITING = 4 * LONGEST_SEASON
_LONGEST_START_UP = 256  # beside two cycles
_POINTS = Tuple(Array(None, "d", finite=False), Maybe(Tuple(Array(None), Flag())))


class ResumableSeries(SeriesBase):
    """A series detector that holds the end of its series, and can judge what follows."""

    # The points so far of each new series, until there are enough to learn from.
    waiting_: dict[Key, tuple[Floats, tuple[Floats, bool] | None]]
    # The first training row, and each column's least and greatest value. Version 1 files have
    # none, and so take a series for a sequel only if it would otherwise go unjudged.
    landmarks_: Floats
    tracker_: Tracker
    seen_: Seen

    saved_state: ClassVar = {
        "waiting": Field("waiting_", Map(List(Text(), into=tuple), _POINTS), optional=True),
        "landmarks": Field("landmarks_", Array(3, "d", finite=False), optional=True),
        "tracker": Field("tracker_", Part(Tracker, d="d"), optional=True),
        "seen": Field("seen_", Part(Seen), optional=True),
    }

    @abstractmethod
    def _resume(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        """Judge the points that follow those seen so far, and take them in."""

    def episodes(
        self, y: Any, *, times: Any = None, update: bool = False, **rules: Any
    ) -> NDArray[np.void]:
        """Return one row for each incident, as ``SeriesBase.episodes`` describes.

        With ``update=True`` the points continue the series, as in ``update``. An episode is then
        returned by each call while it is open, with the same start, and once more when it ends.
        """
        found = self.inspect(y, times=times, update=update, episodes=EpisodeRules(**rules)).episodes
        assert found is not None
        return found

    def inspect(
        self,
        y: Any,
        *,
        times: Any = None,
        episodes: EpisodeRules | None = None,
        update: bool = False,
    ) -> Findings:
        """Return scores, flags, expected values, blame, reasons and episodes from one pass.

        With ``update=True`` the points continue the series, as in ``update``.
        """
        given = self._read("y", y, times)
        return self._update(given, rules=episodes) if update else self._find(given, rules=episodes)

    def is_new(self, y: Any, *, times: Any = None) -> Flags:
        """Say which rows have not been through ``fit`` or a batch of ``update``.

        Rows are known by their stamps. Without stamps, ``y`` may begin with all the rows so far,
        or with the last batch.
        """
        given = self._read("y", y, times)
        new = np.ones(len(given.points.values), bool)
        for key, rows in given.series.items():
            one, at = self._members().get(key), slice(None) if rows is None else rows
            seen = getattr(one, "seen_", None) or Seen()
            if key in vars(self).get("waiting_", {}):
                seen.add(self._waiting(key))
            new[at] = seen.new(given.points.take(at))
        return new

    def _update(
        self, given: Input, *, detail: bool = True, rules: EpisodeRules | None = None
    ) -> Findings:
        """Judge the next points of each series, and take them in."""
        if self.by:
            waiting = self.__dict__.setdefault("waiting_", {})
            if len(self.series_) + len(waiting) + len(given.series) > MOST_SERIES:
                check_series_count(len({*self.series_, *waiting, *given.series}))
            # A stamp of the wrong kind must be refused before any series has moved on.
            for key in given.series.keys() & self.series_.keys():
                self.series_[key].clock_.check(given.points.stamps)
        return self._find(given, detail=detail, rules=rules, update=True)

    def _members(self) -> dict[Key, Self]:
        return self.series_ if self.by else {(): self}

    def _waiting(self, key: Key) -> Points:
        values, stamps = self.waiting_[key]
        return Points(values, None if stamps is None else Stamps(*stamps))

    def _tracker(self, stamps: Stamps | None, update: bool) -> Tracker:
        if update:
            self.tracker_ = getattr(self, "tracker_", None) or super()._tracker(stamps, update)
            return self.tracker_
        if self._is_sequel(stamps):
            return copy.deepcopy(self.tracker_)
        return super()._tracker(stamps, update)

    def _unfinished(self, given: Input, rules: EpisodeRules) -> list[tuple[Key, Episode]]:
        present = given.series if len(given.points.values) else {}
        return [
            (key, replace(episode, start_row=-1, end_row=-1))
            for key, one in self._members().items()
            if key not in present and hasattr(one, "tracker_") and one.tracker_.current
            for episode in one._reported([one.tracker_.current], rules)
        ]

    def _is_sequel(self, stamps: Stamps | None) -> bool:
        return hasattr(self, "landmarks_") and self.clock_.precedes(stamps)

    def _judged(
        self, key: Key, points: Points, detail: bool, update: bool
    ) -> tuple[Self | None, Verdicts]:
        if not update:
            return super()._judged(key, points, detail, update)
        if one := self._members().get(key):
            return one, one._onward(points, detail)
        count = len(points.values)
        if key in self.waiting_:
            points = _joined(self._waiting(key), points)
        total = len(points.values)
        # The points that have been reported already are all learned from.
        start = max(training_length(total, self.season), total - count)
        if total < start or not (one := self._newcomer(points.take(slice(start)))):
            self.waiting_[key] = points.take(np.arange(max(total - _MOST_WAITING, 0), total))
            return None, Verdicts(np.zeros(count))
        self.series_[key] = one
        self.waiting_.pop(key, None)
        rest = one._onward(points.take(slice(start, None)), detail)
        return one, Verdicts.joined(count, [(np.arange(count - (total - start), count), rest)])

    def _onward(self, points: Points, detail: bool) -> Verdicts:
        found = self._verdicts(points, self.clock_, partial(self._resume, detail=detail))
        self.seen_ = getattr(self, "seen_", None) or Seen()
        self.seen_.add(points)
        return found

    def _check_loaded(self) -> None:
        super()._check_loaded()
        if not self.by:
            with np.errstate(invalid="raise", divide="raise"):
                points = Points(np.tile(self.centre_, (128, 1)), None)
                check_number("a score", np.sum(copy.deepcopy(self)._onward(points, False).scores))

    def _learned(self, points: Points, scaled: Floats, ticks: Indices) -> None:
        values = points.values
        self.seen_, self.tracker_ = Seen(), Tracker(values.shape[1], self.clock_.cycle)
        self.seen_.add(points)
        self.tracker_.follow(scaled, ticks, np.zeros(len(ticks), bool), 0)
        self.landmarks_ = np.array([values[0], np.fmin.reduce(values), np.fmax.reduce(values)])

    def _alone(self, points: Points, detail: bool) -> Verdicts:
        """Judge a series from its own start, or as the stream's continuation where it is one."""
        values, stamps = points
        if self._is_sequel(stamps):
            return copy.deepcopy(self)._onward(points, detail)
        found = super()._alone(points, detail)
        judged = found.scores[: 2 * self._season_length + _LONGEST_START_UP] != 0
        start_up = values[: judged.argmax() if judged.any() else len(judged)]
        # Without stamps, this may be another series at another place in its cycle. So continuing
        # the stream is used only for values far outside the training range, or as a last resort.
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
