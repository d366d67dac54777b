"""Resampling and features, against the book's known answer and a slow reference."""

import warnings
from datetime import timedelta
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from isogrove.tracks import (
    EXTENDED_FEATURES,
    FEATURES,
    MAX_POINTS,
    DroppedTracksWarning,
    from_frame,
    simulate,
)

BOOK = {"t": [0, 1, 2, 3, 7], "x": [187, 183.5, 181.5, 176, 144.5], "y": [86, 85, 85, 85, 75.5]}
SPEEDS = [3.640055, 2, 5.5, *[8.225342] * 4]
ACCELERATIONS = [-1.640055, 3.5, 2.725342, 0, 0, 0]


def one(t, x, y=0.0):
    return from_frame({"t": t, "x": x, "y": y})


def statistics(values):
    deviation = np.std(values, ddof=1) if len(values) > 1 else 0
    return [np.mean(values), deviation, np.min(values), np.max(values)]


def reference_pieces(track, step, max_gap):
    """Fill one track the plain way. Exact fractions decide what is on the grid."""
    track = track.dropna().groupby("t")[["x", "y"]].mean()
    times = [Fraction(str(t)) for t in track.index]
    cuts = np.flatnonzero(np.diff(times) > Fraction(str(max_gap))) + 1 if max_gap else []
    for rows in np.split(np.arange(len(track)), cuts):
        piece = track.iloc[rows]
        steps = (times[rows[-1]] - times[rows[0]]) // Fraction(str(step))
        grid = [float(times[rows[0]] + k * Fraction(str(step))) for k in range(steps + 1)]
        yield np.array([grid, *(np.interp(grid, piece.index, piece[c]) for c in "xy")])


def reference_features(pieces, step):
    moves = [np.diff(x + 1j * y) for _, x, y in pieces]
    speed = np.abs(np.concatenate(moves)) / step
    acceleration = np.concatenate([np.diff(np.abs(m)) for m in moves]) / step**2
    if len(acceleration) == 0:
        return None
    headings = [m[np.abs(m) > 1e-9] for m in moves]
    turns = np.concatenate([np.abs(np.angle(h[1:] / h[:-1])) for h in headings])
    mean, deviation, _, high = statistics(turns if len(turns) else [0])
    length = speed.sum() * step
    straightness = sum(abs(m.sum()) for m in moves) / length if length else 0
    extended = [mean, deviation, high, straightness, length, len(speed) * step]
    return statistics(speed) + statistics(acceleration) + extended


def messy_table(rng, tick):
    """Short and long tracks with gaps, pauses, repeats and holes, shuffled."""
    parts = []
    for name in range(25):
        n = rng.integers(1, 25)
        ticks = np.cumsum(rng.choice([0, 1, 1, 1, 1, 2, 3, 9], n)) + rng.integers(-50, 50)
        x, y = np.cumsum(rng.normal(size=(2, n)) * (rng.random(n) > 0.2), axis=1)
        x[rng.random(n) < 0.05] = np.nan
        parts.append(pd.DataFrame({"id": name, "t": np.round(ticks * tick, 6), "x": x, "y": y}))
    return pd.concat(parts).sample(frac=1, random_state=0)


def test_the_books_known_answer():
    tracks = from_frame(BOOK)
    points = tracks.resample().to_frame(derivatives=True)
    assert points["time"].tolist() == list(range(8))
    assert_allclose(points["speed"], [np.nan, *SPEEDS], atol=1e-6)
    assert_allclose(points["acceleration"], [np.nan, np.nan, *ACCELERATIONS], atol=1e-6)
    features = tracks.features(min_points=5)
    assert list(features) == ["id", *FEATURES]
    assert_allclose(features.iloc[0, 1:], statistics(SPEEDS) + statistics(ACCELERATIONS), atol=1e-6)


