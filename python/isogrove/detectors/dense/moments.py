"""Each column's centre and scale: plain, without its wild values, or from medians."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from isogrove import _core
from isogrove._types import Flags, Floats
from isogrove.detectors.dense.sampling import stratified_sample
from isogrove.table import Rows
from isogrove.table.quantiles import SortedColumns

WILD_GAP = 5.0  # times the distance from the near side of the gap to the far quartile
_MOST_WILD = 0.2  # of a column's values, on each side
_SAMPLE_ROWS = 2048
_SAMPLE_CELLS = 2**21
_MEDIAN_ROWS = 2**15


@dataclass
class Moments:
    """What one pass shows of the columns, gaps aside. A constant column has a scale of 0."""

    centre: Floats
    scale: Floats
    low: Floats
    high: Floats
    missing: dict[int, Flags]  # for each column of numbers that has gaps

    @classmethod
    def of(cls, rows: Rows, categories: list[int]) -> "Moments":
        """Take each column's mean and standard deviation."""
        centre, squares, low, high = _core.column_moments(rows.data)
        with np.errstate(all="ignore"):
            scale = np.sqrt(squares / max(len(rows) - 1, 1))
        missing = {}
        # One pass fails on a column that has a gap, or whose squares leave the range.
        sound = (scale < 1e140) & ((scale > 1e-140) | (low == high))
        sound[categories] = True
        for j in np.flatnonzero(~sound).tolist():
            values = column_of(rows, j)
            if np.isinf(low[j]) or np.isinf(high[j]):
                for row in np.flatnonzero(np.isinf(values))[:1].tolist():
                    raise _core.InfiniteCellError(row, j, values[row])
            if (gaps := np.isnan(values)).any():
                missing[j], values = gaps, values[~gaps]
            centre[j], scale[j] = _rescaled_moments(values)
        return cls(centre, scale, low, high, missing)

    def use_medians(self, rows: Rows) -> None:
        """Take the median and the MAD instead, which outliers cannot move."""
        columns = SortedColumns.of(rows.take(stratified_sample(len(rows), _MEDIAN_ROWS, 0)).dense())
        known = columns.count
        median = columns.at((known - 1) // 2)
        with np.errstate(all="ignore"):
            distances = SortedColumns.of(np.abs(columns.values.T - median))
            ties = np.count_nonzero(distances.values == 0, axis=1)
            mad = 1.4826 * distances.at((known - 1) // 2)
            # Where most rows tie, the MAD is 0. The median offset of the others gives a deviation.
            step = distances.at((ties + known - 1) // 2) * np.sqrt(1 - ties / known)
            mad = np.where(mad > 0, mad, step)
        np.copyto(self.centre, median, where=known > 0)
        np.copyto(self.scale, mad, where=(mad > 0) & (mad < np.inf))

    def leave_out_wild(self, rows: Rows) -> None:
        """Measure again the columns in which a value such as 999999 would flatten the rest."""
        columns = sorted_sample(rows)
        tame = without_wild(columns)
        low, high = tame.quantiles(0, 1)
        with np.errstate(all="ignore"):  # the sample may have missed the wild values
            unsampled = np.maximum(low - self.low, self.high - high) > WILD_GAP * (high - low)
        self.measure(tame, (tame.count < columns.count) | unsampled, low, high)

    def measure(self, columns: SortedColumns, which: Flags, low: Floats, high: Floats) -> None:
        """Take the mean and deviation of some columns from a sample, clipped to a range."""
        if not (which := which & (high > low)).any():
            return
        places = np.arange(columns.values.shape[1])
        kept = (places >= columns.start[which, None]) & (places < columns.stop[which, None])
        middle, reach = (high / 2 + low / 2)[which], (high / 2 - low / 2)[which]
        with np.errstate(all="ignore"):
            unit = np.clip((columns.values[which] - middle[:, None]) / reach[:, None], -1, 1)
        self.centre[which] = middle + reach * unit.mean(axis=1, where=kept)
        self.scale[which] = reach * np.minimum(unit.std(axis=1, ddof=1, where=kept), 1)


def column_of(rows: Rows, j: int) -> Floats:
    """Return one feature as a float64 array."""
    column = rows.data[:, [j]].toarray()[:, 0] if sparse.issparse(rows.data) else rows.column(j)
    return np.ascontiguousarray(column, dtype=np.float64)


def sorted_sample(rows: Rows) -> SortedColumns:
    """Sort enough of the rows to show the shape of each column."""
    size = min(max(_SAMPLE_CELLS // rows.width, 128), _SAMPLE_ROWS)
    return SortedColumns.of(rows.take(stratified_sample(len(rows), size, 0)).dense())


def without_wild(columns: SortedColumns) -> SortedColumns:
    """Leave out the few values that a wide gap parts from the rest of their column."""
    least, lower, upper, most = columns.quantiles(0, 0.25, 0.75, 1)
    start, stop = columns.start.copy(), columns.stop.copy()
    with np.errstate(all="ignore"):
        reach = np.maximum(most - upper, lower - least)
        if not (j := np.flatnonzero((reach > WILD_GAP * (upper - lower)) & (upper > lower))).size:
            return columns
        below, above = columns.values[j, :-1], columns.values[j, 1:]
        gaps, after = (above - below) / WILD_GAP, np.arange(1, columns.values.shape[1])
        allowed = np.ceil(_MOST_WILD * columns.count[j, None])
        low = (after <= start[j, None] + allowed) & (gaps > upper[j, None] - above)
        high = (after >= stop[j, None] - allowed) & (gaps > below - lower[j, None])
    start[j] = np.where(low, after, 0).max(axis=1)
    stop[j] = np.where(high, after, stop[j, None]).min(axis=1)
    return columns.between(start, stop)


def _rescaled_moments(values: Floats) -> tuple[float, float]:
    """The mean and deviation, computed on a scale where no square overflows or underflows."""
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    if low == high:
        return low, 0.0
    middle, reach = low / 2 + high / 2, (high / 2 - low / 2) or high - low
    unit = (values - middle) / reach
    return middle + reach * unit.mean(), reach * min(unit.std(ddof=1), 1.0) or reach
