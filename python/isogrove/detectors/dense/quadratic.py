"""Covariances and the distances built on them, for narrow and wide tables alike."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.arrays import product, product_norms, squared_norms
from isogrove.errors import InputError
from isogrove.storage import Array, Maybe, Real, Saved, Whole

FLAT = 1e-12  # an axis with this share of the greatest variance holds only rounding errors
MAX_SIZE = 5000  # of an eigenproblem: half a minute, and 200 MB a matrix
_STRIP = 16  # outputs that the core computes together


@dataclass
class QuadraticForm(Saved):
    """A squared distance ``z' M z``, where ``M = sign * F F' + diag(diagonal)``.

    With a sign of -1 it needs no matrix of columns by columns, which a wide table could not hold.
    """

    factor: Floats
    sign: float
    diagonal: Floats | None

    saved_state: ClassVar = {
        "factor": Array("width", None),
        "sign": Real(-1, 1),
        "diagonal": Maybe(Array("width", low=0)),
    }

    def squared(self, Z: Floats, threads: int = 1) -> Floats:
        """Return each row's squared distance."""
        along = product_norms(Z, self.factor, threads)
        if self.diagonal is None:
            return along
        used = np.flatnonzero(self.diagonal)  # often only the few constant columns
        cells = Z.take(used, axis=1) * np.sqrt(self.diagonal[used])
        return np.maximum(squared_norms(cells) + self.sign * along, 0.0)

    def contributions(self, Z: Floats, threads: int = 1) -> Floats:
        """Return how far the squared distance would fall if each cell alone took its best value.

        This is the reconstruction-based contribution. For a Gaussian, it is the cell's squared
        z-score given the rest of its row.
        """
        curvature = self.sign * squared_norms(self.factor)
        if self.diagonal is not None:
            curvature += self.diagonal
        inverse = np.where(curvature > 0, curvature, np.inf) ** -0.5
        along = product(Z, self.factor, threads)
        gradient = product(along, self.factor.T * (self.sign * inverse), threads)
        if self.diagonal is not None:
            gradient += Z * (self.diagonal * inverse)
        return np.square(gradient, out=gradient)


@dataclass
class Covariance(Saved):
    """A covariance about the origin, as principal axes of the columns divided by ``scale``."""

    variances: Floats  # along each axis, largest first
    axes: Floats  # (columns, axes); fewer axes than columns if there were fewer rows
    scale: Floats  # 0 for a constant column, which has no part in any axis
    n: int  # the number of rows

    saved_state: ClassVar = {
        "variances": Array("axes", low=0),
        "axes": Array("width", "axes"),
        "scale": Array("width", low=0),
        "n": Whole(1, 2**53),
    }

    @classmethod
    def of_rows(cls, Z: Floats, scale: Floats | None = None) -> "Covariance":
        """Decompose centred rows. Without a ``scale``, each column's deviation is used."""
        n, width = Z.shape
        check_size(n, width)
        divisor = max(n - 1, 1)
        scale = _scale(np.einsum("ij,ij->j", Z, Z) / divisor, scale)
        varying = np.flatnonzero(scale)
        scaled = Z[:, varying] / (scale[varying] * np.sqrt(divisor))
        if n > len(varying):
            return cls._of_varying(*np.linalg.eigh(scaled.T @ scaled), scale, n)
        variances, row_vectors = np.linalg.eigh(scaled @ scaled.T)
        real = variances > FLAT * variances[-1]
        vectors = scaled.T @ row_vectors[:, real] / np.sqrt(variances[real])
        return cls._of_varying(variances[real], vectors, scale, n)

    @classmethod
    def of_scatter(cls, scatter: Floats, n: int, scale: Floats | None = None) -> "Covariance":
        """Decompose ``Z' Z`` of more rows than columns."""
        covariance = scatter / max(n - 1, 1)
        scale = _scale(covariance.diagonal(), scale)
        varying = np.flatnonzero(scale)
        scaled = covariance[varying[:, None], varying] / scale[varying] / scale[varying, None]
        return cls._of_varying(*np.linalg.eigh(scaled), scale, n)

    @classmethod
    def blame_form(cls, Z: Any) -> QuadraticForm:
        """Return a cheap Mahalanobis distance, for its ``contributions``."""
        most = 4000 if Z.shape[1] < 300 else 300
        return cls.of_rows(Z[:: -(-len(Z) // most)].astype(np.float64)).mahalanobis()

    @classmethod
    def _of_varying(cls, variances: Floats, vectors: Floats, scale: Floats, n: int) -> "Covariance":
        axes = np.zeros((len(scale), len(variances)))
        axes[scale > 0] = vectors[:, ::-1]
        return cls(np.maximum(variances[::-1], 0.0), axes, scale, n)

    @property
    def n_varying(self) -> int:
        """The number of columns that vary."""
        return int(np.count_nonzero(self.scale))

    @property
    def rank(self) -> int:
        """The number of axes along which the rows vary."""
        return int(np.count_nonzero(self.variances > FLAT * self.variances.max(initial=0.0)))

    @property
    def underdetermined(self) -> bool:
        """Whether there are too few rows to vary in every direction, whatever their source."""
        return self.n_varying > 1 and self.n <= self.n_varying + 1

    def regularized(self) -> tuple[Floats, float]:
        """Return variances that can be divided by: of the axes, and of any direction off them."""
        if not self.underdetermined:
            floor = FLAT * float(self.variances.max(initial=0.0)) or 1.0
            return np.maximum(self.variances, floor), floor
        # Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010).
        total, squares = self.variances.sum(), self.variances @ self.variances
        excess = (self.n + 1) * (squares - total**2 / self.n_varying)
        share = max((squares + total**2) / max(excess, squares + total**2), 0.1)
        floor = float(share * total / self.n_varying)
        return (1 - share) * self.variances + floor, floor

    def matrix(self) -> Floats:
        """Return the matrix itself."""
        root = self.axes * np.sqrt(self.variances) * self.scale[:, None]
        return root @ root.T

    def weighted_form(
        self, weights: Floats, rest: float, constant: Floats | float = 1.0
    ) -> QuadraticForm:
        """Weigh the squares along each axis, off the axes, and in the constant columns."""
        fixed = self.scale == 0
        inverse = 1 / np.where(fixed, np.inf, self.scale)
        complete = len(weights) == self.n_varying
        if not complete:
            weights = rest - weights
        used = weights > 0
        factor = self.axes[:, used] * np.sqrt(weights[used]) * inverse[:, None]
        if complete and _STRIP < factor.shape[1] < self.n // 20:
            # A triangle scores in half the time.
            factor = np.transpose(np.linalg.qr(factor.T, mode="r"))
        diagonal = None
        if not complete or fixed.any():
            diagonal = np.where(fixed, constant, 0.0 if complete else rest * inverse**2)
        return QuadraticForm(np.ascontiguousarray(factor), 1.0 if complete else -1.0, diagonal)

    def mahalanobis(self) -> QuadraticForm:
        """Return the Mahalanobis distance. A flat axis gets the least variance that counts."""
        variances, rest = self.regularized()
        return self.weighted_form(1 / variances, 1 / rest)


def check_size(n: int, width: int) -> None:
    """Refuse a table whose covariance is out of reach."""
    if min(n, width) > MAX_SIZE:
        raise InputError(
            f"the table has {n:,} rows and {width:,} columns, and this method needs one of them to "
            f"be at most {MAX_SIZE:,}: select columns, or use IsolationForest"
        )


def _scale(variances: Floats, given: Floats | None) -> Floats:
    return np.sqrt(variances) if given is None else np.where(variances > 0, given, 0.0)
