"""The words of a reason, given the blame."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from isogrove.table import Schema

pytestmark = pytest.mark.filterwarnings("error")


def reason(training, value):
    schema, _ = Schema.learn({"c": training})
    return schema.reasons({"c": value}, np.ones((1, 1)), 3)[0]


AMOUNTS = [12.0] * 10 + [100.0, 200.0] * 90 + [310.0] * 10
COUNTRIES = ["DE"] * 120 + ["FR"] * 78 + ["LU"] * 2
OFFICE = (
    pd.bdate_range("2024-01-01", periods=100).repeat(2) + pd.to_timedelta([9, 17] * 100, "h")
).to_numpy()


@pytest.mark.parametrize(
    ("training", "value", "words"),
    [
        (AMOUNTS, 9400.2, "c = 9,400; usual 12 to 310"),
        (AMOUNTS + [9400.0] * 10, 9400, "c = 9,400; usual 12 to 310"),
        (AMOUNTS, 0.00412345, "c = 0.00412; usual 12 to 310"),
        (AMOUNTS, -np.inf, "c = -inf; usual 12 to 310"),
        (AMOUNTS, 1.5e300, "c = 1.5e+300; usual 12 to 310"),
        (AMOUNTS, 150, "c = 150; within the usual 12 to 310"),
        (AMOUNTS, None, "c is missing; usually present"),
        (
            AMOUNTS + [None] * 200,
            None,
            "c is missing, as in 50% of training rows",
        ),
        ([1.0] + [None] * 99, 1, "c = 1; usually missing"),
        (
            [1e9, 1e9 + 0.5],
            1e9 + 2.25,
            "c = 1,000,000,002.25; usual 1,000,000,000 to 1,000,000,000.5",
        ),
        ([1e-9, 3e-9], 8e-9, "c = 8e-09; usual 1e-09 to 3e-09"),
        ([1.2, 1.3, 1.25, 1.22, 1.28, 1.24, 1.26, 1.21, 100], 100, "c = 100; usual 1.2 to 1.3"),
        ([5.0] * 8 + [100], 100, "c = 100; usually 5"),
        ([1990, 2015, 2003, 2020, 1998] * 4, 20150, "c = 20150; usual 1990 to 2020"),
        (["a"] * 8 + ["b"], "b", 'c = "b"; rare, 11% of training rows (usually "a")'),
        ([0, 1, 99, 100] * 50, 50, "c = 50; few training values lie between 1 and 99"),
        ([0.001, 0.2], 33909.409, "c = 33,909; usual 0.001 to 0.2"),
        ([5, 5], 5.001, "c = 5.001; usually 5"),
        ([False] * 99 + [True], True, "c = true; usually false"),
        (np.array([5, 20], "m8[m]"), pd.Timedelta(hours=2), "c = 120 min; usual 5 to 20 min"),
        (COUNTRIES, "XX", 'c = "XX"; never seen in training (usually "DE" or "FR")'),
        (COUNTRIES, "LU", 'c = "LU"; rare, 1% of training rows (usually "DE" or "FR")'),
        (COUNTRIES, "FR", 'c = "FR", as in 39% of training rows'),
        (COUNTRIES, None, "c is missing; usually present"),
        (["a"], "x\n" + "y" * 99, f'c = "x\\n{"y" * 35}..."; never seen in training (usually "a")'),
        (OFFICE, "2024-06-04 03:12", "c = 2024-06-04 03:12; usual time of day 09:00 to 17:00"),
        (OFFICE, "2024-06-02 12:00", "c = 2024-06-02 12:00; a Sunday, never seen in training"),
        (OFFICE, "1970-01-01", "c = 1970-01-01 00:00; long before the training dates"),
        (OFFICE, "2024-06-04 12:00", "c = 2024-06-04 12:00; a usual time"),
        (OFFICE, None, "c is missing; usually present"),
        (["2024-01-01"], "9999-12-31", "c = 9999-12-31; long after the training dates"),
        (["09:00", "17:00"], "03:00", "c = 03:00; usual time of day 09:00 to 17:00"),
    ],
)
def test_wording(training, value, words):
    assert reason(training, value) == words


def test_columns_come_in_order_of_blame():
    schema, _ = Schema.learn(np.repeat([[0.0] * 4, [1.0] * 4], 5, axis=0))
    X = np.array([[5, 6, 7, 8], [5, 6, 7, 8], [5, 1, 7, 8], [0, 0, 0, 0]])
    blame = np.array([[2, 4, 3, 2.5], [0, np.nan, 1, 9], [2, 1, 0, 0], [0, -1, 0, 0]])
    assert schema.reasons(X, blame, 2) == [
        "column 1 = 6; usual 0 to 1 | column 2 = 7; usual 0 to 1",
        "column 3 = 8; usual 0 to 1",
        "column 0 = 5; usual 0 to 1",
        "nothing stands out",
    ]
    assert schema.reasons([[0, 0, 50, 0]], np.array([[3, 0, 1, 0]]), 2) == [
        "column 2 = 50; usual 0 to 1"
    ]
    assert schema.reasons(X, 0 * X, 9) == ["nothing stands out"] * 4


@pytest.mark.parametrize("n", [8, 12, 30, 100, 5000])
@pytest.mark.parametrize("wild", [[-9999], [9999], [-9999, 500], [60, 1e4, 1e9]])
@pytest.mark.parametrize("share", [0.02, 0.1, 0.2])
def test_the_usual_range_holds_no_wild_value(n, wild, share):
    X = np.random.default_rng(n).normal(20, 2, (n, 20))
    count = max(1, int(share * n))
    X[:count] = np.resize(wild, count)[:, None]
    low, high, _ = Schema.learn(X)[0].usual.figures
    assert low.min() > 10
    assert high.max() < 30
    assert ((low <= X) & (high >= X))[count:].mean() > (0.9 if n >= 100 else 0.7)


def test_a_common_placeholder_is_not_usual_but_a_second_cluster_is():
    rng = np.random.default_rng(0)
    X = rng.normal(20, 2, (500, 2))
    X[:200, 0], X[200:230, 0] = -9999, 400
    X[:200, 1] += 100
    low, high, _ = Schema.learn(X)[0].usual.figures
    np.testing.assert_allclose([low, high], [[16, 16], [24, 123]], atol=1.5)


def test_a_combination_names_its_partner_and_causes_say_the_same():
    schema, _ = Schema.learn({"a": AMOUNTS, "b": COUNTRIES})
    X = {"a": [150, 150, 9400, 5, 150, 150], "b": ["FR", "FR", "FR", "FR", "XX", "FR"]}
    blame = np.array([[9, 1], [9, 0], [9, 1], [9, 1], [0, 1], [0, 0]])
    first = "a = 150; within the usual 12 to 310, but odd in combination with b"
    second = 'b = "FR", as in 39% of training rows, but odd in combination with a'
    causes = schema.causes(X, blame, 3)
    assert causes[0].reason == f"{first} | {second}"
    assert schema.reasons(X, blame, 1)[0] == first
    assert [cause.reason for cause in causes] == schema.reasons(X, blame, 3)
    assert [cause[:3] for cause in causes] == [
        ("a", "odd combination", "b"),
        ("a", "other", None),
        ("a", "far above usual", None),
        ("a", "below usual", None),
        ("b", "never seen", None),
        (None, "other", None),
    ]


def test_a_batch_gives_each_row_its_own_reason():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": AMOUNTS, "b": COUNTRIES, "t": OFFICE, "n": rng.normal(size=200)})
    schema, _ = Schema.learn(frame)
    frame, blame = frame.mask(rng.random(frame.shape) < 0.1), rng.random(frame.shape)
    alone = [schema.reasons(frame.iloc[[k]], blame[[k]], 3)[0] for k in range(0, 200, 3)]
    assert schema.reasons(frame.iloc[:, ::-1], blame, 3)[::3] == alone


def test_sparse_reasons_match_dense_ones():
    rng = np.random.default_rng(0)
    X = rng.poisson([0.001, 0.3, 5, 0], (250, 4)).astype(float)
    new, blame = X[:20] * 3 + rng.poisson(0.5, (20, 4)), rng.random((20, 4))
    expected = Schema.learn(X)[0].reasons(new, blame, 3)
    assert Schema.learn(sparse.csr_array(X))[0].reasons(sparse.coo_array(new), blame, 3) == expected


def test_the_usual_range_holds_most_of_a_sorted_or_cyclic_table():
    n = 512 * 400
    X = np.c_[np.arange(n), np.arange(n) % 400, np.random.default_rng(0).lognormal(size=n)]
    schema, _ = Schema.learn(X)
    low, high, _ = schema.usual.figures
    assert np.allclose(((low <= X) & (high >= X)).mean(axis=0), 0.95, atol=0.025)
    assert len(pickle.dumps(schema)) < 2000
