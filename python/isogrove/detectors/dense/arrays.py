"""Arithmetic on matrices of rows, in which no row's bits depend on the other rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Floats

# Weights that outgrow a core's cache go to BLAS, which is then quicker. Its rounding follows the
# batch, so a row's result is the same only to about 1e-12.
_MOST_WEIGHTS = 512 * 512


def product(rows: Floats, weights: Floats, threads: int = 1, bias: Floats | None = None) -> Floats:
    """Return ``rows @ weights + bias``."""
    if weights.size <= _MOST_WEIGHTS:
        return _core.Affine(weights, bias).apply(rows, threads)
    return rows @ weights if bias is None else rows @ weights + bias


def product_norms(rows: Floats, weights: Floats, threads: int = 1) -> Floats:
    """Return ``squared_norms(product(rows, weights))``."""
    if weights.size <= _MOST_WEIGHTS:
        return _core.Affine(weights).squared_norms(rows, threads)
    return squared_norms(rows @ weights)


def squared_norms(matrix: NDArray[Any]) -> Floats:
    """Return each row's sum of squares."""
    return np.einsum("ij,ij->i", matrix, matrix)  # type: ignore[no-any-return]


def row_sums(matrix: NDArray[Any]) -> Floats:
    """Return each row's sum, several times sooner than ``sum`` does for short rows."""
    return np.einsum("ij->i", matrix)  # type: ignore[no-any-return]
