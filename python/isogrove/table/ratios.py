"""Which columns are judged by ratio, as amounts, durations and byte counts should be.

On the ratio scale, ``sign(x) log(1 + |x| / knee)``, half the usual value is as far from it as
twice. Below its *knee* the scale is linear, so zero and negative values have their places too.
"""

import numpy as np

from isogrove._types import Floats
from isogrove.table.quantiles import SortedColumns

_LEAST_VALUES = 20  # different ones; fewer are grades or codes, or too few to show a tail
_MOST_NEGATIVE = 0.05  # such as refunds among payments
_SKEW = 0.2  # Bowley's, of the quartiles, which anomalies in a fifth of the rows hardly move
_TAIL = 4.0  # the 95th percentile over the median; an exponential has 4.3


def ratio_knees(columns: SortedColumns) -> Floats:
    """Return the knee of each column that is positive and heavy-tailed, and 0 for the others."""
    values = columns.values
    positive = columns.between(np.count_nonzero(values <= 0, axis=1), columns.stop)
    least, lower, median, upper, high, most = positive.quantiles(0.01, 0.25, 0.5, 0.75, 0.95, 0.99)
    with np.errstate(all="ignore"):
        heavy = (high > _TAIL * median) & (lower + upper - 2 * median > _SKEW * (upper - lower))
        if not heavy.any():
            return np.zeros(len(values))
        heavy &= np.count_nonzero(values[:, 1:] > np.maximum(values[:, :-1], 0), 1) >= _LEAST_VALUES
        heavy &= columns.quantiles(_MOST_NEGATIVE)[0] >= 0
        # This shift makes the two tails equally long, as in the three-parameter log-normal. Less
        # a margin for its noise, it is 0 for a plain log-normal.
        shift = (median - least * (most / median)) / ((least + most) / median - 2) - least / 2
        # Zero lies far below the small values if training had none, and nearer the more it had.
        zeros = positive.start
        knee = positive.at(zeros + np.minimum(2 * zeros, positive.count // 2))
        floor = np.where(zeros > 0, knee, least / 1000)
        return np.where(heavy, np.fmax(shift, floor), 0.0)


def to_ratio_scale(x: Floats, knee: Floats | float) -> Floats:
    """Return values on the ratio scale of a positive ``knee``."""
    with np.errstate(over="ignore"):
        return np.copysign(np.log1p(np.minimum(np.abs(x) / knee, 1e38)), x)


def from_ratio_scale(y: Floats, knee: Floats | float) -> Floats:
    """Undo ``to_ratio_scale``."""
    return np.copysign(np.expm1(np.abs(y)) * knee, y)
