"""The types of saved values. Each checks what a file holds, and names what is wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from isogrove._checks import check_choice, check_count, check_number

Size = int | str | None
"""A length: a number, a symbol that stands for one number wherever it appears, or any."""


@dataclass
class Scope:
    """What is known while one object is loaded: its symbols' values, and each kind's class."""

    sizes: dict[str, int]
    kinds: Callable[[str], type[Any]]

    def match(self, size: Size, found: int, path: str) -> None:
        """Refuse a length other than ``size``. A symbol takes the first length that it meets."""
        wanted = self.sizes.setdefault(size, found) if isinstance(size, str) else size
        if wanted not in (None, found):
            raise ValueError(f"{path} has a size of {found}, where {size!r} is {wanted}")


class Value:
    """The type of a saved value."""

    def dump(self, value: Any) -> Any:
        """Return ``value`` as plain data."""
        return value

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        """Return the value that ``data`` stands for, or raise an error that names ``path``."""
        raise NotImplementedError


def expect(data: Any, types: Any, path: str) -> Any:
    """Return ``data`` if it is an instance of ``types``."""
    if not isinstance(data, types):
        raise ValueError(f"{path} cannot be a {type(data).__name__}")
    return data


class Flag(Value):
    """True or False."""

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        return expect(data, bool, path)


class Text(Value):
    """A string, which is one of ``choices`` if any are given."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        if self.choices:
            check_choice(path, data, self.choices)
        return expect(data, str, path)


@dataclass
class Real(Value):
    """A number from ``low`` to ``high``. Unless ``finite``, any float will do, NaN included."""

    low: float = -math.inf
    high: float = math.inf
    finite: bool = True

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        if not self.finite:
            return float(expect(data, int | float, path))
        return check_number(path, check_number(path, data), self.low, self.high, "[]")


@dataclass
class Whole(Value):
    """An integer from ``low`` to ``high``. It may be the symbol ``size``, or ``below`` one."""

    low: int = 0
    high: float = 2**63 - 1
    size: str | None = None
    below: str | None = None

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        high = self.high if self.below is None else scope.sizes[self.below] - 1
        scope.match(self.size, check_count(path, data, self.low, high), path)
        return data


class Array(Value):
    """A NumPy array.

    Parameters
    ----------
    *shape : int, str or None
        The length of each axis.
    dtype : type
        The type of its items, or a family such as ``np.integer``.
    finite : bool
        Refuse NaN and infinities.
    low : float, optional
        Refuse smaller items.
    below : str, optional
        The items are indices, from 0 to less than this symbol.
    rising : bool
        Each item is greater than the one before.
    """

    def __init__(
        self,
        *shape: Size,
        dtype: type = np.float64,
        finite: bool = True,
        low: float | None = None,
        below: str | None = None,
        rising: bool = False,
    ) -> None:
        self.shape, self.dtype, self.finite = shape, dtype, finite
        self.low, self.below, self.rising = low, below, rising

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        array = expect(data, np.ndarray, path)
        if not np.issubdtype(array.dtype, self.dtype) or array.ndim != len(self.shape):
            raise ValueError(f"{path} cannot be a {array.ndim}-D array of {array.dtype}")
        for size, found in zip(self.shape, array.shape, strict=True):
            scope.match(size, found, path)
        if self.finite and array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError(f"{path} holds a number that is not finite")
        if self.low is not None and (array < self.low).any():
            raise ValueError(f"{path} holds a number below {self.low}")
        if self.below and ((array < 0) | (array >= scope.sizes[self.below])).any():
            raise ValueError(f"{path} holds an index that is out of range")
        if self.rising and (array[1:] <= array[:-1]).any():
            raise ValueError(f"{path} is not in rising order")
        return array


@dataclass
class Maybe(Value):
    """None, or a value of the given type."""

    item: Value

    def dump(self, value: Any) -> Any:
        return None if value is None else self.item.dump(value)

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        return None if data is None else self.item.load(data, scope, path)


@dataclass
class List(Value):
    """Values of one type, loaded as a list or, with ``into=tuple``, as a tuple."""

    item: Value
    length: Size = None
    into: type = list

    def dump(self, value: Any) -> Any:
        return [self.item.dump(item) for item in value]

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        scope.match(self.length, len(expect(data, list | tuple, path)), path)
        return self.into(self.item.load(item, scope, f"{path}[{i}]") for i, item in enumerate(data))


class Tuple(Value):
    """One value of each of the given types."""

    def __init__(self, *items: Value) -> None:
        self.items = items

    def dump(self, value: Any) -> Any:
        return [item.dump(part) for item, part in zip(self.items, value, strict=True)]

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        scope.match(len(self.items), len(expect(data, list | tuple, path)), path)
        return tuple(item.load(data[i], scope, f"{path}[{i}]") for i, item in enumerate(self.items))


@dataclass
class Map(Value):
    """A dict, whose keys are scalars. It keeps its order."""

    key: Value
    item: Value
    length: Size = None

    def dump(self, value: Any) -> Any:
        return {key: self.item.dump(item) for key, item in value.items()}

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        scope.match(self.length, len(expect(data, dict, path)), path)
        return {
            self.key.load(key, scope, path): self.item.load(item, scope, f"{path}[{key!r}]")
            for key, item in data.items()
        }
