"""What each column is taken to be."""

import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from isogrove.cells import Hints
from isogrove.errors import InputError
from isogrove.table import BadCellsWarning, Hinted, Schema, TableWarning

pytestmark = pytest.mark.filterwarnings("error")
N = 1000
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=N)


def learn(values, name="c", **options):
    return Schema.learn(
        pd.DataFrame({name: values, "noise": np.resize(NOISE, len(values))}), **options
    )


def encode(schema, values):
    return schema.encode(pd.DataFrame({"c": values, "noise": 0.0}), "Detector").dense()[:, :-1]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.integers(2, 300), min_size=1, max_size=40))
def test_each_category_has_its_own_value_and_rarer_is_larger(counts):
    labels = [f"k{k}" for k in range(len(counts))]
    schema, _ = learn(np.repeat(labels, counts))
    values = encode(schema, [*labels, "new"])[:, 0]
    feature = schema.features[0]
    assert values.tolist() == [*map(feature.categories.get, labels), feature.unseen]
    assert len(set(values.astype(np.float32))) == len(values)
    counts = np.array([*counts, 0])
    assert (values[:, None] > values)[counts[:, None] < counts].all()


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_large_table_keeps_its_last_category_and_drops_its_key(wrap):
    n = 60_000
    columns = {"c": ["a", "b"] * (n // 2 - 1) + ["a", "late"], "k": [f"k{k}" for k in range(n)]}
    with pytest.warns(TableWarning, match="'k' .an identifier"):
        schema, _ = Schema.learn(wrap(columns))
    assert list(schema.features[0].categories) == ["a", "b", "late"]


def test_codes_stay_categories_when_a_reader_makes_numbers_of_them():
    for column in (["02134", "10001", "10001"], pd.Categorical([2134, 10001, 10001])):
        schema, rows = learn(column)
        assert schema.features[0].kind == "category"
        assert_array_equal(encode(schema, [2134.0, 10001.0]), rows.dense()[:2, :1])


def test_question_marks_are_missing_numbers(data):
    path = data / "tables/hypothyroid.csv"
    clean = Schema.learn(pd.read_csv(path, na_values="?"))[1].dense()
    assert_array_equal(Schema.learn(pd.read_csv(path))[1].dense(), clean)


def test_a_stray_cell_does_not_make_a_category():
    cells = [*map(str, NOISE[:-1]), "broken"]
    with pytest.warns(TableWarning, match='"broken" in row 999'):
        schema, rows = learn(cells)
    assert_array_equal(rows.dense()[:, 0], [*NOISE[:-1], np.nan])
    with pytest.warns(BadCellsWarning):
        assert_array_equal(encode(schema, ["1.5", "other"]), [[1.5], [np.nan]])


def test_a_few_levels_with_a_common_word_are_categories():
    schema, _ = learn(["0", "1", "2", "3+"] * 10)
    assert list(schema.features[0].categories) == ["0", "1", "2", "3+"]


def test_numbers_among_many_gaps_are_found():
    cells = ["?"] * 5000
    cells[1234] = "7.5"
    assert np.nansum(learn(cells)[1].dense()[:, 0]) == 7.5


def test_a_column_that_changes_its_nature_is_named():
    schema, _ = learn(NOISE)
    assert_array_equal(encode(schema, [" 2 ", "N/A"]), [[2], [np.nan]])
    with pytest.raises(ValueError, match="row 1 of column 'c': 'five' is not a number"):
        encode(schema, ["2", "five"])
    with pytest.raises(ValueError, match="'c': it holds dates, but held numbers"):
        encode(schema, pd.to_datetime(["2024-01-01"]))


def test_the_training_format_reads_later_cells_unless_hints_overrule_it():
    schema, _ = learn([f"{k % 50},5" for k in range(200)])
    assert_array_equal(encode(schema, ["1,234"]), [[1.234]])
    other = Hinted({"c": ["1,234", "-9"], "noise": [0, 0]}, Hints(decimal=".", missing=("-9",)))
    assert_array_equal(schema.encode(other, "Detector").dense()[:, 0], [1234, np.nan])


def test_ambiguous_numbers_are_settled_by_another_column_or_refused():
    table = {"c": [f"{k % 50 + 1},500" for k in range(200)]}
    with pytest.raises(InputError, match="thousands or a decimal"):
        Schema.learn(table)
    assert Schema.learn(table | {"d": ["1,5", "2,25"] * 100})[1].dense()[0, 0] == 1.5


def test_bad_cells_are_counted_by_column_when_asked():
    schema, _ = Schema.learn({"a": NOISE, "b": NOISE, "t": office_hours()})
    table = {"a": ["x", "1", "y"], "b": [1, 2, 3], "t": ["2024-03-04 10:00", "soon", ""]}
    with pytest.raises(InputError, match="bad_cells='missing'") as error:
        schema.encode(table, "Detector")
    assert (error.value.column, error.value.row) == ("a", 0)
    with pytest.warns(BadCellsWarning) as caught:
        rows = schema.encode(table, "Detector", "missing").dense()
    assert [w.message.counts for w in caught] == [{"a": 2, "t": 1}]
    assert_array_equal(rows[:, :3], [[np.nan, 1, 0], [1, 2, np.nan], [np.nan, 3, np.nan]])


def test_spellings_of_a_category_are_one_unless_it_is_declared():
    cells = ["Red", "Red", "RED ", "blue", "mW", "MW", "NA"] * 5
    schema, _ = learn(cells)
    assert schema.features[0].counts == [15, 5, 5, 5, 5]
    assert len(np.unique(encode(schema, ["Red", "RED", "red."]))) == 1
    assert "43%" in schema.reasons({"c": "red", "noise": 0}, np.eye(1, 2), 1)[0]
    assert set(learn(cells, columns={"c": "category"})[0].features[0].categories) == set(cells)


@pytest.mark.parametrize("key", ["user_id", 0, -2])
def test_the_user_has_the_last_word(key):
    ids = np.arange(N)
    for values in (ids, ids.astype(str)):
        assert_array_equal(learn(values, "user_id", columns={key: "number"})[1].dense()[:, 0], ids)
        schema, _ = learn(values, "user_id", columns={key: "category"})
        assert set(schema.features[0].categories) == set(map(str, ids))
    schema, rows = learn(NOISE, "user_id", columns={key: "ignore"})
    assert (list(schema.left_out), schema.row_ids, rows.width) == (["user_id"], [], 1)


def test_an_array_takes_kinds_by_position():
    X = np.c_[NOISE, RNG.integers(0, 3, N), NOISE]
    schema, rows = Schema.learn(X, columns={1: "category", 2: "ignore"})
    assert [feature.kind for feature in schema.features] == ["number", "category"]
    assert_array_equal(schema.encode(X, "Detector").dense(), rows.dense())


@pytest.mark.parametrize(
    ("number", "moment"),
    [
        (1_711_877_400, "2024-03-31 09:30"),
        (1_711_877_400_000, "2024-03-31 09:30"),
        (45_382.5, "2024-03-31 12:00"),
        (20240331, "2024-03-31"),
        (202403, "2024-03-01"),
        (2024, "2024-01-01"),
    ],
)
def test_numbers_that_are_declared_to_be_times(number, moment):
    schema, _ = learn([number] * 3, columns={"c": "time"})
    reason = schema.reasons({"c": number, "noise": 0}, np.eye(1, 2), 1)[0]
    assert reason.startswith(f"c = {moment};")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"columns": {"d": "number"}}, "names 'd', but the table's columns are 'c', 'noise'"),
        ({"columns": {2: "number"}}, "names 2"),
        ({"columns": {"c": "text"}}, "the kinds are 'number', 'category'"),
        ({"columns": ["c"]}, "must map"),
        ({"columns": {"c": "number", 0: "ignore"}}, "two kinds"),
        ({"columns": {"c": "number"}}, "'a' is not a number"),
        ({"columns": {"noise": "time"}}, "not Unix times"),
        ({"bad_cells": "skip"}, "'raise' or 'missing'"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(InputError, match=words):
        learn(["a", "b"], **options)


@pytest.mark.parametrize(
    "spelling", ["${:,.0f}", "£ {:,.2f}", "{:,.2f}", "{:.2f} €", "{}%", "{} kg", "{}°C", "{} m/s"]
)
@pytest.mark.parametrize("minus", ["-", "\N{MINUS SIGN}"])
def test_numbers_with_a_unit_are_numbers(spelling, minus):
    values = np.rint(NOISE * 3000)
    cells = [spelling.format(value).replace("-", minus) for value in values]
    schema, rows = learn(cells)
    assert_array_equal(rows.dense()[:, 0], values)
    assert_array_equal(encode(schema, [cells[0], "7"]), [[values[0]], [7]])
    with pytest.raises(ValueError, match=r"'7 lb' is (in lb|not a number)"):
        encode(schema, ["7 lb"])


def test_mixed_units_are_not_taken_for_one():
    with pytest.raises(InputError, match=r"is in €, but .* are in \$"):
        learn([f"{'$$$€'[k % 4]}{k % 99}" for k in range(N)])
    with pytest.raises(InputError, match=r"is in lb, but .* are in kg"):
        learn([f"{k % 25} {'lb' if k % 4 == 0 else 'kg'}" for k in range(N)])
    for cells in (["36 months", "60 months"], [f"{k} {chr(97 + k)}road" for k in range(25)]):
        assert learn(cells * 20)[0].features[0].kind == "category"


@pytest.mark.parametrize(
    ("spelled", "iso"),
    [
        ("2024/03/04 05:06", "2024-03-04 05:06"),
        ("2024-03-04 5:06", "2024-03-04 05:06"),
        ("2024-03-04 05:06:07 UTC", "2024-03-04T05:06:07+00:00"),
    ],
)
def test_other_spellings_of_a_date_that_starts_with_its_year(spelled, iso):
    schema, _ = learn(office_hours("Europe/Berlin"))
    assert_array_equal(encode(schema, [spelled]), encode(schema, [iso]))


def test_times_of_day_need_no_leading_zero():
    hours = RNG.integers(7, 13, N)
    padded, bare = (learn([f"{h:{form}}:30" for h in hours])[1].dense() for form in ("02", "d"))
    assert_array_equal(bare, padded)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("c", [f"TX{k:06}" for k in range(N)], "identifier"),
        ("c", [f"order {k // 3}" for k in range(N)], "identifier"),
        ("c", [f"the customer rang about case {k}" for k in range(N)], "free text"),
        ("Unnamed: 0", np.arange(N), "identifier"),
        ("index", RNG.permutation(N + 300)[:N] + 5000.0, "identifier"),
        ("customerID", RNG.integers(0, 10**9, N), "identifier"),
        ("customer_id", RNG.integers(5000, 5100, N), "identifier"),
        ("c", np.full(N, np.nan), "no values"),
    ],
)
def test_what_is_left_out(name, values, why):
    with pytest.warns(TableWarning, match=name) as caught:
        schema, rows = learn(values, name)
    assert caught[0].filename == __file__
    assert why in schema.left_out[name]
    assert (schema.row_ids == [name]) == (why == "identifier" and len(set(values)) == N)
    assert_array_equal(rows.dense(), NOISE[:, None])
    assert_array_equal(schema.by_column(np.ones((1, 1))), [[0, 1]])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("price", RNG.choice(10**7, N, replace=False)),
        ("paid", np.sort(RNG.uniform(0, 10**5, N))),
        ("paid", np.sort(RNG.integers(0, 5000, N))),
        ("paid", np.sort(RNG.lognormal(4, 1, N))),
        ("salary", np.sort(np.rint(43_000 + 1500 * NOISE))),
        ("height", np.sort(170 + 9 * NOISE)[::-1]),
        ("age", np.sort(RNG.integers(18, 90, N))),
        ("hour", np.arange(N) // 10 % 24),
        ("cell_number", np.rint(10**7 + 10**6 * NOISE)),
        ("value_at_risk", 2e9 + 1e7 * NOISE),
        ("response_time_ns", np.rint(2e9 + 1e7 * NOISE)),
        ("revenue_to_date", np.rint(2e7 + 1e5 * NOISE)),
        ("price_idx", RNG.integers(90, 200, N)),
        ("birth_year", RNG.integers(1940, 2005, N)),
        ("rpm", np.full(N, 2000)),
        ("age", RNG.integers(18, 90, N)),
        ("price_index", 100 + NOISE),
        ("time", NOISE.cumsum()),
        ("frequency", 1.7e9 + NOISE),
        ("store_id", RNG.integers(0, 20, N)),
        ("constant", np.zeros(N)),
    ],
)
def test_measurements_are_kept(name, values):
    assert_array_equal(learn(values, name)[1].dense()[:, 0], values)


