"""Long tables, through each kind of data frame."""

from datetime import timedelta

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from isogrove.tracks import FEATURES, from_frame, simulate

KINDS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow-backed": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


@pytest.fixture(params=KINDS.values(), ids=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def table():
    return simulate(8, 2, random_state=0).to_frame()


def numbers(features):
    return nw.from_native(features).select(FEATURES).to_numpy()


def column(frame, name):
    return nw.from_native(frame)[name].to_list()


@pytest.mark.parametrize(
    "rename",
    [
        lambda ids: ids,
        lambda ids: (ids * 20 - 110).astype("int8"),
        lambda ids: ids.astype("uint64") * 2**60,
        lambda ids: ids / 2,
        lambda ids: ids.map("fish {:02}".format),
        lambda ids: ids.map("fish {:02}".format).astype("category"),
    ],
)
def test_shuffled_rows_give_the_same_features_in_the_callers_kind(table, kind, rename):
    expected = from_frame(table, label="label").features()
    table["id"] = rename(table["id"])
    frame = kind(table.sample(frac=1, random_state=0))
    features = from_frame(frame, id="id", time="time", x="x", y="y", label="label").features()
    assert type(features) is type(frame)
    assert column(features, "id") == table["id"].unique().tolist()
    assert column(features, "label") == expected["label"].tolist()
    assert_array_equal(numbers(features), numbers(expected))


def test_rows_in_the_order_of_time_and_lazy_frames(table):
    features = from_frame(pl.from_pandas(table).sort("time").lazy()).features()
    assert_array_equal(numbers(features), numbers(from_frame(table).features()))


NIGHT = pd.Timestamp("2024-03-31 00:59:40", tz="UTC")  # Lisbon's clocks go forward at 01:00


@pytest.mark.parametrize(
    "spell",
    [
        lambda t: t,
        lambda t: (NIGHT + t).dt.tz_localize(None).dt.as_unit("ns"),
        lambda t: (NIGHT + t).dt.tz_convert("Europe/Lisbon"),
        lambda t: (NIGHT + t).dt.tz_convert("Europe/Lisbon").map(pd.Timestamp.isoformat),
        lambda t: (NIGHT + t).dt.strftime("%Y-%m-%d %H:%M:%S"),
        lambda t: (NIGHT + t).dt.time,
        lambda t: t.dt.total_seconds().astype(str),
    ],
)
def test_stamps_become_seconds(table, kind, spell):
    expected = from_frame(table.drop(index=3)).features()
    table["time"] = spell(pd.to_timedelta(table["time"], unit="s"))
    table["time"] = table["time"].mask(table.index == 3, None)
    assert_allclose(numbers(from_frame(kind(table)).features()), numbers(expected))


def test_dates_with_a_step_of_a_day(kind):
    days = pd.date_range("2024-02-25", periods=12).date
    tracks = from_frame(kind(pd.DataFrame({"date": days, "x": np.arange(12) * 86400, "y": 0})))
    for step in (timedelta(days=1), np.timedelta64(1, "D"), pd.Timedelta("1D"), "auto"):
        assert len(tracks.resample(step).to_frame()) == 12
        assert column(tracks.features(step=step), "mean_speed") == [1]


def test_missing_cells_are_gaps(table, kind):
    table["id"] = table["id"].astype(float)
    expected = from_frame(table.drop(index=[2, 4, 6]).query("id < 10")).features()
    table.loc[2, "id"] = table.loc[4, "time"] = table.loc[6, "x"] = np.nan
    table.loc[table["id"] == 10, "y"] = np.nan
    tracks = from_frame(kind(table))
    assert_array_equal(numbers(tracks.features()), numbers(expected))
    assert f"skipped {3 + (table['id'] == 10).sum()} rows" in repr(tracks)
    assert "dropped 1 track with no complete row" in tracks.notes


def test_a_box_is_followed_by_its_centre():
    box = {"t": [0, 1], "x": np.uint8([250, 0]), "y": [0, 0], "w": np.uint8([20, 5]), "h": [2, 4]}
    points = from_frame(box, width="w", height="h").to_frame()
    assert points[["x", "y"]].to_numpy().tolist() == [[260, 1], [2.5, 2]]
    assert from_frame(box).to_frame()["x"].tolist() == [250, 0]
    with pytest.raises(ValueError, match="both or neither"):
        from_frame(box, width="w")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([0, 0, 1, 0, 0, 0], [1, 0]),
        ([False, True, False, False, False, False], [True, False]),
        (["b", "b", "a", None, None, "c"], ["b", "c"]),
        (["b", "a", None, "c", "c", "c"], ["a", "c"]),
    ],
)
def test_one_label_for_each_track(kind, labels, expected):
    rows = pd.DataFrame({"id": [1, 1, 1, 2, 2, 2], "t": [0, 1, 2] * 2, "x": 0, "y": 0, "k": labels})
    tracks = from_frame(kind(rows), label="k")
    assert column(tracks.features(3), "label") == expected
    assert "the label changes within 1 track" in tracks.notes


