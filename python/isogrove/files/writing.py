"""Write rows as CSV or Parquet, a batch at a time, with users' cells as they were."""

import gzip
import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import polars as pl

from isogrove.cells import Format, Texts, infer
from isogrove.errors import InputError
from isogrove.files.atomic import atomic
from isogrove.files.columns import by_name, parsed, plain_numbers
from isogrove.files.reading import Table

_UNWRITTEN = {".xlsx", ".xls", ".ods", ".json", ".jsonl", ".npy", ".npz", ".html", ".zip", ".bz2"}
_UNWRITTEN |= {".xz", ".zst", ".feather", ".arrow"}
_FORMULA = r"^(?:\s*[=+@-]|[\t\r])"
_HARMLESS = (  # a signed number, with or without a unit
    r"^\s*[+-][$€£]?(?:[\d.,]*(?:[\s']\d{3})*[\d.,]*(?:[eE][+-]?\d+)?|(?i:inf))\s*[%€]?$"
    r"|^\s*[+-]\d[\d.,]*\s?[\p{L}°/²³]+$"
)
_SPELLED = r"^\s*(?:0\d|\+?\d{16,}\s*$|\+\d+\s*$)"  # codes that a number would not give back


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a name that promises a format which ``table_writer`` does not write."""
    if (suffix := Path(path).suffix.lower()) in _UNWRITTEN:
        raise InputError(f"{path}: cannot write {suffix}; use .csv, .tsv, .csv.gz or .parquet")


@contextmanager
def table_writer(path: str | os.PathLike[str]) -> Iterator[Callable[[Table], None]]:
    """Give a function that appends rows to ``path``, which appears when the block ends.

    The name's ending chooses Parquet, TSV or CSV, and gzip. ``"-"`` is CSV on standard output.
    Text files get each table's ``cells``. Parquet gets numbers and dates where those lose nothing.
    """
    check_writable(path)
    name = Path(path).name.lower()
    with ExitStack() as stack:
        file: Any = stack.enter_context(atomic(path))
        if name.endswith((".parquet", ".pq")):
            writer = _ParquetWriter(file)
            stack.callback(writer.close)
            yield writer.write
            return
        if name.endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0))
        separator = "\t" if name.removesuffix(".gz").endswith((".tsv", ".tab")) else ","
        yield _TextWriter(file, separator).write


def write_table(path: str | os.PathLike[str], cells: pl.DataFrame) -> None:
    """Write a whole frame, as ``table_writer`` would."""
    with table_writer(path) as write:
        write(Table(cells))


def csv_text(cells: pl.DataFrame, header: bool) -> str:
    """Return the lines that ``table_writer`` would put in a CSV file."""
    buffer = io.BytesIO()
    _TextWriter(buffer, ",", header).write(Table(cells))
    return buffer.getvalue().decode()


def as_text(cells: pl.DataFrame) -> pl.DataFrame:
    """Spell every cell out."""
    return pl.DataFrame({n: _flat(c).cast(pl.String) for n, c in by_name(cells).items()})


def without_apostrophes(text: pl.DataFrame) -> pl.DataFrame:
    """Undo what a writer did to the cells and names that a spreadsheet would run as formulas."""

    def undone(column: pl.Series) -> pl.Series:
        return column.str.replace(f"^'({_FORMULA[1:]})", "${1}")

    names, columns = undone(pl.Series(text.columns)), map(undone, by_name(text).values())
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


class _TextWriter:
    def __init__(self, file: IO[bytes], separator: str, header: bool = True) -> None:
        self._file, self._separator, self._started = file, separator, not header

    def write(self, table: Table) -> None:
        if not self._started:
            names = _defused(pl.Series(table.cells.columns))
            self._put(pl.DataFrame([names.to_list()], orient="row"))
            self._started = True
        numeric = {name for name, dtype in table.values.schema.items() if dtype.is_numeric()}
        columns = by_name(table.cells).items()
        self._put(pl.DataFrame({n: c if n in numeric else _defused(_flat(c)) for n, c in columns}))

    def _put(self, cells: pl.DataFrame) -> None:
        # Polars would write to the descriptor behind gzip's back, and it drops an error's number.
        for part in cells.iter_slices(2_000_000 // cells.width + 1):
            buffer = io.BytesIO()
            part.write_csv(buffer, include_header=False, separator=self._separator)
            self._file.write(buffer.getbuffer())


def _flat(column: pl.Series) -> pl.Series:
    """Spell out the types that CSV has no form for."""
    if column.dtype.is_nested():
        cells = [None if x is None else json.dumps(x, default=str) for x in column.to_list()]
        return pl.Series(column.name, cells, pl.String)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _defused(column: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if column.dtype != pl.String:
        return column
    rows = column.str.contains(_FORMULA).arg_true()
    rows = rows.filter(~column.gather(rows).str.contains(_HARMLESS))
    return column.clone().scatter(rows, "'" + column.gather(rows)) if len(rows) else column


class _ParquetWriter:
    """Parquet has one type a column, so a batch that needs a wider one rewrites the file so far."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._writer: Any = None
        self._schema: dict[str, pl.DataType] = {}
        self._formats: dict[str, Format] = {}

    def write(self, table: Table) -> None:
        frame = pl.DataFrame({n: self._typed(n, c, table) for n, c in by_name(table.cells).items()})
        schema = {
            name: _wider(dtype, self._schema.get(name, dtype))
            for name, dtype in frame.schema.items()
        }
        if self._schema and schema != self._schema:
            self._rewrite(schema)
        self._schema = schema
        self._append(frame)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
        self._writer = None

    def _typed(self, name: str, cells: pl.Series, table: Table) -> pl.Series:
        if table.typed or cells.dtype != pl.String or self._schema.get(name) == pl.String:
            return cells
        values = table.values.get_column(name, default=None)
        if values is None:
            values = plain_numbers(cells)
        elif values.dtype == pl.String:
            values = self._parsed(name, values.rename(""), table)
        if values is None or values.dtype == pl.String:
            return cells
        return cells if values.dtype.is_numeric() and cells.str.contains(_SPELLED).any() else values

    def _parsed(self, name: str, text: pl.Series, table: Table) -> pl.Series | None:
        try:
            if name not in self._formats:
                self._formats[name] = infer(Texts.from_arrow(text), table.hints, name)
            return parsed(text, self._formats[name], name)
        except InputError:
            return None

    def _append(self, frame: pl.DataFrame) -> None:
        from pyarrow import parquet

        columns = by_name(frame).items()
        part = pl.DataFrame({n: c.cast(self._schema[n]) for n, c in columns}).to_arrow()
        if self._writer is None:
            words = [name for name, dtype in self._schema.items() if not dtype.is_float()]
            self._writer = parquet.ParquetWriter(self._file, part.schema, use_dictionary=words)
        self._writer.write_table(part)

    def _rewrite(self, schema: dict[str, pl.DataType]) -> None:
        from pyarrow import parquet

        self.close()
        self._file.flush()
        self._schema = schema
        with tempfile.TemporaryFile(dir=Path(self._file.name).parent) as copy:
            with open(self._file.name, "rb") as written:
                shutil.copyfileobj(written, copy)
            self._file.seek(0)
            self._file.truncate()
            earlier = parquet.ParquetFile(copy)
            for group in range(earlier.num_row_groups):
                self._append(pl.DataFrame(earlier.read_row_group(group)))


def _wider(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    if one == other:
        return one
    if one.is_temporal() and other.is_temporal():
        return other if one == pl.Date else one
    return pl.Float64() if one.is_numeric() and other.is_numeric() else pl.String()
