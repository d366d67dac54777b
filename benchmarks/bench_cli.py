"""The command line from file to file, start-up included, beside pandas with scikit-learn."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from speed_tables import SIZES
from workloads import lanes, metric, payments

ISOGROVE = ["-m", "isogrove"]
PEER = """
import pickle, sys
import pandas as pd
from joblib import parallel_config
from sklearn.ensemble import IsolationForest

job, source, model, target = sys.argv[1:]
parquet = source.endswith(".parquet")
table = pd.read_parquet(source) if parquet else pd.read_csv(source)
X = pd.get_dummies(table)
if job == "score":
    forest = pickle.load(open(model, "rb"))
    X = X.reindex(columns=forest.feature_names_in_, fill_value=False)
else:
    forest = IsolationForest(random_state=0).fit(X)
    pickle.dump(forest, open(model, "wb"))
with parallel_config("threading", n_jobs=-1 if len(X) > 1000 else 1):
    table["anomaly_score"] = -forest.score_samples(X)
table["is_anomaly"] = table["anomaly_score"] > 0.6
table.to_parquet(target) if parquet else table.to_csv(target, index=False)
"""
# A child's peak memory starts from its parent's size, so a small parent stands in between.
PARENT = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.executable, sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""
FEATURES = {
    "With groups": (payments, "detect", "--by", "customer"),
    "SubsequenceDetector": (metric, "series"),
    "SeriesDetector": (metric, "series", "-m", "series"),
    "Routes": (lanes, "tracks", "--routes"),
}
BLOCK = 1_000_000


class Command:
    """A Python process, which gets every core, and its peak memory in MB."""

    def __init__(self, *arguments):
        self.arguments, self.peak = list(map(str, arguments)), 0

    def __call__(self):
        command = [sys.executable, "-S", "-c", PARENT, sys.executable, *self.arguments]
        done = subprocess.run(command, check=True, capture_output=True)
        self.peak = max(self.peak, int(done.stdout.split()[-1]) // 10**6)


def simulated(path, rows, seed=0):
    """Seven columns of numbers and three of categories."""
    rng = np.random.default_rng(seed)
    size = rows if path.suffix == ".parquet" else min(rows, BLOCK)
    columns = {f"x{j}": rng.normal(100, 10, size).round(4) for j in range(7)}
    words = pl.Series(["north", "south", "east", "west", "centre"])
    for j in range(3):
        columns[f"c{j}"] = words.gather(rng.choice(5, size, p=[0.4, 0.3, 0.2, 0.07, 0.03]))
    if path.suffix == ".parquet":
        pl.DataFrame(columns).write_parquet(path)
        return path
    header, block = pl.DataFrame(columns).write_csv().encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[block] * (rows // size)])
    return path


@pytest.fixture
def contest(race):
    def run(group, case, command, peer=None, **notes):
        result = race(group, case, command, peer and {"pandas and scikit-learn": peer}, **notes)
        result |= {"memory": command.peak} | ({"peer_memory": peer.peak} if peer else {})

    return run


def file_type(rows):
    return ".csv" if rows < BLOCK else ".parquet"


def test_help(contest):
    contest("Command line", "--help", Command(*ISOGROVE, "--help"))


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("name", ["AutoDetector", "FeedbackDetector"])
def test_detect(contest, tmp_path, name, rows):
    source = simulated(tmp_path / f"in{file_type(rows)}", rows)
    out, marks, peer = source.with_stem("out"), [], None
    if name == "FeedbackDetector":
        marks = ["--marks", tmp_path / "marks.csv"]
        first = (pl.scan_csv if rows < BLOCK else pl.scan_parquet)(source).head(30).collect()
        first.insert_column(0, pl.Series("anomaly_mark", ["anomaly", "normal"] * 15))
        first.write_csv(marks[1])
    elif rows < BLOCK:
        peer = Command("-c", PEER, "detect", source, tmp_path / "model", out)
    command = Command(*ISOGROVE, "detect", source, *marks, "-o", out)
    contest(name, "command line", command, peer, target=2, rows=rows)


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("name", FEATURES)
def test_feature(contest, tmp_path, name, rows):
    table, job, *options = FEATURES[name]
    source = tmp_path / f"in{file_type(rows)}"
    (pl.DataFrame.write_csv if rows < BLOCK else pl.DataFrame.write_parquet)(table(rows), source)
    command = Command(*ISOGROVE, job, source, *options, "-o", source.with_stem("out"))
    contest(name, "command line", command, rows=rows)


@pytest.mark.large
@pytest.mark.parametrize("rows", [100_000, 20_000_000])
@pytest.mark.parametrize("method", ["forest", "auto"])
def test_score_csv(contest, tmp_path, method, rows):
    ours, theirs, out = tmp_path / "ours", tmp_path / "theirs", tmp_path / "out.csv"
    source = simulated(tmp_path / "in.csv", rows)
    train = simulated(tmp_path / "train.csv", 20_000, seed=1)
    Command(*ISOGROVE, "fit", train, "-m", method, "-o", ours)()
    Command("-c", PEER, "detect", train, theirs, out)()
    command = Command(*ISOGROVE, "score", ours, source, "-o", out)
    peer = Command("-c", PEER, "score", source, theirs, out)
    contest("isogrove score", f"{rows:,}, {method}", command, peer, target=2, megabytes=1000)
