"""Delimited and spaced text, plain or compressed, as batches of cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from isogrove._types import Indices
from isogrove._wording import counted
from isogrove.errors import Option
from isogrove.files.layout import HEAD_ROWS, Row, find_layout, find_separator, split
from isogrove.files.options import Options, TableFileError
from isogrove.files.sources import BATCH_CELLS, Batch, Note, note_layout

LONGEST_ROW = 2 << 20  # Arrow's block, of which it reads 32 ahead
_LONG_CELL = 1000
_QUOTED_OR_LONG = re.compile(rf'"(?:[^"]|"")*+"|[^",;|\t \r\n]{{{_LONG_CELL},}}')
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


class TextSource:
    """Arrow reads the file, unless spaces pad the cells, which Arrow cannot pass over."""

    typed = False
    unit = "line"

    def __init__(self, path: Path, magic: bytes, options: Options, note: Note) -> None:
        self._path, self._note = path, note
        self._compression = next((c for m, c in _COMPRESSIONS.items() if magic.startswith(m)), None)
        self._encoding = codecs.lookup(options.encoding).name
        skip = options.skip or 0
        with self._open() as (stream, _):
            lines = self._head(stream, skip)
            self._separator = options.separator or find_separator(lines)
            self.first_rows = list(split(lines, self._separator))
        self._layout = find_layout(self.first_rows, options, ragged=self._separator != " ")
        self.names, self.has_header = self._layout.names, self._layout.has_header
        note_layout(self.first_rows, self._layout, skip, note)
        self._padded = self._separator == " " or any(f'{self._separator} "' in x for x in lines)
        reader: Any = split(lines, self._separator)
        list(islice(reader, self._layout.start))
        self._lines_above: int = skip + reader.line_num  # a quoted name may run over several lines

    def batches(self) -> Iterator[Batch]:
        """Yield the data rows."""
        if not any(map(any, self.first_rows[self._layout.start :])):
            return
        with self._open() as (stream, raw):
            read = self._read_padded if self._padded else self._read_plain
            self._short: list[int] = []  # the first two lines that lack cells
            batch = None
            for cells, lines in read(stream):
                batch = Batch(cells, lines, raw.tell() / raw.size())
                yield self._named(batch)
            if batch is not None and len(batch.cells):
                self._check_end(batch)

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, Any]]:
        raw = pa.OSFile(str(self._path))
        try:
            yield pa.input_stream(raw, self._compression), raw
        except (UnicodeError, pa.ArrowInvalid, csv.Error) as error:
            if isinstance(error, UnicodeError) or "UTF8" in str(error):
                raise TableFileError(
                    f"it is not {self._encoding} text; save it as UTF-8, or name its encoding, "
                    "as in ",
                    Option("encoding", "cp1252"),
                    " or ",
                    Option("encoding", "utf-16"),
                ) from error
            if "straddl" in str(error) or "field limit" in str(error):
                raise _too_long() from error
            raise

    def _decoded(self, stream: Any) -> io.TextIOWrapper:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(stream, encoding, newline="")

    def _head(self, stream: Any, skip: int) -> list[str]:
        text = self._decoded(stream)
        lines: list[str] = []
        size = 0
        for line in islice(iter(lambda: text.readline(LONGEST_ROW), ""), skip, skip + HEAD_ROWS):
            if len(line) == LONGEST_ROW:
                raise _too_long()
            lines.append(line)
            if (size := size + len(line)) > 4 * LONGEST_ROW:
                break
        if not any(map(str.strip, lines)):
            below = (" below ", Option("skip", skip)) if skip else ()
            raise TableFileError("there is no table in it: it is empty", *below)
        if lines[0].lstrip()[:2] in ('{"', "[{", "<?", "<!", "{\n", "[\n"):
            raise TableFileError("it holds JSON or markup; save the table as CSV or Parquet")
        return list(io.StringIO(_QUOTED_OR_LONG.sub(_shortened, "".join(lines)), newline=""))

    def _read_plain(self, stream: Any) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        passed: list[int] = []
        short: dict[int, Row] = {}
        refused: list[Exception] = []

        def on_ragged(row: Any) -> str:
            try:
                cells = next(split([row.text], self._separator), [])
                if filled := self._filled_out(cells, row.number):
                    short[row.number] = filled
            except (TableFileError, csv.Error) as error:  # Arrow would print and swallow it
                refused.append(error)
                return "error"
            passed.append(row.number)
            return "skip"

        names = [str(j) for j in range(self._layout.width)]
        try:
            reader = arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(
                    use_threads=False,  # or it does not know the line numbers
                    block_size=LONGEST_ROW,
                    skip_rows=self._lines_above,
                    column_names=names,
                    encoding=self._encoding,
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=on_ragged,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            line = self._lines_above + 1
            while (blocks := list(islice(reader, 6))) or short:
                cells = pl.DataFrame(pa.Table.from_batches(blocks, reader.schema))
                lines = pl.int_range(line, line + len(cells) + len(passed), eager=True)
                lines = lines.filter(~lines.is_in(passed)).head(len(cells))
                line = lines[-1] + 1 if len(lines) else line
                passed[:] = [number for number in passed if number >= line]
                # Arrow parses ahead, so later short rows wait for their own batch.
                due = [number for number in list(short) if number < line or not blocks]
                yield _merged(cells, lines, {number: short.pop(number) for number in due})
        except pa.ArrowInvalid:
            if refused:
                raise refused[0] from None
            raise

    def _read_padded(self, stream: Any) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
        width = self._layout.width
        text = self._decoded(stream)  # closes the file when it goes
        list(islice(text, self._lines_above))
        first = self._lines_above + 1
        while lines := list(islice(text, BATCH_CELLS // 4 // width + 1)):
            flat, counts = self._cells_of(lines, text)
            whole = counts == width
            ends = np.cumsum(counts)
            short = {}
            for i in np.flatnonzero(~whole & (counts > 0)).tolist():
                row = flat[int(ends[i] - counts[i]) : int(ends[i])].to_list()
                if filled := self._filled_out(row, first + i):
                    short[first + i] = filled
            flat = flat.filter(np.repeat(whole, counts))
            flat = flat.set(flat == "", None)
            columns = {str(j): flat.gather_every(width, j) for j in range(width)}
            yield _merged(pl.DataFrame(columns), pl.Series(first + np.flatnonzero(whole)), short)
            first += len(counts)

    def _cells_of(self, lines: list[str], rest: Iterator[str]) -> tuple[pl.Series, Indices]:
        """Return these lines' cells end to end, and each row's count. A quote may run on."""
        if self._separator == " " and '"' not in "".join(lines):
            words = pl.Series(lines).str.extract_all(r"[^ \t\r\n]+")
            counts = words.list.len().to_numpy().astype(np.intp)
            return words.filter(counts > 0).explode(), counts
        rows = list(islice(split(chain(lines, rest), self._separator), len(lines)))
        flat = pl.Series(list(chain.from_iterable(rows)), dtype=pl.String)
        return flat, np.fromiter(map(len, rows), np.intp)

    def _filled_out(self, row: Row, line: int) -> Row | None:
        """Fill a short row with empty cells. Pass over one that is no data, and refuse the rest."""
        text, width = self._separator.join(row).strip(), self._layout.width
        if text.startswith(("# ", "```")):
            self._note("skipped the comment lines among the rows")
        elif text.strip(self._separator + " \x1a"):
            # Between spaces, nothing shows which cell is missing.
            if self._separator == " " or not 1 < len(row) < width:
                raise TableFileError(
                    f"line {line} has {counted(len(row), 'cell')} where the table has "
                    f"{width}: {text[:60]!r}; correct or remove it, or check its quotes"
                )
            self._short = [*self._short, line][:2]
            return row + [""] * (width - len(row))
        return None

    def _named(self, batch: Batch) -> Batch:
        columns = batch.cells.get_columns()
        named = self._layout.columns
        for spare in columns[: named.start] + columns[named.stop :]:
            if len(used := (spare.str.strip_chars() != "").arg_true()):
                raise TableFileError(
                    f"line {batch.lines[used[0]]} has {spare[used[0]][:60]!r} outside the "
                    "table; remove it, or name its column in the header"
                )
        cells = pl.DataFrame(dict(zip(self.names, columns[named.start :], strict=False)))
        return Batch(cells, batch.lines, batch.done)

    def _check_end(self, batch: Batch) -> None:
        last = batch.lines[-1]
        # Both readers take all that follows a quote which is never closed for one cell.
        swallowed = next(filter(None, reversed(batch.cells.row(-1))), "").splitlines()[1:]
        if swallowed and all(
            line.count(self._separator) >= self._layout.width - 1 for line in swallowed if line
        ):
            raise TableFileError(f"a quote on line {last} is never closed; remove it")
        if self._short == [last]:
            raise TableFileError(
                f"line {last}, the last, has too few cells, as if the file were cut short; "
                "complete or remove it"
            )
        if self._short:
            self._note(f"short rows, such as line {self._short[0]}, end in missing values")


def _merged(
    cells: pl.DataFrame, lines: pl.Series, rows: dict[int, Row]
) -> tuple[pl.DataFrame, pl.Series]:
    """Put more rows among these, in the order of their line numbers."""
    if not rows:
        return cells, lines
    more = [[cell or None for cell in row] for row in rows.values()]
    lines = pl.concat([lines, pl.Series(list(rows))])
    order = lines.arg_sort()
    return cells.vstack(pl.DataFrame(more, cells.schema, orient="row"))[order], lines[order]


def _shortened(cell: re.Match[str]) -> str:
    """The csv module limits a cell's length, and the layout needs only the cell's line breaks."""
    return cell[0] if len(cell[0]) < _LONG_CELL else '"long' + "\n" * cell[0].count("\n") + '"'


def _too_long() -> TableFileError:
    return TableFileError(
        f"a row is longer than the limit of {LONGEST_ROW >> 20} MB; look for an unclosed quote"
    )
