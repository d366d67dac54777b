"""Finding the length of a series' season."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from isogrove._types import Flags, Floats, Indices
from isogrove.series.clock import on_grid

# Differences below this, in units of the training scale, are rounding error.
FLOOR = 1e-9
# A week of one-minute data fits.
LONGEST_SEASON = 16_384
# A cycle must explain this share of the variance, or estimating it would only add noise.
_WEAKEST = 0.2
# The depth of a significant dip, in standard errors. It is high because many lags are tried.
_CERTAIN = 4.0
# A day and a week at the usual sampling intervals, and a year in days.
_DAYS = np.array([24, 48, 96, 144, 288, 480, 720, 1440, 2880, 5760, 8640])
_CALENDAR = np.concatenate([_DAYS, 7 * _DAYS, [365]])


class _Variogram(NamedTuple):
    """For each lag from 0: the variance of the difference between points that far apart."""

    distance: Floats
    pairs: Floats
    # Whether many pairs agree. Two bursts that happen to lie a lag apart are no season.
    agreed: Flags


def find_season(values: Floats, ticks: Indices) -> int | None:
    """Return the lag at which the series comes back to itself, if there is one."""
    grid = on_grid(values, ticks, 2 * LONGEST_SEASON)
    # A season on top of a wandering level may show only in the steps.
    for series in (grid, np.diff(grid)):
        indices = np.flatnonzero(~np.isnan(series))
        if len(indices) < 12:
            continue
        level = _without_glitches(series[indices])
        time, rest = indices - indices.mean(), level - level.mean()
        rest -= time * (time @ rest / (time @ time))
        if (size := rest.std()) <= FLOOR * np.abs(level).max():
            continue
        rest /= size
        variogram = _variogram(rest, indices)
        if lag := _return_lag(variogram):
            lag = _on_calendar(variogram, _sharpen(rest, indices, lag))
            return 7 * lag if _has_week(variogram, lag) else lag
    return None


def _without_glitches(values: Floats) -> Floats:
    """Pull in the few furthest values, but keep a peak that comes once a day in 5-minute data."""
    ordered = np.sort(values)
    few, more = (max(round(share * (len(values) - 1)), 1) for share in (0.0033, 0.02))
    low, high = ordered[more], ordered[-1 - more]
    reach = 3 * (high - low) or np.inf
    return np.clip(values, max(ordered[few], low - reach), min(ordered[-1 - few], high + reach))


def _variogram(values: Floats, indices: Indices) -> _Variogram:
    """Measure values of variance 1, at lags up to half their span."""
    length = int(indices[-1]) + 1
    longest = length // 2
    size = fft.next_fast_len(length + longest + 1, real=True)
    rows = np.zeros((3, size))
    rows[:, indices] = np.ones(len(values)), values, values**2
    ones, plain, squared = fft.rfft(rows)
    spectra = [ones * ones.conj(), plain * plain.conj(), squared * squared.conj()]
    spectra += [2 * (squared * ones.conj()).real, 2j * (plain * ones.conj()).imag]
    pairs, products, evidence, squares, rise = fft.irfft(spectra, size)[:, : longest + 1]
    pairs = np.maximum(pairs, 1)
    distance = np.maximum((squares - 2 * products) / pairs - (rise / pairs) ** 2, 0)
    distance[pairs < 5] = 2
    return _Variogram(distance, pairs, products > 3 * np.sqrt(np.abs(evidence)))


def _return_lag(variogram: _Variogram) -> int | None:
    """The first deep dip in the variogram. Unrelated points are at a distance of 2."""
    distance, pairs, agreed = variogram.distance[1:], variogram.pairs[1:], variogram.agreed[1:]
    lags = np.arange(1, len(distance) + 1)
    so_far = np.maximum(np.cumsum(distance) / lags, 1e-12)
    depth = 1 - distance / np.minimum(so_far, 2)
    # Bartlett's formula: points that resemble their neighbours are fewer independent ones.
    alike = 1 - distance / 2
    noise = np.sqrt(2 * (1 + np.sum(alike[: (alike <= 0).argmax()] ** 2)) / pairs)
    clear = depth > np.maximum(_WEAKEST, np.tanh(_CERTAIN * noise))
    # Two cycles are enough if they match as closely as neighbours do, which wandering never does.
    clear |= (depth > 0.7) & (distance < 1.25 * so_far[lags // 16]) & (pairs >= 20)
    if not (clear := clear & agreed).any():
        return None
    best = int(np.where(clear, depth, 0).argmax())
    # Multiples of the season dip as deep as the season does.
    first = int((clear & (depth >= 0.9 * depth[best] - 2 / np.sqrt(pairs[best]))).argmax())
    return first + int(distance[first : first + first // 3 + 1].argmin()) + 1


def _sharpen(values: Floats, indices: Indices, lag: int) -> int:
    """A smooth season has a flat dip; take the nearby length whose harmonics hold most power."""
    if indices[-1] < 4 * lag:  # too few cycles to tell harmonics from a trend
        return lag
    reach = min(lag // 12, 24)
    lengths = np.arange(lag - reach, min(lag + reach, LONGEST_SEASON) + 1)
    # A harmonic counts only for what it has beyond the noise, of which a longer cycle has more.
    noise = 4 * np.diff(values).var() / 2 * len(values)
    power = []
    for length in lengths:
        harmonics = abs(fft.rfft(np.bincount(indices % length, values, length))[1:]) ** 2
        power.append(np.maximum(harmonics - noise, 0).sum())
    return int(lengths[np.argmax(power)]) if max(power) > 0 else lag


def _is_closer(variogram: _Variogram, lag: int, other: int) -> bool:
    """Whether points are clearly more alike at ``lag`` than at ``other``."""
    margin = 1.05 + _CERTAIN / np.sqrt(variogram.pairs[lag])
    return bool(margin * variogram.distance[lag] + FLOOR < variogram.distance[other])


def _on_calendar(variogram: _Variogram, lag: int) -> int:
    """Round a length to a day or a week if it is near one and fits no better."""
    near = int(_CALENDAR[np.abs(_CALENDAR - lag).argmin()])
    longest = len(variogram.distance) - 1
    if abs(near - lag) > 0.04 * near or max(near, lag) > longest:
        return lag
    cycles = min(longest // max(near, lag), 7)  # a small error shows after several
    return lag if _is_closer(variogram, cycles * lag, cycles * near) else near


def _has_week(variogram: _Variogram, day: int) -> bool:
    """Whether a cycle is more like the seventh before it than like any between."""
    if day not in _DAYS or 7 * day >= len(variogram.distance):
        return False
    return all(_is_closer(variogram, 7 * day, days * day) for days in range(1, 7))
