import itertools

import numpy as np
import pytest

from isogrove.evaluation import episode_scores


def runs(marks):
    groups = itertools.groupby(range(len(marks)), key=marks.__getitem__)
    return [set(rows) for marked, rows in groups if marked]


@pytest.mark.parametrize("seed", range(5))
def test_against_sets_of_rows(seed):
    y, flagged = np.random.default_rng(seed).random((2, 200)) < 0.3
    incidents, episodes = runs(y), runs(flagged)
    precision = np.mean([any(e & i for i in incidents) for e in episodes])
    recall = np.mean([any(e & i for e in episodes) for i in incidents])
    expected = (precision, recall, len(episodes), len(incidents))
    assert episode_scores(y, flagged) == pytest.approx(expected)
    table = np.array([(min(e), max(e)) for e in episodes], [("start_row", int), ("end_row", int)])
    assert episode_scores(y, table) == pytest.approx(expected)


def test_merged_flags_cover_their_gap_and_no_flag_finds_nothing():
    assert episode_scores([0, 1, 0, 0], [1, 0, 1, 0], merge_gap=1) == (1, 1, 1, 1)
    nothing = episode_scores([0, 1, 0], [0, 0, 0])
    assert np.isnan(nothing.precision)
    assert (nothing.recall, nothing.f1) == (0, 0)
