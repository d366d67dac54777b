"""What ``series`` reports: the scores by row, the episodes, the facts and the charts."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from isogrove import evaluation
from isogrove._types import Flags, Floats, Indices
from isogrove._wording import counted, listed
from isogrove.cli import findings
from isogrove.cli.labels import label_keys, read_labels
from isogrove.cli.options.series import SeriesOptions
from isogrove.cli.sections import measure, summarize
from isogrove.cli.series_input import FileSeries
from isogrove.cli.summary import Chart, Grid, Section, Summary
from isogrove.evaluation.display import rate
from isogrove.series.findings import Findings

_CHARTED_SERIES, _CHARTED_SENSORS = 6, 12


class Judged:
    """The findings for some ``rows`` of a file, of which the first ``learned`` were trained on."""

    def __init__(self, parts: list[tuple[Indices, Findings]], learned: int = 0) -> None:
        self.rows = np.concatenate([rows for rows, _ in parts])
        self.found = Findings.joined([found for _, found in parts])
        self.episodes: Any = self.found.episodes
        self.learned = learned

    def by_row(self, count: int) -> tuple[Floats, Flags, findings.Reasons]:
        """Scores, flags and reasons for all the file's rows. Those not judged score 0."""
        scores, flags, place = np.zeros(count), np.zeros(count, bool), np.full(count, -1)
        scores[self.rows], flags[self.rows] = self.found.anomaly_score, self.found.is_anomaly
        place[self.rows] = np.arange(len(self.rows))

        def reasons(rows: Indices) -> list[str]:
            words = iter(self.found.describe(place[rows[flags[rows]]]))
            return [next(words) if flagged else "" for flagged in flags[rows].tolist()]

        return scores, flags, reasons


def episode_table(judged: Judged, points: FileSeries) -> pl.DataFrame:
    """The episodes as they are written to a file."""
    columns = {}
    for name in judged.episodes.dtype.names[:-2]:  # the last two count rows in time order
        values = np.ascontiguousarray(judged.episodes[name])
        text = values.dtype.hasobject
        column = pl.Series(values.tolist(), dtype=pl.String) if text else pl.Series(values)
        if column.dtype == pl.Datetime:
            pattern = "%Y-%m-%d %H:%M:%S%.f" + "+00:00" * points.zoned
            column = column.dt.to_string(pattern)
        elif name in ("start", "end", "peak") and points.times is None:
            column += 1
        elif name in ("start", "end", "peak") and column.dtype.is_float():
            whole = (values == np.rint(values)).all() and (np.abs(values) < 2**53).all()
            column = column.cast(pl.Int64) if whole else column
        columns[name] = column
    return pl.DataFrame(columns)


def summarize_series(
    args: SeriesOptions, detector: Any, points: FileSeries, judged: Judged, episodes: pl.DataFrame
) -> Summary:
    """Describe a run."""
    found, method = judged.found, type(detector).__name__
    names = found.columns
    title = f"Anomalies in {names[0] if len(names) == 1 else counted(len(names), 'column')}"
    title += f", from {points.file}"
    tally = findings.Findings(args, np.inf if points.by else detector.threshold_)
    tally.count(found.anomaly_score)
    if points.by or not tally.rows:
        flagged = np.count_nonzero(found.is_anomaly)
        share = flagged / max(tally.rows, 1)
        facts = {"Points": f"{tally.rows:,}", "Flagged": f"{flagged:,} ({share:.1%})"}
        summary = Summary(title, facts | {"Method": method})
    else:
        summary = summarize(title, method, tally, None, "point")
    if points.by:
        summary.facts["Series"] = f"{points.frame.n_unique(points.by):,}"
    else:
        summary.facts["Season"] = counted(detector.season_, "step") if detector.season_ else "none"
    if len(names) > 1:
        summary.facts["Columns"] = listed(names)
    if judged.learned:
        words = "{:,} points at the series' starts" if points.by else "the first {:,}"
        summary.facts["Learned from"] = words.format(judged.learned)
    summary.facts["Episodes"] = f"{len(episodes):,} ({episodes['open'].sum():,} open)"
    if points.label is not None and tally.rows:
        _measure(summary, args, points, judged)
    sections = [_episodes(episodes, points.by, tally)]
    if args.report and tally.rows:
        sections.append(_charts(detector, points, judged))
    summary.sections[:0] = sections[::-1]
    return summary


def _measure(summary: Summary, args: SeriesOptions, points: FileSeries, judged: Judged) -> None:
    keys = label_keys(points.table.cells[str(points.label)].gather(judged.rows))
    if (labels := read_labels(keys, args.positive, required=False)) is None:
        return
    found, known = judged.found, labels.known
    measure(summary, labels.anomalous[known], found.anomaly_score[known], found.is_anomaly[known])
    if not points.by:
        counts = evaluation.episode_scores(labels.anomalous, judged.episodes)
        summary.facts["Episode precision"] = rate(counts.precision)
        summary.facts["Episode recall"] = rate(counts.recall)


def _episodes(episodes: pl.DataFrame, by: list[str], tally: findings.Findings) -> Section:
    """List the strongest episodes, so that one long incident does not hide the others."""
    header = ["peak", *episodes.columns[: len(by)], "score", "steps", "start", "end", "reason"]
    shown = episodes.sort("score", descending=True, maintain_order=True).head(tally.top)
    rows = []
    for episode in shown.iter_rows(named=True):
        episode |= {"score": f"{episode['score']:.4g}", "steps": f"{episode['steps']:,}"}
        episode |= {"end": "still open"} if episode["open"] else {}
        rows.append([str(episode[name]) for name in header])
    grid = Grid(header, rows, frozenset({len(by) + 1, len(by) + 2}), len(rows))
    text = f"{counted(len(episodes), 'episode')}, strongest first."
    return Section("Flagged times", text, grid=grid, brief=tally.brief)


def _charts(detector: Any, points: FileSeries, judged: Judged) -> Section:
    place = np.empty(len(points.table.cells), np.intp)
    place[points.rows] = np.arange(len(points.rows))
    frame, times = points.take(place[judged.rows])
    sensors = min(len(judged.found.columns), _CHARTED_SENSORS)

    def draw(key: tuple[str, ...], plot: Any, ax: Any) -> None:
        found, rows = judged.found, np.arange(len(frame))
        for name, cell in zip(points.by, key, strict=True):
            rows = rows[(frame[name].gather(rows) == cell).to_numpy()]
        one = detector.series_.get(key) if key else detector
        stamps, cut = None if times is None else times[rows], one and one.threshold_
        plot.sensors(found.take(rows), stamps, threshold=cut, most=sensors, ax=ax)
        if key:
            ax.set_title(", ".join(key), loc="left", parse_math=False)

    keys: list[tuple[str, ...]] = [()]
    text = (
        "The grey band is what was expected. Episodes are shaded, darker on the columns to blame."
    )
    if points.by:
        recent = judged.episodes[judged.episodes["end_row"] >= 0]
        strongest = np.sort(recent, order="score")[::-1].tolist()
        ranked = [row[: len(points.by)] for row in strongest] or [frame.select(points.by).row(0)]
        keys = list(dict.fromkeys(ranked))[:_CHARTED_SERIES]
        text += " These series have the strongest episodes."
    height = 1.6 + max(2.4, 1.3 * sensors)
    title = "The series and its scores"
    return Section("The series", text, [Chart(title, partial(draw, k), True, height) for k in keys])
