"""A schema that comes from a model file is checked before it is used."""

import numpy as np
import pytest

import isogrove as ig
from isogrove import _core
from isogrove.storage.tree import read_tree, write_tree
from isogrove.table import Feature, Schema

pytestmark = pytest.mark.filterwarnings("ignore::isogrove.table.TableWarning")
TABLE = {"x": np.arange(30) / 7, "key": [f"k{k}" for k in range(30)], "c": ["a", "b", "b"] * 10}


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("schema", "columns", 10**12),
        ("schema", "columns", 4),
        ("schema", "names", ["x", 1, "c"]),
        ("schema", "plain", True),
        ("schema", "features", None),
        ("schema", "left_out", {}),
        ("feature", "source", 3),
        ("feature", "source", -1),
        ("feature", "source", 1),
        ("feature", "kind", "number"),
        ("feature", "kind", "other"),
        ("feature", "counts", [20]),
        ("feature", "counts", [20, 0]),
        ("feature", "unseen", np.nan),
        ("ranges", "figures", np.zeros((3, 1))),
    ],
)
def test_a_file_whose_fields_disagree_is_refused(part, name, value, tmp_path):
    path = tmp_path / "model"
    ig.IsolationForest(n_estimators=2, random_state=0).fit(TABLE).save(path)
    state = read_tree(_core.unpack(path.read_bytes()))
    path.write_bytes(_core.pack(write_tree(state)))
    assert ig.load(path).schema_.row_ids == ["key"]
    schema = state["schema"]
    parts = {"schema": schema, "feature": schema["features"][-1], "ranges": schema["ranges"]}
    assert name in parts[part]
    parts[part][name] = value
    path.write_bytes(_core.pack(write_tree(state)))
    with pytest.raises(ig.ModelFileError, match=r"schema|feature"):
        ig.load(path)


def test_a_model_from_c_has_reasons_without_counts_or_ranges():
    features = [Feature("c", 0, "category", {"a": 0.0}, 1.0), Feature("t", 1, "weekday")]
    schema = Schema(2, ["c", "t"], plain=False, learned=features)
    rows = {"c": ["a", "z"], "t": ["2024-01-01"] * 2}
    assert schema.reasons(rows, np.array([[1.0, 1], [1, 0]]), 2) == [
        'c = "a" | t = 2024-01-01; a usual time, but odd in combination with c',
        'c = "z"; never seen in training',
    ]
