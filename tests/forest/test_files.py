"""Saving and loading, and what goes wrong on the way."""

import copy
import pickle
import signal
import struct
import zlib

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import isogrove as ig
from isogrove import _core
from isogrove.storage.tree import read_tree, write_tree


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.isogrove"


@pytest.mark.parametrize("more", [{}, {"split": "oblique", "contamination": 0.1, "max_depth": 30}])
def test_copies_are_the_same_model(forest, awkward, path, more):
    train, rows = awkward
    model = forest(**more).fit(train)
    model.save(path)
    pickles = [pickle.dumps(model, protocol) for protocol in (0, 2, pickle.HIGHEST_PROTOCOL)]
    for twin in [ig.load(path), copy.deepcopy(model), *map(pickle.loads, pickles)]:
        assert (twin.get_params(), twin.threshold_) == (model.get_params(), model.threshold_)
        assert_array_equal(twin.anomaly_score(rows), model.anomaly_score(rows))
        assert_array_equal(twin.explain(rows), model.explain(rows))
        assert_array_equal(twin.estimators_samples_, model.estimators_samples_)


def test_one_seed_gives_one_file(forest, normal, path):
    X, files = normal(500, 3), set()
    for _ in range(2):
        forest().fit(X).save(path)
        files.add(path.read_bytes())
    assert len(files) == 1


@pytest.mark.parametrize(("named", "split"), [(False, "oblique"), (True, "axis")])
def test_a_file_with_only_the_sections_of_the_core(forest, normal, path, named, split):
    X = normal(300, 2)
    X = pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 1, "x", "y")}) if named else X
    model = forest(n_estimators=7, range_guard=False, split=split).fit(X)
    model.save(path)
    sections = _core.unpack(path.read_bytes())
    path.write_bytes(_core.pack({name: sections[name] for name in ("forest", "features")}))
    twin = ig.load(path)
    assert (twin.n_estimators, twin.range_guard, twin.threshold_) == (7, False, model.threshold_)
    assert_array_equal(twin.anomaly_score(X), model.anomaly_score(X))
    assert twin.split == split
    assert twin.partial_fit(X).n_trees_ == 7


def test_every_truncation_and_changed_byte_is_refused(forest, normal, path):
    forest(n_estimators=1, max_samples=4).fit(normal(20, 1)).save(path)
    whole = path.read_bytes()
    for at in [*range(40), *range(40, len(whole), 7), len(whole) - 1]:
        path.write_bytes(whole[:at])
        with pytest.raises(ig.ModelFileError, match="truncated" if at else "empty"):
            ig.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        with pytest.raises(ig.ModelFileError):
            ig.load(path)


def test_a_newer_file_and_a_foreign_one_are_named(forest, normal, path):
    model = forest().fit(normal(20, 1))
    model.save(path)
    whole = path.read_bytes()
    newer = whole[:8] + struct.pack("<I", 99) + whole[12:-4]
    path.write_bytes(newer + struct.pack("<I", zlib.crc32(newer)))
    with pytest.raises(ig.ModelFileError, match=r"version 99.*upgrade"):
        ig.load(path)
    path.write_bytes(pickle.dumps(model))
    with pytest.raises(ig.ModelFileError, match="not an isogrove model"):
        ig.load(path)


@pytest.mark.parametrize("split", ["axis", "oblique"])
def test_wrong_trees_under_a_right_checksum_are_refused_or_harmless(forest, normal, path, split):
    X = normal(200, 2)
    forest(n_estimators=2, max_samples=8, split=split).fit(X).save(path)
    sections, refused = _core.unpack(path.read_bytes()), 0
    trees = sections["forest"]
    for at in range(0, len(trees) - 4, 2):
        for word in (b"\xff\xff\xff\x7f", b"\0\0\0\0"):
            path.write_bytes(_core.pack(sections | {"forest": trees[:at] + word + trees[at + 4 :]}))
            try:
                scores = ig.load(path).anomaly_score(X)
            except ig.ModelFileError:
                refused += 1
            else:
                assert ((scores >= 0) & (scores <= 1)).all()
    assert refused > len(trees) / 4


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_wrong_state_under_a_right_checksum_is_refused(forest, normal, path, form):
    forest().partial_fit(form(normal(300, 3))).save(path)
    state = read_tree(_core.unpack(path.read_bytes()))
    stream = state["stream"]
    faults = [{"width": 2**40}, {"seen": -1}, {"renewed": 301}, {"inherited": 101}]
    faults += [{"blocks": [], "csr": None}, {"blocks": [np.zeros((9, 4))]}]
    if stream["csr"]:
        data, indices, starts = stream["csr"]
        faults += [{"csr": [data, indices + 1, starts]}, {"csr": [data, indices, starts[::-1]]}]
    changes = [{"seed": -1}, {"sampling": [2, False]}, {"stream": 3}, {"schema": None}]
    for change in changes + [{"stream": stream | fault} for fault in faults]:
        path.write_bytes(_core.pack(write_tree(state | change)))
        with pytest.raises(ig.ModelFileError, match="damaged"):
            ig.load(path)


def test_a_forest_saves_after_a_metadata_request(forest, normal, path):
    X = normal(100, 2)
    with sklearn.config_context(enable_metadata_routing=True):
        model = forest().set_fit_request(sample_weight=True).fit(X)
    model.save(path)
    assert_array_equal(ig.load(path).anomaly_score(X), model.anomaly_score(X))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_a_stream_keeps_its_calibration_until_its_trees_change(forest, normal, form):
    model, X = forest().partial_fit(form(normal(1000, 2))), form(normal(5, 2))
    before = model.calibrate(form(normal(200, 2))).p_values(X)
    assert_array_equal(model.partial_fit(X).p_values(X), before)
    with pytest.raises(NotFittedError, match="calibrate"):
        model.partial_fit(form(normal(5000, 2))).p_values(X)


def test_a_wrong_path_is_an_os_error(forest, normal, tmp_path):
    with pytest.raises(FileNotFoundError):
        ig.load(tmp_path / "absent")
    model = forest().fit(normal(20, 1))
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "absent" / "model")
    with pytest.raises(IsADirectoryError):
        model.save(tmp_path)


@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_or_a_kill_in_mid_save_leaves_the_old_file(
    forest, normal, path, forked, killed
):
    forest().fit(normal(300, 2)).save(path)
    before, model = path.read_bytes(), forest().fit(normal(300, 3))

    def child():
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        # A write past the limit kills the process or, with the signal ignored, fails.
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
        with pytest.raises(OSError, match=path.name):
            model.save(path)
        assert list(path.parent.iterdir()) == [path]

    assert forked(child) == (-signal.SIGXFSZ if killed else 0)
    assert path.read_bytes() == before
