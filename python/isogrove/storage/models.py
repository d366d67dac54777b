"""Whole models: a kind, the constructor's parameters, a declared state and the core's sections."""

import inspect
import os
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from isogrove import _core
from isogrove.storage.parts import NewerFileError, Saved, dump_fields, load_fields, migrate
from isogrove.storage.tree import read_tree, write_tree
from isogrove.storage.values import Scope, Value, expect


class Model(Saved):
    """Something that ``save`` writes and ``isogrove.load`` returns.

    It is loaded as ``cls(**parameters)``, so a parameter that a file lacks takes its default.

    Attributes
    ----------
    kind : str
        The class's name in files, which never changes.
    """

    kind: ClassVar[str]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to ``path``, atomically. ``isogrove.load`` reads it."""
        _core.write_file(os.fspath(path), _core.pack(write_tree(Nested().dump(self))))

    def _check_fitted(self) -> None:
        """Raise unless the model has been fitted."""
        raise NotImplementedError

    def _parameters(self) -> dict[str, Any]:
        """The constructor's arguments, as plain data."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def _sections(self) -> dict[str, bytes]:
        """The bytes that the core writes and reads for this model, by name."""
        return {}

    def _section_prefix(self) -> str:
        """Starts the sections' names, if C would misread them without Python's state."""
        return ""

    def _restore(self, sections: dict[str, bytes]) -> None:
        """Take back what ``_sections`` gave. The declared fields are already set."""

    def _restore_bare(self, sections: dict[str, bytes]) -> None:
        """Become the model in a file that C or C++ made, which has only the core's sections."""
        raise NotImplementedError


class Nested(Value):
    """A fitted model of any kind."""

    def dump(self, value: Any) -> Any:
        value._check_fitted()
        cls = type(value)
        if "kind" not in vars(cls):  # a subclass would come back as its base
            raise TypeError(f"a {cls.__name__} cannot go in a model file; use pickle for it")
        parameters = value._parameters()
        if isinstance(parameters.get("random_state"), np.random.RandomState | np.random.Generator):
            parameters["random_state"] = None  # the fit has already drawn from it
        state = {"$kind": cls.kind, "$parameters": parameters, **dump_fields(value)}
        prefix = value._section_prefix()
        return state | {"$sections": {prefix + n: part for n, part in value._sections().items()}}

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        cls = scope.kinds(expect(data, dict, path)["$kind"])
        state = migrate(cls, data, path)
        if unknown := state["$parameters"].keys() - inspect.signature(cls).parameters.keys():
            raise NewerFileError(f"the parameter {min(unknown)!r}")
        model = cls(**state["$parameters"])
        for name, value in load_fields(cls, state, Scope({}, scope.kinds), path).items():
            setattr(model, name, value)
        prefix = model._section_prefix()
        model._restore({n.removeprefix(prefix): part for n, part in state["$sections"].items()})
        model._check_loaded()
        return model


def read_model(path: str | os.PathLike[str], kinds: Callable[[str], type[Model] | None]) -> Any:
    """Read a model file. ``kinds`` gives the class of a kind, or None if there is none."""

    def known(kind: str) -> type[Model]:
        if (cls := kinds(kind)) is None:
            raise NewerFileError(f"a model of the kind {kind!r}")
        return cls

    sections = _core.unpack(_core.read_file(os.fspath(path)))
    try:
        if "python" in sections:
            return Nested().load(read_tree(sections), Scope({}, known), "model")
        model = known("forest")()
        model._restore_bare(sections)
        model._check_loaded()
    except (_core.ModelFileError, ImportError):
        raise
    except NewerFileError as error:
        raise _core.ModelFileError(
            f"the model file {path} has {error}, which is newer than this release; upgrade isogrove"
        ) from None
    except Exception as error:
        cause = str(error) if isinstance(error, ValueError) else repr(error)
        raise _core.ModelFileError(f"the model in {path} is damaged: {cause}") from error
    return model
