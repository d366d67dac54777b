"""The options of ``detect``, ``fit``, ``score`` and ``demo``."""

from dataclasses import dataclass

from isogrove.cli.options.flags import flag, positional, whole
from isogrove.cli.options.shared import (
    Learning,
    Results,
    Seeded,
    Tabular,
    TabularMethod,
    report_flag,
)


@dataclass(frozen=True)
class TrainingOptions(TabularMethod, Learning):
    """What ``detect`` and ``fit`` share."""

    max_rows: int | None = flag(
        "learn from a uniform sample of a file with more rows "
        "(default: a million, or fewer if they are wide; ten times as many with --by)",
        type=whole(2),
        metavar="N",
    )
    clean: bool = flag(
        "the rows are known to be normal; with --label, learn from the normal ones alone",
        default=False,
    )
    marks: str | None = flag(
        "learn from an analyst's marks too, as `review` or a report saved them", metavar="MARKS.csv"
    )


@dataclass(frozen=True)
class TableResults(Results):
    """What ``detect`` and ``score`` share."""

    sort: bool = flag("write the strangest rows first", default=False)
    flagged_only: bool = flag("write only the flagged rows", default=False)


@dataclass(frozen=True)
class DetectOptions(TableResults, TrainingOptions):
    """Score every row of a file, and give a reason for each alarm."""


@dataclass(frozen=True)
class FitOptions(TrainingOptions):
    """Learn what is usual in a file, and save the model."""

    output: str = flag(
        "the file to write", "-o", "--output", "--model", metavar="MODEL", required=True
    )


@dataclass(frozen=True)
class ScoreOptions(TableResults, Tabular):
    """Score a file of any size with a saved model."""

    model: str = positional("a model saved by `fit`, or from Python", "model")


@dataclass(frozen=True)
class ReviewOptions(Learning):
    """Mark the strangest rows one at a time; each answer improves the next choice."""

    marks: str = flag(
        "the file of marks, to start or to go on with", metavar="MARKS.csv", required=True
    )


@dataclass(frozen=True)
class DemoOptions(Seeded):
    """Find tumours in a bundled table, and write a report."""

    report: str = report_flag("isogrove-demo.html")
