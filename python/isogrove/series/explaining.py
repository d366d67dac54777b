"""For one column of a recorded series: what is usual at each point, and how a stretch differs."""

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats, Indices
from isogrove.series.findings import Kind

# The usual value is the median of this many points on each side, at the same phase of the season.
_EACH_SIDE = 3
_BLOCK = 65_536
# The band is this many deviations of normal noise, whose size passes 1.645 at one point in ten.
_BAND, _NINE_IN_TEN = 3.0, 1.645


def usual_values(
    values: Floats, ticks: Indices, strange: Flags, past: Floats, season: int
) -> Floats:
    """The median of the nearest other points that are not strange, at the same phase.

    Where the series has none, the training values ``past`` stand in, as if it followed them.
    """
    cycle = season or 1
    expected = _from_neighbours(np.where(strange, np.nan, values), ticks, cycle)
    if len(unknown := np.flatnonzero(np.isnan(expected))):
        past = past[-2 * _EACH_SIDE * max(cycle, 16) :]
        joined = np.append(past, np.full(len(unknown), np.nan))
        both = np.append(np.arange(-len(past), 0), ticks[unknown] - ticks[0])
        expected[unknown] = _from_neighbours(joined, both, cycle)[len(past) :]
    return expected


def band_of(misses: Floats, past: Floats, season: int) -> float:
    """How far a usual value may lie from the expected one; from training, if few errors exist."""
    if np.count_nonzero(~np.isnan(misses)) < len(past) // 4:
        misses = past - _from_neighbours(past, np.arange(len(past)), season or 1)
    sizes = np.abs(misses[~np.isnan(misses)])
    return float(_BAND / _NINE_IN_TEN * np.quantile(sizes, 0.9)) if len(sizes) else np.nan


def kinds_of(values: Floats, expected: Floats, strange: Flags, band: float) -> NDArray[np.int8]:
    """Name the kind of each run of strange points. Other points are called shapes."""
    kinds = np.full(len(values), Kind.SHAPE, np.int8)
    if not len(rows := np.flatnonzero(strange)):
        return kinds
    firsts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    lengths = np.diff(firsts, append=len(rows))

    def mean(of: Floats) -> Floats:
        return np.add.reduceat(of, firsts) / lengths

    misses = np.nan_to_num(values - expected)
    steps, miss_steps = (np.nan_to_num(np.diff(a, prepend=a[0])) for a in (values, misses))
    misses, noise = misses[rows], band / _BAND
    power, rough = mean(misses**2), mean(np.abs(miss_steps[rows]))
    still = (np.abs(steps) < noise / 3).astype(np.float64)
    tests = {
        Kind.SPIKE: 2 * np.maximum.reduceat(misses**2, firsts) > power * lengths,
        Kind.LEVEL_SHIFT: np.abs(mean(misses * np.abs(misses))) > 0.85 * power,
        Kind.NOISIER: (rough > 1.5 * noise) & (2 * rough**2 > power),
        Kind.QUIETER: mean(still[rows]) > still.mean() + 0.25,
    }
    kinds[rows] = np.repeat(np.select(list(tests.values()), list(tests), Kind.SHAPE), lengths)
    return kinds


def _from_neighbours(values: Floats, ticks: Indices, cycle: int) -> Floats:
    """For each point, the median of its nearest known neighbours in its phase; NaN if none."""
    phases = (ticks % cycle).astype(np.int16)
    order = np.argsort(phases, kind="stable")
    phases, known = phases[order], ~np.isnan(values[order])
    # Padding is of no phase, and so is never taken.
    pool = np.pad(values[order][known], _EACH_SIDE)
    pool_phases = np.pad(phases[known], _EACH_SIDE, constant_values=-1)
    after, sides = known.cumsum() + _EACH_SIDE, np.arange(_EACH_SIDE)
    found = np.empty(len(values))
    for first in range(0, len(values), _BLOCK):
        part = slice(first, first + _BLOCK)
        following = after[part, None]
        near = np.hstack([following + sides, following - known[part, None] - 1 - sides])
        same = pool_phases[near] == phases[part, None]
        ranked = np.sort(np.where(same, pool[near], np.nan), axis=1)
        rows, count = np.arange(len(ranked)), same.sum(axis=1)
        found[order[part]] = (ranked[rows, (count - 1) // 2] + ranked[rows, count // 2]) / 2
    return found
