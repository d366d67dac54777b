"""The series detectors: labelled windows found in the NAB series, and speed beside peers."""

import itertools
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from river import anomaly, time_series
from scipy.signal import lfilter
from statsmodels.tsa.statespace import kalman_filter as kf
from statsmodels.tsa.statespace.sarimax import SARIMAX

import isogrove as ig

TRAIN_SHARE, MASK = 0.15, 50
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


def river_trees(train):
    model = anomaly.HalfSpaceTrees(seed=0, limits={"y": (train.min(), train.max())})
    return lambda value: (model.score_one({"y": value}), model.learn_one({"y": value}))[0]


def river_peers(train, y):
    return {
        "river forecast": lambda: list(map(river_forecast(), y.tolist())),
        "river trees": lambda: list(map(river_trees(train), y.tolist())),
    }


def beyond_extremes(y):
    before = np.append(y[0], y[:-1])
    low, high = np.minimum.accumulate(before), np.maximum.accumulate(before)
    return np.maximum(low - y, y - high) / np.where(high > low, high - low, 1)


@pytest.fixture(scope="module")
def nab(data):
    """Each series, the length of its training part, and a mask for each labelled window."""
    found = []
    for name, spans in json.loads((data / "nab" / "windows.json").read_text()).items():
        y = pd.read_csv(data / "nab" / name, index_col=0, parse_dates=True)["value"]
        windows = [(y.index >= start) & (y.index <= end) for start, end in spans]
        found.append((y, int(TRAIN_SHARE * len(y)), windows))
    return found


def windows_hit(scores, train, windows):
    scores, alarms = np.array(scores, float), []
    scores[:train] = -np.inf
    for _ in range(2 * len(windows)):
        alarms.append(scores.argmax())
        scores[max(alarms[-1] - MASK, 0) : alarms[-1] + MASK + 1] = -np.inf
    return sum(window[alarms].any() for window in windows)


def test_nab_windows(nab, capsys):
    def ours(Detector, form):
        return lambda y, n: Detector().fit(form(y)[:n]).anomaly_score(form(y))

    methods = {
        "SeriesDetector, values alone": ours(ig.SeriesDetector, np.asarray),
        "SeriesDetector, with stamps": ours(ig.SeriesDetector, pd.Series),
        "ARIMADetector, with stamps": ours(ig.ARIMADetector, pd.Series),
        "beyond the running extremes": lambda y, n: beyond_extremes(y.to_numpy()),
        "river trees": lambda y, n: river_peers(y[:n], y)["river trees"](),
    }
    hits = {
        name: sum(windows_hit(score(y, n), n, windows) for y, n, windows in nab)
        for name, score in methods.items()
    }
    with capsys.disabled():
        print(f"\nOf {sum(len(windows) for *_, windows in nab)} windows:")
        print(*(f"{count:4}  {name}" for name, count in hits.items()), sep="\n")
    assert min(hits["SeriesDetector, values alone"], hits["SeriesDetector, with stamps"]) >= 36


@pytest.mark.parametrize("Detector", [ig.SeriesDetector, ig.ARIMADetector])
def test_nab_default_threshold(nab, Detector, capsys):
    rates, hits = [], 0
    for y, n, windows in nab:
        flags = Detector().fit(y[:n]).is_anomaly(y)[n:]
        rates.append(flags[~np.any(windows, axis=0)[n:]].mean())
        hits += sum(flags[window[n:]].any() for window in windows)
    with capsys.disabled():
        print(
            f"\n{Detector.__name__} flags {hits} windows, and outside them a median of "
            f"{np.median(rates):.1%} of a series' points, at most {max(rates):.1%}"
        )


def test_nab_speed(race, nab):
    race(
        "SeriesDetector",
        f"NAB, fit and score {sum(len(y) for y, *_ in nab):,}",
        lambda: [ig.SeriesDetector().fit(y[:n]).anomaly_score(y) for y, n, _ in nab],
        {"river trees": lambda: [river_peers(y[:n], y)["river trees"]() for y, n, _ in nab]},
        target=2,
    )


def statsmodels_model(y, season):
    return SARIMAX(y, order=ORDER, seasonal_order=(0, 1, 1, season) if season else (0, 0, 0, 0))


def statsmodels_errors(y, season, params):
    """The filter alone, keeping nothing but what the standardised errors need."""
    spare = kf.MEMORY_NO_SMOOTHING | kf.MEMORY_NO_PREDICTED | kf.MEMORY_NO_FILTERED
    found = statsmodels_model(y, season).filter(params, return_ssm=True, conserve_memory=spare)
    return found.standardized_forecasts_error


@pytest.mark.parametrize("n", [100, 100_000])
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
    race(method, case, lambda: detector.anomaly_score(given), peers, target=2, budget=0.2)


@pytest.mark.parametrize(("n", "season"), [(100, None), (100_000, None), (500, SEASON)])
def test_fit_arima(race, n, season):
    y = simulated(n, season)
    peers = {"statsmodels": lambda: statsmodels_model(y, season).fit(disp=0, return_params=True)}
    case = f"fit {n:,}, season {season}"
    race("ARIMADetector", case, lambda: ig.ARIMADetector(ORDER, season).fit(y), peers, target=2)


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
        Detector.__name__,
        f"1,000 updates, season {season}{', stamps' * stamped}",
        lambda: [detector.update(v, times=t) for v, t in itertools.islice(points, 1000)],
        {"river forecast": thousand(river_forecast()), "river trees": thousand(river_trees(y))},
        target=2,
        budget=0.3,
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
        "SeriesDetector",
        "fit 1,000 and score 4,000 rows of 8 sensors",
        lambda: ig.SeriesDetector().fit(y[:1000]).anomaly_score(y),
        {"river trees": trees},
        target=2,
        budget=0.3,
    )


@pytest.mark.large
@pytest.mark.parametrize("Detector", [ig.SeriesDetector, ig.ARIMADetector])
def test_ten_million_points(race, Detector):
    y = simulated(10_000_000)
    detector = Detector().fit(y[:2000])
    race(Detector.__name__, "score 10,000,000", lambda: detector.anomaly_score(y))
