"""Checks on the names of columns, in a table and in ``columns=``."""

from collections import Counter
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from isogrove.errors import InputError, Option
from isogrove.table.warnings import listing

KINDS = ("number", "category", "time", "ignore")


def declared_kinds(columns: Any, names: list[str] | None, width: int) -> dict[int, str]:
    """Check ``columns=``, and return the kind that it gives each position."""
    option = Option("columns")
    if not isinstance(columns, Mapping):
        raise InputError(option, f" must map columns to kinds, such as 'category'; got {columns!r}")
    given = names or [f"x{position}" for position in range(width)]
    kinds: dict[int, str] = {}
    for key, kind in columns.items():
        if not isinstance(kind, str) or kind not in KINDS:
            known = ", ".join(map(repr, KINDS))
            raise InputError(option, f" gives {key!r} the kind {kind!r}; the kinds are {known}")
        # A name comes first, since pandas allows numbers as names.
        position = given.index(str(key)) if str(key) in given else -1
        if position < 0 and isinstance(key, Integral) and -width <= int(key) < width:
            position = int(key) % width
        if position < 0:
            known = listing(list(map(repr, names))) if names else f"numbered 0 to {width - 1}"
            raise InputError(option, f" names {key!r}, but the table's columns are {known}")
        if kinds.setdefault(position, kind) != kind:
            raise InputError(option, f" gives {given[position]!r} two kinds")
    return kinds


def check_distinct(given: Sequence[str], needed: Sequence[str]) -> None:
    """Refuse a table in which a needed name stands for two columns."""
    if len(set(given)) < len(given):
        uses = Counter(given)
        for name in needed:
            if uses[name] > 1:
                raise InputError(
                    f"the table has more than one column named {name!r}; rename or drop the others"
                )
