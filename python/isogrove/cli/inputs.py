"""From a file and the options to the frame that a detector learns from, or scores."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

from isogrove._types import Indices
from isogrove._wording import counted, listed
from isogrove.cli.labels import Labels, label_keys, read_labels
from isogrove.cli.messages import note
from isogrove.cli.options.shared import Labelled, Learning, Reading, Tabular
from isogrove.errors import InputError
from isogrove.files import Options, Table, TableFile
from isogrove.table import BadCellsWarning, Hinted, Schema

RESULTS = ("anomaly_score", "is_anomaly", "reason")
_IGNORED = "ignored, as asked"
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": " "}


def reading_options(args: Reading) -> dict[str, Any]:
    """Return the arguments for ``Options`` that the user gave."""
    given = {field.name: getattr(args, field.name) for field in fields(Options)}
    given["separator"] = _SEPARATORS.get(args.separator or "", args.separator)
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


def id_column(file: TableFile, args: Tabular, schema: Schema) -> str | None:
    """Return the column that names the rows: the user's choice, or else the first identifier."""
    if args.id is not None:
        return find_column(file, "--id", args.id)
    return next(filter(None, (named_like(file.names, name) for name in schema.row_ids)), None)


def set_aside(file: TableFile, args: Tabular, label: str | None) -> dict[str, str]:
    """Return the columns that no detector may see, and why."""
    aside = dict.fromkeys(find_columns(file, "--ignore", args.ignore), _IGNORED)
    aside |= {name: "a pandas index" for name in file.names if name.startswith("__index_level_")}
    if args.id is not None:
        aside[find_column(file, "--id", args.id)] = "the rows' id"
    if RESULTS[0] in file.names:
        aside |= {name: "an earlier result" for name in RESULTS if name in file.names}
    return aside | ({} if label is None else {label: "the label"})


@dataclass(frozen=True)
class Training:
    """A file that has been read for a detector to learn from."""

    name: str
    table: Table
    X: Hinted
    columns: dict[str, str]  # the kinds that the user declared
    labels: Labels | None
    aside: dict[str, str]
    by: list[str]  # the columns that name a row's group


def read_training(
    file: TableFile, args: Learning, need_labels: bool = False, most: int | None = None
) -> Training:
    """Read the whole file, or a sample of ``most`` rows."""
    label = label_column(file, args, need_labels)
    kinds = dict.fromkeys(find_columns(file, "--text", args.text), "category")
    for given, kind in args.columns:
        kinds |= dict.fromkeys(find_columns(file, "--column", [given]), kind)
    aside = set_aside(file, args, label)
    aside |= {name: _IGNORED for name, kind in kinds.items() if kind == "ignore"}
    by = find_columns(file, "--by", args.by)
    if label in by:
        raise ValueError(f"--by {label!r} is the label column, which no detector may see")
    aside = {name: why for name, why in aside.items() if name not in by}
    used = [name for name in file.names if name not in aside]
    if not used:
        raise ValueError(f"{file.name} has no column left to learn from, only {listed(aside)}")
    kinds = {name: kind for name, kind in kinds.items() if name not in aside}
    answers = [] if label is None else [label]
    text = [name for name, kind in kinds.items() if kind != "number"]
    table = file.read(used + answers, list(dict.fromkeys(text + by + answers)), most, args.seed)
    if len(table.cells) < 2:
        raise ValueError(f"{file.name} has only one row, and a detector needs rows to compare")
    labels = None
    if label is not None and (need_labels or table.done == 1):  # a sample may lack the rare ones
        labels = read_labels(label_keys(table.values[label]), args.positive, need_labels)
    X = Hinted(table.values[used], table.hints)
    return Training(file.name, table, X, kinds, labels, aside, by)


def model_columns(schema: Schema, file: TableFile, aside: Collection[str]) -> dict[str, int]:
    """Map the file's columns to their positions in a model: by name if possible, else in order."""
    free = [name for name in file.names if name not in aside]
    if schema.names is not None and (file.has_header or len(free) != schema.n_columns):
        present = set(file.names)
        wanted = {feature.source: schema.names[feature.source] for feature in schema.inputs}
        found = {j: n if n in present else named_like(file.names, n) for j, n in wanted.items()}
        needed = {feature.source for feature in schema.inputs if feature.style != "counter"}
        missing = [wanted[j] for j, name in found.items() if name is None and j in needed]
        if not missing:
            return {name: j for j, name in found.items() if name is not None}
        if file.has_header and not all(name.startswith("column_") for name in schema.names):
            raise ValueError(
                f"{file.name} lacks columns that the model needs: {listed(missing)}; "
                f"it has {listed(file.names, 30)}"
            )
    if len(free) != schema.n_columns:
        raise ValueError(
            f"the model takes {schema.n_columns} columns by position, and {file.name} has "
            f"{len(free)}; name any that it did not learn from with --ignore or --label"
        )
    return {name: j for j, name in enumerate(free)}


@contextmanager
def reading_cells(
    table: Table, rows: Indices | None = None, counts: Counter[str] | None = None
) -> Iterator[None]:
    """Name the file's line in an error, and note how many bad cells are taken as missing.

    ``rows`` are the table's rows that are being read. ``counts`` carries totals between batches.
    """
    counts = Counter() if counts is None else counts
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", BadCellsWarning)
            yield
    except InputError as error:
        if error.row is None:
            raise
        place = table.place(error.row if rows is None else int(rows[error.row]))
        column = "" if error.column is None else f"column {error.column!r}, "
        raise InputError(f"{column}{place}: ", *error.args) from error
    for warning in (one.message for one in caught):
        if isinstance(warning, BadCellsWarning):
            counts.update(warning.counts)
        else:
            warnings.warn(warning, stacklevel=1)
    if counts:
        where = ", ".join(f"{count:,} in {name!r}" for name, count in counts.most_common())
        note(f"read {counted(counts.total(), 'bad cell')} as missing: {where}", topic="bad cells")
