"""From a file and the options to the frame that a detector learns from, or scores."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from isogrove._types import Indices
from isogrove.cli.labels import Labels, label_keys, read_labels
from isogrove.cli.messages import listed, note
from isogrove.cli.options.shared import Labelled, Learning, Reading, Tabular
from isogrove.errors import InputError
from isogrove.files import Options, Table, TableFile
from isogrove.files.categories import respell, usual_spellings
from isogrove.files.columns import MISSING

RESULTS = ("anomaly_score", "is_anomaly", "reason")
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}


def reading_options(args: Reading) -> dict[str, Any]:
    """Return the arguments for ``Options`` that the user gave."""
    try:
        codecs.lookup(args.encoding)
    except LookupError:
        raise ValueError(f"--encoding {args.encoding!r} is unknown; try cp1252 or utf-16") from None
    given = {field.name: getattr(args, field.name) for field in fields(Options)}
    given["separator"] = _SEPARATORS.get(args.separator, args.separator)
    given["missing"] = tuple(args.missing)
    return {name: value for name, value in given.items() if value != getattr(Options, name)}


def open_file(args: Reading) -> TableFile:
    """Open the command's file."""
    file = TableFile(args.file, Options(**reading_options(args)), note)
    if not file.has_header and args.header is None:
        hint = "" if file.typed else "; if its first row is one, give --header 1"
        note(f"{file.name} has no header, so its columns are column_1 to {file.names[-1]}{hint}")
    return file


def _loosely(name: str) -> str:
    return "".join(name.replace("_", " ").split()).casefold()


def named_like(names: Sequence[str], wanted: str) -> str | None:
    """Return the one name that is ``wanted``, but for letter case and spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if _loosely(name) == _loosely(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(file: TableFile, option: str, wanted: str) -> str:
    """Find a column by its name, its number from 1 or from the end, or as "first" or "last"."""
    if (name := named_like(file.names, wanted)) is not None:
        return name
    place = {"first": "1", "last": "-1"}.get(wanted, wanted)
    if place.removeprefix("-").isdecimal() and 0 < abs(int(place)) <= len(file.names):
        return file.names[int(place) - (int(place) > 0)]
    raise ValueError(
        f"{option} {wanted!r} is not a column of {file.name}: {listed(file.names, 30)}"
    )


def find_columns(file: TableFile, option: str, wanted: Iterable[str]) -> list[str]:
    """Find columns that were given one at a time, or with commas between them."""
    parts = (text.split(",") if named_like(file.names, text) is None else [text] for text in wanted)
    return [find_column(file, option, text) for part in parts for text in part]


def label_column(file: TableFile, args: Labelled, required: bool = False) -> str | None:
    """Return the name of the label column, if there is one."""
    if args.label is not None:
        return find_column(file, "--label", args.label)
    if required or args.positive:
        raise ValueError(f"name the column of known answers with --label: {listed(file.names, 30)}")
    return None


def set_aside(file: TableFile, args: Tabular, label: str | None) -> dict[str, str]:
    """Return the columns that no detector may see, and why."""
    aside = dict.fromkeys(find_columns(file, "--ignore", args.ignore), "ignored, as asked")
    aside |= {name: "a pandas index" for name in file.names if name.startswith("__index_level_")}
    if RESULTS[0] in file.names:
        aside |= {name: "an earlier result" for name in RESULTS if name in file.names}
    return aside | ({} if label is None else {label: "the label"})


@dataclass(frozen=True)
class Training:
    """A file that has been read for a detector to learn from."""

    name: str
    table: Table
    X: pl.DataFrame
    labels: Labels | None
    aside: dict[str, str]


def read_training(
    file: TableFile, args: Learning, need_labels: bool = False, most: int | None = None
) -> Training:
    """Read the whole file, or a sample of ``most`` rows."""
    label = label_column(file, args, need_labels)
    aside = set_aside(file, args, label)
    exact = set(find_columns(file, "--text", args.text))
    kinds = {name: "text" if name in exact else None for name in file.names if name not in aside}
    if not kinds:
        raise ValueError(f"{file.name} has no column left to learn from, only {listed(aside)}")
    table = file.read(kinds | ({} if label is None else {label: "category"}), most, args.seed)
    if len(table.cells) < 2:
        raise ValueError(f"{file.name} has only one row, and a detector needs rows to compare")

    columns = []
    for column in table.values:
        if column.name in exact - {label}:
            columns.append(column.cast(pl.Categorical))
        elif column.name != label:
            typed_by_hand = column.dtype == pl.String and not file.typed
            columns.append(_respelled(column, usual_spellings(column)) if typed_by_hand else column)
    labels = None
    if label is not None and (need_labels or table.done == 1):  # a sample may lack the rare ones
        labels = read_labels(label_keys(table.values[label]), args.positive, need_labels)
    return Training(file.name, table, pl.DataFrame(columns), labels, aside)


def _respelled(column: pl.Series, usual: Iterable[str], exact: bool = False) -> pl.Series:
    column, example = respell(column, usual, exact)
    if example:
        note(f"in column {column.name!r}, read {example}", topic=f"spelling {column.name}")
    return column


@contextmanager
def placing(table: Table, rows: Indices | None = None) -> Iterator[None]:
    """Make an error name the file's line. ``rows`` are the table's rows that were handed on."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        place = table.place(error.row if rows is None else int(rows[error.row]))
        column = "" if error.column is None else f"column {error.column!r}, "
        raise InputError(f"{column}{place}: ", *error.args) from error


