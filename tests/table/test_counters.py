"""A column that only counts up never makes later rows strange, but a wild value in it is."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig
from isogrove.table import Schema

pytestmark = pytest.mark.filterwarnings("error")
N = 1000
RNG = np.random.default_rng(0)
ROWS = np.arange(3 * N)
NOISE = RNG.normal(size=(3 * N, 3))
WORKDAYS = pd.bdate_range("2023-11-01", periods=150)[ROWS // 20]
OFFICE = np.sort(WORKDAYS.as_unit("s").astype("int64") + RNG.integers(32_400, 61_200, 3 * N))


def shuffled(values):
    return np.r_[RNG.permutation(values[:N]), values[N:]]


COUNTERS = {
    "created": OFFICE,
    "stamp": OFFICE * 1000 + RNG.integers(-60_000, 60_000, 3 * N),
    "created_at": shuffled(OFFICE),
    "order": 100_000 + RNG.geometric(0.1, 3 * N).cumsum(),
    "receipt": 40_000 + 7 * ROWS,
    "sample": shuffled(ROWS),
    "logged": shuffled(OFFICE),
    "jumps": ROWS + 400 * (ROWS > 950),
    "ticket": RNG.geometric(0.3, 3 * N).cumsum(),
    "invoice_no": shuffled(RNG.integers(1, 50, 3 * N).cumsum()),
    "newest first": np.r_[ROWS[:N][::-1], ROWS[N:]] * 3,
    "glitched": np.where(ROWS == 500, 10**12, ROWS),
    "dose": 0.25 * ROWS,
    "odometer": RNG.gamma(4, 10, 3 * N).cumsum(),
    "revenue_to_date": RNG.exponential(90, 3 * N).cumsum(),
    "batch": ROWS // 25,
    "serial day": 45_000 + ROWS // 10,
    "booked": WORKDAYS.strftime("%Y%m%d").astype(int),
    "Year": 2023 + ROWS // N,
    "Jahr": 2023 + ROWS // N,
}


def table(name, values):
    return pd.DataFrame(NOISE, columns=list("abc")).assign(**{name: values})


@pytest.mark.parametrize("detector", [ig.IsolationForest, ig.AutoDetector])
@pytest.mark.parametrize("name", COUNTERS)
def test_later_is_usual_and_wild_is_not(detector, name):
    X = table(name, COUNTERS[name])
    model = detector(random_state=0).fit(X[:N])
    assert model.is_anomaly(X[N:]).mean() < 0.025
    for value, side in [(9e15, "above"), (-999, "below")]:
        wild = X[N : N + 20].assign(**{name: value})
        assert model.is_anomaly(wild).all()
        assert model.reasons(wild)[0].startswith(f"{name} = {value:.15g}; far {side}")


def test_months_in_words_are_dates():
    months = pd.date_range("2022-01", periods=36, freq="MS").strftime("%b %Y")
    X = table("month", months[ROWS // 84])
    assert ig.IsolationForest(random_state=0).fit(X[:N]).is_anomaly(X[N:]).mean() < 0.025


def test_a_counter_may_be_absent_later():
    X = table("n", ROWS)
    schema, rows = Schema.learn(X)
    assert_array_equal(schema.encode(X.drop(columns="n"), "Detector").dense(), rows.dense())
