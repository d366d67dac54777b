"""Four views of a stream, each as standard scores against its own past, and their sum.

error       the miss of a one-step forecast
level       the mean of the last few misses
volatility  the logarithm of the last few steps' mean size
shape       the distance from this window to the most similar earlier one
"""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats, Indices
from isogrove.series.constants import ViewConstants
from isogrove.series.findings import Kind
from isogrove.series.forecaster import Forecaster
from isogrove.series.nearest import NearestPast
from isogrove.series.profile import SeasonalProfile
from isogrove.series.running import RunningScaler
from isogrove.series.stream import SeriesStream, Verdicts
from isogrove.series.windows import History, mean_before
from isogrove.storage import Field, Maybe, Part, Real, Whole

# The windows of the first cycle are all new, and are judged in a row of their own so that they do
# not set the scale for the rest.
_ERROR, _LEVEL, _VOLATILITY, _SHAPE, _FIRST_SHAPE = range(5)
_NAMES = np.array([Kind.SPIKE, Kind.LEVEL_SHIFT, Kind.NOISIER, Kind.SHAPE], np.int8)


class Views(SeriesStream):
    """The state of ``SeriesDetector`` part of the way through a series.

    ``points`` counts the points so far, and ``forecasts`` those that had a forecast, of which the
    last came at ``tick``.
    """

    saved_state: ClassVar = {
        "constants": Part(ViewConstants),
        "forecaster": Part(Forecaster, reach="reach"),
        "seasonal_profile": Field("profile", Maybe(Part(SeasonalProfile))),
        "value_history": Field("raw", Part(History)),
        "adjusted_history": Field("adjusted", Part(History)),
        "error_history": Field("errors", Part(History)),
        "nearest": Part(NearestPast),
        "scaler": Field("running", Part(RunningScaler, streams=5, blocks="blocks")),
        "points": Whole(),
        "forecasts": Whole(),
        "tick": Whole(),
        "last_error": Real(),
    }

    def __init__(
        self, forecaster: Forecaster, season: int | None, constants: ViewConstants
    ) -> None:
        self.forecaster, self.constants = forecaster, constants
        self.profile = SeasonalProfile(season) if season else None
        self.raw, self.adjusted, self.errors = History(), History(), History()
        self.nearest = NearestPast(constants)
        self.running = RunningScaler([1, *[constants.window] * 4], constants)
        self.points = self.forecasts = self.tick = 0
        self.last_error = 0.0

    def rewound(self) -> Self:
        """Return the same method before a series' first point."""
        season = self.profile.season if self.profile else None
        return type(self)(self.forecaster, season, self.constants)

    def _sizes(self) -> dict[str, int]:
        constants, season = self.constants, self.profile.season if self.profile else 0
        blocks = constants.memory // constants.block
        return {"reach": constants.reach, "blocks": blocks, "season": season}

    def _feed(self, values: Floats, ticks: Indices, cut: float) -> Verdicts:
        count, constants = len(values), self.constants
        table, expected = np.full((5, count), np.nan), np.full(count, np.nan)
        history = self.raw.feed(values, constants)
        self._look_back(values, history, table)
        if self.profile is None:
            expected, table[_ERROR], table[_LEVEL] = self._forecast_errors(values, ticks, history)
        else:
            seasonal = self.profile.feed(values, ticks, constants.cycles)
            known = (~np.isnan(seasonal)).nonzero()[0]
            if len(known):
                adjusted = (values - seasonal)[known]
                misses = self._forecast_errors(
                    adjusted, ticks[known], self.adjusted.feed(adjusted, constants)
                )
                expected[known], table[_ERROR, known], table[_LEVEL, known] = misses
                expected += seasonal
        views = self.running.feed(table, constants)
        views[_SHAPE] = np.maximum(views[_SHAPE] + views[_FIRST_SHAPE], 0) / constants.shape_divisor
        views = views[:_FIRST_SHAPE]
        scores = constants.knee * np.sqrt(np.log1p((views / constants.knee) ** 2).sum(axis=0))
        kinds = self._kinds(views) if np.count_nonzero(scores > cut) else np.zeros(count, np.int8)
        self.last_error = views.item(_ERROR, -1)
        return scores, expected, kinds

    def _look_back(self, values: Floats, history: Floats, table: Floats) -> None:
        """Fill in the volatility and shape rows.

        A window's features are the point, two means that end with it, and the mean step.
        """
        window, reach, memory = self.constants.window, self.constants.reach, self.constants.memory
        steps = mean_before(np.abs(history[1:] - history[:-1]), window, reach - 1)
        means = ((n * mean_before(history, n, reach) + values) / (n + 1) for n in (window, reach))
        distances = self.nearest.feed(np.array([values, *means, steps]).T, self.constants)
        table[_VOLATILITY], table[_SHAPE] = np.log(steps + self.constants.smallest_step), distances
        cycle = reach + self.profile.season if self.profile else 0
        if self.points < max(memory, cycle):
            age = self.points + np.arange(len(values))
            # Neighbours come nearer as the memory fills, by the root of the number of dimensions.
            table[_SHAPE] *= np.sqrt(np.sqrt(np.minimum(age / memory, 1)))
            if self.points < max(cycle, 2 * window):
                # The first windows reach back before the series, and have nothing to be near to.
                table[_VOLATILITY, age < window] = table[_SHAPE, age < 2 * window] = np.nan
                table[_FIRST_SHAPE, age < cycle] = table[_SHAPE, age < cycle]
                table[_SHAPE, age < cycle] = np.nan
        self.points += len(values)

    def _forecast_errors(
        self, values: Floats, ticks: Indices, history: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Return the forecasts of a stream with no season, and its error and level rows."""
        forecasts = self.forecaster.forecast(history)
        before = self.tick if self.forecasts else ticks[0]
        missed = np.maximum(ticks - np.concatenate([[before], ticks[:-1]]) - 1, 0)
        errors = (values - forecasts) / np.sqrt(1 + self.forecaster.growth * missed)
        window, reach = self.constants.window, self.constants.reach
        level = mean_before(self.errors.feed(errors, self.constants), window, reach)
        level[: max(window - self.forecasts, 0)] = np.nan
        self.tick, self.forecasts = ticks.item(-1), self.forecasts + len(values)
        return forecasts, errors, level

    def _kinds(self, views: Floats) -> NDArray[np.int8]:
        """Every anomaly is a new shape, so that name is kept for those that have no plainer one."""
        error, level, volatility, shape = views
        clear = self.constants.clear
        previous = np.append(self.last_error, error[:-1])
        again = (previous * np.sign(error) > clear) & (np.abs(error) > clear)
        loudest = np.abs([error, level, volatility, np.minimum(shape, clear)]).argmax(axis=0)
        kinds: NDArray[np.int8] = _NAMES[loudest]
        kinds[(kinds == Kind.SPIKE) & (volatility > clear)] = Kind.NOISIER
        kinds[(kinds == Kind.NOISIER) & (volatility < 0)] = Kind.QUIETER
        kinds[again] = Kind.LEVEL_SHIFT
        return kinds
