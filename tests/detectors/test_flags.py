"""Default flags follow the data: anomalies that stand apart, and about 1% of the other rows."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig
from isogrove import _core

NAMES = ["Auto", "Gaussian", "MCD", "Neighbors", "OneClassSVM", "PCA", "Autoencoder"]
CLASSES = [ig.IsolationForest, *(getattr(ig, f"{name}Detector") for name in NAMES)]
every_detector = pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
SOURCES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "student": lambda rng, shape: rng.standard_t(3, shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "counts": lambda rng, shape: rng.poisson(2, shape),
}


def planted(n, moved, seed=0):
    """Normal rows, of which the first are moved 8 to 12 deviations in random directions."""
    rng = np.random.default_rng(seed)
    X, directions = rng.normal(size=(n, 5)), rng.normal(size=(moved, 5))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X[:moved] += directions * rng.uniform(8, 12, (moved, 1))
    return X


@every_detector
@pytest.mark.parametrize("source", SOURCES)
def test_a_clean_table_keeps_the_rate(cls, source):
    X = SOURCES[source](np.random.default_rng(0), (12_000, 6))
    assert 0.005 < cls(random_state=0).fit(X[:4000]).is_anomaly(X[4000:]).mean() < 0.02


@pytest.mark.parametrize("cls", [ig.AutoDetector, ig.IsolationForest, ig.MCDDetector])
@pytest.mark.parametrize("moved", [200, 500, 1000, 1900])
def test_rows_that_stand_apart_are_flagged_and_do_not_move_the_cut(cls, moved):
    X = planted(10_000, moved)
    flags = cls(random_state=0).fit(X).is_anomaly(X)
    assert flags[:moved].mean() > 0.95
    assert 0.004 < flags[moved:].mean() < 0.02


@every_detector
def test_with_novelty_every_row_counts_as_normal(cls):
    model = cls(novelty=True, random_state=0).fit(planted(2000, 200))
    assert model.is_anomaly(planted(5000, 500, seed=1)).mean() < 0.025


# On a shorter table, a forest scores five far values hardly above the ends of the rest.
@pytest.mark.parametrize(
    ("cls", "n"),
    [
        *product([ig.AutoDetector, ig.MCDDetector], [60, 99, 100]),
        *product([ig.AutoDetector, ig.MCDDetector, ig.IsolationForest], [199, 200, 1000]),
    ],
)
def test_blatant_amounts_are_flagged_at_any_size(cls, n):
    X = np.random.default_rng(n).normal(150, 40, (n, 1))
    X[:5, 0] = 5000, 6000, 7500, 9000, 12_000
    flags = cls(random_state=0).fit(X).is_anomaly(X)
    assert flags[:5].all()
    assert flags[5:].mean() < 0.06


@every_detector
@pytest.mark.parametrize("n", [5, 8, 13, 30])
def test_the_cut_of_a_short_table_is_within_reach(cls, n):
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(n, 2))
        assert cls(random_state=seed).fit(X).is_anomaly([[1e9, -1e7]]).all()


@every_detector
@pytest.mark.parametrize("width", [1, 8])
def test_copies_are_held_out_together(cls, width):
    X = np.random.default_rng(0).normal(size=(6000, width))
    model = cls(novelty=True, random_state=0).fit(np.repeat(X[:600], 3, axis=0))
    assert model.is_anomaly(X[600:]).mean() < 0.03


def test_copies_of_the_kept_rows_do_not_set_the_cut():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(7000, 8))
    model = ig.NeighborsDetector(2, max_samples=3000).fit(X[rng.integers(2000, size=12_000)])
    assert 0.003 < model.is_anomaly(X[2000:]).mean() < 0.02


@pytest.mark.parametrize("cls", CLASSES[:-1], ids=lambda cls: cls.__name__)
@pytest.mark.parametrize("n", [300, 1000, 5000])
def test_rare_flags_keep_the_rate(cls, n):
    X = np.random.default_rng(1).random((n + 4000, 200)) < 0.001
    assert cls(random_state=0).fit(X[:n]).is_anomaly(X[n:]).mean() < 0.025


def test_folds_hold_each_row_out_once_and_with_its_copies():
    rng = np.random.default_rng(0)
    for seed in range(50):
        distinct = rng.normal(size=(rng.integers(20, 200), 3))
        sources = rng.integers(len(distinct), size=2 * len(distinct))
        folds = _core.folds(distinct[sources], len(sources), seed)
        assert_array_equal(np.sort(np.concatenate([b for _, b in folds])), range(len(sources)))
        common = np.bincount(sources) ** 2 > len(sources)
        for training, held_out in folds:
            assert len(training) + len(held_out) == len(sources)
            assert common[np.intersect1d(sources[training], sources[held_out])].all()


def test_unseen_rows_are_drawn_evenly_from_the_others():
    rng = np.random.default_rng(0)
    X, seen = rng.normal(size=(50, 2)), rng.choice(50, 20, replace=False)
    drawn = np.concatenate([_core.unseen_rows(X, seen, 10, seed) for seed in range(600)])
    counts = np.bincount(drawn, minlength=50)
    assert not counts[seen].any()
    assert np.delete(counts, seen) == pytest.approx(200, rel=0.25)


def test_the_cut_has_no_jump_as_rows_are_added():
    def cut(n):
        exponential_quantiles = -np.log(np.arange(1, n + 1) / (n + 1))
        return _core.threshold_for(exponential_quantiles, 0.01, False, False)

    cuts = np.array([cut(n) for n in range(10, 400)])
    assert cuts == pytest.approx(-np.log(0.01), rel=0.15)
    assert np.abs(np.diff(cuts)).max() < 0.1


@pytest.mark.parametrize("n", [50, 200])
def test_a_short_clean_column_raises_no_flood(n):
    for seed in range(25):
        X = np.random.default_rng(seed).normal(size=(n + 1000, 1))
        assert ig.AutoDetector().fit(X[:n]).is_anomaly(X[n:]).mean() < 0.02 + 5 / n


@every_detector
@pytest.mark.parametrize(("width", "trials", "chance"), [(1, 20, 0.1), (5, 1, 0.15)])
def test_one_more_level_of_a_discrete_score_does_not_stand_apart(cls, width, trials, chance):
    X = np.random.default_rng(0).binomial(trials, chance, (6000, width))
    assert cls(random_state=0).fit(X[:3000]).is_anomaly(X[3000:]).mean() < 0.025


@pytest.mark.parametrize("cls", CLASSES[2:], ids=lambda cls: cls.__name__)
def test_rare_answers_beside_numbers_do_not_stand_apart(cls):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(6000, 2)), rng.random((6000, 20)) < 0.005])
    assert cls(random_state=0).fit(X[:3000]).is_anomaly(X[3000:]).mean() < 0.03
