"""``evaluate`` and ``compare``."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from isogrove import evaluation
from isogrove._checks import check_number
from isogrove.cells import as_numbers
from isogrove.cli import inputs
from isogrove.cli.labels import label_keys, read_labels
from isogrove.cli.messages import describe, note
from isogrove.cli.methods import load_model, make_detector, method_name, note_left_out
from isogrove.cli.options.measures import CompareOptions, EvaluateOptions, MeasureOptions
from isogrove.cli.options.shared import METHODS
from isogrove.cli.paths import check_outputs
from isogrove.cli.sections import announce, columns_used, measure, save_report
from isogrove.cli.summary import Chart, Grid, Section, Summary
from isogrove.cli.tables import score_file
from isogrove.cli.terminal import progress
from isogrove.files import TableFile
from isogrove.files.writing import write_table
from isogrove.table import read_column


def evaluate(args: EvaluateOptions) -> None:
    """Measure one detector, one saved model or one column of scores."""
    check_outputs(args)
    cuts = (args.false_alarm_rate, args.contamination)
    trains = args.method or args.set or cuts != (None, None)
    if trains and (args.model or args.score):
        raise ValueError(
            "--model and --score measure what exists; leave the detector's options out"
        )
    with inputs.open_file(args) as file:
        summary = Summary(f"Evaluation on {file.name}", {})
        if args.model:
            figures = _saved_model(file, args, summary)
        elif args.score or (inputs.RESULTS[0] in file.names and not trains):
            figures = _given_scores(file, args, summary)
        else:
            figures = _new_detector(file, args, summary)
    _finish(summary, [{"detector": summary.facts["Method"]} | figures], args)


def _saved_model(file: TableFile, args: EvaluateOptions, summary: Summary) -> dict[str, Any]:
    assert args.model is not None
    detector = load_model(args.model, bad_cells=args.bad_cells)
    findings, labels, aside = score_file(detector, file, args, None, need_labels=True)
    assert labels is not None
    threshold = findings.threshold if args.threshold is None else args.threshold
    summary.facts["Method"] = type(detector).__name__
    y, scores = labels.anomalous[labels.known], findings.scores[labels.known]
    figures = _judge(summary, y, scores, threshold)
    summary.sections.append(columns_used(detector.schema_, aside))
    return figures


def _given_scores(file: TableFile, args: EvaluateOptions, summary: Summary) -> dict[str, Any]:
    label = inputs.label_column(file, args, required=True)
    column = inputs.find_column(file, "--score", args.score or inputs.RESULTS[0])
    assert label is not None
    flags = inputs.RESULTS[1]
    own_flags = column == inputs.RESULTS[0] and flags in file.names
    if own_flags and label == flags and f"input_{flags}" in file.names:
        raise ValueError(f"{flags} holds the detector's own flags; give --label input_{flags}")
    table = file.read(list(dict.fromkeys([label, column, *[flags] * own_flags])), [label])
    labels = read_labels(label_keys(table.values[label]), args.positive, required=True)
    assert labels is not None
    summary.facts["Method"] = f"the scores in {column}"
    with inputs.reading_cells(table):
        scores = as_numbers(read_column(table.values[column]), column, table.hints)
    flagged = None
    if own_flags and label != flags:
        flagged = (label_keys(table.values[flags]) == "1").fill_null(False).to_numpy()[labels.known]
    y, scores = labels.anomalous[labels.known], scores[labels.known]
    return _judge(summary, y, scores, args.threshold, flagged)


def _new_detector(file: TableFile, args: EvaluateOptions, summary: Summary) -> dict[str, Any]:
    data = inputs.read_training(file, args, need_labels=True)
    comparison = _try_out(method_name(args.method), data, args)
    result = comparison[0]
    summary.facts["Method"] = type(result.detector).__name__
    summary.facts["Trained on"] = f"{comparison.n_train:,} normal rows"
    figures = _judge(summary, comparison.y_test, result.scores, result.detector.threshold_)
    summary.sections.append(columns_used(result.detector.schema_, data.aside))
    return figures


def _judge(
    summary: Summary, y: Any, scores: Any, threshold: float | None, flagged: Any = None
) -> dict[str, Any]:
    summary.facts["Tested on"] = _tested_on(y)
    if threshold is not None:
        summary.facts["Threshold"] = f"{check_number('--threshold', threshold):.4g}"
        flagged = scores > threshold
    figures = measure(summary, y, scores, flagged)
    charts = [
        Chart("Scores", lambda plot, ax: plot.score_histogram(scores, threshold, y, ax=ax)),
        Chart("Precision and recall", lambda plot, ax: plot.precision_recall(y, scores, ax=ax)),
    ]
    summary.sections.append(Section("Scores", "A higher score is stranger.", charts))
    return figures


def _tested_on(y: Any) -> str:
    return f"{len(y) - y.sum():,} normal, {y.sum():,} anomalous"


def _try_out(method: str, data: inputs.Training, args: MeasureOptions) -> Any:
    assert data.labels is not None
    check_number("--train-size", args.train_size, 0, 1)
    detectors = {method: make_detector(method, args, clean=True, data=data)}
    rows = np.flatnonzero(data.labels.known)
    X, y = data.X[rows], data.labels.anomalous[rows]
    bad_cells = Counter[str]()
    with inputs.reading_cells(data.table, rows, bad_cells):
        comparison = evaluation.compare(
            detectors, X, y, train_size=args.train_size, random_state=args.seed
        )
    if bad_cells:  # the comparison counted some rows twice
        with inputs.reading_cells(data.table, rows):
            comparison[0].detector.anomaly_score(X)
    note_left_out(comparison[0].detector)
    return comparison


def compare(args: CompareOptions) -> None:
    """Rank several detectors on one split. One that refuses the table is left out."""
    check_outputs(args)
    names = [method_name(m) for given in args.methods or METHODS for m in given.split(",")]
    with inputs.open_file(args) as file:
        data = inputs.read_training(file, args, need_labels=True)
    trials, failures = [], {}
    with progress("Comparing") as advance:
        for done, name in enumerate(dict.fromkeys(names), 1):
            try:
                trials.append(_try_out(name, data, args))
            except ValueError as error:
                failures[name] = error
            advance(done / len(names), done * len(data.X))
    if not trials:
        raise failures[names[0]]
    for name, failure in failures.items():
        note(f"{name} is not in the table: {describe(failure, args.worded)}")

    results = tuple(sorted((trial[0] for trial in trials), key=lambda result: -result.auc))
    ranking = evaluation.Comparison(results, trials[0].n_train, trials[0].y_test)
    y, printed = ranking.y_test, ranking.table()

    def curves(function: str) -> Any:
        return lambda plot, ax: [
            getattr(plot, function)(y, result.scores, label=result.name, ax=ax)
            for result in results
        ]

    grid = Grid(printed.rows[0], printed.rows[1:], frozenset(range(1, len(printed.rows[0]))))
    charts = [
        Chart("ROC curves", curves("roc"), height=5.5),
        Chart("Precision", curves("precision_recall"), height=5.5),
    ]
    facts = {"Trained on": f"{ranking.n_train:,} normal rows", "Tested on": _tested_on(y)}
    sections = [
        Section("Highest AUC first", printed.note, grid=grid, brief=len(results)),
        Section("Curves", charts=charts),
        columns_used(results[0].detector.schema_, data.aside),
    ]
    title = f"Detectors compared on {data.name}"
    _finish(Summary(title, facts, sections), ranking.to_dicts(), args)


def _finish(summary: Summary, figures: list[dict[str, Any]], args: MeasureOptions) -> None:
    save_report(summary, args)
    if args.output:
        write_table(args.output, pl.DataFrame(figures))
    announce(summary, args, aside=args.output == "-")
