"""What does not need a cluster: the sample, laziness, thread limits and errors."""

import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from threadpoolctl import threadpool_info, threadpool_limits

import isogrove as ig
from isogrove import distributed

X = np.random.default_rng(0).normal(size=(600, 3))
ARRAY = da.from_array(X, (200, 3))
FRAME = dd.from_pandas(pd.DataFrame(X, columns=["a", "b", "c"]), npartitions=3)


def test_every_row_has_the_same_chance_however_skewed_the_partitions():
    ids = da.from_array(np.arange(200)[:, None], ((0, 1, 180, 0, 2, 17, 0), 1))
    with dask.config.set(scheduler="synchronous"):
        drawn = np.hstack([distributed.sample(ids, 30, random_state=seed) for seed in range(200)])
    assert drawn.shape == (30, 200)
    assert (np.diff(drawn, axis=0) > 0).all()
    assert stats.chisquare(np.bincount(drawn.ravel(), minlength=200)).pvalue > 0.01


def test_equal_partitions_do_not_give_the_same_places():
    places = da.from_array(np.tile(np.arange(10_000), 4)[:, None], (10_000, 1))
    assert len(np.unique(distributed.sample(places, 200, random_state=0))) > 190


def test_the_seed_decides_the_sample():
    expected = distributed.sample(ARRAY, 50, random_state=1)
    assert np.array_equal(distributed.sample(FRAME, 50, random_state=1), expected)
    assert not np.array_equal(distributed.sample(ARRAY, 50, random_state=2), expected)


def test_a_row_number_in_a_sample_does_not_make_later_rows_strange():
    table = pd.DataFrame({"n": range(20_000), "x": np.random.default_rng(0).normal(size=20_000)})
    forest = ig.IsolationForest(random_state=0)
    distributed.fit(forest, dd.from_pandas(table, 3), sample_size=2000)
    for later in (table.assign(n=table["n"] + 20_000), table[["x"]]):
        flags = distributed.score(forest, dd.from_pandas(later, 3)).compute() > forest.threshold_
        assert 0.003 < flags.mean() < 0.03


def test_a_table_far_beyond_memory_is_never_collected():
    eight_terabytes = da.broadcast_to(da.ones((1, 1)), (10**12, 1), chunks=(10**11, 1))
    assert distributed.sample(eight_terabytes, 1000).shape == (1000, 1)


def test_the_false_alarm_rate_holds_on_a_sorted_table():
    table = np.random.default_rng(0).normal(size=(400_000, 2))
    data = da.from_array(table[table[:, 0].argsort()], ((10, 390_000, 9990), 2))
    forest = distributed.fit(ig.IsolationForest(random_state=0), data)
    flagged = distributed.score(forest, data) > forest.threshold_
    assert flagged.mean().compute() == pytest.approx(0.01, rel=0.25)


def test_a_small_rate_gets_a_larger_sample():
    class Counting(ig.GaussianDetector):
        def fit(self, X):
            return len(X)

    data = da.zeros((10**6, 1), chunks=(10**5, 1))
    assert distributed.fit(Counting(), data) == 100_000
    assert distributed.fit(Counting(false_alarm_rate=0.0005), data) == 400_000


def test_scoring_is_lazy_and_keeps_the_detector_as_it_was():
    loaded = []
    data = ARRAY.map_blocks(lambda block: loaded.append(1) or block, meta=X[:0])
    forest = ig.IsolationForest(random_state=0, n_jobs=2).fit(X)
    first, expected = distributed.score(forest, data), forest.anomaly_score(X)
    second = distributed.score(forest.fit(X + 1), data)
    assert not loaded
    assert np.array_equal(dask.compute(first, second), [expected, forest.anomaly_score(X)])
    assert forest.n_jobs == 2


class Watched(ig.IsolationForest):
    """Scores each row by its task's ``n_jobs``, or by 0 if the host's thread pools have changed."""

    def anomaly_score(self, X):
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return np.full(len(X), self.n_jobs * (blas == {2}), dtype=float)


def test_each_task_keeps_to_one_thread_and_leaves_blas_alone():
    with threadpool_limits(2, "blas"):
        forest = Watched(n_jobs=2, threshold=0.6).fit(X)
        scores = distributed.score(forest, da.from_array(X, (300, 3))).compute(num_workers=2)
    assert set(scores) == {1}


def test_columns_are_chosen_by_position_or_in_training_order():
    forest = distributed.fit(ig.IsolationForest(), ARRAY, columns=[2, 0])
    expected = forest.anomaly_score(X[:, [2, 0]])
    assert np.array_equal(distributed.score(forest, ARRAY, columns=[2, 0]).compute(), expected)
    assert np.array_equal(distributed.score(forest, FRAME, columns=["c", "a"]).compute(), expected)


def test_masked_cells_stay_missing_in_the_sample():
    drawn = distributed.sample(da.ma.masked_greater(ARRAY, 1), 100, random_state=0)
    assert np.array_equal(drawn.mask, distributed.sample(ARRAY, 100, random_state=0) > 1)


def test_a_csv_file_gives_what_pandas_reads(payments, tmp_path):
    payments.to_csv(path := tmp_path / "payments.csv", index=False)
    local, data = pd.read_csv(path), dd.read_csv(path, blocksize=20_000)
    expected = ig.IsolationForest(random_state=0).fit(local).anomaly_score(local)
    forest = distributed.fit(ig.IsolationForest(random_state=0), data)
    assert np.array_equal(distributed.score(forest, data).compute(), expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d: distributed.fit(d, X), TypeError, "numpy's ndarray"),
        (lambda d: distributed.fit(FRAME, d), TypeError, "detector must"),
        (lambda d: distributed.fit(d, FRAME["a"]), ValueError, "to_frame"),
        (lambda d: distributed.fit(d, FRAME[FRAME["a"] > 99]), ValueError, "no rows"),
        (lambda d: distributed.fit(d, FRAME, sample_size=0), ValueError, "sample_size"),
        (lambda d: distributed.fit(d, FRAME, columns=["z"]), ValueError, "'z'"),
        (lambda d: distributed.score(d, FRAME[["a", "b"]]), ValueError, "lacks.*'c'"),
        (lambda d: distributed.score(d, ARRAY[:, :2]), ValueError, "2 columns.*on 3"),
        (lambda d: distributed.score(type(d)(), FRAME), ValueError, "not fitted"),
    ],
)
def test_mistakes_are_refused_at_the_call(call, error, message):
    with pytest.raises(error, match=message):
        call(ig.GaussianDetector().fit(FRAME.compute()))


def test_neither_library_is_imported_until_it_is_used():
    code = "import sys, isogrove.distributed; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"dask", "pyspark"} & set(loaded)


@pytest.mark.filterwarnings("ignore::isogrove.table.BadCellsWarning")
def test_declared_columns_and_bad_cells_reach_the_tasks(untidy):
    table, forest = untidy
    expected = forest.fit(table).anomaly_score(table)
    data = dd.from_pandas(table, 3)
    assert np.array_equal(
        distributed.score(distributed.fit(forest, data), data).compute(), expected
    )
    with pytest.raises(ValueError, match="n/k"):
        distributed.score(forest.set_params(bad_cells="raise"), data).compute()
