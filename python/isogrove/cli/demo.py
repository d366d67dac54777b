"""``demo``: real data that scikit-learn ships, so it needs no file and no network."""

from time import perf_counter

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer

import isogrove
from isogrove.cli.causes import Explainer
from isogrove.cli.findings import Findings
from isogrove.cli.labels import Labels
from isogrove.cli.options.shared import Results
from isogrove.cli.options.tables import DemoOptions
from isogrove.cli.paths import check_outputs
from isogrove.cli.sections import announce, columns_used, save_report, summarize
from isogrove.cli.summary import Section

_MALIGNANT = 20
_TIMED_ROWS = 200_000


def demo(args: DemoOptions) -> None:
    """Hide a few malignant tumours among the benign, and look for them without the labels."""
    check_outputs(args)
    cancer = load_breast_cancer()
    malignant = cancer.target == 0
    kept = ~malignant
    rng = np.random.default_rng(args.seed)
    kept[rng.choice(np.flatnonzero(malignant), _MALIGNANT, replace=False)] = True
    X = pl.DataFrame(cancer.data[kept], schema=cancer.feature_names.tolist(), orient="row")

    share = _MALIGNANT / len(X)
    forest = isogrove.IsolationForest(contamination=share, random_state=args.seed).fit(X)
    findings = Findings(Results(report=args.report), forest.threshold_)
    findings.add(X, forest.anomaly_score(X), Explainer(forest, X))

    many = X.sample(_TIMED_ROWS, with_replacement=True, seed=0)
    seconds = []
    for _ in range(3):
        start = perf_counter()
        forest.anomaly_score(many)
        seconds.append(perf_counter() - start)

    title = f"{_MALIGNANT} malignant tumours hidden among {len(X) - _MALIGNANT} benign ones"
    labels = Labels(np.ones(len(X), dtype=bool), malignant[kept])
    summary = summarize(title, "IsolationForest", findings, labels)
    summary.facts["Speed"] = f"{_TIMED_ROWS / min(seconds):,.0f} rows a second"
    text = (
        "Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, as scikit-learn "
        f"ships it. The forest was not shown the labels, and was asked for {_MALIGNANT} alarms. "
        f"Its speed is the best of three passes over {_TIMED_ROWS:,} rows drawn from this table, "
        f"with the {isogrove.kernel()} kernel."
    )
    summary.sections += [columns_used(forest.schema_, {}), Section("The data", text)]
    save_report(summary, args)
    announce(summary, args)
