"""How far new rows have moved from the training rows, column by column.

Each feature has a few *events*, such as "above the training median", "missing" or "is Lyon". Their
counts in training are known from the schema, and their counts in new rows add up over batches. A
column has moved if some event's share differs by more than sampling explains.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from isogrove._types import Floats
from isogrove._wording import counted
from isogrove.errors import InputError
from isogrove.evaluation.display import Table
from isogrove.table import Feature, Rows, Schema
from isogrove.table.ranges import LEVELS, TAIL, UsualRanges, quantile_ranks
from isogrove.table.warnings import quote

_FALSE_ALARMS = 0.001  # roughly, the chance that rows like the training rows have a moved column
_LEAST_DISTANCE = 0.02  # large tables show smaller changes, which do not matter
_FORMAT_1_SAMPLE = 128  # it kept a range alone, from this many rows or more if the table had them


class ColumnDrift(NamedTuple):
    """One column's largest change. ``distance`` is NaN if the model kept nothing to compare."""

    column: str
    moved: bool
    distance: float  # from 0 to 1: the difference between the next two shares
    training: float
    now: float
    change: str  # the rows that those are shares of, as in "above 310" or "missing"


@dataclass(frozen=True, eq=False, repr=False)
class Drift(Sequence[ColumnDrift]):
    """A table with a ``ColumnDrift`` for each column in use. Add two to combine their batches.

    Index it by position or by a column's name. ``pandas.DataFrame(drift)`` makes it a frame.

    Attributes
    ----------
    n_rows, n_flagged : int
        The rows that were compared, and how many of them the detector flags.
    expected_rate : float or None
        The share of normal rows that it should flag; None if it was given a ``threshold``.
    """

    n_rows: int
    n_flagged: int
    expected_rate: float | None
    _schema: Schema
    _counts: list[Floats]  # for each feature, the new rows in each of its events

    @classmethod
    def measure(
        cls, schema: Schema, rows: Rows, n_flagged: int, expected_rate: float | None
    ) -> "Drift":
        """Count the events in encoded rows."""
        columns = zip(schema.features, _sorted_columns(rows), strict=True)
        counts = [
            _count(feature, _cuts(schema.usual, at), values, len(rows))
            for at, (feature, values) in enumerate(columns)
        ]
        return cls(len(rows), n_flagged, expected_rate, schema, counts)

    @property
    def flagged_rate(self) -> float:
        """The share of the rows that is flagged."""
        return self.n_flagged / max(self.n_rows, 1)

    @property
    def moved(self) -> list[str]:
        """The names of the columns that have moved, furthest first."""
        return [row.column for row in sorted(self, key=_rank) if row.moved]

    def __add__(self, other: "Drift") -> "Drift":
        if not isinstance(other, Drift):
            return NotImplemented
        ours, theirs = self._schema, other._schema
        alike = ours is theirs or (
            ours.features == theirs.features
            and all(
                np.array_equal(_cuts(ours.usual, at), _cuts(theirs.usual, at), equal_nan=True)
                for at in range(len(self._counts))
            )
        )
        if not alike:
            raise InputError("these drift tables come from different fits, so they cannot be added")
        return replace(
            self,
            n_rows=self.n_rows + other.n_rows,
            n_flagged=self.n_flagged + other.n_flagged,
            _counts=list(map(np.add, self._counts, other._counts)),
        )

    def __radd__(self, other: int) -> "Drift":
        return self if other == 0 else NotImplemented  # `sum` starts from 0

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, str):
            return {row.column: row for row in self._columns}[which]
        return self._columns[which]

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return a dictionary for each column."""
        return [row._asdict() for row in self]

    def table(self) -> Table:
        """Lay the columns out for reading, those that have moved first."""
        rows = [["column", "moved", "largest change", "training", "now"]]
        for row in sorted(self, key=_rank):
            shares = [
                "" if np.isnan(share) else f"{share:.1%}" for share in (row.training, row.now)
            ]
            rows.append([row.column, "yes" if row.moved else "no", row.change, *shares])
        title = f"{self.flagged_rate:.1%} of {counted(self.n_rows, 'row')} flagged"
        if self.expected_rate is not None:
            title += f"; {100 * self.expected_rate:.2g}% expected"
        return Table(title, rows)

    def __repr__(self) -> str:
        return self.table().text()

    def _repr_html_(self) -> str:
        return self.table().html()

    @cached_property
    def _columns(self) -> list[ColumnDrift]:
        features, usual = self._schema.features, self._schema.usual
        needed = np.log(len(features) / _FALSE_ALARMS)
        parts: dict[int, list[ColumnDrift]] = {}
        for at, (feature, now) in enumerate(zip(features, self._counts, strict=True)):
            found = _compare(feature, usual, at, now / max(self.n_rows, 1), self.n_rows, needed)
            parts.setdefault(feature.source, []).append(found)
        return [min(own, key=_rank) for own in parts.values()]


def _rank(row: ColumnDrift) -> tuple[bool, float]:
    return not row.moved, -np.nan_to_num(row.distance)


def _sorted_columns(rows: Rows) -> Iterator[Floats]:
    """Each feature's values in order, NaN last. Those of a sparse matrix lack its zeros."""
    if sparse.issparse(rows.data):
        matrix = rows.data.tocsc()
        columns = iter(np.split(matrix.data, matrix.indptr[1:-1]))
    else:
        columns = map(rows.column, range(rows.width))
    return (np.sort(column.astype(np.float64)) for column in columns)


