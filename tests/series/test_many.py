"""Many series in one frame, and points that come after the training series."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isogrove as ig
from isogrove.table import TableWarning

pytestmark = pytest.mark.filterwarnings("error")
HOURS = pd.date_range("2024", periods=600, freq="h")


@pytest.fixture
def hosts(simulate):
    """Simulated hosts of different sizes, interleaved, with a spike in the second."""
    kinds = {"a": "white", "b": "season", "c": "walk"}
    parts = [
        pd.DataFrame({"when": HOURS, "host": host, "load": 10**seed * simulate(kind, 600, seed)})
        for seed, (host, kind) in enumerate(kinds.items())
    ]
    parts[1].loc[450, "load"] += 500
    return pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)


def test_each_series_is_judged_as_it_would_be_alone(Detector, hosts, tmp_path):
    past = hosts[hosts.when < HOURS[300]]
    Detector(by="host").fit(past).save(tmp_path / "model")
    found = ig.load(tmp_path / "model").inspect(pl.from_pandas(hosts))
    for host, rows in hosts.groupby("host"):
        own = Detector().fit(past[past.host == host].set_index("when").load)
        alone = own.inspect(rows.load, times=rows.when)
        for name in ("anomaly_score", "is_anomaly", "expected"):
            assert_array_equal(getattr(found, name)[rows.index], getattr(alone, name))


def test_episodes_name_their_series_and_rows(hosts):
    hosts["rack"] = 7
    detector = ig.SeriesDetector(by=["rack", "host"]).fit(hosts[hosts.when < HOURS[300]])
    top = pd.DataFrame(detector.episodes(hosts)).nlargest(1, "score").iloc[0]
    assert (top["rack"], top["host"], top["peak"], top["columns"]) == ("7", "b", HOURS[450], "load")
    assert hosts.loc[top["start_row"], ["host", "when"]].tolist() == ["b", top["start"]]


def test_a_new_series_learns_from_its_start_and_a_short_one_scores_zero(hosts):
    detector = ig.SeriesDetector(by="host").fit(hosts[hosts.host == "a"])
    rows = hosts[(hosts.host == "b") | ((hosts.host == "c") & (hosts.when < HOURS[3]))]
    with pytest.warns(TableWarning, match="1 series had too few points.*'c'"):
        scores = detector.anomaly_score(rows)
    assert rows.when.iloc[scores.argmax()] == HOURS[450]
    assert not scores[rows.host == "c"].any()
    assert list(detector.series_) == [("a",)]


def test_a_stream_gathers_a_new_series_until_it_can_learn(hosts, tmp_path):
    warnings.simplefilter("ignore", TableWarning)
    detector = ig.SeriesDetector(by="host").fit(hosts[hosts.host == "a"])
    rows, scores = hosts[hosts.host == "c"].sort_values("when")[:100], []
    for start in range(0, 100, 20):
        assert_array_equal(detector.is_new(rows), np.arange(100) >= start)
        scores += detector.update(rows[start : start + 20]).tolist()
        detector.save(tmp_path / "state")
        detector = ig.load(tmp_path / "state")
    y = rows.set_index("when").load
    assert_allclose(scores, [0] * 50 + ig.SeriesDetector().fit(y[:50]).update(y[50:]).tolist())


def test_too_many_series_are_refused():
    frame = pl.DataFrame({"id": np.arange(100_001), "load": 0.0})
    with pytest.raises(ig.InputError, match="100,001 series; the limit is 100,000"):
        ig.SeriesDetector(by="id").fit(frame)


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize("count", [1, 12, 300])
def test_a_wild_value_just_after_training_is_flagged(Detector, simulate, stamped, count):
    y = 50 + simulate("season", 600)
    y[300 + count // 50] *= 1000
    times = (HOURS[:300], HOURS[300 : 300 + count]) if stamped else (None, None)
    detector = Detector(season=24).fit(y[:300], times=times[0])
    assert detector.is_anomaly(y[300 : 300 + count], times=times[1])[count // 50]


@pytest.mark.parametrize("wrong", [1, 3])
def test_a_stream_recovers_from_stamps_years_ahead(Detector, simulate, wrong):
    y, times = (
        simulate("season", 1500),
        pd.date_range("2024", periods=1500, freq="h").to_numpy().copy(),
    )
    times[600 : 600 + wrong] += np.timedelta64(18 * 8766 + 7, "h")
    detector = Detector(season=24).fit(y[:500], times=times[:500])
    scores = np.concatenate([detector.update(y[i], times=times[i]) for i in range(500, 1500)])
    assert (scores[300:] > detector.threshold_).mean() < 0.03
    assert detector.clock_.tick % 24 == 1499 % 24
