"""Where the table lies in a file's first rows: its separator, its header, and what is above it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

from isogrove.cells import is_missing, looks_like_number, looks_like_time
from isogrove.errors import Option
from isogrove.files.options import Options, TableFileError

Row = list[str]
MOST_COLUMNS = 100_000
HEAD_ROWS = 300  # the layout is judged from so many rows, and no more
_TITLE_ROWS = 60  # how far down a header is looked for
_MOST_UNIT_ROWS = 4
_STUDIED_COLUMNS = 200
_ONE_COLUMN = "\t"  # a separator that the lines do not have
_DECIMAL = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    """The place of a table among rows of cells."""

    names: list[str]
    columns: range  # their places in a row; the cells on either side are empty
    width: int
    top: int  # rows above the header
    units: range  # rows between the header and the data

    @property
    def start(self) -> int:
        """The number of rows above the data."""
        return self.units.stop

    @property
    def has_header(self) -> bool:
        """Whether the names come from the file."""
        return self.units.start > self.top


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Split lines into cells, passing over spaces after a separator."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: list[str]) -> str:
    """Return the separator that gives most lines the same number of cells."""
    if lines and lines[0].lower().startswith("sep=") and len(lines[0].rstrip("\r\n")) == 5:
        return lines[0][4]
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    tables = {separator: list(split(lines, separator)) for separator in "\t;|, "}
    even = {}
    for separator, rows in tables.items():
        usual = _usual_width(rows)
        full = usual if separator == " " else _full_width(rows)
        widths = range(2 if full > usual else max(2, usual), full + 1)
        even[separator] = sum(len(row) in widths for row in rows) / len(rows)
    spaced = even.pop(" ")
    best = max(even.values())
    separator = next(s for s in even if even[s] >= 0.9 * best)
    words = tables[" "]
    tail = [cell for row in words[len(words) // 2 :] for cell in row]
    if separator == "," and all(_DECIMAL.fullmatch(c) for row in words for c in row if "," in c):
        if spaced > 0.5:
            return " "
        if len(tables[","][0]) == 1 and all(map(_DECIMAL.fullmatch, tail)):
            return _ONE_COLUMN
    if separator == "\t" and best and spaced > max(best, 0.5) and all(map(_is_value, tail)):
        return " "
    if best > 0.3:
        return separator
    phrases = looks_like_time(lines[-1].strip()) or (
        len(words[0]) != _usual_width(words) and not any(map(_is_value, tail))
    )
    return " " if spaced > 0.5 and not phrases else _ONE_COLUMN


def find_layout(rows: list[Row], options: Options, ragged: bool = False) -> Layout:
    """Find the header and the data among a file's first rows, which may be ``ragged``."""
    filled = {i: [c.strip() for c in row] for i, row in enumerate(rows) if any(map(str.strip, row))}
    if not filled:
        raise TableFileError("there is no table in it: it is empty")
    uncommented = [row for row in filled.values() if row[0][:1] != "#"] or [*filled.values()]
    width = _full_width(uncommented) if ragged else _usual_width(uncommented)
    if width > MOST_COLUMNS:
        raise TableFileError(f"it has {width:,} columns, and the limit is {MOST_COLUMNS:,}")
    body = [row for row in filled.values() if len(row) == width]
    body = body[min(len(body) // 2, _TITLE_ROWS) :]
    valued = [j for j in range(min(width, _STUDIED_COLUMNS)) if _mostly_values(r[j] for r in body)]

    top, count = _find_header(filled, body, valued)
    if options.header is not None:
        count = options.header
    if options.skip is not None:
        top = min(filled)
    elif count > 1:
        top = max(min(filled), min(top, _below_units(filled, top + 1, valued) - count))
    heads = [filled.get(i, []) for i in range(top, top + count)]
    spare = all(not row[-1] for row in body)
    heads = [_fit_header(row, width, spare, (options.skip or 0) + top + 1) for row in heads]
    names = ["/".join(filter(None, cells)) for cells in zip(*heads, strict=True)] or [""] * width
    data = [row for i, row in filled.items() if i >= top and len(row) == width]
    used = [j for j, name in enumerate(names) if name or any(row[j] for row in data)] or [0]
    columns = range(used[0], used[-1] + 1)
    units = range(top + count, _below_units(filled, top + count, valued) if count else top)
    return Layout(unique_names(names[j] for j in columns), columns, width, top, units)


def _below_units(filled: dict[int, Row], start: int, valued: list[int]) -> int:
    """Pass the rows under a header that hold no value, and words where the values belong."""

    def is_units(i: int) -> bool:
        row = filled.get(i, [])
        words = {j: cell for j, cell in enumerate(row[:_STUDIED_COLUMNS]) if not is_missing(cell)}
        below = [other for k, other in filled.items() if k > start + _MOST_UNIT_ROWS]
        again = any(cell in other[j : j + 1] for j, cell in words.items() for other in below)
        if again or any(map(_is_value, row)):
            return False
        # One word beside a name, as in "ann,unknown", is a record with a bad cell.
        misplaced = len(words.keys() & valued)
        return misplaced > 1 or (misplaced == len(words) == 1 < len(row)) or set(row) == {"", "-"}

    return start + len(list(takewhile(is_units, range(start, start + _MOST_UNIT_ROWS))))


def unique_names(names: Iterable[str]) -> list[str]:
    """Name the unnamed columns by their place, and number the repeats of a name."""
    given = [name or f"column_{j + 1}" for j, name in enumerate(names)]
    taken, seen = set(given), Counter[str]()
    for j, name in enumerate(given):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            given[j] = f"{name}_{seen[name]}"
            taken.add(given[j])
    return given


def _find_header(filled: dict[int, Row], body: list[Row], valued: list[int]) -> tuple[int, int]:
    """Return the table's first row, and 1 if that is a header or else 0.

    The data begins at the first row with values, and no words, in the ``valued`` columns.
    The header is the row above it that looks most like names.
    """
    width = len(body[0])
    usual = median(sum(map(bool, row)) for row in body)
    first = dict(list(filled.items())[:_TITLE_ROWS])
    full = {i: row for i, row in first.items() if 2 * sum(map(bool, row)) > usual}
    wide = [i for i, row in full.items() if len(row) == width]

    def has_value(row: Row) -> bool:
        return len(row) == width and any(_is_value(row[j]) for j in valued)

    def has_word(row: Row) -> bool:
        cells = [row[j] for j in valued] if len(row) == width else row
        return not all(_is_value(cell) or is_missing(cell) for cell in cells)

    if wide and not valued:  # all words: a header's do not come again below it
        names = full[wide[0]][:_STUDIED_COLUMNS]
        others = [row for row in body if row is not full[wide[0]]]
        again = sum(any(row[j] == name for row in others) for j, name in enumerate(names))
        return wide[0], int(2 * again <= len(names))

    # Details such as "Rows, 4" can pass for data, but a gap and then names show what they are.
    named = next((i for i in wide if all(full[i][1:]) and not has_value(full[i])), 0)
    if named and named - 1 not in filled and has_word(full[named]):
        wide = wide[wide.index(named) :]
    data = next((i for i in wide if has_value(full[i]) and not has_word(full[i])), None)
    if data is not None and _is_numbering(full[data], body, valued):
        return data, 1
    above = {i: row for i, row in first.items() if data is None or i < data}

    def likeness(i: int) -> tuple[int, ...]:
        row = _uncomment(above[i], width)
        words = len({cell for cell in row if cell and not _is_value(cell)})
        return len(row) == width, not has_value(row), i + 1 in filled, row == above[i], words

    headers = [
        i
        for i, row in above.items()
        if i in full and has_word(row) and (len(row) > 1 or width == 1)
        if len(_uncomment(row, width)) == width or (i == max(above) and row[0][:1] != "#")
    ]
    if headers:
        return max(headers, key=likeness), 1
    sparse = (i for i, row in above.items() if _is_value(row[0]) or has_value(row))
    return min(filled) if data is None else next(sparse, data), 0


def _is_numbering(row: Row, body: list[Row], valued: list[int]) -> bool:
    """Whether a row of numbers is names: it counts up, and the other rows do not."""
    if not _counts_up([row[j] for j in valued if row[j]]):
        return False
    others = [[other[j] for j in valued] for other in body if other is not row]
    unlike = len(valued) > 3 or row[valued[-1]] != "1" or "." in str(others)
    return unlike and not any(map(_counts_up, others))


def _fit_header(row: Row, width: int, spare: bool, line: int) -> Row:
    """Line a header up with data that ends in a ``spare`` separator, or has R's row names."""
    row = _uncomment(row, width)
    while len(row) > width and not row[-1]:
        row = row[:-1]
    if len(row) == width - 1:
        row = [*row, ""] if spare else ["", *row]
    if len(row) != width:
        raise TableFileError(
            f"line {line} has {len(row)} cells, but the rows below it have {width}; if it is a "
            "title give ",
            Option("skip", line),
            ", and if not, check the separator and quotes",
        )
    return row


def _uncomment(row: Row, width: int) -> Row:
    """Take the mark off a header written as a comment, as ``numpy.savetxt`` does."""
    if row[:1] == ["#"] and len(row) == width + 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]] if row else row


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(row) for row in reversed(rows))  # a tie goes to the rows further down
    return counts.most_common(1)[0][0]


def _full_width(rows: list[Row]) -> int:
    """Rows may leave out their last cells, so a wider header that some rows fill has the width."""
    usual = _usual_width(rows)
    top = next(row for row in rows if len(row) >= usual)
    filled = any(len(row) == len(top) and any(map(_is_value, row)) for row in rows)
    return len(top) if usual > 1 and filled and all(top) and not any(map(_is_value, top)) else usual


def _counts_up(cells: Row) -> bool:
    """Whether these are the 0, 1, 2... that pandas writes for names, or a run of years."""
    if len(cells) < 2 or not re.fullmatch(r"0|(19|20)\d\d", cells[0]):
        return False
    return cells == [str(int(cells[0]) + j) for j in range(len(cells))]


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_time(cell)


def _mostly_values(cells: Iterable[str]) -> bool:
    found = [_is_value(cell) for cell in cells if not is_missing(cell)]
    return sum(found) > 0.7 * len(found)
