"""``series``: the strange moments of one column over time."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from isogrove._types import Floats, Indices
from isogrove.cli import inputs
from isogrove.cli.findings import Findings
from isogrove.cli.labels import label_keys, read_labels
from isogrove.cli.messages import counted, listed, note
from isogrove.cli.methods import load_model, make_detector
from isogrove.cli.options.series import SERIES_METHODS, SeriesOptions
from isogrove.cli.paths import check_outputs, row_output, rows_go_to_stdout
from isogrove.cli.sections import announce, save_report, summarize
from isogrove.cli.summary import Chart, Grid, Section
from isogrove.files import Table, TableFile

_TIME_NAMES = "timestamp datetime time date ds ts t epoch period month day year step frame"
_TRAIN_SHARE, _FEWEST_TO_TRAIN = 0.15, 50
_EPISODE_GAP = 3  # flagged points no further apart than this are one episode


def series(args: SeriesOptions) -> None:
    """Learn from the start of a series, and score every point from its past."""
    check_outputs(args)
    with inputs.open_file(args) as file:
        label = inputs.label_column(file, args)
        table, time, value = _read(file, args, label)
    values = table.values[value].cast(pl.Float64).fill_null(np.nan).to_numpy()
    inputs.refuse_infinities(table, [value])
    rows, times = _in_time_order(table, time)
    y = values[rows]
    if args.model:
        given = (args.method, args.train, args.season, args.order, args.false_alarm_rate)
        if args.set or args.threshold is not None or any(given):
            raise ValueError("--model is used as it was saved; leave the detector's options out")
        detector, learned = load_model(args.model, series=True), None
    else:
        detector = make_detector(
            args.method or ("arima" if args.order else None), args, methods=SERIES_METHODS
        )
        learned = _training_length(args, len(y))
        detector.fit(y[:learned], times=None if times is None else times[:learned])
    found = detector.inspect(y, times=times)
    worded = pl.Series(found.reasons()).str.replace("^value", value.replace("$", "$$"))

    scores, place = np.zeros(len(values)), np.zeros(len(values), dtype=np.intp)
    scores[rows], place[rows] = found.anomaly_score, np.arange(len(rows))
    flags = scores > detector.threshold_

    def reasons(which: Indices) -> list[str]:
        return (
            worded.gather(place[which]).zip_with(pl.Series(flags[which]), pl.Series([""])).to_list()
        )

    findings = Findings(args, detector.threshold_)
    findings.count(scores)
    labels = None
    if label is not None:
        labels = read_labels(label_keys(table.values[label]), args.positive, required=False)
    title = f"Anomalies in {value}, from {Path(file.name).name}"
    summary = summarize(title, type(detector).__name__, findings, labels, "point")
    summary.facts["Season"] = counted(detector.season_, "step") if detector.season_ else "none"
    if learned is not None:
        summary.facts["Learned from"] = f"the first {learned:,}"

    def draw(plot: Any, ax: Any) -> None:
        line = pl.Series(value, y)
        plot.series(line, found.anomaly_score, times=times, threshold=detector.threshold_, ax=ax)

    stamps = pl.Series("row", rows + 1) if time is None else table.cells[time].gather(rows)
    summary.sections[:0] = [
        Section("The series", charts=[Chart("The series and its scores", draw, wide=True)]),
        _episodes(stamps, found.anomaly_score, worded, findings),
    ]
    with row_output(args) as write:
        if write is not None:
            write(findings.output(table, scores, reasons))
        save_report(summary, args)
    announce(summary, args, rows_go_to_stdout(args))


def _read(file: TableFile, args: SeriesOptions, label: str | None) -> tuple[Table, str | None, str]:
    """Return the table, its column of times if it has one, and the column to watch."""
    time = args.time and inputs.find_column(file, "--time", args.time)
    value = args.value and inputs.find_column(file, "--value", args.value)
    free = [name for name in file.names if name not in (label, time, value, *inputs.RESULTS)]
    value = value or inputs.named_like(free, "value")
    kinds: dict[str, str | None] = {} if time and value else dict.fromkeys(free)
    for name, kind in ((time, None), (value, "number"), (label, "category")):
        kinds |= {name: kind} if name else {}
    table = file.read(kinds)

    others = table.values.drop(filter(None, (label, value)))
    if not time:
        dated = [name for name, dtype in others.schema.items() if dtype.is_temporal()]
        usual = (inputs.named_like(dated or others.columns, name) for name in _TIME_NAMES.split())
        time = next(filter(None, usual), dated[0] if dated else None)
        if len(dated) > 1:
            note(f"the times are taken from {time!r}; --time chooses another column")
    if not value:
        numeric = [
            column.name
            for column in others
            if column.dtype.is_numeric() and column.name != time and column.count()
        ]
        if len(numeric) == 2 and not time and _counts_time(others[numeric[0]]):
            time = numeric.pop(0)
            note(f"the times are taken from {time!r}; --time chooses another column")
        if len(numeric) != 1:
            found = (
                f"several numeric columns, {listed(numeric)}" if numeric else "no numeric column"
            )
            raise ValueError(f"{file.name} has {found}; name the one to watch with --value")
        value = numeric[0]
    if not table.values[value].dtype.is_numeric():
        raise ValueError(f"column {value!r} does not hold numbers; give another --value")
    if time and not args.time and table.values[time].dtype in (pl.String, pl.Categorical):
        note(f"column {time!r} does not hold dates or numbers, so the rows are taken in order")
        time = None
    return table, time, value


def _counts_time(column: pl.Series) -> bool:
    return not column.has_nulls() and bool((column.diff() > 0).all())


def _in_time_order(table: Table, time: str | None) -> tuple[Indices, Any]:
    """Return the rows that have a time, in its order, and those times."""
    if time is None:
        return np.arange(len(table.cells)), None
    stamps = table.values[time]
    if stamps.dtype in (pl.String, pl.Categorical, pl.Boolean, pl.Time):
        raise ValueError(
            f"--time {time!r} holds {stamps.drop_nulls().first()!r}, which is neither a number "
            "nor a date; write it as 2024-01-31 09:30, or leave --time out"
        )
    stamps = stamps.fill_nan(None) if stamps.dtype.is_float() else stamps
    if stamps.n_unique() <= len(stamps) / 2 and len(table.cells.columns) > 2:
        raise ValueError(
            f"column {time!r} has only {counted(stamps.n_unique(), 'time')} for {len(stamps):,} "
            "rows; if the file holds several series, split it, or else name a finer --time"
        )
    if stamps.has_nulls():
        note(f"gave the score 0 to {counted(stamps.null_count(), 'row')} with no time")
    times, known = stamps.drop_nulls().to_numpy(), stamps.is_not_null().arg_true().to_numpy()
    order = np.argsort(times, kind="stable")
    return known[order].astype(np.intp), times[order]


def _training_length(args: SeriesOptions, length: int) -> int:
    if args.train is None:
        cycles = 3 * (args.season or 0)
        return min(length, max(int(_TRAIN_SHARE * length), _FEWEST_TO_TRAIN, cycles))
    if not 0 < args.train <= length:
        raise ValueError(
            f"--train must be a share, or a count up to {length:,}; got {args.train:g}"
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
