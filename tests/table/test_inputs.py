"""Every container gives the right numbers or a clear error."""

import datetime
import io
import itertools
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from isogrove.table import Schema, TableWarning, read_column

pytestmark = pytest.mark.filterwarnings("error")


def encoded(schema, X):
    return schema.encode(X, "Detector").dense()


def mixed(n):
    rng = np.random.default_rng(n)
    holes = rng.random(n) < 0.1
    minutes = rng.integers(0, 400, n) * 1440 + rng.integers(540, 1020, n)
    when = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(minutes, "min"))
    return pd.DataFrame(
        {
            "amount": np.where(holes, np.nan, rng.lognormal(size=n).round(3)),
            "count": pd.Series(rng.poisson(3, n), dtype="Int64").mask(holes),
            "small": rng.integers(0, 9, n).astype("int8"),
            "country": pd.Series(rng.choice(["DE", "FR", "Côte"], n)).mask(holes),
            "plan": pd.Categorical(rng.choice(["free", "paid"], n), ["unused", "paid", "free"]),
            "tier": pd.Series(rng.choice(["a", "b"], n), dtype="category").mask(holes),
            "member": rng.random(n) < 0.3,
            "asked": pd.Series(rng.random(n) < 0.5, dtype="boolean").mask(holes),
            "when": when.mask(holes),
            "local": when.dt.tz_localize("Europe/Berlin").mask(holes),
            "day": when.dt.date,
            "clock": when.dt.time,
        }
    )


def in_chunks(frame):
    table = pa.Table.from_pandas(frame)
    return pa.concat_tables([table.slice(0, 7), table.slice(7)])


FORMS = {
    "polars": pl.from_pandas,
    "pyarrow": pa.Table.from_pandas,
    "polars to pyarrow": lambda f: pl.from_pandas(f).to_arrow(compat_level=pl.CompatLevel.newest()),
    "chunks": in_chunks,
    "record batch": pa.RecordBatch.from_pandas,
    "arrow types": lambda f: pa.Table.from_pandas(f).to_pandas(types_mapper=pd.ArrowDtype),
    "nullable types": lambda f: f.convert_dtypes(),
    "objects": lambda f: f.astype(object),
    "pandas csv": lambda f: pd.read_csv(io.StringIO(f.to_csv(index=False))),
    "polars csv": lambda f: pl.read_csv(f.to_csv(index=False).encode()),
    "all text": lambda f: pl.read_csv(f.to_csv(index=False).encode(), infer_schema=False),
    "records": lambda f: f.to_dict("records"),
    "dict of lists": lambda f: f.to_dict("list"),
    "object array": lambda f: f.to_numpy(),
    "list of rows": lambda f: f.to_numpy().tolist(),
}


@pytest.mark.parametrize("n", [60, 600])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_bits(form, n):
    frame = mixed(n)
    schema, rows = Schema.learn(frame)
    other = FORMS[form](frame)
    assert_array_equal(encoded(schema, other), rows.dense())
    assert_array_equal(Schema.learn(other)[1].dense(), rows.dense())
    assert_array_equal(rows.dense()[:, 0], frame["amount"])


@pytest.mark.parametrize("form", ["polars", "pyarrow", "records", "pandas csv", "polars csv"])
def test_a_row_alone_is_encoded_as_in_its_batch(form):
    frame = mixed(300)
    schema, rows = Schema.learn(frame)
    for at in [*range(5), int(frame["amount"].isna().argmax())]:
        assert_array_equal(
            encoded(schema, FORMS[form](frame.iloc[[at]].reset_index(drop=True)))[0],
            rows.dense()[at],
        )


@pytest.mark.parametrize(
    "empty",
    [
        lambda names: pd.DataFrame(np.nan, range(300), names),
        lambda names: pd.DataFrame(dict.fromkeys(names, [None] * 300)),
        lambda names: pd.DataFrame(dict.fromkeys(names, [pd.NaT] * 300)),
        lambda names: pl.DataFrame(dict.fromkeys(names, [None] * 300)),
        lambda names: pl.DataFrame(dict.fromkeys(names, [None] * 300)).cast(pl.String),
        lambda names: pa.table(dict.fromkeys(names, [None] * 300)),
        lambda names: pa.table(dict.fromkeys(names, pa.nulls(300, pa.string()))),
    ],
)
def test_a_batch_of_nulls_may_have_any_type(empty):
    schema, _ = Schema.learn(mixed(300))
    expected = [f.categories.get("", f.unseen) if f.categories else np.nan for f in schema.features]
    assert_array_equal(encoded(schema, empty(schema.names)), [expected] * 300)


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_columns_are_matched_by_name(wrap):
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    schema, _ = Schema.learn(wrap({"a": a, "b": b}))
    assert schema.plain
    assert_array_equal(encoded(schema, wrap({"note": [[1]] * 30, "b": b, "a": a})), np.c_[a, b])
    assert_array_equal(encoded(schema, np.c_[a, b]), np.c_[a, b])
    with pytest.raises(ValueError, match=r"missing .* 'b'.*other names are 'B'"):
        encoded(schema, wrap({"a": a, "B": b}))


