"""What a series detector found at each point, and the words for it."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats, Indices


class Kind(IntEnum):
    """The sort of anomaly that a point looks most like."""

    SPIKE = 0
    LEVEL_SHIFT = 1
    NOISIER = 2
    QUIETER = 3
    SHAPE = 4
    RELATION = 5


_ARRAYS = ("values", "expected", "anomaly_score", "is_anomaly", "kinds", "band", "blame")
_ROWS = ("start_row", "end_row")
_BLANKS = {"expected": np.nan, "band": np.nan, "ticks": -1}
_WORDS = (
    "spike",
    "level shift",
    "variance shift, noisier than usual",
    "variance shift, quieter than usual",
    "unusual shape",
    "out of step with the other columns",
)


class Verdicts(NamedTuple):
    """What a method says of some points. All but the scores may be left out.

    ``expected``, the half-width ``band`` around it and ``blame`` have a column for each sensor.
    ``blame`` is at least 0, on any scale. The base class sets ``flags`` and ``ticks``.
    """

    scores: Floats
    expected: Floats | None = None
    kinds: NDArray[np.int8] | None = None
    band: Floats | None = None
    blame: Floats | None = None
    flags: Flags | None = None
    ticks: Indices | None = None

    def take(self, rows: Indices) -> "Verdicts":
        """The verdicts on some of the points."""
        return Verdicts._make(None if field is None else field[rows] for field in self)

    def in_units(self, centre: Floats, scale: Floats) -> "Verdicts":
        """Undo the scaling of the values."""
        with np.errstate(over="ignore"):
            expected = None if self.expected is None else centre + scale * self.expected
            band = None if self.band is None else scale * self.band
        return self._replace(expected=expected, band=band)

    @staticmethod
    def joined(count: int, parts: "list[tuple[Indices | None, Verdicts]]") -> "Verdicts":
        """Put each part at its rows (None is all) among ``count``; other rows are not judged."""
        if len(parts) == 1 and parts[0][0] is None:
            return parts[0][1]
        whole: dict[str, NDArray[Any]] = {"scores": np.zeros(count)}
        for rows, part in parts:
            for name, field in zip(part._fields, part, strict=True):
                if field is not None:
                    if name not in whole:
                        blank = _BLANKS.get(name, 0)
                        whole[name] = np.full((count, *field.shape[1:]), blank, field.dtype)
                    whole[name][slice(None) if rows is None else rows] = field
        return Verdicts(**whole)


@dataclass(frozen=True)
class Findings:
    """The result of ``inspect``: arrays with one entry for each row, in the input's order.

    For several sensors, ``values``, ``expected``, ``band`` and ``blame`` have a column for each.

    Attributes
    ----------
    values, expected, band : ndarray
        The value, what was expected there, and how far from that a usual value may lie. They are
        NaN where unknown.
    anomaly_score, is_anomaly : ndarray
        As from the methods of the same names.
    kinds, blame : ndarray
        A ``Kind``, and each column's share of the blame. They have a meaning only in flagged rows.
    columns : tuple of str
        The columns' names.
    episodes : ndarray or None
        As from ``episodes``, if ``inspect`` was given rules for them.
    """

    values: Floats
    expected: Floats
    anomaly_score: Floats
    is_anomaly: Flags
    kinds: NDArray[np.int8]
    band: Floats
    blame: Floats
    columns: tuple[str, ...]
    episodes: NDArray[np.void] | None = None

    @classmethod
    def of(cls, values: Floats, found: Verdicts, columns: tuple[str, ...]) -> "Findings":
        """Fill in what the method left out, without taking memory for it."""
        count, width = values.shape

        def shaped(field: Floats | None, blank: float = np.nan) -> Floats:
            field = np.broadcast_to(blank, values.shape) if field is None else field
            return field[:, 0] if width == 1 else field

        blame = found.blame
        if blame is not None:
            total = blame.sum(axis=1, keepdims=True)
            blame = np.divide(blame, total, out=np.full(blame.shape, 1 / width), where=total > 0)
        return cls(
            shaped(values),
            shaped(found.expected),
            found.scores,
            np.zeros(count, bool) if found.flags is None else found.flags,
            np.zeros(count, np.int8) if found.kinds is None else found.kinds,
            shaped(found.band),
            shaped(blame, 1 / width),
            columns,
        )

    @classmethod
    def joined(cls, parts: "list[Findings]") -> "Findings":
        """Put the findings for several batches end to end."""
        if len(parts) == 1:
            return parts[0]
        episodes, offset = [], 0
        for part in parts:
            if part.episodes is not None:
                episodes.append(moved := part.episodes.copy())
                for name in _ROWS:
                    moved[name] += offset * (moved[name] >= 0)
            offset += len(part.values)
        whole: Any = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS
        }
        return replace(parts[0], episodes=np.concatenate(episodes) if episodes else None, **whole)

    def take(self, rows: Indices) -> "Findings":
        """The findings for some rows, such as those of one series, and the episodes in them."""
        episodes = self.episodes
        if episodes is not None:
            place = np.full(len(self.values) + 1, -1)  # the last is for a row of -1
            place[rows] = np.arange(len(rows))
            episodes = episodes[place[episodes["end_row"]] >= 0]
            for name in _ROWS:
                episodes[name] = place[episodes[name]]
        some = {name: getattr(self, name)[rows] for name in _ARRAYS}
        return replace(self, episodes=episodes, **some)

    def reasons(self, name: str | None = None) -> list[str]:
        """Say what is strange in each flagged row. ``name`` renames a lone column."""
        reasons = [""] * len(self.values)
        flagged = np.flatnonzero(self.is_anomaly)
        for at, reason in zip(flagged.tolist(), self.describe(flagged, name), strict=True):
            reasons[at] = reason
        return reasons

    def describe(self, rows: Indices, name: str | None = None) -> list[str]:
        """Give the reason for each of some rows, naming the column that is most to blame."""
        names = (name,) if name is not None and len(self.columns) == 1 else self.columns
        facts = zip(*(fact.tolist() for fact in self.blamed(rows)), strict=True)
        return [reason(names[column], *rest) for column, *rest in facts]

    def blamed(self, rows: Indices) -> tuple[Indices, Floats, Floats, NDArray[np.int8]]:
        """For some rows: the column most to blame, its value and expected value, and the kind."""
        if len(self.columns) == 1:
            column = np.zeros(len(rows), np.intp)
            return column, self.values[rows], self.expected[rows], self.kinds[rows]
        column = np.where(np.isnan(self.values[rows]), -1, self.blame[rows]).argmax(axis=1)
        return column, self.values[rows, column], self.expected[rows, column], self.kinds[rows]


def reason(name: str, value: float, expected: float, kind: int) -> str:
    """Write "load = 97; expected 41; spike"."""
    return f"{name} = {_comparison(value, expected)}; {_WORDS[kind]}"


def _comparison(value: float, expected: float) -> str:
    if not math.isfinite(expected):
        return _show(value, 1.0)
    error = abs(value - expected)
    return f"{_show(value, error)}; expected {_show(expected, error)}"


def _show(number: float, error: float) -> str:
    """Keep the whole part, three digits at least, and enough to show two digits of ``error``."""
    if not 1e-15 < abs(number) < 1e15:
        return f"{number:.6g}"
    size = min(abs(number) / 10, error or math.inf)
    return f"{round(number, max(0, 1 - math.floor(math.log10(size)))):,.15g}"
