"""``detect``, ``fit`` and ``score``."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from isogrove._wording import counted, listed
from isogrove.cells import Format
from isogrove.cli import inputs
from isogrove.cli.causes import Explainer
from isogrove.cli.findings import Findings
from isogrove.cli.labels import Labels, label_keys, read_labels
from isogrove.cli.marks import MarkedRows, read_marks
from isogrove.cli.methods import fit_detector, load_model
from isogrove.cli.options.shared import Results, Tabular
from isogrove.cli.options.tables import (
    DetectOptions,
    FitOptions,
    ScoreOptions,
    TableResults,
    TrainingOptions,
)
from isogrove.cli.ordering import reordered
from isogrove.cli.paths import check_outputs, row_output, rows_go_to_stdout
from isogrove.cli.pipeline import ahead, behind
from isogrove.cli.remarks import remark_on_chance, remark_on_drift
from isogrove.cli.sections import announce, columns_used, save_report, summarize
from isogrove.cli.summary import Summary
from isogrove.cli.terminal import progress
from isogrove.detectors.drift import Drift
from isogrove.files import Table, TableFile
from isogrove.table import Hinted
from isogrove.table.ranges import sample_rows

# The default size of the sample to learn from.
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 10_000, 1_000_000, 10_000_000
_FOR_GROUPS = 10  # times as many, since each group needs rows of its own
_DRIFT_ROWS = 2000  # from the first batch; the model holds a smaller sample than that


def detect(args: DetectOptions) -> None:
    """Learn from a file, and score its own rows. A large one is read twice, in bounded memory."""
    check_outputs(args)
    with inputs.open_file(args) as file, _output(args) as write:
        detector, data = _learn(file, args)
        labels, aside = data.labels, data.aside
        if data.table.done < 1:
            del data
            findings, labels, _ = score_file(detector, file, args, write)
        else:
            with inputs.reading_cells(data.table):
                scores = detector.anomaly_score(data.X)
            reasons = Explainer(detector, data.X)
            ids = inputs.id_column(file, args, detector.schema_)
            findings = Findings(args, detector.threshold_, ids)
            findings.add(data.table.cells, scores, reasons)
            if write is not None:
                write(findings.output(data.table, scores, reasons))
        summary = _report(detector, file, findings, labels, aside, args)
    announce(summary, args, rows_go_to_stdout(args))


def fit(args: FitOptions) -> None:
    """Learn from a file, and save the model."""
    check_outputs(args, table=False)
    with inputs.open_file(args) as file:
        detector, data = _learn(file, args)
    detector.save(args.output)
    rows = data.labels.normal.sum() if args.clean and data.labels is not None else len(data.X)
    used = [name for name in data.X.table.columns if name not in detector.schema_.left_out]
    facts = {"Method": type(detector).__name__, "Threshold": f"{detector.threshold_:.4g}"}
    title = f"Learned from {counted(rows, 'row')} of {data.name}"
    announce(Summary(title, facts | {"Columns": listed(used)}), args)


def score(args: ScoreOptions) -> None:
    """Score a file with a saved model, a batch at a time."""
    check_outputs(args)
    detector = load_model(args.model, bad_cells=args.bad_cells)
    with inputs.open_file(args) as file, _output(args) as write:
        drifts: list[Drift] = []
        found = score_file(detector, file, args, write, watch=_drift_watcher(detector, drifts))
        summary = _report(detector, file, *found, args, drifts[0])
    announce(summary, args, rows_go_to_stdout(args))


def score_file(
    detector: Any,
    file: TableFile,
    args: Tabular,
    write: Callable[[Table], None] | None,
    need_labels: bool = False,
    watch: Callable[[Hinted], None] = lambda X: None,
) -> tuple[Findings, Labels | None, dict[str, str]]:
    """Stream a file through a detector. Also returns its labels, and the columns not used."""
    label = inputs.label_column(file, args, need_labels)
    schema, aside = detector.schema_, inputs.set_aside(file, args, label)
    places = inputs.model_columns(schema, file, aside)
    if label in places:
        raise ValueError(
            f"the model learned from the label column {label!r}, so measures would flatter it; "
            "fit it again with --label"
        )
    names = {name: schema.names[j] if schema.names else name for name, j in places.items()}
    spelled = {feature.source for feature in schema.inputs if not _plain_numbers(feature.format)}
    text = [name for name, j in places.items() if j in spelled]
    answers = [] if label is None else [label]
    tables = file.batches([*places, *answers], text + answers)

    findings = Findings(args, detector.threshold_, inputs.id_column(file, args, schema))
    keys, bad_cells = [], Counter[str]()
    with progress("Scoring") as advance, ahead(tables) as coming, behind(write) as put:
        for table in coming:
            frame = pl.DataFrame({theirs: table.values[own] for own, theirs in names.items()})
            X = Hinted(frame, table.hints)
            with inputs.reading_cells(table, counts=bad_cells):
                scores = detector.anomaly_score(X)
            watch(X)
            reasons = Explainer(detector, X)
            findings.add(table.cells, scores, reasons)
            if write is not None:
                put(findings.output(table, scores, reasons))
            keys += [label_keys(table.values[name]) for name in answers]
            advance(table.done, findings.rows)
    labels = read_labels(pl.concat(keys), args.positive, need_labels) if keys else None
    why = schema.left_out | aside
    unused = [name for name in file.names if name not in places]
    return findings, labels, {name: why.get(name, "unknown to the model") for name in unused}


@contextmanager
def _output(args: TableResults) -> Iterator[Callable[[Table], None] | None]:
    with row_output(args) as write, reordered(write, args.flagged_only, args.sort) as put:
        yield put


def _drift_watcher(detector: Any, total: list[Drift]) -> Callable[[Hinted], None]:
    """Give a function that adds to ``total`` the drift of an equal share of each batch."""
    step = 0

    def watch(X: Hinted) -> None:
        nonlocal step
        step = step or 1 + len(X) // _DRIFT_ROWS
        total[:] = [sum(total, detector.drift(X[sample_rows(len(X), 1 + len(X) // step)]))]

    return watch


def _plain_numbers(form: Format) -> bool:
    """Whether the schema reads "1.5" as the file's own, quicker, reader of numbers does."""
    return form.kind == "number" and form.decimal != "," and not form.unit


