"""What a detector learned of its input columns, and how they become numbers."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from isogrove._types import Floats
from isogrove.storage import Stored
from isogrove.table import identifiers
from isogrove.table.arrays import MAX_COLUMNS
from isogrove.table.columns import Column, Numbers
from isogrove.table.features import Feature
from isogrove.table.frames import Frame
from isogrove.table.inputs import open_table
from isogrove.table.learning import EMPTY, learn_column
from isogrove.table.ranges import Usual, sorted_sample
from isogrove.table.reasons import Clauses, write_reasons
from isogrove.table.rows import Rows
from isogrove.table.warnings import listing, warn
from isogrove.table.wording import describe


@dataclass
class Schema(Stored):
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
    usual: Usual | None = None
    learned: list[Feature] | None = None  # None if each column is a number, used as it is

    @classmethod
    def learn(cls, X: Any, columns: Any = None, bad_cells: str = "raise") -> tuple["Schema", Rows]:
        """Study a training table, and encode it."""
        table = open_table(X)
        if isinstance(table, Rows):
            return cls(table.width, usual=Usual.learn(table)), table
        schema = cls(table.n_columns, table.names)
        if table.names and len(set(table.names)) < table.n_columns:
            raise _repeated(Counter(table.names).most_common(1)[0][0])
        data = table.numbers()
        rows = schema._learn_columns(table) if data is None else Rows(data)
        rows = schema._learn_numbers(rows)
        if schema.learned is not None:
            numbers = all(feature.kind == "number" for feature in schema.learned)
            schema.plain = numbers and not schema.left_out
        if schema.left_out:
            warn(f"left out {schema._left_out_text()}; schema_.left_out lists them")
        return schema, rows

    @property
    def features(self) -> list[Feature]:
        """The columns of the encoded rows, in the order of the input columns."""
        if self.learned is not None:
            return self.learned
        return [self._number(j) for j in range(self.n_columns)]

    def encode(self, X: Any, owner: str, bad_cells: str = "raise") -> Rows:
        """Encode a table with the training table's columns; ``owner`` is named in errors."""
        table = open_table(X)
        if self.plain:
            if isinstance(table, Rows):
                self._check_width(table.width, owner)
                return table
            if table.names == self.names and (data := table.numbers()) is not None:
                return Rows(data)
        read = self._reader(table, owner)
        columns, source = [], -1
        for feature in self.features:
            if feature.source != source:
                source = feature.source
                cells = feature.conform(read(source))
            columns.append(feature.encode(cells))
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
        read = self._reader(open_table(X), "the detector")
        parts: dict[int, list[tuple[int, Feature]]] = {}
        for at, feature in enumerate(self.learned or ()):
            parts.setdefault(feature.source, []).append((at, feature))

        def clauses(source: int, rows: Any) -> Clauses:
            own = parts.get(source) or [(source, self._number(source))]
            name = own[0][1].name if self.names else str(source)
            return describe(
                f"column {name}" if name.isdigit() else name,
                [(feature, self.usual.of(at) if self.usual else None) for at, feature in own],
                own[0][1].conform(read(source)),
                rows,
            )

        return write_reasons(blame, top, clauses)

    def check(self) -> None:
        """Raise unless the attributes, which came from a model file, agree with each other."""
        width = self.n_columns
        if type(width) is not int or not 0 < width <= MAX_COLUMNS:
            raise ValueError(f"the table has {width!r} columns")
        if self.names is not None and (
            len(self.names) != width or set(map(type, self.names)) != {str}
        ):
            raise ValueError(f"the table's {width} columns do not each have a name")
        if self.learned is None:
            if not self.plain or self.left_out:
                raise ValueError("the table's features are missing")
        else:
            sources = [feature.source for feature in self.learned]
            inside = all(type(source) is int and 0 <= source < width for source in sources)
            counted = len(set(sources)) + len(self.left_out) == width
            if not (inside and counted and sources == sorted(sources)):
                raise ValueError("the table's features do not match its columns")
            if self.plain and (len(sources) != width or self.left_out):
                raise ValueError("the table's features are not its columns")
            for feature in self.learned:
                feature.check()
        if self.usual is not None:
            self.usual.check(width if self.learned is None else len(self.learned))

    def _number(self, source: int) -> Feature:
        return Feature(self.names[source] if self.names else f"x{source}", source)

    def _learn_columns(self, frame: Frame) -> Rows:
        self.learned, columns = [], []
        for position in range(self.n_columns):
            result = learn_column(frame, position)
            if isinstance(result, str):
                self.left_out[self._number(position).name] = result
            else:
                self.learned += [feature for feature, _ in result]
                columns += [values for _, values in result]
        self._check_something_is_left()
        return Rows(columns)

    def _learn_numbers(self, rows: Rows) -> Rows:
        """Find the usual ranges, and leave out named numbers that measure nothing."""
        ordered = sorted_sample(rows)
        unwanted: dict[int, str] = {}
        if self.names:
            for at in np.flatnonzero(np.isnan(ordered[:, 0])).tolist():
                if np.isnan(rows.column(at)).all():
                    unwanted[at] = EMPTY
            empty = dict(unwanted)
            for at in identifiers.suspects(ordered):
                feature = self.learned[at] if self.learned else self._number(at)
                if feature.kind == "number" and not feature.style:
                    why = identifiers.number_identifier(feature.name, rows.column(at), ordered[at])
                    unwanted |= {at: why} if why else {}
            if len(unwanted) == rows.width:  # then these are what the user means to watch
                unwanted = empty
        if unwanted:
            features = self.features
            self.left_out |= {features[at].name: why for at, why in unwanted.items()}
            kept = [at for at in range(rows.width) if at not in unwanted]
            self.learned = [features[at] for at in kept]
            self._check_something_is_left()
            rows, ordered = Rows([rows.column(at) for at in kept]), ordered[kept]
        self.usual = Usual.of_sorted(ordered)
        return rows

    def _check_something_is_left(self) -> None:
        if not self.learned:
            raise ValueError(f"X has no column to learn from; it has only {self._left_out_text()}")

    def _left_out_text(self) -> str:
        return listing([f"{name!r} ({why})" for name, why in self.left_out.items()])

    def _check_width(self, width: int, owner: str) -> None:
        if width != self.n_columns:
            raise ValueError(
                f"X has {width} features, but {owner} is expecting {self.n_columns} features as "
                "input"
            )

    def _reader(self, table: Rows | Frame, owner: str) -> Callable[[int], Column]:
        """Return a function that reads from ``table`` the training table's j-th column."""
        if isinstance(table, Rows):
            self._check_width(table.width, owner)
            if not sparse.issparse(table.data):
                return lambda source: Numbers(table.column(source))
            matrix = table.data.tocsc()
            return lambda source: Numbers(matrix[:, source : source + 1].toarray().ravel())
        if self.names is None or table.names is None or table.names == self.names:
            self._check_width(table.n_columns, owner)
            return table.read
        positions = self._match(self.names, table.names, owner)
        return lambda source: table.read(positions[source])

    def _match(self, names: Sequence[str], given: Sequence[str], owner: str) -> list[int]:
        position = {name: at for at, name in enumerate(given)}
        needed = [name for name in names if name not in self.left_out]
        if missing := [repr(name) for name in needed if name not in position]:
            others = [repr(name) for name in sorted(position.keys() - names)]
            raise ValueError(
                f"X is missing columns that {owner} was fitted on: {listing(missing)}"
                + (f". Its columns of other names are {listing(others)}" if others else "")
            )
        if len(position) < len(given):
            uses = Counter(given)
            for name in needed:
                if uses[name] > 1:
                    raise _repeated(name)
        return [position.get(name, -1) for name in names]


def _repeated(name: str) -> ValueError:
    return ValueError(f"X has more than one column named {name!r}; rename or drop the others")