@pytest.mark.filterwarnings("ignore::isogrove.tracks.DroppedTracksWarning")
@pytest.mark.parametrize("max_gap", [None, 2])
@pytest.mark.parametrize(
    ("tick", "step"), [(1, 1), (1, 2), (1, 0.3), (0.1, 0.1), (0.37, 1), (1, 7)]
)
def test_against_the_slow_reference(tick, step, max_gap):
    max_gap = max_gap and max_gap * tick
    table = messy_table(np.random.default_rng(int(100 * tick + 10 * step)), tick)
    groups = table.dropna().groupby("id")
    pieces = {name: list(reference_pieces(track, step, max_gap)) for name, track in groups}
    expected = {name: reference_features(parts, step) for name, parts in pieces.items()}
    expected = {name: row for name, row in expected.items() if row}

    tracks = from_frame(table)
    filled = tracks.resample(step, max_gap)
    points = np.concatenate([piece for parts in pieces.values() for piece in parts], axis=1)
    assert_allclose(filled.to_frame()[["time", "x", "y"]].T, points, atol=1e-10)
    for features in (tracks.features(1, step, max_gap, True), filled.features(1, step, None, True)):
        assert list(features) == ["id", *FEATURES, *EXTENDED_FEATURES]
        assert features["id"].tolist() == list(expected)
        assert_allclose(
            features.iloc[:, 1:], np.reshape(list(expected.values()), (-1, 14)), atol=1e-8
        )
    assert set(tracks.dropped(1, step, max_gap)) == set(pieces) - set(expected)


