"""What a detector learned of its input columns, and how they become numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from isogrove._types import Floats
from isogrove._wording import listed
from isogrove.cells import Numbers
from isogrove.errors import InputError
from isogrove.storage import Field, Flag, List, Map, Maybe, Part, Saved, Text, Whole
from isogrove.table import identifiers, learning, matching
from isogrove.table.arrays import MAX_COLUMNS
from isogrove.table.features import BadCells, Feature
from isogrove.table.frames import Frame
from isogrove.table.inputs import as_frame, open_table
from isogrove.table.one_row import RowEncoder
from isogrove.table.ranges import UsualRanges, sample_columns
from isogrove.table.reasons import Cause, Clauses, Reasons, write_reasons
from isogrove.table.rows import Rows
from isogrove.table.warnings import LeftOutWarning, quote, warn
from isogrove.table.wording import describe


@dataclass
class Schema(Saved):
    """The input columns of a fitted detector.

    Attributes
    ----------
    n_columns : int
        The number of columns in the training table, those left out included.
    names : list of str or None
        Their names, if they had any.
    left_out : dict
        The name of each column that is not used, and why.
    plain : bool
        Whether a numeric 2-D array of ``n_columns`` columns is its own encoding.
    """

    n_columns: int
    names: list[str] | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    plain: bool = True
    usual: UsualRanges | None = None
    learned: list[Feature] | None = None  # None if each column is a number, used as it is

    saved_state: ClassVar = {
        "columns": Field("n_columns", Whole(1, MAX_COLUMNS, size="columns")),
        "names": Maybe(List(Text(), "columns")),
        "left_out": Map(Text(), Text()),
        "plain": Flag(),
        "ranges": Field("usual", Maybe(Part(UsualRanges))),
        "features": Field("learned", Maybe(List(Part(Feature, columns="columns")))),
    }

    @classmethod
    def learn(cls, X: Any, columns: Any = None, bad_cells: str = "raise") -> tuple["Schema", Rows]:
        """Study a training table, and encode it. The options are those of every detector."""
        table, bad = open_table(X), BadCells(bad_cells)
        if isinstance(table, Rows) and (columns is None or columns == {}):
            return cls(table.width, usual=UsualRanges.learn(table)), table
        frame = as_frame(table)
        schema = cls(frame.n_columns, frame.names)
        matching.check_distinct(frame.names or (), frame.names or ())
        kinds = {}
        if columns is not None:
            kinds = matching.declared_kinds(columns, frame.names, frame.n_columns)
        ready = not kinds and not frame.hints.missing and frame.is_numeric()
        data = frame.numbers() if ready else None
        rows = schema._learn_columns(frame, kinds, bad) if data is None else Rows(data)
        rows = schema._learn_numbers(rows, kinds)
        if schema.learned is not None:
            numbers = all(f.kind == "number" and not f.format.missing for f in schema.learned)
            schema.plain = numbers and not schema.left_out
        bad.report()
        if unasked := {k: why for k, why in schema.left_out.items() if why != learning.IGNORED}:
            warn(LeftOutWarning(f"left out {_causes(unasked)}; schema_.left_out lists them"))
        return schema, rows

    @property
    def row_ids(self) -> list[str]:
        """The left-out columns that have a different value in each row, or nearly."""
        return [name for name, why in self.left_out.items() if why == identifiers.ROW_ID]

    @property
    def features(self) -> list[Feature]:
        """The columns of the encoded rows, in the order of the input columns."""
        if self.learned is not None:
            return self.learned
        return [self._number(j) for j in range(self.n_columns)]

    @property
    def inputs(self) -> list[Feature]:
        """A feature for each column that is read, or several: ``features``, and any group's key."""
        return self.features

    @property
    def ungrouped(self) -> "Schema":
        """The schema that encodes cells as they are, whatever their group."""
        return self

    def encode(self, X: Any, owner: str, bad_cells: str = "raise") -> Rows:
        """Encode a table with the training table's columns; ``owner`` is named in errors."""
        if type(X) is dict and self.names and (row := self._row_encoder.encode(X, bad_cells)):
            return row
        table = open_table(X)
        if self.plain:
            if isinstance(table, Rows):
                self._check_width(table.width, owner)
                return table
            ready = table.names == self.names and not table.hints.missing
            if ready and (data := table.numbers()) is not None:
                return Rows(data)
        bad = BadCells(bad_cells)
        conform = self._reader(table, owner, bad)
        columns, source = [], -1
        for feature in self.features:
            if feature.source != source:
                source, values = feature.source, conform(feature)
            columns.append(feature.encode(values))
        bad.report()
        return Rows(columns)

    def by_column(self, blame: Floats) -> Floats:
        """Add up (rows, features) contributions into (rows, input columns)."""
        if self.plain:
            return blame
        sources = [feature.source for feature in self.features]
        used, starts = np.unique(sources, return_index=True)
        if len(used) < len(sources):
            blame = np.add.reduceat(blame, starts, axis=1)
        if len(used) == self.n_columns:
            return blame
        totals = np.zeros((len(blame), self.n_columns))
        totals[:, used] = blame
        return totals

    def reasons(self, X: Any, blame: Floats, top: int) -> list[str]:
        """Put into words up to ``top`` of the columns that ``blame`` ranks first in each row."""
        return self._reasons(X, blame, top).texts

    def causes(self, X: Any, blame: Floats, top: int) -> list[Cause]:
        """Return the same reasons, each with its first column and the kind of cause."""
        return self._reasons(X, blame, top).causes(lambda source: self._number(source).name)

    @cached_property
    def _row_encoder(self) -> RowEncoder:
        return RowEncoder(self.features)

    def _title(self, source: int) -> str:
        """A column's name, as a reason writes it."""
        name = self.names[source] if self.names else str(source)
        return f"column {name}" if name.isdigit() else name if name.isprintable() else quote(name)

    def _reasons(self, X: Any, blame: Floats, top: int) -> Reasons:
        return write_reasons(blame, top, self._describer(X), self._title)

    def _describer(self, X: Any) -> Callable[[int, Any], Clauses]:
        """Return a function that puts some rows of a column of ``X`` into words."""
        # Scoring has already raised or warned of any bad cell.
        conform = self._reader(open_table(X), "the detector", BadCells("missing"))
        parts: dict[int, list[tuple[int, Feature]]] = {}
        for at, feature in enumerate(self.learned or ()):
            parts.setdefault(feature.source, []).append((at, feature))

        def clauses(source: int, rows: Any) -> Clauses:
            own = parts.get(source) or [(source, self._number(source))]
            return describe(
                self._title(source),
                [(feature, self.usual.of(at) if self.usual else None) for at, feature in own],
                conform(own[0][1]),
                rows,
                self.usual.hole(own[0][0]) if self.usual else None,
            )

        return clauses

    def _sizes(self) -> dict[str, int]:
        return {"features": self.n_columns if self.learned is None else len(self.learned)}

    def _check_loaded(self) -> None:
        if self.learned is None:
            agree = self.plain and not self.left_out
        else:
            sources = [feature.source for feature in self.learned]
            numbers = all(feature.kind == "number" for feature in self.learned)
            agree = (
                sources == sorted(sources)
                and len(set(sources)) + len(self.left_out) == self.n_columns
                and all(f.name == self._number(f.source).name for f in self.learned)
                and not any(feature.name in self.left_out for feature in self.learned)
                and (not self.plain or (numbers and len(sources) == self.n_columns))
            )
        if not agree:
            raise ValueError("the table's features do not match its columns")
        dense = self.usual if self.usual and self.usual.features is None else None
        if dense and dense.figures.shape[1] != self._sizes()["features"]:
            raise ValueError("the usual ranges do not match the table's features")

    def _number(self, source: int) -> Feature:
        return Feature(self.names[source] if self.names else f"x{source}", source)

    def _learn_columns(self, frame: Frame, kinds: dict[int, Any], bad: BadCells) -> Rows:
        self.learned, columns = [], []
        hints = learning.table_hints(frame)
        for position in range(self.n_columns):
            feature, kind = self._number(position), kinds.get(position)
            result: learning.Encoded | str = learning.IGNORED
            if kind != "ignore":
                result = learning.learn_column(frame, feature, replace(hints, kind=kind), bad)
            if isinstance(result, str):
                self.left_out[feature.name] = result
            else:
                self.learned += [feature for feature, _ in result]
                columns += [values for _, values in result]
        self._check_something_is_left()
        return Rows(columns)

    def _learn_numbers(self, rows: Rows, kinds: dict[int, str]) -> Rows:
        """Find the usual ranges, and the named numbers that are identifiers or counters."""
        sample = sample_columns(rows)
        if self.names:
            features = self.features
            dropped, spans = learning.review_numbers(features, rows, sample, kinds)
            if dropped or spans:
                self.left_out |= {features[at].name: why for at, why in dropped.items()}
                columns = {at: rows.column(at) for at in range(rows.width) if at not in dropped}
                for at, (start, end) in spans.items():
                    counter = replace(features[at], kind="date", style="counter")
                    features[at] = replace(counter, start=start, end=end)
                    columns[at] = learning.forget_wild(features[at].encode(columns[at]))
                self.learned = [features[at] for at in columns]
                self._check_something_is_left()
                rows = Rows(list(columns.values()))
                sample = sample_columns(rows)
        self.usual = UsualRanges.of_sorted(np.sort(sample))
        return rows

    def _check_something_is_left(self) -> None:
        if not self.learned:
            raise InputError(
                f"the table has no column to learn from; it has only {_causes(self.left_out)}"
            )

    def _check_width(self, width: int, owner: str) -> None:
        if width != self.n_columns:
            raise InputError(
                f"X has {width} features, but {owner} is expecting {self.n_columns} features as "
                "input"
            )

    def _reader(self, table: Rows | Frame, owner: str, bad: BadCells) -> Callable[[Feature], Any]:
        """Return a function that finds a feature's column in ``table``, and conforms it."""
        if isinstance(table, Rows) and sparse.issparse(table.data):
            self._check_width(table.width, owner)
            matrix = table.data.tocsc()
            return lambda f: f.conform(
                Numbers(matrix[:, f.source : f.source + 1].toarray().ravel()), Frame.hints, bad
            )
        frame = as_frame(table)
        positions = self._positions(frame, owner)

        def conform(feature: Feature) -> Any:
            if positions[feature.source] < 0:  # a counter that is absent holds nothing wild
                return np.full(frame.n_rows, feature.start)
            return feature.conform(frame.read(positions[feature.source]), frame.hints, bad)

        return conform

    def _positions(self, frame: Frame, owner: str) -> Sequence[int]:
        """Where each of the training table's columns is in ``frame``, or -1."""
        if self.names is None or frame.names is None or frame.names == self.names:
            self._check_width(frame.n_columns, owner)
            return range(self.n_columns)
        found = {name: position for position, name in enumerate(frame.names)}
        positions = [found.get(name, -1) for name in self.names]
        absent = (f for f in self.inputs if positions[f.source] < 0 and f.style != "counter")
        if missing := list(dict.fromkeys(feature.name for feature in absent)):
            others = sorted(set(frame.names) - set(self.names))
            raise InputError(
                f"X is missing columns that {owner} was fitted on: {listed(missing)}"
                + (f". Its columns of other names are {listed(others)}" if others else "")
            )
        matching.check_distinct(frame.names, [feature.name for feature in self.inputs])
        return positions


def _causes(left_out: dict[str, str]) -> str:
    return listed([f"{name!r} ({why})" for name, why in left_out.items()], spell=str)
