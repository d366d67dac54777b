"""The series detectors on TSB-AD-U, SKAB and NAB."""

import json

import numpy as np
import pandas as pd

import isogrove as ig

SKAB_TRAIN = 400
NAB_TRAIN_SHARE, NAB_MASK = 0.15, 50


def river_trees(train):
    """A function that scores a value and then learns it."""
    from river.anomaly import HalfSpaceTrees

    model = HalfSpaceTrees(seed=0, limits={"y": (train.min(), train.max())})
    return lambda value: (model.score_one({"y": value}), model.learn_one({"y": value}))[0]


def beyond_extremes(y):
    before = np.append(y[0], y[:-1])
    low, high = np.minimum.accumulate(before), np.maximum.accumulate(before)
    return np.maximum(low - y, y - high) / np.where(high > low, high - low, 1)


PEERS = {
    "Random scores": lambda train, y: np.random.default_rng(0).random(len(y)),
    "Running extremes": lambda train, y: beyond_extremes(y.to_numpy()),
    "River": lambda train, y: list(map(river_trees(train), y.tolist())),
}


def scores_of(method, train, y):
    if method in PEERS:
        return PEERS[method](train, y)
    return getattr(ig, method)().fit(train).anomaly_score(y)


def tsb(method, data):
    """VUS-PR of each whole series, after a fit on its training part."""
    for place, path in enumerate(sorted((data / "tsb").glob("*.npz"))):
        with np.load(path) as file:
            y, labels, train, buffer = (file[k] for k in ("values", "labels", "train", "buffer"))
        found = ig.evaluation.vus_pr(labels, scores_of(method, y[:train], y), int(buffer))
        yield {"case": path.stem, "half": place % 2, "vus_pr": found}


def skab(method, data):
    """Fit on a file's first rows, flag the rest, and pool the counts."""
    labels, flags = [], []
    for path in sorted((data / "skab").glob("*.csv.gz")):
        frame = pd.read_csv(path, sep=";", index_col="datetime", parse_dates=True)
        if "anomaly" in frame:
            sensors = frame.drop(columns=["anomaly", "changepoint"])
            train, test = sensors[:SKAB_TRAIN], sensors[SKAB_TRAIN:]
            labels.append(frame["anomaly"][SKAB_TRAIN:])
            if method == "Flag everything":
                flags.append(np.ones(len(test), bool))
            else:
                flags.append(getattr(ig, method)().fit(train).is_anomaly(test))
    if labels:
        counts = ig.evaluation.confusion(np.concatenate(labels), np.concatenate(flags))
        yield {"f1": counts.f1, "false_alarms": counts.fpr, "missed": counts.fnr}


def windows_hit(scores, train, windows):
    scores, alarms = np.array(scores, float), []
    scores[:train] = -np.inf
    for _ in range(2 * len(windows)):
        alarms.append(scores.argmax())
        scores[max(alarms[-1] - NAB_MASK, 0) : alarms[-1] + NAB_MASK + 1] = -np.inf
    return sum(window[alarms].any() for window in windows)


def nab(method, data):
    """The labelled windows that the highest scores hit, and that the default flags do."""
    for name, spans in json.loads((data / "nab" / "windows.json").read_text()).items():
        y = pd.read_csv(data / "nab" / name, index_col=0, parse_dates=True)["value"]
        windows = [(y.index >= start) & (y.index <= end) for start, end in spans]
        n = int(NAB_TRAIN_SHARE * len(y))
        row = {"case": name.removesuffix(".csv"), "windows": len(windows)}
        row["hit"] = windows_hit(scores_of(method, y[:n], y), n, windows)
        if method not in PEERS:
            flags = getattr(ig, method)().fit(y[:n]).is_anomaly(y)[n:]
            row["flagged"] = sum(flags[window[n:]].any() for window in windows)
            row["false_alarms"] = flags[~np.any(windows, axis=0)[n:]].mean()
        yield row
