"""Flagged rows, grouped by what is strange in them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from isogrove._types import Indices
from isogrove.table import Cause, Kind

EXAMPLES = 5
_AT_ONCE = 20_000


def in_parts(rows: Indices) -> list[Indices]:
    """Split rows into parts whose reasons take little memory to work out."""
    return [rows[start : start + _AT_ONCE] for start in range(0, len(rows), _AT_ONCE)]


class Explainer:
    """Asks a tabular detector about rows of ``X``, once for each flagged row."""

    def __init__(self, detector: Any, X: Any) -> None:
        self._detector, self._X = detector, X
        self._known: dict[int, Cause] = {}

    def __call__(self, rows: Indices) -> list[str]:
        """Return the rows' reasons."""
        try:
            return [self._known[row].reason for row in rows.tolist()]
        except KeyError:
            reasons: list[str] = self._detector.reasons(self._X[rows])
            return reasons

    def causes(self, rows: Indices) -> list[Cause]:
        """Return the rows' causes, and remember them."""
        causes = [one for part in in_parts(rows) for one in self._detector.causes(self._X[part])]
        self._known.update(zip(rows.tolist(), causes, strict=True))
        return causes


@dataclass(frozen=True)
class Strange:
    """A row that a summary shows."""

    row: int  # among the data rows, from 0
    score: float
    reason: str
    cells: dict[str, Any]
    mark_line: str  # the row as a line of a file of marks, with the mark left empty


@dataclass
class Group:
    """The flagged rows of one cause."""

    kind: Kind
    columns: tuple[str, ...]
    count: int = 0
    examples: list[Strange] = field(default_factory=list)  # the strangest, in order

    @property
    def title(self) -> str:
        """Name the cause, as in "amount: far above usual"."""
        return f"{' and '.join(self.columns)}: {self.kind}" if self.columns else "no single column"


def by_cause(causes: Iterable[Cause]) -> dict[tuple[Kind, tuple[str, ...]], Indices]:
    """Return the positions of each kind of cause in each column, or pair of columns."""
    places: dict[tuple[Kind, tuple[str, ...]], list[int]] = {}
    for at, (column, kind, partner, _) in enumerate(causes):
        columns = sorted(name for name in (column, partner) if name is not None)
        places.setdefault((kind, tuple(columns)), []).append(at)
    return {key: np.array(own) for key, own in places.items()}
