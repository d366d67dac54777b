"""What a series detector found at each point, and the words for it."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats


class Kind(IntEnum):
    """The sort of anomaly that a point looks most like."""

    SPIKE = 0
    LEVEL_SHIFT = 1
    NOISIER = 2
    QUIETER = 3
    SHAPE = 4


_WORDS = (
    "spike",
    "level shift",
    "variance shift, noisier than usual",
    "variance shift, quieter than usual",
    "unusual shape",
)


@dataclass(frozen=True)
class Findings:
    """The result of ``inspect``: arrays with one entry for each point, in the input's order.

    Attributes
    ----------
    values, expected : ndarray
        The point, and its forecast from the points before it: NaN where there is none.
    anomaly_score, is_anomaly : ndarray
        As from the methods of the same names.
    kinds : ndarray
        A ``Kind`` for each point, which has a meaning only where the point is flagged.
    """

    values: Floats
    expected: Floats
    anomaly_score: Floats
    is_anomaly: Flags
    kinds: NDArray[np.int8]

    def reasons(self, name: str = "value") -> list[str]:
        """Say what is strange in each flagged point, calling it ``name``. Others get no text."""
        reasons = [""] * len(self.values)
        flagged = np.flatnonzero(self.is_anomaly)
        columns = (column[flagged].tolist() for column in (self.values, self.expected, self.kinds))
        for at, value, expected, kind in zip(flagged.tolist(), *columns, strict=True):
            reasons[at] = f"{name} = {_comparison(value, expected)}; {_WORDS[kind]}"
        return reasons


def _comparison(value: float, expected: float) -> str:
    if not math.isfinite(expected):
        return _show(value, 1.0)
    error = abs(value - expected)
    return f"{_show(value, error)}; expected {_show(expected, error)}"


def _show(number: float, error: float) -> str:
    """Keep the whole part, three digits at least, and enough to show two digits of ``error``."""
    if not 1e-15 < abs(number) < 1e15:
        return f"{number:.6g}"
    size = min(abs(number) / 10, error or math.inf)
    return f"{round(number, max(0, 1 - math.floor(math.log10(size)))):,.15g}"
