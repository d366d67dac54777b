"""The parts that the commands' summaries are made of."""

import sys
from typing import Any

from isogrove import evaluation
from isogrove._extras import needs
from isogrove._types import Flags, Floats
from isogrove._wording import counted, plural
from isogrove.cli.causes import Group, Strange
from isogrove.cli.findings import Findings
from isogrove.cli.labels import Labels
from isogrove.cli.messages import NOTES
from isogrove.cli.options.flags import Command
from isogrove.cli.options.shared import Results
from isogrove.cli.summary import Chart, Grid, Section, Summary
from isogrove.cli.terminal import show
from isogrove.evaluation.display import rate
from isogrove.table.reasons import NOTHING, SEPARATOR

_LONGEST_CELL = 200
_MOST_COLUMNS = 500
_FEWEST_SHOWN = 15  # rows in a report, though fewer be flagged
_CAUSES_IN_TERMINAL, _CAUSES_IN_REPORT = 6, 20
_NAMED_EXAMPLES = 3


def summarize(
    title: str,
    method: str,
    findings: Findings,
    labels: Labels | None,
    noun: str = "row",
    place: str | None = None,
) -> Summary:
    """Describe scored rows. ``place`` is a column that names each; by default they are numbered."""
    summary = Summary(title, {plural(noun).capitalize(): f"{findings.rows:,}"})
    summary.facts["Flagged"] = f"{findings.flagged:,} ({findings.flagged / findings.rows:.1%})"
    summary.facts |= {"Method": method, "Threshold": f"{findings.threshold:.4g}"}

    def histogram(plot: Any, ax: Any) -> None:
        whole = labels is not None and labels.known.all()
        y = labels.anomalous if labels is not None and whole else None
        plot.score_histogram(findings.scores, findings.threshold, y, ax=ax)
        ax.set_ylabel(plural(noun).capitalize())

    text = f"A higher score is stranger. A {noun} is flagged when it scores above the threshold."
    chart = Chart("Histogram of the scores, with the threshold", histogram, wide=True, height=3)
    summary.sections.append(Section("Scores", text, [chart]))
    if labels is not None:
        scores = findings.scores[labels.known]
        measure(summary, labels.anomalous[labels.known], scores, scores > findings.threshold)
    if findings.strangest:
        summary.sections.append(_strangest(findings, labels, noun, place))
    if findings.groups:
        summary.sections.insert(0, _causes(findings, labels, noun, place))
    return summary


def _strangest(findings: Findings, labels: Labels | None, noun: str, place: str | None) -> Section:
    shown = findings.strangest[: max(findings.flagged, findings.brief, _FEWEST_SHOWN)]
    text = f"Open a reason to see the whole {noun}."
    if place is None:
        text += " Rows are counted from 1, below the header."
    grid = _rows(shown, findings, labels, noun, place)
    return Section(f"The strangest {plural(noun)}", text, grid=grid, brief=findings.brief)


def _causes(findings: Findings, labels: Labels | None, noun: str, place: str | None) -> Section:
    groups, column = findings.causes, place or findings.id_column

    def line(group: Group) -> list[str]:
        shown = group.examples[:_NAMED_EXAMPLES]
        names = (cell_text(one.cells[column]) if column else str(one.row + 1) for one in shown)
        first = group.examples[0].reason.partition(SEPARATOR)[0]
        return [f"{group.count:,}", group.title, ", ".join(names), first]

    def rest(start: int) -> list[tuple[str, str]]:
        count, others = sum(group.count for group in groups[start:]), len(groups) - start
        return [(f"{count:,}", counted(others, "other cause"))] if count else []

    lines = [line(group) for group in groups[:_CAUSES_IN_TERMINAL]]
    lines += [[*cells, "", ""] for cells in rest(_CAUSES_IN_TERMINAL)]
    header = ["flags", "cause", f"examples ({column or noun})", "the strangest"]
    parts = [
        (f"{group.count:,}", group.title, _rows(group.examples, findings, labels, noun, place))
        for group in groups[:_CAUSES_IN_REPORT]
    ]
    parts += [(*cells, Grid([], [])) for cells in rest(_CAUSES_IN_REPORT)]
    text = "Each flag counts once, under its most blamed column. Open a cause to see examples."
    grid = Grid(header, lines, frozenset({0}))
    return Section(
        "Flags by cause", text, grid=grid, brief=len(lines) * bool(findings.brief), parts=parts
    )


