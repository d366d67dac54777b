"""What ``by`` costs on simulated customers."""

import pytest
from workloads import payments

import isogrove as ig

CASES = [(ig.AutoDetector, text, 500_000) for text in (False, True)]
CASES += [(ig.IsolationForest, True, 500_000), (ig.AutoDetector, True, 10_000_000)]


@pytest.mark.parametrize(("method", "text", "rows"), CASES)
def test_fit_and_score(race, method, text, rows):
    X = payments(rows, text)
    race(
        "Groups: fit and score",
        f"{method.__name__}, {rows:,}, {'text' if text else 'integer'} ids",
        lambda: method(by="customer").fit(X).anomaly_score(X),
        {"without groups": lambda: method(columns={"customer": "ignore"}).fit(X).anomaly_score(X)},
        target=0.333,
        megabytes=2000 if rows == 10_000_000 else None,
        threads=None,
    )