@pytest.mark.parametrize(
    ("name", "time", "step"), [("aquarium_fish", "frame", 1), ("ant_3542", "Time", 0.02)]
)
def test_real_tracks_against_the_slow_reference(data, name, time, step):
    table = pd.read_csv(data / "tracks" / f"{name}.csv").rename(
        columns={"TrackId": "id", time: "t"}
    )
    table = table[table["id"] < 20][["id", "t", "x", "y"]]
    expected = [
        reference_features(list(reference_pieces(track, step, None)), step)
        for _, track in table.groupby("id")
    ]
    features = from_frame(table).features(step="auto", extended=True)
    assert_allclose(features.iloc[:, 1:], expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("step", [1, 0.7])
def test_a_tracks_features_do_not_depend_on_the_others(step):
    tracks = simulate(3000, 50, random_state=0)  # several blocks
    every = tracks.features(step=step, extended=True).set_index("id")
    ids = [3050, 1, 1234, 990]
    some = tracks.select(ids).features(step=step, extended=True).set_index("id")
    pd.testing.assert_frame_equal(some, every.loc[ids], check_exact=True)


def test_repeated_times_are_averaged():
    tracks = one([0, 1, 1, 2], [0, 1, 3, 4])
    assert tracks.features(min_points=3).iloc[0, 1:].tolist() == [2, 0, 2, 2, 0, 0, 0, 0]
    assert "averaged 1 row" in repr(tracks)


@pytest.mark.parametrize("step", [1, 0.3])
def test_a_straight_walk_with_a_pause_has_no_turns(step):
    along = np.array([0, 1, 2, 2, 2, 2, 3, 4, 5, 6]) * 0.1
    row = one(range(10), 500 - along, 300 + 2 * along).features(step=step, extended=True).iloc[0]
    assert row["max_turn"] < 1e-9
    assert row["straightness"] == pytest.approx(1)


def test_a_turn_made_during_a_pause_counts():
    tracks = one(range(5), [0, 1, 1, 1, 1], [0, 0, 0, 0, 1])
    assert tracks.features(5, extended=True)["max_turn"][0] == pytest.approx(np.pi / 2)


def test_an_animal_that_never_moves():
    assert one(range(10), 3.3).features(extended=True).iloc[0, 1:].tolist() == [0] * 13 + [9]


def test_a_last_point_off_the_grid_is_dropped():
    assert one([5, 6, 7.9], [0, 1, 2]).resample().to_frame()["time"].tolist() == [5, 6, 7]


@pytest.mark.parametrize("start", [0, 1.7e9])
def test_rounding_in_the_times_loses_no_point(start):
    for n in range(3, 40):
        tracks = one(start + np.arange(n) / 10, np.arange(n) ** 2)
        assert_array_equal(tracks.resample(0.1, max_gap=0.1).to_frame()["x"], np.arange(n) ** 2)


@pytest.mark.parametrize("start", [0, 1.7e9])
@pytest.mark.parametrize("rate", [25, 30])
def test_the_usual_step_is_the_frame_rate(start, rate):
    frames = np.delete(np.arange(500), [7, 8, 100])
    tracks = one(start + frames / rate, frames)
    assert tracks.features(step="auto")["mean_speed"][0] == pytest.approx(rate, rel=1e-5)
    assert len(tracks.resample("auto").to_frame()) == 500


def test_dropped_tracks_are_counted_and_named():
    times = [*range(10), *range(0, 90, 10), *np.arange(10) / 10]
    ids = ["long"] * 10 + ["sparse"] * 9 + ["brief"] * 10
    tracks = from_frame({"id": ids, "t": times, "x": times, "y": 0})
    with pytest.warns(
        DroppedTracksWarning, match="2 of 3 tracks: 1 with fewer than 10.*; 1 with no"
    ):
        assert tracks.features()["id"].tolist() == ["long"]
    assert list(tracks.dropped()) == ["sparse", "brief"]
    assert "fewer" in tracks.resample().dropped()["sparse"], "filled points were not observed"
    with pytest.warns(DroppedTracksWarning):
        assert tracks.features(min_points=11).shape == (0, 9)


def test_nothing_warns_when_nothing_is_dropped():
    with warnings.catch_warnings(action="error"):
        assert len(simulate(50, 5, missing=0.9, random_state=1).features(extended=True)) == 55


@pytest.mark.parametrize("method", ["resample", "features"])
@pytest.mark.parametrize(("end", "step"), [(MAX_POINTS, 1), (1e90, 1), (1e9, 1e-300)])
def test_a_grid_past_the_limit_is_refused(method, end, step):
    with pytest.raises(ValueError, match=r"track 1 \(times 0 to .*limit is 50,000,000"):
        getattr(one([0, 1, end], [0, 1, 2]), method)(step=step)


def test_the_limit_counts_all_tracks_but_features_need_no_grid():
    n = 1000
    table = {"id": np.repeat(range(n), 3), "t": [0, 1e7, 2e7] * n, "x": [0, 1e7, 4e7] * n, "y": 0}
    tracks = from_frame(table)
    with pytest.raises(ValueError, match="would add 19,999,998,000 points"):
        tracks.resample(1)
    assert len(tracks.resample(1, max_gap=10).to_frame()) == 3 * n
    assert_allclose(
        tracks.features(3, 1)[["mean_speed", "sd_speed", "max_acceleration"]], [[2, 1, 2]] * n
    )


@pytest.mark.parametrize("name", ["step", "max_gap", "min_points"])
@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf, "fast", timedelta(0)])
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        from_frame(BOOK).features(**{name: value})


def test_pandas_rows_are_numbered_from_zero():
    tracks = simulate(9, 0, random_state=0)
    with pytest.warns(DroppedTracksWarning):
        features = tracks.features(min_points=35)
    for frame in (features, tracks.to_frame()):
        assert frame.index.tolist() == list(range(len(frame)))


def test_select_names_an_unknown_id():
    with pytest.raises(ValueError, match="no track has the id 9; the ids are 1, 2, 3"):
        simulate(3, 0).select([1, 9])


def test_simulated_fish_are_repeatable_and_mostly_separable():
    from sklearn.metrics import roc_auc_score

    features = simulate(300, 40, random_state=3).features()
    pd.testing.assert_frame_equal(features, simulate(300, 40, random_state=3).features())
    assert not features.equals(simulate(300, 40, random_state=4).features())
    assert features["label"].value_counts().to_dict() == {"normal": 300, "abnormal": 40}
    assert 0.8 < roc_auc_score(features["label"] == "abnormal", features["max_speed"]) < 1
