"""HDF5 files, several header rows, a third axis, and tables without times."""

import pickle

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from isogrove.tracks import from_frame, read

pytestmark = pytest.mark.filterwarnings("ignore:serializing objects with pickle")


@pytest.fixture
def mice():
    """DeepLabCut's table of three mice, and of a landmark that is named like a body's centre."""
    points = [(mouse, part) for mouse in ("m1", "m2", "mü3") for part in ("nose", "tail")]
    names = [
        ("net", *p, c) for p in [*points, ("single", "center")] for c in ("x", "y", "likelihood")
    ]
    values = np.random.default_rng(0).normal(size=(20, len(names))).cumsum(0)
    values[:, 2::3], values[:, -3:-1] = 0.95, 300
    values[4, 2] = values[:9, 5] = 0.1
    levels = ["scorer", "individuals", "bodyparts", "coords"]
    return pd.DataFrame(values, columns=pd.MultiIndex.from_tuples(names, names=levels))


def test_three_mice_are_followed_and_not_the_landmark(tmp_path, mice):
    mice.to_csv(tmp_path / "t.csv")
    tracks = read(tmp_path / "t.csv")
    assert (tracks.ids.tolist(), tracks.observed.tolist()) == (["m1", "m2", "mü3"], [19, 20, 20])
    assert read(tmp_path / "t.csv", bodypart="center").ids.tolist() == ["single"]


@pytest.mark.parametrize("format", ["table", "fixed"])
@pytest.mark.parametrize("several", [True, False])
def test_deeplabcuts_h5_reads_as_its_csv(tmp_path, mice, format, several):
    table = mice if several else mice.xs("m2", axis=1, level="individuals")
    table.to_csv(tmp_path / "t.csv")
    table.to_hdf(tmp_path / "t.h5", key="df_with_missing", format=format)
    assert_frame_equal(read(tmp_path / "t.h5").to_frame(), read(tmp_path / "t.csv").to_frame())


def test_no_pickle_in_a_file_is_loaded(tmp_path, mice):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    mice.to_hdf(tmp_path / "t.h5", key="df", format="table")
    with h5py.File(tmp_path / "t.h5", "r+") as file:
        file["df/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(Marker(), 0))
    with pytest.raises(ValueError, match="not DeepLabCut's"):
        read(tmp_path / "t.h5")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("dims", [None, ["frame", "track", "node", "xy"]])
def test_sleap(tmp_path, dims):
    values = np.random.default_rng(0).normal(size=(3, 2, 4, 15))
    values[1, :, 2, 5] = np.nan
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["tracks"] = values.transpose(3, 0, 2, 1) if dims else values
        file["tracks"].attrs.update({"dims": str(dims)} if dims else {})
        file["node_names"] = [b"head", b"wing", b"thorax", b"tail"]
        file["track_names"] = [b"a", b"b", b"c"]
    points = read(tmp_path / "t.h5").to_frame().query("id == 'b'")
    assert_allclose(points[["x", "y"]].T, np.delete(values[1, :, 2], 5, axis=1))


def test_real_sleap_and_a_cut_copy(tmp_path, data):
    path = data / "tracks" / "sleap_three_mice.analysis.h5"
    with h5py.File(path) as file:
        assert read(path).observed.tolist() == file["track_occupancy"][()].sum(0).tolist()
    (tmp_path / "t.h5").write_bytes(path.read_bytes()[:9000])
    with pytest.raises(ValueError, match=r"t\.h5: it is not a whole"):
        read(tmp_path / "t.h5")


@pytest.mark.parametrize(
    ("header", "row", "ids"),
    [
        ("id,frame,x,y\n,,mm,mm", "7,{0},{1},{2}", [7]),
        ("animal,time,position,position\nid,frame,x,y", "7,{0},{1},{2}", [7]),
        ("id,frame,position,\n,,x,y", "7,{0},{1},{2}", [7]),
        (",ann,,bob,\nframe,x,y,x,y", "{0},{1},{2},{2},{1}", ["ann", "bob"]),
        ("frame,ann,ann,bob,bob\n,x,y,x,y", "{0},{1},{2},{2},{1}", ["ann", "bob"]),
        (",a,a,b,b\n,nose,nose,nose,nose\nt,x,y,x,y", "{0},{1},{2},{2},{1}", ["a", "b"]),
        ("id,x,y", "7,{1},{2}", [7]),
        ("x,y", "{1},{2}", [1]),
    ],
)
def test_several_header_rows_and_no_time(tmp_path, header, row, ids):
    rows = [row.format(i, 3 * i + 0.5, 4 * i + 0.5) for i in range(12)]
    (tmp_path / "t.csv").write_text("\n".join([header, *rows]))
    features = read(tmp_path / "t.csv").features()
    assert features["id"].tolist() == ids
    assert_allclose(features["mean_speed"], 5)


def test_a_time_with_an_odd_name_is_not_passed_over():
    rows = {"id": 1, "elapsed": [0, 0.5, 1], "x": [0, 1, 2], "y": 0}
    with pytest.raises(ValueError, match="'elapsed' holds the track's time"):
        from_frame(rows)
    assert from_frame(rows, time=False).features(3)["max_speed"].tolist() == [1]


def test_a_third_axis_counts():
    t = np.arange(12)
    rows = {"t": t, "x": 2 * t, "y": 3 * t, "z": 6 * t}
    assert_allclose(from_frame(rows).features(step=0.7)["max_speed"], 7)
    assert_allclose(from_frame(rows, z=False).features()["max_speed"], 13**0.5)
