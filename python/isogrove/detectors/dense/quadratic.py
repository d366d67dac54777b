"""Principal axes and the distances built on them, for narrow and wide tables alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isogrove._checks import check_choice, check_count
from isogrove._types import Floats
from isogrove.detectors.dense.blocks import by_column, product, product_norms, squared_norms
from isogrove.detectors.saved import check_floats
from isogrove.storage import Stored

FLAT = 1e-12  # an axis with this share of the greatest variance holds only rounding errors
MAX_ORDER = 5000  # of an eigenproblem: half a minute, and 200 MB a matrix


@dataclass
class Quadratic(Stored):
    """A squared distance ``z' M z``, where ``M = sign * F F' + diag(diagonal)``.

    With a sign of -1 it needs no matrix of columns by columns, which a wide table could not hold.
    """

    factor: Floats
    sign: float
    diagonal: Floats | None

    def squared(self, Z: Floats) -> Floats:
        """Return each row's squared distance."""
        along = product_norms(Z, self.factor)
        if self.diagonal is None:
            return along
        return np.maximum(squared_norms(Z * np.sqrt(self.diagonal)) + self.sign * along, 0.0)

    def relief(self, Z: Floats) -> Floats:
        """Return how far the squared distance would fall if each cell alone took its best value.

        For a Gaussian, that is the cell's squared z-score given the rest of its row.
        """
        stiffness = self.sign * squared_norms(self.factor)
        if self.diagonal is not None:
            stiffness += self.diagonal
        inverse = np.where(stiffness > 0, stiffness, np.inf) ** -0.5
        pull = product(product(Z, self.factor), self.factor.T * (self.sign * inverse))
        if self.diagonal is not None:
            pull += by_column(np.multiply, Z, self.diagonal * inverse)
        return np.square(pull, out=pull)

    def check(self, width: int) -> None:
        """Refuse a form, read from a file, that is not one of ``width`` columns."""
        check_floats("factor", self.factor, width, None)
        check_choice("sign", self.sign, (1.0, -1.0))
        if self.diagonal is not None:
            check_floats("diagonal", self.diagonal, width)


