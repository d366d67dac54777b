"""Streams saved in format version 1 go on as they did in the release that wrote them."""

import json
import runpy
from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import isogrove as ig

MAKER = runpy.run_path(str(Path(__file__).with_name("make_version1.py")))
FOLDER = MAKER["FOLDER"]
LINES = (FOLDER / "expected.jsonl").read_text().splitlines()
CASES = {case["name"]: case for case in map(json.loads, LINES)}


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_saved_stream_answers_as_it_did(name, saved_again, tmp_path):
    case, model = CASES[name], ig.load(FOLDER / f"{name}.isogrove")
    if saved_again:
        model.save(tmp_path / "again")
        model = ig.load(tmp_path / "again")
    assert (model.threshold_, model.season_) == (case["threshold"], case["season"])
    assert json.loads(json.dumps(clone(model).get_params())) == case["parameters"] | {
        "bad_cells": "raise",
        "by": None,
        "n_jobs": None,
    }
    for key, found in MAKER["answers"](model, case["values"], case["times"]).items():
        if key.endswith("reasons"):
            assert found == case["answers"][key]
        else:
            assert_allclose(found, case["answers"][key], rtol=1e-6, atol=1e-6, err_msg=key)
