"""A training series with its anomalies taken out, so that they do not steer a fit."""

import numpy as np
from scipy.ndimage import median_filter

from isogrove._types import Floats, Indices

# In deviations of a step: the distance of a spike from its neighbours, and the size of a shift.
# Removing a shift also removes one real step, so only large shifts are removed.
_SPIKE, _SHIFT = 4, 12


def cleaned(grid: Floats, season: int | None) -> Floats:
    """Return evenly spaced values with NaN for spikes, and large level shifts closed."""
    present = np.flatnonzero(~np.isnan(grid))
    values = grid[present]
    step = np.quantile(np.abs(np.diff(values)), 0.9, method="lower") / 1.645
    if not step:
        return grid
    away = values - median_filter(values, 7, mode="mirror")
    kept = _unusual_part(away, present, season) <= _SPIKE * step
    present, values = present[kept], values[kept]
    steps = np.diff(values, prepend=values[0])
    shifts = _unusual_part(steps / np.diff(present, prepend=-1), present, season) > _SHIFT * step
    if shifts.any():
        closed = np.where(shifts, 0, steps).cumsum()
        values = closed + np.quantile(values - closed, 0.5, method="lower")
    return _placed(values, present)


def by_cycle(grid: Floats, season: int) -> Floats:
    """Return one cycle a row, with NaN after the last value."""
    return np.pad(grid, (0, -len(grid) % season), constant_values=np.nan).reshape(-1, season)


def _unusual_part(values: Floats, indices: Indices, season: int | None) -> Floats:
    """Each value's size, or its distance from the usual cycle, where a daily peak is no spike."""
    if not season:
        return np.abs(values)
    table = by_cycle(_placed(values, indices), season)
    table[:, np.isnan(table).all(axis=0)] = 0  # NumPy warns of a place with no value
    usual = np.nanmedian(table, axis=0)[indices % season]
    sizes: Floats = np.minimum(np.abs(values - usual), np.abs(values))
    return sizes


def _placed(values: Floats, indices: Indices) -> Floats:
    grid = np.full(indices[-1] + 1, np.nan)
    grid[indices] = values
    return grid
