"""The standardised one-step forecast error of an ARIMA model."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import ndtr, stdtrit

from isogrove._types import Floats, Indices
from isogrove.errors import InputError
from isogrove.series.base import raised_cut
from isogrove.series.cleaning import cleaned
from isogrove.series.clock import on_grid
from isogrove.series.constants import FilterConstants
from isogrove.series.kalman import Kalman, check_order
from isogrove.series.live import LiveDetector
from isogrove.series.stream import FLOOR
from isogrove.storage import Field, Part

# Coefficients come from this many of the last steps, or eight cycles; more would barely move them.
_SAMPLE = 4096
# The threshold comes from enough of the last points to hold this many false alarms.
_ALARMS = 200


class ARIMADetector(LiveDetector[Kalman]):
    """Score each point by its one-step forecast error, in standard deviations.

    A flagged value stays out of the state, so one spike is one alarm. The third flagged point in a
    row is taken for a new level. Fitting needs the ``series`` extra; a loaded model does not.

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
    saved_state: ClassVar = {"stream": Field("stream_", Part(Kalman, season="season"))}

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
        return self.stream_.model.order

    @property
    def ar_(self) -> Floats:
        """The autoregressive coefficients."""
        return np.array(self.stream_.model.ar)

    @property
    def ma_(self) -> Floats:
        """The moving-average coefficients."""
        return np.array(self.stream_.model.ma)

    @property
    def sigma_(self) -> float:
        """The deviation of the shocks."""
        return self.stream_.model.sigma * float(self.scale_[0])

    def _fit(self, values: Floats, ticks: Indices) -> Floats:
        from isogrove.series.estimation import estimate

        values = self._only_column(values)
        order = None if self.order is None else check_order(self.order)
        grid = on_grid(values, ticks, max(_SAMPLE, 8 * (self.season_ or 0)))
        if np.count_nonzero(~np.isnan(grid)) < 8:  # next to no two points have their own tick
            grid = values[-_SAMPLE:]
        grid = cleaned(grid, self.season_)
        stream = Kalman(estimate(grid, order, self.season_), self.season_, FilterConstants())
        freedom = _measure_sigma(stream, grid)
        if self.threshold is None:
            rate = self.false_alarm_rate
            self.threshold_ = reference = _normal_cut(stream, rate, freedom)
            last = slice(-int(min(len(grid) + _ALARMS / rate, len(values))), None)
            # The cut decides what stays out of the state, and so the scores that it is drawn from.
            for _ in range(2):
                scores = stream.rewound().feed(values[last], ticks[last], self.threshold_)[0]
                self.threshold_ = raised_cut(reference, scores, rate)
                if self.threshold_ == reference:
                    break
        self.stream_ = stream
        return stream.feed(values, ticks, self.threshold_)[0]


def _measure_sigma(kalman: Kalman, grid: Floats) -> int:
    """Set the deviation from the filter's own errors, and return its degrees of freedom."""
    model, ticks = kalman.model, np.flatnonzero(~np.isnan(grid))
    sizes, forecasts, _ = kalman.rewound().feed(grid[ticks], ticks, math.inf)
    sizes = sizes[~np.isnan(forecasts)]
    if not len(sizes):
        raise InputError("the model can forecast no training point; give a longer series")
    typical = np.quantile(sizes, 0.9) / 1.645
    sizes = sizes[sizes <= 5 * typical] if typical > FLOOR else sizes
    fitted = len(model.ar) + len(model.ma) + 1
    freedom = max(len(sizes) - fitted, 2)
    # Akaike's final prediction error: fresh points are missed by more than training points.
    variance = float(np.mean(sizes**2)) * (len(sizes) + fitted) / freedom
    model.sigma = max(math.sqrt(variance), FLOOR)
    return freedom


def _normal_cut(kalman: Kalman, rate: float, freedom: int) -> float:
    """The cut for normal shocks. Keeping a real shock out of the state can bring more alarms."""
    cut = -float(stdtrit(freedom, rate / 2))
    carried = abs(kalman.ar[0] + kalman.ma[0])
    again = float(ndtr(carried * (cut + 1 / cut) - cut * math.hypot(1, carried)))
    return -float(stdtrit(freedom, rate / 2 / (1 + again + again**2)))
