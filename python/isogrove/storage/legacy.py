"""Saves the attributes of the classes that do not declare their state yet."""

from typing import Any

from isogrove.storage.parts import Part, Saved, State
from isogrove.storage.values import Scope, Value


def _classes(base: type) -> dict[str, type]:
    found = {base.__name__: base}
    for cls in base.__subclasses__():
        found |= _classes(cls)
    return found


class _Anything(Value):
    def dump(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(self.dump, value))
        if isinstance(value, Stored):
            return {"$kind": type(value).__name__} | {
                name: self.dump(item) for name, item in vars(value).items()
            }
        if isinstance(value, Saved):
            return {"$kind": type(value).__name__} | Part(type(value)).dump(value)
        return value

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        if isinstance(data, list | tuple):
            return type(data)(self.load(item, scope, path) for item in data)
        if not isinstance(data, dict) or "$kind" not in data:
            return data
        cls = (_classes(Saved) | _classes(Stored))[data["$kind"]]
        if not issubclass(cls, Stored):
            return Part(cls).load(data, scope, path)
        part = object.__new__(cls)
        vars(part).update({k: self.load(v, scope, path) for k, v in data.items() if k != "$kind"})
        return part


class Stored:
    """A class that is saved as its name and its ``__dict__``."""

    _undeclared = _Anything


def dump_model(model: Any, parameters: State) -> State:
    """Return a model's attributes."""
    kind = type(model).__name__.removesuffix("Detector").removeprefix("OneClass").lower()
    state = {k[:-1]: _Anything().dump(v) for k, v in vars(model).items() if k.endswith("_")}
    return {"$kind": kind, "$parameters": parameters, **state}


def load_model(model: Any, state: State, scope: Scope) -> None:
    """Set a model's attributes."""
    for name, data in state.items():
        if not name.startswith("$"):
            setattr(model, name + "_", _Anything().load(data, scope, name))
