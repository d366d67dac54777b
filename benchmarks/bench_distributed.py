"""Dask and Spark on two cores and simulated float32 rows, beside peers and the bare kernel.

In the "overhead" groups the peer is the same work without the step being measured, so a ratio of
0.8 means that the step adds a quarter.
"""

import runpy
import tracemalloc
from pathlib import Path

import coniferest.isoforest
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import wait
from sklearn.ensemble import IsolationForest

import isogrove as ig
from isogrove import distributed

CLUSTERS = runpy.run_path(Path(__file__).parents[1] / "tests" / "distributed" / "clusters.py")
ROWS, WIDTH, PARTITION, SAMPLE = 50_000_000, 10, 1_000_000, 100_000
NAMES = [f"x{j}" for j in range(WIDTH)]
SIZES = [100, 500_000, pytest.param(10_000_000, marks=pytest.mark.large)]


def uniform(rows):
    return np.random.default_rng(0).random((rows, WIDTH), dtype=np.float32)


def new_peers():
    return {
        "scikit-learn": IsolationForest(random_state=0),
        "coniferest": coniferest.isoforest.IsolationForest(random_seed=0, n_jobs=1),
    }


@pytest.fixture(scope="module")
def forest():
    return ig.IsolationForest(random_state=0, n_jobs=2).fit(uniform(10_000))


@pytest.fixture(scope="module")
def client(forest):
    with CLUSTERS["dask_cluster"]() as started:
        for model in [forest, *new_peers().values()]:  # the workers' imports
            started.run(lambda model: type(model).__name__, model)
        distributed.score(forest, held_by_workers(1000, "frame")).compute()
        yield started


def held_by_workers(rows, kind):
    chunks = (min(PARTITION, rows // 2), WIDTH)
    data = da.random.default_rng(0).random((rows, WIDTH), dtype=np.float32, chunks=chunks)
    data = (dd.from_dask_array(data, columns=NAMES) if kind == "frame" else data).persist()
    wait(data)
    return data


def scored_by(peer, data):
    """The peer's model is on the workers beforehand, which is the quickest way to run it."""
    model = dask.delayed(peer.fit(uniform(10_000))).persist()
    rows = data if isinstance(data, da.Array) else data.values
    return lambda: rows.map_blocks(
        lambda X, model: model.score_samples(np.ascontiguousarray(X)),
        model,
        drop_axis=1,
        meta=np.empty(0),
    )


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("kind", ["array", "frame"])
def test_dask_score(race, client, forest, kind, rows):
    data = held_by_workers(rows, kind)
    lazy = {name: scored_by(peer, data) for name, peer in new_peers().items()}
    race(
        "Dask score",
        f"{rows:,} {kind}",
        lambda: distributed.score(forest, data).compute(),
        {name: lambda scores=scores: scores().compute() for name, scores in lazy.items()},
        target=2,
        threads=2,
    )


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("kind", ["array", "frame", "parquet"])
def test_dask_fit(race, client, kind, rows, tmp_path):
    data = held_by_workers(rows, "array" if kind == "array" else "frame")
    if kind == "parquet":
        data.to_parquet(tmp_path)
        data = dd.read_parquet(tmp_path)

    def drawn():
        if rows <= SAMPLE:
            return np.asarray(data.compute())
        if kind == "array":
            return data[np.sort(np.random.default_rng(0).choice(rows, SAMPLE, False))].compute()
        return data.sample(frac=SAMPLE / len(data)).compute().to_numpy()

    def with_threshold(peer):
        """Like ours, the peer finds the score that 1% of rows pass."""
        sample = np.ascontiguousarray(drawn())
        return np.quantile(peer.fit(sample).score_samples(sample[:20_000]), 0.01)

    race(
        "Dask fit",
        f"{rows:,} {kind}",
        lambda: distributed.fit(ig.IsolationForest(random_state=0), data),
        {name: lambda peer=peer: with_threshold(peer) for name, peer in new_peers().items()},
        target=2,
        threads=2,
    )


@pytest.mark.large
@pytest.mark.parametrize("rows", SIZES)
def test_dask_memory(client, forest, capsys, rows):
    """The most that a process allocates beyond the table, through Python and NumPy."""
    data = held_by_workers(rows, "array")
    theirs = scored_by(IsolationForest(random_state=0), data)
    calls = {
        "fit": lambda: distributed.fit(ig.IsolationForest(random_state=0), data),
        "score": lambda: distributed.score(forest, data).max().compute(),
        "scikit-learn's score": lambda: theirs().max().compute(),
    }
    for name, call in calls.items():
        tracemalloc.start(), client.run(lambda: tracemalloc.start())
        call()
        here = tracemalloc.get_traced_memory()[1]
        there = max(client.run(lambda: tracemalloc.get_traced_memory()[1]).values())
        tracemalloc.stop(), client.run(lambda: tracemalloc.stop())
        with capsys.disabled():
            print(f"\n{rows:,} rows, {name}: client {here / 1e6:.1f}, worker {there / 1e6:.1f} MB")


@pytest.mark.large
@pytest.mark.parametrize("kind", ["array", "frame"])
def test_dask_overhead(race, client, forest, kind):
    data, local = held_by_workers(ROWS, kind), uniform(ROWS)
    race(
        "Dask overhead",
        f"score {ROWS:,} {kind}",
        lambda: distributed.score(forest, data).max().compute(),
        {"bare kernel": lambda: forest.anomaly_score(local).max()},
        threads=2,
    )


@pytest.mark.large
def test_spark_overhead(race, forest, tmp_path):
    def table(rows):
        columns = (f"cast(rand({j}) as float) as {name}" for j, name in enumerate(NAMES))
        return spark.range(0, rows, 1, 10).selectExpr(*columns)

    def highest(frame, column):
        return frame.agg({column: "max"}).collect()

    with CLUSTERS["spark_session"](tmp_path) as spark:
        highest(distributed.score(forest, table(PARTITION)), "anomaly_score")  # warms the JVM
        data = table(ROWS)
        idle = data.mapInArrow(lambda batches: batches, data.schema)
        race(
            "Spark overhead",
            f"score {ROWS:,}",
            lambda: highest(distributed.score(forest, data), "anomaly_score"),
            {"idle mapInArrow": lambda: highest(idle, "x0")},
            threads=2,
        )
