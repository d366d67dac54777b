"""`drift` beside scoring and a Kolmogorov-Smirnov test of each column, on simulated rows."""

import numpy as np
import pytest
from scipy import stats

import isogrove as ig


@pytest.mark.parametrize(("rows", "columns"), [(1000, 10), (200_000, 10), (5000, 300)])
def test_drift(race, rows, columns):
    rng = np.random.default_rng(0)
    train, X = rng.normal(size=(512, columns)), rng.normal(size=(rows, columns))
    forest = ig.IsolationForest(random_state=0).fit(train)
    peers = {"SciPy": lambda: (forest.is_anomaly(X), stats.ks_2samp(train, X, method="asymp"))}
    race("Drift", f"{rows:,} x {columns}", lambda: forest.drift(X).moved, peers, target=2)
