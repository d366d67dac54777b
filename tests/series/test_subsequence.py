"""SubsequenceDetector on simulated series, whose faults are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("error")
Detector = ig.SubsequenceDetector
CLEAN = {
    "noise": lambda t, noise: noise,
    "season": lambda t, noise: 5 * np.sin(2 * np.pi * t / 24) + noise,
    "walk": lambda t, noise: noise.cumsum(),
    "trend": lambda t, noise: 0.02 * t + noise,
    "growth": lambda t, noise: (1 + 2 * t / len(t)) * (20 + noise),
    "nightly job": lambda t, noise: (t % 24 == 3) * (50 + 5 * noise),
}


def clean(kind="season", n=6000, seed=0):
    return 20 + CLEAN[kind](np.arange(n), np.random.default_rng(seed).normal(size=n))


def sensors(seed=0, n=3000):
    """Three sensors that follow one load, and one that does not."""
    rng = np.random.default_rng(seed)
    load = np.convolve(rng.normal(size=n + 9), np.ones(10), "valid")
    noisy = load[:, None] * [1, 2, -1, 0] + rng.normal(0, 0.2, (n, 4))
    return pd.DataFrame(noisy, columns=["flow", "power", "pressure", "hum"])


@pytest.mark.parametrize("kind", CLEAN)
@pytest.mark.parametrize(("n", "train"), [(1500, 500), (8000, 2000), (300, 300)])
def test_a_clean_series_stays_quiet(kind, n, train):
    series = [clean(kind, n, seed) for seed in range(4)]
    # A job's few most extreme runs are flagged, each with the points around it.
    most = 0.02 if kind == "nightly job" else 0.01
    assert np.mean([Detector().fit(y[:train]).is_anomaly(y) for y in series]) < most


@pytest.mark.parametrize("rate", [1e-2, 1e-3])
def test_the_rate_is_an_upper_bound(rate):
    series = [clean("season", 20_000, seed) for seed in range(4)]
    flags = [Detector(false_alarm_rate=rate).fit(y[:5000]).is_anomaly(y) for y in series]
    assert 0 < np.mean(flags) < rate


@pytest.mark.parametrize("train", [1500, 6000])
@pytest.mark.parametrize(
    ("length", "fault", "words"),
    [
        (1, lambda y: y + 12, "spike"),
        (80, lambda y: y + 8, "level shift"),
        (200, lambda y: y + np.random.default_rng(1).normal(0, 4, len(y)), "noisier"),
        (100, lambda y: np.full(len(y), 20), "quieter"),
    ],
)
def test_a_fault_is_found_and_named(train, length, fault, words):
    y, where = clean(), slice(4000, 4000 + length)
    y[where] = fault(y[where])
    found = Detector().fit(y[:train]).inspect(y)
    assert found.is_anomaly[where].mean() > 0.7
    assert found.is_anomaly.sum() < length + 250
    assert words in found.reasons()[4000 + length // 2]


def test_an_outage_is_covered_and_the_usual_is_expected():
    y = clean()
    y[3000:4000] = 0
    detector = Detector().fit(y[:1500])
    found = detector.inspect(y)
    assert found.is_anomaly[3000:4000].all()
    usual = 20 + 5 * np.sin(2 * np.pi * np.arange(3000, 4000) / 24)
    assert np.abs(found.expected[3000:4000] - usual).max() < 2.5
    assert np.count_nonzero(detector.episodes(y)["steps"] > 50) == 1


@pytest.mark.parametrize("train", [400, 10_000])
def test_big_events_do_not_hide_later_ones(train):
    y = clean("noise", 10_000)
    y[500::500] = -9999
    spikes = np.arange(600, 10_000, 500) + np.random.default_rng(0).integers(300, size=19)
    y[spikes] += 12
    assert Detector().fit(y[:train]).is_anomaly(y)[spikes].all()


@pytest.mark.parametrize("kind", ["noise", "season", "walk"])
@pytest.mark.parametrize("count", [1, 12])
def test_a_few_new_points_are_judged(kind, count):
    y = clean(kind, 1000 + count)
    detector, new = Detector().fit(y[:1000]), y[1000:]
    assert not detector.is_anomaly(new).any()
    new[count // 2] = 20_000
    assert detector.is_anomaly(new)[count // 2]
    assert "expected" in detector.reasons(new)[count // 2]


def test_a_part_of_the_training_series_does_not_match_itself():
    y = clean()
    y[5500:5560] = 20
    detector = Detector().fit(y)
    assert_array_equal(detector.anomaly_score(y[5000:]), detector.anomaly_score(y)[5000:])


def test_gaps_raise_no_alarm_and_stamps_equal_missing_values():
    y = clean()
    y[np.random.default_rng(1).integers(1, 5999, 200)] = np.nan
    y[3000:3040], y[4000] = np.nan, 45
    flags = Detector().fit(y[:1500]).is_anomaly(y)
    assert flags[4000]
    assert flags.mean() < 0.02
    kept = np.flatnonzero(~np.isnan(y))
    stamped = Detector().fit(y[kept[kept < 1500]], times=kept[kept < 1500])
    assert_array_equal(stamped.is_anomaly(y[kept], times=kept), flags[kept])


@pytest.mark.parametrize("broken", ["flow", "power", "pressure"])
def test_a_broken_relation_names_its_sensor(broken):
    frame = sensors()
    frame.loc[2000:2099, broken] = frame[broken].to_numpy()[200:300]
    found = Detector().fit(frame[:1000]).inspect(frame)
    assert found.is_anomaly[2000:2100].mean() > 0.9
    assert found.is_anomaly[:1800].mean() < 0.01
    named = [text.startswith(broken) and "out of step" in text for text in found.reasons()]
    assert np.mean(named[2000:2100]) > 0.7


def test_a_small_lasting_shift_of_one_sensor_stays_flagged():
    frame = sensors(n=1100)
    frame.loc[600:, "hum"] += 0.6
    assert Detector().fit(frame[:400]).is_anomaly(frame[400:])[220:-20].all()


def test_scores_survive_saving_and_threads(tmp_path):
    frame = sensors(n=20_000)
    detector = Detector(n_jobs=1).fit(frame[:1000])
    detector.save(tmp_path / "model")
    loaded = ig.load(tmp_path / "model").set_params(n_jobs=2)
    assert_array_equal(loaded.anomaly_score(frame), detector.anomaly_score(frame))


@pytest.mark.parametrize("seed", range(30))
def test_any_series_gets_finite_scores(seed):
    rng = np.random.default_rng(seed)
    n, width = int(rng.choice([30, 49, 100, 700])), int(rng.integers(1, 4))
    y = rng.normal(size=(n, width)).round(rng.choice([-3, 0, 9])) * 10.0 ** rng.integers(-99, 99)
    y[rng.integers(n, size=2), 0] = rng.choice([1e300, -1e300, 0])
    y[12:][rng.random((n - 12, width)) < rng.choice([0, 0.1, 0.9])] = np.nan
    y[:, 1:2] *= rng.choice([1, np.nan])
    detector = Detector().fit(y[: rng.integers(12, n + 1)])
    for part in (y, y[-5:], y[::-1]):
        scores = detector.inspect(part).anomaly_score
        assert ((scores >= 0) & (scores < 1e4)).all()
