"""Trackers' files: the real ones against pandas, and small ones as people save them."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.io import savemat

from isogrove.tracks import from_frame, read


def points(tracks):
    return tracks.to_frame()[["time", "x", "y"]].to_numpy()


@pytest.fixture
def write(tmp_path):
    def to_file(text, name="tracks.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return to_file


def centres(boxes):
    boxes = boxes.sort_values(["id", "frame"])
    return np.c_[boxes.frame, boxes.x + boxes.w / 2, boxes.y + boxes.h / 2]


def test_aquarium_fish(data):
    path = data / "tracks" / "aquarium_fish.csv"
    tracks = read(path, label="interesting")
    assert_allclose(points(tracks), centres(pd.read_csv(path)))
    features = tracks.features()
    assert isinstance(features, pd.DataFrame)
    assert (len(features), features["label"].sum()) == (81, 29)


def test_tud_pedestrians(data):
    path = data / "tracks" / "mot_tud_campus.txt"
    boxes = pd.read_csv(path, header=None, usecols=range(6), names=["frame", "id", *"xywh"])
    for format in (None, "mot"):
        assert_allclose(points(read(path, format)), centres(boxes))


@pytest.mark.parametrize("name", ["ant_3542", "spider_3527"])
def test_one_animal_by_frame_or_by_clock(data, name):
    path = data / "tracks" / f"{name}.csv"
    assert_allclose(points(read(path)), pd.read_csv(path)[["Frame", "x", "y"]])
    by_clock = read(path, time="time").features(step=0.02)
    assert_allclose(by_clock["max_speed"], 50 * read(path).features()["max_speed"])


@pytest.mark.parametrize(
    ("settings", "part", "cut"),
    [({}, "bodycentre", 0.6), ({"bodypart": "Nose", "likelihood": 0.99}, "nose", 0.99)],
)
def test_deeplabcut_mouse(data, settings, part, cut):
    path = data / "tracks" / "deeplabcut_mouse.csv"
    expected = pd.read_csv(path, header=[0, 1, 2], index_col=0).droplevel(0, axis=1)[part]
    expected = expected[expected["likelihood"] >= cut]
    tracks = read(path, **settings)
    assert_allclose(points(tracks), np.c_[expected.index, expected.x, expected.y])
    assert repr(part) in tracks.notes[0]


def test_without_a_centre_deeplabcut_follows_the_mouse_and_not_the_maze(data, write):
    text = (data / "tracks" / "deeplabcut_mouse.csv").read_text()
    tracks = read(write(text.replace("bodycentre", "p1")))
    parts = list(dict.fromkeys(text.replace("bodycentre", "p1").splitlines()[1].split(",")))
    assert tracks.ids[0] in parts[parts.index("nose") :]


PAIR = """scorer,net,net,net,net,net,net,net,net,net
individuals,rat,rat,rat,mouse,mouse,mouse,single,single,single
bodyparts,snout,snout,snout,snout,snout,snout,cup,cup,cup
coords,x,y,likelihood,x,y,likelihood,x,y,likelihood
0,1.5,2,0.9,11,12,0.9,5,5,1
1,3,4,0.1,,,,5,5,1
2,5,6,0.9,15,16,0.9,5,5,1
"""
LONG = "track_id,frame,x,y,note\nb,0,1.5,2,1\nb,2,5,6,2\na,0,11,12,3\na,2,15,16,oops\n"
MOT = "0,2,0.5,0,2,4,1,-1,-1,-1\n0,1,10,10,2,4,1,-1,-1,-1\n"
MOT += "2,2,4,4,2,4,1,-1,-1,-1\n2,1,14,14,2,4,1,-1,-1,-1\n"
POINTS = [[0, 11, 12], [2, 15, 16], [0, 1.5, 2], [2, 5, 6]]


@pytest.mark.parametrize("text", [PAIR, LONG, MOT], ids=["deeplabcut", "table", "mot"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").upper(),
        lambda text: "Session of Monday\n\n" + text + "\n\n",
        lambda text: text.replace("\n", "\n\n"),
    ],
)
def test_files_as_people_save_them(write, text, save):
    assert points(read(write(save(text)))).tolist() == POINTS


def test_other_containers(write, tmp_path):
    table = pd.read_csv(write(LONG))
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(PAIR.encode()))
    for name in ("t.parquet", "t.xlsx", "t.csv.gz"):
        assert points(read(tmp_path / name)).tolist() == POINTS


def test_deeplabcut_gives_a_track_for_each_animal(write):
    assert read(write(PAIR)).ids.tolist() == ["mouse", "rat"]
    assert read(write(PAIR), likelihood=0).observed.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("header", "centre"),
    [
        ("X (px),Y (px),Width,Height", [25, 40]),
        ("bb_left,bb_top,bb_width,bb_height", [25, 40]),
        ("x_center,y_center,w,h", [10, 20]),
        ("xmin,ymin,xmax,ymax", [20, 30]),
        ("left,top,right,bottom", [20, 30]),
    ],
)
def test_kinds_of_box(write, header, centre):
    path = write(f"id,frame,{header}\n1,0,10,20,30,40\n1,1,10,20,30,40\n")
    assert points(read(path))[0, 1:].tolist() == centre


def test_a_box_can_be_declined(write):
    path = write("id,frame,x,y,w,h\n1,0,10,20,30,40\n1,1,10,20,30,40\n")
    for settings in ({"x": "x", "y": "y"}, {"width": False, "height": False}):
        assert points(read(path, **settings))[0, 1:].tolist() == [10, 20]


@pytest.mark.parametrize(
    ("cells", "ids"), [("10 9", [9, 10]), ("10.0 9.0", [9, 10]), ("1.1 1.10", ["1.1", "1.10"])]
)
def test_ids_in_a_file(write, cells, ids):
    assert (
        read(write("id,t,x,y\n" + "".join(f"{c},0,1,2\n" for c in cells.split()))).ids.tolist()
        == ids
    )


def test_ambiguous_dates_need_an_order(write):
    path = write("id,time,x,y\n1,01/02/2024 10:00,0,0\n1,02/02/2024 10:00,1,1\n")
    with pytest.raises(ValueError, match="day first or the month first"):
        read(path)
    assert points(read(path, dates="dmy"))[:, 0].tolist() == [0, 86400]


def test_mot_rows_that_are_no_part_of_a_track(write):
    tracks = read(write(MOT + "1,-1,5,5,2,2,1,-1,-1,-1\n1,3,5,5,2,2,0,-1,-1,-1\n"))
    assert points(tracks).tolist() == POINTS
    assert "skipped 2 rows" in repr(tracks)
    assert points(read(write(MOT.replace(",1,-1,-1,-1", ",0,-1,-1,-1")))).tolist() == POINTS


def test_columns_without_a_header_are_named_by_place(write):
    path = write("7,0,1.5,2\n7,1,3.5,4\n")
    tracks = read(path, id="column_1", time="column_2", x="column_3", y="column_4")
    assert points(tracks).tolist() == [[0, 1.5, 2], [1, 3.5, 4]]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("", {}, "empty"),
        ("id,t,x,y\n", {}, "no rows"),
        ("a,b\n1,2\n", {}, "name them with x=, y="),
        ("id,t,x,y\n1,0,0,0\n1,1,oops,0\n", {}, "line 3 of column .x.: .*oops"),
        ("bird,t,x,y\n1,0,0,0\n1,1,0,0\n2,2,0,0\n2,3,0,0\n", {}, "'bird' holds the track's id"),
        ("7,0,1.5,2\n7,1,3.5,4\n", {}, "no header"),
        ("1,0,.5,.5,.1,.1,.9,1\n1,0,.7,.2,.1,.1,.8,2\n", {}, "no header"),
        ("1,-1,5,5,2,2,0.8,-1,-1,-1\n" * 2, {}, "detections"),
        (LONG, {"format": "mot"}, "5 columns"),
        (
            "1,1,5,5,oops,2,1\n2,1,6,5,2,2,1\n3,1,7,5,2,2,1\n",
            {},
            "line 1 of column .column_5.: .*oops",
        ),
        (
            "1,1,5,5,oops,2\n2,1,6,5,2,2\n3,1,7,5,2,2\n",
            {"format": "mot"},
            "line 1 of column .column_5.: .*oops",
        ),
        (PAIR.replace("bodyparts", "parts"), {}, "no DeepLabCut header"),
        (LONG, {"format": "deeplabcut"}, "no DeepLabCut header"),
        (LONG, {"format": "fish4knowledge"}, "not a whole MATLAB file"),
        (LONG, {"bodypart": "nose"}, "does not apply"),
        (PAIR, {"bodypart": "tail"}, "body parts: 'snout', 'cup'"),
        (PAIR, {"bodypart": "snout", "likelihood": 0.95}, "never has a likelihood"),
        (PAIR, {"likelihood": 60}, "likelihood must be"),
    ],
)
def test_errors_name_the_file_and_the_cause(write, text, settings, message):
    with pytest.raises(ValueError, match=rf"tracks\.csv: .*{message}"):
        read(write(text), **settings)


@pytest.mark.parametrize("name", ["absent.csv", "absent.mat"])
def test_a_missing_file(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=name):
        read(tmp_path / name)


def test_the_extra_is_named_and_simulation_loads_nothing_heavy(write):
    code = (
        "import sys; sys.modules['polars'] = None\n"
        "from isogrove import tracks; tracks.simulate(3, 1)\n"
        "assert not {'pandas', 'scipy', 'sklearn', 'matplotlib'} & set(sys.modules)\n"
        "tracks.read(sys.argv[1])"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, write(LONG)], capture_output=True, text=True
    )
    assert result.stderr.strip().endswith("isogrove[tracks]")


def fish_file(path, label, lengths=(12, 0, 3)):
    """Write the documented layout. ``label`` spells the class and its description."""
    fields = ["frame_number", *(f"bounding_box_{part}" for part in "xywh")]
    fish = np.empty((1, len(lengths)), [(name, "O") for name in [*fields, *label(1, "normal", 1)]])
    for i, n in enumerate(lengths):
        k = np.arange(n, dtype=np.uint8)[:, None]
        classes = label(*((2, "abnormal") if i else (1, "normal")), n)
        fish[0, i] = (100 + k, 200 + 3 * k, 4 * k, 0 * k + 150, 0 * k + 5, *classes.values())
    savemat(path, {"fish_detections": fish})
    return path


def once(code, name, n):
    return {"class": code, "classDescription": name}


@pytest.mark.parametrize(
    "label",
    [
        once,
        lambda code, name, n: {
            "class": np.full((n, 1), code),
            "classDescription": np.full(n, name),
        },
        lambda code, name, n: {"classDescription": np.full((n, 1), name, dtype=object)},
        lambda code, name, n: {"class": np.full((n, 1), float(code))},
    ],
)
def test_fish4knowledge_layout(tmp_path, label):
    tracks = read(fish_file(tmp_path / "fish.MAT", label))
    assert (tracks.ids.tolist(), tracks.labels.tolist()) == ([1, 3], ["normal", "abnormal"])
    assert points(tracks)[0].tolist() == [100, 275, 2.5]
    assert tracks.features(3)["mean_speed"].tolist() == [5, 5]
    assert "dropped 1 track with no frames" in tracks.notes


def test_other_and_damaged_matlab_files(tmp_path):
    savemat(tmp_path / "other.mat", {"weights": np.eye(2)})
    with pytest.raises(ValueError, match="its variables are: weights"):
        read(tmp_path / "other.mat")
    whole = fish_file(tmp_path / "fish.mat", once).read_bytes()
    tag = b"\x02\0\0\0\x0c\0\0\0"  # twelve numbers of one byte each
    for content, message in [
        (whole[:-100], "not a whole MATLAB file"),
        (whole.replace(tag, b"\x0e" + tag[1:]), "not a whole MATLAB file"),  # crashes SciPy 1.17
        (whole[:124] + b"\0\x02IM" + whole[128:], "-v7 option"),
    ]:
        (tmp_path / "bad.mat").write_bytes(content)
        with pytest.raises(ValueError, match=message):
            read(tmp_path / "bad.mat")


@pytest.mark.parametrize(
    "days", ["30/03/2024 31/03/2024 01/04/2024", "2024/03/30 2024/03/31 2024/04/01"]
)
def test_a_file_and_a_frame_of_its_text_agree(write, days):
    rows = {"id": ["a", " a", "a ", "NA", "a"], "t": [*days.split(), days[:10], days[:10]]}
    frame = pd.DataFrame(rows | {"x": ["(12)", "1,200.5", "3", "4", "NA"], "y": "0"})
    for tracks in (read(write(frame.to_csv(index=False))), from_frame(frame)):
        assert tracks.ids.tolist() == ["a"]
        assert points(tracks).tolist() == [[0, -12, 0], [86400, 1200.5, 0], [172800, 3, 0]]
