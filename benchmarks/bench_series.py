"""The live series detectors beside River and statsmodels."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from river import anomaly, time_series
from scipy.signal import lfilter
from series_accuracy import river_trees
from statsmodels.tsa.statespace import kalman_filter as kf
from statsmodels.tsa.statespace.sarimax import SARIMAX

import isogrove as ig

ORDER, SEASON = (1, 1, 1), 24
FORMS = {
    "array": np.asarray,
    "pandas": lambda y: pd.Series(y, pd.date_range("2024", periods=len(y), freq="min")),
    "Polars": pl.Series,
}


def simulated(n, season=None):
    """An ARIMA(1, 1, 1) series, with a sine wave on it if it has a season."""
    y = lfilter([1, 0.3], [1, -0.5], np.random.default_rng(0).normal(size=n)).cumsum()
    return y + 20 * np.sin(2 * np.pi * np.arange(n) / season) if season else y


def river_forecast():
    """A function that scores a value and then learns it."""
    model = anomaly.PredictiveAnomalyDetection(time_series.SNARIMAX(*ORDER))
    return lambda value: (model.score_one(None, value), model.learn_one(None, value))[0]


def river_peers(train, y):
    return {
        "River forecast": lambda: list(map(river_forecast(), y.tolist())),
        "River trees": lambda: list(map(river_trees(train), y.tolist())),
    }


def statsmodels_model(y, season):
    return SARIMAX(y, order=ORDER, seasonal_order=(0, 1, 1, season) if season else (0, 0, 0, 0))


def statsmodels_errors(y, season, params):
    """The filter alone, keeping nothing but what the standardised errors need."""
    spare = kf.MEMORY_NO_SMOOTHING | kf.MEMORY_NO_PREDICTED | kf.MEMORY_NO_FILTERED
    found = statsmodels_model(y, season).filter(params, return_ssm=True, conserve_memory=spare)
    return found.standardized_forecasts_error


@pytest.mark.parametrize("n", [100, 20_000])
@pytest.mark.parametrize(("form", "season"), [*((form, None) for form in FORMS), ("array", SEASON)])
@pytest.mark.parametrize("method", ["SeriesDetector", "ARIMADetector"])
def test_score(race, method, form, season, n):
    y, train = simulated(n, season), simulated(2000, season)
    if method == "SeriesDetector":
        detector, peers = ig.SeriesDetector(season=season), river_peers(train, y)
    else:
        detector, params = ig.ARIMADetector(ORDER, season), [0.5, 0.3, *[-0.9] * bool(season), 1]
        peers = {"statsmodels": lambda: statsmodels_errors(y, season, params)}
    detector.fit(FORMS[form](train))
    given = FORMS[form](y)
    case = f"score {n:,}, {form}, season {season}"
    race(f"{method}, a batch", case, lambda: detector.anomaly_score(given), peers, target=2)


@pytest.mark.parametrize(("n", "season"), [(100, None), (20_000, None), (500, SEASON)])
def test_fit_arima(race, n, season):
    y = simulated(n, season)
    peers = {"statsmodels": lambda: statsmodels_model(y, season).fit(disp=0, return_params=True)}
    case = f"fit {n:,}, season {season}"
    ours = ig.ARIMADetector(ORDER, season)
    race("ARIMADetector, fitting", case, lambda: ours.fit(y), peers, target=2)


@pytest.mark.parametrize(("season", "stamped"), [(None, False), (SEASON, False), (None, True)])
@pytest.mark.parametrize("Detector", [ig.SeriesDetector, ig.ARIMADetector])
def test_update(race, Detector, season, stamped):
    """Each call takes the next 1,000 points, one at a time, so ms a call is µs a point."""
    y = simulated(400_000, season)
    stamps = np.arange(len(y)).astype("M8[m]")
    detector = Detector(season=season).fit(y[:6000], times=stamps[:6000])
    times = stamps[6000:] if stamped else itertools.repeat(None)
    points = itertools.cycle(list(zip(y[6000:].tolist(), times, strict=False)))

    def thousand(take):
        values = itertools.cycle(y.tolist())
        return lambda: list(map(take, itertools.islice(values, 1000)))

    race(
        f"{Detector.__name__}, point by point",
        f"1,000 updates, season {season}{', stamps' * stamped}",
        lambda: [detector.update(v, times=t) for v, t in itertools.islice(points, 1000)],
        {"River forecast": thousand(river_forecast()), "River trees": thousand(river_trees(y))},
        target=2,
    )


def test_sensors(race):
    """Eight sensors that follow one load."""
    noise = np.random.default_rng(1).normal(size=(4000, 8))
    y = simulated(4000)[:, None] + noise
    limits = dict(enumerate(zip(y.min(axis=0), y.max(axis=0), strict=True)))
    rows = [dict(enumerate(row)) for row in y.tolist()]

    def trees():
        model = anomaly.HalfSpaceTrees(seed=0, limits=limits)
        return [(model.score_one(row), model.learn_one(row))[0] for row in rows]

    race(
        "SeriesDetector, a batch",
        "fit 1,000 and score 4,000 rows of 8 sensors",
        lambda: ig.SeriesDetector().fit(y[:1000]).anomaly_score(y),
        {"River trees": trees},
        target=2,
    )


def test_a_million_points(race):
    y = simulated(1_000_000)
    detector = ig.SeriesDetector().fit(y[:2000])
    race("SeriesDetector, a batch", "1,000,000", lambda: detector.anomaly_score(y), seconds=1)
