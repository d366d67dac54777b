"""Episodes: one for each fault, however long it lasts and however the series is cut."""

import datetime
import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig

pytestmark = pytest.mark.filterwarnings("error")
HOURS = pd.date_range("2024", periods=4000, freq="h")


def metric(seed=0, n=4000, cycle=10):
    hours = np.arange(n)
    return 50 + cycle * np.sin(hours * np.pi / 12) + np.random.default_rng(seed).normal(size=n)


def overlapping(episodes, first, last):
    return episodes[(episodes["start_row"] <= last) & (episodes["end_row"] >= first)]


@pytest.mark.parametrize("cycle", [0, 10])
def test_an_outage_is_one_episode_that_peaks_before_the_recovery(Detector, cycle):
    y = metric(cycle=cycle)
    y[2000:3000] = 0
    (episode,) = overlapping(Detector(season="auto").fit(y[:1000]).episodes(y), 2000, 3010)
    assert 1980 <= episode["start"] <= 2000 <= episode["peak"] < 2999 <= episode["end"] < 3300
    assert not episode["open"]


@pytest.mark.parametrize("seed", range(3))
def test_a_level_shift_is_one_episode_that_stays_open(Detector, seed):
    y = metric(seed) + 8 * (np.arange(4000) >= 2500)
    detector = Detector(season=24).fit(y[:1000])
    (episode,) = overlapping(detector.episodes(y), 2500, 4000)
    assert (episode["end"], episode["open"], episode["columns"]) == (3999, True, "value")
    assert not episode["reason"].endswith("spike")


def test_a_fault_becomes_the_new_level_after_the_longest_duration():
    y = metric(cycle=0) + 5 * (np.arange(4000) >= 1500) + 30 * (np.arange(4000) == 3800)
    found = ig.ARIMADetector((0, 1, 1)).fit(y[:1000]).episodes(y, max_duration=500, budget=10**4)
    assert (found["start"].tolist(), found["end"][0]) == ([1500, 3800], 1999)


def test_a_wandering_series_is_not_held_open(Detector, simulate):
    y = simulate("walk", 20_000)
    assert Detector().fit(y[:1000]).episodes(y)["steps"].max() < 200


@pytest.mark.parametrize("seed", range(3))
def test_batches_and_restarts_give_the_episodes_of_the_whole(Detector, seed, tmp_path):
    y, rng = pd.Series(metric(seed), HOURS), np.random.default_rng(seed)
    y.iloc[2000:2600] -= 20
    y.iloc[rng.integers(1000, 4000, 40)] = np.nan
    detector = Detector(season=24).fit(y[:1000])
    whole, latest = detector.episodes(y[1000:]), {}
    cuts = np.unique([1000, 2000, 2001, 2600, 2605, 4000, *rng.integers(1000, 4000, 30)])
    for first, last in itertools.pairwise(cuts):
        found = detector.episodes(y[first:last], update=True)
        assert found["open"].any() or not 2000 < last <= 2600
        latest |= {episode["start"]: episode for episode in found}
        if first % 4 == 0:
            detector.save(tmp_path / "state")
            detector = ig.load(tmp_path / "state")
    for name in ("start", "end", "peak", "steps", "open", "reason"):
        assert_array_equal([episode[name] for episode in latest.values()], whole[name], name)


def test_least_duration_and_merge_gap_in_steps_or_in_time():
    y = pd.Series(metric(cycle=0), HOURS)
    y.iloc[[2000, 2010, 3000]] += 30
    detector = ig.ARIMADetector((0, 0, 0), threshold=10).fit(y[:1000])

    def rows(**rules):
        return detector.episodes(y, **rules)[["start_row", "end_row"]].tolist()

    assert rows(merge_gap=8) == [(2000, 2000), (2010, 2010), (3000, 3000)]
    for gap in (9, "9h", "540 minutes", datetime.timedelta(hours=9), np.timedelta64(9, "h")):
        assert rows(merge_gap=gap) == [(2000, 2010), (3000, 3000)]
    assert rows(merge_gap=9, min_duration="11h") == [(2000, 2010)]
    assert rows(merge_gap=9, min_duration=12) == []
    assert detector.episodes(y)["peak"][2] == HOURS[3000]


@pytest.mark.parametrize("kind", ["white", "arma", "season"])
def test_a_budget_holds_on_a_clean_series_and_keeps_a_real_fault(Detector, simulate, kind):
    y = simulate(kind, 20_160)
    y[15_000] += 40
    y = pd.Series(y, pd.date_range("2024", periods=len(y), freq="5min"))  # ten weeks
    found = Detector(season="auto").fit(y[:2016]).episodes(y, budget="1/week")
    assert len(found) <= 11
    assert len(overlapping(found, 15_000, 15_000)) == 1


def test_no_budget_drops_a_lasting_fault():
    y = metric(cycle=0) + 8 * (np.arange(4000) >= 3000)
    (episode,) = ig.SeriesDetector().fit(y[:1000]).episodes(y, budget=1e30)
    assert episode["end"] == 3999


@pytest.mark.parametrize("rules", [{"budget": "soon"}, {"merge_gap": -1}, {"min_duration": "1h"}])
def test_bad_rules_are_named(rules):
    with pytest.raises(ig.InputError, match=next(iter(rules))):
        ig.SeriesDetector().fit(metric(n=100)).episodes(metric(n=100), **rules)
