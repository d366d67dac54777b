"""AutoDetector's scales, on which equally unlikely cells are about equally far out.

A standard deviation misjudges amounts, columns with wild values or placeholders, and rare answers.
"""

from dataclasses import replace

import numpy as np

from isogrove._types import Flags, Floats
from isogrove.detectors.dense.moments import WILD_GAP, Moments, sorted_sample, without_wild
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.table import Feature, Rows
from isogrove.table.one_hot import OPEN_ENDED, OneHotEncoding, answer_distance
from isogrove.table.quantiles import SortedColumns
from isogrove.table.ratios import from_ratio_scale, ratio_knees, to_ratio_scale

_TAIL = 0.01  # more extreme values than this would take all the alarms in any case
_FLAG_MARGIN = 1.0  # deviations; on real tables, a rare flag tells more than its rarity alone
_UNSET_FLAG = 7.0  # deviations, at any table size, so that cross-validation sees the same score
_STAND_IN = 9.0  # deviations: a placeholder stands apart, but does not dwarf every other anomaly


def learn_scales(rows: Rows, features: list[Feature] | None, novelty: bool = False) -> Standardizer:
    """Learn the scales of all the training rows, which with ``novelty`` are all normal."""
    categories = [j for j, feature in enumerate(features or ()) if feature.categories]
    moments, columns = Moments.of(rows, categories), sorted_sample(rows)
    numbers = np.ones(rows.width, dtype=bool)
    numbers[categories] = False
    flags = _scale_flags(moments, columns, numbers, len(rows))
    numbers &= ~flags
    columns, placeholder, side = _without_placeholder(columns, numbers)
    knee = ratio_knees(columns) * numbers
    if (ratios := knee > 0).any():
        columns.values[ratios] = to_ratio_scale(columns.values[ratios], knee[ratios, None])
    tame = without_wild(columns)
    low, high = usual_range(tame)
    with np.errstate(all="ignore"):
        low, high = 2 * low - high, 2 * high - low
    extreme = (moments.low < low) | (moments.high > high) | (tame.count < columns.count)
    moments.measure(tame, numbers & (extreme | ratios | (side != 0)), low, high)
    stand_in = np.zeros(rows.width)
    if novelty:  # a placeholder is then usual, and its stand-in would vouch for real values nearby
        placeholder[:], side[:] = np.nan, 0
    for j in np.flatnonzero(side).tolist():
        edge = side[j] * tame.values[j, tame.start[j] if side[j] < 0 else tame.stop[j] - 1]
        far = max(side[j] * moments.centre[j] + _STAND_IN * moments.scale[j], edge)
        stand_in[j] = from_ratio_scale(side[j] * far, knee[j]) if ratios[j] else side[j] * far
    learned = Standardizer.of_moments(rows, moments, categories, OneHotEncoding.by_rarity)
    learned = replace(learned, knee=knee, placeholder=placeholder, stand_in=stand_in)
    learned = learned.with_imputer(rows, moments.missing)
    flags[categories] = True
    learned.flags = [*np.flatnonzero(flags).tolist(), *range(rows.width, learned.width)]
    return learned


def usual_range(columns: SortedColumns) -> tuple[Floats, Floats]:
    """Return the ends of the middle 98% of each column.

    Where nine values in ten tie, that would rest on too few others, and the whole range stands in.
    """
    count = columns.count
    depth = np.minimum(np.multiply.outer([0, 1, 5], np.ceil(_TAIL * count)), count // 2)
    low = columns.at(columns.start + depth.astype(np.intp))
    high = columns.at(columns.stop - 1 - depth.astype(np.intp))
    varied = low[2] < high[2]
    return np.where(varied, low[1], low[0]), np.where(varied, high[1], high[0])


def _scale_flags(moments: Moments, columns: SortedColumns, numbers: Flags, n: int) -> Flags:
    """Find the columns of 0 and 1, and bring a rare answer nearer than standardising does."""
    flags: Flags = numbers & (moments.low == 0) & (moments.high == 1)
    if not flags.any():
        return flags
    values = columns.values[flags]
    flags[flags] = ~((values > 0) & (values < 1)).any(axis=1)
    rarer = n * np.minimum(moments.centre, 1 - moments.centre)
    # Good and Turing: a new row sets a flag that training never did as often as a row here is the
    # only one to set its own. Where that is common, a column of zeros is one more rare flag.
    if np.count_nonzero(flags & (rarer < 1.5)) - 1 >= OPEN_ENDED * n:
        flags |= numbers & (moments.low == moments.high) & (rarer == 0)
    unset = flags & (rarer == 0)
    rarer = np.maximum(rarer[flags], 1)
    odds = (n - rarer) / rarer
    standardised = (1 + odds) / np.sqrt(odds)
    moments.scale[flags] = 1 / np.minimum(answer_distance(odds) + _FLAG_MARGIN, standardised)
    moments.scale[unset] = 1 / _UNSET_FLAG
    return flags


def _without_placeholder(
    columns: SortedColumns, numbers: Flags
) -> tuple[SortedColumns, Floats, Floats]:
    """Find a value such as -9999: repeated, in under half of the rows, and far from the rest.

    Returns the other values, each column's placeholder or NaN, and its side: -1, 1 or 0.
    """
    ends = columns.quantiles(0, 1)
    ties = np.count_nonzero(columns.values == ends[:, :, None], axis=2)
    repeated = numbers & (ties > 1) & (2 * ties < columns.count)
    if not repeated.any():
        return columns, np.full(len(numbers), np.nan), np.zeros(len(numbers))
    inner = columns.between(ties[0] * repeated[0], columns.stop - ties[1] * repeated[1])
    least, lower, upper, most = inner.quantiles(0, 0.25, 0.75, 1)
    with np.errstate(all="ignore"):
        repeated &= upper > lower
        low = repeated[0] & (least - ends[0] > WILD_GAP * (upper - least))
        high = repeated[1] & (ends[1] - most > WILD_GAP * (most - lower))
    rest = columns.between(ties[0] * low, columns.stop - ties[1] * high)
    side = np.sign(ties[1] * high - (ties[0] + 0.5) * low)  # of two, the commoner gets a stand-in
    return rest, np.select([side < 0, side > 0], list(ends), np.nan), side
