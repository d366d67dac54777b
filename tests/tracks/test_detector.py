"""``TrackDetector``, on simulated lanes and on real buses with odd trips planted among them."""

from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isogrove as ig
from isogrove.tracks import from_frame

PLANTED = ("wrong way", "off the usual paths", "a stop where none stop")


def lanes(n=100, seed=0):
    """East, west and a crossing road whose traffic waits at a light. Ids 0 to 2 are ``PLANTED``."""
    rng, frames = np.random.default_rng(seed), np.arange(30)
    lane = np.append([0, 0, 0], rng.integers(0, 3, n - 3))[:, None]
    speed = rng.lognormal(2.3, 0.1, (n, 1)) * np.ones(30)
    along = speed.cumsum(1)
    along[2, 10:] = along[2, np.maximum(frames[10:] - 8, 10)]
    held = np.minimum(along, np.maximum(100, along - 8 * speed))
    along[0] = along[0, ::-1].copy()
    aside = rng.normal(0, 2, (n, 1)) * np.ones(30)
    aside[1] += 40 * np.sin(np.pi * frames / 30) ** 2
    x = np.choose(lane, [along, 300 - along, 250 + aside]) + rng.normal(0, 0.3, (n, 30))
    y = np.choose(lane, [aside, aside - 20, held - 150]) + rng.normal(0, 0.3, (n, 30))
    ids, times = np.repeat(range(n), 30), np.tile(frames, n)
    return pd.DataFrame({"id": ids, "frame": times, "x": x.ravel(), "y": y.ravel()})


@pytest.mark.parametrize(("n", "seed"), [(100, 0), (1200, 2)])
def test_odd_routes_rank_in_the_top_and_say_which_they_are(n, seed):
    tracks = from_frame(lanes(n, seed))
    ranked = ig.TrackDetector(routes=True).fit(tracks).rank(tracks)
    top = ranked.head(n // 20).set_index("id")
    assert all(top["reason"][i].startswith(kind) for i, kind in enumerate(PLANTED))
    assert top["is_anomaly"][[0, 1, 2]].all()
    assert ranked["is_anomaly"].mean() < 0.03 + 3 / n


def test_a_two_way_road_has_no_wrong_way():
    table = lanes().query("id > 2")
    table.loc[table.y.between(-30, -10) & (table.x < 230), "y"] += 20
    tracks = from_frame(table[table.x < 230])
    ranked = ig.TrackDetector(routes=True).fit(tracks).rank(tracks)
    assert ranked["wrong_way"].quantile(0.95) < 0.1


@pytest.mark.parametrize("kind", PLANTED)
def test_a_trip_planted_among_real_buses_ranks_first(data, kind):
    place = ["longitude", "latitude"]
    buses = pd.read_csv(data / "tracks" / "liverpool_bus.csv.gz", parse_dates=["timestamp"])
    trip = buses.query("trip_id == 1101").assign(trip_id=1).reset_index(drop=True)
    if kind == "wrong way":
        trip[place] = trip[place].to_numpy()[::-1]
    elif kind == "off the usual paths":
        trip["latitude"] += 0.005 * np.clip(1 - np.abs(trip.index - 90) / 30, 0, 1)
    else:
        trip = pd.concat(
            [trip[:91], trip[90:].assign(timestamp=trip.timestamp + timedelta(0, 600))]
        )
    tracks = from_frame(pd.concat([buses, trip]))
    first = ig.TrackDetector(routes=True).fit(tracks).rank(tracks).iloc[0]
    assert first["id"] == 1
    assert first["reason"].startswith(kind)
    assert " N, 2." in first["reason"]


@pytest.mark.parametrize("routes", [False, True])
def test_a_saved_model_treats_new_tracks_as_it_did_the_old(tmp_path, routes):
    old, new = from_frame(lanes()), from_frame(pl.from_pandas(lanes(50, 1).query("frame % 2 == 0")))
    forest = ig.IsolationForest(random_state=0)
    model = ig.TrackDetector(forest, routes=routes, extended=True, max_gap=timedelta(0, 5))
    scores = model.fit_judge(old).scores
    model.save(tmp_path / "m.isg")
    loaded = ig.load(tmp_path / "m.isg")
    assert_array_equal(loaded.anomaly_score(old), scores)
    assert loaded.rank(new).equals(model.rank(new))
    assert type(loaded.detector) is ig.IsolationForest
    assert (loaded.step_, loaded.threshold_) == (1, model.threshold_)
    assert_allclose(loaded.anomaly_score(new.select([0])), loaded.anomaly_score(new)[0])
    with pytest.raises(ValueError, match="learned from tracks in 'x and y', and these are in 'deg"):
        loaded.rank(from_frame(lanes().eval("x = x / 10\ny = y / 10"), longitude="x", latitude="y"))


def test_contamination_is_a_share_of_the_final_scores():
    tracks = from_frame(lanes())
    model = ig.TrackDetector(ig.AutoDetector(contamination=0.1), routes=True).fit(tracks)
    assert model.is_anomaly(tracks).sum() == 10


@pytest.mark.parametrize("frame", [499, 500, 501, 505])
def test_a_jump_ranks_first_wherever_it_falls(frame):
    places = np.random.default_rng(0).normal(size=(1000, 2)).cumsum(0)
    places[frame:] += 30
    track = from_frame({"frame": range(1000), "x": places[:, 0], "y": places[:, 1]})
    model = ig.TrackDetector(window=10).fit(track)
    first = model.rank(track).iloc[0]
    assert first["start"] < frame <= first["end"]
    assert "units/frame" in first["reason"]
    assert model.anomaly_score(track).tolist() == [first["anomaly_score"]]
    lengths = track.stretches(10).features(extended=True)["length"]
    assert_allclose(lengths.sum(), track.features(extended=True)["length"])


def test_a_dart_ranks_first_when_times_are_in_seconds():
    steps = np.random.default_rng(0).normal(size=(200, 150, 2))
    steps[7, 40:46, 0] += [10, 10, 10, -10, -10, -10]
    x, y = steps.cumsum(1).reshape(-1, 2).T
    ids, frames = np.divmod(np.arange(len(x)), 150)
    tracks = from_frame({"id": ids, "time": frames / 30, "x": x, "y": y})
    assert tracks.features()["max_speed"].argmax() == 7
    assert ig.TrackDetector().fit(tracks).anomaly_score(tracks).argmax() == 7


@pytest.mark.filterwarnings("ignore")
def test_tracks_that_never_move_or_are_too_short():
    table = lanes(20)
    table.loc[table.id < 12, ["x", "y"]] = 5.0
    tracks = from_frame(table.query("id != 19 or frame < 3"))
    scores = ig.TrackDetector(routes=True).fit(tracks).anomaly_score(tracks)
    assert np.isnan(scores).tolist() == [False] * 19 + [True]
