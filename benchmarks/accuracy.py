"""Measure accuracy, and write the results that docs/benchmarks/accuracy.md is made from.

    python benchmarks/accuracy.py [STUDY]... [--side ours | --side peers] [--methods NAME...]

A method's rows in a study's file are replaced as soon as they are known, and the rest are kept.
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import feedback_accuracy as feedback
import group_accuracy as groups
import pandas as pd
import series_accuracy as series
import simulated_accuracy as simulated
import table_accuracy as tables
from text_tables import RESULTS
from threadpoolctl import threadpool_limits

DATA = Path(os.environ.get("ISOGROVE_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Study(NamedTuple):
    """`measure` takes a method's name and the folder of data, and yields a dict for each case."""

    measure: Callable
    ours: Iterable[str]
    peers: Iterable[str] = ()


FORESTS = ["scikit-learn forest", "PyOD IForest"]
MIXED = ["AutoDetector", "IsolationForest"], ["scikit-learn forest", "isotree"]
LIVE = ["SubsequenceDetector", "SeriesDetector"]
STUDIES = {
    "adbench": Study(partial(tables.study, "adbench"), tables.OURS, tables.PEERS),
    "mixed": Study(partial(tables.study, "mixed"), *MIXED),
    "r": Study(partial(tables.study, "r"), *MIXED),
    "streams": Study(partial(tables.study, "adbench"), ["streaming forest"], ["River"]),
    "clean": Study(simulated.clean, tables.OURS, FORESTS),
    "planted": Study(simulated.planted, tables.OURS, FORESTS),
    "faults": Study(simulated.faults, tables.OURS, ["SHAP"]),
    "drift": Study(simulated.drift, ["streaming forest"]),
    "sales": Study(groups.sales, ["AutoDetector", 'AutoDetector(by="Prod")'], ["Expert's rule"]),
    "reviews": Study(
        feedback.reviews, ["FeedbackDetector", "No feedback"], ["AADForest", "PineForest"]
    ),
    "labels": Study(feedback.few_labels, ["FeedbackDetector"], ["CatBoost"]),
    "tsb": Study(series.tsb, LIVE, ["Random scores"]),
    "skab": Study(series.skab, LIVE, ["Flag everything"]),
    "nab": Study(series.nab, [*LIVE, "ARIMADetector"], ["Running extremes", "River"]),
}


def record(path, method, rows):
    """Put a method's rows in a study's file, in the place of its earlier ones."""
    table = pd.DataFrame([{"method": method} | row for row in rows])
    if path.exists():
        table = pd.concat([pd.read_csv(path).query("method != @method"), table])
    path.parent.mkdir(parents=True, exist_ok=True)
    table.sort_values("method", kind="stable").round(4).to_csv(path, index=False)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", help=f"all by default: {', '.join(STUDIES)}")
    parser.add_argument("--side", choices=["ours", "peers"], help="leave the other's results")
    parser.add_argument("--methods", nargs="+", help="measure only these")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of real data")
    parser.add_argument("--results", type=Path, default=RESULTS / "accuracy")
    options = parser.parse_args(arguments)
    if unknown := set(options.studies) - set(STUDIES):
        parser.error(f"no study is named {', '.join(sorted(unknown))}")
    if not options.data.is_dir():
        parser.error(f"no folder {options.data}; give --data or set ISOGROVE_DATA")
    for name in options.studies or STUDIES:
        study = STUDIES[name]
        methods = getattr(study, options.side) if options.side else [*study.ours, *study.peers]
        for method in methods:
            if not options.methods or method in options.methods:
                print(f"{name}: {method}", flush=True)
                with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                    rows = list(study.measure(method, options.data))
                if not rows:
                    parser.error(f"{options.data} lacks the data of the study {name}")
                record(options.results / f"{name}.csv", method, rows)


if __name__ == "__main__":
    main()
