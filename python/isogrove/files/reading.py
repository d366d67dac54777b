"""Open a table file of any format, and read it whole or in batches."""

import os
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl
import pyarrow as pa

from isogrove.cells import Hints, Texts, decimal_shown, infer
from isogrove.errors import InputError
from isogrove.files.binary import ArraySource, ParquetSource
from isogrove.files.columns import by_name, parsed, with_plain_numbers, without_markers
from isogrove.files.options import NoRowsError, Options, TableFileError
from isogrove.files.sampling import joined, sample
from isogrove.files.sources import Batch, Note, Source, empty_rows
from isogrove.files.text import TextSource
from isogrove.files.workbook import WorkbookSource

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Rows of a file, both as it has them and as a detector is to read them.

    Attributes
    ----------
    cells : polars.DataFrame
        Every column as the file has it. From a text file, all are text.
    values : polars.DataFrame
        The columns that were asked for, for a detector to read. Those that hold only plain
        numbers are converted already, and the user's own spellings of "missing" are null.
    done : float
        The share of the file that has been read, or that is in the sample.
    typed : bool
        Whether the cells came with types, so that text among them is meant as text.
    place : callable
        Names the n-th row as a user would find it, such as "line 12".
    hints : Hints
        What the user said of decimal marks, dates and missing values.
    """

    cells: pl.DataFrame
    values: pl.DataFrame = field(default_factory=pl.DataFrame)
    done: float = 1.0
    typed: bool = True
    place: Callable[[int], str] = "row {}".format
    hints: Hints = field(default_factory=Hints)


class TableFile:
    """An open table file, to use in a ``with`` block. Its contents tell its format.

    Parameters
    ----------
    path : path-like
        CSV, TSV or spaced text (plain, gzip, bzip2 or zstd), Parquet, a workbook or ``.npy``.
        ``"-"`` is standard input, which is first copied to a temporary file.
    options : Options, optional
    note : callable, optional
        Is told, once each, of what was skipped or read in a way that might surprise.

    Attributes
    ----------
    names : list of str
    has_header : bool
        Whether the names come from the file.
    typed : bool
        Whether the format has types of its own, as Parquet has and CSV has not.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        options: Options | None = None,
        note: Note = warnings.warn,
    ) -> None:
        self.name = "standard input" if os.fspath(path) == "-" else Path(path).name
        self._tell, self._told = note, set[str]()
        self.options = options or Options()
        with ExitStack() as stack:
            place = stack.enter_context(on_disk(path))
            with self._naming_errors():
                self._source = _source(place, self.options, self._note)
            self._stack = stack.pop_all()
        self.names, self.has_header = self._source.names, self._source.has_header
        self.typed = self._source.typed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def read(
        self,
        columns: Collection[str] | None = None,
        text: Collection[str] = (),
        most: int | None = None,
        seed: int = 0,
    ) -> Table:
        """Read all the rows, or a uniform sample of ``most`` of them, in order.

        ``values`` has the ``columns`` named, by default all. Those in ``text`` are not converted.
        """
        with self._naming_errors():
            if most is None:
                return self._table(joined(list(self._batches())), columns, text)
            batch, total = sample(self._batches(), most, seed)
            if total > most:
                self._note(f"learned from a uniform sample of {most:,} of its {total:,} rows")
            return self._table(replace(batch, done=len(batch.cells) / total), columns, text)

    def batches(
        self, columns: Collection[str] | None = None, text: Collection[str] = ()
    ) -> Generator[Table, None, None]:
        """Yield the rows in bounded memory. A column's type may differ between batches."""
        with self._naming_errors():
            for batch in self._batches():
                yield self._table(batch, columns, text)

    def _note(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._tell(f"{self.name}: {message}")

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except TableFileError as error:
            raise type(error)(f"{self.name}: ", *error.args) from error.__cause__
        except (pa.ArrowException, OSError, ValueError, EOFError) as error:
            if getattr(error, "errno", None):
                raise
            raise TableFileError(f"{self.name}: it cannot be read as a table: {error}") from error

    def _batches(self) -> Iterator[Batch]:
        last = None
        for batch in self._source.batches() if self.typed else self._filled_rows():
            if len(batch.cells):
                if last is not None:
                    yield last
                last = batch
        if last is None:
            raise NoRowsError("there are no rows of data in it")
        yield last if self.typed else self._without_total(last)

    def _filled_rows(self) -> Iterator[Batch]:
        """Drop the empty rows. In a lone column, those between two cells are missing values."""
        held: list[Batch] = []  # empty rows that no cell has followed yet
        started = False
        for batch in self._source.batches():
            empty = empty_rows(batch.cells)
            if len(self.names) > 1:
                yield batch.keep(~empty) if empty.any() else batch
                continue
            begun = ~empty.cum_min().cast(pl.Boolean) | started
            trailing = empty.cum_min(reverse=True).cast(pl.Boolean)
            if not empty.all():
                rows = joined([*held, batch.keep(begun & ~trailing)], batch.done)
                if empty_rows(rows.cells).any():
                    self._note("it has one column, so its empty rows are missing values")
                yield rows
                held, started = [], True
            held.append(batch.keep(begun & trailing))

    def _without_total(self, batch: Batch) -> Batch:
        for column in by_name(batch.cells).values():
            if (cell := column[-1]) is None:
                continue
            if isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()):
                others = column != cell
                if len(column) > 2 and others.not_().sum() == 1:
                    self._note(f"skipped {self._source.unit} {batch.lines[-1]}, a row of totals")
                    return batch.keep(others.fill_null(True))
            break
        return batch

    def _table(self, batch: Batch, names: Collection[str] | None, text: Collection[str]) -> Table:
        def place(row: int) -> str:
            return f"{self._source.unit} {batch.lines[int(row)]}"

        given, found = self.options, by_name(batch.cells)
        if isinstance(self._source, WorkbookSource):
            exact = self._source.unambiguous(batch.lines)
            found |= {name: column for name, column in exact.items() if name not in text}
        wanted = self.names if names is None else names
        values = {name: without_markers(found[name], given.missing) for name in wanted}
        if not self.typed:
            values = with_plain_numbers(values, text, given.decimal)
        hints = Hints(decimal=given.decimal, dates=given.dates, missing=given.missing)
        return Table(batch.cells, pl.DataFrame(values), batch.done, self.typed, place, hints)


