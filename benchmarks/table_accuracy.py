"""Every tabular detector and its peers on labelled tables."""

from importlib import import_module

import numpy as np
import pandas as pd
from forest_peers import BATCH, our_stream, river_stream
from labelled_tables import SUITES, one_hot
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import isogrove as ig

MAX_ROWS = 10_000
SEEDS = 2


def split(y, protocol, seed):
    """Return the training and the test rows. Where they are the same, they are one object."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))[: MAX_ROWS * (3 if protocol == "stream" else 1)]
    if y[rows].sum() == 0:  # anomalies so rare that the sample missed them all
        rows[-1] = rng.choice(np.flatnonzero(y))
    if protocol == "contaminated":
        return rows, rows
    if protocol == "stream":
        return rows, rows[BATCH:]
    normal = np.flatnonzero(y[rows] == 0)
    if protocol == "normal":
        return (rows[normal],) * 2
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
OURS["oblique forest"] = ours("IsolationForest", split="oblique")
PEERS = {
    "scikit-learn forest": sklearn_forest,
    "scikit-learn 5 neighbours": five_neighbours,
    "isotree": isotree_forest,
    **{f"PyOD {n}": pyod(n) for n in ("IForest", "ECOD", "COPOD", "HBOS", "KNN", "LOF", "MCD")},
}
# These score each batch and then learn from it, on the tables of three batches or more.
STREAMS = {
    "streaming forest": lambda rows, _, seed: (our_stream(rows, seed), None),
    "River": lambda rows, _, seed: (river_stream(rows, seed)(), None),
}
METHODS = OURS | PEERS | STREAMS
NEED_NUMBERS = {*PEERS, *STREAMS} - {"isotree"}
ONE_SEED = {"PyOD KNN", "PyOD LOF", "PyOD MCD", "AutoencoderDetector", *STREAMS}
# These are also run on the ADBench tables with the anomalies taken out.
FLAGGING = {"AutoDetector", "IsolationForest", "scikit-learn forest", "PyOD IForest"}


def measure(method, X, y, protocol, seed):
    """Score one case. A method that fails there gets the figures of a coin."""
    train, test = split(y, protocol, seed)
    take = X.take if isinstance(X, pd.DataFrame) else lambda rows: X[rows].astype(np.float64)
    labels, training = y[test], take(train)
    try:
        scores, threshold = METHODS[method](
            training, training if test is train else take(test), seed
        )
    except (ValueError, np.linalg.LinAlgError):
        return {"failed": 1, "auc": 0.5, "ap": labels.mean()}
    result = {"failed": 0}
    if labels.any():
        result["auc"] = roc_auc_score(labels, scores)
        result["ap"] = average_precision_score(labels, scores)
    if threshold is not None:
        flags = scores > threshold
        result["f1"] = f1_score(labels, flags) if labels.any() else np.nan
        result["false_alarms"] = flags[~labels].mean()
    return result


def study(suite, method, data):
    """Yield the means over the seeds, for each table and protocol."""
    protocols = ["stream"] if method in STREAMS else ["contaminated", "clean"]
    if suite == "adbench" and method in FLAGGING:
        protocols.append("normal")
    seeds = range(1 if method in ONE_SEED or suite == "r" else SEEDS)
    tables = SUITES[suite](data)
    for place, name in enumerate(sorted(tables, key=str.lower)):
        X, y = tables[name]()
        if method in STREAMS and len(X) < 3 * BATCH:
            continue
        if method in NEED_NUMBERS:
            X = one_hot(X)
        elif method == "isotree" and isinstance(X, pd.DataFrame):
            X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object))
        for protocol in protocols:
            runs = pd.DataFrame([measure(method, X, np.asarray(y), protocol, s) for s in seeds])
            yield {"case": name, "half": place % 2, "protocol": protocol, **runs.mean()}
