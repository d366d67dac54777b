"""A tracker's mistakes are left out, and real movement is not."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from isogrove.tracks import from_frame, read, simulate


def walk(n=200, seed=0):
    places = np.random.default_rng(seed).normal(0.5, 1, (n, 2)).cumsum(0)
    return pd.DataFrame(places, columns=["x", "y"]).assign(id=seed, frame=range(n))


@pytest.mark.parametrize(
    ("n", "wrong"),
    [(12, [5]), (200, [1]), (200, [198]), (200, [50, 52]), (200, [*range(50, 58), 64, 65, 120])],
)
def test_features_are_those_of_the_track_without_its_glitches(n, wrong):
    table = walk(n)
    table.loc[wrong, "x"] += 60
    others = [walk(30, 1), walk(30, 2)]
    tracks = from_frame(pd.concat([table, *others]))
    assert tracks.glitches()[["id", "time"]].to_numpy().tolist() == [[0, t] for t in wrong]
    expected = from_frame(pd.concat([table.drop(wrong), *others])).features(clean=False)
    assert_frame_equal(tracks.features(), expected)
    assert tracks.features(clean=False)["max_speed"][0] > 55


@pytest.mark.parametrize(
    "dart", [[40], [15, 30, 30, 15], [30, 30, 30, -30, -30, -30], [40, *[0] * 20, -40]]
)
def test_a_dart_is_kept_beside_a_glitch(dart):
    table = walk()
    table.loc[100:, "x"] += np.pad(dart, (0, 100 - len(dart))).cumsum()
    table.loc[20, "y"] += 200
    assert from_frame(table).glitches()["time"].tolist() == [20]


@pytest.mark.parametrize("pace", [0, 1])
def test_two_fixes_in_different_wrong_places_even_at_rest(pace):
    table = pd.DataFrame({"t": range(50), "x": pace * np.arange(50), "y": 5})
    table.loc[[20, 21], "y"] = [500, -400]
    assert from_frame(table).glitches()["time"].tolist() == [20, 21]


def test_no_simulated_fish_has_a_glitch():
    assert len(simulate(1000, 1000, random_state=0).glitches()) == 0


def test_the_real_mouses_jumps_are_reported_apart(data):
    mouse = read(data / "tracks" / "deeplabcut_mouse.csv")
    glitches = mouse.glitches().set_index("time")["came_back"]
    assert glitches[[41, 211, 260, 327, 334, 341, 347, 455]].all()
    assert not glitches[235]
    assert 336 not in glitches.index
    assert mouse.features()["max_speed"][0] < 50 < 500 < mouse.features(clean=False)["max_speed"][0]
