"""The default detector for metrics."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from isogrove._types import Floats, Indices
from isogrove.series.base import raised_cut
from isogrove.series.constants import ViewConstants
from isogrove.series.forecaster import Forecaster
from isogrove.series.live import LiveDetector
from isogrove.series.profile import SeasonalProfile
from isogrove.series.views import Views
from isogrove.storage import Field, Part

# The forecast's weights come from this many of the last training points.
_SAMPLE = 32_768
# The score that simulated normal noise passes at a given rate is close to a line in the rate's
# logarithm. A test holds it to that.
_CUT, _CUT_PER_DECADE = 1.4, 1.07


class SeriesDetector(LiveDetector[Views]):
    """Find spikes, level shifts, variance shifts and unusual shapes, with nothing to tune.

    A point is measured in four ways against the series' own past: the miss of a forecast, the
    mean of recent misses, the size of recent steps, and the distance to the most similar earlier
    window. The score joins the four standard scores, and is about 1.5 for an ordinary point.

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
    saved_state: ClassVar = {"stream": Field("stream_", Part(Views, season="season"))}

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

    def _fit(self, values: Floats, ticks: Indices) -> Floats:
        values = self._only_column(values)
        sample, constants = values[-_SAMPLE:], ViewConstants()
        if self.season_:
            profile = SeasonalProfile(self.season_)
            sample = sample - profile.feed(sample, ticks[-_SAMPLE:], constants.cycles)
        stream = Views(Forecaster(sample[~np.isnan(sample)], constants), self.season_, constants)
        scores = stream.feed(values, ticks, math.inf)[0]
        if self.threshold is None:
            self.threshold_ = _cut(scores, self.false_alarm_rate, constants)
        self.stream_ = stream
        return scores


def _cut(scores: Floats, rate: float, constants: ViewConstants) -> float:
    """The threshold, from the training scores without their worst incident.

    The scores are already standardised, and even lognormal noise needs no more than twice the cut
    for normal noise. Anything past that comes from further incidents.
    """
    worst = max(int(scores.argmax()) - constants.block, 0)
    usual = np.delete(scores, slice(worst, worst + constants.clipped_blocks * constants.block))
    normal = _CUT - _CUT_PER_DECADE * math.log10(rate)
    return min(raised_cut(normal, usual, rate), 2 * normal)