def _learn(file: TableFile, args: TrainingOptions) -> tuple[Any, inputs.Training]:
    marks = None if args.marks is None else read_marks(args.marks)
    most = min(_MOST_ROWS, max(_FEWEST_ROWS, _MOST_CELLS // len(file.names)))
    most = args.max_rows or most * (_FOR_GROUPS if args.by else 1)
    data = inputs.read_training(file, args, args.clean and bool(args.label), most)
    rows = np.flatnonzero(data.labels.normal) if args.clean and data.labels is not None else None
    with inputs.reading_cells(data.table, rows):
        X = data.X if rows is None else data.X[rows]
        detector = fit_detector(args, X, args.clean, data)
    if marks is not None:
        marked = MarkedRows(file, data, inputs.id_column(file, args, detector.schema_))
        marked.teach(detector, marked.complete(marks), str(args.marks))
    return detector, data


def _report(
    detector: Any,
    file: TableFile,
    findings: Findings,
    labels: Labels | None,
    aside: dict[str, str],
    args: Results,
    drift: Drift | None = None,
) -> Summary:
    title = f"Anomalies in {file.name}"
    summary = summarize(title, type(detector).__name__, findings, labels)
    drifted = drift is not None and remark_on_drift(summary, findings, drift)
    by_rate = detector.threshold is None and detector.contamination is None
    if by_rate and not drifted and not getattr(detector, "n_marks_", 0):
        remark_on_chance(summary, findings, detector.false_alarm_rate)
    summary.sections.append(columns_used(detector.schema_, aside))
    if args.report and findings.strangest:
        summary.marks = findings.start_of_marks()
    save_report(summary, args)
    return summary
