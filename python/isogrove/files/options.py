"""What a user can say about a file that does not speak for itself."""

import codecs
from dataclasses import dataclass

from isogrove.cells import Hints
from isogrove.errors import InputError, Option


class TableFileError(InputError):
    """A file that cannot be read as a table, or not without guessing."""


class NoRowsError(TableFileError):
    """A file has a header, and nothing below it."""


@dataclass(frozen=True)
class Options:
    """How to read a file. Whatever is None is worked out from its contents.

    Attributes
    ----------
    separator : str, optional
        One character; a space stands for any run of spaces and tabs.
    header : int, optional
        The number of header rows. With 0 the columns are named ``column_1``, ``column_2``...
        With several, a name is its cells joined by ``/``.
    skip : int, optional
        The number of lines above the header.
    decimal : {".", ","}, optional
    dates : {"dmy", "mdy"}, optional
        The order of day and month in a date such as 01/02/2024.
    missing : tuple of str
        More spellings of a missing value.
    encoding : str
    sheet : str, optional
        A workbook's sheet; by default the first visible one that is more than a cover page.
    """

    separator: str | None = None
    header: int | None = None
    skip: int | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    encoding: str = "utf-8"
    sheet: str | None = None

    def __post_init__(self) -> None:
        Hints(decimal=self.decimal, dates=self.dates)  # which checks them
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError(Option("separator", self.separator), " must be one ASCII character")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise InputError(
                Option("encoding", self.encoding), " is unknown; try cp1252 or utf-16"
            ) from None