@pytest.mark.parametrize("labels", [[None] * 3 + ["a"] * 3, [np.nan] * 3 + [1.0] * 3, [None] * 6])
def test_a_track_without_a_label_has_a_missing_one(kind, labels):
    rows = pd.DataFrame({"id": [1, 1, 1, 2, 2, 2], "t": [0, 1, 2] * 2, "x": 0, "y": 0, "k": labels})
    features = nw.from_native(from_frame(kind(rows), label="k").features(3))
    assert features["label"].is_null().to_list() == [True, labels[-1] is None]


def test_later_changes_to_the_frame_do_not_reach_the_tracks(table):
    tracks = from_frame(table)
    before = tracks.features()
    table.loc[3, ["time", "x", "y"]] = 0
    pd.testing.assert_frame_equal(tracks.features(), before)


def test_numbered_columns_and_mixed_ids(table):
    frame = pd.DataFrame(table[["id", "time", "x", "y"]].to_numpy())
    frame[0] = frame[0].astype(object).replace({1.0: "one"})
    assert from_frame(frame, id=0, time=1, x=2, y=3).features()["id"].tolist()[-1] == "one"


def test_ids_and_times_in_a_pandas_index(table):
    expected = from_frame(table).features()
    indexed = table.rename(columns={"x": "east"}).set_index(["id", "time"])
    pd.testing.assert_frame_equal(from_frame(indexed, x="east").features(), expected)


def test_pairs_as_ids(table):
    table["id"] = [("video", number) for number in table["id"]]
    tracks = from_frame(table)
    assert tracks.select(tracks.features()["id"][::-1]).ids[0] == ("video", 10)


def test_animals_are_never_merged_for_want_of_an_id(table):
    table = table.drop(columns="label").rename(columns={"id": "bird"})
    with pytest.raises(ValueError, match="'bird' holds the track's id"):
        from_frame(table)
    assert len(from_frame(table, id="Bird")) == 10
    assert len(from_frame(table, id=False)) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [0, np.inf, 2]}, "row 1 of column 'x': inf"),
        ({"y": ["0", "1", "two"]}, "row 2 of column 'y': 'two'"),
        ({"t": ["2024-01-02", "01/02/2024", "2024-01-04"]}, "column 't'.*01/02/2024"),
        ({"x": [np.nan] * 3}, "none of the 3 rows"),
        ({"t": [], "x": [], "y": []}, "no rows"),
    ],
)
def test_bad_cells_are_named(kind, change, message):
    with pytest.raises(ValueError, match=message):
        from_frame(kind(pd.DataFrame({"t": [0, 1, 2], "x": 0, "y": 0} | change)))


def test_bad_arguments_are_named(table):
    with pytest.raises(ValueError, match="time='when' is not among the columns: 'id'"):
        from_frame(table, time="when")
    with pytest.raises(ValueError, match="name them with x=, y="):
        from_frame(table.rename(columns={"x": "u", "y": "v"}))
    with pytest.raises(TypeError, match=r"got str\. For a file"):
        from_frame("fish.csv")
