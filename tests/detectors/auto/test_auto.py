"""What AutoDetector promises beyond the contract of all detectors, in both of its modes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

import isogrove as ig

both = pytest.mark.parametrize("novelty", [False, True])


def normal(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def flagged(novelty, X, probes):
    return ig.AutoDetector(novelty=novelty).fit(X).is_anomaly(probes).mean()


@pytest.mark.filterwarnings("ignore")
def test_novelty_passes_check_estimator():
    check_estimator(ig.AutoDetector(novelty=True))


def test_novelty_must_be_a_boolean():
    with pytest.raises(ValueError, match="novelty"):
        ig.AutoDetector(novelty="no").fit(normal(20, 2))


def test_a_tight_cluster_of_anomalies_does_not_hide_itself():
    X = np.vstack([normal(1800, 8), 2 + 0.1 * normal(200, 8, 1)])
    y = np.arange(2000) >= 1800
    assert roc_auc_score(y, ig.AutoDetector().fit(X).anomaly_score(X)) > 0.95
    assert roc_auc_score(y, ig.NeighborsDetector().fit(X).anomaly_score(X)) < 0.5


@pytest.mark.parametrize(("n", "d"), [(200, 5), (2000, 2), (2000, 30)])
@pytest.mark.parametrize("share", [0.02, 0.19])
@pytest.mark.parametrize("spread", [0.1, 1])
@pytest.mark.parametrize("columns", [slice(1), slice(None)])
def test_rows_planted_at_8_deviations_stand_apart(n, d, share, spread, columns):
    X, planted = normal(n, d), np.arange(n) < share * n
    X[planted] *= spread
    X[planted, columns] = 8 + np.abs(X[planted, columns])
    scores = ig.AutoDetector(threshold=1).fit(X).anomaly_score(X)
    assert scores[planted].min() > 1.25 * np.quantile(scores[~planted], 0.99)


def test_a_large_cluster_that_is_far_in_no_single_column_stands_apart():
    X = normal(2000, 10)
    X[:380] = 8 / np.sqrt(10) + 0.1 * X[:380]
    scores = ig.AutoDetector(threshold=1).fit(X).anomaly_score(X)
    assert scores[:380].min() > 1.25 * np.quantile(scores[380:], 0.99)


@both
@pytest.mark.parametrize(("n", "d"), [(100, 4), (400, 10), (3000, 20)])
def test_a_training_row_scores_about_as_a_new_one(novelty, n, d):
    X, fresh = normal(n, d), normal(2000, d, 1)
    score = ig.AutoDetector(novelty=novelty, threshold=1).fit(X).anomaly_score
    assert np.median(score(X)) == pytest.approx(np.median(score(fresh)), rel=0.08)


@both
def test_a_sparse_one_hot_matrix_scores_as_its_dense_copy(novelty):
    X = OneHotEncoder().fit_transform(np.random.default_rng(0).poisson(2, (600, 4)))
    dense, sparse = (ig.AutoDetector(novelty=novelty).fit(rows) for rows in (X.toarray(), X))
    assert_array_equal(dense.anomaly_score(X), dense.anomaly_score(X.toarray()))
    assert_allclose(sparse.anomaly_score(X), dense.anomaly_score(X), rtol=1e-3)


@both
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_the_gap_between_two_clusters_is_flagged(novelty, share):
    X = normal(2000, 5) + 10 * (np.arange(2000) < 2000 * share)[:, None]
    assert flagged(novelty, X, 5 + 0.3 * normal(100, 5, 1)) > 0.95


@both
def test_the_stray_beside_a_line_ranks_first(novelty):
    X = np.vstack([np.linspace([-1, -1], [1, 1], 10), [0.3, -0.3]])
    assert ig.AutoDetector(novelty=novelty).fit(X).anomaly_score(X).argmax() == 10


@both
@pytest.mark.parametrize("wild", [999_999, -1e36])
def test_a_wild_value_does_not_blind_its_column(novelty, wild):
    X = normal(1500, 5)
    X[:3, 0], X[100::4, 0], X[::5, 1] = wild, np.nan, np.nan
    assert flagged(novelty, X, normal(100, 5, 1) + np.array([8, 0, 0, 0, 0])) > 0.95
    assert flagged(novelty, X, normal(1000, 5, 1)) < 0.025


@both
@pytest.mark.parametrize("answers", [(False, True), ("no", "yes")])
def test_rare_flags_and_long_tails_do_not_take_every_alarm(novelty, answers):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({f"flag {j}": rng.choice(answers, 2000, p=[0.97, 0.03]) for j in range(8)})
    frame = frame.assign(age=rng.normal(50, 15, 2000), dose=rng.lognormal(0, 1, 2000))
    assert flagged(novelty, frame, frame[:100].assign(age=200.0)) > 0.95


@both
def test_planted_faults_are_flagged_and_blamed(novelty):
    X, broken = normal(2000, 20), normal(400, 20, 1)
    X[:, 4] = 0.97 * X[:, 1] + 0.24 * X[:, 4]
    broken[:, 4] = broken[:, 1]
    broken[:200, [1, 4]], broken[200:, 9] = [1.8, -1.8], 6
    model = ig.AutoDetector(novelty=novelty).fit(X)
    blame = model.explain(broken)
    assert model.is_anomaly(broken).mean() > 0.95
    assert np.mean((np.sort(blame[:200].argsort()[:, -2:]) == [1, 4]).all(axis=1)) > 0.95
    assert np.mean(blame[200:].argmax(axis=1) == 9) > 0.95
    assert_allclose(blame.sum(axis=1), model.anomaly_score(broken))


@both
@pytest.mark.parametrize(
    ("source", "n", "d", "fits"),
    [("lognormal", 80, 4, 10), ("lognormal", 1000, 10, 4), ("poisson", 2500, 6, 2)],
)
def test_the_false_alarm_rate_holds(novelty, source, n, d, fits):
    sample = getattr(np.random.default_rng(0), source)
    rates = [flagged(novelty, sample(size=(n, d)), sample(size=(2000, d))) for _ in range(fits)]
    assert 0.004 < np.mean(rates) < 0.02


@both
def test_the_false_alarm_rate_holds_beyond_the_rows_that_are_kept(novelty):
    assert 0.007 < flagged(novelty, normal(30_000, 3), normal(20_000, 3, 1)) < 0.013


@both
def test_later_dates_are_usual_and_a_night_hour_is_not(novelty):
    def visits(start, hour, seed):
        rng = np.random.default_rng(seed)
        hours = 24 * rng.integers(0, 90, 1500) + rng.normal(hour, 1.5, 1500)
        time = pd.Timestamp(start) + pd.to_timedelta(hours, "h")
        return pd.DataFrame({"time": time, "amount": rng.normal(size=1500)})

    assert flagged(novelty, visits("2024-01-01", 13, 0), visits("2024-04-01", 13, 1)) < 0.03
    assert flagged(novelty, visits("2024-01-01", 13, 0), visits("2024-01-01", 2, 1)) > 0.9


@both
@pytest.mark.parametrize("d", [3, 14, 210])
def test_the_same_bits_in_any_batch_and_after_saving(novelty, d, tmp_path):
    # Whole numbers give many rows at equal distances.
    X, fresh = normal(500, d).round(), normal(300, d, 1).round()
    model = ig.AutoDetector(novelty=novelty, threshold=1).fit(X)
    model.save(tmp_path / "model")
    loaded = ig.load(tmp_path / "model")
    for name in ("anomaly_score", "explain"):
        whole = getattr(model, name)(fresh)
        for part in (slice(0, 1), slice(7, 9), slice(13, None, 3)):
            assert_array_equal(getattr(loaded, name)(fresh[part]), whole[part])


@both
@pytest.mark.parametrize("n", [1, 2, 100])
def test_identical_rows(novelty, n):
    model = ig.AutoDetector(novelty=novelty).fit(np.full((n, 6), 0.1))
    probes = np.array([[0.1] * 6, [0.1] * 5 + [0.1 + 1e-9], [np.nan] * 6, [1e308] * 6])
    assert model.is_anomaly(probes).tolist() == [False, True, True, True]
    assert np.isfinite(model.explain(probes)).all()


@both
@pytest.mark.parametrize("name", ["german.data", "hypothyroid.csv"])
def test_mixed_tables_beat_the_one_hot_forest(data, novelty, name):
    options = {"sep": " ", "header": None} if name == "german.data" else {"na_values": "?"}
    frame = pd.read_csv(data / "tables" / name, **options).rename(columns=str)
    labels = frame.pop("20" if name == "german.data" else "Target")
    y = (labels != labels.mode()[0]).to_numpy()
    train = ~y & (np.arange(len(y)) % 5 > 0) if novelty else np.ones_like(y)
    test = ~train if novelty else train
    hot = pd.get_dummies(frame.fillna(frame.median(numeric_only=True)))
    theirs = -IsolationForest(random_state=0).fit(hot[train]).score_samples(hot[test])
    ours = ig.AutoDetector(novelty=novelty).fit(frame[train]).anomaly_score(frame[test])
    assert roc_auc_score(y[test], ours) > roc_auc_score(y[test], theirs)


@both
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_awkward_table_gets_finite_scores_that_its_blame_adds_up_to(novelty):
    rng = np.random.default_rng(0)
    for _ in range(60):
        n, d = rng.choice([1, 2, 3, 7, 17, 70]), rng.choice([1, 2, 9, 130, 270])
        X = rng.standard_t(rng.choice([0.3, 30]), (n + 5, d))
        X = [X, X.round(), X * (rng.random(X.shape) < 0.05), X[:, [0] * d]][rng.integers(4)]
        X[rng.random(X.shape) < rng.choice([0, 0.02, 0.3])] = rng.choice([1e300, -9999, np.nan])
        model = ig.AutoDetector(novelty=novelty, threshold=1).fit(X[:n])
        scores = model.anomaly_score(X)
        assert np.isfinite(scores).all()
        assert_allclose(model.explain(X).sum(axis=1), scores)
