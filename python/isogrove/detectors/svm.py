"""The one-class support vector machine (Schoelkopf et al. 2001), on libsvm."""

from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.svm import OneClassSVM

from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Floats, Indices
from isogrove.detectors.dense import rbf
from isogrove.detectors.dense.blocks import map_blocks, product, squared_norms
from isogrove.detectors.dense.detector import DenseDetector, draw
from isogrove.detectors.dense.quadratic import Spread, leave_one_out
from isogrove.detectors.saved import check_floats
from isogrove.table import Rows

_EXACT_ROWS = 3000  # "auto" is exact up to here
_LANDMARKS = 1000  # the support vectors that an approximation aims at
_MATRIX_ROWS = 6000  # a kernel matrix of 290 MB; beyond it, libsvm computes entries as it goes
_LARGEST_COEFFICIENT = 1e12  # keeps the fourth power of a product finite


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
    false_alarm_rate, contamination, threshold, n_jobs
        As in `GaussianDetector`.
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

    support_: Indices

    def __init__(
        self,
        nu: float = 0.5,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        approximate: bool | str = "auto",
        false_alarm_rate: float = 0.01,
        contamination: float | None = None,
        threshold: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.approximate = approximate
        self.false_alarm_rate = false_alarm_rate
        self.contamination = contamination
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_size(self, n: int) -> int:
        check_choice("approximate", self.approximate, ("auto", True, False))
        nu = check_number("nu", self.nu, 0, 1, "(]")
        if not self.approximate or (self.approximate == "auto" and n <= _EXACT_ROWS):
            return n
        return min(int(_LANDMARKS / nu), _EXACT_ROWS, n)

    def _fit(self, rows: Rows, seed: int) -> None:
        super()._fit(rows, seed)
        if (size := self._fit_size(len(rows))) < len(rows):
            self.support_ = draw(len(rows), size, seed)[self.support_]

    def _check_kernel(self) -> None:
        check_choice("kernel", self.kernel, ("rbf", "linear", "poly", "sigmoid"))
        check_count("degree", self.degree, 1, 4)
        check_number("coef0", self.coef0, -_LARGEST_COEFFICIENT, _LARGEST_COEFFICIENT)

    def _check_learned(self, width: int) -> None:
        self._check_kernel()
        check_number("gamma_", self.gamma_, 0, _LARGEST_COEFFICIENT)
        check_number("centre_norm_", self.centre_norm_)
        check_floats("support_vectors_", self.support_vectors_, None, width)
        check_floats("weights_", self.weights_, len(self.support_vectors_))
        check_number("the least of weights_", self.weights_.min(), 0, 1, "(]")
        self.blame_.check(width)

    def _learn(self, rows: Rows, seed: int) -> None:
        self._check_kernel()
        Z = self._matrix(rows)
        self.gamma_ = self._gamma()
        weights = self._solve(Z)
        self.support_ = np.flatnonzero(weights)
        self.weights_ = weights[self.support_] / weights.sum()
        vectors = self.support_vectors_ = Z[self.support_]
        self.centre_norm_ = 0.0
        if self.kernel != "rbf":
            gram = self._kernel(vectors @ vectors.T)
            self.centre_norm_ = float(self.weights_ @ gram @ self.weights_)
        self.blame_ = Spread.for_blame(Z)

    def _gamma(self) -> float:
        if not isinstance(self.gamma, str):
            return check_number("gamma", self.gamma, 0, _LARGEST_COEFFICIENT)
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
            if self.kernel != "rbf":
                raise ValueError(
                    f"approximate=False takes at most {_MATRIX_ROWS:,} rows with "
                    f"kernel={self.kernel!r}; got {n:,}: use approximate='auto'"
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
        if self.kernel == "rbf":
            return rbf.gram(Z, self.gamma_)
        # Minus half the squared distances turns libsvm's problem into the sphere's.
        gram = self._kernel(Z @ Z.T)
        half = gram.diagonal() / 2
        gram -= half
        gram -= half[:, None]
        gram /= abs(gram.mean()) or 1.0  # libsvm's tolerance is absolute
        return gram

    def _kernel(self, products: Floats) -> Floats:
        if self.kernel == "linear":
            return products
        inner = self.gamma_ * products + self.coef0
        return np.tanh(inner) if self.kernel == "sigmoid" else inner**self.degree

    def _working_width(self) -> int:
        return sum(self.support_vectors_.shape)

    def _mixture(self) -> rbf.Mixture:
        return rbf.Mixture(self.support_vectors_, self.weights_, self.gamma_)

    def _score(self, rows: Rows) -> Floats:
        if self.kernel == "rbf":  # laid out once, not for each block
            return self._apply(self._mixture().surprise, rows)
        return super()._score(rows)

    def _score_block(self, Z: Floats) -> Floats:
        if self.kernel == "rbf":
            return self._mixture().surprise(Z)
        near = product(self._kernel(product(Z, self.support_vectors_.T)), self.weights_[:, None])
        squared = self._kernel(squared_norms(Z)) - 2 * near[:, 0] + self.centre_norm_
        return np.sqrt(np.maximum(squared, 0.0))

    def _blame_block(self, Z: Floats) -> Floats:
        if self.kernel == "rbf":
            Z -= self._mixture().nearest_mean(Z)
        return self.blame_.relief(Z) + Z * Z

    def _fresh_scores(self, rows: Rows, seed: int) -> Floats:
        n = len(rows)
        # Rows far inside the share nu all have the greatest weight, so that without one of them
        # the others hardly move: leaving it out is dropping its term.
        simple = self.kernel == "rbf" and self.nu >= 10 * self.false_alarm_rate
        if not (simple and 5 * rows.width <= n <= self._fit_size(n) and len(self.support_) >= 10):
            return super()._fresh_scores(rows, seed)
        mixture, Z = self._mixture(), self.support_vectors_
        # Each row also leaves the mean and deviation.
        apart = np.clip(np.sqrt(leave_one_out(Z * Z, n)), np.abs(Z), self.standardizer_.far)
        Z = np.copysign(apart, Z)
        parts = map_blocks(lambda own: mixture.without(own, Z[own]), len(Z), len(Z), self.n_jobs)
        scores = self._score(rows)
        scores[self.support_] = np.maximum(scores[self.support_], np.concatenate(list(parts)))
        return scores

    def _twin(self) -> Self:
        twin = super()._twin()
        twin.gamma = self.gamma_
        return twin
