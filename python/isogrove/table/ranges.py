"""The usual range of each feature, from a small fixed sample. No training row is kept."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats, Indices
from isogrove.storage import Array, Maybe, Saved, Whole
from isogrove.table.rows import Rows

TAIL = 0.025  # the share of values that lies beyond each end of the usual range
# The quantiles that are kept, to measure drift by.
LEVELS = np.array([0, 0.01, TAIL, *np.arange(1, 20) / 20, 1 - TAIL, 0.99, 1])
_HOLE = 0.4  # the share of the usual range that two neighbouring quantiles enclose
_PLACEHOLDER_GAP = 10  # how much further off a repeated value must lie, if it is common


@dataclass
class UsualRanges(Saved):
    """For each feature, the middle 95% of its usual values, and the share that is missing."""

    figures: Floats  # rows: low, high, share missing
    features: NDArray[np.int64] | None = None  # for a sparse table: all others are usually 0
    quantiles: Floats | None = None  # a row for each of LEVELS; format 1 had none
    sampled: int = 0  # the rows that were studied, if that is known

    saved_state: ClassVar = {
        "figures": Array(3, None, finite=False),
        "features": Maybe(Array(None, dtype=np.integer, low=0, rising=True)),
        "quantiles": Maybe(Array(len(LEVELS), None, finite=False)),
        "sampled": Whole(0, 2**31),
    }

    @classmethod
    def learn(cls, rows: Rows) -> "UsualRanges":
        """Study a sample of ``rows``."""
        if isinstance(rows.data, np.ndarray | list):
            return cls.of_sorted(np.sort(sample_columns(rows)))
        sample = rows.data[sample_rows(len(rows), 256)]
        features, counts = np.unique(sample.indices, return_counts=True)
        features = features[counts > int(TAIL * (sample.shape[0] - 1))].astype(np.int64)
        ordered = np.sort(sample[:, features].toarray().T.astype(np.float64))
        return replace(cls.of_sorted(ordered), features=features)

    @classmethod
    def of_sorted(cls, ordered: NDArray[Any]) -> "UsualRanges":
        """Study (features, sampled rows), in which each feature is sorted."""
        width, size = ordered.shape
        each, present = np.arange(width), np.full(width, size)
        if np.isnan(ordered[:, -1]).any():
            present -= np.count_nonzero(np.isnan(ordered), axis=1)
        quantiles = ordered[each, quantile_ranks(present)].astype(np.float64)
        first, last = _without_wild(ordered, present - 1)
        # From ten values on, the range leaves out at least the lowest and the highest.
        tail = np.maximum((last - first) // round(1 / TAIL), last - first >= 9)
        ends = ordered[each, [first + tail, last - tail]]
        return cls(np.vstack([ends, 1 - present / size]), None, quantiles, size)

    def _check_loaded(self) -> None:
        for part in (self.features, self.quantiles):
            if part is not None and part.shape[-1] != self.figures.shape[1]:
                raise ValueError("the usual ranges do not match their features")

    def of(self, feature: int) -> tuple[float, float, float]:
        """Return a feature's low and high ends, NaN if it had no values, and its share missing."""
        at = self._place(feature)
        low, high, missing = (0.0, 0.0, 0.0) if at is None else self.figures[:, at].tolist()
        return low, high, missing

    def quantiles_of(self, feature: int) -> Floats:
        """Return a feature's values at ``LEVELS``."""
        assert self.quantiles is not None
        at = self._place(feature)
        return np.zeros(len(LEVELS)) if at is None else self.quantiles[:, at]

    def hole(self, feature: int) -> tuple[float, float] | None:
        """Return the ends of a wide and nearly empty part of the usual range, if it has one."""
        if self.quantiles is None:
            return None
        low, high, _ = self.of(feature)
        with np.errstate(all="ignore"):
            cuts = self.quantiles_of(feature).clip(low, high)
            at = int(np.argmax(np.diff(cuts)))
        start, end = cuts[at : at + 2].tolist()
        return (start, end) if end - start > _HOLE * (high - low) else None

    def _place(self, feature: int) -> int | None:
        if self.features is None:
            return feature
        at = int(np.searchsorted(self.features, feature))
        return at if at < len(self.features) and self.features[at] == feature else None


