"""Cut scored rows to the flagged ones, or sort them by score, on their way to a writer."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from isogrove._types import Floats
from isogrove.cli.inputs import RESULTS
from isogrove.files import Table
from isogrove.files.layout import unique_names

Write = Callable[[Table], None]

_SCORE, _FLAG, _ = RESULTS
_RUN_BYTES = 32 << 20  # sorted at once; more rows wait on disk


@contextmanager
def reordered(write: Write | None, flagged_only: bool, by_score: bool) -> Iterator[Write | None]:
    """Give a writer that filters and sorts for ``write``, adding each row's number in the input."""
    if write is None or not (flagged_only or by_score):
        yield write
        return
    seen, written = 0, False
    last: list[Table] = []

    def put(table: Table) -> None:
        nonlocal seen, written
        name = unique_names([*table.cells.columns, "input_row"])[-1]
        numbers = pl.Series(name, np.arange(seen + 1, seen + 1 + len(table.cells)))
        seen += len(numbers)
        table = replace(table, cells=table.cells.hstack([numbers]))
        if flagged_only:
            flags = table.cells[_FLAG]
            cells, values = table.cells.filter(flags), table.values.filter(flags)
            table = replace(table, cells=cells, values=values)
        last[:] = [table]
        if len(table.cells):  # an empty batch would tell a Parquet writer the wrong types
            written = True
            (sorter.add if by_score else write)(table)

    with tempfile.TemporaryDirectory(prefix="isogrove-") as folder:
        sorter = _Sorter(Path(folder))
        yield put
        for table in sorter.tables() if written else last:
            write(table)


class _Sorter:
    """An external merge sort, highest score first. Ties keep their order.

    Only the scores stay in memory. They tell how many rows each run gives to each output batch.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: list[Table] = []
        self._bytes = 0.0
        self._scores: list[Floats] = []  # of each run on disk

    def add(self, table: Table) -> None:
        if self._bytes > _RUN_BYTES:
            self._spill()
        self._held.append(table)
        self._bytes += table.cells.estimated_size() + table.values.estimated_size()

    def tables(self) -> Iterator[Table]:
        if not self._scores:
            yield from [_sorted(self._held)] if self._held else []
            return
        like = self._held[0]
        self._spill()
        ends = np.cumsum([len(scores) for scores in self._scores])
        order = np.argsort(-np.concatenate(self._scores), kind="stable")
        taken = np.zeros(len(ends), np.intp)
        for part in np.array_split(order, len(ends)):
            counts = np.bincount(np.searchsorted(ends, part, "right"), minlength=len(ends))
            runs = np.flatnonzero(counts).tolist()
            yield _sorted(
                [self._read(like, run, int(taken[run]), int(counts[run])) for run in runs]
            )
            taken += counts

    def _spill(self) -> None:
        table, run = _sorted(self._held), len(self._scores)
        # Small row groups let a slice be read without the rest of its run.
        for name, frame in (("cells", table.cells), ("values", table.values)):
            path = self._folder / f"{run}.{name}"
            frame.write_parquet(path, compression="lz4", statistics=False, row_group_size=8192)
        self._scores.append(table.cells[_SCORE].to_numpy().copy())
        self._held, self._bytes = [], 0

    def _read(self, like: Table, run: int, start: int, count: int) -> Table:
        paths = (self._folder / f"{run}.{name}" for name in ("cells", "values"))
        cells, values = (
            pl.scan_parquet(p, glob=False).slice(start, count).collect() for p in paths
        )
        return replace(like, cells=cells, values=values)


def _sorted(tables: list[Table]) -> Table:
    # A column's values may be numbers in one batch and text in the next.
    cells = pl.concat((table.cells for table in tables), how="vertical_relaxed")
    values = pl.concat((table.values for table in tables), how="vertical_relaxed")
    order = np.argsort(-cells[_SCORE].to_numpy(), kind="stable")
    return replace(tables[0], cells=cells[order], values=values[order])
