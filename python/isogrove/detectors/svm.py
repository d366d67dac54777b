"""The one-class support vector machine (Schoelkopf et al. 2001), on libsvm."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.svm import OneClassSVM

from isogrove import _core
from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Floats, Indices
from isogrove.detectors.dense.arrays import product, squared_norms
from isogrove.detectors.dense.detector import DenseDetector
from isogrove.detectors.dense.quadratic import Covariance, QuadraticForm
from isogrove.detectors.dense.sampling import random_sample
from isogrove.errors import InputError, Option
from isogrove.storage import Array, Field, Part, Real, Saved, Text, Whole
from isogrove.table import Rows

_EXACT_ROWS = 3000  # "auto" is exact up to here
_LANDMARKS = 1000  # the support vectors that an approximation aims at
_MATRIX_ROWS = 6000  # a kernel matrix of 290 MB; beyond it, libsvm computes entries as it goes
_LEAST_NU = 0.2  # from here on, the rows near a threshold lie well outside the margin
_GROUPS = 10  # of support vectors, left out in turn
_LARGEST_COEFFICIENT = 1e12  # keeps the fourth power of a product finite


@dataclass
class Kernel(Saved):
    """The kernel of a fit, which a later ``set_params`` does not change."""

    name: str
    gamma: float
    degree: int
    coef0: float

    saved_state: ClassVar = {"name": Text(), "gamma": Real(), "degree": Whole(), "coef0": Real()}

    def __post_init__(self) -> None:
        check_choice("kernel", self.name, ("rbf", "linear", "poly", "sigmoid"))
        self.gamma = check_number("gamma", self.gamma, 0, _LARGEST_COEFFICIENT)
        self.degree = check_count("degree", self.degree, 1, 4)
        self.coef0 = check_number("coef0", self.coef0, -_LARGEST_COEFFICIENT, _LARGEST_COEFFICIENT)

    def __call__(self, products: Floats) -> Floats:
        """Turn inner products into the values of any kernel but "rbf"."""
        if self.name == "linear":
            return products
        inner = self.gamma * products + self.coef0
        return np.tanh(inner) if self.name == "sigmoid" else inner**self.degree


@dataclass(eq=False, repr=False)
class OneClassSVMDetector(DenseDetector):
    """Score rows by how little they resemble the support vectors of a one-class SVM.

    With the RBF kernel, the score is minus the log of the weighted mean kernel value. It ranks
    rows as the SVM's decision function does, and keeps rising where that has flattened to 0.
    The other kernels use the sphere form (Tax and Duin 2004), because no plane parts centred rows
    from the origin; the score is then the distance from its centre in the kernel's space.

    Parameters
    ----------
    nu : float, default=0.5
        The least share of the rows that are support vectors. It does not set the threshold.
    kernel : {"rbf", "linear", "poly", "sigmoid"}, default="rbf"
    gamma : float, "scale" or "auto", default="scale"
        The kernel's coefficient, on standardised columns. "scale" is 1 over their total variance,
        and "auto" is 1 over their number.
    degree : int, default=3
    coef0 : float, default=0.0
        As in scikit-learn, for "poly" and "sigmoid".
    approximate : bool or "auto", default="auto"
        Expand the kernel over a random sample of the rows, sized for about 1,000 support
        vectors, so that time is linear in the rows. "auto" does so above 3,000 rows.
    false_alarm_rate, novelty, contamination, threshold, columns, by, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, optional
        Draws that sample.

    Attributes
    ----------
    support_ : ndarray of shape (vectors,)
        The training rows that are support vectors.
    support_vectors_ : ndarray of shape (vectors, columns)
        Those rows, standardised.
    weights_ : ndarray of shape (vectors,)
        Their dual coefficients, scaled to add up to 1.
    gamma_ : float

    Examples
    --------
    >>> angles = np.linspace(0, 6.28, 200)
    >>> ring = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> OneClassSVMDetector(gamma=5).fit(ring).is_anomaly([[0, 0]])
    array([ True])
    """

    nu: float = 0.5
    _: KW_ONLY
    kernel: str = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    approximate: bool | str = "auto"
    random_state: Any = None

    kind = "svm"
    _scaling = "without wild"
    saved_state: ClassVar = {
        "kernel": Field("_kernel", Part(Kernel)),
        "support": Field("support_", Array("vectors", dtype=np.integer, low=0)),
        "support_vectors": Field("support_vectors_", Array("vectors", "width")),
        "weights": Field("weights_", Array("vectors", low=math.ulp(0))),
        "centre_norm": Field("_centre_norm", Real()),
        "blame_form": Field("_blame_form", Part(QuadraticForm, width="width")),
    }

    @property
    def gamma_(self) -> float:
        """The kernel's coefficient."""
        return self._kernel.gamma

    def _fit_size(self, n: int) -> int:
        check_choice("approximate", self.approximate, ("auto", True, False))
        nu = check_number("nu", self.nu, 0, 1, "(]")
        if not self.approximate or (self.approximate == "auto" and n <= _EXACT_ROWS):
            return n
        return min(int(_LANDMARKS / nu), _EXACT_ROWS, n)

    def _fit(self, rows: Rows, seed: int) -> None:
        super()._fit(rows, seed)
        if (size := self._fit_size(len(rows))) < len(rows):
            self.support_: Indices = random_sample(len(rows), size, seed)[self.support_]

    def _learn(self, rows: Rows, seed: int) -> None:
        self._kernel = Kernel(self.kernel, self._gamma(), self.degree, self.coef0)
        Z = self._matrix(rows)
        weights = self._solve(Z)
        self.support_ = np.flatnonzero(weights)
        self.weights_ = weights[self.support_] / weights.sum()
        vectors = self.support_vectors_ = Z[self.support_]
        self._centre_norm = 0.0
        if self._kernel.name != "rbf":
            gram = self._kernel(vectors @ vectors.T)
            self._centre_norm = float(self.weights_ @ gram @ self.weights_)
        if not self._is_fold:
            self._blame_form = Covariance.blame_form(Z)

    def _gamma(self) -> float:
        if not isinstance(self.gamma, str):
            return self.gamma
        check_choice("gamma", self.gamma, ("scale", "auto"))
        if self.gamma == "auto":
            return 1.0 / self.standardizer_.width
        # Every feature that varies has variance 1.
        return 1.0 / max(len(self.standardizer_.centre) - len(self.standardizer_.constant), 1)

    def _solve(self, Z: Floats) -> Floats:
        n = len(Z)
        if self.nu == 1 or n == 1:  # every weight is at its bound, which libsvm cannot report
            return np.ones(n)
        if n > _MATRIX_ROWS:
            if self._kernel.name != "rbf":
                raise InputError(
                    f"an exact fit takes at most {_MATRIX_ROWS:,} rows with the {self.kernel} "
                    f"kernel; got {n:,}: use ",
                    Option("approximate", "auto"),
                )
            machine, data = OneClassSVM(nu=self.nu, gamma=self.gamma_, cache_size=500), Z
        else:
            machine, data = OneClassSVM(nu=self.nu, kernel="precomputed"), self._gram(Z)
        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine.fit(data)
        weights = np.zeros(n)
        weights[machine.support_] = machine.dual_coef_[0]
        return weights

    def _gram(self, Z: Floats) -> Floats:
        if self._kernel.name == "rbf":
            return _rbf_gram(Z, self.gamma_)
        # Minus half the squared distances turns libsvm's problem into the sphere's.
        gram = self._kernel(Z @ Z.T)
        half = gram.diagonal() / 2
        gram -= half
        gram -= half[:, None]
        gram /= abs(gram.mean()) or 1.0  # libsvm's tolerance is absolute
        return gram

    def _working_width(self) -> int:
        return sum(self.support_vectors_.shape)

    def _kernel_sum(self) -> _core.KernelSum:
        return _core.KernelSum(self.support_vectors_, self.weights_, self.gamma_)

    def _score(self, rows: Rows) -> Floats:
        # The core's kernel sum holds nothing for each vector.
        width = self.standardizer_.width if self._kernel.name == "rbf" else 0
        return self._apply(self._score_block, rows, width)

    def _score_block(self, Z: Floats) -> Floats:
        threads = self._threads
        if self._kernel.name == "rbf":
            return np.maximum(-self._kernel_sum().log_sums(Z, threads), 0.0)
        values = self._kernel(product(Z, self.support_vectors_.T, threads))
        near = np.einsum("ij,j->i", values, self.weights_)
        squared = self._kernel(squared_norms(Z)) - 2 * near + self._centre_norm
        return np.sqrt(np.maximum(squared, 0.0))  # type: ignore[no-any-return]

    def _blame_block(self, Z: Floats) -> Floats:
        threads = self._threads
        if self._kernel.name == "rbf":  # the offset from the vectors that the row most resembles
            Z -= product(self._kernel_sum().shares(Z, threads), self.support_vectors_, threads)
        return self._blame_form.contributions(Z, threads) + Z * Z

    def _leave_one_out(self, rows: Rows) -> Floats | None:
        # The weights of rows outside the margin are at their bound, and stay there when one row
        # goes. So a support vector is scored by the others, with no new solution.
        vectors, weights = self.support_vectors_, self.weights_
        if self._kernel.name != "rbf" or self.nu < _LEAST_NU:
            return None
        if (stretches := self._stretches(rows)) is None:
            return None
        scores, groups = self._score(rows), np.arange(len(weights)) % _GROUPS
        for out in groups == np.arange(_GROUPS)[:, None]:
            others = _core.KernelSum(
                vectors[~out], weights[~out] / weights[~out].sum(), self.gamma_
            )
            scores[self.support_[out]] = -others.log_sums(vectors[out], self._threads)
        return np.maximum(scores, 0.0) * stretches

    def _fold_clone(self) -> Self:
        clone = super()._fold_clone()
        clone.gamma = self.gamma_
        return clone


def _rbf_gram(Z: Floats, gamma: float) -> Floats:
    """The kernel of each pair of rows, to the float32 precision that libsvm keeps."""
    norms, ones = squared_norms(Z), np.ones(len(Z))
    pairs = np.column_stack([Z, norms, ones]) @ (gamma * np.vstack([2 * Z.T, -ones, -norms]))
    return np.exp(np.minimum(pairs, 0.0, out=pairs), out=pairs, dtype=np.float32)  # type: ignore[no-any-return]