def quantile_ranks(present: NDArray[Any]) -> Indices:
    """Return (levels, features) positions of the quantiles, among so many sorted values."""
    ranks: Indices = np.rint(LEVELS[:, None] * (present - 1)).astype(np.intp)
    return ranks


def _without_wild(ordered: NDArray[Any], last: Indices) -> tuple[Indices, Indices]:
    """The first and last position in each sorted feature, less the values that stand apart."""
    each, first, end = np.arange(len(ordered)), np.zeros_like(last), ordered.shape[1] - 1
    with np.errstate(all="ignore"):
        # Most features have no gap as wide as either of their middle quarters.
        lower, median, upper = ordered[each, [last // 4, last // 2, last - last // 4]]
        widest = np.fmax.reduce(ordered[:, 1:] - ordered[:, :-1], axis=1, initial=0)
        some = np.flatnonzero(widest > 2 * np.minimum(upper - median, median - lower))
        if len(some):
            values, low, high = ordered[some], first[some], last[some]
            high = _below_gap(values, low, high)
            # Nothing lies apart below a feature whose lower half is all alike, such as zeros.
            lowest = values[:, 0] < values[np.arange(len(some)), np.minimum(high // 2 + 1, high)]
            if lowest.any():
                mirrored = -values[lowest, ::-1]
                low[lowest] = end - _below_gap(mirrored, end - high[lowest], end - low[lowest])
            # A common placeholder at the low end has hidden any wild values at the high end.
            again = low > (high + 1) // 4
            if again.any():
                high[again] = _below_gap(values[again], low[again], high[again])
            first[some], last[some] = low, high
    return first, last


def _below_gap(ordered: NDArray[Any], first: Indices, last: Indices) -> Indices:
    """The position below the first gap that sets the highest values apart, or else ``last``.

    Such a gap is wider than the span from the lower quartile up to it, by a margin that is larger
    in a small sample. Beyond it lie a quarter of the values at most, or copies of one placeholder.
    """
    each, count = np.arange(len(ordered)), np.maximum(last - first + 1, 1)[:, None]
    beyond = last[:, None] - np.arange(ordered.shape[1] - 1)
    below, above = ordered[:, :-1], ordered[:, 1:]
    span = below - ordered[each, first + count[:, 0] // 4][:, None]
    gap, least = above - below, span * (1 + 4 / np.sqrt(count))
    copies = above == ordered[each, last][:, None]
    # If the lower values are all equal, any step counts as a gap, so allow fewer values beyond it.
    most = np.where((span > 0) | copies, count // 4, count // 10)
    placeholder = copies & (span > 0) & (gap > _PLACEHOLDER_GAP * least) & (2 * beyond < count)
    apart = (beyond > 0) & (gap > least) & ((beyond <= most) | placeholder)
    return np.where(apart.any(axis=1), apart.argmax(axis=1), last)


def sample_columns(rows: Rows) -> NDArray[Any]:
    """Return (features, sampled rows), in the table's order."""
    which = sample_rows(len(rows), min(512, max(128, 8192 // rows.width)))
    if isinstance(rows.data, list):
        sample = np.array([column[which] for column in rows.data], dtype=np.float64)
    else:
        wide_type = np.float32 if rows.data.dtype == np.float32 else np.float64
        sample = np.array(rows.data[which].T, dtype=wide_type, order="C")
    return sample


@lru_cache(maxsize=8)
def sample_rows(n_rows: int, size: int) -> Indices:
    """Choose ``size`` rows, one from each equal stretch, in step with no cycle in the table."""
    if n_rows <= size:
        return np.arange(n_rows)
    steps = np.arange(size)
    starts = np.arange(size + 1) * n_rows // size
    within = (steps * steps * 0.6180339887498949) % 1
    rows: Indices = starts[:-1] + (within * np.diff(starts)).astype(np.intp)
    return rows
