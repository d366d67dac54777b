"""The recent past of a stream, and means over it.

Every result depends on its own window alone. So a series gives the same scores however it is cut
into calls, and one huge value leaves no rounding error behind it.
"""

import functools
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.series.constants import ViewConstants
from isogrove.storage import Array, Saved


class History(Saved):
    """The points before each point, with lone spikes taken out so that they do not echo."""

    saved_state: ClassVar = {"tail": Array(None)}

    def __init__(self) -> None:
        self.tail = np.empty(0)

    def feed(self, values: Floats, constants: ViewConstants) -> Floats:
        """Return the ``reach`` points before the first value, and on to the last but one."""
        width = constants.spike_window
        keep = constants.reach + width + 1
        joined = np.concatenate([self.tail if len(self.tail) else np.full(keep, values[0]), values])
        self.tail = joined[-keep:].copy()
        steps = np.abs(joined[1:-2] - joined[:-3])
        limit = np.correlate(steps, constants.spike_steps * _equal_weights(width))
        near = joined[width:]
        before, point, after = near[:-2], near[1:-1], near[2:]
        low, high = np.minimum(before, after), np.maximum(before, after)
        median = np.minimum(np.maximum(point, low), high)
        return np.where(np.abs(point - median) > limit, median, point)


def moving_mean(values: Floats, width: int) -> Floats:
    """Return the mean of each run of ``width`` values, for a short ``width``."""
    return np.correlate(values, _equal_weights(width))


def mean_before(history: Floats, width: int, reach: int) -> Floats:
    """Return the mean of the ``width`` points before each point, from its ``History``."""
    return moving_mean(history[reach - width :], width)


@functools.lru_cache(maxsize=16)
def _equal_weights(width: int) -> Floats:
    return np.full(width, 1 / width)
