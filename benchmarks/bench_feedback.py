"""One round of a review: five marks on top of 25, and five suggestions. The rows are simulated."""

import numpy as np
import pytest
from coniferest.aadforest import AADForest

import isogrove as ig


@pytest.mark.parametrize("rows", [1000, 10_000, 100_000, 1_000_000])
def test_round(race, rows):
    X, labels = np.random.default_rng(0).normal(size=(rows, 20)), np.arange(30) % 2
    ours = ig.FeedbackDetector().fit(X).mark(X[:25], labels[:25])
    peer = AADForest(random_seed=0, n_jobs=1).fit(X)

    def their_round():
        peer.fit_known(X, X[:30], 1 - 2 * labels)
        return np.argsort(peer.score_samples(X))[:5]

    race(
        "Feedback: mark and suggest",
        f"{rows:,} x 20",
        lambda: ours.mark(X[25:30], labels[25:]).suggest(X, 5, exclude=range(30)),
        {"AADForest": their_round},
        target=10,
        seconds=0.5 if rows == 1_000_000 else None,
    )
