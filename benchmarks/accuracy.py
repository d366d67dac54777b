"""Accuracy of every detector and its peers on labelled tables.

    python benchmarks/accuracy.py --cache accuracy.jsonl

Each result is appended to the cache as soon as it is known, and a second run does only what is
missing. Time is the CPU time of fitting and scoring on one thread. Methods are tuned on the first
half of a suite (its 1st, 3rd, 5th... tables by name), so the two halves are also reported apart.
"""

import argparse
import json
import os
import sys
import time
import warnings
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from forest_peers import BATCH, isotree_oblique, our_stream, river_stream
from labelled_tables import SUITES, one_hot
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import isogrove as ig

MAX_ROWS = 10_000
DATA = Path(os.environ.get("ISOGROVE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def split(y, protocol, seed):
    """Return the training rows and the test rows. Contaminated: they are one object."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))[: MAX_ROWS * (3 if protocol == "stream" else 1)]
    if y[rows].sum() == 0:  # anomalies so rare that the sample missed them all
        rows[-1] = rng.choice(np.flatnonzero(y))
    if protocol == "contaminated":
        return rows, rows
    if protocol == "stream":
        return rows, rows[BATCH:]
    normal = np.flatnonzero(y[rows] == 0)
    train = normal[: int(0.8 * len(normal))]
    return rows[train], np.delete(rows, train)


# A method takes training rows, test rows and a seed. It returns scores and its threshold, if any.


def ours(name, **options):
    def run(train, test, seed):
        model = getattr(ig, name)(random_state=seed, novelty=test is not train, **options)
        return model.fit(train).anomaly_score(test), model.threshold_

    return run


def pyod(name):
    def run(train, test, seed):
        cls = getattr(import_module(f"pyod.models.{name.lower()}"), name)
        # PyOD's examples standardise first; its distances would suffer without that.
        scaler = StandardScaler().fit(train)
        model = cls(random_state=seed) if name in ("IForest", "MCD") else cls()
        model.fit(scaler.transform(train))
        if test is train:
            return model.decision_scores_, model.threshold_
        return model.decision_function(scaler.transform(test)), model.threshold_

    return run


def sklearn_forest(train, test, seed):
    model = IsolationForest(random_state=seed).fit(train)
    return -model.score_samples(test), -model.offset_


def five_neighbours(train, test, _seed):
    scaler = StandardScaler().fit(train)
    search = NearestNeighbors(n_neighbors=5).fit(scaler.transform(train))
    distances, _ = search.kneighbors(None if test is train else scaler.transform(test))
    return distances.mean(axis=1), None


def isotree_forest(train, test, seed):
    import isotree

    shape = {"ntrees": 100, "sample_size": min(256, len(train)), "ndim": 1}
    model = isotree.IsolationForest(nthreads=1, random_seed=seed, **shape)
    return model.fit(train).predict(test), None


KINDS = ["Auto", "Neighbors", "Gaussian", "MCD", "PCA", "OneClassSVM", "Autoencoder"]
OURS = {name: ours(name) for name in [*(f"{kind}Detector" for kind in KINDS), "IsolationForest"]}
PEERS = {
    "scikit-learn forest": sklearn_forest,
    "scikit-learn 5 neighbours": five_neighbours,
    **{f"PyOD {n}": pyod(n) for n in ("IForest", "ECOD", "COPOD", "HBOS", "KNN", "LOF", "MCD")},
}
BOOK = {"hidden_layers": (32, 16, 8, 16, 32), "optimizer": "sgd", "epochs": 100, "batch_size": 32}
# These run only when they are named.
VARIANTS = {
    "oblique forest": ours("IsolationForest", split="oblique"),
    "exact SVM": ours("OneClassSVMDetector", approximate=False),
    "book's autoencoder": ours("AutoencoderDetector", **BOOK),
    "isotree": isotree_forest,
    "isotree oblique": lambda train, test, seed: (isotree_oblique(train, seed).predict(test), None),
}
# These score each batch and then learn from it, on the tables of three batches or more.
STREAMS = {
    "streaming forest": lambda rows, _, seed: (our_stream(rows, seed), None),
    "River": lambda rows, _, seed: (river_stream(rows, seed)(), None),
}
METHODS = OURS | PEERS | VARIANTS | STREAMS
NEED_NUMBERS = {*PEERS, *STREAMS, "isotree oblique"}


def measure(method, X, y, protocol, seed):
    """Score one case. A method that fails there gets the figures of a coin."""
    train, test = split(y, protocol, seed)
    take = X.take if isinstance(X, pd.DataFrame) else lambda rows: X[rows].astype(np.float64)
    labels, training = y[test], take(train)
    testing = training if test is train else take(test)
    start = time.process_time()
    try:
        with warnings.catch_warnings(action="ignore"):
            scores, threshold = METHODS[method](training, testing, seed)
        result = {"ms": 1e3 * (time.process_time() - start), "failed": 0}
        result |= {"auc": roc_auc_score(labels, scores)}
    except (ValueError, np.linalg.LinAlgError):
        return {"auc": 0.5, "ap": labels.mean(), "failed": 1}
    if threshold is not None:
        flags = scores > threshold
        result |= {"f1": f1_score(labels, flags), "false_alarms": flags[~labels].mean()}
    return result | {"ap": average_precision_score(labels, scores)}


def study(methods, suite="adbench", seeds=5, data=DATA, cache=None, redo=(), cached_only=False):
    """Return a frame with a row for each method, table, protocol and seed."""
    lines = cache.read_text().splitlines() if cache and cache.exists() else []
    known = (json.loads(line) for line in lines if line.endswith("}"))
    results = {tuple(r["case"]): r for r in known if r["case"][0] not in redo}
    tables, found = SUITES[suite](data), []
    for (place, name), method in product(enumerate(sorted(tables, key=str.lower)), methods):
        protocols = ["stream"] if method in STREAMS else ["contaminated", "clean"]
        cases = [(method, name, *rest) for rest in product(protocols, range(seeds))]
        if not cached_only and (missing := [case for case in cases if case not in results]):
            print(f"{method}: {name}", file=sys.stderr)
            X, y = tables[name]()
            if method in STREAMS and len(X) < 3 * BATCH:
                continue
            if method in NEED_NUMBERS:
                X = one_hot(X)
            elif method == "isotree" and isinstance(X, pd.DataFrame):
                X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object))
            with threadpool_limits(1), open(cache or os.devnull, "a") as out:
                for case in missing:
                    results[case] = measure(method, X, np.asarray(y), *case[2:]) | {"case": case}
                    print(json.dumps(results[case]), file=out, flush=True)
        for case in filter(results.__contains__, cases):
            keys = dict(zip(["method", "table", "protocol", "seed"], case, strict=True))
            found.append(results[case] | keys | {"half": place % 2})
    return pd.DataFrame(found)


def summary(results):
    """Return one protocol's means over the tables, for the methods that have every result."""
    counts = results.groupby("method")["seed"].transform("size")
    results = results[counts == counts.max()]
    means = results.groupby(["method", "table"]).mean(numeric_only=True)
    means = means.reindex(columns=["auc", "ap", "f1", "false_alarms", "ms", "half"])
    means["rank"] = means["auc"].groupby("table").rank(ascending=False)
    halves = means.pivot_table("auc", "method", "half").reindex(columns=[0, 1])
    means = means.groupby("method").mean()
    columns = {
        "ROC AUC": means["auc"].map("{:.3f}".format),
        "First half": halves[0].map("{:.3f}".format),
        "Second half": halves[1].map("{:.3f}".format),
        "Average precision": means["ap"].map("{:.3f}".format),
        "F1": means["f1"].map("{:.2f}".format, "ignore"),
        "False alarms": means["false_alarms"].map("{:.1%}".format, "ignore"),
        "Mean rank": means["rank"].map("{:.1f}".format),
        "Time (ms)": means["ms"].map("{:,.0f}".format),
        "Failed runs": results.groupby("method")["failed"].sum(),
    }
    return pd.DataFrame(columns, dtype=object).fillna("").loc[means["rank"].sort_values().index]


def show(table, corner):
    print(f"\n| {corner} | {' | '.join(table.columns)} |\n|---|{'--:|' * table.shape[1]}")
    for row in table.itertuples():
        print(f"| {' | '.join(map(str, row))} |")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA, help="has adbench/ and tables/")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=["adbench", "mixed"])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*OURS, *PEERS])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="keep results here, and resume from them")
    parser.add_argument("--redo", nargs="+", choices=METHODS, default=[], help="measure again")
    parser.add_argument("--cached-only", action="store_true", help="report without measuring")
    parser.add_argument("--by-table", action="store_true", help="print each table's AUC too")
    options = vars(parser.parse_args(arguments))
    by_table = options.pop("by_table")
    for suite in options.pop("suites"):
        if (results := study(suite=suite, **options)).empty:
            parser.error(f"no results for {suite}; give --data or set ISOGROVE_DATA")
        for protocol, part in results.groupby("protocol", sort=False):
            print(f"\n## {suite}, {protocol}")
            show(summary(part), "Method")
            if by_table:
                aucs = part.pivot_table("auc", "table", "method", sort=False)
                show(aucs.map("{:.3f}".format), "Table")


if __name__ == "__main__":
    main()
