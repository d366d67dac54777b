"""Sums of Gaussian kernels. Terms are float32, NumPy's one ``exp`` with SIMD everywhere."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import product, row_sums, squared_norms

_UNDERFLOW = 1e-25  # float32 sums below this have lost terms


class Mixture:
    """The function ``sum(weight * exp(-gamma |z - vector|^2))``, with weights that add up to 1."""

    def __init__(self, vectors: Floats, weights: Floats, gamma: float) -> None:
        self.vectors, self.weights = vectors, weights
        self.exponents = _exponents(vectors, gamma)
        self.exponents[-1] += np.log(weights)

    def minus_log(self, Z: Floats) -> Floats:
        """Return minus the log of the function."""
        exponents = product(_lifted(Z), self.exponents)
        with np.errstate(all="ignore"):
            sums = row_sums(np.exp(exponents, dtype=np.float32)).astype(np.float64)
            scores = -np.log(sums)
        far = ~((sums > _UNDERFLOW) & (sums < 2))
        if far.any():
            scores[far] = _minus_log_sum(exponents[far])
        return np.maximum(scores, 0.0)

    def nearest_mean(self, Z: Floats) -> Floats:
        """Return the mean of the vectors, weighted by their terms for each row."""
        terms = _relative_terms(product(_lifted(Z), self.exponents))[1]
        return product(terms, self.vectors) / row_sums(terms)[:, None]


def gram(Z: Floats, gamma: float) -> Floats:
    """Return the kernel of each pair of rows, to the float32 precision that libsvm keeps."""
    pairs = _lifted(Z) @ _exponents(Z, gamma)
    return np.exp(np.minimum(pairs, 0.0, out=pairs), out=pairs, dtype=np.float32)


def _lifted(Z: Floats) -> Floats:
    return np.column_stack([Z, squared_norms(Z), np.ones(len(Z))])


def _exponents(vectors: Floats, gamma: float) -> Floats:
    """The matrix that takes lifted rows to ``-gamma |z - vector|^2``."""
    parts = [2 * vectors.T, -np.ones(len(vectors)), -squared_norms(vectors)]
    return np.ascontiguousarray(gamma * np.vstack(parts))


def _relative_terms(exponents: Floats) -> tuple[Floats, NDArray[Any]]:
    """Each row's greatest exponent, and its terms over the greatest, kept from underflowing."""
    top = exponents.max(axis=1)
    exponents -= top[:, None]
    return top, np.exp(np.maximum(exponents, -80.0, out=exponents), dtype=np.float32)


def _minus_log_sum(exponents: Floats) -> Floats:
    top, terms = _relative_terms(exponents)
    return -top - np.log(row_sums(terms))
