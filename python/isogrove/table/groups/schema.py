"""A schema whose encoded rows say how each cell stands within the row's group."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Indices
from isogrove.errors import InputError, Option
from isogrove.storage import List, Part, Whole
from isogrove.table import matching
from isogrove.table.features import BadCells, Feature
from isogrove.table.frames import Frame
from isogrove.table.groups import wording
from isogrove.table.groups.categories import GroupedCategory
from isogrove.table.groups.keys import (
    KeyIndex,
    Members,
    Places,
    check_group_count,
    key_positions,
    key_texts,
    row_keys,
)
from isogrove.table.groups.numbers import GroupedNumber, learn_numbers
from isogrove.table.inputs import as_frame, open_table
from isogrove.table.ranges import sample_rows
from isogrove.table.reasons import Clauses
from isogrove.table.rows import Rows
from isogrove.table.schema import Schema
from isogrove.table.warnings import quote
from isogrove.table.wording import Verdict

GROUP_KEY = "names the group"


@dataclass(kw_only=True)
class GroupedSchema(Schema):
    """The input columns of a detector that has ``by``.

    It has the features of ``table``. Each that differs among groups is replaced by a plain number:
    a standard score, or a category's surprise. So a detector needs to know nothing of groups.

    Attributes
    ----------
    table : Schema
        The same columns without groups.
    by : list of int
        The positions of the columns that name a row's group.
    """

    table: Schema
    by: list[int]
    groups: KeyIndex
    numbers: list[GroupedNumber] = field(default_factory=list)
    categories: list[GroupedCategory] = field(default_factory=list)

    saved_state: ClassVar = {
        **dict.fromkeys(("columns", "names", "left_out", "plain", "ranges", "features")),
        "table": Part(Schema, columns="columns", features="features"),
        "by": List(Whole(below="columns")),
        "groups": Part(KeyIndex, places="places"),
        "numbers": List(Part(GroupedNumber, features="features", places="places")),
        "categories": List(Part(GroupedCategory, features="features", places="places")),
    }
    n_columns: int = 0  # it follows from `table`, as do the other fields that are not saved

    def __post_init__(self) -> None:
        table = self.table
        self.n_columns, self.names, self.plain = table.n_columns, table.names, False
        self.left_out = table.left_out | {
            self._number(source).name: GROUP_KEY for source in self.by
        }
        replaced = {part.feature for part in self._parts}
        self.learned = [
            Feature(feature.name, feature.source) if at in replaced else feature
            for at, feature in enumerate(table.features)
        ]

    @classmethod
    def learn_by(
        cls, by: Any, X: Any, columns: Any, bad_cells: str, as_new: bool, threads: int
    ) -> tuple[Self, Rows]:
        """Study and encode a training table; ``as_new``, each row against its group's others."""
        frame = as_frame(open_table(X), "by")
        positions = key_positions(by, frame.names, frame.n_columns)
        groups, members = _find_groups(frame, positions)
        names = frame.names or [f"x{position}" for position in range(frame.n_columns)]
        declared = matching.declared_kinds(
            {} if columns is None else columns, frame.names, frame.n_columns
        )
        declared |= dict.fromkeys(positions, "ignore")
        if len(positions) == frame.n_columns:
            raise InputError(Option("by"), " takes every column, and leaves none to learn from")
        table, rows = Schema.learn(frame, {names[j]: k for j, k in declared.items()}, bad_cells)

        encoded = [rows.column(at) for at in range(rows.width)]
        kinds = list(map(_kind, table.features, encoded))
        numeric = [at for at, kind in enumerate(kinds) if kind in ("number", "hour")]
        hours = [at for at in numeric if kinds[at] == "hour"]
        numbers, categories = [], []
        with np.errstate(all="ignore"):
            for number, scores in learn_numbers(rows, numeric, members, hours, threads):
                encoded[number.feature] = scores
                numbers.append(number)
        for at in (at for at, kind in enumerate(kinds) if kind == "category"):
            if learned := GroupedCategory.learn(at, encoded[at], members, groups.counts):
                categories.append(learned[0])
                encoded[at] = learned[1]
        schema = cls(
            table=table, by=positions, groups=groups, numbers=numbers, categories=categories
        )
        return schema, Rows(encoded) if as_new else schema._in_groups(rows, members.group)

    @property
    def n_groups(self) -> int:
        """The number of groups in the training table."""
        return len(self.groups)

    @property
    def inputs(self) -> list[Feature]:
        keys = [Feature(self._number(source).name, source, "category") for source in self.by]
        return sorted([*self.table.features, *keys], key=lambda feature: feature.source)

    @property
    def ungrouped(self) -> Schema:
        return self.table

    @property
    def _parts(self) -> list[GroupedNumber | GroupedCategory]:
        return [*self.numbers, *self.categories]

    def encode(self, X: Any, owner: str, bad_cells: str = "raise") -> Rows:
        frame = as_frame(open_table(X), "by")
        group = self._group(frame, owner)
        return self._in_groups(self.table.encode(frame, owner, bad_cells), group)

    def _in_groups(self, rows: Rows, group: Places) -> Rows:
        encoded = list(rows.data)
        for number in self.numbers:
            encoded[number.feature] = number.encode(rows, group)
        for category in self.categories:
            at = category.feature
            encoded[at] = category.encode(encoded[at], group, self.groups.counts)
        return Rows(encoded)

    def _group(self, frame: Frame, owner: str) -> Places:
        positions = self._positions(frame, owner)
        return self.groups.find(row_keys(frame, [positions[source] for source in self.by]))

    def _describer(self, X: Any) -> Callable[[int, Indices], Clauses]:
        frame, features = as_frame(open_table(X)), self.table.features
        overall, group = self.table._describer(frame), self._group(frame, "the detector")
        parts = {features[part.feature].source: part for part in self._parts}
        conform = self._reader(frame, "the detector", BadCells("missing"))
        cells = list(map(conform, features))
        encoded = Rows(list(map(Feature.encode, features, cells)))

        def clauses(source: int, rows: Indices) -> Clauses:
            said = overall(source, rows)
            known = np.flatnonzero(self.groups.counts[group[rows]] > 1)
            if source not in parts or not len(known):
                return said
            rows, at = rows[known], parts[source].feature
            whose = self._group_names(frame, rows)
            cases = wording.Cases(
                features[at], cells[at].take(rows), encoded.take(rows), group[rows], whose
            )
            title = self._title(source)
            for row, verdict in zip(known, self._verdicts(parts[source], cases), strict=True):
                if verdict is not None:  # otherwise the whole table's words stand
                    said.codes[row] = len(said.texts)
                    said.texts.append(title + verdict[0])
                    said.kinds.append(verdict[1])
            return said

        return clauses

    def _verdicts(
        self, part: GroupedNumber | GroupedCategory, cases: wording.Cases
    ) -> list[Verdict | None]:
        if isinstance(part, GroupedCategory):
            return wording.categories(part, cases, self.groups.counts)
        if cases.feature.kind == "hour":
            return wording.hours(part, cases)
        others = part.related.features[1:].tolist() if part.related else []
        predictors = " and ".join(self._title(self.features[at].source) for at in others)
        assert self.table.usual is not None
        return wording.numbers(part, cases, self.table.usual.of(part.feature), predictors)

    def _group_names(self, frame: Frame, rows: Indices) -> list[str]:
        """Name each row's group, as "C0", "shop 12" or "C0, shop 12"."""
        positions, columns = self._positions(frame, "the detector"), []
        for source in self.by:
            texts = key_texts(frame, positions[source], frame.read(positions[source], rows))
            labels = [text.strip() for text in texts.labels]
            labels = [text if text.isprintable() else quote(text) for text in labels]
            title = self._title(source) if self.names else "group"
            labels = [t if any(map(str.isalpha, t)) else f"{title} {t}" for t in labels]
            columns.append([labels[code] for code in texts.codes.tolist()])
        return list(map(", ".join, zip(*columns, strict=True)))

    def _check_loaded(self) -> None:
        used = {feature.source for feature in self.table.features}
        if not self.by or used.intersection(self.by) or self.table.usual is None:
            raise ValueError("the groups' columns do not match the table's")
        super()._check_loaded()


def _find_groups(frame: Frame, positions: list[int]) -> tuple[KeyIndex, Members]:
    keys = row_keys(frame, positions)
    groups = KeyIndex.count(keys)
    check_group_count(len(groups))
    if groups.counts.max() < 2:
        raise InputError(
            Option("by"), " makes no group of two or more rows; name a column whose values repeat"
        )
    return groups, Members.of(groups.find(keys), groups.counts)


def _kind(feature: Feature, values: NDArray[Any]) -> str:
    """A feature's kind, with flags as categories."""
    if feature.kind != "number":
        return feature.kind
    for some in (values[sample_rows(len(values), 256)], values):
        if not ((some == 0) | (some == 1) | (some != some)).all():
            return "number"
    return "category"
