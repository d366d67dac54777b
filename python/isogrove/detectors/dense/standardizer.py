"""Encoded rows as a complete, finite matrix whose columns have no unit or offset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from isogrove import _core
from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.dense.imputer import MAX_WIDTH, Imputer
from isogrove.detectors.dense.moments import Moments, column_of
from isogrove.detectors.dense.sampling import stratified_sample
from isogrove.storage import Array, Field, List, Maybe, Part, Real, Saved
from isogrove.table import Rows
from isogrove.table.one_hot import Layout, OneHotEncoding, learn_encodings

Scaling = Literal["plain", "without wild", "robust"]

LARGEST = 1e30  # the scaler clips to it, so that powers stay finite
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
    one_hots: list[OneHotEncoding]
    # AutoDetector's alone. scaler.hpp says what the first three mean.
    knee: Floats | None = None
    placeholder: Floats | None = None
    stand_in: Floats | None = None
    flags: list[int] = field(default_factory=list)  # the matrix's 0-or-1 and category columns

    saved_state: ClassVar = {
        "centre": Array("features"),
        "scale": Array("features", low=math.ulp(0)),
        "constant": Array(None, dtype=np.integer, below="features", rising=True),
        "unseen": Real(0, LARGEST),
        "unusual_fill": Array("features"),
        "imputer": Maybe(Part(Imputer, features="features")),
        "expansions": Field("one_hots", List(Part(OneHotEncoding))),
        "knee": Maybe(Array("features", low=0)),
        "placeholder": Maybe(Array("features", finite=False)),
        "stand_in": Maybe(Array("features")),
    }

    @classmethod
    def learn(cls, rows: Rows, categories: list[int], scaling: Scaling = "plain") -> "Standardizer":
        """Take each column's mean and deviation: of all its values, or without the wild ones.

        "robust" takes the median and MAD.
        """
        moments = Moments.of(rows, categories)
        if scaling == "robust":
            moments.use_medians(rows)
        elif scaling == "without wild":
            moments.leave_out_wild(rows)
        learned = cls.of_moments(rows, moments, categories, OneHotEncoding.of_counts)
        return learned.with_imputer(rows, moments.missing)

    @classmethod
    def of_moments(
        cls, rows: Rows, moments: Moments, categories: list[int], layout: Layout
    ) -> "Standardizer":
        """Complete the scales of numbers with those of constant columns and categories."""
        centre, scale, width = moments.centre, moments.scale, rows.width
        unseen = math.sqrt(max(len(rows), 100) * width)
        centre[categories], scale[categories] = 0, np.inf
        constant = np.flatnonzero(scale == 0)
        if constant.size:  # any unit would rank their changes alike; this one follows the table
            others = scale[(scale > 0) & (scale < np.inf)]
            scale[constant] = np.median(others) if others.size else np.abs(centre).max() or 1.0
        scale[categories] = 1
        one_hots = learn_encodings({j: column_of(rows, j) for j in categories}, unseen, layout)
        # Uneven sizes and signs, so that no correlation among the columns can explain them.
        fill = unseen * (1 + np.arange(width) * 0.618034 % 1) * (-1.0) ** np.arange(width)
        return cls(centre, scale, constant, unseen, fill, None, one_hots)

    @cached_property
    def core(self) -> _core.Scaler:
        """The compiled scaler, which applies what was learned."""
        scales, width = _core.Scales(), len(self.centre)
        scales.centre, scales.scale = self.centre, self.scale
        scales.knee = np.zeros(width) if self.knee is None else self.knee
        scales.stand_in = np.zeros(width) if self.stand_in is None else self.stand_in
        none = self.placeholder is None
        scales.placeholder = np.full(width, np.nan) if none else np.asarray(self.placeholder)
        jump = np.zeros(width)
        jump[self.constant] = self.unseen
        scales.jump, scales.unusual_fill = jump, self.unusual_fill
        scales.surprise = np.full(width, -1.0)
        if (imputer := self.imputer) is not None:
            scales.surprise = np.where(imputer.rates > 0, imputer.surprise, -1.0)
            scales.max_surprise, scales.clip = imputer.max_surprise, imputer.clip
            if imputer.precision is not None:
                scales.precision = imputer.precision
        scales.one_hots = [one_hot.compiled() for one_hot in self.one_hots]
        return _core.Scaler(scales)

    @property
    def width(self) -> int:
        """The number of columns of the matrix."""
        return len(self.centre) + sum(e.columns.shape[1] - 1 for e in self.one_hots)

    @property
    def linear(self) -> bool:
        """Whether training had only numbers, and no gaps."""
        return self.imputer is None and not self.one_hots

    def transform(
        self, rows: Rows, block: slice, dtype: DTypeLike = np.float64, threads: int = 1
    ) -> NDArray[Any]:
        """Return one block of the rows as a new C-ordered matrix, of float64 or float32."""
        start, stop, _ = block.indices(len(rows))
        return self.core.apply(
            rows.data, start, stop - start, np.dtype(dtype) == np.float32, threads
        )

    def restore(self, Z: Floats) -> Floats:
        """Return the features that a matrix stands for, with the nearest categories."""
        X = Z[:, : len(self.centre)] * self.scale + self.centre
        X[:, self.constant] = self.centre[self.constant]
        for one_hot, indices in self._category_columns():
            X[:, one_hot.feature] = one_hot.nearest(Z[:, indices])
        return X

    def by_feature(self, blame: Floats) -> Floats:
        """Add up (rows, matrix columns) contributions into (rows, features)."""
        if not self.one_hots:
            return blame
        sums = blame[:, : len(self.centre)].copy()
        for one_hot, indices in self._category_columns():
            for index in indices[1:]:
                sums[:, one_hot.feature] += blame[:, index]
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

    def _category_columns(self) -> Iterator[tuple[OneHotEncoding, list[int]]]:
        """Each category feature, with its columns of the matrix."""
        start = len(self.centre)
        for one_hot in self.one_hots:
            end = start + one_hot.columns.shape[1] - 1
            yield one_hot, [one_hot.feature, *range(start, end)]
            start = end

    def with_imputer(self, rows: Rows, masks: dict[int, Flags]) -> "Standardizer":
        """Learn to fill gaps, if there are any. ``masks`` marks those of each column."""
        if not masks:
            return self
        missing = np.zeros((len(rows), rows.width), dtype=bool, order="F")
        for j, column in masks.items():
            missing[:, j] = column
        sample = None
        if rows.width <= MAX_WIDTH:
            size = max(_REGRESSION_CELLS // rows.width, 10 * rows.width)
            picks = stratified_sample(len(rows), size, 0)
            sample = self.transform(rows.take(picks), slice(None))[:, : rows.width]
            sample[:, [one_hot.feature for one_hot in self.one_hots]] = 0
            sample[missing[picks]] = np.nan
        return replace(self, imputer=Imputer.learn(missing, sample))
