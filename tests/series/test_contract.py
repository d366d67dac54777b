"""What both series detectors promise."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import isogrove as ig
from isogrove.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
KINDS = ["white", "arma", "walk", "season", "season+walk", "trend"]


def season_of(kind):
    return 24 if "season" in kind else None


def rough(simulate, seed, n):
    """A series with spikes, a shift, a flat stretch, holes, gaps and repeated stamps."""
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    times = rng.choice([0, 1, 2, 30, 400], n, p=[0.004, 0.989, 0.004, 0.002, 0.001]).cumsum()
    y = simulate(kind, times[-1] + 1, seed)[times]
    y[rng.integers(n, size=6)] += 15
    y[rng.integers(n) :] += 12
    y[n // 2 : n // 2 + 40] = y[n // 2]
    y[rng.integers(n, size=10)] = np.nan
    return y, times, season_of(kind)


@pytest.mark.parametrize("seed", range(6))
def test_a_score_never_changes_with_later_points(Detector, simulate, seed):
    y, times, season = rough(simulate, seed, 1400)
    detector = Detector(season=season).fit(y[:300], times=times[:300])
    whole = detector.anomaly_score(y, times=times)
    assert np.isfinite(whole).all()
    assert whole.max() > detector.threshold_
    for end in [1, 17, 25, *np.random.default_rng(seed).integers(26, 1400, 4)]:
        assert_allclose(detector.anomaly_score(y[:end], times=times[:end]), whole[:end], 1e-9)
        other = np.append(y[:end], 1e6 - y[end:])
        assert_allclose(detector.anomaly_score(other, times=times)[:end], whole[:end], 1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_update_matches_the_batch_however_it_is_cut_and_saved(Detector, simulate, seed, tmp_path):
    y, times, season = rough(simulate, seed, 6000)
    detector = Detector(season=season).fit(y[:300], times=times[:300])
    whole = detector.anomaly_score(y, times=times)
    cuts = [*range(300, 340), *np.random.default_rng(seed).integers(340, 6000, 8), 5100, 5101]
    scores = []
    for at, part in enumerate(np.split(np.arange(6000), sorted(cuts))[1:]):
        scores.append(detector.update(y[part], times=times[part]))
        if at % 15 == 0:
            detector.save(tmp_path / "model")
            detector = ig.load(tmp_path / "model")
    assert_allclose(np.concatenate(scores), whole[300:], 1e-9, 1e-9)


def test_a_long_series_is_the_same_across_internal_chunks(Detector, simulate):
    y = simulate("arma", 20_000)
    detector = Detector().fit(y[:1000])
    assert_allclose(detector.anomaly_score(y)[1000:], detector.update(y[1000:]), 1e-9, 1e-9)


def test_update_takes_one_number_and_scoring_leaves_the_state_alone(Detector, simulate):
    y = simulate("ar", 403)
    detector = Detector().fit(y[:400])
    twins = [copy.deepcopy(detector), pickle.loads(pickle.dumps(detector))]
    whole = detector.anomaly_score(y)
    assert detector.update([]).shape == (0,)
    for each in [detector, *twins]:
        assert_allclose(np.concatenate([each.update(float(v)) for v in y[400:]]), whole[400:])


@pytest.mark.parametrize("kind", [*KINDS, "ar", "heavy"])
def test_about_one_percent_of_a_fresh_series_is_flagged(Detector, simulate, kind):
    detector = Detector(season=season_of(kind)).fit(simulate(kind, 2000))
    assert 0.004 < detector.is_anomaly(simulate(kind, 10_000, 1)).mean() < 0.02


@pytest.mark.parametrize("rate", [0.1, 0.001])
def test_other_false_alarm_rates_hold(Detector, simulate, rate):
    detector = Detector(false_alarm_rate=rate).fit(simulate("white", 1000))
    assert rate / 2 < detector.is_anomaly(simulate("white", 40_000, 1)).mean() < 2 * rate


def test_a_fixed_threshold_is_used(Detector, simulate):
    y = simulate("white", 500)
    detector = Detector(threshold=2).fit(y)
    assert detector.threshold_ == 2
    assert_array_equal(detector.is_anomaly(y), detector.anomaly_score(y) > 2)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1.7e9), (1e200, 0), (1e-200, 0)])
def test_units_and_offset_do_not_matter(Detector, simulate, scale, offset):
    y = simulate("ar", 600)
    moved = y * scale + offset
    expected = Detector().fit(y).anomaly_score(y)
    assert_allclose(Detector().fit(moved).anomaly_score(moved), expected, atol=0.01)


@pytest.mark.parametrize("level", [0.0, 5.0])
def test_after_a_constant_series_only_another_value_is_flagged(Detector, level):
    y = np.full(200, level)
    detector = Detector().fit(y)
    y[150] += 0.01
    assert np.flatnonzero(detector.is_anomaly(y)).tolist() == [150]


@pytest.mark.parametrize("y", [0.1 * np.arange(600), np.sin(np.arange(600) * np.pi / 10)])
def test_a_series_with_no_noise(Detector, y):
    detector = Detector().fit(y[:300])
    assert not detector.is_anomaly(y)[300:].any()
    assert detector.is_anomaly(y + 0.5 * (np.arange(600) == 450))[300:].argmax() == 150


@pytest.mark.parametrize("glitch", [1e6, -1.7e308])
@pytest.mark.parametrize("where", [slice(3, 4), slice(200, 201), slice(200, 205)])
def test_a_glitch_in_training_does_not_blind_the_detector(Detector, simulate, glitch, where):
    y = simulate("ar", 2000)
    y[where], y[1800] = glitch, y[1800] + 12
    detector = Detector().fit(y[:1000])
    scores = detector.anomaly_score(y)
    assert np.isfinite(scores).all()
    assert scores[1000:].argmax() == 800
    assert scores[1800] > detector.threshold_
    assert detector.is_anomaly(y)[1000:].mean() < 0.03


def test_every_container_gives_the_same_scores(Detector, simulate):
    y = np.round(10 * simulate("ar", 300))
    y[100] = np.nan
    cells = [None if np.isnan(v) else int(v) for v in y]
    detector = Detector().fit(y)
    expected = detector.anomaly_score(y)
    assert expected[100] == 0
    for form in [
        cells,
        y[:, None],
        y.astype(np.float32),
        np.ma.masked_equal(np.nan_to_num(y), 0),
        pd.Series(y, index=np.arange(300)[::-1]),
        pd.Series(cells, dtype="Int64"),
        pd.Series(cells, dtype="int64[pyarrow]"),
        pd.Series(cells, dtype="Int64").astype(object),
        pd.DataFrame({"y": y}),
        pl.Series(cells),
        pl.DataFrame({"y": cells}),
    ]:
        assert_array_equal(detector.anomaly_score(form), expected)


def test_reasons_give_the_value_the_forecast_and_the_kind(Detector, simulate):
    y = 1000 + simulate("white", 900)
    y[500] = 1020.3
    y[700:] += 15
    detector = Detector().fit(y[:400])
    reasons = detector.reasons(y)
    assert reasons[500] == "value = 1,020; expected 1,000; spike"
    assert reasons[701].endswith("; level shift")
    assert [bool(reason) for reason in reasons] == detector.is_anomaly(y).tolist()
    assert detector.inspect(y[400:], update=True).reasons() == reasons[400:]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([], "has 0 usable points"),
        ([np.nan] * 50, "has 0 usable points"),
        ([1.0] * 20 + [np.inf], "row 20 of column 'y': inf is not finite"),
        ([1, 2, "high"], "row 2 of column 'y': 'high' is not a number"),
        (np.arange(30).astype("M8[D]"), "expected numbers, but got dates"),
    ],
)
def test_bad_values_are_named_and_leave_the_model_whole(Detector, simulate, y, message):
    detector = Detector().fit(simulate("ar", 100))
    twin = copy.deepcopy(detector)
    with pytest.raises(InputError, match=message):
        detector.fit(y)
    with pytest.raises(ValueError, match="row 1 of column 'values': inf"):
        detector.update([50, np.inf])
    assert_array_equal(detector.update([50, 51]), twin.update([50, 51]))


@pytest.mark.parametrize(
    "options",
    [{"season": 1}, {"season": "daily"}, {"season": 10**9}, {"season": 60}, {"threshold": -1}],
)
def test_bad_parameters_are_named(Detector, simulate, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Detector(**options).fit(simulate("ar", 100))


@pytest.mark.parametrize("seed", range(12))
def test_short_and_odd_series_give_finite_scores(Detector, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(12, 60))
    y = [rng.normal(size=n), rng.poisson(0.1, n), np.arange(n) % 2, np.exp(np.arange(n))][seed % 4]
    times = [None, rng.exponential(size=n).cumsum(), np.arange(n) // 2][seed % 3]
    detector = Detector(season=[None, "auto", 2, 3][seed // 3]).fit(y, times=times)
    assert np.isfinite(detector.anomaly_score(y, times=times)).all()
    assert np.isfinite(detector.update(rng.normal(size=100))).all()


def test_a_shift_in_training_does_not_blind_the_detector(Detector, simulate):
    for kind in ("white", "walk", "season"):
        y = simulate(kind, 2000)
        y[300:] += 1e6
        y[1800] += 12
        detector = Detector(season=season_of(kind)).fit(y[:1000])
        assert detector.anomaly_score(y)[1000:].argmax() == 800
        assert detector.is_anomaly(y)[1800]


def test_a_clone_is_not_fitted(Detector, simulate):
    twin = clone(Detector(season=12).fit(simulate("ar", 100)))
    assert twin.season == 12
    with pytest.raises(NotFittedError, match="call fit"):
        twin.update(1.0)


def test_only_fitting_arima_needs_an_extra(simulate, tmp_path):
    ig.ARIMADetector().fit(simulate("ar", 100)).save(tmp_path / "model")
    script = """
import sys
sys.modules.update(statsmodels=None, pandas=None, polars=None)
import numpy as np, isogrove as ig
y = np.random.default_rng(0).normal(size=200)
print(len(ig.SeriesDetector().fit(y).reasons(y)), len(ig.load(sys.argv[1]).update(y)))
ig.ARIMADetector().fit(y)
"""
    command = [sys.executable, "-c", script, tmp_path / "model"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == "200 200\n"
    assert "isogrove[series]" in result.stderr
