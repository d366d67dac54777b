"""Checks on the names of columns, in a table and in ``columns=``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from isogrove._wording import listed
from isogrove.errors import InputError, Option

KINDS = ("number", "category", "time", "ignore")


def declared_kinds(columns: Any, names: list[str] | None, width: int) -> dict[int, str]:
    """Check ``columns=``, and return the kind that it gives each position."""
    option = Option("columns")
    if not isinstance(columns, Mapping):
        raise InputError(option, f" must map columns to kinds, such as 'category'; got {columns!r}")
    kinds: dict[int, str] = {}
    for key, kind in columns.items():
        if not isinstance(kind, str) or kind not in KINDS:
            problem = f" gives {key!r} the kind {kind!r}; the kinds are {listed(KINDS)}"
            raise InputError(option, problem)
        position = position_of(key, names, width, option)
        if kinds.setdefault(position, kind) != kind:
            name = names[position] if names else f"x{position}"
            raise InputError(option, f" gives {name!r} two kinds")
    return kinds


def position_of(key: Any, names: list[str] | None, width: int, option: Option) -> int:
    """Find the column that an option gives by its name or position."""
    given = names or [f"x{position}" for position in range(width)]
    if str(key) in given:  # a name comes first, since pandas allows numbers as names
        return given.index(str(key))
    if isinstance(key, Integral) and not isinstance(key, bool) and -width <= int(key) < width:
        return int(key) % width
    known = listed(names) if names else f"numbered 0 to {width - 1}"
    shown = repr(key) if np.isscalar(key) else f"a {type(key).__name__}"
    raise InputError(option, f" names {shown}, but the table's columns are {known}")


def check_distinct(given: Sequence[str], needed: Sequence[str]) -> None:
    """Refuse a table in which a needed name stands for two columns."""
    if len(set(given)) < len(given):
        uses = Counter(given)
        for name in needed:
            if uses[name] > 1:
                raise InputError(
                    f"the table has more than one column named {name!r}; rename or drop the others"
                )