def refuse_infinities(table: Table, names: Iterable[str], other_way: str = "") -> None:
    """Name an infinite cell by its place in the file, which a detector cannot know."""
    for column in map(table.values.get_column, names):
        if column.dtype.is_float() and len(rows := column.is_infinite().arg_true()):
            cell = table.cells[rows[0], column.name]
            raise ValueError(
                f"column {column.name!r} is infinite in {table.place(rows[0])}; correct it, "
                f"{other_way}or count it as missing with --missing={cell}"
            )


@contextmanager
def placing_infinities(table: Table) -> Iterator[None]:
    """Reword a detector's refusal, whose row is one of a batch, a sample or a split."""
    try:
        yield
    except ValueError as error:
        if "infinite" in str(error):
            refuse_infinities(table, table.values.columns, "use --method forest, ")
        raise


class ModelInput:
    """Reads a file's columns as a fitted detector knows them, whatever each batch looks like."""

    def __init__(self, detector: Any, file: TableFile, aside: dict[str, str]) -> None:
        self._schema, self._typed = detector.schema_, file.typed
        self._features = {feature.source: feature for feature in reversed(self._schema.features)}
        self._places = self._locate(file, [name for name in file.names if name not in aside])
        self.kinds = {self._places[j]: _kind(feature) for j, feature in self._features.items()}
        unused = {name: "unknown to the model" for name in file.names if name not in self.kinds}
        self.aside = {
            name: (self._schema.left_out | aside).get(name, why) for name, why in unused.items()
        }

    def frame(self, table: Table) -> pl.DataFrame:
        """Return the model's columns, by its names and in its order."""
        names = self._schema.names or [f"x{j}" for j in range(self._schema.n_columns)]
        unused = pl.Series(dtype=pl.Float32).extend_constant(None, len(table.cells))
        return pl.DataFrame(
            {
                name: self._column(table, j) if j in self._features else unused
                for j, name in enumerate(names)
            }
        )

    def _column(self, table: Table, source: int) -> pl.Series:
        feature, name = self._features[source], self._places[source]
        column = table.values[name]
        if feature.kind != "category" or column.dtype != pl.String:
            return column
        # A model fitted in Python may know "?" or " Private" as they stand in the file.
        if untidy := [c for c in feature.categories if c and (c in MISSING or c != c.strip())]:
            cells = table.cells[name]
            column = cells.zip_with(cells.is_in(untidy).fill_null(False), column)
        return column if self._typed else _respelled(column, feature.categories, exact=True)

    def _locate(self, file: TableFile, free: list[str]) -> dict[int, str]:
        names, count = self._schema.names, self._schema.n_columns
        if names is not None:
            present = set(file.names)
            found = {
                j: names[j] if names[j] in present else named_like(file.names, names[j])
                for j in sorted(self._features)
            }
            missing = [names[j] for j, name in found.items() if name is None]
            if not missing and (file.has_header or len(free) != count):
                return {j: name for j, name in found.items() if name is not None}
            if file.has_header and not all(name.startswith("column_") for name in names):
                raise ValueError(
                    f"{file.name} lacks columns that the model needs: {listed(missing)}; "
                    f"it has {listed(file.names, 30)}"
                )
        if len(free) != count:
            raise ValueError(
                f"the model takes {count} columns by position, and {file.name} has {len(free)}; "
                "name any that it did not learn from with --ignore or --label"
            )
        return dict(enumerate(free))


def _kind(feature: Any) -> str:
    if feature.kind == "category" or feature.style == "clock":
        return "category"
    if feature.kind == "number":
        return "boolean" if feature.style == "boolean" else "number"
    return "date"