@dataclass
class Spread(Stored):
    """A covariance about the origin, as principal axes of the columns divided by ``scale``."""

    variances: Floats  # falling
    axes: Floats  # (columns, axes); fewer axes than columns if there were fewer rows
    scale: Floats  # 0 for a constant column, which has no part in any axis
    n: int

    @classmethod
    def of_rows(cls, Z: Floats, scale: Floats | None = None) -> "Spread":
        """Decompose centred rows. Without a ``scale``, each column's deviation is used."""
        n, width = Z.shape
        check_order(n, width)
        divisor = max(n - 1, 1)
        scale = _scale(np.einsum("ij,ij->j", Z, Z) / divisor, scale)
        live = np.flatnonzero(scale)
        scaled = Z[:, live] / (scale[live] * np.sqrt(divisor))
        if n > len(live):
            return cls._of_live(*np.linalg.eigh(scaled.T @ scaled), scale, n)
        variances, mixes = np.linalg.eigh(scaled @ scaled.T)
        real = variances > FLAT * variances[-1]
        vectors = scaled.T @ mixes[:, real] / np.sqrt(variances[real])
        return cls._of_live(variances[real], vectors, scale, n)

    @classmethod
    def of_scatter(cls, scatter: Floats, n: int, scale: Floats | None = None) -> "Spread":
        """Decompose ``Z' Z`` of more rows than columns."""
        covariance = scatter / max(n - 1, 1)
        scale = _scale(covariance.diagonal(), scale)
        live = np.flatnonzero(scale)
        scaled = covariance[live[:, None], live] / scale[live] / scale[live, None]
        return cls._of_live(*np.linalg.eigh(scaled), scale, n)

    @classmethod
    def for_blame(cls, Z: Any) -> Quadratic:
        """Return a cheap Mahalanobis distance, whose ``relief`` shows the cells that do not fit."""
        most = 4000 if Z.shape[1] < 300 else 300
        return cls.of_rows(Z[:: -(-len(Z) // most)].astype(np.float64)).mahalanobis()

    @classmethod
    def _of_live(cls, variances: Floats, vectors: Floats, scale: Floats, n: int) -> "Spread":
        axes = np.zeros((len(scale), len(variances)))
        axes[scale > 0] = vectors[:, ::-1]
        return cls(np.maximum(variances[::-1], 0.0), axes, scale, n)

    @property
    def live(self) -> int:
        """The number of columns that vary."""
        return int(np.count_nonzero(self.scale))

    @property
    def rank(self) -> int:
        """The number of axes along which the rows vary."""
        return int(np.count_nonzero(self.variances > FLAT * self.variances.max(initial=0.0)))

    @property
    def short(self) -> bool:
        """Whether there are too few rows to tell a flat direction from an unexplored one."""
        return self.live > 1 and self.n <= self.live + 1

    def regular(self) -> tuple[Floats, float]:
        """Return variances that can be divided by: of the axes, and of any direction off them."""
        if not self.short:
            floor = FLAT * float(self.variances.max(initial=0.0)) or 1.0
            return np.maximum(self.variances, floor), floor
        # Oracle approximating shrinkage (Chen, Wiesel, Eldar and Hero 2010).
        total, squares = self.variances.sum(), self.variances @ self.variances
        excess = (self.n + 1) * (squares - total**2 / self.live)
        share = max((squares + total**2) / max(excess, squares + total**2), 0.1)
        floor = float(share * total / self.live)
        return (1 - share) * self.variances + floor, floor

    def check(self, width: int) -> None:
        """Refuse a spread, read from a file, that is not one of ``width`` columns."""
        check_floats("variances", self.variances, None)
        check_floats("axes", self.axes, width, len(self.variances))
        check_floats("scale", self.scale, width)
        check_count("n", self.n, 1, 2**53)
        if (self.variances < 0).any() or (self.scale < 0).any():
            raise ValueError("a variance is negative")

    def covariance(self) -> Floats:
        """Return the matrix itself."""
        root = self.axes * np.sqrt(self.variances) * self.scale[:, None]
        return root @ root.T

    def distance(self, weights: Floats, rest: float, constant: Floats | float = 1.0) -> Quadratic:
        """Weigh the squares along each axis, off the axes, and in the constant columns."""
        flat = self.scale == 0
        inverse = 1 / np.where(flat, np.inf, self.scale)
        complete = len(weights) == self.live
        if not complete:
            weights = rest - weights
        used = weights > 0
        factor = self.axes[:, used] * np.sqrt(weights[used]) * inverse[:, None]
        diagonal = None
        if not complete or flat.any():
            diagonal = np.where(flat, constant, 0.0 if complete else rest * inverse**2)
        return Quadratic(np.ascontiguousarray(factor), 1.0 if complete else -1.0, diagonal)

    def mahalanobis(self) -> Quadratic:
        """Return the Mahalanobis distance. Leaving a flat direction costs a million a deviation."""
        variances, rest = self.regular()
        return self.distance(1 / variances, 1 / rest)


def check_order(n: int, width: int) -> None:
    """Refuse a table whose covariance is out of reach."""
    if min(n, width) > MAX_ORDER:
        raise ValueError(
            f"X has {n:,} rows and {width:,} columns, and this method needs one of them to be at "
            f"most {MAX_ORDER:,}: select columns, or use IsolationForest"
        )


def leave_one_out(squared: Floats, n: int) -> Floats:
    """Turn squared Mahalanobis distances of fitted rows into those from the other ``n - 1``."""
    room = np.maximum(1 - squared * (n / (n - 1) ** 2), FLAT)
    return squared * (n**2 * (n - 2) / (n - 1) ** 3) / room


def _scale(variances: Floats, given: Floats | None) -> Floats:
    return np.sqrt(variances) if given is None else np.where(variances > 0, given, 0.0)
