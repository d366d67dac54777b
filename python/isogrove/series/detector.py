"""The detector for live metrics, which scores each point from its past."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from isogrove._core import Stream
from isogrove._types import Floats, Indices
from isogrove.series.base import raised_cut
from isogrove.series.findings import Kind, Verdicts
from isogrove.series.live import LiveDetector, SavedStream
from isogrove.series.relations import Relations
from isogrove.storage import Field, Maybe, Part

# The score that simulated Gaussian noise exceeds at a given rate is nearly linear in the rate's
# logarithm. A test checks these coefficients.
_CUT, _CUT_PER_DECADE = 1.43, 1.12
# One incident keeps scores high for this many points, on either side of its peak.
_INCIDENT = 160


class SeriesDetector(LiveDetector):
    """Find spikes, shifts, unusual shapes and broken relations, from the past alone.

    A point is measured against a forecast, earlier cycles, and the windows of the training series
    and the recent past. The score joins those standard scores, and is about 1.5 for an ordinary
    point. A sudden fault is kept out of what the detector learns, so it stays flagged while it
    lasts. Of several sensors, each is also measured against what the others say it should be.

    Parameters
    ----------
    season : int, "auto" or None, default "auto"
        The length of the cycle in steps. "auto" looks for it in the training series.
    false_alarm_rate : float, default 0.01
        The share of the points of a fresh, clean series that is flagged.
    threshold : float, optional
        A fixed cut, instead of the one for ``false_alarm_rate``.
    bad_cells : {"raise", "missing"}, default "raise"
        Whether a value that is infinite or cannot be read is an error, or a gap and a warning.
    by : str or list of str, optional
        The columns that tell many series apart, in a long frame. Each gets a model of its own.
    n_jobs : int, optional
        The number of threads. The default is every core.

    Attributes
    ----------
    season_ : int or None
        The season in use.
    threshold_ : float
        Points that score strictly above it are anomalies.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.random.default_rng(0).normal(size=1000)
    >>> y[700] = 9
    >>> int(SeriesDetector().fit(y[:300]).anomaly_score(y).argmax())
    700
    """

    kind = "series"
    # The stream has a column for each sensor, and then one for each relation's residual.
    relations_: Relations | None
    saved_state: ClassVar = {
        "relations": Field("relations_", Maybe(Part(Relations, d="d"))),
        "stream": Field("stream_", SavedStream(arima=False)),
    }

    def __init__(
        self,
        *,
        season: int | str | None = "auto",
        false_alarm_rate: float = 0.01,
        threshold: float | None = None,
        bad_cells: str = "raise",
        by: str | Sequence[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.season = season
        self.false_alarm_rate = false_alarm_rate
        self.threshold = threshold
        self.bad_cells = bad_cells
        self.by = by
        self.n_jobs = n_jobs

    def _fit(self, values: Floats, ticks: Indices) -> None:
        self.relations_ = Relations.fit(values) if values.shape[1] > 1 else None
        columns = self._with_misses(values)
        self.stream_ = Stream.fit_sensors(columns, ticks, self._season_length)
        scores = self.stream_.scores(columns, ticks, math.inf)
        if self.threshold is None:
            self.threshold_ = _cut(scores, self.false_alarm_rate, columns.shape[1])

    def _with_misses(self, values: Floats) -> Floats:
        if self.relations_ is None:
            return values
        return np.hstack([values, self.relations_.misses(values)])

    def _feed(self, stream: Stream, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        columns, cut, relations = self._with_misses(values), self.threshold_, self.relations_
        if not detail or relations is None:
            return super()._feed(stream, columns, ticks, detail)
        scores, blame, expected, deviations, kinds = stream.details(columns, ticks, cut)
        width, related = values.shape[1], relations.sensors
        # If a sensor is flagged by its own past, that simpler explanation wins.
        broken = (blame[:, width:] > cut) & (blame[:, related] <= cut)
        from_others = values[:, related] + (expected - columns)[:, width:] * relations.units
        for field, told in (
            (expected, from_others),
            (deviations, deviations[:, width:] * relations.units),
            (kinds, Kind.RELATION),
        ):
            field[:, related] = np.where(broken, told, field[:, related])
        # A faulty sensor also moves the residuals of sensors predicted from it, but less.
        misses = np.nan_to_num(np.abs(columns - expected)[:, width:])
        share = misses / misses.max(axis=1, keepdims=True, initial=1e-300)
        share *= blame[:, width:].max(axis=1, keepdims=True, initial=0)
        blame[:, related] = np.maximum(blame[:, related], share)
        blame = blame[:, :width]
        worst = kinds[np.arange(len(values)), blame.argmax(axis=1)]
        # The score of an ordinary point is not far below the cut, and deserves next to no blame.
        return Verdicts(scores, expected[:, :width], worst, cut * deviations[:, :width], blame**4)


def _cut(scores: Floats, rate: float, columns: int) -> float:
    """The threshold, from the training scores without their worst incident.

    The scores are already standardised, and even lognormal noise needs no more than twice the cut
    for normal noise. Anything past that comes from further incidents.
    """
    worst, reach = int(scores.argmax()), min(_INCIDENT, len(scores) // 6)
    usual = np.delete(scores, slice(max(worst - reach, 0), worst + reach + 1))
    normal = _CUT - _CUT_PER_DECADE * math.log10(rate / columns)
    return min(raised_cut(max(normal, _extrapolated(usual, rate)), usual, rate), 2 * normal)


def _extrapolated(scores: Floats, rate: float) -> float:
    """Where an exponential tail reaches a rate too low for the training scores to show.

    It is 0 unless the tail is clearly longer than that of normal noise.
    """
    count = len(scores) // 20
    if count < 20 or rate * len(scores) > 2:
        return 0.0
    tail = np.sort(scores)[-count:]
    # The very highest may be anomalies.
    decay = float(np.minimum(tail, tail[-3]).mean() - tail[0])
    if decay < 1.25 * _CUT_PER_DECADE / math.log(10):
        return 0.0
    return float(tail[0]) + decay * math.log(count / len(scores) / rate)
