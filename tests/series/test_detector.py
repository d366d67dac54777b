"""SeriesDetector on planted anomalies."""

import numpy as np
import pytest

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(8)


def planted(simulate, kind, fault, seed):
    """A series with one fault, which begins at point 900."""
    y = simulate(kind, 1200, seed)
    if fault == "spike":
        y[900] += 10
    elif fault == "level shift":
        y[900:] += 12
    elif fault == "noisier":
        y[900:960] += 4 * simulate("white", 60, seed + 1000)
    else:  # a stuck sensor
        y[900:960] = y[899]
    return y


@pytest.mark.parametrize("kind", ["white", "ar", "walk", "season", "season+walk"])
@pytest.mark.parametrize("fault", ["spike", "level shift", "noisier", "quieter"])
def test_a_planted_fault_is_flagged_and_mostly_ranks_first_and_is_named(simulate, kind, fault):
    highest, named = [], []
    for seed in SEEDS:
        y = planted(simulate, kind, fault, seed)
        found = ig.SeriesDetector().fit(y[:400]).inspect(y[400:], update=True)
        highest.append(500 <= found.anomaly_score.argmax() < (800 if "shift" in fault else 580))
        assert found.is_anomaly[500 : 501 if fault in ("spike", "level shift") else 560].any()
        named.append(any(fault in reason for reason in found.reasons()[500:560]))
    # In about one series of twenty, a calm or rough stretch of the noise outscores a small spike.
    assert np.mean(highest) > 0.6
    # A random walk's forecast follows a shift at once, so all that shows of it is one large step.
    if not (fault == "level shift" and "walk" in kind):
        assert np.mean(named) > 0.6


@pytest.mark.parametrize("kind", ["white", "walk", "season"])
def test_a_lone_spike_adds_one_alarm(simulate, kind):
    for seed in SEEDS:
        y = simulate(kind, 1200, seed)
        detector = ig.SeriesDetector(false_alarm_rate=1e-4).fit(y[:400])
        before = detector.is_anomaly(y)
        y[900] += 100
        assert np.flatnonzero(detector.is_anomaly(y) & ~before).tolist() == [900]


def test_a_missing_daily_peak_is_found_though_every_value_is_usual(simulate):
    t = np.arange(4000)
    y = simulate("white", 4000) + 30 * ((t % 288 > 100) & (t % 288 < 200) & (t // 288 != 10))
    detector = ig.SeriesDetector().fit(y[:900])
    assert detector.season_ == 288
    assert (900 + detector.update(y[900:]).argmax()) // 288 == 10


def test_a_new_shape_is_named(simulate):
    y = np.sin(2 * np.pi * np.arange(3000) / 100) + 0.02 * simulate("white", 3000)
    y[2000:2100] *= 0.5
    found = ig.SeriesDetector(season=None).fit(y[:600]).inspect(y)
    assert 2000 <= 600 + found.anomaly_score[600:].argmax() < 2150
    assert any("unusual shape" in reason for reason in found.reasons()[2000:2150])


def test_it_adapts_to_a_new_level_and_variance(simulate):
    y = simulate("white", 6000)
    y[2000:] = 100 + 4 * y[2000:]
    flags = ig.SeriesDetector().fit(y[:1000]).is_anomaly(y)
    assert flags[2000]
    assert flags[4000:].mean() < 0.03


def test_its_state_is_bounded(simulate, tmp_path):
    ig.SeriesDetector().fit(simulate("season", 40_000)).save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 200_000


@pytest.mark.parametrize("season", [2, 7, 12, 24, 50, 288])
def test_the_season_is_found(simulate, season):
    t, noise = np.arange(3000), simulate("white", 3000)
    ramp = 10 * (t % season) / season + 0.1 * t
    for y in (20 * (t % season == 1), ramp):
        assert ig.SeriesDetector().fit(y + noise).season_ == season
    # A smooth wave has no edge to mark the cycle's end, so a long one may be a step or two out.
    wave = 5 * np.cos(2 * np.pi * t / season)
    assert ig.SeriesDetector().fit(wave + noise).season_ == pytest.approx(season, rel=0.01)


@pytest.mark.parametrize("kind", ["white", "ar", "walk", "trend", "heavy"])
def test_no_season_is_invented(simulate, kind):
    fits = [ig.SeriesDetector().fit(simulate(kind, 600, seed)) for seed in range(10)]
    assert {detector.season_ for detector in fits} == {None}
