"""What a series model's file holds, and files with a valid checksum and wrong contents."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig
from isogrove import _core
from isogrove.storage.tree import read_tree, write_tree


def state_of(detector, path):
    detector.save(path)
    return read_tree(_core.unpack(path.read_bytes()))


def loaded(state, path):
    path.write_bytes(_core.pack(write_tree(state)))
    return ig.load(path)


def fields(owner):
    for name, value in owner.items():
        if not name.startswith("$"):
            yield owner, name
            if isinstance(value, dict):
                yield from fields(value)


def wrong_values(value):
    if isinstance(value, np.ndarray):
        return [None, value[:-1], np.full(value.shape, np.nan), value[None]]
    if isinstance(value, list):
        return [None, value[:-1], [np.nan] * len(value), [0.1] * 500]
    return [None, "text", -1, 10**12, np.nan]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_model_is_refused_or_works(Detector, simulate, tmp_path):
    y, times = simulate("season+walk", 500) + simulate("arma", 500, 1), np.arange(500)
    state = state_of(Detector(season=24).fit(y[:300], times=times[:300]), tmp_path / "model")
    refused, broken = 0, []
    for owner, name in list(fields(state)):
        right = owner[name]
        for wrong in wrong_values(right):
            owner[name] = wrong
            try:
                model = loaded(state, tmp_path / "model")
                first = model.update(y[300], times=300)
                rest = model.inspect(y[301:], times=times[301:], update=True).anomaly_score
                assert np.isfinite([*first, *rest]).all()
            except ig.ModelFileError:
                refused += 1
            except Exception as error:
                broken.append((name, f"{wrong!r:.30}", error))
        owner[name] = right
    assert not broken
    assert refused > 100


def test_a_loaded_filter_goes_by_the_constants_in_its_file(simulate, tmp_path):
    y = simulate("white", 400) + 20 * (np.arange(400) >= 350)
    state = state_of(ig.ARIMADetector(threshold=6).fit(y[:300]), tmp_path / "model")
    state["stream"]["guard.patience"] = 5
    flags = loaded(state, tmp_path / "model").is_anomaly(y)
    assert_array_equal(np.flatnonzero(flags), np.arange(350, 355))


def test_loaded_views_go_by_the_constants_in_their_file(simulate, tmp_path):
    y = simulate("white", 400) + 1000 * (np.arange(400) == 350)
    state = state_of(ig.SeriesDetector().fit(y[:300]), tmp_path / "model")
    assert loaded(state, tmp_path / "model").anomaly_score(y)[350] < 30
    state["stream"]["constants.knee"] = 1e6  # so that no view counts by its logarithm
    assert loaded(state, tmp_path / "model").anomaly_score(y)[350] > 900


def test_a_season_that_the_stream_does_not_share_is_refused(Detector, simulate, tmp_path):
    state = state_of(Detector(season=24).fit(simulate("season", 200)), tmp_path / "model")
    with pytest.raises(ig.ModelFileError, match="season"):
        loaded(state | {"season": 12}, tmp_path / "model")
