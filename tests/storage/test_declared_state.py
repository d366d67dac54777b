"""What the loader lets in, what it refuses, and how a state changes from release to release."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import isogrove as ig
from isogrove import _core
from isogrove import storage as st
from isogrove.storage.tree import read_tree, write_tree

X = np.random.default_rng(0).normal(size=(60, 3))


@dataclass
class Plane(st.Saved):
    saved_state: ClassVar = {"axes": st.Array("d", "k"), "scale": st.Real(0, 1)}
    axes: np.ndarray
    scale: float


class Toy(st.Model):
    kind = "toy"
    saved_state: ClassVar = {
        "centre": st.Field("_centre", st.Array("width")),
        "planes": st.List(st.OneOf(plane=st.Part(Plane, d="width"))),
        "used": st.Array(None, dtype=np.integer, below="width", rising=True),
        "names": st.Map(st.Whole(below="width"), st.Text()),
        "members": st.List(st.Nested()),
    }

    def __init__(self, option=None):
        self.option = option

    def _check_fitted(self):
        pass


@pytest.fixture
def toy():
    model = Toy({1: (2, [3.5]), "keys": {"@tuple": None}})
    model._centre, model.used, model.names = X[0], np.array([0, 2]), {2: "c", 0: "a"}
    model.planes = [Plane(np.asfortranarray(X[:3, :2]), 0.5), Plane(X[:3, :0], 1.0)]
    model.members = [ig.IsolationForest(n_estimators=2, random_state=i).fit(X) for i in (0, 1)]
    return model


@pytest.fixture
def reopen(tmp_path):
    """Saves a model, lets ``edit`` change its state under a right checksum, and loads it."""

    def reopen(model, edit=lambda state: None, cls=Toy):
        path = tmp_path / "model.isogrove"
        model.save(path)
        state = read_tree(_core.unpack(path.read_bytes()))
        edit(state)
        path.write_bytes(_core.pack(write_tree(state)))
        return st.read_model(path, {"toy": cls, "forest": ig.IsolationForest}.get)

    return reopen


def test_what_is_declared_comes_back_and_nothing_else(toy, reopen):
    toy.cache = object()
    loaded = reopen(toy)
    assert vars(loaded).keys() == vars(toy).keys() - {"cache"}
    assert (loaded.option, list(loaded.names.items())) == (toy.option, [(2, "c"), (0, "a")])
    assert_array_equal(loaded.planes[0].axes, X[:3, :2])
    assert loaded.planes[0].axes.flags.f_contiguous
    assert loaded.planes[1].axes.shape == (3, 0)
    for found, saved in zip(loaded.members, toy.members, strict=True):
        assert_array_equal(found.decision_function(X), saved.decision_function(X))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda state: state.pop("used"), "used is missing"),
        (lambda state: state.update(extra=1), "no field 'extra'"),
        (lambda state: state.update(centre=np.zeros(4)), r"planes\[0\].axes has a size of 3"),
        (lambda state: state.update(centre=np.zeros((3, 1))), "centre cannot be a 2-D"),
        (lambda state: state.update(centre=np.full(3, np.nan)), "not finite"),
        (lambda state: state.update(centre=[0.0, 0.0, 0.0]), "cannot be a list"),
        (lambda state: state.update(used=np.zeros(1)), "float64"),
        (lambda state: state.update(used=np.array([3])), "out of range"),
        (lambda state: state.update(used=np.array([-1])), "out of range"),
        (lambda state: state.update(used=np.array([1, 1])), "rising"),
        (lambda state: state.update(names={3: "d"}), "from 0 to 2"),
        (lambda state: state["planes"][1].update(scale=1.5), r"planes\[1\].scale"),
        (lambda state: state["planes"][1].update({"$kind": "line"}), "the kind of"),
        (lambda state: state["members"][1].update(seed=-1), r"members\[1\].seed"),
    ],
)
def test_a_wrong_field_is_refused_by_name(toy, reopen, edit, cause):
    with pytest.raises(ig.ModelFileError, match=f"damaged.*{cause}"):
        reopen(toy, edit)


@pytest.mark.parametrize(
    "edit",
    [
        lambda state: state.update({"$version": 2}),
        lambda state: state["planes"][0].update({"$version": 2}),
        lambda state: state.update({"$kind": "later"}),
        lambda state: state["$parameters"].update(later=1),
    ],
)
def test_a_newer_state_asks_for_an_upgrade(toy, reopen, edit):
    with pytest.raises(ig.ModelFileError, match="upgrade isogrove"):
        reopen(toy, edit)


def test_a_later_release_renames_adds_and_migrates(toy, reopen):
    class Later(Toy):
        kind, state_version = "toy", 2
        saved_state: ClassVar = {
            "centre": st.Field("_location", st.Array("width")),
            "count": st.Whole(),
        }
        migrations: ClassVar = {1: lambda state: state | {"count": len(state["used"])}}

        def __init__(self, option=None, added="default"):
            self.option, self.added = option, added

    loaded = reopen(toy, cls=Later)
    assert (loaded.added, loaded.count) == ("default", 2)
    assert_array_equal(loaded._location, X[0])


def test_a_parameter_that_the_file_lacks_takes_its_default(reopen):
    forest = ig.IsolationForest(n_estimators=2, reservoir_size=99).fit(X)
    loaded = reopen(forest, lambda state: state["$parameters"].pop("reservoir_size"))
    assert clone(loaded).get_params() == ig.IsolationForest(n_estimators=2).get_params()


@pytest.mark.parametrize("change", [lambda data: data[:-8], lambda data: data + bytes(8)])
def test_arrays_must_fill_their_section(tmp_path, change):
    path = tmp_path / "model.isogrove"
    ig.IsolationForest(n_estimators=2).fit(pd.DataFrame(X)).save(path)
    sections = _core.unpack(path.read_bytes())
    path.write_bytes(_core.pack(sections | {"arrays": change(sections["arrays"])}))
    with pytest.raises(ig.ModelFileError, match="damaged"):
        ig.load(path)


def test_a_subclass_is_not_saved_as_its_base(tmp_path):
    class Mine(ig.IsolationForest):
        pass

    with pytest.raises(TypeError, match="use pickle"):
        Mine(n_estimators=2).fit(X).save(tmp_path / "model.isogrove")
    assert not list(tmp_path.iterdir())
