"""Scores like those of new rows, from which the core's one rule makes a threshold.

A model scores the rows that it learned from lower than new ones, so a threshold on their own
scores would give too many alarms.
"""

from collections.abc import Callable

import numpy as np

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.table import Rows

Scorer = Callable[[Rows], Floats]


def out_of_sample_scores(
    rows: Rows,
    score: Scorer,
    influential: Indices,
    refit: Callable[[Rows], Scorer],
    count: int,
    seed: int,
) -> Floats:
    """Return about ``count`` scores of training rows, each from a model that it had no part in.

    The fitted model's ``score`` serves if enough rows are not ``influential``. Otherwise the rows
    are cross-validated, with a ``refit`` for each fold. A row's copies are held out with it.
    """
    unseen = _core.unseen_rows(rows.data, influential, count, seed)
    if len(unseen) > min(count // 10, len(rows) // 4):
        return score(rows.take(unseen))
    folds = _core.folds(rows.data, count, seed)
    if not folds:
        return score(rows)
    held_out = np.concatenate([refit(rows.take(train))(rows.take(test)) for train, test in folds])
    own = score(rows.take(np.concatenate([test for _, test in folds])))
    # Tied rows can score a little higher than they do in any fold, and would all be flagged.
    return np.maximum(np.sort(held_out), np.sort(own))


def contamination_threshold(scores: Floats, share: float) -> float:
    """The threshold that flags the number of these scores nearest to ``share`` of them.

    Tied rows are flagged together or not at all, and together where both are equally near.
    """
    cut = float(np.quantile(scores, 1 - share))
    above, tied = np.count_nonzero(scores > cut), np.count_nonzero(scores == cut)
    lower = scores[scores < cut]
    if tied > 1 and lower.size and above + tied / 2 <= share * len(scores) + 1e-9:
        return float(lower.max())
    return cut