def _rows(
    shown: list[Strange], findings: Findings, labels: Labels | None, noun: str, place: str | None
) -> Grid:
    """Tabulate rows that are in order of score."""
    ids = [] if findings.id_column is None else [findings.id_column]
    header = [noun, *ids, "score", "flagged", *["label"] * (labels is not None), "reason"]
    alarms = sum(strange.score > findings.threshold for strange in shown)
    grid = Grid(header, [], frozenset({0, 1 + len(ids)}), alarms)
    for rank, strange in enumerate(shown):
        row = [str(strange.row + 1) if place is None else cell_text(strange.cells[place])]
        row += [cell_text(strange.cells[name]) for name in ids]
        row += [f"{strange.score:.4g}", "yes" if rank < alarms else "no"]
        if labels is not None:
            truth = "anomaly" if labels.anomalous[strange.row] else "normal"
            row.append(truth if labels.known[strange.row] else "")
        grid.rows.append([*row, strange.reason or NOTHING])
        grid.details.append([(name, cell_text(cell)) for name, cell in strange.cells.items()])
        if strange.mark_line:
            grid.markable.append((strange.row + 1, strange.mark_line))
    return grid


def cell_text(cell: Any) -> str:
    """Write a cell for a person to read."""
    text = "" if cell is None else f"{cell:.10g}" if isinstance(cell, float) else str(cell)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "..."


def measure(summary: Summary, y: Flags, scores: Floats, flagged: Flags | None) -> dict[str, Any]:
    """Add the measures against labels to a summary, and return them as numbers."""
    auc, low, high = evaluation.roc_auc_interval(y, scores)
    figures = {"auc": auc, "auc_low": low, "auc_high": high}
    figures["average_precision"] = evaluation.average_precision(y, scores)
    summary.facts["ROC AUC"] = f"{auc:.3f}" + f" ({low:.3f} to {high:.3f})" * (low <= high)
    summary.facts["Average precision"] = rate(figures["average_precision"])
    text = "The range beside the AUC is its 95% interval. Random scores have an AUC of 0.5."
    section = Section("Against the labels", text)
    section.charts.append(Chart("ROC curve", lambda plot, ax: plot.roc(y, scores, ax=ax)))
    summary.sections.append(section)
    if flagged is None:
        return figures
    counts = evaluation.confusion(y, flagged)
    section.charts.append(
        Chart("Confusion matrix", lambda plot, ax: plot.confusion(y, flagged, ax=ax))
    )
    whole = {"found": "tp", "missed": "fn", "false alarms": "fp", "true negatives": "tn"}
    rates = {"sensitivity": "sensitivity", "FPR": "fpr", "precision": "precision", "F1": "f1"}
    figures |= {name: getattr(counts, name) for name in (whole | rates).values()}
    row = [f"{figures[name]:,}" for name in whole.values()]
    row += [rate(figures[name]) for name in rates.values()]
    section.grid, section.brief = Grid([*whole, *rates], [row], frozenset(range(len(row)))), 1
    return figures


def columns_used(schema: Any, aside: dict[str, str]) -> Section:
    """List how each column was read, and why any was left out."""
    kinds: dict[str, list[str]] = {}
    for feature in schema.ungrouped.features:
        kinds.setdefault(feature.name, []).append(feature.style or feature.kind)
    left_out = schema.left_out | aside
    by_use: dict[str, list[str]] = {}
    for name, parts in kinds.items():
        by_use.setdefault(f"used as {', '.join(parts)}", []).append(name)
    for name, why in left_out.items():
        by_use.setdefault(f"left out: {why}", []).append(name)
    rows = [
        [use, ", ".join(names[:_MOST_COLUMNS]) + ", ..." * (len(names) > _MOST_COLUMNS)]
        for use, names in by_use.items()
    ]
    text = f"{len(kinds):,} used, {len(left_out):,} left out."
    return Section("Columns", text, grid=Grid(["use", "columns"], rows))


def save_report(summary: Summary, args: Command) -> None:
    """Write the report, if one was asked for."""
    if args.report:
        with needs("cli"):
            from isogrove.cli.report import write_report
        write_report(summary, list(NOTES.values()), args.report)


def announce(summary: Summary, args: Command, aside: bool = False) -> None:
    """Print the summary and the files written; ``aside``, only its facts, on standard error."""
    for name, path in (("Output", args.output), ("Report", args.report)):
        if path and path != "-":
            summary.facts[name] = path
    if aside and not (isinstance(args, Results) and args.top is not None):
        summary.sections = []
    show(summary, sys.stderr if aside else sys.stdout)
