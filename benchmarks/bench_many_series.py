"""Many series in one call, beside a loop over pandas' groups, and the cost of episodes."""

import numpy as np
import pandas as pd
import pytest

import isogrove as ig


def hosts(count, length):
    """Simulated metrics, with one row for each host and minute."""
    return pd.DataFrame(
        {
            "when": pd.date_range("2024", periods=length, freq="min").repeat(count),
            "host": np.tile([f"host-{i}" for i in range(count)], length),
            "load": np.random.default_rng(0).normal(size=count * length),
        }
    )


@pytest.mark.parametrize("count", [500, pytest.param(10_000, marks=pytest.mark.large)])
def test_the_next_minutes_of_many_hosts(race, count):
    table = hosts(count, 210)
    detector = ig.SeriesDetector(by="host", n_jobs=1).fit(table[: 200 * count])
    alone = {key: ig.SeriesDetector().fit(rows) for key, rows in _groups(table[: 200 * count])}
    later = table[200 * count :]
    race(
        "Many series",
        f"update {count:,} hosts by 10 points",
        lambda: detector.update(later),
        {"a loop over groups": lambda: [alone[key].update(rows) for key, rows in _groups(later)]},
        target=2,
    )


def _groups(table):
    return table.set_index("when").groupby("host")["load"]


def test_episodes(race):
    y = np.random.default_rng(0).normal(size=200_000)
    detector = ig.SeriesDetector().fit(y[:2000])
    race("Episodes", "200,000 points", lambda: detector.episodes(y))
