"""Accuracy of the series detectors on TSB-AD-U and SKAB.

    python benchmarks/series_accuracy.py

TSB-AD-U: fit on a file's training part, score the whole series, and take VUS-PR. Sorted by name,
the 1st, 3rd, 5th... files are the half on which the methods were chosen.
SKAB: fit on a file's first 400 rows, flag the rest, and pool the counts.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

import isogrove as ig

DATA = Path(os.environ.get("ISOGROVE_DATA", Path(__file__).parents[2] / "shared" / "data"))
DETECTORS = ("SubsequenceDetector", "SeriesDetector")
SKAB_TRAIN = 400
# The files of each large family on the benchmark's evaluation list, which shares none with ours.
# It has 45 more, of other families.
LISTED = {"UCR": 69, "SMD": 33, "YAHOO": 30, "Exathlon": 30, "OPPORTUNITY": 27, "NAB": 23}
LISTED |= {"WSD": 20, "SVDB": 18, "SMAP": 17, "IOPS": 15, "TODS": 13}
UNLISTED = 45


def random_scores(train, y):
    return np.random.default_rng(0).random(len(y))


def scores_of(detector):
    return lambda train, y: getattr(ig, detector)().fit(train).anomaly_score(y)


def flags_of(detector):
    return lambda train, y: getattr(ig, detector)().fit(train).is_anomaly(y)


def tsb_files(methods, data=DATA):
    """VUS-PR of each file. `methods` maps a name to a function from (train, y) to scores."""
    rows = {}
    for number, path in enumerate(sorted((data / "tsb").glob("*.npz"))):
        with np.load(path) as file:
            y, labels, train, buffer = (file[k] for k in ("values", "labels", "train", "buffer"))
        key = path.stem.partition("_")[0], ("choosing", "reporting")[number % 2], path.stem
        rows[key] = {
            name: ig.evaluation.vus_pr(labels, method(y[:train], y), int(buffer))
            for name, method in methods.items()
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["family", "half", "file"])


def tsb_table(files):
    """The means of `tsb_files`: by family, by half, and with the evaluation list's weights."""
    families = files.groupby("family").mean()
    weights = families.index.map(LISTED).to_series(index=families.index)
    weights = weights.fillna(UNLISTED / max(weights.isna().sum(), 1))
    means = {f"The {half} half": part.mean() for half, part in files.groupby("half")}
    means |= {"All files": files.mean(), "Mean of families": families.mean()}
    means["Weighted as the evaluation list"] = weights @ families / weights.sum()
    return pd.concat([families, pd.DataFrame(means).T])


def skab_table(methods, data=DATA):
    """F1, false alarms and misses. `methods` maps a name to a function from (train, y) to flags."""
    labels, flags = [], {name: [] for name in methods}
    for path in sorted((data / "skab").glob("*.csv.gz")):
        frame = pd.read_csv(path, sep=";", index_col="datetime", parse_dates=True)
        if "anomaly" in frame:
            sensors = frame.drop(columns=["anomaly", "changepoint"])
            labels.append(frame["anomaly"][SKAB_TRAIN:])
            for name, method in methods.items():
                flags[name].append(method(sensors[:SKAB_TRAIN], sensors[SKAB_TRAIN:]))
    rows = {}
    for name, found in flags.items():
        counts = ig.evaluation.confusion(np.concatenate(labels), np.concatenate(found))
        rows[name] = {"F1": counts.f1, "False alarms": counts.fpr, "Missed": counts.fnr}
    return pd.DataFrame(rows).T


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA, help="holds the folders tsb and skab")
    parser.add_argument("--detectors", nargs="+", choices=DETECTORS, default=DETECTORS)
    parser.add_argument("--by-file", action="store_true", help="print each file's VUS-PR too")
    options = parser.parse_args(arguments)
    if not (options.data / "tsb").is_dir():
        parser.error(f"no folder tsb in {options.data}; give --data or set ISOGROVE_DATA")
    methods = {name: scores_of(name) for name in options.detectors}
    files = tsb_files(methods | {"Random": random_scores}, options.data)
    for table in [files] * options.by_file + [tsb_table(files)]:
        print(table.round(3).to_string(), end="\n\n")
    methods = {name: flags_of(name) for name in options.detectors}
    methods["Flag everything"] = lambda train, y: np.ones(len(y), bool)
    print(skab_table(methods, options.data).round(3).to_string())


if __name__ == "__main__":
    main()
