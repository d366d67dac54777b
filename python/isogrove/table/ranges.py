"""The usual range of each feature, from a small fixed sample. No training row is kept."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats, Indices
from isogrove.storage import Array, Maybe, Saved
from isogrove.table.rows import Rows

TAIL = 0.025  # the share of values that lies beyond each end of the usual range
_FENCE = 3  # widths of the middle 80% beyond which no value is usual


@dataclass
class Usual(Saved):
    """For each feature, the middle 95% of its values and the share that is missing."""

    figures: Floats  # rows: low, high, share missing
    features: NDArray[np.int64] | None = None  # for a sparse table: all others are usually 0

    saved_state: ClassVar = {
        "figures": Array(3, None, finite=False),
        "features": Maybe(Array(None, dtype=np.integer, low=0, rising=True)),
    }

    @classmethod
    def learn(cls, rows: Rows) -> "Usual":
        """Study a sample of ``rows``."""
        if isinstance(rows.data, np.ndarray | list):
            return cls.of_sorted(np.sort(sample_columns(rows)))
        sample = rows.data[sample_rows(len(rows), 256)]
        features, counts = np.unique(sample.indices, return_counts=True)
        features = features[counts > int(TAIL * (sample.shape[0] - 1))].astype(np.int64)
        ordered = np.sort(sample[:, features].toarray().T.astype(np.float64))
        return cls(cls.of_sorted(ordered).figures, features)

    @classmethod
    def of_sorted(cls, ordered: NDArray[Any]) -> "Usual":
        """Study (features, sampled rows), in which each feature is sorted."""
        width, size = ordered.shape
        figures = np.zeros((3, width))
        last = ordered[:, -1]
        if (last == last).all():
            ends = ordered[:, _ends(size)].T
        else:
            present = size - np.count_nonzero(np.isnan(ordered), axis=1)
            ends = ordered[np.arange(width), _ends(present)]
            figures[2] = 1 - present / size
        figures[:2] = ends[:2]
        # Training rows hold anomalies too, and more than a tail of them must not look usual.
        with np.errstate(all="ignore"):
            reach = _FENCE * (ends[3] - ends[2])
            floor, ceiling = ends[2] - reach, ends[3] + reach
        if len(far := np.flatnonzero((ends[0] < floor) | (ends[1] > ceiling))):
            values = ordered[far]
            first = (values < np.maximum(floor, ends[0])[far, None]).argmin(axis=1)
            after = (values <= np.minimum(ceiling, ends[1])[far, None]).sum(axis=1)
            figures[:2, far] = ordered[far, [first, after - 1]]
        return cls(figures)

    def _check_loaded(self) -> None:
        if self.features is not None and len(self.features) != self.figures.shape[1]:
            raise ValueError("the usual ranges do not match their features")

    def of(self, feature: int) -> tuple[float, float, float]:
        """Return a feature's low and high ends, NaN if it had no values, and its share missing."""
        if self.features is not None:
            at = int(np.searchsorted(self.features, feature))
            if at == len(self.features) or self.features[at] != feature:
                return 0.0, 0.0, 0.0
            feature = at
        low, high, missing = self.figures[:, feature].tolist()
        return low, high, missing


def _ends(present: Any) -> Indices:
    """The positions of the ends of the middle 95%, and then of the middle 80%."""
    last = present - 1
    tail, tenth = last // round(1 / TAIL), last // 10
    return np.array([tail, last - tail, tenth, last - tenth])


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
