"""How a column is written, and what a user can say about that."""

from dataclasses import dataclass, replace
from typing import ClassVar

from isogrove.errors import InputError, Option
from isogrove.storage import List, Saved, Text

# Missing even among words. ``is_missing`` has more, such as "-" and "none", which among words may
# be categories.
MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT", r"\N")
DECIMAL_MARKS = (".", ",")
DAY_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class Hints:
    """What the user said about a column. Whatever is None is worked out from its cells."""

    kind: str | None = None  # "number", "category" or "time"
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()  # more words for a missing value, or markers such as "-999"
    usual_decimal: str | None = None  # the mark of other columns; it only settles a doubt

    def __post_init__(self) -> None:
        for name, choices in (("decimal", DECIMAL_MARKS), ("dates", DAY_ORDERS)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(
                    Option(name), f" must be {choices[0]!r} or {choices[1]!r}; got {value!r}"
                )


NO_HINTS = Hints()


@dataclass(frozen=True)
class Format(Saved):
    """How to read a column's text. It gives a cell the same value in any batch.

    Of the two kinds for categories, "text" strips each cell and blanks the ``MISSING`` words, and
    "verbatim" does not. If ``decimal`` or ``dates`` is "", a cell that depends on it is bad.
    """

    kind: str = "number"
    decimal: str = ""
    unit: str = ""
    dates: str = ""
    missing: tuple[str, ...] = ()

    saved_state: ClassVar = {
        "kind": Text("number", "boolean", "duration", "time", "text", "verbatim"),
        "decimal": Text("", *DECIMAL_MARKS),
        "unit": Text(),
        "dates": Text("", *DAY_ORDERS),
        "missing": List(Text(), into=tuple),
    }

    def alternatives(self) -> list["Format"]:
        """This format with each order of day and month, or else with each decimal mark."""
        if self.kind == "time":
            return [replace(self, dates=order) for order in DAY_ORDERS]
        return [replace(self, decimal=mark) for mark in DECIMAL_MARKS]

    def with_hints(self, hints: Hints) -> "Format":
        """This format, but for what the user says of the rows at hand."""
        return replace(
            self,
            decimal=hints.decimal or self.decimal,
            dates=hints.dates or self.dates,
            missing=tuple(dict.fromkeys([*self.missing, *hints.missing])),
        )
