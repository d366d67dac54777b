"""Track features from a long table, beside group-bys that compute the same numbers."""

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from isogrove import TrackDetector
from isogrove.tracks import FEATURES, from_frame, read

POINTS = 30


def long_table(n_tracks, layout="sorted"):
    """Random walks, in which one step in ten skips a frame or two."""
    rng = np.random.default_rng(0)
    shape = (n_tracks, POINTS)
    gaps = rng.choice([1, 2, 3], shape, p=[0.9, 0.05, 0.05])
    table = pd.DataFrame(
        {
            "id": np.repeat(np.arange(n_tracks), POINTS),
            "t": (gaps.cumsum(1) + rng.integers(0, 10_000, (n_tracks, 1))).ravel(),
            "x": rng.normal(size=shape).cumsum(1).ravel(),
            "y": rng.normal(size=shape).cumsum(1).ravel(),
        }
    )
    if layout == "text ids":
        table["id"] = np.repeat([f"fish{i:07}" for i in range(n_tracks)], POINTS)
    if layout == "off grid":
        table["t"] += rng.uniform(0, 0.5, len(table))
    if layout == "by frame":
        table = table.sort_values("t", ignore_index=True)
    if layout == "shuffled":
        table = table.sample(frac=1, random_state=0, ignore_index=True)
    return table


def pandas_apply(table):
    """The usual way: NumPy on each group."""

    def describe(track):
        t, x, y = track.to_numpy().T
        grid = t[0] + np.arange(int(t[-1] - t[0]) + 1)
        speed = np.hypot(np.diff(np.interp(grid, t, x)), np.diff(np.interp(grid, t, y)))
        return [
            s for v in (speed, np.diff(speed)) for s in (v.mean(), v.std(ddof=1), v.min(), v.max())
        ]

    rows = table.sort_values(["id", "t"]).groupby("id")[["t", "x", "y"]].apply(describe)
    return pd.DataFrame(rows.tolist(), columns=FEATURES)


def pandas_columns(table):
    """No Python for each group; right only for whole-numbered times."""
    table = table.sort_values(["id", "t"], ignore_index=True)
    moves = table.groupby("id")[["t", "x", "y"]].diff().dropna()
    moves = (
        pd.DataFrame({"id": table["id"], "speed": np.hypot(moves.x, moves.y) / moves.t})
        .dropna()
        .loc[moves.index.repeat(moves.t)]
    )
    moves["acceleration"] = moves.groupby("id")["speed"].diff()
    return moves.groupby("id").agg(["mean", "std", "min", "max"]).set_axis(FEATURES, axis=1)


def polars_columns(table):
    """The same in Polars, which uses every core."""
    t, x, y = (pl.col(name).diff() for name in "txy")
    same = pl.col("id") == pl.col("id").shift()
    speed = pl.col("speed")
    both = (speed, pl.col("acceleration"))
    summary = [s for v in both for s in (v.mean(), v.std(), v.min(), v.max())]
    return (
        table.lazy()
        .sort("id", "t")
        .select("id", speed=(x**2 + y**2).sqrt() / t, steps=t, same=same)
        .filter("same")
        .select("id", speed.repeat_by("steps"))
        .explode("speed")
        .with_columns(acceleration=pl.when(same).then(speed.diff()))
        .group_by("id", maintain_order=True)
        .agg(**dict(zip(FEATURES, summary, strict=True)))
        .collect()
    )


def ours(frame):
    return from_frame(frame, id="id", time="t", x="x", y="y").features(step=1)


def contest(race, peer, n_tracks, layout, target):
    convert = pl.from_pandas if peer is polars_columns else pd.DataFrame
    sample, frame = convert(long_table(50, layout)), convert(long_table(n_tracks, layout))
    mine, theirs = (nw.from_native(f(sample)).select(FEATURES).to_numpy() for f in (ours, peer))
    assert_allclose(mine, theirs, atol=1e-9)
    case = f"{n_tracks:,} tracks, {layout}"
    race(
        "Tracks, beside `apply`" if peer is pandas_apply else "Tracks, beside expressions",
        case,
        lambda: ours(frame),
        {"Polars" if peer is polars_columns else "pandas": lambda: peer(frame)},
        target=target,
    )


@pytest.mark.parametrize(
    ("n_tracks", "layout"),
    [
        pytest.param(100_000, "sorted", marks=pytest.mark.large),
        *[(10_000, layout) for layout in ("sorted", "shuffled", "off grid")],
    ],
)
def test_beside_groupby_apply(race, n_tracks, layout):
    contest(race, pandas_apply, n_tracks, layout, target=20)


@pytest.mark.parametrize("peer", [pandas_columns, polars_columns])
@pytest.mark.parametrize(
    ("n_tracks", "layout"),
    [(3, "sorted"), (10_000, "sorted"), pytest.param(333_333, "sorted", marks=pytest.mark.large)]
    + [(30_000, layout) for layout in ("by frame", "shuffled", "text ids")],
)
def test_beside_column_expressions(race, peer, n_tracks, layout):
    contest(race, peer, n_tracks, layout, target=2)


@pytest.mark.parametrize("n_tracks", [pytest.param(100, marks=pytest.mark.large), 100_000])
def test_routes_in_degrees(race, n_tracks):
    """From a frame of longitudes and latitudes to scores. No peer judges routes."""
    table = long_table(n_tracks)
    along = np.tile(np.arange(POINTS), n_tracks)
    table["lon"] = (table.pop("x") + 20 * along) / 1e4
    table["lat"] = 50 + (table.pop("y") + 100 * (table["id"] % 8)) / 1e4
    detector = TrackDetector(routes=True)
    ours = lambda: detector.fit_judge(from_frame(table))  # noqa: E731
    race("Routes in degrees", f"{n_tracks:,} tracks", ours, seconds=10)


def test_from_a_file(race, tmp_path):
    path = tmp_path / "tracks.csv"
    pl.from_pandas(long_table(100_000)).write_csv(path)
    peers = {"pandas": lambda: pandas_columns(pd.read_csv(path))}
    peers["Polars"] = lambda: polars_columns(pl.read_csv(path))
    race(
        "Tracks from a file",
        "100,000 tracks, CSV file",
        lambda: read(path).features(),
        peers,
        target=2,
    )
