"""``tracks``: from a tracker's output to ranked tracks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from isogrove._wording import counted
from isogrove.cli.causes import Explainer
from isogrove.cli.findings import Findings
from isogrove.cli.inputs import reading_options
from isogrove.cli.labels import label_keys, read_labels
from isogrove.cli.messages import note
from isogrove.cli.methods import fit_detector
from isogrove.cli.options.tracks import TracksOptions
from isogrove.cli.paths import check_outputs, row_output, rows_go_to_stdout
from isogrove.cli.sections import announce, columns_used, save_report, summarize
from isogrove.cli.summary import Chart, Section
from isogrove.errors import InputError
from isogrove.files import Table
from isogrove.files.reading import on_disk
from isogrove.tracks import Tracks, from_frame, read

_FEWEST_TRACKS = 5  # with fewer, no track can stand out from the rest
_STRETCHES, _STRETCH_POINTS = 100, (10, 50)  # how a lone animal's track is cut by default
_DRAWN = 2000
_ROLES = ("id", "time", "x", "y", "width", "height", "label", "bodypart", "likelihood")


def tracks(args: TracksOptions) -> None:
    """Describe each track by its motion, and rank them, strangest first."""
    check_outputs(args)
    paths, features, index = _describe(args)
    noun = "stretch" if "start" in index.columns else "track"
    if len(features) < 2:
        raise InputError(
            f"{args.file} has {counted(len(features), noun)} of {args.min_points} points or more, "
            "and ranking needs several; lower --min-points or --window, or check --step"
        )

    X = features.drop("id", "label", strict=False)
    detector = fit_detector(args, X)
    scores = detector.anomaly_score(X)
    order = np.argsort(-scores, kind="stable")
    X, scores, ids = X[order], scores[order], features["id"][order].to_numpy()
    cells = index.hstack(features.drop("id"))[order]
    labels = None
    if "label" in cells.columns:
        keys = label_keys(cells["label"].rename(args.label or "label"))
        labels = read_labels(keys, args.positive, required=False)

    findings = Findings(args, detector.threshold_)
    reasons = Explainer(detector, X)
    findings.keep_scores()
    names = pl.col("id")
    if noun == "stretch":
        times = pl.col("start", "end").round(3).cast(pl.String).str.strip_suffix(".0")
        names = pl.format("{}: {}", "id", pl.concat_str(times, separator=" to "))
    findings.add(
        cells.select(names).to_series().rename(noun).to_frame().hstack(cells), scores, reasons
    )
    title = f"Strange tracks in {Path(args.file).name}"
    summary = summarize(title, type(detector).__name__, findings, labels, noun, place=noun)

    def draw(plot: Any, ax: Any) -> None:
        plot.tracks(paths, scores[:_DRAWN], ids=ids[:_DRAWN], top=5 * (noun == "track"), ax=ax)

    def play() -> str:
        return paths.animate(scores=scores, ids=ids, threshold=findings.threshold, title=title)

    charts = [
        Chart("The tracks, coloured by score", draw),
        Chart(
            "Their features in two dimensions", lambda plot, ax: plot.mds(X, None, scores, ax=ax)
        ),
    ]
    which = "they" if len(scores) <= _DRAWN else f"the strangest {_DRAWN:,}"
    text = f"Left, where {which} went. Right, how alike their motion is: near points move alike."
    summary.sections.insert(0, Section("Tracks", text, charts))
    summary.sections += [Section("Replay", embedded=play), columns_used(detector.schema_, {})]
    with row_output(args) as write:
        if write is not None:
            write(findings.output(Table(cells, X), scores, reasons))
        save_report(summary, args)
    announce(summary, args, rows_go_to_stdout(args))


def _describe(args: TracksOptions) -> tuple[Tracks, pl.DataFrame, pl.DataFrame]:
    """Return what is ranked, its features, and the columns that say which each is."""
    roles: dict[str, Any] = {role: getattr(args, role) for role in _ROLES} | (
        {"id": False} if args.one_track else {}
    )
    with on_disk(args.file) as path:
        paths = read(path, args.format, **roles, **reading_options(args))
    paths = replace(paths, backend=nw.Implementation.POLARS)
    for message in paths.notes:
        note(message)
    step = paths.usual_step if args.step is None else args.step
    if args.step is None and step != 1:
        note(f"resampled every {step:g}, the usual step; --step sets another")

    if args.window is None and len(paths) >= _FEWEST_TRACKS:
        features = paths.features(args.min_points, step, args.max_gap, args.extended)
        return paths, features, features.select("id")
    stretches, index = _cut(paths, args)
    least = min(args.min_points, args.window or args.min_points)
    features = stretches.features(least, step, args.max_gap, args.extended)
    return stretches, features, index[features["id"]]


def _cut(paths: Tracks, args: TracksOptions) -> tuple[Tracks, pl.DataFrame]:
    """Cut tracks into stretches of equally many observed points, numbered from 0."""
    points = paths.to_frame()
    size = args.window
    if size is None:
        size = max(int(np.clip(len(points) // _STRETCHES, *_STRETCH_POINTS)), args.min_points)
        note(
            f"with only {counted(len(paths), 'track')}, stretches of {size} points are ranked "
            "instead; --window sets their length"
        )
    # A short remainder joins the stretch before it, so that a track's end is not lost.
    last = (pl.len() // size).clip(1) - 1
    part = pl.min_horizontal(pl.int_range(pl.len()) // size, last).over("id")
    points = points.with_columns(stretch=pl.struct("id", part.alias("part")).rle_id())
    index = points.group_by("stretch", maintain_order=True).agg(
        pl.first("id"), start=pl.first("time"), end=pl.last("time")
    )
    label = "label" if "label" in points.columns else None
    stretches = from_frame(points, id="stretch", time="time", x="x", y="y", label=label)
    return stretches, index.drop("stretch")
