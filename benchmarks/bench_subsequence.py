"""SubsequenceDetector's speed, fit and score, beside STUMPY's matrix profile."""

import numpy as np
import pytest

import isogrove as ig


def simulated(n):
    return np.sin(2 * np.pi * np.arange(n) / 100) + np.random.default_rng(0).normal(0, 0.1, n)


def fit_and_score(y):
    return lambda: ig.SubsequenceDetector(n_jobs=1).fit(y[: len(y) // 4]).anomaly_score(y)


def test_beside_a_matrix_profile(race):
    stumpy, numba = pytest.importorskip("stumpy"), pytest.importorskip("numba")
    y = simulated(20_000)
    numba.set_num_threads(1)
    stumpy.stump(y[:500], 100)  # compiles it
    peers = {"STUMPY": lambda: stumpy.stump(y, 100)}
    race("Recorded series", "20,000 points", fit_and_score(y), peers, target=10)


@pytest.mark.parametrize("n", [1000, 1_000_000, pytest.param(10_000_000, marks=pytest.mark.large)])
def test_by_length(race, n):
    race("Recorded series", f"{n:,} points", fit_and_score(simulated(n)))
