"""One input column, in a form that is the same whichever library it came from."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._core import ArrowStrings
from isogrove._types import Floats, Indices

NATIVE = frozenset(np.dtype(code) for code in "?bBhHiIlLqQfd")

_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "s")


@dataclass(slots=True)
class Numbers:
    """Numbers of a type in ``NATIVE``; NaN is missing."""

    values: NDArray[Any]
    style: str = ""  # "boolean", or "duration" for seconds


class Texts:
    """Row ``i`` holds ``labels[codes[i]]``. Labels may repeat or be unused; "" is missing."""

    arrow: ArrowStrings | None = None

    def __init__(
        self, codes: NDArray[np.integer[Any]], labels: list[str], declared: bool = False
    ) -> None:
        self.codes, self.labels = codes, labels
        self.declared = declared  # its type says that it is categorical
        self.typed: dict[int, float] = {}  # by code: the cells that came as numbers, not as text

    @classmethod
    def from_arrow(cls, strings: Any) -> "Texts":
        """Borrow a column of strings that has ``__arrow_c_stream__``, without copying it."""
        texts = cls.__new__(cls)
        texts.arrow, texts.declared, texts.typed = ArrowStrings(strings), False, {}
        return texts

    def __getattr__(self, name: str) -> Any:
        # Borrowed strings are hashed on first need, which numbers and dates never have.
        if self.arrow is None or name not in ("codes", "labels"):
            raise AttributeError(name)
        self.codes, self.labels = self.arrow.factorize()
        return getattr(self, name)

    def __len__(self) -> int:
        return len(self.codes if self.arrow is None else self.arrow)

    def cell(self, row: int) -> str:
        """The text of one row."""
        return self.take(np.array([row])).labels[0]

    def take(self, rows: Indices) -> "Texts":
        """Some of the rows, with no unused label."""
        if self.arrow is not None:
            return Texts(*factorize(self.arrow.take(rows)))
        codes, used = factorize(self.codes[rows].tolist())
        taken = Texts(codes, [self.labels[code] for code in used], self.declared)
        if self.typed:
            taken.typed = {
                new: self.typed[old] for new, old in enumerate(used) if old in self.typed
            }
        return taken

    def counts(self) -> Indices:
        """The number of rows for each label."""
        return np.bincount(self.codes, minlength=len(self.labels))


@dataclass(slots=True)
class Times:
    """Seconds since 1970, with their fractions; NaN is missing."""

    seconds: Floats  # in UTC, if there is a zone or an offset
    zone: str = ""
    offset: Floats | None = None  # each row's own seconds ahead of UTC, or NaN if it gave none
    dated: bool = True  # False for bare times of day

    def microseconds(self) -> Floats:
        """Whole microseconds since 1970, which are exact from the year 1700 to 2240."""
        whole = np.floor(self.seconds)
        ticks: Floats = whole * 1e6 + np.rint((self.seconds - whole) * 1e6)
        return ticks


@dataclass(slots=True)
class Unusable:
    """A column that no detector can use."""

    what: str


Column = Numbers | Texts | Times | Unusable


def native(values: Any) -> NDArray[Any]:
    """Return real numbers in a type in ``NATIVE``, with NaN for masked cells."""
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported; give real and imaginary parts a column each")
    if isinstance(values, np.ma.MaskedArray):
        values = (
            np.ma.filled(values.astype(np.float64), np.nan) if values.mask.any() else values.data
        )
    array = np.asarray(values)
    return array if array.dtype in NATIVE and array.flags.aligned else array.astype(np.float64)


def from_array(values: NDArray[Any]) -> Column:
    """Read a 1-D NumPy array of any type."""
    kind = values.dtype.kind
    if kind in "biufc":
        return Numbers(native(values), "boolean" if kind == "b" else "")
    if kind == "M":
        return Times(epoch_seconds(values))
    if kind == "m":
        return Numbers(np.ma.filled(values / _SECOND, np.nan), "duration")
    return from_cells(values.tolist())


def epoch_seconds(moments: NDArray[np.datetime64]) -> Floats:
    """Seconds since 1970, to the microsecond, with NaN for a missing moment."""
    # As a float, a count of nanoseconds would be rounded before the division.
    seconds: Floats = np.ma.filled(
        (moments.astype("M8[us]", copy=False) - _EPOCH) / _SECOND, np.nan
    )
    return seconds


def from_cells(cells: list[Any]) -> Column:
    """Read Python objects, one for each row."""
    try:
        codes, labels = factorize(cells)
    except TypeError:  # some cell has no hash
        return _nested(set(map(type, cells))) or Unusable("Python objects")
    return from_codes(codes, labels)


def factorize(cells: list[Any]) -> tuple[Indices, list[Any]]:
    """Return each cell's index among the distinct ones, and those."""
    labels = list(dict.fromkeys(cells))
    if len(labels) == len(cells):
        return np.arange(len(cells)), labels
    code = dict(zip(labels, range(len(labels)), strict=True))
    return np.fromiter(map(code.__getitem__, cells), np.intp, len(cells)), labels


def from_codes(codes: NDArray[Any], labels: list[Any], declared: bool = False) -> Column:
    """Read rows that hold ``labels[code]``, where a code of -1 is missing."""
    types = set(map(type, labels))
    if nested := _nested(types):
        return nested
    if not declared and str not in types:
        present = types - {type(None)}
        if present and present <= {int, float, Decimal, np.float64}:
            return Numbers(np.array([*labels, None], dtype=np.float64)[codes])
        spans = [isinstance(label, datetime.timedelta) for label in labels]
        if any(spans) and all(s or not spell(v) for s, v in zip(spans, labels, strict=True)):
            seconds = [v.total_seconds() if s else None for s, v in zip(spans, labels, strict=True)]
            return Numbers(np.array([*seconds, None], dtype=np.float64)[codes], "duration")
    texts = Texts(codes, labels, declared)
    if types != {str}:
        texts.labels = list(map(spell, labels))
        # A whole number or a date reads back alike in any format; 1.125 might not.
        texts.typed = {code: float(cell) for code, cell in enumerate(labels) if _is_float(cell)}
    if len(codes) and codes.min() < 0:
        texts.codes = np.where(codes < 0, len(labels), codes.astype(np.intp))
        texts.labels = [*texts.labels, ""]
    return texts


def spell(cell: Any) -> str:
    """Write a cell as a CSV file would hold it, with 3.0 as "3" and anything missing as ""."""
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if _is_float(cell):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    text = str(cell)
    return "" if cell is None or cell is np.ma.masked or text in ("NaT", "<NA>") else text


def _is_float(cell: Any) -> bool:
    return not isinstance(cell, str | int | np.integer) and isinstance(cell, Real | Decimal)


def _nested(types: set[type]) -> Unusable | None:
    for kind in types:
        scalar = issubclass(kind, str | bytes | type(np.ma.masked))
        if not scalar and issubclass(kind, Collection | complex):
            return Unusable(f"{kind.__name__} values")
    return None
