"""ARIMADetector against statsmodels, and the faults that other libraries have."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from statsmodels.datasets import co2
from statsmodels.tsa.statespace.sarimax import SARIMAX

import isogrove as ig
from isogrove import _core


@pytest.mark.parametrize("order", [(1, 0, 0), (2, 0, 1), (0, 1, 1), (1, 1, 1), (1, 2, 0)])
def test_scores_are_the_standardised_errors_of_an_exact_kalman_filter(simulate, order):
    y = simulate("arma", 600)
    for _ in range(order[1]):
        y = y.cumsum()
    y[[100, 102, 300]] = y[200:220] = y[400:500:2] = np.nan
    detector = ig.ARIMADetector(order, threshold=1e9).fit(y)
    state = detector.stream_.state()
    detector.stream_ = _core.Stream.load(state | {"noise.rate": 0}, True)  # a fixed variance
    line = state["model.mean"] + state["model.drift"] * np.arange(600)
    trend = detector.centre_ + detector.scale_ * line
    params = [*detector.ar_, *detector.ma_, detector.sigma_**2]
    exact = SARIMAX(y - trend, order=order).filter(params).standardized_forecasts_error[0]
    assert_allclose(detector.anomaly_score(y)[30:], np.nan_to_num(abs(exact))[30:], 0.01, 0.1)


def test_a_season_is_the_seasonal_0_1_1_model():
    shocks = np.random.default_rng(0).normal(size=720)
    ma, ar = (np.convolve([1, -a], [1, *[0] * 11, -b]) for a, b in [(0.4, 0.68), (1, 1)])
    y = lfilter(ma, ar, shocks)
    exact = SARIMAX(y, order=(0, 1, 1), seasonal_order=(0, 1, 1, 12)).filter([-0.4, -0.68, 1])
    scores = ig.ARIMADetector((0, 1, 1), 12, threshold=1e9).fit(y).anomaly_score(y)
    assert np.abs(scores - abs(exact.standardized_forecasts_error[0]))[60:].mean() < 0.1


@pytest.mark.parametrize(
    ("kind", "order", "ar", "ma"),
    [
        ("white", (0, 0, 0), [], []),
        ("ar", (1, 0, 0), [0.9], []),
        ("arma", (2, 0, 1), [1.2, -0.5], [0.5]),
        ("walk", (0, 1, 0), [], []),
    ],
)
def test_the_true_model_is_found_in_spite_of_spikes(simulate, kind, order, ar, ma):
    y = simulate(kind, 3000)
    y[100::500] += 40
    detector = ig.ARIMADetector().fit(y)
    assert detector.order_ == order
    assert_allclose([*detector.ar_, *detector.ma_, detector.sigma_], [*ar, *ma, 1], atol=0.06)


@pytest.mark.parametrize("seed", range(4))
def test_a_twice_integrated_series(simulate, seed):
    y = (simulate("walk", 2000, seed) - 1000).cumsum()
    assert ig.ARIMADetector().fit(y[:600]).is_anomaly(y).mean() < 0.03


@pytest.mark.parametrize("order", [None, (0, 1, 0), (1, 1, 1), (1, 0, 0), (0, 2, 1)])
def test_start_up_points_score_zero(simulate, order):
    y = simulate("walk", 300)
    scores = ig.ARIMADetector(order).fit(y).anomaly_score(y)
    assert scores[0] == 0
    assert scores[:10].max() < 3


@pytest.mark.parametrize("kind", ["ar", "arma", "walk", "season", "season+walk"])
def test_one_spike_is_one_alarm(simulate, kind):
    y = simulate(kind, 1000)
    detector = ig.ARIMADetector(season="auto", false_alarm_rate=1e-5).fit(y[:600])
    y[800] += 12
    assert np.flatnonzero(detector.is_anomaly(y)).tolist() == [800]


@pytest.mark.parametrize("kind", ["white", "ar", "walk", "trend", "season", "season+walk"])
@pytest.mark.parametrize("shift", [15, -1e5, 1e12])
def test_a_level_shift_is_one_run_of_flags_and_then_the_new_level(simulate, kind, shift):
    y = simulate(kind, 3000)
    detector = ig.ARIMADetector(season="auto", false_alarm_rate=1e-6).fit(y[:600])
    y[800:] += shift
    y[2700] += 12
    *run, spike = np.flatnonzero(detector.is_anomaly(y)).tolist()
    assert len(run) >= 3
    assert (run, spike) == (list(range(800, 800 + len(run))), 2700)


def test_a_small_shift_is_learned_after_three_points(simulate):
    y = simulate("white", 900)
    detector = ig.ARIMADetector(threshold=4).fit(y[:600])
    y[800:803], y[803:] = 5, y[803:] + 5
    assert np.flatnonzero(detector.is_anomaly(y)).tolist() == [800, 801, 802]


def test_a_new_daily_peak_is_learned_after_three_cycles(simulate):
    y = simulate("season", 1200)
    detector = ig.ARIMADetector(season=24, false_alarm_rate=1e-5).fit(y[:600])
    y[800::24] += 15
    assert np.flatnonzero(detector.is_anomaly(y)).tolist() == [800, 824, 848]


def test_a_long_season(simulate):
    y = simulate("ar", 8000) + 30 * (np.arange(8000) % 1440 < 500)
    detector = ig.ARIMADetector(season=1440).fit(y[:6000])
    y[7000] += 9
    assert detector.anomaly_score(y).argmax() == 7000
    assert detector.is_anomaly(y).mean() < 0.02


def test_real_monthly_data_with_gaps():
    monthly = co2.load_pandas().data["co2"].resample("MS").mean().dropna()
    detector = ig.ARIMADetector(season="auto").fit(monthly[:300])
    monthly.iloc[400] += 2.5
    assert detector.season_ == 12
    assert detector.anomaly_score(monthly).argmax() == 400
    assert detector.is_anomaly(monthly).mean() < 0.04


@pytest.mark.parametrize("order", [(1, 1), "110", (1, 3, 0), (-1, 0, 0), (99, 0, 0), (9, 0, 9)])
def test_a_bad_order_is_named(simulate, order):
    with pytest.raises(ValueError, match="order"):
        ig.ARIMADetector(order).fit(simulate("ar", 40))


def test_several_columns_are_refused():
    with pytest.raises(ValueError, match=r"one column; got shape \(30, 2\)"):
        ig.ARIMADetector().fit(np.ones((30, 2)))
