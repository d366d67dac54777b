"""Time stamps: their forms, gaps, repeats and order."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("error")


def test_every_form_of_stamp_makes_a_gap_equal_to_missing_values(Detector, simulate):
    y = simulate("season", 500)
    y[200:211] = np.nan
    expected = Detector(season=24).fit(y).anomaly_score(y)
    kept = np.flatnonzero(~np.isnan(y))
    y, expected = y[kept], expected[kept]
    hours = pd.date_range("2024-03-20", periods=500, freq="h", tz="Europe/Paris")[kept]
    plain = hours.tz_convert(None)
    cases = [
        (pd.Series(y, index), None) for index in (hours, plain.to_period("h"), plain - plain[0])
    ]
    cases += [(pd.Series(y, hours.astype(str)), None), (pl.Series(y), pl.Series(hours))]
    cases += [(y, times) for times in (kept * 0.25, pd.Series(hours), list(hours.to_pydatetime()))]
    cases += [(y, pd.Series(plain).astype("timestamp[us][pyarrow]")), (y, plain.to_numpy("M8[s]"))]
    for values, times in cases:
        detector = Detector(season=24).fit(values, times=times)
        assert_allclose(detector.anomaly_score(values, times=times), expected)


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS", "YS", "W", "B"])
def test_calendar_dates_are_even_steps(Detector, simulate, frequency):
    y = simulate("season", 200)
    y[100:140] = np.nan
    series = pd.Series(y, pd.date_range("1850-01-01", periods=200, freq=frequency)).dropna()
    expected = Detector(season=24).fit(y).anomaly_score(y)[~np.isnan(y)]
    assert_allclose(Detector(season=24).fit(series).anomaly_score(series), expected)


def test_jitter_changes_nothing(Detector, simulate):
    y, rng = simulate("season", 500), np.random.default_rng(0)
    times = 60 * np.arange(500) + rng.uniform(-10, 10, 500)
    expected = Detector().fit(y).anomaly_score(y)
    assert_array_equal(Detector().fit(y, times=times).anomaly_score(y, times=times), expected)


def test_results_come_in_the_order_of_the_input(Detector, simulate):
    series = pd.Series(simulate("walk", 400), pd.date_range("2024", periods=400, freq="min"))
    series.iloc[300] += 20
    order = np.random.default_rng(0).permutation(400)
    expected = Detector().fit(series).inspect(series)
    found = Detector().fit(series.iloc[order]).inspect(series.iloc[order])
    for name in ("values", "expected", "anomaly_score", "is_anomaly"):
        assert_array_equal(getattr(found, name), getattr(expected, name)[order])
    assert found.reasons() == [expected.reasons()[at] for at in order]


def test_a_repeated_stamp_is_scored_and_does_not_move_the_season(Detector, simulate):
    times = np.sort(np.append(np.arange(800), [500] * 6))
    y = simulate("season", 800)[times]
    y[503] += 20
    flags = Detector(season=24).fit(y[:400], times=times[:400]).is_anomaly(y, times=times)
    assert flags[503]
    assert flags[530:].mean() < 0.04


def test_a_late_point_in_a_stream_counts_as_a_repeat(Detector, simulate):
    y = simulate("walk", 203)
    detector = Detector().fit(y[:200], times=np.arange(200))
    expected = detector.anomaly_score(y, times=[*range(200), 200, 200, 201])[200:]
    scores = [detector.update(v, times=t) for v, t in zip(y[200:], [200, 150, 201], strict=True)]
    assert_allclose(np.concatenate(scores), expected)


def test_a_walk_may_move_further_in_a_gap(Detector, simulate):
    y = simulate("walk", 700)
    y[600:] += 12
    detector = Detector().fit(y[:400], times=np.arange(400))
    gap = np.arange(700) + 200 * (np.arange(700) >= 600)
    assert detector.anomaly_score(y, times=gap)[600] < detector.anomaly_score(y)[600] - 1


def test_a_stray_stamp_far_away_costs_nothing(Detector, simulate):
    y, times = simulate("season", 600), np.append(np.arange(599), 1e30)
    detector = Detector(season="auto").fit(y, times=times)
    assert detector.season_ == 24
    assert detector.is_anomaly(y, times=times).mean() < 0.03


def test_arima_starts_up_again_past_its_longest_gap(simulate):
    detector = ig.ARIMADetector((0, 1, 0)).fit(simulate("walk", 300), times=np.arange(300))
    y = detector.centre_ + np.arange(3)
    within, past = (detector.inspect(y, times=[0, 1, 257 + k]) for k in (1, 2))
    assert within.anomaly_score[2] > 0
    assert past.anomaly_score[2] == 0
    assert np.isnan(past.expected[2])


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([1, 2], "2 stamps for 3 values"),
        ([1, np.nan, 3], "row 1 of column 'times': the stamp is missing"),
        (pd.to_datetime(["2024", None, "2025"]), "row 1 of column 'times': the stamp is missing"),
        (
            ["2024-01-01", "2024-01-02", "03/01/2024"],
            "row 2 of column 'times': '03/01/2024' may be",
        ),
        (["23:58", "23:59", "00:00"], "times of day have no order"),
        (pd.date_range("2024", periods=3), "are date-times, but those in training were numbers"),
    ],
)
def test_bad_stamps_are_named(simulate, times, message):
    detector = ig.SeriesDetector().fit(simulate("white", 50), times=np.arange(50))
    with pytest.raises(ValueError, match=message):
        detector.update([1, 2, 3], times=times)
