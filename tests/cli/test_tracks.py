from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isogrove as ig


@pytest.fixture
def walks():
    """Simulated walks, of which "w4" is much the fastest."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        [
            (f"w{i}", frame, *place)
            for i in range(40)
            for frame, place in enumerate(rng.normal(0, 1 + 19 * (i == 4), (30, 2)).cumsum(0))
        ],
        columns=["id", "frame", "x", "y"],
    )
    table.to_csv("walks.csv", index=False)
    return table


def test_tracks_are_ranked_by_the_librarys_features(cli, walks):
    rows = cli("tracks walks.csv --report r.html").rows
    features = ig.tracks.read("walks.csv").features().set_index("id")
    np.testing.assert_allclose(rows[list(features)], features.loc[rows.id])
    assert rows.anomaly_score.is_monotonic_decreasing
    assert (rows.id[0], rows.is_anomaly[0]) == ("w4", True)
    assert "speed" in rows.reason[0] or "acceleration" in rows.reason[0]
    assert 'sandbox="allow-scripts"' in Path("r.html").read_text()


def test_the_report_of_many_tracks_stays_small(cli):
    places = np.random.default_rng(0).normal(size=(5000, 30, 2)).cumsum(1).reshape(-1, 2)
    ids, frames = np.divmod(np.arange(len(places)), 30)
    pd.DataFrame(places, columns=["x", "y"]).assign(id=ids, frame=frames).to_parquet("t.parquet")
    cli("tracks t.parquet -m forest -o o.csv --report r.html")
    assert Path("r.html").stat().st_size < 3_000_000


def test_a_lone_track_is_ranked_in_stretches(cli):
    steps = np.random.default_rng(0).normal(size=(605, 2))
    steps[302:308] *= 40
    pd.DataFrame(steps.cumsum(0), columns=["x", "y"]).to_csv("one.csv", index_label="frame")
    rows = cli("tracks one.csv --one-track --window 20").rows
    assert (len(rows), rows.start[0], rows.end[0], rows.end.max()) == (30, 300, 320, 604)


def test_advice_about_tracks_names_options(cli, refusal, walks):
    walks.rename(columns={"id": "who"}).to_csv("t.csv", index=False)
    assert "--id" in refusal("tracks t.csv")
    assert len(cli("tracks t.csv --id who").rows) == 40
    assert "--min-points" in refusal("tracks walks.csv --min-points 99")


@pytest.mark.parametrize(
    ("name", "ranked"),
    [("aquarium_fish.csv", 81), ("mot_tud_campus.txt", 7), ("deeplabcut_mouse.csv", 89)],
)
def test_real_trackers_files(cli, data, name, ranked):
    assert np.isfinite(cli(f"tracks {data / 'tracks' / name}").rows.anomaly_score).sum() == ranked


def test_python_gives_the_same_scores_for_the_same_file(cli, walks):
    stamps = pd.Timestamp("2024-03-30 23:59:50") + pd.to_timedelta(walks.pop("frame"), "s")
    walks = walks.assign(time=stamps.dt.strftime("%d/%m/%Y %H:%M:%S+09:00")).round(2)
    walks.loc[5, "x"] = None
    walks.to_csv("t.csv", index=False, sep=";", decimal=",", na_rep="NA")
    rows = cli("tracks t.csv -m forest --seed 1").rows.sort_values("id")
    for tracks in (ig.tracks.read("t.csv"), ig.tracks.from_frame(pd.read_csv("t.csv", sep=";"))):
        X = tracks.features().drop(columns="id")
        scores = ig.IsolationForest(random_state=1).fit(X).anomaly_score(X)
        np.testing.assert_allclose(rows.anomaly_score, scores, rtol=1e-4)


def test_routes_glitches_and_a_saved_model_agree_with_python(cli, refusal, walks):
    walks.loc[15, "x"] += 500
    walks.to_csv("t.csv", index=False)
    run = cli("tracks t.csv --routes --save m.isg --glitches g.csv -o o.csv --report r.html")
    assert "Tracker glitches" in run.out
    assert "Tracker glitches" in Path("r.html").read_text()
    assert pd.read_csv("g.csv")[["id", "time"]].to_numpy().tolist() == [["w0", 15]]
    tracks = ig.tracks.read("t.csv")
    expected = ig.TrackDetector(routes=True).fit(tracks).rank(tracks)
    for rows in (pd.read_csv("o.csv"), cli("tracks t.csv --model m.isg").rows):
        pd.testing.assert_frame_equal(rows, expected, check_dtype=False)
    assert cli("tracks t.csv --no-clean").rows.id[0] == "w0"
    assert "--step does not go with --model" in refusal("tracks t.csv --model m.isg --step 2")
    assert "isogrove tracks --model" in refusal("score m.isg t.csv")
