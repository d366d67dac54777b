"""Columns that others predict within groups, as a quantity does an amount.

Dividing each column by its own group's spread would break such a relation, since the spreads'
ratio differs from group to group. So the predicted column is judged by its residual instead. The
slopes are common to all groups, and the intercept is each group's own.
"""

from typing import NamedTuple

import numpy as np

from isogrove._types import Floats
from isogrove.table.groups.keys import Members
from isogrove.table.groups.prior import deviations, on_scale, rough_spread
from isogrove.table.rows import Rows

_MOST_PREDICTORS = 3
_MOST_LEFT = 0.5  # the share of a column's variance that a relation may leave
_LEAST_GAIN = 0.1  # the share of what is left that a further predictor must explain
_LEAST_ROWS = 30
_CLIP = 3  # spreads


class Relation(NamedTuple):
    """One column's regression on others."""

    left: float  # the share of its variance that is not explained
    predictors: list[int]
    knees: list[float]  # the column's own, and then the predictors'
    slopes: Floats
    spread: float  # of the column itself, within groups


def find_relations(sample: Rows, members: Members, knees: dict[int, float]) -> dict[int, Relation]:
    """Regress each of these features on earlier ones, as sums and as products; keep the better."""
    if len(knees) < 2:
        return {}

    def offsets(at: int, knee: float) -> Floats:
        return deviations(on_scale(sample.column(at), knee), members)

    # A product varies more than its factors, so it comes after them.
    order = sorted(knees, key=lambda at: knees[at] and rough_spread(offsets(at, knees[at])))
    best: dict[int, Relation] = {}
    for scales in dict.fromkeys([(0.0,) * len(order), tuple(knees[at] for at in order)]):
        table = np.array(list(map(offsets, order, scales)))
        spreads = np.array([rough_spread(column) or 1.0 for column in table])
        table /= spreads[:, None]
        clipped = np.clip(np.nan_to_num(table), -_CLIP, _CLIP)
        scatter = clipped @ clipped.T
        for j, at in enumerate(order):
            if chosen := _forward_selection(scatter[: j + 1, : j + 1]):
                left, slopes = _trimmed_regression(table[chosen].T, table[j])
                if left < (best[at].left if at in best else _MOST_LEFT):
                    best[at] = Relation(
                        left,
                        [order[k] for k in chosen],
                        [scales[k] for k in (j, *chosen)],
                        slopes * spreads[j] / spreads[chosen],
                        float(spreads[j]),
                    )
    return best


def _forward_selection(scatter: Floats) -> list[int]:
    """Choose predictors of the last column, one at a time, by their partial correlations."""
    chosen: list[int] = []
    variances, covariances = scatter.diagonal().copy(), scatter[-1].copy()
    swept = np.empty((0, len(scatter)))
    while len(chosen) < min(_MOST_PREDICTORS, len(scatter) - 1):
        # A column that those already chosen nearly determine has nothing to add but noise.
        free = variances > 0.01 * scatter.diagonal()
        gains = np.divide(covariances**2, variances, out=np.zeros(len(free)), where=free)[:-1]
        if not gains[best := int(gains.argmax())] > _LEAST_GAIN * variances[-1]:
            break
        column = (scatter[best] - swept[:, best] @ swept) / np.sqrt(variances[best])
        swept = np.vstack([swept, column])
        variances, covariances = variances - column**2, covariances - column * column[-1]
        chosen.append(best)
    return chosen


def _trimmed_regression(predictors: Floats, target: Floats) -> tuple[float, Floats]:
    """Return the share of the target's variance that is left, and the slopes."""
    known = np.isfinite(target) & np.isfinite(predictors).all(axis=1)
    predictors, target = predictors[known], target[known]
    reach = np.maximum(np.abs(predictors).max(axis=1), np.abs(target))
    if np.count_nonzero(reach) < _LEAST_ROWS:
        return 1.0, np.empty(0)
    kept = near = reach <= np.quantile(reach, 0.9)  # a wild row has the leverage to set the slopes
    for _ in range(4):
        slopes = np.linalg.lstsq(predictors[kept], target[kept], rcond=None)[0]
        residuals = target - predictors @ slopes
        kept = (np.abs(residuals) <= _CLIP * rough_spread(residuals)) & (near | (reach < 10))
    return (rough_spread(residuals) / (rough_spread(target) or 1.0)) ** 2, slopes
