"""The error for bad input. It holds facts, and each front end words them in its own terms."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Option:
    """A parameter that a message mentions: its Python name and, unless ``...``, a value for it."""

    name: str
    value: Any = ...

    def __str__(self) -> str:
        return f"{self.name}=" + ("" if self.value is ... else repr(self.value))


class InputError(ValueError):
    """Data, a file or an option that cannot be used as it is.

    Parameters
    ----------
    *parts : str or Option
        What is wrong and what to do. They are joined as they are.
    column : str or int, optional
        The column at fault.
    row : int, optional
        The row at fault, counting from 0. A front end that read a file can name its line.

    Examples
    --------
    >>> parts = "'n/k' is not a number; allow it with ", Option("bad_cells", "missing")
    >>> print(InputError(*parts, column="age", row=3))
    row 3 of column 'age': 'n/k' is not a number; allow it with bad_cells='missing'
    """

    def __init__(
        self, *parts: str | Option, column: str | int | None = None, row: int | None = None
    ) -> None:
        super().__init__(*parts)
        self.column, self.row = column, row

    def worded(
        self, option: Callable[[Option], str] = str, row: Callable[[int], str] = "row {}".format
    ) -> str:
        """Write the message, with a front end's own words for an option and for a row."""
        place = [] if self.row is None else [row(self.row)]
        place += [] if self.column is None else [f"column {self.column!r}"]
        text = "".join(option(part) if isinstance(part, Option) else part for part in self.args)
        return f"{' of '.join(place)}: {text}" if place else text

    def __str__(self) -> str:
        return self.worded()
