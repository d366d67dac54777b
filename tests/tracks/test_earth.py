"""Longitude and latitude, against pyproj's geodesics."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pyproj import Geod

from isogrove import plot
from isogrove.tracks import from_frame, read

WGS84 = Geod(ellps="WGS84")
START = pd.Timestamp("2024-03-31 23:55")


def boats(longitude=5.0, latitude=60.0, headings=(0, 45, 90, 270)):
    """Each makes 5 m/s, with a fix a minute."""
    rows = [
        (
            name,
            START + pd.Timedelta(minutes=i),
            *WGS84.fwd(longitude, latitude, heading, 300 * i)[:2],
        )
        for name, heading in enumerate(headings)
        for i in range(12)
    ]
    return pd.DataFrame(rows, columns=["id", "time", "lon", "lat"])


@pytest.mark.parametrize("place", [(5, 60), (179.99, -17), (-179.99, 52), (30, 89.99), (0, 0)])
def test_boats_at_one_speed_are_equal_in_metres_a_second(place):
    tracks = from_frame(boats(*place))
    features = tracks.features(extended=True)
    assert_allclose(features[["min_speed", "max_speed"]], 5, rtol=1e-6)
    assert_allclose(features[["length", "duration"]], [[3300, 660]] * 4, rtol=1e-6)
    assert_allclose(features["max_turn"], 0, atol=1e-3)
    points = tracks.to_frame().query("id == 2")
    assert_allclose(np.hypot(np.diff(points.x), np.diff(points.y)), 300, rtol=1e-4)


@pytest.mark.parametrize(
    "header",
    [
        "MMSI,BaseDateTime,LON,LAT",
        "MMSI,# Timestamp,Longitude,Latitude",
        "individual-local-identifier,timestamp,location-long,location-lat",
        "trip_id,recorded_at_time,lng,lat",
    ],
)
def test_exports_are_read_by_name(tmp_path, header):
    boats().set_axis(header.split(","), axis=1).to_csv(tmp_path / "t.csv", index=False)
    assert_allclose(read(tmp_path / "t.csv").features()["mean_speed"], [5] * 4, rtol=1e-6)


def test_other_spellings_of_time_and_place():
    table = boats()
    unix = (table.time - pd.Timestamp(0)).dt.total_seconds()
    split = {"date": table.time.dt.strftime("%Y-%m-%d"), "time": table.time.dt.strftime("%H:%M:%S")}
    for tracks in (
        from_frame(table.assign(time=unix)),
        from_frame(table.assign(time=unix * 1000)),
        from_frame(table.assign(**split)),
        from_frame(table, x="lon", y="lat"),
        from_frame(table.rename(columns={"lon": "a", "lat": "b"}), longitude="a", latitude="b"),
    ):
        assert_allclose(tracks.features()["max_speed"], [5] * 4, rtol=1e-6)


def test_a_spreadsheets_days_are_not_taken_for_seconds():
    table = boats().assign(time=45382 + np.tile(np.arange(12), 4) / 1440)
    with pytest.raises(ValueError, match=r"as in 'time \(days\)'"):
        from_frame(table)
    features = from_frame(table.rename(columns={"time": "time (days)"})).features()
    assert_allclose(features["mean_speed"], 5, rtol=1e-6)


def test_a_lost_fix_is_missing_and_other_wild_degrees_are_refused():
    table = boats()
    table.loc[[0, 20], ["lon", "lat"]] = [[0, 0], [181, 91]]
    assert from_frame(table).observed.tolist() == [11, 11, 12, 12]
    table.loc[3, "lat"] = 120
    with pytest.raises(ValueError, match="row 3 of column 'lat': 120 is not in degrees"):
        from_frame(table)


def test_a_map_is_north_up_and_whole_across_the_date_line():
    ax = plot.tracks(from_frame(boats(179.99)), [1, 2, 3, 4], ax=Figure().add_subplot())
    assert not ax.yaxis_inverted()
    assert ax.dataLim.width < 0.2
    assert ax.get_aspect() == pytest.approx(2, rel=0.01)


def test_real_exports(data):
    rows = pd.read_csv(data / "tracks" / "liverpool_bus.csv.gz").sort_values("timestamp")
    lengths = [WGS84.line_length(t.longitude, t.latitude) for _, t in rows.groupby("trip_id")]
    buses = read(data / "tracks" / "liverpool_bus.csv.gz")
    assert_allclose(buses.features(step=1, extended=True)["length"], lengths, rtol=1e-6)
    birds = read(data / "tracks" / "movebank_oystercatchers.csv.gz")
    assert (birds.ids.tolist(), birds.observed.sum()) == ([5515867, 5515879], 5263 - 4)
    assert birds.features()["max_speed"].max() < 20
