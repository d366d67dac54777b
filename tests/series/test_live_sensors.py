"""SeriesDetector on a frame of simulated sensors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("error")


def rig(seed=0, n=3000):
    """Three sensors that follow one load, and one that does not."""
    rng = np.random.default_rng(seed)
    load = lfilter([1], [1, -0.5], rng.normal(size=n))
    values = np.outer(load, [1, 2, -3, 0]) + rng.normal(size=(n, 4)) * [0.05, 0.1, 0.15, 1]
    return pd.DataFrame(
        np.add(values, [10, 200, 0, 5]), columns=["flow", "pressure", "current", "air"]
    )


@pytest.mark.parametrize("sensor", ["flow", "pressure", "current"])
def test_a_broken_relation_is_found_and_its_sensor_named(sensor):
    frame = rig()
    right = frame[sensor].copy()
    frame.loc[2000:2099, sensor] += 0.7 * right.std()
    found = ig.SeriesDetector().fit(frame[:1000]).inspect(frame)
    assert found.is_anomaly[2000:2100].mean() > 0.95
    assert np.mean([text.startswith(sensor) for text in found.reasons()[2000:2100]]) > 0.9
    assert "out of step with the other columns" in found.reasons()[2050]
    expected = found.expected[2050, frame.columns.get_loc(sensor)]
    assert expected == pytest.approx(right[2050], abs=0.2 * right.std())


def test_a_spike_in_an_unrelated_sensor_is_its_own():
    frame = rig()
    frame.loc[2500, "air"] += 10
    reason = ig.SeriesDetector().fit(frame[:1000]).reasons(frame)[2500]
    assert reason.startswith("air = ")
    assert reason.endswith("spike")


def test_the_rate_holds_for_the_whole_frame():
    assert 0.002 < ig.SeriesDetector().fit(rig(1)).is_anomaly(rig(2, 8000)).mean() < 0.025


def test_a_frame_with_holes_goes_on_after_saving(tmp_path):
    frame = rig(n=1200).assign(dead=np.nan, still=1.0)
    frame.iloc[np.arange(0, 1200, 7), 1] = np.nan
    detector = ig.SeriesDetector().fit(frame[:800])
    whole = detector.anomaly_score(frame)
    first = detector.update(frame[800:801])
    detector.save(tmp_path / "model")
    rest = ig.load(tmp_path / "model").update(frame[801:])
    assert_allclose(np.concatenate([first, rest]), whole[800:], 1e-6)
