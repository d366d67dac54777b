"""Classes that declare what they save, and the one way in which that is written and read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass
from typing import Any, ClassVar

from isogrove._checks import check_choice, check_count
from isogrove.storage.values import Scope, Size, Value, expect

State = dict[str, Any]
"""An object as plain data: its fields by their names in the file, and keys that start with $."""


class NewerFileError(ValueError):
    """The file holds something that only a later release knows."""


@dataclass
class Field:
    """A saved attribute. An ``optional`` one may be unset, and is then left out of the file."""

    attribute: str
    value: Value
    optional: bool = False


Fields = Mapping[str, Field | Value | None]


class Saved:
    """A class whose objects can be part of a model file.

    A dataclass is loaded through its constructor. Any other part is made without ``__init__``.

    Attributes
    ----------
    saved_state : dict
        Each name in the file, with its ``Field``, or with its type alone if the attribute has the
        same name. A subclass adds to its bases' fields, and drops one by giving None. Fields are
        loaded in this order. No other attribute is saved.
    state_version : int
        Goes up when a released ``saved_state`` changes.
    migrations : dict
        For each earlier version, a function from its state to that of the next version.
    """

    saved_state: ClassVar[Fields] = {}
    state_version: ClassVar[int] = 1
    migrations: ClassVar[Mapping[int, Callable[[State], State]]] = {}
    _saved_fields: ClassVar[dict[str, Field]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        declared: dict[str, Field | Value | None] = {}
        for base in reversed(cls.__mro__):
            declared.update(vars(base).get("saved_state", {}))
        cls._saved_fields = {
            name: field if isinstance(field, Field) else Field(name, field)
            for name, field in declared.items()
            if field is not None
        }

    def _check_loaded(self) -> None:
        """Raise any error if the fields, each valid alone, do not make a working object."""

    def _sizes(self) -> dict[str, int]:
        """The values of symbols that follow from the fields, but are not the length of any."""
        return {}


def dump_fields(part: Saved) -> State:
    """Return the declared state of ``part``."""
    state: State = {} if part.state_version == 1 else {"$version": part.state_version}
    for name, field in part._saved_fields.items():
        if not field.optional or hasattr(part, field.attribute):
            state[name] = field.value.dump(getattr(part, field.attribute))
    return state


def migrate(cls: type[Saved], data: Any, path: str) -> State:
    """Bring a state up to the version that ``cls`` declares."""
    state: State = expect(data, dict, path)
    version = check_count(f"the version of {path}", state.get("$version", 1))
    if version > cls.state_version:
        raise NewerFileError(f"version {version} of the state of {path}")
    for step in range(version, cls.state_version):
        state = cls.migrations[step](state)
    return state


def load_fields(cls: type[Saved], state: State, scope: Scope, path: str) -> dict[str, Any]:
    """Check a state against the declaration of ``cls``, and return the attributes."""
    fields, attributes = cls._saved_fields, {}
    if unknown := [name for name in state if name not in fields and not name.startswith("$")]:
        raise ValueError(f"{path} has no field {unknown[0]!r}")
    for name, field in fields.items():
        if name in state:
            attributes[field.attribute] = field.value.load(state[name], scope, f"{path}.{name}")
        elif not field.optional:
            raise ValueError(f"{path}.{name} is missing")
    return attributes


class Part(Value):
    """An object of a ``Saved`` class.

    A part has symbols of its own. ``Part(Whitening, d="width")`` ties its ``d`` to the owner's
    ``width``, whichever of them is met first.
    """

    def __init__(self, cls: type[Any], /, **ties: Size) -> None:
        self.cls, self.ties = cls, ties

    def dump(self, value: Any) -> Any:
        return dump_fields(value)

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        known = {
            own: scope.sizes.get(outer) if isinstance(outer, str) else outer
            for own, outer in self.ties.items()
        }
        inner = Scope({own: size for own, size in known.items() if size is not None}, scope.kinds)
        attributes = load_fields(self.cls, migrate(self.cls, data, path), inner, path)
        if is_dataclass(self.cls):
            part: Any = self.cls(**attributes)
        else:
            part = object.__new__(self.cls)
            for name, value in attributes.items():
                setattr(part, name, value)
        part._check_loaded()
        for own, size in part._sizes().items():
            inner.match(own, size, path)
        for own, outer in self.ties.items():
            if own in inner.sizes:
                scope.match(outer, inner.sizes[own], path)
        return part


class OneOf(Value):
    """One of several parts. The file names which, as ``$kind``."""

    def __init__(self, **parts: Part) -> None:
        self.parts = parts

    def dump(self, value: Any) -> Any:
        kind = {part.cls: kind for kind, part in self.parts.items()}[type(value)]
        return {"$kind": kind, **self.parts[kind].dump(value)}

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        check_choice(f"the kind of {path}", expect(data, dict, path).get("$kind"), self.parts)
        return self.parts[data["$kind"]].load(data, scope, path)