def test_a_lone_counter_and_unnamed_arrays_are_kept():
    assert Schema.learn(pd.DataFrame({"n": np.arange(N)}))[0].plain
    assert Schema.learn(np.c_[np.arange(N), NOISE])[0].plain


def office_hours(zone=None):
    days = pd.bdate_range("2024-01-01", periods=250)[RNG.integers(0, 250, N)]
    return (days + pd.to_timedelta(RNG.integers(9 * 3600, 17 * 3600, N), "s")).tz_localize(zone)


def test_date_features_follow_their_documented_formulas():
    schema, _ = learn(office_hours())
    date, hour, weekday, _ = schema.features
    moments = [datetime.datetime(1969, 3, 4, 5, 6, 7), datetime.datetime(2025, 2, 1, 23, 59)]
    for moment, row in zip(moments, encode(schema, moments), strict=True):
        t = (moment - datetime.datetime(1970, 1, 1)).total_seconds()
        assert row.tolist() == [
            (t - min(max(t, date.start), date.end)) / 86400,
            (t - hour.start) % 86400 / 3600,
            weekday.categories.get(f"{moment:%A}", weekday.unseen),
        ]
    assert_array_equal(schema.by_column(np.array([[1.0, 2, 4, 8]])), [[7, 8]])


@pytest.mark.parametrize("zone", ["America/New_York", "dateutil/Asia/Kolkata", "-03:30", "UTC"])
def test_instants_are_read_on_the_training_clocks(zone):
    if zone.startswith("dateutil"):
        pytest.importorskip("pandas", "3", "pandas 2 cannot read the zones of dateutil 4")
    schema, _ = learn(office_hours(zone))
    instants = pd.date_range("2024-03-09", "2024-03-12", freq="37min", tz="UTC")
    expected = encode(schema, instants.tz_convert(zone).tz_localize(None))
    tokyo = instants.tz_convert(ZoneInfo("Asia/Tokyo"))
    for form in (instants, tokyo, tokyo.astype(str)):
        assert_array_equal(encode(schema, form), expected)


def test_a_night_shift_is_one_stretch_of_hours():
    _, rows = learn(office_hours() + pd.Timedelta(hours=12))
    assert_allclose(np.ptp(rows.dense()[:, 1]), 8, atol=0.1)


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range("2024-01-01", periods=N, freq="s"),
        pd.date_range("2020-01-01", periods=N, freq="D"),
        pd.period_range("2020-01", periods=24, freq="M"),
    ],
)
def test_only_what_the_dates_can_tell_is_learned(dates):
    assert [feature.kind for feature in learn(dates)[0].features] == ["date", "number"]