def _cuts(usual: UsualRanges | None, at: int) -> Floats:
    if usual is None:
        return np.empty(0)
    return np.array(usual.of(at)[:2]) if usual.quantiles is None else usual.quantiles_of(at)


def _categories(feature: Feature) -> dict[float, str]:
    """Each category's value and its commonest spelling, in the order of ``counts``."""
    names: dict[float, str] = {}
    for text, value in feature.categories.items():
        names.setdefault(float(np.float32(value)), text)
    return names


def _count(feature: Feature, cuts: Floats, values: Floats, n_rows: int) -> Floats:
    """Count each category and the unseen; or those below each cut, above each, and missing."""
    if feature.counts:
        known = list(_categories(feature))
        counts = np.searchsorted(values, known, "right") - np.searchsorted(values, known)
        return np.append(counts, n_rows - counts.sum())
    zeros, present = n_rows - len(values), np.searchsorted(values, np.nan)
    below = np.searchsorted(values, np.nan_to_num(cuts, nan=-np.inf)) + zeros * (cuts > 0)
    above = present - np.searchsorted(values[:present], cuts, "right") + zeros * (cuts < 0)
    return np.concatenate([below, above, [len(values) - present]])


def _training_shares(usual: UsualRanges, at: int) -> tuple[Floats, int]:
    """The largest shares of ``_count``'s events that the saved figures allow; and of how many."""
    missing, cuts = usual.of(at)[2], _cuts(usual, at)
    if usual.quantiles is None:
        # An end of the range was drawn in where values lay far from the rest.
        beyond = 2 * TAIL * (1 - missing)
        return np.array([beyond, 1, 1, beyond, missing]), _FORMAT_1_SAMPLE
    size = max(usual.sampled, 1)
    present = round(size * (1 - missing))
    ranks = quantile_ranks(np.array([present]))[:, 0].clip(0)
    below = ranks[np.searchsorted(cuts, cuts).clip(max=len(LEVELS) - 1)]
    above = present - 1 - ranks[np.searchsorted(cuts, cuts, "right") - 1]
    return np.concatenate([below, above.clip(0), [size - present]]) / size, size


def _compare(
    feature: Feature, usual: UsualRanges | None, at: int, now: Floats, n_rows: int, needed: float
) -> ColumnDrift:
    """Find the event that changed most, preferring those whose evidence is above ``needed``."""
    if feature.counts:
        # Good and Turing: a new row is of a new category as often as a row is alone in its own.
        size = sum(feature.counts)
        before = np.array([*feature.counts, feature.counts.count(1)]) / size
        distance = np.append(np.abs(now - before)[:-1], max(now[-1] - before[-1], 0))
    elif usual is not None:
        before, size = _training_shares(usual, at)
        distance = np.append((now - before)[:-1].clip(0), abs(now[-1] - before[-1]))
    else:
        return ColumnDrift(feature.name, False, np.nan, np.nan, np.nan, "unknown")
    # Half of the G statistic for two shares. Chance exceeds x about once in exp(x) times or less.
    pooled = (size * before + n_rows * now) / (size + n_rows)
    evidence = size * _divergence(before, pooled) + n_rows * _divergence(now, pooled)
    moved = (evidence > needed) & (distance >= _LEAST_DISTANCE)
    event = int(np.argmax(distance + moved))
    if moved[-1] and distance[-1] > distance[event] - _LEAST_DISTANCE:
        event = len(moved) - 1  # gaps or new categories, which shift every other share too
    far, was, has = (float(shares[event]) for shares in (distance, before, now))
    change = _event_name(feature, _cuts(usual, at), event) if distance[event] else "none"
    return ColumnDrift(feature.name, bool(moved[event]), far, was, has, change)


def _divergence(share: Floats, other: Floats) -> Floats:
    divergence: Floats = rel_entr(share, other) + rel_entr(1 - share, (1 - other).clip(0))
    return divergence


def _event_name(feature: Feature, cuts: Floats, event: int) -> str:
    if feature.counts:
        names = [*_categories(feature).values(), None]
        name = names[event]
        return "new categories" if name is None else quote(name) if name else "missing"
    if event == 2 * len(cuts):
        return "missing"
    above, cut = event >= len(cuts), cuts[event % len(cuts)]
    if feature.kind == "date":
        return f"far {'beyond' if above else 'before'} the training values"
    if feature.kind == "hour":
        start, end = (f"{int(t // 60 % 24):02}:{int(t % 60):02}" for t in _minutes(feature, cut))
        return f"between {end} and {start}" if above else f"between {start} and {end}"
    if feature.style == "boolean":
        return "true" if above else "false"
    number = f"{cut:.0f}" if 1000 <= abs(cut) < 1e15 else f"{cut:.4g}"
    return f"{'above' if above else 'below'} {number}" + " s" * (feature.style == "duration")


def _minutes(feature: Feature, hours: float) -> tuple[float, float]:
    """The times of day, in minutes, at which an hour feature is 0 and at which it is ``hours``."""
    return feature.start / 60, feature.start / 60 + hours * 60
