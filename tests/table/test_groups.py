"""``by``, on simulated customers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.metrics import average_precision_score

import isogrove as ig
from isogrove import _core
from isogrove.errors import InputError
from isogrove.table.groups import keys


def customers(who, seed=0, spreads=0.0):
    """Each has a level of their own, from 50 up, a home country and an hour of the day."""
    rng = np.random.default_rng(seed)
    spread = 0.05 * np.exp(spreads * np.sin(who))
    hours = 8 + who % 12 + 0.3 * rng.normal(size=len(who)) + 24 * rng.integers(0, 70, len(who))
    return pd.DataFrame(
        {
            "customer": [f"C{i}" for i in who],
            "amount": 50 * 1.04 ** (who % 100) * rng.lognormal(0, spread),
            "country": np.array(["FR", "DE", "BR"])[who % 3],
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.rint(hours * 60), "min"),
        }
    )


TABLE = customers(np.arange(3000) % 100)
AMOUNTS = TABLE[["customer", "amount"]]
USUAL = {"customer": "C0", "amount": 50, "country": "FR", "time": pd.Timestamp("2024-02-01 08:00")}


@pytest.fixture(scope="module")
def auto():
    return ig.AutoDetector(by="customer").fit(TABLE)


@pytest.mark.parametrize(
    "method",
    [
        *(ig.AutoDetector, ig.IsolationForest, ig.GaussianDetector, ig.NeighborsDetector),
        *(ig.MCDDetector, ig.OneClassSVMDetector),
    ],
)
def test_an_amount_is_strange_for_one_customer_and_usual_for_another(method, tmp_path):
    new = pd.DataFrame({"customer": ["C0", "C67", "new", None, "new"], "amount": [700] * 4 + [1e7]})
    detector = method(by="customer", random_state=0).fit(AMOUNTS[:1500])
    assert detector.is_anomaly(new).tolist() == [True, False, False, False, True]
    detector.save(tmp_path / "model")
    for copy in (ig.load(tmp_path / "model"), pickle.loads(pickle.dumps(detector))):
        assert np.array_equal(copy.anomaly_score(new), detector.anomaly_score(new))
        assert copy.reasons(new) == detector.reasons(new)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"amount": 700}, "amount = 700; usual for C0 45 to 55"),
        ({"country": "BR"}, 'country = "BR"; never seen for C0 in 30 rows'),
        (
            {"time": pd.Timestamp("2024-02-01 15:00")},
            "time = 2024-02-01 15:00; usual time of day for C0 07:",
        ),
    ],
)
def test_the_reason_speaks_of_the_group(auto, change, reason):
    rows = pd.DataFrame([USUAL, USUAL | change])
    assert auto.is_anomaly(rows).tolist() == [False, True]
    assert auto.reasons(rows)[1].startswith(reason)


def test_a_training_row_does_not_hide_in_its_own_group():
    small = pd.DataFrame(
        {"customer": list("abbccc"), "amount": [1e7, 50, 700, 50, 51, 700], "country": "FR"}
    )
    table = pd.concat([TABLE.drop(columns="time"), small], ignore_index=True)
    table.loc[0, "country"] = "BR"
    flags = ig.AutoDetector(by="customer").fit(table).is_anomaly(table)
    assert flags[[0, -6, -4, -1]].all()
    assert not flags[[-3, -2]].any()


@pytest.mark.parametrize("spreads", [0, 1])
def test_new_rows_are_flagged_at_the_rate_in_groups_of_any_size(spreads):
    sizes = np.random.default_rng(0).choice([2, 3, 5, 10, 40], 2000)
    columns = ["customer", "amount"]
    training = customers(np.repeat(np.arange(2000), sizes), 1, spreads)[columns]
    who = np.arange(30_000) % 2000
    fresh = customers(who, 2, spreads)
    flags = ig.AutoDetector(by="customer").fit(training).is_anomaly(fresh)
    assert 0.007 < flags.mean() < 0.02  # a heavy tail gets up to 1.5 times the rate
    flags = ig.AutoDetector(by="customer", novelty=True).fit(training).is_anomaly(fresh)
    assert 0.007 < flags.mean() < 0.015
    assert pd.Series(flags).groupby(sizes[who]).mean().between(0.003, 0.025).all()


def test_each_group_has_its_own_spread():
    training = customers(np.arange(5000) % 100, spreads=1.5)[["customer", "amount"]]
    new = pd.DataFrame({"customer": ["C11", "C8"], "amount": 1.2 * 50 * 1.04 ** np.array([11, 8])})
    assert ig.AutoDetector(by="customer").fit(training).is_anomaly(new).tolist() == [True, False]


def test_a_relation_holds_within_each_group():
    rng = np.random.default_rng(0)
    product, wrong = rng.integers(0, 200, 6000), np.arange(6000) < 60
    quantity = rng.integers(1, 5 + product)
    price = rng.lognormal(2, 1, 200)[product] * rng.lognormal(0, 0.03, 6000)
    table = pd.DataFrame(
        {"total": price * quantity * (1 + 0.3 * wrong), "quantity": quantity, "product": product}
    )
    detector = ig.AutoDetector(by="product").fit(table)
    assert average_precision_score(wrong, detector.anomaly_score(table)) > 0.95
    assert f"usual for product {product[0]} with this quantity " in detector.reasons(table[:1])[0]
    assert detector.is_anomaly(table[:1].assign(quantity=np.nan, total=1e9))


def test_training_rows_are_scored_against_the_median_of_the_others():
    rng = np.random.default_rng(0)
    counts = np.array([2, 3, 4, 7, 30, 0])
    group = rng.permutation(np.repeat(np.arange(6, dtype=np.uint32), counts))
    values, members = rng.integers(0, 9, len(group)) * 1.0, keys.Members.of(group, counts)
    vague = (0, 1e9, 1, 0.01, 0.1, 1)  # so that no centre is shrunk
    _, scores, spreads = _core.learn_groups(values, members.order, members.starts, vague, True, 1)
    each = np.arange(len(group))
    medians = [np.median(values[(group == group[i]) & (each != i)]) for i in each]
    np.testing.assert_allclose(values - scores * spreads, medians, atol=1e-5)


def test_a_group_is_the_same_however_it_is_spelled():
    ids = np.arange(3000) % 100 + 2**40
    table = AMOUNTS.assign(customer=ids)
    detector = ig.GaussianDetector(by="customer").fit(table)
    expected = detector.anomaly_score(table)
    padded = table.assign(customer=[f" 0{i}" for i in ids])
    others = [padded, table.astype(float), table.astype({"customer": "category"})]
    others += [pl.from_pandas(padded), pa.table(table), table[["amount", "customer"]]]
    for other in others:
        assert np.array_equal(detector.anomaly_score(other), expected)
    assert detector.anomaly_score(padded[5:6]) == expected[5]
    array = table.to_numpy()
    assert np.array_equal(ig.GaussianDetector(by=0).fit(array).anomaly_score(array), expected)


def test_the_hash_that_model_files_hold_does_not_change():
    found = np.ones(2, np.uint64)
    _core.extend_keys(found, _core.cell_codes(["0", "customer 12"]))
    assert found[0] == 0xE220A8397B1DCDAF  # SplitMix64's first output from the seed 0
    assert found[1] == 0x69B25E44306AED3E


def test_several_columns_name_a_group():
    table = AMOUNTS.assign(customer=np.arange(3000) % 10, shop=np.arange(3000) % 100 // 10)
    detector = ig.AutoDetector(by=["customer", "shop"]).fit(table)
    assert detector.schema_.n_groups == 100
    assert "usual for customer 0, shop 0 " in detector.reasons(table[:1].assign(amount=700))[0]


def test_contamination_and_drift_count_the_rows_as_they_are():
    table = customers(np.arange(2000) % 500)
    detector = ig.AutoDetector(by="customer", contamination=0.05).fit(table)
    assert detector.is_anomaly(table).mean() == pytest.approx(0.05, abs=0.001)
    assert not detector.drift(table).moved


def test_partial_fit_keeps_the_first_tables_groups():
    forest = ig.IsolationForest(by="customer", random_state=0).partial_fit(AMOUNTS)
    forest.partial_fit(customers(np.arange(3000) % 200, 1))
    assert forest.schema_.n_groups == 100
    assert forest.is_anomaly(pd.DataFrame([USUAL, USUAL | {"amount": 700}])).tolist() == [0, 1]


def test_c_and_onnx_refuse_the_model(tmp_path):
    forest = ig.IsolationForest(by="customer").fit(AMOUNTS)
    for export in (forest.c_handle, forest.to_onnx):
        with pytest.raises(InputError, match="fitted with by="):
            export()
    forest.save(tmp_path / "model")
    sections = _core.unpack((tmp_path / "model").read_bytes())
    assert "forest" not in sections  # which is what release 0.1.0 looks for
    with pytest.raises(RuntimeError, match="fitted with by="):
        _core.c_forest((tmp_path / "model").read_bytes())


@pytest.mark.parametrize(
    ("by", "words"),
    [
        ("client", "names 'client', but the table's columns are"),
        (AMOUNTS["customer"], "names a Series"),
        ([], "empty list"),
        ("amount", "no group of two"),
        ("customer", "makes 100 groups; the limit is 99"),
    ],
)
def test_refusals(by, words, monkeypatch):
    monkeypatch.setattr(keys, "MAX_GROUPS", 99 if "limit" in words else 10_000)
    with pytest.raises(InputError, match=words):
        ig.AutoDetector(by=by).fit(AMOUNTS)


def test_scoring_needs_the_groups_column(auto):
    with pytest.raises(InputError, match=r"missing columns.*'customer'"):
        auto.anomaly_score(TABLE.drop(columns="customer"))
