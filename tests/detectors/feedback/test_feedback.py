"""Marks move the scores of the rows like them, and a review finds more than the ranking alone."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process.kernels import PairwiseKernel
from sklearn.metrics import roc_auc_score

import isogrove as ig
from isogrove.detectors.feedback.process import MAX_MARKS


def decoys(seed=0):
    """Simulated rows: 60 harmless ones far out, then 40 anomalies that are less so."""
    X = np.random.default_rng(seed).normal(size=(3000, 6))
    X[:60, 0] += 12
    X[60:100, 1:4] += 2.5
    return X, (np.arange(3000) >= 60) & (np.arange(3000) < 100)


def review(model, X, y, wrong=None):
    seen = []
    for _ in range(10):
        rows = model.suggest(X, 5, exclude=seen)
        answers = [y[row] != (len(seen) + at == wrong) for at, row in enumerate(rows)]
        model.mark(X[rows], answers)
        seen += rows.tolist()
    assert len(set(seen)) == 50
    return y[seen].sum()


def test_it_starts_as_auto_detector():
    X, _ = decoys()
    model, auto = ig.FeedbackDetector().fit(X), ig.AutoDetector().fit(X)
    assert_array_equal(model.anomaly_score(X), auto.anomaly_score(X))
    assert model.threshold_ == auto.threshold_
    assert_array_equal(model.suggest(X, 7, exclude=[]), np.argsort(-auto.anomaly_score(X))[:7])


def test_the_shifts_are_a_gaussian_processs_posterior_mean():
    X, y = decoys()
    model = ig.FeedbackDetector().fit(X).mark(X[55:65], y[55:65])
    process, Z = model._process, model.standardizer_.transform(model._rows(X[:200]), slice(None))
    kernel = PairwiseKernel(1 / process.length, metric="laplacian")
    background = len(process.points) - 10
    targets = np.r_[np.zeros(background), np.where(y[55:65], 1, -0.3) - process.priors]
    noise = np.diag(np.r_[np.ones(background), np.full(10, 0.1)])
    mean = kernel(np.arcsinh(Z), process.points) @ np.linalg.solve(
        kernel(process.points) + noise, targets
    )
    assert_allclose(process.shifts(Z) + process.offset, mean, atol=1e-5)


@pytest.mark.parametrize("wrong", [None, 0, 17])
def test_a_review_gets_past_harmless_outliers_even_with_a_wrong_mark(wrong):
    X, y = decoys()
    model = ig.FeedbackDetector().fit(X)
    assert y[model.suggest(X, 50)].sum() < 5
    assert review(model, X, y, wrong) >= 20


def test_marks_carry_to_the_next_file_and_survive_saving(tmp_path):
    (X, y), (new, _) = decoys(), decoys(1)
    model = ig.FeedbackDetector().fit(X)
    assert model.is_anomaly(new[:60]).all()
    model.mark(X[:3], [0, 0, 0]).mark(X[60:70], y[60:70]).save(tmp_path / "model")
    loaded = ig.load(tmp_path / "model")
    flags = loaded.is_anomaly(new)
    assert flags[:60].mean() < 0.1
    assert flags[60:100].mean() > 0.8
    assert flags[100:].mean() < 0.04
    for each in (model, loaded):
        each.mark(new[:2], [0, 0])
    assert_array_equal(loaded.anomaly_score(new), model.anomaly_score(new))
    assert_allclose(model.explain(new).sum(axis=1), model.anomaly_score(new))
    assert model.anomaly_score(new[70:71])[0] == model.anomaly_score(new)[70]


def test_a_row_that_is_fine_does_not_quiet_a_far_wilder_one():
    X, _ = decoys()
    assert ig.FeedbackDetector().fit(X).mark(X[:5], [0] * 5).is_anomaly([[1e4, 0, 0, 0, 0, 0]])


def test_marked_anomalies_of_one_kind_do_not_hide_another_kind():
    X, _ = decoys()
    others = np.random.default_rng(1).normal(size=(200, 6)) - [0, 0, 0, 0, 0, 7]
    assert ig.FeedbackDetector().fit(X).mark(X[60:70], [1] * 10).is_anomaly(others).mean() > 0.95


def test_the_latest_mark_counts_and_can_be_taken_back():
    X, _ = decoys()
    model = ig.FeedbackDetector().fit(X)
    before, once = model.anomaly_score(X), model.mark(X[:1], [0]).anomaly_score(X)
    assert_array_equal(model.mark(X[:1], [1]).mark(X[:1], [0]).anomaly_score(X), once)
    assert model.n_marks_ == 1
    assert_array_equal(model.mark(X[:1], [-1]).anomaly_score(X), before)


def test_a_few_labels_in_fit_are_marks():
    X, y = decoys()
    labels = np.full(len(X), -1)
    labels[60:65] = 1
    model, (new, _) = ig.FeedbackDetector().fit(X, labels), decoys(1)
    marked = ig.FeedbackDetector().fit(X).mark(X[60:65], [1] * 5)
    assert_array_equal(model.anomaly_score(new), marked.anomaly_score(new))
    assert roc_auc_score(y, model.anomaly_score(new)) > 0.98
    assert model.fit(X).n_marks_ == 0


def test_after_a_run_of_normal_rows_suggestions_are_spread_out():
    X = np.random.default_rng(0).normal(size=(4000, 6))
    for column in range(5):
        X[20 * column : 20 * column + 20, column] += 40 if column == 0 else 9
    model = ig.FeedbackDetector().fit(X)
    assert set(model.suggest(X, 5) // 20) == {0}
    assert len(set(model.mark(X[-5:], [0] * 5).suggest(X, 5) // 20)) >= 4


def test_a_category_that_is_fine_goes_quiet_in_a_frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"amount": rng.normal(100, 10, 2000), "shop": ["a", "b"] * 1000})
    frame.loc[:9, ["amount", "shop"]] = pd.DataFrame({"amount": np.arange(300.0, 310), "shop": "c"})
    model = ig.FeedbackDetector().fit(frame).mark(frame[:2], [0, 0])
    assert not model.is_anomaly(frame[:10]).any()
    assert not model.is_anomaly({"amount": 304, "shop": "c"})
    assert "amount" in model.reasons({"amount": -200, "shop": "a"})[0]


def test_suggestions_run_out():
    X, _ = decoys()
    model = ig.FeedbackDetector().fit(X).mark(X[-5:], [0] * 5)
    assert sorted(model.suggest(X[:4], 9, exclude={1})) == [0, 2, 3]
    assert not len(model.suggest(X[:2], 1, exclude=[0, 1]))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model, X: model.mark(X[:2], [1]), "each of the 2 rows"),
        (lambda model, X: model.mark(X[:2], [1, "ok"]), "give 1 for an anomaly"),
        (lambda model, X: model.mark(X[:2], [0, 2]), "row 1: the label is 2"),
        (lambda model, X: model.suggest(X, 5, exclude=[len(X)]), "positions in X"),
        (lambda model, X: model.fit(X, np.zeros(len(X))), "the limit is 5,000"),
    ],
)
def test_bad_marks_are_refused_and_change_nothing(call, words):
    X = np.random.default_rng(0).normal(size=(MAX_MARKS + 1, 2))
    model = ig.FeedbackDetector().fit(X[:500]).mark(X[:1], [1])
    before = model.anomaly_score(X)
    with pytest.raises(ig.InputError, match=words):
        call(model, X)
    assert_array_equal(model.anomaly_score(X), before)
