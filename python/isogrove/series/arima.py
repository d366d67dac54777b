"""The standardised one-step forecast error of an ARIMA model."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import ndtr, stdtrit

from isogrove._core import Stream
from isogrove._types import Floats, Indices
from isogrove.errors import InputError
from isogrove.series.arima_model import Arima, check_order
from isogrove.series.base import raised_cut
from isogrove.series.cleaning import cleaned
from isogrove.series.clock import on_grid
from isogrove.series.live import LiveDetector, SavedStream
from isogrove.series.season import FLOOR
from isogrove.storage import Field

# Coefficients come from this many of the last steps, or eight cycles; more would barely move them.
_SAMPLE = 4096
# The threshold comes from enough of the last points to hold this many false alarms.
_ALARMS = 200


class ARIMADetector(LiveDetector):
    """Score each point by its one-step forecast error, in standard deviations.

    A flagged value stays out of the state, so one spike is one alarm. A shift of more than six
    deviations stays flagged while it lasts; a smaller one is the new level from its third point.
    Fitting needs the ``series`` extra; a loaded model does not.

    Parameters
    ----------
    order : (p, d, q), optional
        By default a unit-root test chooses d, and BIC chooses p and q.
    season : int or "auto", optional
        The length of a cycle in steps, which adds a seasonal (0, 1, 1) part to the model.
        "auto" looks for it in the training series.
    false_alarm_rate : float, default 0.01
        The share of the points of a fresh, clean series that is flagged.
    threshold : float, optional
        A fixed cut in standard deviations, instead of the one for ``false_alarm_rate``.
    bad_cells : {"raise", "missing"}, default "raise"
        Whether a value that is infinite or cannot be read is an error, or a gap and a warning.
    by : str or list of str, optional
        The columns that tell many series apart, in a long frame. Each gets a model of its own.
    n_jobs : int, optional
        The number of threads. The default is every core.

    Attributes
    ----------
    order_ : tuple of int
        The order in use.
    ar_, ma_ : ndarray
        The coefficients, with statsmodels' signs.
    sigma_ : float
        The deviation of the shocks, in the series' units.
    season_ : int or None
        The season in use.
    threshold_ : float
        Points that score strictly above it are anomalies.

    Examples
    --------
    >>> import numpy as np
    >>> y = 1000 + np.random.default_rng(0).normal(size=500).cumsum()
    >>> y[400] += 9
    >>> int(ARIMADetector().fit(y[:300]).anomaly_score(y).argmax())
    400
    """

    kind = "arima"
    saved_state: ClassVar = {"stream": Field("stream_", SavedStream(arima=True))}

    def __init__(
        self,
        order: Sequence[int] | None = None,
        season: int | str | None = None,
        *,
        false_alarm_rate: float = 0.01,
        threshold: float | None = None,
        bad_cells: str = "raise",
        by: str | Sequence[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.order = order
        self.season = season
        self.false_alarm_rate = false_alarm_rate
        self.threshold = threshold
        self.bad_cells = bad_cells
        self.by = by
        self.n_jobs = n_jobs

    @property
    def order_(self) -> tuple[int, int, int]:
        """The (p, d, q) in use."""
        return len(self.ar_), int(self._parameter("differences").item()), len(self.ma_)

    @property
    def ar_(self) -> Floats:
        """The autoregressive coefficients."""
        return self._parameter("ar")

    @property
    def ma_(self) -> Floats:
        """The moving-average coefficients."""
        return self._parameter("ma")

    @property
    def sigma_(self) -> float:
        """The deviation of the shocks."""
        return float(self._parameter("sigma") * self.scale_[0])

    def _parameter(self, name: str) -> Floats:
        return np.asarray(self.stream_.state().get(f"model.{name}", ()), np.float64)

    def _fit(self, values: Floats, ticks: Indices) -> None:
        from isogrove.series.estimation import estimate

        if values.shape[1] > 1:
            raise InputError(f"ARIMADetector takes one column; got shape {values.shape}")
        order, season = None if self.order is None else check_order(self.order), self._season_length
        grid = on_grid(values[:, 0], ticks, max(_SAMPLE, 8 * season))
        if np.count_nonzero(~np.isnan(grid)) < 8:  # nearly all the points share a few ticks
            grid = values[-_SAMPLE:, 0]
        grid = cleaned(grid, self.season_)
        model = estimate(grid, order, self.season_)
        freedom = _measure_sigma(model, grid, season)
        stream = self.stream_ = Stream.arima_filter(values, ticks, season, model, adaptive=True)
        if self.threshold is None:
            rate = self.false_alarm_rate
            self.threshold_ = reference = _normal_cut(model, rate, freedom)
            last = slice(-int(min(len(grid) + _ALARMS / rate, len(values))), None)
            # Flagged points are kept out of the state, so the scores depend on the threshold.
            for _ in range(2):
                scores = stream.rewound().scores(values[last], ticks[last], self.threshold_)
                self.threshold_ = raised_cut(reference, scores, rate)
                if self.threshold_ == reference:
                    break
        stream.scores(values, ticks, self.threshold_)


def _measure_sigma(model: Arima, grid: Floats, season: int) -> int:
    """Set the deviation from the filter's own errors, and return its degrees of freedom."""
    ticks = np.flatnonzero(~np.isnan(grid))
    values = grid[ticks, None]
    stream = Stream.arima_filter(values, ticks, season, model, adaptive=False)
    sizes, _, forecasts, *_ = stream.details(values, ticks, math.inf)
    sizes = sizes[~np.isnan(forecasts[:, 0])]
    if not len(sizes):
        raise InputError("the model can forecast no training point; give a longer series")
    typical = np.quantile(sizes, 0.9) / 1.645
    sizes = sizes[sizes <= 5 * typical] if typical > FLOOR else sizes
    fitted = len(model.ar) + len(model.ma) + 1
    freedom = max(len(sizes) - fitted, 2)
    # Akaike's final prediction error: forecasts err more on new points than in training.
    variance = float(np.mean(sizes**2)) * (len(sizes) + fitted) / freedom
    model.sigma = max(math.sqrt(variance), FLOOR)
    return freedom


def _normal_cut(model: Arima, rate: float, freedom: int) -> float:
    """The cut for Gaussian shocks, allowing for the extra alarms after one is not learned."""
    cut = -float(stdtrit(freedom, rate / 2))
    carried = abs(sum(model.ar[:1] + model.ma[:1]) + model.differences)
    again = float(ndtr(carried * (cut + 1 / cut) - cut * math.hypot(1, carried)))
    return -float(stdtrit(freedom, rate / 2 / (1 + again + again**2)))