def test_names_that_are_numbers_or_repeated():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)))
    schema, rows = Schema.learn(frame)
    assert_array_equal(encoded(schema, frame[[2, 0, 1]]), rows.dense())
    for call in (Schema.learn, lambda X: encoded(schema, X)):
        with pytest.raises(ValueError, match="more than one column named '1'"):
            call(frame[[0, 1, 1, 2]])


@pytest.mark.parametrize("X", [np.ones((5, 3)), pd.DataFrame(np.ones((5, 3))), [["a", 1, 2]]])
def test_an_unnamed_model_needs_its_width(X):
    with pytest.raises(ValueError, match="X has 3 features, but Detector is expecting 2"):
        encoded(Schema.learn(np.ones((5, 2)))[0], X)


TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


@pytest.mark.parametrize("n", [9, 3000])
@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_any_two_numeric_types_keep_their_extremes(wrap, n):
    def extremes(code):
        limits = np.finfo(code) if code[0] == "f" else np.iinfo(code)
        return np.resize(np.array([limits.max, limits.min, 1], code), n)

    schema = Schema(3, ["a", "b", "c"])
    for first, second in itertools.combinations_with_replacement(TYPES, 2):
        columns = {"a": extremes(first), "b": extremes(second), "c": extremes(first)[::-1].copy()}
        expected = np.array(list(columns.values()), dtype=float).T
        assert_array_equal(encoded(schema, wrap(columns)[1:]), expected[1:])


@pytest.mark.parametrize("wrap", [pl.DataFrame, pa.table])
@pytest.mark.parametrize("copies", [1, 1000, 5000])
def test_a_slice_of_whole_numbers_keeps_its_nulls(wrap, copies):
    table = wrap({"a": [None, 2**60 + 1, None, 3] * copies, "b": [1, None, 2, 4] * copies})[1:]
    expected = np.tile([[np.nan, 1], [2.0**60, np.nan], [np.nan, 2], [3, 4]], (copies, 1))[1:]
    assert_array_equal(encoded(Schema(2, ["a", "b"]), table), expected)


def test_a_pandas_frame_after_edits():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 5))).add_prefix("c")
    frame["c1"] = np.arange(30) % 3
    frame.insert(0, "new", np.float32(2))
    del frame["c3"]
    nested = frame.set_axis(pd.MultiIndex.from_product([["top"], frame.columns]), axis=1)
    for table in (frame, frame.iloc[::2, ::-1], frame[["c4", "c0"]], nested):
        assert_array_equal(Schema.learn(table)[1].dense(), table.to_numpy(float))


def test_numbers_are_not_copied():
    X = np.random.default_rng(0).normal(size=(4000, 4))
    assert Schema.learn(X[::2, ::-1])[1].data.base is X
    frame = pd.DataFrame({"a": X[:, 0], "n": X[:, 1].astype("int16"), "t": ["u", "v"] * 2000})
    for table in (frame, frame[["a", "n"]], frame[["a"]], pl.from_pandas(frame)):
        rows = Schema.learn(table)[0].encode(table, "Detector")
        assert np.shares_memory(rows.column(0), table["a"].to_numpy())


def test_a_memory_mapped_table_is_only_sampled(tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (5_000_000, 4))
    tracemalloc.start()
    _, rows = Schema.learn(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000
    assert np.shares_memory(rows.data, X)


@pytest.mark.parametrize("dtype", ["f2", ">f8", "g", ">i4", "u8", "?", "U5", "O"])
def test_any_array_type(dtype):
    X = np.array([[0, 1], [1, 1], [1, 0]])
    assert_array_equal(Schema.learn(X.astype(dtype))[1].dense(), X)


def test_masked_and_structured_arrays():
    X = np.ma.masked_equal([[1, -9], [3, 4]], -9)
    assert_array_equal(Schema.learn(X)[1].dense(), [[1, np.nan], [3, 4]])
    records = np.array([(1, 2.5), (3, 4.5)], dtype=[("n", "i1"), ("x", "f8")])
    schema, rows = Schema.learn(records)
    assert schema.names == ["n", "x"]
    assert_array_equal(rows.dense(), [[1, 2.5], [3, 4.5]])
    assert_array_equal(encoded(schema, {"x": 7, "n": None}), [[np.nan, 7]])


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_decimals_and_durations(wrap):
    cents = np.random.default_rng(0).integers(0, 10**9, 299).tolist()
    columns = {
        "price": [Decimal(c) / 100 for c in cents] + [None],
        "wait": [datetime.timedelta(milliseconds=c) for c in cents] + [None],
    }
    expected = [[c / 100, c / 1000] for c in cents] + [[np.nan] * 2]
    assert_array_equal(Schema.learn(wrap(columns))[1].dense(), expected)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok"])
def test_sparse_input_stays_sparse(layout):
    X = sparse.coo_array(([1.0, 2.0, 4.0], ([0, 0, 2], [1, 1, 0])), shape=(3, 2))
    rows = Schema.learn(X.asformat(layout))[1]
    assert rows.data.format == "csr"
    assert_array_equal(rows.dense(), [[0, 3], [0, 0], [4, 0]])


def test_duplicate_sparse_entries_are_summed_in_a_copy():
    X = sparse.csr_matrix(([1.0, 2.0], [1, 1], [0, 2, 2]), shape=(2, 2))
    assert Schema.learn(X)[1].data.data.tolist() == [3]
    assert X.nnz == 2


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table])
def test_nested_and_empty_columns_are_left_out(wrap):
    with pytest.warns(TableWarning, match=r"'tags' \(list values\), 'void' \(no values\)"):
        schema, _ = Schema.learn(wrap({"x": [1, 2], "tags": [[1], [2]], "void": [None, None]}))
    assert_array_equal(encoded(schema, wrap({"x": [5]})), [[5]])


