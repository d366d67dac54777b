"""One sheet of a spreadsheet workbook."""

import logging
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from isogrove.errors import Option
from isogrove.files.columns import narrowed
from isogrove.files.layout import HEAD_ROWS, find_layout
from isogrove.files.options import Options, TableFileError
from isogrove.files.sources import Batch, Note, note_layout, numbered

_COVER_ROWS = 20
# It logs a warning for every empty column, which Python would print.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


class WorkbookSource:
    """Numbers and dates keep their types. A column that also has text comes as text."""

    typed = False
    unit = "row"

    def __init__(self, path: Path, options: Options, note: Note) -> None:
        self._exact: dict[str, pl.Series] = {}
        try:
            # As bytes, so that the ending of its name does not matter.
            self._book = fastexcel.read_excel(path.read_bytes())
            self._read(options, note)
        except fastexcel.FastExcelError as error:
            raise TableFileError(
                "it is an archive or a damaged workbook; unpack it, or save it as xlsx or CSV"
            ) from error

    def batches(self) -> Iterator[Batch]:
        """Yield the data rows."""
        yield numbered(self._cells, self._start + 1, 1.0)

    def unambiguous(self, lines: pl.Series) -> dict[str, pl.Series]:
        """Return these rows of the mixed columns, each typed number spelled as in 1125e-3.

        Without a decimal mark, it reads the same whichever mark the text beside it uses.
        """
        return {name: c.gather(lines - self._start - 1) for name, c in self._exact.items()}

    def _read(self, options: Options, note: Note) -> None:
        sheets, skip = self._book.sheet_names, options.skip or 0
        if options.sheet not in (None, *sheets):
            raise TableFileError(
                Option("sheet", options.sheet), f" is not among its sheets: {', '.join(sheets)}"
            )
        head = self._first_table(sheets if options.sheet is None else [options.sheet], skip)
        if len(sheets) > 1 and options.sheet is None:
            note(f"read the sheet {head.name!r}; it has {', '.join(map(repr, sheets))}")
        self.first_rows = [[cell or "" for cell in row] for row in head.to_polars().rows()[skip:]]
        layout = find_layout(self.first_rows, options)
        note_layout(self.first_rows, layout, skip, note)
        self.names, self.has_header = layout.names, layout.has_header
        self._sheet, self._start = head.name, skip + layout.start
        self._cells = pl.DataFrame()
        if layout.start < len(self.first_rows):
            self._cells = pl.DataFrame(dict(self._columns(layout.columns)))

    def _first_table(self, sheets: list[str], skip: int) -> fastexcel.ExcelSheet:
        """Return the head of the first visible sheet that is more than a cover, or the fullest."""
        heads = []
        for sheet in sheets:
            head = self._book.load_sheet(
                sheet, header_row=None, skip_rows=0, n_rows=skip + HEAD_ROWS, dtypes="string"
            )
            if head.visible == "visible" and head.height > _COVER_ROWS:
                return head
            heads.append(head)
        return max(
            heads, key=lambda h: (h.visible == "visible" and h.height > 0, h.height * h.width)
        )

    def _load(self, **how: Any) -> list[pl.Series]:
        sheet = self._book.load_sheet(self._sheet, header_row=None, skip_rows=self._start, **how)
        return list(sheet.to_polars())

    def _columns(self, places: range) -> Iterator[tuple[str, pl.Series]]:
        try:
            columns = self._load(schema_sample_rows=None)
        except fastexcel.CalamineCellError:  # #NAME? has no type; as text it is null
            columns = self._load(dtypes="string")
        floats: list[pl.Series] = []
        for name, j in zip(self.names, places, strict=False):
            column = columns[j].cast(pl.String) if columns[j].dtype == pl.Null else columns[j]
            if column.dtype == pl.String and column.str.contains(r"^-?\d+(\.\d+)?$").any():
                floats = floats or self._typed_numbers()
                column = self._mixed(name, column, floats[j])
            yield name, narrowed(column)

    def _typed_numbers(self) -> list[pl.Series]:
        """Text such as "1.5" converts to a float too, but only a typed number to a boolean."""
        pairs = zip(self._load(dtypes="float"), self._load(dtypes="boolean"), strict=True)
        return [floats.set(truth.is_null(), None) for floats, truth in pairs]

    def _mixed(self, name: str, text: pl.Series, floats: pl.Series) -> pl.Series:
        """Put back the typed numbers, which fastexcel spells with nine decimals at most."""
        if floats.count() == text.count():
            return floats
        rows = (floats != floats.round()).arg_true()
        if rows.is_empty():
            return text
        spelled = floats.gather(rows).cast(pl.String)
        self._exact[name] = text.rename("").scatter(rows, list(map(_without_point, spelled)))
        return text.clone().scatter(rows, spelled)


def _without_point(number: str) -> str:
    sign, digits, exponent = Decimal(number).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
