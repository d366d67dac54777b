"""Encoded rows as a complete, finite float64 matrix whose columns have no unit or offset."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from isogrove._checks import check_count, check_number
from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.dense.blocks import TILE, by_column, map_blocks
from isogrove.detectors.dense.imputer import MAX_WIDTH, Gaps
from isogrove.detectors.saved import check_floats, check_places
from isogrove.storage import Stored
from isogrove.table import Rows
from isogrove.table.one_hot import Expansion, learn_expansions

LARGEST = 1e30  # no standardised value is larger, so that its powers stay finite
_SCATTER_WIDTH = 500  # beyond it, a second pass costs little beside the products
_MEDIAN_ROWS = 2**15
_REGRESSION_CELLS = 2**16


class InfiniteCellError(ValueError):
    """Its arguments are the row and the feature; a detector puts them in the user's terms."""


@dataclass
class Standardizer(Stored):
    """Column ``j`` of the matrix is feature ``j``; the further columns of categories follow.

    What training never showed (a change in a constant column, a gap in a complete one, a new
    category) has no deviation to measure it by. It is put at least ``far`` from the centre,
    which is further than a training row can be from the mean.
    """

    centre: Floats
    scale: Floats
    constant: Indices
    far: float
    gaps: Gaps | None
    expansions: list[Expansion]

    @classmethod
    def learn(
        cls, rows: Rows, categories: list[int], n_jobs: int | None, robust: bool, scatter: bool
    ) -> "Standardizer":
        """Take each column's mean and deviation or, if ``robust``, its median and MAD.

        With ``scatter``, the same pass over a complete table of numbers serves ``take_scatter``.
        """
        n, width = len(rows), rows.width
        far = float(np.sqrt(max(n, 100) * width))
        scatter = scatter and not categories and width < min(n, _SCATTER_WIDTH)
        centre, products = _moments(rows, n_jobs, scatter)
        with np.errstate(all="ignore"):
            scale = np.sqrt((products.diagonal() if scatter else products) / (n - 1))
        holes: dict[int, Flags] = {}
        for j in np.flatnonzero(~((scale > 1e-140) & (scale < 1e140))).tolist():
            if j not in categories:
                values = _column(rows, j)
                if np.isinf(values).any():
                    raise InfiniteCellError(int(np.isinf(values).argmax()), j)
                if np.isnan(values).any():
                    holes[j] = np.isnan(values)
                    values = values[~holes[j]]
                centre[j], scale[j] = _careful_moments(values)
                scatter = scatter and not holes and scale[j] == 0
        if robust:
            _use_medians(rows.take(stratified(n, _MEDIAN_ROWS, 0)).dense(), centre, scale)
        centre[categories], scale[categories] = 0, np.inf
        constant = np.flatnonzero(scale == 0)
        if constant.size:  # any unit keeps changes in order; this one scales with the table
            others = scale[(scale > 0) & (scale < np.inf)]
            scale[constant] = np.median(others) if others.size else np.abs(centre).max() or 1.0
        scale[categories] = 1
        expansions = learn_expansions({j: _column(rows, j) for j in categories}, far)
        learned = cls(centre, scale, constant, far, None, expansions)
        if scatter:
            products = products / scale / scale[:, None]
            products[constant] = products[:, constant] = 0
            vars(learned)["_scatter"] = products
        if holes:
            learned._learn_gaps(rows, holes)
        return learned

    def take_scatter(self) -> Floats | None:
        """Hand over ``Z' Z`` of the training rows, if ``learn`` found it. It is not to be saved."""
        return vars(self).pop("_scatter", None)  # type: ignore[no-any-return]

    def check(self, features: int) -> None:
        """Refuse a standardizer, read from a file, that is not one of this many features."""
        check_floats("centre", self.centre, features)
        check_floats("scale", self.scale, features)
        check_number("the least scale", self.scale.min(), 0)
        check_number("far", self.far, 0, LARGEST)
        check_places("the constant columns", self.constant, features)
        if self.gaps is not None:
            self.gaps.check(features)
        if self.expansions != []:
            check_places("the categories", [e.feature for e in self.expansions], features)
        for expansion in self.expansions:
            check_floats("codes", np.minimum(expansion.codes, LARGEST), None)
            check_floats("columns", expansion.columns, len(expansion.codes) + 1, None)
            check_count("a category's width", expansion.columns.shape[1])

    @property
    def width(self) -> int:
        """The number of columns of the matrix."""
        return len(self.centre) + sum(e.columns.shape[1] - 1 for e in self.expansions)

    @property
    def linear(self) -> bool:
        """Whether training had only numbers, and no gaps."""
        return self.gaps is None and not self.expansions

    def transform(self, rows: Rows) -> Floats:
        """Return a new C-ordered matrix."""
        X, Z = self._scaled(rows)
        flat = Z.ravel()
        with np.errstate(all="ignore"):
            ordinary = flat @ flat < LARGEST**2
        if not ordinary:
            self._mend(X, Z)
        if not self.expansions:
            return Z
        wide = np.empty((len(Z), self.width))
        wide[:, : Z.shape[1]] = Z
        for expansion, places in self._places():
            wide[:, places] = expansion.expand(X[:, expansion.feature])
        return wide

    def restore(self, Z: Floats) -> Floats:
        """Return the features that a matrix stands for, with the nearest categories."""
        X = Z[:, : len(self.centre)] * self.scale + self.centre
        X[:, self.constant] = self.centre[self.constant]
        for expansion, places in self._places():
            X[:, expansion.feature] = expansion.nearest(Z[:, places])
        return X

    def fold(self, blame: Floats) -> Floats:
        """Add up (rows, matrix columns) contributions into (rows, features)."""
        if not self.expansions:
            return blame
        folded = blame[:, : len(self.centre)].copy()
        for expansion, places in self._places():
            for place in places[1:]:
                folded[:, expansion.feature] += blame[:, place]
        return folded

    def units(self) -> tuple[Floats, Floats]:
        """Return the centre and scale of every column of the matrix; categories have 0 and 1."""
        extra = self.width - len(self.centre)
        return np.append(self.centre, np.zeros(extra)), np.append(self.scale, np.ones(extra))

    def lost_variance(self) -> Floats:
        """Return what filling the gaps takes from the variance of each column of the matrix."""
        lost = np.zeros(self.width)
        if self.gaps is not None:
            lost[: len(self.centre)] = self.gaps.lost_variance()
            lost[self.constant] = 0
        return lost

    def _places(self) -> Iterator[tuple[Expansion, list[int]]]:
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
                Z[:, self.constant] = change + self.far * np.sign(change)
        if self.expansions:
            Z[:, [expansion.feature for expansion in self.expansions]] = 0
        return X, Z

    def _mend(self, X: Floats, Z: Floats) -> None:
        if np.isinf(X).any():
            raise InfiniteCellError(*np.argwhere(np.isinf(X))[0].tolist())
        np.clip(Z, -LARGEST, LARGEST, out=Z)
        missing = np.isnan(Z)
        unusual = missing if self.gaps is None else self.gaps.fill(Z, missing)
        if unusual.any():
            # Uneven sizes and signs, so that no correlation among the columns can explain them.
            j = np.arange(Z.shape[1])
            np.copyto(Z, self.far * (1 + j * 0.618034 % 1) * (-1.0) ** j, where=unusual)

    def _learn_gaps(self, rows: Rows, holes: dict[int, Flags]) -> None:
        missing = np.zeros((len(rows), rows.width), dtype=bool, order="F")
        for j, column in holes.items():
            missing[:, j] = column
        sample = None
        if rows.width <= MAX_WIDTH:
            size = max(_REGRESSION_CELLS // rows.width, 10 * rows.width)
            sample = self._scaled(rows.take(stratified(len(rows), size, 0)))[1]
        self.gaps = Gaps.learn(missing, sample)


def centred(rows: Rows, centre: Floats) -> Floats:
    """Return a block less ``centre``, as a new C-ordered matrix."""
    if isinstance(rows.data, list):
        # Lines a multiple of 4 kB apart would evict each other from the cache when transposed.
        turned = np.empty((rows.width, len(rows) + 8))[:, :-8]
        for column, value, line in zip(rows.data, centre, turned, strict=True):
            np.subtract(column, value, out=line, dtype=np.float64)
        return np.ascontiguousarray(turned.T)
    X = rows.dense()  # NumPy converts and then subtracts sooner than it does both at once
    own = X.base is None and X is not rows.data
    return by_column(np.subtract, X, centre, out=X if own else None)


def stratified(n: int, size: int, seed: int) -> slice | Indices:
    """Choose one of ``n`` rows at random from each of ``size`` equal stretches, or all the rows."""
    if n <= size:
        return slice(None)
    places = (np.arange(size) + np.random.default_rng(seed).random(size)) * (n / size)
    return np.minimum(places.astype(np.intp), n - 1)


def _column(rows: Rows, j: int) -> Floats:
    column = rows.data[j] if isinstance(rows.data, list) else rows.data[:, j]
    return np.ascontiguousarray(column, dtype=np.float64)


def _moments(rows: Rows, n_jobs: int | None, full: bool) -> tuple[Floats, Floats]:
    """Means, and sums of squares about them or, if ``full``, of all products, in one pass.

    They are not finite where a column needs more care.
    """
    n, width = len(rows), rows.width
    head = np.array(rows.take(slice(TILE)).dense(), order="C")
    with np.errstate(all="ignore"):
        # Sums about a real row do not cancel. Nor do those about 0, if it is as near as that.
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


def _careful_moments(values: Floats) -> tuple[float, float]:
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
        spread = 1.4826 * distances[columns, (known - 1) // 2]
        # Where most rows tie, the MAD is 0. The usual step of the others gives a deviation.
        step = distances[columns, (ties + known - 1) // 2] * np.sqrt(1 - ties / known)
        spread = np.where(spread > 0, spread, step)
    np.copyto(centre, median, where=known > 0)
    np.copyto(scale, spread, where=(spread > 0) & (spread < np.inf))
