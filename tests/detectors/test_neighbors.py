"""NeighborsDetector and its search, against brute force and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import isogrove as ig
from isogrove.detectors.dense.neighbor_index import NeighborIndex

SOURCES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "ties": lambda rng, shape: rng.integers(0, 2, shape) * 0.7,
    "heavy tails": lambda rng, shape: rng.standard_cauchy(shape) ** 5,
    # The rounded search cannot tell the rows of one cluster apart.
    "tight clusters": lambda rng, shape: (
        rng.integers(0, 3, (shape[0], 1)) * 100 + 1e-5 * rng.normal(size=shape)
    ),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(("n", "d", "k"), [(7, 6, 5), (300, 2, 5), (2000, 9, 5), (500, 30, 70)])
def test_the_search_is_exact_in_any_batch(source, n, d, k):
    rng = np.random.default_rng(n)
    points, rows = SOURCES[source](rng, (n, d)), SOURCES[source](rng, (150, d))
    rows[0], rows[1] = points[0], 1e30
    reference = NeighborIndex.of(points)
    distances, indices = reference.nearest(rows, k)
    ordered = np.sort(cdist(rows, points))
    expected = np.where(ordered[:, :1] == 0, ordered[:, 1 : k + 1], ordered[:, :k])
    assert_allclose(distances, expected, rtol=1e-12)
    assert_allclose(np.linalg.norm(rows[:, None] - reference.points[indices], axis=2), distances)
    for part in (slice(3, 4), slice(5, None, 7)):
        again = reference.nearest(rows[part], k)
        assert_array_equal(again[0], distances[part])
        assert_array_equal(again[1], indices[part])


@pytest.mark.parametrize("source", ["normal", "ties"])
@pytest.mark.parametrize("d", [3, 12])
def test_scores_agree_with_scikit_learn(source, d):
    rng = np.random.default_rng(d)
    X, fresh = SOURCES[source](rng, (600, d)), rng.normal(size=(100, d))
    mean, deviation = X.mean(axis=0), X.std(axis=0, ddof=1)
    search = NearestNeighbors(n_neighbors=7, algorithm="kd_tree").fit((X - mean) / deviation)
    model = ig.NeighborsDetector(7).fit(X)
    expected = search.kneighbors((fresh - mean) / deviation)[0].mean(axis=1)
    assert_allclose(model.anomaly_score(fresh), expected)
    assert_allclose(model.anomaly_score(X), search.kneighbors()[0].mean(axis=1))


@pytest.mark.parametrize("n", [1500, 12_000])
def test_the_reference_is_bounded_and_the_rate_holds(n):
    X = np.random.default_rng(0).normal(size=(n + 10_000, 6))
    model = ig.NeighborsDetector(max_samples=1000, false_alarm_rate=0.05).fit(X[:n])
    assert len(model._index.points) == 1000
    assert 0.035 < model.is_anomaly(X[n:]).mean() < 0.065


def test_the_rate_holds_where_rows_repeat():
    X = np.random.default_rng(0).poisson(0.7, (12_000, 6))
    model = ig.NeighborsDetector(1, false_alarm_rate=0.1).fit(X[:4000])
    assert 0.07 < model.is_anomaly(X[4000:]).mean() < 0.12


def test_a_short_table_lends_all_its_rows():
    model = ig.NeighborsDetector(50).fit([[0.0], [1.0], [2.0]])
    assert model.n_neighbors_ == 2
    assert_allclose(model.anomaly_score([[0.0], [4.0]]), [1.5, 2.5])


@pytest.mark.parametrize(
    "bad", [{"n_neighbors": 0}, {"n_neighbors": 2.5}, {"n_neighbors": 10**9}, {"max_samples": 1}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ig.NeighborsDetector(**bad).fit(np.eye(5))
