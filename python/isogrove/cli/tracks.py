"""``tracks``: from a tracker's output to ranked tracks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from isogrove._types import Indices
from isogrove._wording import counted
from isogrove.cli.causes import Explainer
from isogrove.cli.findings import REPORT_ROWS, Findings
from isogrove.cli.inputs import reading_options
from isogrove.cli.labels import label_keys, read_labels
from isogrove.cli.messages import note
from isogrove.cli.methods import load_model, make_detector, note_left_out
from isogrove.cli.options.tracks import TracksOptions
from isogrove.cli.paths import check_outputs, row_output, rows_go_to_stdout
from isogrove.cli.sections import announce, columns_used, save_report, summarize
from isogrove.cli.summary import Chart, Grid, Section
from isogrove.errors import InputError, Option
from isogrove.files import Table
from isogrove.files.reading import on_disk
from isogrove.files.writing import write_table
from isogrove.tracks import Tracks, read
from isogrove.tracks.detector import Judged, TrackDetector

_DRAWN = 2000
_GLITCHES_IN_TERMINAL = 3
_ROLES = ("id", "time", "x", "y", "z", "longitude", "latitude", "width", "height", "label")
_LEARNING = (
    *("routes", "window", "min_points", "step", "max_gap", "extended", "no_clean", "save"),
    *("method", "set", "false_alarm_rate", "contamination", "seed"),
)


def tracks(args: TracksOptions) -> None:
    """Describe each track by its motion, and rank them, strangest first."""
    check_outputs(args, tables=[("glitches", args.glitches)], others=[("save", args.save)])
    model = _model(args)
    paths = _read(args)
    judged = model.judge(paths) if args.model else _fit(model, paths, args)
    order = np.argsort(-judged.scores, kind="stable")
    scores, cells = judged.scores[order], judged.frame(order)
    noun = "track" if model.window_ is None else "stretch"
    named = (
        cells.rename({"id": noun}) if noun == "track" else cells.rename({"id": noun, "track": "id"})
    )
    if noun == "stretch":
        cells = named.drop(noun)
    labels = None
    if "label" in cells.columns:
        keys = label_keys(cells["label"].rename(args.label or "label"))
        labels = read_labels(keys, args.positive, required=False)

    findings = Findings(args, model.threshold_ if args.threshold is None else args.threshold)
    reasons = Explainer(judged, order)
    findings.keep_scores = True
    findings.add(named, scores, reasons)
    title = f"Strange tracks in {Path(args.file).name}"
    method = type(model.detector_).__name__ + ", and routes" * bool(model.routes)
    summary = summarize(title, method, findings, labels, noun, place=noun)
    summary.sections.insert(0, _pictures(judged, order))
    glitches = paths.glitches() if model.clean or args.glitches else None
    if glitches is not None and len(glitches) and model.clean:
        summary.facts["Glitches"] = f"{len(glitches):,} left out of the features"
        summary.sections.append(_glitches(glitches, paths.space.unit("length"), findings.brief))

    def play() -> str:
        return judged.tracks.animate(
            scores=judged.scores, threshold=findings.threshold, title=title
        )

    summary.sections += [
        Section("Replay", embedded=play),
        columns_used(model.detector_.schema_, {}),
    ]
    with row_output(args) as write:
        if write is not None:
            write(findings.output(Table(cells, cells), scores, reasons))
        save_report(summary, args)
        if args.glitches and glitches is not None:
            write_table(args.glitches, glitches)
        if args.save:
            model.save(args.save)
            summary.facts["Model"] = args.save
    announce(summary, args, rows_go_to_stdout(args))


def _model(args: TracksOptions) -> TrackDetector:
    if args.model is None:
        return TrackDetector(
            make_detector(args.method, args),
            routes=args.routes,
            window=args.window or "auto",
            min_points=args.min_points,
            step="auto" if args.step is None else args.step,
            max_gap=args.max_gap,
            extended=args.extended,
            clean=not args.no_clean,
            random_state=args.seed,
        )
    model: TrackDetector = load_model(args.model, "tracks")
    for name in _LEARNING:
        if getattr(args, name) not in (getattr(TracksOptions, name), getattr(model, name, None)):
            raise InputError(Option(name), " does not go with --model, which has its own settings")
    return model


def _read(args: TracksOptions) -> Tracks:
    roles: dict[str, Any] = {role: getattr(args, role) for role in _ROLES}
    roles |= {role: False for role, off in (("id", args.one_track), ("time", args.no_time)) if off}
    roles |= {"bodypart": args.bodypart, "likelihood": args.likelihood}
    with on_disk(args.file) as path:
        paths = read(path, args.format, **roles, **reading_options(args))
    for message in paths.notes:
        note(message)
    return replace(paths, backend=nw.Implementation.POLARS)


def _fit(model: TrackDetector, paths: Tracks, args: TracksOptions) -> Judged:
    judged = model.fit_judge(paths)
    if args.step is None and model.step_ != 1:
        step = f"{model.step_:g} {paths.space.time}".rstrip()
        note(f"resampled every {step}, the usual step; --step sets another")
    if args.window is None and model.window_:
        note(
            f"with only {counted(len(paths), 'track')}, stretches of {model.window_} points are "
            "ranked instead; --window sets their length"
        )
    note_left_out(model.detector_)
    return judged


def _pictures(judged: Judged, order: Indices) -> Section:
    def paths(plot: Any, ax: Any) -> None:
        plot.tracks(judged.tracks.take(order[:_DRAWN]), judged.scores[order[:_DRAWN]], ax=ax)

    def features(plot: Any, ax: Any) -> None:
        plot.mds(judged.X, None, judged.scores, ax=ax)

    which = "they" if len(order) <= _DRAWN else f"the strangest {_DRAWN:,}"
    section = Section("Tracks", f"Where {which} went.", [Chart("The tracks, by score", paths)])
    if len(order) > 1:
        section.text += " Beside that, how alike their motion is: near points move alike."
        section.charts.append(Chart("Their features in two dimensions", features))
    return section


def _glitches(glitches: pl.DataFrame, unit: str, brief: int) -> Section:
    longest = glitches.sort("distance", descending=True, maintain_order=True).head(REPORT_ROWS)
    when = "stamp" if "stamp" in longest.columns else "time"
    rows = [
        [str(id), str(time).removesuffix(".0"), f"{far:,.6g}", "yes" if back else "no"]
        for id, time, far, back in longest.select("id", when, "distance", "came_back").iter_rows()
    ]
    text = (
        "These fixes are taken for the tracker's mistakes, and are left out of the features. "
        "The longest jumps come first; --glitches writes them all, and --no-clean keeps them."
    )
    grid = Grid(["track", "time", f"jump ({unit})", "came back"], rows, frozenset({2}))
    return Section("Tracker glitches", text, grid=grid, brief=min(brief, _GLITCHES_IN_TERMINAL))