@pytest.mark.parametrize(
    ("X", "error", "words"),
    [
        (np.ones(3), ValueError, "Reshape your data"),
        (np.ones((2, 2, 2)), ValueError, "3-D"),
        (pd.Series([1.0]), ValueError, "to_frame"),
        (np.ones((0, 3)), ValueError, r"0 sample\(s\)"),
        ([], ValueError, "empty"),
        ({}, ValueError, "empty"),
        (pl.DataFrame({"a": []}), ValueError, "empty"),
        (np.ones((2, 2), complex), ValueError, "Complex data"),
        ([[1, 2], [3]], ValueError, "row 1 of X has 1 values"),
        ({"a": [1, 2], "b": [3]}, ValueError, "column 'b'"),
        ([[1, {}], [3, 4]], TypeError, "'x1' of X holds dict"),
        (pl.LazyFrame({"a": [1]}), TypeError, "collect it"),
        ("table.csv", ValueError, "read the file"),
        (None, ValueError, "got NoneType"),
        (sparse.csr_array((1, 2**24 + 1)), ValueError, "limit is 16,777,216"),
        ({"a": [None, None]}, ValueError, "no column to learn from"),
        ({"a": np.full(3, np.nan)}, ValueError, "no column to learn from"),
    ],
)
def test_bad_input(X, error, words):
    with pytest.raises(error, match=words):
        Schema.learn(X)


MONTHS = pd.Series(pd.period_range("2024-01", periods=3, freq="M")).shift()
STAMPS = pd.Series(pd.to_datetime(["2024-01-01 09:30", None, "2024-06-01 17:00"]))


@pytest.mark.parametrize(
    ("column", "plain"),
    [
        (pa.array([Decimal("1.1"), None, Decimal(3)], pa.decimal256(50, 2)), [1.1, None, 3]),
        (pa.array(np.array([1.5, 2, 3], np.float16)), [1.5, 2, 3]),
        (pa.array(MONTHS), MONTHS.dt.to_timestamp()),
        *[
            (pa.array(STAMPS - pd.Timedelta(hours=h)).cast(pa.timestamp("us", zone)), STAMPS)
            for zone, h in [("+05:30", 5.5), ("+08", 8), ("Z", 0)]
        ],
    ],
)
def test_uncommon_arrow_types(column, plain):
    schema, rows = Schema.learn(pa.table({"c": column, "x": [1.0, 2, 4]}))
    expected = pd.DataFrame({"c": plain, "x": [1.0, 2, 4]})
    assert_array_equal(rows.dense(), Schema.learn(expected)[1].dense())
    assert_array_equal(encoded(schema, expected), rows.dense())


def test_periods_that_polars_reads_from_parquet(tmp_path):
    pytest.importorskip("polars", "1.36")  # older ones cannot read the file
    MONTHS.to_frame("c").to_parquet(tmp_path / "a.parquet")
    column = read_column(pl.read_parquet(tmp_path / "a.parquet")["c"])
    assert_array_equal(column.seconds, [np.nan, 1_704_067_200, 1_706_745_600])


def test_a_name_that_polars_takes_for_a_pattern():
    frame = mixed(17_000)[["count", "country", "plan", "member", "local"]]
    for column in frame:
        table = frame[[column]].set_axis(["^a$"], axis=1)
        other = pl.from_pandas(frame[column]).to_frame("^a$")
        assert_array_equal(Schema.learn(other)[1].dense(), Schema.learn(table)[1].dense())


@pytest.mark.parametrize(
    "wrap",
    [list, np.array, pd.Series, pd.Index, pl.Series, pa.array, lambda v: pa.chunked_array([v])],
)
def test_one_column_of_any_library(wrap):
    assert_array_equal(read_column(wrap([1.5, 2.0])).values, [1.5, 2])
    assert read_column(wrap(["a", "b"])).cell(1) == "b"
