"""partial_fit on simulated streams."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import isogrove as ig


def feed(model, X, batch=1000):
    for start in range(0, X.shape[0], batch):
        model.partial_fit(X[start : start + batch])
    return model


@pytest.mark.parametrize("split", ["axis", "oblique"])
@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_it_recovers_from_a_shift(forest, normal, split, start):
    model = getattr(forest(split=split), start)(normal(5000, 4))
    old, new = normal(4000, 4), 3 * normal(4000, 4) + 20
    assert model.is_anomaly(new).all()
    feed(model, 3 * normal(9000, 4) + 20)
    assert 0.003 < model.is_anomaly(new).mean() < 0.025
    assert model.is_anomaly(old).mean() > 0.99
    assert model.n_trees_ == 100
    low, high = model.reasons([[20, 20, 99, 20]])[0].split(";")[1].split()[1:4:2]
    assert 12 < float(low) < float(high) < 28


@pytest.mark.parametrize("batch", [100, 1000, 6000])
@pytest.mark.parametrize("table", ["normal", "wide", "rare flags"])
def test_the_threshold_holds_its_rate(forest, normal, table, batch):
    X = normal(24_000, 3 if table == "normal" else 40)
    if table == "rare flags":
        X[:, 2:] = X[:, 2:] > 2.6
    # Rows with two rare flags stand apart, unless every row counts as normal.
    model, flags = forest(novelty=table == "rare flags").partial_fit(X[:batch]), []
    for start in range(batch, len(X), batch):
        flags.append(model.is_anomaly(X[start : start + batch]))
        model.partial_fit(X[start : start + batch])
    assert 0.006 < np.mean(flags) < 0.015
    assert model.threshold_ < 0.7


def test_the_oldest_trees_go_first(forest, normal):
    X = normal(1000, 2)
    model = forest(reservoir_size=1000, range_guard=False).fit(X)
    before = [model.tree(i).size.tolist() for i in range(100)]
    model.partial_fit(normal(600, 2))
    after = [model.tree(i).size.tolist() for i in range(100)]
    assert after[:40] == before[60:]
    assert not any(tree in before for tree in after[40:])


def test_the_ranges_from_fit_last_as_long_as_its_trees(forest, normal):
    X = normal(2000, 2)
    X[::2, 1] = 0
    model = forest(reservoir_size=1000).fit(X)
    assert not model.partial_fit(normal(600, 2) * [1, 0]).is_anomaly([[0, 0.1]])[0]
    assert model.partial_fit(normal(600, 2) * [1, 0]).is_anomaly([[0, 0.1]])[0]


def test_memory_stays_constant(forest, normal):
    model, sizes = forest(), []
    for _ in range(4):
        sizes.append(len(pickle.dumps(feed(model, normal(10_000, 5)))))
    assert max(sizes) < 1.1 * min(sizes)


def test_one_row_at_a_time(forest, normal):
    model = feed(forest(n_estimators=30, reservoir_size=200), normal(600, 2), 1)
    assert model.max_samples_ == 100
    assert model.is_anomaly([[0, 0], [6, 6]]).tolist() == [False, True]


def test_single_rows_give_the_same_forest_as_arrays_and_as_lists(forest, normal, tmp_path):
    X, row = normal(900, 2), np.empty((1, 2))
    arrays, lists = (forest(max_samples=32, reservoir_size=300).fit(X + 1) for _ in range(2))
    for at, row[0] in enumerate(X):
        arrays.partial_fit(row)
        lists.partial_fit(row.tolist())
        if at == 500:
            arrays.save(tmp_path / "model")
            arrays = ig.load(tmp_path / "model")
    assert arrays.threshold_ == lists.threshold_
    assert_array_equal(arrays.anomaly_score(X), lists.anomaly_score(X))


def test_a_shift_does_not_wait_for_the_next_renewal(forest, normal):
    model = forest().partial_fit(normal(5000, 3))
    before = model.threshold_
    assert model.partial_fit(normal(500, 3)).threshold_ == before
    model.partial_fit(normal(1000, 3) + 9)
    assert model.is_anomaly(normal(500, 3) + 9).mean() < 0.2


def test_a_burst_that_stands_apart_is_not_learned(forest, normal):
    X, far = normal(12_000, 5), normal(600, 5)
    X[::20] += 10 * far / np.linalg.norm(far, axis=1, keepdims=True)
    flags = feed(forest(), X).is_anomaly(X)
    assert flags[::20].mean() > 0.95
    assert np.delete(flags, np.s_[::20]).mean() < 0.025


def test_a_forest_of_a_small_table_grows_to_full_size(forest, normal):
    assert feed(forest().fit(normal(20, 2)), normal(9000, 2)).max_samples_ == 256


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_saved_stream_goes_on_as_it_would_have(forest, normal, tmp_path, form):
    X = normal(8000, 4).clip(0)
    model = feed(forest(), form(X[:3300]), 300)
    model.save(tmp_path / "model")
    twin, dense = ig.load(tmp_path / "model"), feed(forest(), X[:3300], 300)
    for each in (model, twin):
        feed(each, form(X[3300:]), 700)
    feed(dense, X[3300:], 700)
    for each in (twin, dense):
        assert each.threshold_ == model.threshold_
        assert_array_equal(each.anomaly_score(X), model.anomaly_score(X))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_caller_may_reuse_its_buffer(forest, normal, form):
    X, later = normal(1000, 2), normal(1000, 2)
    buffer = form(X)
    model = forest().partial_fit(buffer)
    buffer *= 100
    expected = forest().partial_fit(X).partial_fit(later).anomaly_score(X)
    assert_array_equal(model.partial_fit(later).anomaly_score(X), expected)


@pytest.mark.parametrize("split", ["axis", "oblique"])
def test_columns_that_change_wildly(forest, normal, split):
    rng = np.random.default_rng(0)
    model = forest(n_estimators=20, max_samples=16, reservoir_size=100, split=split)
    for _ in range(60):
        units = rng.choice([0, 1, 1e-300, 1e-30, 1e30, 1e300, np.nan, np.inf], 3)
        for _ in range(4):
            X = normal(30, 3) * units
            scores = model.partial_fit(X).anomaly_score(X)
            assert ((scores > 0) & (scores <= 1)).all()
    assert feed(model, normal(300, 3), 30).is_anomaly(normal(1000, 3)).mean() < 0.1


def test_a_new_category_becomes_usual(forest, normal):
    def orders(shops):
        shop = np.random.default_rng(0).choice(shops, 1000)
        return pd.DataFrame({"amount": normal(1000, 1)[:, 0], "shop": shop})

    model = forest().partial_fit(orders(["north", "south"]))
    assert model.is_anomaly(orders(["east"])).mean() > 0.9
    for _ in range(8):
        model.partial_fit(orders(["north", "south", "east"]))
    assert model.is_anomaly(orders(["east"])).mean() < 0.05


def test_other_thresholds(forest, normal):
    X = normal(9000, 3)
    assert feed(forest(threshold=0.6), X).threshold_ == 0.6
    flags = feed(forest(contamination=0.1), X).is_anomaly(X[-4096:])
    assert flags.mean() == pytest.approx(0.1, abs=0.001)


def test_fit_starts_afresh(forest, normal):
    X = normal(1000, 3)
    models = feed(forest(), X + 9, 300).fit(X), forest().fit(X)
    assert_array_equal(*(model.partial_fit(X).anomaly_score(X) for model in models))


def test_a_reservoir_too_small_for_the_trees_is_refused(forest, normal):
    X = normal(5000, 2)
    for model in (forest(max_samples=3000), forest(max_samples=0.6, threshold=1).fit(X)):
        with pytest.raises(ValueError, match="reservoir_size must be at least 6,000"):
            model.partial_fit(X)


@pytest.mark.parametrize("batch", [100, 6000])
@pytest.mark.parametrize("start", ["partial_fit", "fit"])
def test_categories_that_come_after_the_first_batch(batch, start, tmp_path):
    rng = np.random.default_rng(0)
    shops = rng.choice(list("abcd"), 12_000, p=[0.4, 0.3, 0.299, 0.001])
    frame = pd.DataFrame({"shop": shops, "amount": rng.normal(size=len(shops))})
    model = ig.IsolationForest(random_state=0)
    getattr(model, start)(frame[:1] if start == "partial_fit" else frame[shops == "a"][:1000])
    for first in range(0, len(frame), batch):
        model.partial_fit(frame[first : first + batch])
        if first == 0:
            model.save(tmp_path / "model")
            model = ig.load(tmp_path / "model")
    probes = pd.DataFrame({"shop": [*"abcd", "new"], "amount": 0.0})
    scores = model.anomaly_score(probes)
    assert scores[:3].max() < scores[3] < scores[4]
    assert scores[:3].max() < model.threshold_ < scores[4]
    assert model.is_anomaly(frame).mean() < 0.03


def test_a_stream_forgets_the_categories_that_have_left_its_reservoir():
    model = ig.IsolationForest(n_estimators=20, reservoir_size=512, random_state=0)
    rng = np.random.default_rng(0)
    for day in range(40):
        model.partial_fit(pd.DataFrame({"code": rng.choice([f"a{day}", f"b{day}"], 128)}))
    assert len(model.schema_.features[0].categories) <= 12
