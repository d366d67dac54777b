"""``series``: the strange moments of one column over time."""

from typing import Any

import numpy as np
import polars as pl

from isogrove._types import Floats
from isogrove._wording import counted
from isogrove.cli import inputs
from isogrove.cli.findings import Findings
from isogrove.cli.labels import label_keys, read_labels
from isogrove.cli.methods import load_model, make_detector
from isogrove.cli.options.series import SERIES_METHODS, SeriesOptions
from isogrove.cli.paths import check_outputs, row_output, rows_go_to_stdout
from isogrove.cli.sections import announce, save_report, summarize
from isogrove.cli.series_input import read_series
from isogrove.cli.summary import Chart, Grid, Section
from isogrove.errors import InputError, Option

_TRAIN_SHARE, _FEWEST_TO_TRAIN = 0.15, 50
_EPISODE_GAP = 3  # flagged points no further apart than this are one episode


def series(args: SeriesOptions) -> None:
    """Learn from the start of a series, and score every point from its past."""
    check_outputs(args)
    detector = _detector(args)
    with inputs.open_file(args) as file:
        label = inputs.label_column(file, args)
        points = read_series(file, args, label, detector)
    table, rows, y, times = points.table, points.rows, points.values, points.times
    learned = None
    if not args.model:
        learned = _training_length(args, len(y))
        detector.fit(y[:learned], times=None if times is None else times[:learned])
    found = detector.inspect(y, times=times)
    worded = pl.Series(found.reasons(points.name))

    scores, place = np.zeros(len(table.cells)), np.full(len(table.cells), len(rows))
    scores[rows], place[rows] = found.anomaly_score, np.arange(len(rows))
    by_row = worded.extend_constant("", 1).gather(place)  # a row with no time takes the last

    findings = Findings(args, detector.threshold_)
    findings.count(scores)
    labels = None
    if label is not None:
        labels = read_labels(label_keys(table.cells[label]), args.positive, required=False)
    title = f"Anomalies in {points.name}, from {file.name}"
    summary = summarize(title, type(detector).__name__, findings, labels, "point")
    summary.facts["Season"] = counted(detector.season_, "step") if detector.season_ else "none"
    if learned is not None:
        summary.facts["Learned from"] = f"the first {learned:,}"

    def draw(plot: Any, ax: Any) -> None:
        line = pl.Series(points.name, y)
        plot.series(line, found.anomaly_score, times=times, threshold=detector.threshold_, ax=ax)

    stamps = pl.Series("row", rows + 1) if points.written is None else points.written.gather(rows)
    summary.sections[:0] = [
        Section("The series", charts=[Chart("The series and its scores", draw, wide=True)]),
        _episodes(stamps, found.anomaly_score, worded, findings),
    ]
    with row_output(args) as write:
        if write is not None:
            write(findings.output(table, scores, lambda which: by_row.gather(which).to_list()))
        save_report(summary, args)
    announce(summary, args, rows_go_to_stdout(args))


def _detector(args: SeriesOptions) -> Any:
    if not args.model:
        method = args.method or ("arima" if args.order else None)
        return make_detector(method, args, methods=SERIES_METHODS)
    given = (args.method, args.train, args.season, args.order, args.false_alarm_rate)
    if args.set or args.threshold is not None or any(given):
        raise InputError(
            Option("model"), " is used as it was saved; leave the detector's options out"
        )
    return load_model(args.model, series=True, bad_cells=args.bad_cells)


def _training_length(args: SeriesOptions, length: int) -> int:
    if args.train is None:
        cycles = 3 * (args.season or 0)
        return min(length, max(int(_TRAIN_SHARE * length), _FEWEST_TO_TRAIN, cycles))
    if not 0 < args.train <= length:
        raise InputError(
            Option("train"), f" must be a share, or a count up to {length:,}; got {args.train:g}"
        )
    return int(args.train * length if args.train <= 1 else args.train)


def _episodes(stamps: pl.Series, scores: Floats, reasons: pl.Series, findings: Findings) -> Section:
    """List runs of flagged points, so that one long incident does not hide the others."""
    flagged = np.flatnonzero(scores > findings.threshold)
    point, score = pl.col("point"), pl.col("score")
    episodes = (
        pl.DataFrame({"point": flagged, "score": scores[flagged]})
        .group_by((point.diff().fill_null(0) > _EPISODE_GAP).cum_sum(), maintain_order=True)
        .agg(first=point.min(), size=pl.len(), peak=point.get(score.arg_max()), top=score.max())
        .sort("top", descending=True, maintain_order=True)
    )
    rows = [
        [str(stamps[peak]), f"{top:.4g}", f"{size:,}", str(stamps[first]), reasons[peak]]
        for _, first, size, peak, top in episodes.head(findings.top).iter_rows()
    ]
    text = f"The flagged points fall into {counted(len(episodes), 'episode')}, strongest first."
    header = [f"peak {stamps.name}", "score", "points", "began", "reason"]
    grid = Grid(header, rows, frozenset({1, 2}), len(rows))
    return Section("Flagged times", text, grid=grid, brief=findings.brief)
