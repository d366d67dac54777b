"""``series``: the strange moments and the incidents of one series or many."""

import os
from contextlib import ExitStack
from dataclasses import fields, replace
from typing import Any

import numpy as np
import polars as pl

from isogrove._types import Flags, Indices
from isogrove._wording import counted
from isogrove.cli import inputs
from isogrove.cli.findings import Findings
from isogrove.cli.messages import note
from isogrove.cli.methods import load_model, make_detector
from isogrove.cli.options.series import SERIES_METHODS, SeriesOptions
from isogrove.cli.paths import check_outputs, row_output, rows_go_to_stdout
from isogrove.cli.sections import announce, save_report
from isogrove.cli.series_input import FileSeries, read_series
from isogrove.cli.series_summary import Judged, episode_table, summarize_series
from isogrove.errors import InputError, Option
from isogrove.files.locking import locked
from isogrove.files.writing import write_table
from isogrove.series.base import training_length
from isogrove.series.episodes import EpisodeRules
from isogrove.series.resuming import ResumableSeries


def series(args: SeriesOptions) -> None:
    """Learn from the start of each series, or go on from a saved state, and score every row."""
    check_outputs(args, tables=[("episodes", args.episodes)], others=[("state", args.state)])
    given = {field.name: getattr(args, field.name) for field in fields(EpisodeRules)}
    rules = EpisodeRules(**{name: text for name, text in given.items() if text is not None})
    with ExitStack() as stack:
        if args.state:
            stack.enter_context(locked(args.state))
        detector = _detector(args)
        with inputs.open_file(args) as file:
            points = read_series(file, args, detector)
        judged = _judge(args, detector, points, rules)
        scores, flags, reasons = judged.by_row(len(points.table.cells))
        episodes = episode_table(judged, points)
        summary = summarize_series(args, detector, points, judged, episodes)
        with row_output(args) as write:
            if write is not None:
                findings = Findings(args, np.inf)
                write(findings.output(points.table, scores, reasons, flags))
            if args.episodes:
                write_table(args.episodes, episodes)
            save_report(summary, args)
        # The state comes last: after any failure, the same command gives the same rows again.
        if args.state and len(judged.rows):
            detector.save(args.state)
    announce(summary, args, rows_go_to_stdout(args))


def _detector(args: SeriesOptions) -> Any:
    resumed = bool(args.state and os.path.exists(args.state))
    chosen = (args.method, args.train, args.season, args.order, args.false_alarm_rate)
    if args.model and (args.set or args.threshold is not None or any(chosen)):
        raise InputError(
            Option("model"), " is used as it was saved; leave the detector's options out"
        )
    method = args.method or ("arima" if args.order else "series" if args.state else None)
    if path := args.state if resumed else args.model:
        detector = load_model(path, "series", bad_cells=args.bad_cells)
    else:
        detector = make_detector(method, args, methods=SERIES_METHODS)
    if args.state and not isinstance(detector, ResumableSeries):
        problem = f" needs a detector that judges from the past, not a {type(detector).__name__}; "
        raise InputError(Option("state"), problem, "use ", Option("method", "series"))
    if resumed and not args.model:
        _check_same(detector, make_detector(method, args, methods=SERIES_METHODS), args)
    return detector


def _check_same(saved: Any, asked: Any, args: SeriesOptions) -> None:
    """A job repeats its options on each run. One that has changed must not be passed over."""
    usual, had = type(asked)().get_params(), saved.get_params()
    changed = ["method"] if args.method and type(asked) is not type(saved) else []
    changed += [n for n, v in asked.get_params().items() if v not in (usual[n], had.get(n))]
    if changed:
        problem = f" differs from that of {args.state}; leave it out, or start another state file"
        raise InputError(Option(changed[0]), problem)


def _judge(args: SeriesOptions, detector: Any, points: FileSeries, rules: EpisodeRules) -> Judged:
    def inspect(which: Indices, **options: bool) -> tuple[Indices, Any]:
        y, times = points.take(which)
        return points.rows[which], detector.inspect(y, times=times, episodes=rules, **options)

    everything = np.arange(len(points.rows))
    if detector.__sklearn_is_fitted__():
        if not args.state:
            return Judged([inspect(everything)])
        new = detector.is_new(points.frame, times=points.times)
        if old := int(np.count_nonzero(~new)):
            note(f"gave the score 0 to {counted(old, 'row')} from before this run")
        return Judged([inspect(everything[new], update=True)])
    training = _training_rows(args, points)
    y, times = points.take(everything[training])
    detector.set_params(by=points.by or None).fit(y, times=times)
    detector.schema_ = replace(detector.schema_, **points.formats)
    if not args.state:
        return Judged([inspect(everything)], int(training.sum()))
    training &= ~detector.is_new(points.frame, times=points.times)  # some could not be fitted
    parts = [inspect(everything[training]), inspect(everything[~training], update=True)]
    parts[0][1].episodes["open"] = False  # the stream does not carry them on
    return Judged(parts, int(training.sum()))


def _training_rows(args: SeriesOptions, points: FileSeries) -> Flags:
    """Choose the start of each series."""
    count = len(points.rows)
    place, sizes = np.arange(count), np.full(count, count)
    if points.by:
        both = (pl.int_range(pl.len()).alias("place"), pl.len())
        counts = points.frame.select(each.over(points.by) for each in both)
        place, sizes = (column.to_numpy() for column in counts)
    if args.train is None:
        distinct, which = np.unique(sizes, return_inverse=True)
        lengths = np.array([training_length(n, args.season) for n in distinct.tolist()])[which]
    elif not 0 < args.train <= count:
        raise InputError(
            Option("train"), f" must be a share, or a count up to {count:,}; got {args.train:g}"
        )
    else:
        lengths = np.floor(args.train * (sizes if args.train <= 1 else 1))
    chosen: Flags = place < lengths
    # A state is kept for long, so a short series among many waits until it has enough points.
    return chosen & (sizes >= lengths) if args.state and points.by else chosen
