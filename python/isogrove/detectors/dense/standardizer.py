"""Encoded rows as a complete, finite matrix whose columns have no unit or offset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from isogrove import _core
from isogrove._core import InfiniteCellError
from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.dense.imputer import MAX_WIDTH, Imputer
from isogrove.detectors.dense.sampling import stratified_sample
from isogrove.storage import Array, List, Maybe, Part, Real, Saved
from isogrove.table import Rows
from isogrove.table.one_hot import Expansion, learn_expansions

LARGEST = 1e30  # no standardised value is larger, so that its powers stay finite
_MEDIAN_ROWS = 2**15
_REGRESSION_CELLS = 2**16


@dataclass
class Standardizer(Saved):
    """Column ``j`` of the matrix is feature ``j``; the further columns of categories follow.

    What training never showed (a change in a constant column, a gap in a complete one, a new
    category) has no deviation to measure it by. It is put at least ``unseen`` deviations from the
    centre, which is further than a training row can be from the mean.
    """

    centre: Floats
    scale: Floats
    constant: Indices  # the columns that never varied in training
    unseen: float
    unusual_fill: Floats  # what each column's gap becomes where the imputer does not expect one
    imputer: Imputer | None  # None if training had no gap
    expansions: list[Expansion]

    saved_state: ClassVar = {
        "centre": Array("features"),
        "scale": Array("features", low=math.ulp(0)),
        "constant": Array(None, dtype=np.integer, below="features", rising=True),
        "unseen": Real(0, LARGEST),
        "unusual_fill": Array("features"),
        "imputer": Maybe(Part(Imputer, features="features")),
        "expansions": List(Part(Expansion)),
    }

    @classmethod
    def learn(cls, rows: Rows, categories: list[int], robust: bool = False) -> "Standardizer":
        """Take each column's mean and deviation or, if ``robust``, its median and MAD."""
        n, width = len(rows), rows.width
        unseen = float(np.sqrt(max(n, 100) * width))
        centre, squares, low, high = _core.column_moments(rows.data)
        with np.errstate(all="ignore"):
            scale = np.sqrt(squares / max(n - 1, 1))
        missing: dict[int, Flags] = {}
        # One pass fails on a column that has a gap, or whose squares leave the range.
        sound = (scale < 1e140) & ((scale > 1e-140) | (low == high))
        for j in np.flatnonzero(~sound).tolist():
            if j not in categories:
                values = _column(rows, j)
                if np.isinf(values).any():
                    raise InfiniteCellError(row := int(np.isinf(values).argmax()), j, values[row])
                if np.isnan(values).any():
                    missing[j] = np.isnan(values)
                    values = values[~missing[j]]
                centre[j], scale[j] = _rescaled_moments(values)
        if robust:
            _use_medians(rows.take(stratified_sample(n, _MEDIAN_ROWS, 0)).dense(), centre, scale)
        centre[categories], scale[categories] = 0, np.inf
        constant = np.flatnonzero(scale == 0)
        if constant.size:  # any unit would rank their changes alike; this one follows the table
            others = scale[(scale > 0) & (scale < np.inf)]
            scale[constant] = np.median(others) if others.size else np.abs(centre).max() or 1.0
        scale[categories] = 1
        expansions = learn_expansions({j: _column(rows, j) for j in categories}, unseen)
        # Uneven sizes and signs, so that no correlation among the columns can explain them.
        fill = unseen * (1 + np.arange(width) * 0.618034 % 1) * (-1.0) ** np.arange(width)
        learned = cls(centre, scale, constant, unseen, fill, None, expansions)
        return learned._with_imputer(rows, missing) if missing else learned

    @cached_property
    def core(self) -> _core.Scaler:
        """The compiled scaler, which applies what was learned."""
        scales, width = _core.Scales(), len(self.centre)
        scales.centre, scales.scale = self.centre, self.scale
        scales.placeholder = np.full(width, np.nan)
        scales.stand_in = scales.knee = np.zeros(width)
        jump = np.zeros(width)
        jump[self.constant] = self.unseen
        scales.jump, scales.unusual_fill = jump, self.unusual_fill
        scales.surprise = np.full(width, -1.0)
        if (imputer := self.imputer) is not None:
            scales.surprise = np.where(imputer.rates > 0, imputer.surprise, -1.0)
            scales.max_surprise, scales.clip = imputer.max_surprise, imputer.clip
            if imputer.precision is not None:
                scales.precision = imputer.precision
        scales.one_hots = [expansion.compiled() for expansion in self.expansions]
        return _core.Scaler(scales)

    @property
    def width(self) -> int:
        """The number of columns of the matrix."""
        return len(self.centre) + sum(e.columns.shape[1] - 1 for e in self.expansions)

    @property
    def linear(self) -> bool:
        """Whether training had only numbers, and no gaps."""
        return self.imputer is None and not self.expansions

    def transform(self, rows: Rows, block: slice, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Return one block of the rows as a new C-ordered matrix, of float64 or float32."""
        start, stop, _ = block.indices(len(rows))
        return self.core.apply(rows.data, start, stop - start, np.dtype(dtype) == np.float32)

    def restore(self, Z: Floats) -> Floats:
        """Return the features that a matrix stands for, with the nearest categories."""
        X = Z[:, : len(self.centre)] * self.scale + self.centre
        X[:, self.constant] = self.centre[self.constant]
        for expansion, indices in self._category_columns():
            X[:, expansion.feature] = expansion.nearest(Z[:, indices])
        return X

    def by_feature(self, blame: Floats) -> Floats:
        """Add up (rows, matrix columns) contributions into (rows, features)."""
        if not self.expansions:
            return blame
        sums = blame[:, : len(self.centre)].copy()
        for expansion, indices in self._category_columns():
            for index in indices[1:]:
                sums[:, expansion.feature] += blame[:, index]
        return sums

    def units(self) -> tuple[Floats, Floats]:
        """Return the centre and scale of every column of the matrix; categories have 0 and 1."""
        extra = self.width - len(self.centre)
        return np.append(self.centre, np.zeros(extra)), np.append(self.scale, np.ones(extra))

    def lost_variance(self) -> Floats:
        """Return what filling the gaps takes from the variance of each column of the matrix."""
        lost = np.zeros(self.width)
        if self.imputer is not None:
            lost[: len(self.centre)] = self.imputer.lost_variance()
            lost[self.constant] = 0
        return lost

    def _sizes(self) -> dict[str, int]:
        return {"width": self.width}

    def _check_loaded(self) -> None:
        _ = self.core  # which checks the rest

    def _category_columns(self) -> Iterator[tuple[Expansion, list[int]]]:
        """Each category feature, with its columns of the matrix."""
        start = len(self.centre)
        for expansion in self.expansions:
            end = start + expansion.columns.shape[1] - 1
            yield expansion, [expansion.feature, *range(start, end)]
            start = end

    def _with_imputer(self, rows: Rows, masks: dict[int, Flags]) -> "Standardizer":
        missing = np.zeros((len(rows), rows.width), dtype=bool, order="F")
        for j, column in masks.items():
            missing[:, j] = column
        sample = None
        if rows.width <= MAX_WIDTH:
            size = max(_REGRESSION_CELLS // rows.width, 10 * rows.width)
            picks = stratified_sample(len(rows), size, 0)
            sample = self.transform(rows.take(picks), slice(None))[:, : rows.width]
            sample[:, [expansion.feature for expansion in self.expansions]] = 0
            sample[missing[picks]] = np.nan
        return replace(self, imputer=Imputer.learn(missing, sample))


def _column(rows: Rows, j: int) -> Floats:
    column = rows.data[:, [j]].toarray()[:, 0] if sparse.issparse(rows.data) else rows.column(j)
    return np.ascontiguousarray(column, dtype=np.float64)


def _rescaled_moments(values: Floats) -> tuple[float, float]:
    """The mean and deviation, computed on a scale where no square overflows or underflows."""
    low, high = (values.min(), values.max()) if values.size else (0.0, 0.0)
    if low == high:
        return low, 0.0
    middle, reach = low / 2 + high / 2, (high / 2 - low / 2) or high - low
    unit = (values - middle) / reach
    return middle + reach * unit.mean(), reach * min(unit.std(ddof=1), 1.0) or reach


def _use_medians(sample: Floats, centre: Floats, scale: Floats) -> None:
    """Replace means and deviations with what outliers cannot move."""
    columns = np.arange(sample.shape[1])
    ordered = np.sort(sample.T)  # gaps sort last
    known = len(sample) - np.isnan(ordered).sum(axis=1)
    median = ordered[columns, (known - 1) // 2]
    with np.errstate(all="ignore"):
        distances = np.sort(np.abs(ordered - median[:, None]))
        ties = (distances == 0).sum(axis=1)
        mad = 1.4826 * distances[columns, (known - 1) // 2]
        # Where most rows tie, the MAD is 0. The median offset of the others gives a deviation.
        step = distances[columns, (ties + known - 1) // 2] * np.sqrt(1 - ties / known)
        mad = np.where(mad > 0, mad, step)
    np.copyto(centre, median, where=known > 0)
    np.copyto(scale, mad, where=(mad > 0) & (mad < np.inf))
