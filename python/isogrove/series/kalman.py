"""A Kalman filter for an ARIMA model, which keeps flagged values out of its state.

The model is in innovations form: y = state[0] + shock, and the state moves on by
state[i] = ar[i] y + ma[i] shock + state[i + 1]. Once enough points in a row have been seen the
state is known exactly, and a step costs a few multiplications. A gap, a flagged value or a level
shift makes it uncertain. Its covariance is kept in square-root form: as columns whose outer
products sum to it.

With a season, each place in the cycle has its own mean shock, a random walk from cycle to cycle.
That is the seasonal (0, 1, 1) model, at a cost that does not grow with the season's length. The
covariance between those means and the state is left out.
"""

import functools
import math
from bisect import bisect_left
from typing import ClassVar, Self

import numpy as np
import scipy

from isogrove._checks import check_count
from isogrove._types import Floats, Indices
from isogrove.errors import InputError, Option
from isogrove.series.constants import FilterConstants
from isogrove.series.findings import Kind
from isogrove.series.stream import FLOOR, SeriesStream, Verdicts
from isogrove.storage import List, Maybe, Part, Real, Saved, Tuple, Whole

_LARGEST_ORDER = {"p": 24, "d": 2, "q": 24}
# The covariance factor is made square again once it has this many columns too many.
_SPARE_COLUMNS = 3
# A compiled call pays for itself from the first length, and is wasted past the next flagged point.
_SHORTEST_RUN, _LONGEST_RUN = 16, 384


def check_order(order: object) -> tuple[int, int, int]:
    """Return ``order`` if it is a (p, d, q) within the limits."""
    if not isinstance(order, tuple | list | np.ndarray) or len(order) != 3:
        raise InputError(Option("order"), f" must be three whole numbers (p, d, q); got {order!r}")
    p, d, q = (
        check_count(f"{name} in order", value, 0, most)
        for (name, most), value in zip(_LARGEST_ORDER.items(), order, strict=True)
    )
    return p, d, q


@functools.lru_cache(maxsize=8)
def _polynomials(ar: tuple[float, ...], ma: tuple[float, ...]) -> tuple[Floats, Floats]:
    return np.array([1.0, *(-a for a in ar)]), np.array([1.0, *ma])


class Arima(Saved):
    """A fitted model. ``ar`` and ``ma`` are those of the differenced series.

    ``drift`` is the mean step, and ``seasonal_noise`` the variance that a seasonal mean gains in
    each cycle.
    """

    saved_state: ClassVar = {
        "ar": List(Real()),
        "differences": Whole(),
        "ma": List(Real()),
        "mean": Real(),
        "drift": Real(),
        "sigma": Real(FLOOR),
        "seasonal_noise": Real(0),
    }

    def __init__(self, ar: list[float], differences: int, ma: list[float]) -> None:
        self.ar, self.differences, self.ma = ar, differences, ma
        self.mean = self.drift = self.seasonal_noise = 0.0
        self.sigma = 1.0

    @property
    def order(self) -> tuple[int, int, int]:
        """The (p, d, q)."""
        return len(self.ar), self.differences, len(self.ma)

    def integrated(self) -> tuple[list[float], list[float]]:
        """Return ``ar`` and ``ma`` for the series before differencing, padded to one length."""
        ar, ma = np.array([1, *(-c for c in self.ar)]), np.array([1, *self.ma])
        for _ in range(max(self.differences, 1)):
            ar = np.convolve(ar, [1, -1])
        if not self.differences:
            # A unit root on both sides changes no forecast, and gives the state a level to shift.
            ma = np.convolve(ma, [1, -1])
        size = max(len(ar), len(ma))
        ar, ma = (np.pad(part, (0, size - len(part)))[1:] for part in (ar, ma))
        return (-ar).tolist(), ma.tolist()

    def _check_loaded(self) -> None:
        check_order(self.order)


