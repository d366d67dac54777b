"""How far a sensor's recent mean lies from the level that it held in training.

A fault that shifts a steady level for good soon looks ordinary to windows that are compared with
the rest of the series. This measure looks at training alone, and so stays high.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from isogrove._types import Floats

_WINDOW, _BLOCKS = 25, 8
# A shift of nine deviations scores 9.8, which is about the default cut for a frame of sensors.
_WEIGHT, _DEVIATIONS = 13.0, 8.0
# Chance correlates the means of eight blocks with time this well in one series of 400.
_TREND = 0.9


def level_scores(values: Floats, training: int) -> Floats:
    """Score one column, whose first ``training`` values show what is usual."""
    known, scores = ~np.isnan(values), np.zeros(len(values))
    if (count := int(np.count_nonzero(known[:training]))) >= 3 * _WINDOW:
        scores[known] = _without_gaps(values[known], count)
    return scores


def _without_gaps(values: Floats, training: int) -> Floats:
    usual = values[:training]
    away: Floats = values - usual.mean()
    # One wild value is a spike, not a shift; nor may it spoil the running sum.
    reach = 3 * (np.ptp(usual) + 0.01)
    uniform_filter1d(away.clip(-reach, reach, out=away), _WINDOW, output=away, mode="constant")
    deviation = away[:training].std() + 0.01

    blocks = usual[: training - training % _BLOCKS].reshape(_BLOCKS, -1).mean(axis=1)
    blocks, times = blocks - blocks.mean(), np.arange(_BLOCKS) - (_BLOCKS - 1) / 2
    rise, slow = blocks @ times, blocks @ blocks
    # The more of a sensor's variance is slow drift, the less its level means.
    steadiness = max(1 - slow / _BLOCKS / (usual.var() + 1e-12), 0) ** 2
    np.abs(away, out=away)
    if rise**2 > _TREND**2 * slow * (times @ times):
        slope = abs(rise) / (times @ times) * _BLOCKS / training
        away -= np.linspace(0, slope * len(away), len(away))
        away.clip(0, out=away)
    away *= steadiness / deviation / _DEVIATIONS
    np.log1p(away, out=away)
    away *= _WEIGHT
    return away
