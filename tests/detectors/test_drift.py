from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.ensemble import IsolationForest

import isogrove as ig


def orders(n, seed):
    """Simulated orders, with most kinds of column."""
    rng = np.random.default_rng(seed)
    days = pd.bdate_range("2024-01-01", periods=200)[rng.integers(0, 200, n)]
    return pd.DataFrame(
        {
            "age": rng.normal(40, 10, n),
            "amount": rng.lognormal(4, 1.5, n),
            "items": rng.poisson(0.7, n),
            "gift": rng.random(n) < 0.2,
            "rating": np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)),
            "country": rng.choice(["DE", "FR", "LU"], n, p=[0.6, 0.39, 0.01]),
            "shop": np.char.add("shop ", rng.zipf(1.6, n).astype(str)),
            "when": days + pd.to_timedelta(rng.integers(9 * 3600, 17 * 3600, n), "s"),
        }
    )


def forest(X):
    return ig.IsolationForest(n_estimators=20, random_state=0).fit(X)


@pytest.fixture(scope="module")
def detector():
    return forest(orders(3000, 0))


@pytest.mark.filterwarnings("ignore::isogrove.table.TableWarning")
@pytest.mark.parametrize("n_train", [15, 100, 3000])
def test_rows_like_the_training_rows_have_not_moved(n_train):
    fresh = orders(10_000, 99)
    fits = [forest(orders(n_train, seed)) for seed in range(10)]
    assert sum(bool(fit.drift(fresh[:n]).moved) for fit in fits for n in (3, 200, 10_000)) <= 1


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("age", lambda c: c + 5, "above"),
        ("age", lambda c: 40 + (c - 40) / 3, ("above", "below")),
        ("age", lambda c: c.mask(c.index % 10 == 0, -9999), "below"),
        ("age", lambda c: c.mask(c.index % 10 == 0), "missing"),
        ("amount", lambda c: c / 100, "below"),
        ("items", lambda c: c + 1, "above"),
        ("gift", lambda c: ~c, "true"),
        (
            "rating",
            lambda c: c.where(
                c.notna(), c.dropna().sample(2000, replace=True, random_state=0).to_numpy()
            ),
            "missing",
        ),
        ("country", lambda c: c.mask(c.index % 20 == 0, "XX"), "new categories"),
        ("country", lambda c: c.mask(c.index % 5 == 0, "LU"), '"LU"'),
        ("when", lambda c: c + pd.Timedelta(hours=4), "between"),
    ],
)
def test_the_column_that_moved_is_named_alone(detector, column, change, words):
    X = orders(2000, 1)
    drift = detector.drift(X.assign(**{column: change(X[column])}))
    assert drift.moved == [column]
    assert drift[column].change.startswith(words)


def test_the_distance_of_numbers_is_that_of_kolmogorov_and_smirnov():
    rng = np.random.default_rng(0)
    train, X = rng.normal(size=(400, 3)), rng.normal([0.3, 1, -2], size=(3000, 3))
    found = [row.distance for row in forest(train).drift(X)]
    expected = [stats.ks_2samp(*pair).statistic for pair in zip(train.T, X.T, strict=True)]
    np.testing.assert_allclose(found, expected, atol=0.03)


def test_batches_add_up_also_across_a_save(detector, tmp_path):
    X = orders(900, 2).assign(age=70.0)
    detector.save(tmp_path / "model")
    whole = detector.drift(X)
    parts = sum([detector.drift(X[:100]), ig.load(tmp_path / "model").drift(X[100:])])
    assert parts.to_dicts() == whole.to_dicts()
    assert (parts.flagged_rate, parts.expected_rate) == (detector.is_anomaly(X).mean(), 0.01)
    assert pd.DataFrame(whole).column.tolist() == list(X)
    assert repr(whole).splitlines()[2].split()[:2] == ["age", "yes"]
    with pytest.raises(ig.InputError, match="different fits"):
        whole + forest(X).drift(X)


def test_sparse_rows_drift_as_dense_ones():
    rng = np.random.default_rng(0)
    train, X = rng.poisson([0, 0.5, 5], (250, 3)), rng.poisson([0.5, 0.5, 2], (900, 3))
    drift = forest(sparse.csr_array(train)).drift(sparse.csr_array(X))
    assert list(drift) == list(forest(train).drift(X))
    assert set(drift.moved) == {"x0", "x2"}


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in ig.__all__
        if n.endswith("Detector") and n != "Detector" and hasattr(getattr(ig, n), "drift")
    ],
)
def test_every_detector_has_it(name):
    rng = np.random.default_rng(0)
    drift = (
        getattr(ig, name)()
        .fit(rng.normal(size=(100, 3)))
        .drift(rng.normal([0, 4, 0], size=(100, 3)))
    )
    assert drift.moved == ["x1"]


def test_a_model_of_format_1_uses_its_ranges():
    model = ig.load(Path(__file__).parents[1] / "format/v1-more/auto-array.isogrove")
    low, high, _ = model.schema_.usual.figures
    X = np.random.default_rng(0).normal((low + high) / 2, (high - low) / 3.92, (5000, len(low)))
    assert model.drift(X).moved == []
    X[:, 1] += (high - low)[1] / 2
    assert model.drift(X).moved == ["x1"]


def test_an_imported_forest_has_nothing_to_compare():
    X = np.random.default_rng(0).normal(size=(100, 2))
    drift = ig.IsolationForest.from_sklearn(
        IsolationForest(n_estimators=20, random_state=0).fit(X)
    ).drift(X + 9)
    assert drift.flagged_rate == 1
    assert [row.change for row in drift] == ["unknown"] * 2