class Kalman(SeriesStream):
    """The state of ``ARIMADetector`` part of the way through a series.

    ``burn_in`` counts the points still needed before the first forecast. ``first_cycle`` collects
    ticks and values until a whole cycle is known, and is None from then on.
    """

    saved_state: ClassVar = {
        "constants": Part(FilterConstants),
        "model": Part(Arima),
        "state": List(Real(), "states"),
        "covariance_factor": List(List(Real(), "states")),
        "origin": Real(),
        "first_tick": Whole(),
        "tick": Whole(),
        "burn_in": Whole(),
        "consecutive_flags": Whole(),
        "first_cycle": Maybe(List(Tuple(Whole(), Real()))),
        "seasonal_means": List(Real(), "season"),
        "seasonal_variances": List(Real(0), "season"),
        "seasonal_flags": List(Whole(), "season"),
    }

    def __init__(self, model: Arima, season: int | None, constants: FilterConstants) -> None:
        self.model, self.constants = model, constants
        self.first_cycle: list[tuple[int, float]] | None = [] if season else None
        self.seasonal_means = [0.0] * (season or 0)
        self.seasonal_variances = [1.0] * (season or 0)
        self.seasonal_flags = [0] * (season or 0)
        self.tick: int | None = None
        self.state: list[float]
        self._start_up(0.0, 0)

    @functools.cached_property
    def ar(self) -> list[float]:
        """The weight of a value in each entry of the next state."""
        return self.model.integrated()[0]

    @functools.cached_property
    def ma(self) -> list[float]:
        """The weight of a shock in each entry of the next state."""
        return self.model.integrated()[1]

    def rewound(self) -> Self:
        """Return the same model before a series' first point."""
        return type(self)(self.model, len(self.seasonal_means), self.constants)

    def _check_loaded(self) -> None:
        if len(self.covariance_factor) > len(self.ar) + _SPARE_COLUMNS:
            raise ValueError("the covariance factor has too many columns")

    def _sizes(self) -> dict[str, int]:
        return {"states": len(self.ar)}

    def step(self, value: float, tick: int, cut: float) -> tuple[float, float, int]:
        """Judge and take in one point."""
        if tick - 1 != self.tick:
            self._cross_gap(value, tick)
        sigma, base = self.model.sigma, self.origin + self.model.drift * (tick - self.first_tick)
        score, forecast, kind = self._judge(value, (value - base) / sigma, tick, cut)
        self.tick = tick
        return score, base + sigma * forecast, kind

    def _feed(self, values: Floats, ticks: Indices, cut: float) -> Verdicts:
        count, at = len(values), 0
        scores, forecasts, kinds = np.empty(count), np.empty(count), np.zeros(count, np.int8)
        runs = count >= _SHORTEST_RUN and not self.seasonal_means
        breaks = [*(np.flatnonzero(np.diff(ticks) != 1) + 1).tolist(), count] if runs else []
        while at < count:
            tick = ticks.item(at)
            scores[at], forecasts[at], kinds[at] = self.step(values.item(at), tick, cut)
            at += 1
            if runs and not (self.covariance_factor or self.consecutive_flags or self.burn_in):
                end = min(at + _LONGEST_RUN, breaks[bisect_left(breaks, at)])
                if end - at >= _SHORTEST_RUN:
                    at += self._run(values[at:end], tick + 1, cut, scores[at:], forecasts[at:])
        return scores, forecasts, kinds

    def _run(self, values: Floats, tick: int, cut: float, scores: Floats, forecasts: Floats) -> int:
        """Take points up to the next flagged one in compiled code, and return how many.

        ``lfilter`` does the sums of ``_observe`` in the same order, so the bits are the same.
        """
        sigma, drift, since = self.model.sigma, self.model.drift, tick - self.first_tick
        base = self.origin + (drift * np.arange(since, since + len(values)) if drift else 0.0)
        y = (values - base) / sigma
        errors = self._shocks(y, self.state)[0]
        sizes = np.abs(errors)
        count = int((sizes > cut).argmax())
        if sizes.item(count) <= cut:
            count = len(y)
        scores[:count], forecasts[:count] = sizes[:count], (values - sigma * errors)[:count]
        # The state remembers no more points than it has entries.
        for at in range(max(count - len(self.state), 0), count):
            self._observe(y.item(at), 0.0, 1.0, errors.item(at))
        self.tick = tick + count - 1
        return count

    def _shocks(self, y: Floats, state: list[float]) -> tuple[Floats, Floats]:
        """Run the filter from a known state, taking in every value; also return its last state."""
        ar, ma = _polynomials(tuple(self.ar), tuple(self.ma))
        shocks, end = scipy.signal.lfilter(ar, ma, y, zi=np.negative(state))
        return shocks, -end

    def _start_up(self, value: float, tick: int) -> None:
        model, size = self.model, len(self.ar)
        anchored = not model.differences and not self.seasonal_means
        self.origin, self.first_tick = model.mean if anchored else value, tick
        self.state = [0.0] * size
        if self.first_cycle:
            self.first_cycle = []
        # Without differencing, all of the state but the level is unknown.
        factor = np.eye(size) if model.differences else (np.eye(size) - np.eye(size, k=1))[:-1]
        self.covariance_factor: list[list[float]] = (self.constants.diffuse * factor).tolist()
        self.burn_in, self.consecutive_flags = len(factor), 0
        if self.seasonal_means and not model.differences:
            self._shift_level(0.0)
            self.burn_in += 1

    def _cross_gap(self, value: float, tick: int) -> None:
        if self.tick is None or tick - self.tick - 1 > self.constants.longest_gap:
            self._start_up(value, tick)
            return
        if self.first_cycle is None:
            for missing in range(self.tick + 1, tick):
                self._predict(*self._shock(missing))

    def _gather(self, cycle: list[tuple[int, float]], tick: int, y: float) -> None:
        """Collect the first cycle. Once it is whole, start as if it had always been repeating."""
        cycle.append((tick, y))
        season = len(self.seasonal_means)
        if tick - cycle[0][0] < season:
            return
        ticks, values = zip(*cycle, strict=True)
        span = np.arange(tick - season, tick + 1)
        whole = np.interp(span, ticks, values)
        rise = whole[-1] - whole[0] if self.model.differences else 0.0
        cycles, places = np.divmod(np.arange(-self.constants.warm_up, season), season)
        shocks, state = self._shocks(whole[1:][places] + rise * cycles, [0.0] * len(self.ar))
        self.state = state.tolist()
        # A value that was filled in spoils the shocks that look back at it.
        filled = np.convolve(~np.isin(span, ticks), np.ones(len(self.ar) + 1))[1 : season + 1] > 0
        self.seasonal_means = np.roll(shocks[-season:], tick + 1).tolist()
        self.seasonal_variances = np.roll(
            np.where(filled, self.constants.diffuse**2, 1.0), tick + 1
        ).tolist()
        self.covariance_factor, self.burn_in, self.first_cycle = [], 0, None

    def _shock(self, tick: int) -> tuple[float, float]:
        """The mean and the variance of the shock at this tick."""
        if not self.seasonal_means:
            return 0.0, 1.0
        place = tick % len(self.seasonal_means)
        self.seasonal_variances[place] += self.model.seasonal_noise
        return self.seasonal_means[place], 1 + self.seasonal_variances[place]

    def _judge(self, value: float, y: float, tick: int, cut: float) -> tuple[float, float, int]:
        """Return one point's score, forecast and kind, in any state."""
        if self.first_cycle is not None:
            self._gather(self.first_cycle, tick, y)
            return 0.0, math.nan, Kind.SPIKE
        seasonal, noise = self._shock(tick)
        forecast = self.state[0] + seasonal
        error, variance = y - forecast, noise
        for column in self.covariance_factor:
            variance += column[0] * column[0]
        score, kind = abs(error) / math.sqrt(variance), Kind.SPIKE
        if self.burn_in or noise >= self.constants.diffuse**2:
            self.burn_in = max(self.burn_in - 1, 0)
            score, forecast = 0.0, math.nan
        if score <= cut:
            self.consecutive_flags = 0
            if self.seasonal_means:
                self._update_seasonal(tick % len(self.seasonal_means), error, variance)
            self._observe(y, seasonal, noise, error)
            return score, forecast, kind
        self.consecutive_flags += 1
        if self.seasonal_means:
            self._flag_seasonal(tick % len(self.seasonal_means))
        if self.consecutive_flags > 1:
            kind = Kind.LEVEL_SHIFT
        if self.consecutive_flags < self.constants.patience:
            self._predict(seasonal, noise)
        elif abs(error) > self.constants.largest_shift:
            self._start_up(value, tick)
            self.origin = value
            self._shift_level(0.0)
            self._observe(0.0, seasonal, noise, -seasonal)
        else:
            self.consecutive_flags = 0
            self._shift_level(error)
            self._observe(y, seasonal, noise, 0.0)
        return score, forecast, kind

    def _update_seasonal(self, place: int, error: float, variance: float) -> None:
        gain = self.seasonal_variances[place] / variance
        self.seasonal_means[place] += gain * error
        self.seasonal_variances[place] *= 1 - gain
        self.seasonal_flags[place] = 0

    def _flag_seasonal(self, place: int) -> None:
        self.seasonal_flags[place] += 1
        if self.seasonal_flags[place] >= self.constants.patience:
            self.seasonal_variances[place] = self.constants.diffuse**2

    def _shift_level(self, shift: float) -> None:
        """Move the level, and mark it as unknown so that the next points refine it."""
        level = np.cumsum([1.0, *(-a for a in self.ar[:-1])])
        self.state = (self.state + shift * level).tolist()
        self._add_covariance((self.constants.diffuse * level).tolist())

    def _moved(self, vector: list[float]) -> list[float]:
        head = vector[0]
        return [a * head + s for a, s in zip(self.ar, [*vector[1:], 0.0], strict=True)]

    def _impact(self, shock: float) -> list[float]:
        return [(a + m) * shock for a, m in zip(self.ar, self.ma, strict=True)]

    def _advanced(self, seasonal: float) -> list[float]:
        """The state one step on, given only the mean of the shock."""
        moved = self._moved(self.state)
        return (
            [s + i for s, i in zip(moved, self._impact(seasonal), strict=True)]
            if seasonal
            else moved
        )

    def _predict(self, seasonal: float, noise: float) -> None:
        """Move on one step with no value."""
        self.state, self.covariance_factor = (
            self._advanced(seasonal),
            list(map(self._moved, self.covariance_factor)),
        )
        self._add_covariance(self._impact(math.sqrt(noise)))

    def _add_covariance(self, column: list[float]) -> None:
        self.covariance_factor.append(column)
        if len(self.covariance_factor) > len(column) + _SPARE_COLUMNS:
            self.covariance_factor = np.asarray(
                np.linalg.qr(self.covariance_factor, mode="r")
            ).tolist()

    def _observe(self, y: float, seasonal: float, noise: float, error: float) -> None:
        """Move on one step with a value. Rotations gather each column's share of the gain."""
        if not self.covariance_factor:
            state, shock = self.state, seasonal + error
            self.state = [
                s + a * y + m * shock
                for a, m, s in zip(self.ar, self.ma, [*state[1:], 0.0], strict=True)
            ]
            return
        deviation = math.sqrt(noise)
        gain, factor = self._impact(deviation), []
        for column in self.covariance_factor:
            head, moved = column[0], self._moved(column)
            total = math.hypot(deviation, head)
            cos, sin, deviation = deviation / total, head / total, total
            column = []
            for at, m in enumerate(moved):
                column.append(cos * m - sin * gain[at])
                gain[at] = cos * gain[at] + sin * m
            if math.hypot(*column) > self.constants.negligible:
                factor.append(column)
        step = error / deviation
        self.state = [s + g * step for s, g in zip(self._advanced(seasonal), gain, strict=True)]
        self.covariance_factor = factor
