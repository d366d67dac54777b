"""Cells that could pass for something else are read rightly, or refused with the cause."""

import datetime

import numpy as np
import pandas as pd
import pytest

import isogrove as ig
from isogrove.errors import InputError
from isogrove.table import BadCellsWarning

NOISE = np.random.default_rng(0).normal(size=400)
DAYS = pd.date_range("2024-01-01", periods=400, freq="7h").astype(str)


def fitted(column, **options):
    return ig.IsolationForest(random_state=0, **options).fit({"c": list(column), "x": NOISE})


@pytest.mark.parametrize("short", [1, 30, 160, 300, 399])
@pytest.mark.parametrize("suffix", ["k", "M"])
def test_a_multiplier_beside_bare_numbers_is_refused(short, suffix):
    column = [f"{1.1 + n / 10:.1f}{suffix}" if n < short else f"{500 + n}" for n in range(400)]
    with pytest.raises(InputError, match=f"in {suffix}.*convert them to one unit"):
        fitted(column)


def test_a_multiplier_is_not_lost_after_a_currency_or_after_training():
    with pytest.raises(InputError, match=r"'\$1.2k' is in k"):
        fitted(["$1.2k", *(f"${500 + n}" for n in range(399))])
    model = fitted(f"{n / 10:.1f}k" for n in range(400))
    with pytest.raises(InputError, match="'950' has no unit"):
        model.anomaly_score({"c": "950", "x": 0})


@pytest.mark.parametrize("clock", ["14:05", datetime.time(14, 5)])
def test_a_time_of_day_is_a_bad_cell_among_dates_in_any_batch(clock):
    model = fitted(DAYS)
    with pytest.raises(InputError, match=r"'14:05.*is not a date"):
        model.anomaly_score({"c": clock, "x": 0})
    model.set_params(bad_cells="missing")
    with pytest.warns(BadCellsWarning, match="2 in 'c'"):
        scores = model.anomaly_score({"c": [clock, clock, DAYS[5]], "x": [0] * 3})
    expected = model.anomaly_score({"c": [None, None, DAYS[5]], "x": [0] * 3})
    np.testing.assert_array_equal(scores, expected)


@pytest.mark.parametrize(
    ("training", "later", "cause"),
    [
        (DAYS, ["45382", "45383.5"], "'45382' is a number, but this is a column of dates"),
        (DAYS, [DAYS[0], "oops", "1711843200"], "'1711843200' is a number"),
        (["oops", *DAYS[1:]], ["45382"], "'45382' is a number"),
        (range(45_000, 45_400), DAYS[:3], "no cell of this column can"),
    ],
)
@pytest.mark.filterwarnings("ignore::isogrove.table.BadCellsWarning")
def test_no_advice_blanks_dates_that_are_written_another_way(training, later, cause):
    model = fitted(training)
    with pytest.raises(InputError, match=cause) as caught:
        model.anomaly_score({"c": list(later), "x": [0] * len(later)})
    assert "bad_cells" not in str(caught.value)


@pytest.mark.parametrize("years", [[2024], [2021, 2022, 2023, 2024]])
def test_a_later_fiscal_year_is_usual(years):
    model = fitted(f"FY{year}" for year in np.resize(years, 400))
    now, later = (model.anomaly_score({"c": [y] * 400, "x": NOISE}) for y in ("FY2024", "FY2026"))
    np.testing.assert_array_equal(later, now)
