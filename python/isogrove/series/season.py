"""Finding the length of a series' season."""

import numpy as np
from scipy import fft

from isogrove._types import Floats, Indices
from isogrove.series.clock import on_grid
from isogrove.series.stream import FLOOR

# A week of one-minute data fits.
LONGEST_SEASON = 16_384
# A cycle must account for this share of the variation, or it is not worth the noise of its profile.
_WEAKEST = 0.2
# Standard errors that a dip must pass, enough for the many lags that are tried.
_CERTAIN = 4.0


def find_season(values: Floats, ticks: Indices) -> int | None:
    """Return the shortest lag at which the series comes back to itself, if there is one."""
    grid = on_grid(values, ticks, 2 * LONGEST_SEASON)
    # A season on top of a wandering level may show only in the steps.
    for series in (grid, np.diff(grid)):
        present = ~np.isnan(series)
        if np.count_nonzero(present) < 12:
            continue
        indices = np.flatnonzero(present)
        level = _without_glitches(series[present])
        rest = level - np.polyval(np.polyfit(indices, level, 1), indices)
        size = rest.std()
        if size > FLOOR * np.abs(level).max() and (lag := _return_lag(rest / size, indices)):
            return _sharpen(rest / size, indices, lag)
    return None


def _without_glitches(values: Floats) -> Floats:
    """Pull in the few furthest values, but keep a peak that comes once in a long cycle."""
    values = np.clip(values, *np.quantile(values, [0.002, 0.998], method="nearest"))
    values = np.clip(values, *np.sort(values)[[1, -2]])
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    reach = 3 * (high - low) or np.inf
    return np.clip(values, low - reach, high + reach)


def _return_lag(values: Floats, indices: Indices) -> int | None:
    """The first deep dip in the variance of the difference between points a lag apart."""
    length = int(indices[-1]) + 1
    longest = length // 2
    size = fft.next_fast_len(length + longest + 1, real=True)
    rows = np.zeros((3, size))
    rows[:, indices] = np.ones(len(values)), values, values**2
    ones, plain, squared = fft.rfft(rows)
    spectra = [ones * ones.conj(), plain * plain.conj(), squared * squared.conj()]
    spectra += [2 * (squared * ones.conj()).real, 2j * (plain * ones.conj()).imag]
    pairs, products, evidence, squares, rise = fft.irfft(spectra, size)[:, 1 : longest + 1]
    pairs, unrelated = np.maximum(pairs, 1), 2 * values.var()
    distance = np.maximum((squares - 2 * products) / pairs - (rise / pairs) ** 2, 0)
    distance[pairs < 5] = unrelated
    lags = np.arange(1, longest + 1)
    so_far = np.maximum(np.cumsum(distance) / lags, 1e-12 * unrelated)
    depth = 1 - distance / np.minimum(so_far, unrelated)
    # Bartlett's formula: points that resemble their neighbours are fewer independent ones.
    alike = 1 - distance / unrelated
    noise = np.sqrt(2 * (1 + np.sum(alike[: (alike <= 0).argmax()] ** 2)) / pairs)
    clear = depth > np.maximum(_WEAKEST, np.tanh(_CERTAIN * noise))
    # Two cycles are enough if they match as closely as neighbours do, which wandering never does.
    clear |= (depth > 0.7) & (distance < 1.25 * so_far[lags // 16]) & (pairs >= 20)
    # Two bursts that happen to lie a lag apart are no season: many pairs must agree.
    clear &= products > 3 * np.sqrt(np.abs(evidence))
    if not clear.any():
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
