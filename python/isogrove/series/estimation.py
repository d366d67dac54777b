"""Estimating an ARIMA model: the choice of order, the season, and statsmodels' likelihood."""

import itertools
import warnings

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from isogrove._extras import needs
from isogrove._types import Floats
from isogrove.errors import InputError, Option
from isogrove.series.arima_model import Arima
from isogrove.series.cleaning import by_cycle

with needs("series"):
    from statsmodels.tsa.statespace.sarimax import SARIMAX
    from statsmodels.tsa.stattools import adfuller

_MOST_AR, _MOST_MA = 5, 2
# What a seasonal mean's variance may gain each cycle: from a fixed season to last cycle's alone.
_SEASONAL_NOISES = np.array([0, 0.01, 0.04, 0.16, 0.64, 2.56, 10.24])
# A moving-average root on the unit circle would make an error last for ever.
_LARGEST_ROOT = 0.98


def estimate(grid: Floats, order: tuple[int, int, int] | None, season: int | None) -> Arima:
    """Fit all but ``sigma`` to evenly spaced values, with NaN in the gaps."""
    present = np.flatnonzero(~np.isnan(grid))
    slope = float(np.polyfit(present, grid[present], 1)[0])
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # statsmodels warns of starting values and flat likelihoods, which do no harm here.
        warnings.simplefilter("ignore")
        differences = order[1] if order else _differences(grid, slope, season)
        drift = slope if differences == 1 else 0.0
        mean = 0.0 if differences else float(np.nanmean(grid))
        series = np.diff(grid - mean - drift * np.arange(len(grid)), differences)
        seasonal_noise = 0.0
        if season:
            series, seasonal_noise = _without_season(series, season)
        ar, ma = _arma(series, order and (order[0], order[2]))
    return Arima(ar, differences, ma, mean, drift, seasonal_noise)


def _differences(grid: Floats, slope: float, season: int | None) -> int:
    """Difference unless a unit root is rejected at 1%, since overdifferencing costs little."""
    if season:
        means = np.nanmean(by_cycle(grid - slope * np.arange(len(grid)), season), axis=0)
        grid = grid - np.resize(means, len(grid))
    values = grid[~np.isnan(grid)]
    for differences in (0, 1):
        steps = np.diff(values)
        # The test has no power on short series, so a second difference must also fit better.
        if steps.std() < 1e-9 or (differences and steps.var() > values.var() / 4):
            return differences or int(np.ptp(values) > 1e-9)
        if adfuller(values, int(len(values) ** (1 / 3)), autolag=None)[1] < 0.01:
            return differences
        values = steps
    return 2


def _without_season(series: Floats, season: int) -> tuple[Floats, float]:
    """Return the standardised errors of the seasonal part alone, at its likeliest noise."""
    table = by_cycle(series, season)
    errors = np.empty((len(_SEASONAL_NOISES), *table.shape))
    means = np.full((len(_SEASONAL_NOISES), season), np.nan)
    variances, costs = np.zeros_like(means), np.zeros(len(_SEASONAL_NOISES))
    for cycle, row in enumerate(table):
        variances += _SEASONAL_NOISES[:, None]
        error, total = row - means, variances + 1
        seen, new = ~np.isnan(error), np.isnan(means)
        errors[:, cycle] = error / np.sqrt(total)
        costs += (np.log(total) * seen).sum(axis=1)
        means = np.where(new, row, np.where(seen, means + variances / total * error, means))
        variances = np.where(new, 1, np.where(seen, variances / total, variances))
    candidates = errors.reshape(len(_SEASONAL_NOISES), -1)[:, season : len(series)]
    for at, candidate in enumerate(candidates):
        values = candidate[~np.isnan(candidate)]
        if len(values) >= 10:
            costs[at] += len(values) * np.log(np.mean(_long_ar_errors(values) ** 2) + 1e-30)
    # Prefer a fixed season, the simpler model, unless a changing one is clearly better.
    best = int(np.argmin(costs + 4 * (_SEASONAL_NOISES > 0)))
    return candidates[best], float(_SEASONAL_NOISES[best])


def _lags(values: Floats, count: int) -> Floats:
    """Rows of a value and the ``count`` before it, with zeros before the start."""
    return sliding_window_view(np.pad(values, (count, 0)), count + 1)[:, ::-1]


def _long_ar_errors(values: Floats) -> Floats:
    table = _lags(values, min(len(values) // 10, 24))
    gram = table.T @ table
    errors: Floats = values - table[:, 1:] @ np.linalg.lstsq(gram[1:, 1:], gram[1:, 0], None)[0]
    return errors


def _choose_order(values: Floats) -> tuple[int, int]:
    """Hannan and Rissanen's regressions on past values and past errors, ranked by BIC."""
    errors = _long_ar_errors(values)
    table = np.hstack([_lags(values, _MOST_AR), _lags(errors, _MOST_MA)[:, 1:]])[_MOST_AR:]
    gram, count = table.T @ table, len(table)

    def criterion(order: tuple[int, int]) -> float:
        used = [*range(1, order[0] + 1), *range(_MOST_AR + 1, _MOST_AR + 1 + order[1])]
        weights = np.linalg.lstsq(gram[np.ix_(used, used)], gram[used, 0], None)[0]
        left = max(gram[0, 0] - weights @ gram[used, 0], 1e-12 * gram[0, 0], 1e-30)
        return float(count * np.log(left) + len(used) * np.log(count))

    orders = itertools.product(range(_MOST_AR + 1), range(_MOST_MA + 1))
    return min((order for order in orders if 8 * sum(order) <= count), key=criterion)


def _arma(series: Floats, order: tuple[int, int] | None) -> tuple[list[float], list[float]]:
    values = series[~np.isnan(series)]
    if order and sum(order) and len(values) < 3 * sum(order):
        raise InputError(
            Option("order"),
            f" has {sum(order)} coefficients, but only {len(values)} points are left to fit them "
            "on; give three points for each, or a smaller order",
        )
    flat = len(values) < 3 or np.abs(values).max() < 1e-9
    if not flat:
        # A level shift leaves one huge difference, which would drown the others.
        limit = 6 * np.quantile(np.abs(values), 0.9) or np.inf
        series = np.where(np.abs(series) > limit, np.nan, series)
        values = series[~np.isnan(series)]
    p, q = order or ((0, 0) if flat or len(values) < 16 else _choose_order(values))
    if flat or not p + q:
        return [0.0] * p, [0.0] * q
    model = SARIMAX(series / np.abs(values).mean(), order=(p, 0, q), concentrate_scale=True)
    try:
        params = model.fit(disp=False, return_params=True)
    except np.linalg.LinAlgError:
        # The gradient search stepped onto a unit root, as it may on a series with no noise.
        params = model.fit(np.zeros(p + q), method="nm", disp=False, return_params=True)
    root = np.abs(np.roots([1, *params[p:]])).max(initial=_LARGEST_ROOT)
    ma = params[p:] * (_LARGEST_ROOT / root) ** np.arange(1, q + 1)
    return params[:p].tolist(), ma.tolist()
