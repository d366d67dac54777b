"""Summaries and progress on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from isogrove.cli.messages import printable
from isogrove.cli.summary import Grid, Summary


def show(summary: Summary, stream: TextIO) -> None:
    """Print the facts, and the first rows of each table that a terminal is meant to have."""
    width = max(map(len, summary.facts))
    lines = [f"{name:<{width}}  {value}" for name, value in summary.facts.items()]
    print_lines([summary.title, *lines], stream)
    for remark in summary.remarks:
        print_lines(["", remark], stream)
    for section in summary.sections:
        if section.grid is not None and section.grid.rows and section.brief:
            print_lines(["", section.heading], stream)
            (_draw if stream.isatty() else _list)(section.grid, section.brief, stream)


def print_lines(lines: list[str], stream: TextIO) -> None:
    """Print users' text, with no code in it that a terminal would obey."""
    encoding = stream.encoding or "utf-8"
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def _list(grid: Grid, count: int, stream: TextIO) -> None:
    """One line a row, however long, for a log or for grep."""
    rows = [grid.header, *grid.rows[:count]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if j in grid.numeric else str.ljust for j in range(len(widths))]
    lines = ["  ".join(p(c, w) for p, c, w in zip(pads, row, widths, strict=True)) for row in rows]
    print_lines([line.rstrip() for line in lines], stream)


def _draw(grid: Grid, count: int, stream: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for j, name in enumerate(grid.header):
        numeric = j in grid.numeric
        table.add_column(printable(name), justify="right" if numeric else "left", overflow="fold")
    for i, row in enumerate(grid.rows[:count]):
        table.add_row(*map(printable, row), style="dim" if 0 < grid.alarms <= i else None)
    Console(file=stream, markup=False, emoji=False, highlight=False).print(table)


@contextmanager
def progress(action: str) -> Iterator[Callable[[float, int], None]]:
    """Give a function of the share done and the rows done, which moves a bar on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share, rows: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = [bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeRemainingColumn()]
    with bars.Progress(
        action,
        *columns,
        "{task.fields[rows]:,} rows",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(action, total=1, rows=0)
        yield lambda share, rows: bar.update(task, completed=share, rows=rows)
