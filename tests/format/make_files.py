"""Writes one small model of each kind, for a new format version:  make_files.py FOLDER

The files of a released version are never written again.
"""

import copy
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import IsolationForest

import isogrove as ig


def table(n, rng):
    """Simulated rows with a column of each kind."""
    size = rng.normal(size=n).round(2)
    return pd.DataFrame(
        {
            "size": size,
            "weight": np.where(rng.random(n) < 0.1, np.nan, (size + rng.normal(size=n)).round(2)),
            "colour": rng.choice(["red", "green", "blå"], n, p=[0.6, 0.3, 0.1]),
            "fragile": rng.random(n) < 0.3,
            "packed": [f"2024-03-{d:02} {h}:30" for d, h in rng.integers(10, 18, (n, 2))],
        }
    )


def models(rng):
    """Yields a name, a fitted model, and input for it as plain JSON."""
    train, fresh = table(80, rng), table(4, rng)
    fresh.loc[0, ["size", "colour"]] = 9.0, "black"
    forest = {"n_estimators": 4, "max_samples": 16}
    for name, model in {
        "forest": ig.IsolationForest(**forest),
        "forest-oblique": ig.IsolationForest(**forest, split="oblique"),
        "gaussian": ig.GaussianDetector(),
        "pca": ig.PCADetector(),
        "mcd": ig.MCDDetector(),
        "svm": ig.OneClassSVMDetector(),
        "svm-approximate": ig.OneClassSVMDetector(approximate=True),
        "autoencoder": ig.AutoencoderDetector((3,), epochs=2),
        "neighbors": ig.NeighborsDetector(),
        "auto": ig.AutoDetector(),
        "auto-novelty": ig.AutoDetector(novelty=True),
    }.items():
        model.set_params(random_state=0).fit(train).calibrate(table(9, rng))
        yield name, model, fresh.to_dict("list")

    X, rows = rng.normal(size=(80, 2)), [[0, 0], [1, -2], [np.nan, 5]]
    stream = ig.IsolationForest(**forest, reservoir_size=64, random_state=0)
    yield "forest-stream", stream.partial_fit(X[:40]).partial_fit(X[40:]), rows
    imported = IsolationForest(**forest, random_state=0).fit(X)
    yield "forest-imported", ig.IsolationForest.from_sklearn(imported), rows

    y = np.sin(np.arange(150) * np.pi / 6) + rng.normal(0, 0.1, 150)
    y[140] += 3
    yield "series", ig.SeriesDetector().fit(y[:120]), y[120:].round(2).tolist()
    yield "arima", ig.ARIMADetector((1, 0, 1), 12).fit(y[:120]), y[120:].round(2).tolist()

    train, fresh = orders(120, rng), orders(6, rng)
    fresh["price"][0], fresh["shop"][1], fresh["day"][2] = "$9,400.50", "Quito", "02/03/2031"
    fresh["zoned"][3], fresh["offset"][4] = "2024-03-10T02:30:00Z", "2024-03-17T03:00:00-05:00"
    fresh["age"][0], fresh["mass"][5], fresh["took"][1], fresh["clock"][2] = (
        "n/k",
        "NA",
        9e3,
        "03:10",
    )
    for name, model in {
        "forest-orders": ig.IsolationForest(**forest, contamination=0.1),
        "gaussian-orders": ig.GaussianDetector(contamination=0.1),
        "neighbors-orders": ig.NeighborsDetector(max_samples=20),
    }.items():
        model.set_params(random_state=0).fit(frame(train)).calibrate(frame(orders(9, rng)))
        yield name, model, fresh

    # A stream of frames, which has taken over from a fit, and a stream of sparse rows.
    stream = clone(stream).fit(table(80, rng)).partial_fit(table(20, rng))
    yield "forest-frame-stream", stream.calibrate(table(9, rng)), table(4, rng).to_dict("list")
    yield "forest-sparse-stream", clone(stream).partial_fit(sparse.csr_array(X * (X > 0))), rows

    X = np.column_stack([X, np.ones(80), X.sum(axis=1)])
    for name, model in {
        "auto-array": ig.AutoDetector(),
        "pca-array": ig.PCADetector(n_components=1, standardize=False, threshold=2.0),
        "svm-poly": ig.OneClassSVMDetector(kernel="poly"),
        "autoencoder-array": ig.AutoencoderDetector((3, 1, 3), epochs=2),
    }.items():
        model.set_params(random_state=0).fit(X[:30])
        yield name, model, [[0, 0, 1, 0], [1, -2, 3, -1], [np.nan, 5, 1, 0]]

    # Dated series, saved part of the way through a stream that had a gap.
    times = pd.date_range("2024-03-01", periods=150, freq="2h").astype(str).tolist()
    for name, model in {
        "series-dated": ig.SeriesDetector(),
        "arima-dated": ig.ARIMADetector((1, 1, 0)),
    }.items():
        model.fit(y[:110], times=times[:110]).update(y[114:125], times=times[114:125])
        yield name, model, {"values": y[125:].round(2).tolist(), "times": times[125:]}

    train, fresh = table(80, rng), table(4, rng).to_dict("list")
    yield "feedback", ig.FeedbackDetector().fit(train).mark(train[:3], [1, 0, 0]), fresh
    train["size"] += 5 * (train["colour"] == "red")
    yield "auto-grouped", ig.AutoDetector(by="colour").fit(train), fresh
    yield (
        "forest-grouped",
        ig.IsolationForest(**forest, by="colour", random_state=0).fit(train),
        fresh,
    )

    sensors = np.column_stack([y, 2 * y + rng.normal(0, 0.1, 150)]).round(2)
    yield "subsequence", ig.SubsequenceDetector().fit(sensors[:120]), sensors.tolist()
    yield "series-sensors", ig.SeriesDetector().fit(sensors[:120]), sensors[120:].tolist()
    hosts = pd.DataFrame({"host": ["a", "b"] * 150, "load": sensors.ravel()})
    later = {"values": hosts[240:].to_dict("list"), "times": None}
    yield "series-hosts", ig.SeriesDetector(by="host").fit(hosts[:240]), later

    points = pd.DataFrame(
        rng.normal(1, 0.3, (12, 15, 2)).cumsum(axis=1).reshape(-1, 2).round(2), columns=["x", "y"]
    )
    points = points.assign(id=np.arange(180) // 15, t=np.arange(180) % 15)
    routes = ig.TrackDetector(routes=True).fit(ig.tracks.from_frame(points))
    yield "tracks", routes, points[:45].assign(t=14 - points["t"][:45]).to_dict("list")


def orders(n, rng):
    """Simulated rows, as lists, with units, zones, unreadable cells and columns to leave out."""
    days = rng.choice(pd.bdate_range("2024-03-01", periods=60), n)
    at = pd.DatetimeIndex(days + pd.to_timedelta(rng.integers(9 * 60, 17 * 60, n), "min"))
    return {
        "order_id": [f"A-{number:06}" for number in rng.permutation(10**6)[:n]],
        "price": [f"${price:,.2f}" for price in rng.lognormal(6, 0.5, n)],
        "mass": [f"{mass:.1f} kg" for mass in rng.normal(20, 2, n)],
        "age": ["n/k" if i == 7 else str(age) for i, age in enumerate(rng.integers(18, 80, n))],
        "shop": rng.choice(["Köln", "Oslo", "Lima", None], n, p=[0.6, 0.3, 0.07, 0.03]).tolist(),
        "note": [None] * n,
        "site": ["north"] * n,
        "day": at.strftime("%d/%m/%Y").tolist(),
        "clock": at.strftime("%H:%M").tolist(),
        "offset": at.strftime("%Y-%m-%dT%H:%M:%S+02:00").tolist(),
        "zoned": at.strftime("%Y-%m-%dT%H:%M:%SZ").tolist(),
        "took": rng.normal(60, 5, n).round().tolist(),
    }


def frame(columns):
    """A frame in which the columns "zoned" and "took" have types that JSON lacks."""
    X = pd.DataFrame(columns)
    if "zoned" in X:
        X["zoned"] = pd.to_datetime(X["zoned"]).dt.tz_convert("Europe/Oslo")
        X["took"] = pd.to_timedelta(X["took"], "s")
    return X


def answers(model, data):
    """All that a model says about its input. A stream then goes on, which changes the model."""
    if isinstance(model, ig.TrackDetector):
        return {"scores": model.anomaly_score(ig.tracks.from_frame(pd.DataFrame(data)))}
    if not isinstance(model, ig.Detector):
        y, times = (data["values"], data["times"]) if isinstance(data, dict) else (data, None)
        y = pd.DataFrame(y) if isinstance(y, dict) else y
        found = {"scores": model.anomaly_score(y, times=times)}
        found["reasons"] = model.reasons(y, times=times)
        return found | ({"next": model.update(y, times=times)} if hasattr(model, "update") else {})
    X = frame(data) if isinstance(data, dict) else np.array(data)
    found = {"scores": model.anomaly_score(X), "flags": model.is_anomaly(X)}
    found |= {"blame": model.explain(X), "reasons": model.reasons(X)}
    found["left_out"] = list(model.schema_.left_out)
    if hasattr(model, "flagged_rate_"):
        found["flagged_rate"] = model.flagged_rate_
    if hasattr(model, "calibration_scores_"):
        found["p"] = model.p_values(X)
    if getattr(model, "reservoir_size", None) == 64:
        for _ in range(12):
            model.partial_fit(X)
        found["next"] = model.anomaly_score(X)
    return found


def record(name, model, data):
    """The line of expected.jsonl for one model."""
    case = {"name": name, "input": data, "threshold": getattr(model, "threshold_", None)}
    case["parameters"] = {key: repr(value) for key, value in model.get_params().items()}
    case["answers"] = {key: np.asarray(part).tolist() for key, part in answers(model, data).items()}
    return json.dumps(case) + "\n"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    lines = []
    for name, model, data in models(np.random.default_rng(0)):
        model.save(folder / f"{name}.isogrove")
        lines.append(record(name, copy.deepcopy(model), data))
    (folder / "expected.jsonl").write_text("".join(lines))
