"""Many series on a cluster get the results that they get on one machine."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isogrove as ig
from isogrove import distributed

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

HOSTS = pd.DataFrame(
    {
        "when": pd.date_range("2024", periods=200, freq="h").repeat(5),
        "host": [*"abcde"] * 200,
        "load": np.random.default_rng(0).normal(size=1000) + 20 * (np.arange(1000) == 803),
    }
)


@pytest.mark.parametrize("columns", [["when", "host", "load"], ["host", "load"]])
def test_dask_keeps_the_frames_rows_and_index(columns):
    table = HOSTS[columns].set_axis(np.arange(1000) // 7)
    local, data = ig.SeriesDetector(by="host").fit(table), dd.from_pandas(table, npartitions=3)
    detector = distributed.fit(ig.SeriesDetector(by="host"), data)
    scores = distributed.score(detector, data).compute()
    assert scores.index.equals(table.index)
    assert_allclose(scores, local.anomaly_score(table))
    for name in ("host", "start", "reason"):
        assert_array_equal(distributed.episodes(detector, data)[name], local.episodes(table)[name])
    with pytest.raises(ig.InputError, match="by="):
        distributed.fit(ig.SeriesDetector(), data)


def test_spark_adds_scores_and_flags(spark):
    local, data = ig.SeriesDetector(by="host").fit(HOSTS), spark.createDataFrame(HOSTS)
    detector = distributed.fit(ig.SeriesDetector(by="host"), data)
    scored = distributed.score(detector, data).orderBy("when", "host").toArrow()
    assert_allclose(scored["anomaly_score"], local.anomaly_score(HOSTS))
    assert_array_equal(scored["is_anomaly"], local.is_anomaly(HOSTS))
    assert_array_equal(distributed.episodes(detector, data)["host"], local.episodes(HOSTS)["host"])