def read_table(
    path: str | os.PathLike[str], *, text: Collection[str] = (), **options: Any
) -> pl.DataFrame:
    """Read a table file into numbers, dates, booleans and text.

    Parameters
    ----------
    path : path-like
        See ``TableFile``.
    text : collection of str
        Columns to keep as text whatever they hold, such as identifiers with leading zeros.
    **options
        See ``Options``. ``header=0`` reads a file that has none; ``header=3`` joins three header
        rows into names such as ``scorer/nose/x``.

    Raises
    ------
    TableFileError
        If the file is no table, is ambiguous, or has a stray cell among numbers or dates.
    """
    with TableFile(path, Options(**options)) as file:
        table = file.read(text=text)
    columns = by_name(table.values)
    columns |= {name: columns[name].cast(pl.String) for name in text if name in columns}
    texts = {
        name: Texts.from_arrow(column)
        for name, column in columns.items()
        if column.dtype == pl.String and name not in text
    }
    hints = replace(table.hints, usual_decimal=decimal_shown(texts.values()))
    try:
        for name, column in texts.items():
            columns[name] = parsed(columns[name], infer(column, hints, name), name)
    except InputError as error:
        raise TableFileError(f"{file.name}: {error.worded(row=table.place)}") from None
    return pl.DataFrame(columns)


def first_rows(path: str | os.PathLike[str], count: int = 5, **options: Any) -> list[list[str]]:
    """Return a file's first rows as text, titles and headers included, to tell its layout.

    For Parquet and ``.npy``, the one row returned holds the column names.
    """
    with TableFile(path, Options(**options), lambda _: None) as file:
        rows = getattr(file._source, "first_rows", [file.names])
    return [[cell.strip() for cell in row] for row in rows if any(row)][:count]


@contextmanager
def on_disk(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a file's path, or a temporary copy of a pipe, since readers go back to the start."""
    piped = os.fspath(path) == "-"
    if not piped and Path(path).is_file():
        yield Path(path)
        return
    with tempfile.TemporaryDirectory(prefix="isogrove-") as folder:
        copy = Path(folder) / "input"
        with (
            nullcontext(sys.stdin.buffer) if piped else open(path, "rb") as stream,
            copy.open("wb") as out,
        ):
            shutil.copyfileobj(stream, out, 1 << 20)
        yield copy


def _source(path: Path, options: Options, note: Note) -> Source:
    with path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith(b"PAR1") and not magic[4:5].decode("latin-1").isprintable():
        return ParquetSource(path)
    if magic.startswith(b"\x93NUMPY"):
        return ArraySource(path)
    if magic.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return WorkbookSource(path, options, note)
    return TextSource(path, magic, options, note)
