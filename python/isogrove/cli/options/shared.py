"""The sets of flags that several commands have. A command's options inherit those it needs."""

import argparse
from dataclasses import dataclass
from typing import Any

from isogrove.cli.options.flags import Command, flag, positional, whole

# The first is the default.
METHODS = {
    "auto": "AutoDetector",
    "forest": "IsolationForest",
    "neighbors": "NeighborsDetector",
    "gaussian": "GaussianDetector",
    "pca": "PCADetector",
    "mcd": "MCDDetector",
    "svm": "OneClassSVMDetector",
    "autoencoder": "AutoencoderDetector",
}
_KINDS = ("number", "category", "time", "ignore")
_READING = "reading, for a file that is ambiguous"


def method_flag(methods: dict[str, str]) -> Any:
    """Declare ``--method``."""
    choices = f"{', '.join(methods)} (default: {next(iter(methods))})"
    return flag(choices, "-m", "--method", metavar="M", group="detector")


def cut_flag(help: str, metavar: str) -> Any:
    """Declare one of the ways to set the threshold."""
    return flag(help, type=float, metavar=metavar, group="detector", exclusive=True)


def report_flag(default: str | None = None) -> Any:
    """Declare ``--report``."""
    help = "write a self-contained HTML report" + " (default: %(default)s)" * bool(default)
    return flag(help, metavar="PAGE.html", default=default)


def reasons_flag(default: str) -> Any:
    """Declare ``--reasons``."""
    help = "which rows of the output get a reason (default: %(default)s)"
    return flag(help, choices=("flagged", "all", "none"), default=default)


def _column_kind(text: str) -> tuple[str, str]:
    name, _, kind = text.rpartition("=")
    if not name or (kind := kind.strip().lower()) not in _KINDS:
        kinds = ", ".join(_KINDS)
        raise argparse.ArgumentTypeError(f"give NAME=KIND, with one of {kinds}; got {text!r}")
    return name, kind


@dataclass(frozen=True)
class Reading(Command):
    """The input file, and how to read it."""

    file: str = positional(
        "CSV, TSV, spaced text, gzip, Parquet, xlsx or .npy; - is standard input", "file"
    )
    separator: str | None = flag(
        "between cells: a character, `tab` or `space`", metavar="CHAR", group=_READING
    )
    header: int | None = flag(
        "the number of header rows; 0 for none", type=whole(0), metavar="N", group=_READING
    )
    skip: int | None = flag(
        "the number of lines above the header", type=whole(0), metavar="N", group=_READING
    )
    decimal: str | None = flag(
        "the decimal mark: . or ,", choices=(".", ","), metavar="MARK", group=_READING
    )
    dates: str | None = flag(
        "the order of day and month in 01/02/2024", choices=("dmy", "mdy"), group=_READING
    )
    missing: tuple[str, ...] = flag(
        "one more spelling of a missing value, such as -999",
        default=(),
        metavar="TEXT",
        group=_READING,
    )
    encoding: str = flag("(default: utf-8)", default="utf-8", metavar="NAME", group=_READING)
    sheet: str | None = flag(
        "a workbook's sheet (default: the first with a table)", metavar="NAME", group=_READING
    )


@dataclass(frozen=True)
class Labelled(Reading):
    """A file that may hold known answers."""

    label: str | None = flag(
        "the column of known answers, to measure by and never to learn from; "
        "a column is a name, a number from 1, or `last`",
        metavar="COL",
        group="labels",
    )
    positive: tuple[str, ...] = flag(
        "a label that marks an anomaly (default: 1 or true, or else the rarer of two)",
        default=(),
        metavar="VALUE",
        group="labels",
    )


@dataclass(frozen=True)
class Tabular(Labelled):
    """A file whose columns go to a tabular detector."""

    ignore: tuple[str, ...] = flag(
        "keep this column from the detector; repeat it, or use commas",
        default=(),
        metavar="COL",
        group="columns",
    )
    id: str | None = flag(
        "the column that names each row, to show and not to learn from "
        "(default: an identifier, if one is found)",
        metavar="COL",
        group="columns",
    )
    bad_cells: str | None = flag(
        "stop at a cell that cannot be read (the default), or count it as missing",
        choices=("raise", "missing"),
        group="columns",
    )


@dataclass(frozen=True)
class Seeded(Command):
    """A command that draws random numbers."""

    seed: int = flag("(default: 0)", default=0, type=whole(0), metavar="N")


@dataclass(frozen=True)
class Learning(Tabular, Seeded):
    """A file that a tabular detector learns from."""

    columns: tuple[tuple[str, str], ...] = flag(
        f"say what a column holds: {', '.join(_KINDS)}; repeat it for more",
        "--column",
        default=(),
        type=_column_kind,
        metavar="NAME=KIND",
        group="columns",
    )
    by: tuple[str, ...] = flag(
        "judge each row against its own group, such as a customer; repeat it, or use commas",
        default=(),
        metavar="COL",
        group="columns",
    )
    text: tuple[str, ...] = flag(
        "use this column as categories, exactly as they are written",
        default=(),
        metavar="COL",
        group="columns",
    )


@dataclass(frozen=True)
class Results(Command):
    """Where scored rows go, and how many are shown."""

    output: str | None = flag(
        "write the scored rows to a .csv, .tsv, .csv.gz or .parquet file "
        "(default: CSV on standard output, unless that is a terminal)",
        "-o",
        "--output",
        metavar="OUT",
    )
    report: str | None = report_flag()
    top: int | None = flag(
        "how many of the strangest to show (default: 10, and up to 100 in a report)",
        type=whole(0),
        metavar="N",
    )
    reasons: str = reasons_flag("flagged")


@dataclass(frozen=True)
class Method(Command):
    """The choice of a detector, its parameters and its threshold."""

    method: str | None = method_flag(METHODS)
    set: tuple[str, ...] = flag(
        "a parameter of the method's Python class; repeat it for more",
        default=(),
        metavar="NAME=VALUE",
        group="detector",
    )
    false_alarm_rate: float | None = cut_flag(
        "the share of usual rows to flag (default: 0.01)", "RATE"
    )
    threshold: float | None = cut_flag("flag higher scores", "SCORE")


@dataclass(frozen=True)
class TabularMethod(Method, Seeded):
    """The choice of a tabular detector."""

    contamination: float | None = cut_flag(
        "flag this share of the rows that were learned from", "SHARE"
    )
