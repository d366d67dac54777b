"""How the table layer speaks to the user."""

import json
import sys
import warnings

_INSIDE = ("isogrove.", "contextlib", "sklearn.")  # what lies between the user and this layer
_LONGEST_QUOTE = 40


class TableWarning(UserWarning):
    """A column was left out, or some of its cells were not read as they were written."""


class LeftOutWarning(TableWarning):
    """Some columns are not used. ``schema_.left_out`` gives the causes."""


class BadCellsWarning(TableWarning):
    """Cells that could not be read count as missing. ``counts`` says how many in each column."""

    def __init__(self, message: str, counts: dict[str, int] | None = None) -> None:
        super().__init__(message)
        self.counts = counts or {}


def warn(warning: TableWarning) -> None:
    """Warn at the line of the user's code that called the library."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_INSIDE):
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)


def quote(text: str) -> str:
    """Show a user's text in quotes, on one line and at a readable length."""
    if len(text) > _LONGEST_QUOTE:
        text = text[: _LONGEST_QUOTE - 3] + "..."
    return json.dumps(text, ensure_ascii=not text.isprintable())
