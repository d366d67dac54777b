"""The files of every format open whole, and answer as they did when they were saved.

The folder v1-more was also written by release 0.1.0: it has further files of format 1, and further
answers for those in v1.
"""

import copy
import json
import pickle
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import isogrove as ig
from isogrove.storage.tree import FORMAT

HERE = Path(__file__).parent
MAKER = runpy.run_path(str(HERE / "make_files.py"))
CASES = {
    f"{listing.parent.name}/{case['name']}": case
    for listing in sorted(HERE.glob("v*/expected.jsonl"))
    for case in map(json.loads, listing.read_text().splitlines())
}


def stated(reason):
    """Each clause's column, values and usual range. The words around them are free to change."""
    clauses = re.sub(r", but odd in combination with [^|]*", " ", reason).split("| ")
    return [(c.split()[0], re.findall(r'"[^"]*"|-?\d[\d.]*', c.replace(",", ""))) for c in clauses]


@pytest.mark.filterwarnings("ignore::UserWarning")  # some of the input has unreadable cells
@pytest.mark.parametrize("name", CASES)
def test_a_saved_model_answers_as_it_did(name, tmp_path):
    case, loaded = CASES[name], ig.load(HERE / f"{name}.isogrove")
    loaded.save(tmp_path / "again")
    pickled = pickle.loads(pickle.dumps(copy.deepcopy(loaded)))
    for model in (loaded, ig.load(tmp_path / "again"), pickled):
        assert getattr(model, "threshold_", None) == case["threshold"]
        parameters = {key: repr(value) for key, value in clone(model).get_params().items()}
        assert case.get("parameters", {}).items() <= parameters.items()
        found = MAKER["answers"](model, case["input"])
        # Only the forest's arithmetic is the same on every CPU.
        slack = 0 if isinstance(model, ig.IsolationForest) else 1e-4
        answers = dict(case["answers"])
        if not isinstance(model, ig.Detector) and not any(answers["scores"]):
            # Too short a series went unjudged. Now its spike is flagged.
            assert max(found["scores"]) > model.threshold_
            answers = {key: answers[key] for key in answers.keys() - {"scores", "reasons"}}
        for key, expected in answers.items():
            if key == "reasons" and isinstance(model, ig.Detector):
                for now, then in zip(found[key], expected, strict=True):
                    assert stated(now)[: len(stated(then))] == stated(then)
            elif key in ("reasons", "left_out"):
                assert found[key] == expected
            else:
                np.testing.assert_allclose(found[key], expected, slack, slack, err_msg=key)


def test_a_saved_stream_goes_on():
    forest = ig.load(HERE / "v1" / "forest-stream.isogrove")
    moved = np.random.default_rng(0).normal(50, size=(200, 2))
    assert forest.is_anomaly(moved).all()
    assert forest.partial_fit(moved[:100]).is_anomaly(moved[100:]).mean() < 0.2


def test_the_current_format_has_a_file_for_every_detector():
    kept = {type(ig.load(path)).__name__ for path in HERE.glob(f"v{FORMAT}/*.isogrove")}
    assert kept == {name for name in ig.__all__ if name.endswith(("Detector", "Forest"))} - {
        "Detector"
    }
