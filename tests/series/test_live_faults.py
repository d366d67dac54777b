"""Series on which a detector that judges from the past is apt to mislead. All are simulated."""

import numpy as np
import pytest

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def noise():
    return np.random.default_rng(0).normal(size=8000)


def flagged(Detector, y, train):
    return Detector(season="auto").fit(y[:train]).is_anomaly(y)


@pytest.mark.parametrize("season", [None, 24])
@pytest.mark.parametrize("at", [0, 5, 11])
def test_a_wild_value_among_the_first_few_is_flagged(Detector, simulate, season, at):
    y = 50 + simulate("season" if season else "white", 612)
    y[600 + at] *= 1000
    detector = Detector(season=season, false_alarm_rate=1e-3).fit(y[:600])
    assert np.flatnonzero(detector.is_anomaly(y[600:])).tolist() == [at]
    assert detector.is_anomaly([1e6]).all()


@pytest.mark.parametrize("swing", [0, 0.3])
def test_noise_that_grows_with_the_level(Detector, noise, swing):
    t = np.arange(len(noise))
    y = np.interp(t, [1500, 8000], [100, 300]) * (1 + swing * np.sin(t * np.pi / 12))
    assert flagged(Detector, y * (1 + 0.05 * noise), 1500)[1500:].mean() < 0.025


def test_a_nightly_job_is_usual_and_its_absence_is_not(Detector, noise):
    job = np.arange(4000) % 24 == 2
    y = job * (50 + 5 * noise[:4000])
    y[3002] = 0
    flags = flagged(Detector, y, 500)
    assert flags[3002]
    assert flags[500:3000][job[500:3000]].mean() < 0.05
    assert flags[500:3000].mean() < 0.02


def test_noisy_hours(Detector, noise):
    t = np.arange(len(noise))
    busy = t % 48 > 35
    y = 20 * np.sin(t * np.pi / 24) + np.where(busy, 5, 1) * noise
    assert flagged(Detector, y, 1500)[1500:][busy[1500:]].mean() < 0.03


@pytest.mark.parametrize("weeks", [4, 8])
def test_quiet_weekends_make_the_season_a_week(Detector, noise, weeks):
    t = np.arange(3000)
    y = (100 + 30 * np.sin(t * np.pi / 12)) * np.where(t % 168 < 120, 1, 0.85) + 3 * noise[:3000]
    detector = Detector(season="auto").fit(y[: 168 * weeks])
    assert detector.season_ == 168
    assert detector.is_anomaly(y)[168 * weeks :].mean() < 0.025


@pytest.mark.parametrize("days", [3, 4, 7, 14])
@pytest.mark.parametrize("size", [1, 3])
def test_a_smooth_day_of_five_minute_points_is_288(noise, days, size):
    y = 10 * np.sin(np.arange(288 * days) * np.pi / 144 + days) + size * noise[: 288 * days]
    assert ig.SeriesDetector().fit(y).season_ == 288


def test_a_clear_season_near_a_day_keeps_its_length(noise):
    y = 10 * np.sin(np.arange(4000) * np.pi / 146) + noise[:4000]
    assert ig.SeriesDetector().fit(y).season_ == 292


def test_huge_values_do_not_hide_smaller_ones(Detector, noise):
    y = 50 + noise
    y[250::500], y[500::500] = -9999, 62
    flags = flagged(Detector, y, 2000)
    assert flags[250::250].all()
    assert flags.mean() < 0.02


@pytest.mark.parametrize("swing", [0, 30])
@pytest.mark.parametrize("fault", [lambda y: 0 * y, lambda y: y + 20], ids=["outage", "shift"])
def test_a_lasting_fault_is_flagged_to_its_end(Detector, noise, swing, fault):
    usual = 100 + swing * np.sin(np.arange(6000) * np.pi / 48)
    y = usual + 2 * noise[:6000]
    y[4000:5000] = fault(y[4000:5000])
    detector = Detector(season="auto").fit(y[:2000])
    found = detector.inspect(y)
    assert found.is_anomaly[4000:5000].all()
    assert found.is_anomaly[5000:5300].sum() < 10
    assert 4000 <= found.anomaly_score.argmax() < 5000
    assert np.abs(found.expected - usual)[4000:5000].mean() < 2


def test_a_shift_that_never_ends_becomes_the_new_normal(Detector, noise):
    y = noise + 15 * (np.arange(8000) >= 2000)
    y[7000] += 10
    flags = flagged(Detector, y, 1000)
    assert flags[2000:3000].all()
    assert flags[4000:].mean() < 0.02
    assert flags[7000]


def test_what_is_expected_does_not_follow_a_slow_fault(noise):
    t = np.arange(3000)
    usual = 1000 + 300 * np.sin(t * np.pi / 24) + 20 * np.convolve(noise, np.ones(9), "same")[:3000]
    y = usual * np.interp(t, [2500, 2530, 2560], [1, 0.02, 1])
    found = ig.SeriesDetector().fit(y[:1000]).inspect(y)
    assert found.is_anomaly[2530]
    assert found.expected[2530] == pytest.approx(usual[2530], rel=0.2)


def test_a_count_is_never_expected_to_be_negative(Detector):
    rate = 40 * np.maximum(np.sin(np.arange(2000) * np.pi / 12), 0)
    y = np.random.default_rng(0).poisson(rate + 0.1)
    assert np.nanmin(Detector(season=24).fit(y[:500]).inspect(y).expected) == 0


def test_a_long_tail_raises_the_cut_for_a_rate_that_training_cannot_show():
    y = np.random.default_rng(0).lognormal(0, 0.7, 100_000)
    detector = ig.SeriesDetector(false_alarm_rate=1e-4).fit(y[:5000])
    assert detector.is_anomaly(y)[5000:].mean() < 1e-3
