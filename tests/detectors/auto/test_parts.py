"""The parts of AutoDetector, each against a slow and direct computation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from isogrove.detectors.auto.reconstruction import Surface
from isogrove.detectors.auto.subsamples import Draws
from isogrove.detectors.auto.trimmed import Bulk
from isogrove.detectors.dense.whitening import Whitening


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("n", "d"), [(3, 2), (400, 1), (400, 20), (100, 2000)])
def test_the_tables_give_the_city_block_distance(rng, n, d):
    draws = Draws.of(rng.normal(size=(n, d)), 16, rng)
    rows = rng.normal(size=(40, d)) * np.geomspace(0.1, 1e6, 40)[:, None]
    nearest = [cdist(rows, draw, "cityblock").min(axis=1) for draw in draws.rows.transpose(1, 0, 2)]
    assert_allclose(draws.distances(rows), np.mean(nearest, axis=0) / d, rtol=1e-12, atol=0.04)


def test_whitening_is_the_inverse_root_of_the_ridged_covariance(rng):
    Z = rng.normal(size=(1000, 5)) @ rng.normal(size=(5, 5))
    covariance = Z.T @ Z / 1000
    ridge = (0.01 + 0.005**2) * covariance.trace() / 5
    expected = Z @ np.linalg.inv(sqrtm(covariance + ridge * np.eye(5)))
    expected *= np.linalg.norm(Z) / np.linalg.norm(expected)
    assert_allclose(Whitening.learn(Z)(Z), expected, atol=1e-9)


def test_a_wide_whitening_removes_a_common_factor(rng):
    Z = rng.normal(size=(900, 1)) + 0.5 * rng.normal(size=(900, 250))
    correlations = np.corrcoef(Whitening.learn(Z)(Z).T)[np.triu_indices(250, 1)]
    assert abs(correlations.mean()) < 0.01


@pytest.mark.parametrize("n", [16, 200])
def test_the_local_distance_is_near_that_of_an_exact_search(rng, n):
    Z = rng.normal(size=(n, 6))
    bulk = Bulk.learn(Z, [], rng, None)
    white = bulk.whitening(np.vstack([Z, rng.normal(size=(100, 6))]))
    ordered = np.sort(cdist(white, bulk.sample))
    exact = np.vstack([ordered[:n, 1:4], ordered[n:, :3]]).mean(axis=1) / np.sqrt(6)
    ratio = bulk._local(white) / exact
    assert ratio.min() > 1 - 1e-9
    assert ratio.mean() < (1 + 1e-9 if n == 16 else 1.03)


def test_the_surface_score_against_an_optimiser(rng):
    Z, rows = rng.normal(size=(200, 5)), rng.normal(size=(3, 5))
    surface = Surface.learn(Z, rng)
    for row, score in zip(rows, surface.score(rows), strict=True):
        distances = np.linalg.norm(Z - row, axis=1)
        near, lengths = Z[distances.argsort()[:16]], np.sort(distances)[:16]
        best = minimize(
            lambda w, row, near, d: np.sum((row - w @ near) ** 2) + 0.2 * np.sum((w * d) ** 2),
            np.full(16, 1 / 16),
            (row, near, lengths),
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-13,
        )
        white = np.linalg.norm(surface.whitening((row - best.x @ near)[None]))
        assert_allclose(score, np.sqrt(best.fun) + 0.25 * lengths[:5].mean() + white, rtol=1e-4)
