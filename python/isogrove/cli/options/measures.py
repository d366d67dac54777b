"""The options of ``evaluate`` and ``compare``."""

from dataclasses import dataclass

from isogrove.cli.options.flags import flag
from isogrove.cli.options.shared import METHODS, Learning, TabularMethod, report_flag


@dataclass(frozen=True)
class MeasureOptions(Learning):
    """What ``evaluate`` and ``compare`` share."""

    output: str | None = flag(
        "write the figures as CSV or Parquet", "-o", "--output", metavar="OUT"
    )
    report: str | None = report_flag()
    train_size: float = flag(
        "the share of the normal rows to train on (default: 0.8)",
        default=0.8,
        type=float,
        metavar="SHARE",
    )


@dataclass(frozen=True)
class EvaluateOptions(TabularMethod, MeasureOptions):
    """Measure a detector, a saved model or a column of scores against labels."""

    model: str | None = flag("measure this saved model on all the rows", exclusive=True)
    score: str | None = flag(
        "measure the scores in this column (default: anomaly_score, if there is one)",
        metavar="COL",
        exclusive=True,
    )


@dataclass(frozen=True)
class CompareOptions(MeasureOptions):
    """Train each detector on normal rows, and rank them on the rest."""

    methods: tuple[str, ...] = flag(
        f"some of {', '.join(METHODS)}; repeat it, or use commas (default: all)",
        "-m",
        "--method",
        "--methods",
        default=(),
        metavar="M",
    )
