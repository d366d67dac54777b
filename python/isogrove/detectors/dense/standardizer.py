"""Encoded rows as a complete, finite float64 matrix whose columns have no unit or offset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import ClassVar

import numpy as np

from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.dense.blocks import TILE, by_column, map_blocks
from isogrove.detectors.dense.imputer import MAX_WIDTH, Imputer
from isogrove.detectors.dense.sampling import stratified_sample
from isogrove.storage import Array, List, Maybe, Part, Real, Saved
from isogrove.table import Rows
from isogrove.table.one_hot import Expansion, learn_expansions

LARGEST = 1e30  # no standardised value is larger, so that its powers stay finite
_SCATTER_WIDTH = 500  # beyond it, a second pass costs little beside the products
_MEDIAN_ROWS = 2**15
_REGRESSION_CELLS = 2**16


class InfiniteCellError(ValueError):
    """Its arguments are the row, the feature and the value; a detector words them for the user."""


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
    scatter: Floats | None = field(default=None, init=False)  # Z'Z of the training rows; not saved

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
    def learn(
        cls, rows: Rows, categories: list[int], n_jobs: int | None, robust: bool, scatter: bool
    ) -> "Standardizer":
        """Take each column's mean and deviation or, if ``robust``, its median and MAD.

        With ``scatter``, the same pass over a complete table of numbers also sets that field.
        """
        n, width = len(rows), rows.width
        unseen = float(np.sqrt(max(n, 100) * width))
        scatter = scatter and not categories and width < min(n, _SCATTER_WIDTH)
        centre, products = _moments(rows, n_jobs, scatter)
        with np.errstate(all="ignore"):
            scale = np.sqrt((products.diagonal() if scatter else products) / (n - 1))
        missing: dict[int, Flags] = {}
        # One pass fails on a column that has a gap, is constant, or whose squares leave the range.
        for j in np.flatnonzero(~((scale > 1e-140) & (scale < 1e140))).tolist():
            if j not in categories:
                values = _column(rows, j)
                if np.isinf(values).any():
                    raise InfiniteCellError(row := int(np.isinf(values).argmax()), j, values[row])
                if np.isnan(values).any():
                    missing[j] = np.isnan(values)
                    values = values[~missing[j]]
                centre[j], scale[j] = _rescaled_moments(values)
                scatter = scatter and not missing and scale[j] == 0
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
        if scatter:
            products = products / scale / scale[:, None]
            products[constant] = products[:, constant] = 0
            learned.scatter = products
        if missing:
            learned._learn_imputer(rows, missing)
        return learned

    @property
    def width(self) -> int:
        """The number of columns of the matrix."""
        return len(self.centre) + sum(e.columns.shape[1] - 1 for e in self.expansions)

    @property
    def linear(self) -> bool:
        """Whether training had only numbers, and no gaps."""
        return self.imputer is None and not self.expansions

    def transform(self, rows: Rows, block: slice) -> Floats:
        """Return one block of the rows as a new C-ordered matrix."""
        X, Z = self._scaled(rows.take(block))
        flat = Z.ravel()
        with np.errstate(all="ignore"):
            ordinary = flat @ flat < LARGEST**2
        if not ordinary:  # some cell is missing, infinite or huge
            if np.isinf(X).any():
                row, feature = np.argwhere(np.isinf(X))[0].tolist()
                raise InfiniteCellError(block.start + row, feature, X[row, feature])
            self._impute(np.clip(Z, -LARGEST, LARGEST, out=Z))
        if not self.expansions:
            return Z
        wide = np.empty((len(Z), self.width))
        wide[:, : Z.shape[1]] = Z
        for expansion, indices in self._category_columns():
            wide[:, indices] = expansion.expand(X[:, expansion.feature])
        return wide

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
        features = [expansion.feature for expansion in self.expansions]
        if np.diff([-1, *features, len(self.centre)]).min() < 1:
            raise ValueError("its categories are not among its features, in order")

    def _category_columns(self) -> Iterator[tuple[Expansion, list[int]]]:
        """Each category feature, with its columns of the matrix."""
        start = len(self.centre)
        for expansion in self.expansions:
            end = start + expansion.columns.shape[1] - 1
            yield expansion, [expansion.feature, *range(start, end)]
            start = end

    def _scaled(self, rows: Rows) -> tuple[Floats, Floats]:
        X = rows.dense()
        with np.errstate(all="ignore"):
            Z = by_column(np.subtract, X, self.centre)
            Z = by_column(np.divide, Z, self.scale, out=Z)
            if self.constant.size and (change := Z[:, self.constant]).any():
                Z[:, self.constant] = change + self.unseen * np.sign(change)
        if self.expansions:
            Z[:, [expansion.feature for expansion in self.expansions]] = 0
        return X, Z

    def _impute(self, Z: Floats) -> None:
        missing = np.isnan(Z)
        unusual = missing if self.imputer is None else self.imputer.fill(Z, missing)
        if unusual.any():
            np.copyto(Z, self.unusual_fill, where=unusual)

    def _learn_imputer(self, rows: Rows, masks: dict[int, Flags]) -> None:
        missing = np.zeros((len(rows), rows.width), dtype=bool, order="F")
        for j, column in masks.items():
            missing[:, j] = column
        sample = None
        if rows.width <= MAX_WIDTH:
            size = max(_REGRESSION_CELLS // rows.width, 10 * rows.width)
            sample = self._scaled(rows.take(stratified_sample(len(rows), size, 0)))[1]
        self.imputer = Imputer.learn(missing, sample)


def centred(rows: Rows, centre: Floats) -> Floats:
    """Return a block less ``centre``, as a new C-ordered matrix."""
    if isinstance(rows.data, list):
        # Lines a multiple of 4 kB apart would evict each other from the cache when transposed.
        transposed = np.empty((rows.width, len(rows) + 8))[:, :-8]
        for column, value, line in zip(rows.data, centre, transposed, strict=True):
            np.subtract(column, value, out=line, dtype=np.float64)
        return np.ascontiguousarray(transposed.T)
    X = rows.dense()  # NumPy converts and then subtracts sooner than it does both at once
    own = X.base is None and X is not rows.data
    return by_column(np.subtract, X, centre, out=X if own else None)


def _column(rows: Rows, j: int) -> Floats:
    return np.ascontiguousarray(rows.column(j), dtype=np.float64)


def _moments(rows: Rows, n_jobs: int | None, full: bool) -> tuple[Floats, Floats]:
    """Means, and sums of squares about them or, if ``full``, of all products, in one pass.

    A column with a gap, an infinity or a huge value gets results that are not finite.
    """
    n, width = len(rows), rows.width
    head = np.array(rows.take(slice(TILE)).dense(), order="C")
    with np.errstate(all="ignore"):
        # Squares about a distant origin lose precision, so take a real row unless 0 is as near.
        origin = head[0]
        shifted = n < 100 * TILE or not np.all(np.abs(origin) <= 2 * np.ptp(head, axis=0))
    origin = origin if shifted else np.zeros(width)

    def sums(block: slice) -> Floats:
        with np.errstate(all="ignore"):
            part = rows.take(block)
            X = centred(part, origin) if shifted or isinstance(part.data, list) else part.dense()
            if full:
                return np.concatenate([np.ones((1, len(X))) @ X, X.T @ X])
            if len(X) % TILE == 0:
                X = X.reshape(-1, TILE * width)
            both = np.array([X.sum(axis=0), np.einsum("ij,ij->j", X, X)])
            return np.einsum("kij->kj", both.reshape(2, -1, width))  # type: ignore[no-any-return]

    with np.errstate(all="ignore"):
        total = reduce(np.add, map_blocks(sums, n, min(width, 64) if full else width, n_jobs))
        mean = total[0] / n
        products = total[1:] - n * np.outer(mean, mean) if full else total[1] - n * mean * mean
        return origin + mean, products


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
