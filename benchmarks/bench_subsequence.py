"""SubsequenceDetector's speed, fit and score, beside STUMPY's matrix profile."""

import pytest
from workloads import metric

import isogrove as ig


def fit_and_score(y):
    return lambda: ig.SubsequenceDetector(n_jobs=1).fit(y[: len(y) // 4]).anomaly_score(y)


def test_beside_a_matrix_profile(race):
    stumpy, numba = pytest.importorskip("stumpy"), pytest.importorskip("numba")
    y = metric(20_000)["value"].to_numpy(writable=True)
    numba.set_num_threads(1)
    stumpy.stump(y[:500], 100)  # compiles it
    peers = {"STUMPY": lambda: stumpy.stump(y, 100)}
    race("SubsequenceDetector", "20,000 points", fit_and_score(y), peers, target=10)


@pytest.mark.parametrize("n", [1_000_000, pytest.param(10_000_000, marks=pytest.mark.large)])
def test_by_length(race, n):
    ours = fit_and_score(metric(n)["value"].to_numpy())
    race("SubsequenceDetector", f"{n:,} points", ours, seconds=n / 2e6, megabytes=1000)
