"""The picture of a long series."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import dates

from isogrove import plot
from isogrove.series.findings import Findings

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:matplotlib|pyparsing")


def test_every_spike_among_millions_of_points_is_drawn(ax):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2_000_000)
    values[::97] = np.nan
    spikes = np.arange(1, 41) * 97 * 500 + 1
    values[spikes] = np.tile([30, -30], 20)
    assert plot.series(values, np.abs(values), threshold=10, ax=ax) is ax
    line, marks = ax.lines
    for drawn in (line, ax.figure.axes[1].lines[0]):
        assert len(drawn.get_xdata()) <= 8000
        assert set(spikes) <= set(drawn.get_xdata())
    assert np.array_equal(marks.get_data(), [spikes, values[spikes]])


def test_zooming_in_draws_every_point(ax):
    values = np.random.default_rng(0).normal(size=100_000)
    plot.series(values, values**2, ax=ax).set_xlim(500, 600)
    assert np.array_equal(ax.lines[0].get_ydata(), values[499:601])
    assert np.array_equal(ax.figure.axes[1].lines[0].get_ydata(), values[499:601] ** 2)


def test_gaps_hide_neither_a_lone_point_nor_a_flag(ax):
    plot.series([1, 2, None, 9, np.inf, 3, 4], flagged=[0, 0, 0, 0, 1, 0, 0], ax=ax)
    line, marks = ax.lines
    assert line.get_ydata()[line.get_markevery()].tolist() == [9]
    assert marks.get_xdata().tolist() == [4]
    assert ax.get_ylim()[0] > 0.5


def test_one_huge_score_leaves_the_threshold_in_sight(ax):
    plot.series([1, 2, 3], [0, 1e9, 1], threshold=4, ax=ax)
    band = ax.figure.axes[1]
    heights = (band.transData - band.transAxes).transform([[0, 4], [0, 1e9]])[:, 1]
    assert 0.01 < heights[0] < heights[1] <= 0.25


DAYS = [dt.datetime(2024, month, 1) for month in (3, 1, 2)]


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        [day.date() for day in DAYS],
        np.array(DAYS, dtype="datetime64[ns]"),
        np.array(DAYS, dtype="datetime64[M]"),
        pd.Series(DAYS),
        [day.strftime("%d %b %Y") for day in DAYS],
        pd.PeriodIndex(DAYS, freq="M"),
        pd.DatetimeIndex(DAYS, tz="UTC").tz_convert("Asia/Tokyo"),
        pl.Series(DAYS).dt.convert_time_zone("Asia/Tokyo"),
        pl.Series(DAYS).dt.date(),
    ],
    ids=type,
)
def test_dates_of_every_kind_are_put_in_order(ax, times):
    plot.series([3, 1, 2], flagged=[1, 0, 0], times=times, ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_data(), [dates.date2num(sorted(DAYS)), [1, 2, 3]])
    assert ax.lines[1].get_xydata().tolist() == [[dates.date2num(DAYS[0]), 3]]


def test_a_pandas_series_brings_its_name_and_its_local_times(ax):
    index = pd.date_range("2024-01-01 09:00", periods=5, freq="h", tz="Asia/Tokyo")
    plot.series(pd.Series(range(5), index, name="$ per $_^"), ax=ax)
    assert ax.get_ylabel() == "$ per $_^"
    assert ax.get_xticklabels()[0].get_text() == "09:00"


def test_a_real_series_with_repeated_stamps(ax, data):
    frame = pd.read_csv(data / "nab" / "ec2_network_in_5abac7.csv", parse_dates=[0])
    x, y = plot.series(frame["value"], times=frame["timestamp"], ax=ax).lines[0].get_data()
    assert (np.diff(x) >= 0).all()
    assert (y.min(), y.max()) == (frame["value"].min(), frame["value"].max())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scores": [1]}, "values has 2 and scores has 1"),
        ({"times": [1, 2, 3]}, "times has 3"),
        ({"times": ["noon", "night"]}, "'noon' is not a date"),
        ({"flagged": [1, -1]}, "flagged holds"),
        ({"threshold": 1}, "give scores"),
        ({"times": [np.nan, np.nan]}, "nothing to draw"),
    ],
)
def test_bad_input_is_refused(ax, options, message):
    with pytest.raises(ValueError, match=message):
        plot.series([1, 2], **options, ax=ax)


def test_each_sensor_gets_a_panel_with_its_band_and_episodes():
    values, flags = np.arange(20.0).reshape(10, 2), np.arange(10) == 4
    episodes = np.array([(4, 6, "b")], [("start_row", int), ("end_row", int), ("columns", object)])
    blame = np.tile([0.1, 0.9], (10, 1))
    facts = (1.0 * flags, flags, np.zeros(10, np.int8), np.ones((10, 2)), blame)
    ax = plot.sensors(Findings(values, values, *facts, ("a", "b"), episodes))
    first, second, scores = ax.figure.axes
    assert [panel.get_title("right") for panel in (first, second)] == ["a", "b"]
    assert second.lines[1].get_xydata().tolist() == [[4, 9]]
    band, shade = second.collections
    assert band.get_paths()[0].get_extents().intervaly.tolist() == [0, 20]
    assert shade.get_paths()[0].get_extents().intervalx == pytest.approx([4, 6], abs=0.01)
    assert shade.get_facecolor()[0, 3] > first.collections[1].get_facecolor()[0, 3]
    assert scores.lines[0].get_ydata().max() == 1
