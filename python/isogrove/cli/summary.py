"""What a command has to say, before it is laid out for a terminal or a page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Grid:
    """A table of text."""

    header: list[str]
    rows: list[list[str]]
    numeric: frozenset[int] = frozenset()  # the columns to align on the right
    alarms: int = 0  # so many of the first rows are flagged
    details: list[list[tuple[str, str]]] = field(default_factory=list)  # each row's own cells
    markable: list[tuple[int, str]] = field(default_factory=list)  # each row's number and line


@dataclass
class Chart:
    """A picture that is drawn on demand, so that only a report loads Matplotlib."""

    title: str
    draw: Callable[[Any, Any], object]  # given isogrove.plot and the axes
    wide: bool = False
    height: float = 4  # in inches


@dataclass
class Section:
    """A part of a report. A terminal shows its grid, if ``brief`` allows it some rows.

    A page shows its ``parts``, if it has any, in place of the grid.
    """

    heading: str
    text: str = ""
    charts: list[Chart] = field(default_factory=list)
    grid: Grid | None = None
    brief: int = 0
    embedded: Callable[[], str] | None = None  # makes a whole page, to show in a frame
    parts: list[tuple[str, str, Grid]] = field(default_factory=list)  # count, title and rows


@dataclass
class Summary:
    """The outcome of a command."""

    title: str
    facts: dict[str, str]
    sections: list[Section] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # sentences to read first
    marks: str = ""  # how the file of marks begins, if the page is to have buttons
