"""The forest beside scikit-learn, coniferest and isotree: same trees, sample, depth and threads."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from forest_peers import forests, scorers
from speed_tables import KERNELS

import isogrove as ig

ROWS = 100_000
SIMULATED = {
    "normal 3 float32": lambda rng: rng.standard_normal((ROWS, 3), np.float32),
    "normal 8 float32": lambda rng: rng.standard_normal((ROWS, 8), np.float32),
    "heavy tails 14 float64": lambda rng: rng.standard_t(2, (ROWS, 14)),
    "by columns 30 float64": lambda rng: rng.gamma(2, size=(30, ROWS)).T,
    "counts 40 float32": lambda rng: rng.poisson(2, (ROWS, 40)).astype(np.float32),
    "normal 62 float32": lambda rng: rng.standard_normal((ROWS, 62), np.float32),
    "95% zeros 120 float32": lambda rng: np.maximum(
        rng.standard_normal((ROWS, 120), np.float32) - 1.645, 0
    ),
    "uniform 170 float32": lambda rng: rng.random((ROWS, 170), np.float32),
    "normal 200 float64": lambda rng: rng.standard_normal((ROWS, 200)),
}
REAL = ["smtp", "donors", "magic.gamma", "pendigits", "satellite", "celeba", "mnist"]
LEAST_RATIO = {"avx512": 40, "avx2": 25, "neon": None, "portable": 2}
MEAN_RATIO = {"avx512": 80, "avx2": 50}


@pytest.fixture(params=[*SIMULATED, *REAL])
def table(request):
    """A name and 100,000 rows: simulated, or drawn from a real set, as float32."""
    rng = np.random.default_rng(0)
    if request.param in SIMULATED:
        return request.param, SIMULATED[request.param](rng)
    X = np.load(request.getfixturevalue("data") / "adbench" / f"{request.param}.npz")["X"]
    X = X[rng.choice(len(X), ROWS, replace=len(X) < ROWS)].astype(np.float32)
    return f"{request.param} {X.shape[1]} float32", X


def ours(**options):
    return ig.IsolationForest(random_state=0, threshold=0.6, **options)


def test_score(race, table):
    name, X = table
    peers = {peer: partial(score, X) for peer, score in scorers(X).items()}
    score = partial(ours().fit(X).anomaly_score, X)
    waits_on_memory = X.nbytes > ROWS * 170 * 4
    target = None if waits_on_memory else LEAST_RATIO[ig.kernel()]
    group = f"Scoring, {KERNELS[ig.kernel()]}"
    race(group, name, score, peers, target=target, mean=MEAN_RATIO.get(ig.kernel()))


def test_fit(race, table):
    name, X = table
    peers = {peer: lambda make=make: make().fit(X) for peer, make in forests().items()}
    race("Fitting", name, lambda: ours().fit(X), peers, target=2)


@pytest.mark.parametrize("name", ["normal 200 float64"])
def test_read(race, name):
    X = SIMULATED[name](np.random.default_rng(0))
    race("Only reading the input", name, X.max)


@pytest.mark.parametrize("columns", [8, 200])
def test_one_row(race, columns):
    X = np.random.default_rng(0).normal(size=(1000, columns))
    rows = np.split(X, len(X))
    each = lambda score: lambda: [score(row) for row in rows]  # noqa: E731
    peers = {name: each(score) for name, score in scorers(X).items() if name != "scikit-learn"}
    case = f"1,000 calls, {columns} columns"
    race("One row a call", case, each(ours().fit(X).anomaly_score), peers, target=3)


@pytest.mark.parametrize("method", [ig.IsolationForest, ig.AutoDetector])
def test_one_dict(race, method):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 8))).add_prefix("x")
    frame["city"] = rng.choice(["Oslo", "Lima", "Rome"], len(frame))
    rows, score = frame.to_dict("records"), method(random_state=0).fit(frame).anomaly_score
    case = f"1,000 dicts, {method.__name__}"
    race("One row a call", case, lambda: [score(row) for row in rows], seconds=0.015)


@pytest.mark.parametrize("name", ["normal 8 float32", "normal 62 float32"])
def test_two_threads(race, name):
    X = np.tile(SIMULATED[name](np.random.default_rng(0)), (5, 1))
    one, two = (partial(ours(n_jobs=n).fit(X).anomaly_score, X) for n in (1, 2))
    race("Two threads", name, two, {"one thread": one}, target=1.8, threads=2)


@pytest.mark.large
@pytest.mark.parametrize("step", ["fit", "score"])
def test_large_sample(race, step):
    X = np.random.default_rng(0).standard_normal((750_000, 10), np.float32)
    forest = ours(max_samples=65_536).fit(X)
    if step == "fit":
        peers = {name: partial(make().fit, X) for name, make in forests(65_536).items()}
        race("Trees of 65,536 rows", "fit", partial(forest.fit, X), peers, target=2)
    else:
        peers = {name: partial(score, X[:ROWS]) for name, score in scorers(X, 65_536).items()}
        score = partial(forest.anomaly_score, X[:ROWS])
        race("Trees of 65,536 rows", "score", score, peers, target=2)
