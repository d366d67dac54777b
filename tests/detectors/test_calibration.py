"""The stated rates, by simulation."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

import isogrove as ig
from isogrove import _core
from isogrove.detectors.calibration import contamination_threshold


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
