"""The stated rates, by simulation."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats
from sklearn.base import clone

import isogrove as ig
from isogrove import _core
from isogrove.detectors.calibration import contamination_threshold
from isogrove.table import Rows


@pytest.mark.parametrize("source", [stats.norm(10), stats.expon(), stats.lognorm(1)])
@pytest.mark.parametrize(
    ("n", "rate", "error"), [(99, 0.01, 0.1), (1000, 0.01, 0.1), (30, 0.2, 0.1), (30, 0.01, 0.8)]
)
def test_the_fresh_cut_is_passed_at_its_rate(source, n, rate, error):
    cuts = [
        _core.threshold_for(scores, rate, True, False)
        for scores in source.rvs((1000, n), random_state=0)
    ]
    assert source.sf(cuts).mean() == pytest.approx(rate, rel=error)


def test_the_training_cut_flags_the_nearest_count_that_ties_allow():
    rng = np.random.default_rng(0)
    for _ in range(500):
        n, share = rng.integers(2, 60), rng.uniform(0, 0.5)
        scores = rng.integers(0, rng.integers(1, 40), n).astype(float)
        flagged = np.count_nonzero(scores > contamination_threshold(scores, share))
        possible = np.count_nonzero(scores > np.unique(scores)[:, None], axis=1)
        assert abs(flagged - share * n) <= np.abs(possible - share * n).min() + 1


def test_p_values_count_the_calibration_scores_that_are_as_high():
    model = ig.GaussianDetector().fit([[-1.0], [0.0], [1.0]]).calibrate([[1], [2], [-2], [3]])
    assert_array_equal(model.p_values([[0], [1], [2], [2.5], [9]]), np.array([5, 5, 4, 2, 1]) / 5)


@pytest.mark.parametrize("step", [1e-9, 1.0])  # the coarse step ties most scores
def test_p_values_are_valid_with_few_calibration_rows_and_a_wrong_model(step):
    rng = np.random.default_rng(0)

    def rows(n):
        return np.round(rng.exponential(size=(n, 2)) / step)

    model = ig.GaussianDetector().fit(rows(50))
    p = np.array([model.calibrate(rows(19)).p_values(rows(50)) for _ in range(1000)])
    for level in (0.05, 0.2, 0.5):
        assert (0.9 if step < 1 else 0.5) * level < np.mean(p <= level) < 1.1 * level


def test_flags_from_p_values_keep_the_false_discovery_rate():
    rng = np.random.default_rng(0)
    model, y = ig.GaussianDetector().fit(rng.normal(size=(500, 3))), np.arange(500) < 50
    false, found = [], []
    for _ in range(300):
        model.calibrate(rng.normal(size=(1000, 3)))
        p = model.p_values(rng.normal(size=(500, 3)) + 2.5 * y[:, None])
        flagged = ig.evaluation.control_fdr(p, 0.1)
        false.append(np.sum(flagged & ~y) / max(flagged.sum(), 1))
        found.append(flagged[y].mean())
    assert np.mean(false) == pytest.approx(0.1 * 0.9, abs=0.01)  # the rate times the normal share
    assert np.mean(found) > 0.7


def factor_rows(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 2)) @ rng.normal(size=(2, d)) + 0.5 * rng.normal(size=(n, d))


FORMULAS = [
    ig.PCADetector(2),
    ig.PCADetector(2, standardize=False),
    ig.OneClassSVMDetector(),
    ig.OneClassSVMDetector(gamma=1.0),
    ig.NeighborsDetector(),
]


@pytest.mark.parametrize("detector", FORMULAS, ids=repr)
def test_a_formula_for_leaving_out_a_row_agrees_with_fitting_without_it(detector):
    X, model = factor_rows(80, 8), clone(detector).set_params(threshold=1)
    left_out = model.fit(X)._leave_one_out(Rows(X))
    own = model.anomaly_score(X)
    top = np.argsort(own)[-12:]
    refitted = [model.fit(np.delete(X, i, axis=0)).anomaly_score(X[[i]])[0] for i in top]
    assert 0.99 < np.mean(left_out[top] / refitted) < 1.05
    assert np.mean(left_out[top] / own[top]) > 1.01


@pytest.mark.parametrize("detector", FORMULAS, ids=repr)
def test_no_formula_is_trusted_where_a_row_has_a_column_to_itself(detector):
    X = np.column_stack([factor_rows(80, 8), np.arange(80) == 7])
    assert clone(detector).fit(X)._leave_one_out(Rows(X)) is None


@pytest.mark.parametrize("order", "CF")
def test_rows_of_a_wide_table_are_copies_only_if_every_cell_is(order):
    X = np.array(factor_rows(50, 40), order=order)
    assert_array_equal(_core.first_copies(X), np.arange(50))
    X[9], X[20, :-1] = X[3], X[3, :-1]
    assert_array_equal(np.flatnonzero(_core.first_copies(X) == 3), [3, 9])
