"""The parts of AutoDetector, each against a slow and direct computation."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from isogrove.detectors.auto.reconstruction import LocalReconstruction
from isogrove.detectors.auto.subsamples import SubsampleNeighbors
from isogrove.detectors.auto.trimmed import TrimmedModel
from isogrove.detectors.dense.whitening import Whitening


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("n", "d"), [(3, 2), (400, 1), (400, 20), (100, 2000)])
def test_the_tables_give_the_city_block_distance(rng, n, d):
    draws = SubsampleNeighbors.of(rng.normal(size=(n, d)), 16, rng)
    rows = rng.normal(size=(40, d)) * np.geomspace(0.1, 1e6, 40)[:, None]
    nearest = [cdist(rows, draw, "cityblock").min(axis=1) for draw in draws.rows.transpose(1, 0, 2)]
    assert_allclose(draws.distances(rows), np.mean(nearest, axis=0) / d, rtol=1e-12, atol=0.04)


def test_whitening_is_the_inverse_root_of_a_ridged_covariance(rng):
    Z = rng.normal(size=(1000, 5)) @ rng.normal(size=(5, 5))
    covariance, whitening = Z.T @ Z / 1000, Whitening.learn(Z)
    matrix = whitening(np.eye(5))
    assert_allclose(matrix, matrix.T, atol=1e-12)
    target, basis = np.linalg.inv(matrix @ matrix), np.stack([covariance, np.eye(5)], axis=-1)
    weights = np.linalg.lstsq(basis.reshape(25, 2), target.ravel(), rcond=None)[0]
    assert_allclose(basis @ weights, target, atol=1e-9)
    assert 0 < weights[1] / weights[0] < covariance.diagonal().mean() / 10  # a small ridge
    assert np.linalg.norm(whitening(Z)) == pytest.approx(np.linalg.norm(Z))


def test_a_wide_whitening_removes_a_common_factor(rng):
    Z = rng.normal(size=(900, 1)) + 0.5 * rng.normal(size=(900, 250))
    correlations = np.corrcoef(Whitening.learn(Z)(Z).T)[np.triu_indices(250, 1)]
    assert abs(correlations.mean()) < 0.01


@pytest.mark.parametrize(("k", "groups", "excess"), [(1, 64, 1e-9), (4, 64, 1e-9), (3, 20, 0.03)])
def test_the_local_distance_against_an_exact_search(rng, k, groups, excess):
    Z = rng.normal(size=(60, 6))  # with a group for each row, the search is exact
    model = replace(TrimmedModel.learn(Z, [], rng, None), n_neighbors=k, groups=groups)
    white = model.whitening(np.vstack([Z, rng.normal(size=(100, 6))]))
    ordered = np.sort(cdist(white, model.sample))
    exact = np.vstack([ordered[:60, 1 : k + 1], ordered[60:, :k]]).mean(axis=1) / np.sqrt(6)
    ratio = model._local(white) / exact
    assert ratio.min() > 1 - 1e-9
    assert ratio.mean() < 1 + excess


@pytest.mark.parametrize(("k", "penalty"), [(4, 1.0), (12, 0.05)])
def test_the_reconstruction_against_an_optimiser(rng, k, penalty):
    Z, rows = rng.normal(size=(200, 5)), rng.normal(size=(3, 5))
    learned = LocalReconstruction.learn(Z, rng)
    model = replace(learned, n_neighbors=k, penalty=penalty, plain_neighbors=2, plain_weight=0.7)
    for row, score in zip(rows, model.score(rows), strict=True):
        distances = np.linalg.norm(Z - row, axis=1)
        near, lengths = Z[distances.argsort()[:k]], np.sort(distances)[:k]
        best = minimize(
            lambda w, row, near, d: np.sum((row - w @ near) ** 2) + penalty * np.sum((w * d) ** 2),
            np.full(k, 1 / k),
            (row, near, lengths),
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-13,
        )
        white = np.linalg.norm(model.whitening((row - best.x @ near)[None]))
        assert_allclose(score, np.sqrt(best.fun) + 0.7 * lengths[:2].mean() + white, rtol=1e-4)
