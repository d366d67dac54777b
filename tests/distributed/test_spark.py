"""Spark frames on real local PySpark."""

from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import isogrove as ig
from isogrove import distributed

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 3)), columns=["a", "b", "c"])


def test_every_detector_equals_its_single_machine_self(spark, any_detector):
    expected = any_detector.fit(TABLE).anomaly_score(TABLE)
    data = spark.createDataFrame(TABLE)
    scored = distributed.score(distributed.fit(any_detector, data), data).toArrow()
    np.testing.assert_allclose(scored["anomaly_score"], expected, rtol=1e-9)


def test_a_mixed_frame_keeps_its_columns_and_gains_two(spark, payments):
    data = spark.createDataFrame(payments)
    local = ig.IsolationForest(random_state=0).fit(payments)
    for forest in (local, distributed.fit(ig.IsolationForest(random_state=0), data)):
        scored = distributed.score(forest, data).toArrow()
        assert scored.column_names == [*payments.columns, "anomaly_score", "is_anomaly"]
        assert scored.select(range(5)).equals(data.toArrow())
        assert np.array_equal(scored["anomaly_score"], local.anomaly_score(payments))
        assert np.array_equal(scored["is_anomaly"], local.is_anomaly(payments))


def test_other_columns_of_any_type_pass_through(spark):
    data = spark.range(0, 50, 1, 3).selectExpr(
        "id",
        "cast(id / 7 as decimal(9, 2)) as price",
        "if(id > 40, null, cast(id % 5 as int)) as count",
        "array(id) as list",
        "named_struct('x', id) as record",
        "map('k', id) as pairs",
    )
    forest = distributed.fit(ig.IsolationForest(), data, columns=["count", "price"])
    scored = distributed.score(forest, data)
    assert scored.drop("anomaly_score", "is_anomaly").collect() == data.collect()
    expected = forest.anomaly_score(data.toPandas()[["count", "price"]].astype(float))
    assert np.array_equal(scored.toArrow()["anomaly_score"], expected)


def test_the_sample_is_uniform_over_skewed_and_empty_partitions(spark):
    data = spark.range(0, 90_000, 1, 1).union(spark.range(90_000, 200_000, 1, 11))
    data = data.where("id < 100000")
    ids = distributed.sample(data, 5000, random_state=0)["id"].to_numpy()
    assert len(set(ids)) == len(ids) == 5000
    assert stats.kstest(ids / 100_000, "uniform").pvalue > 0.01
    assert np.array_equal(ids, distributed.sample(data, 5000, random_state=0)["id"])
    forest = ig.IsolationForest().fit(ids[:, None])
    assert distributed.score(forest, data).count() == 100_000


def test_scoring_runs_nothing_until_it_is_asked(spark):
    data = spark.range(3).selectExpr("id + cast(raise_error('it ran') as double) as x")
    scored = distributed.score(ig.GaussianDetector().fit(TABLE[["a"]].to_numpy()), data)
    with pytest.raises(Exception, match="it ran"):
        scored.collect()


def test_mistakes_are_refused_at_the_call(spark):
    data, detector = spark.createDataFrame(TABLE), ig.GaussianDetector().fit(TABLE)
    with pytest.raises(ValueError, match="already has a column 'anomaly_score'"):
        distributed.score(detector, distributed.score(detector, data))
    with pytest.raises(ValueError, match="several columns named 'a'"):
        distributed.score(detector, data.select("a", "a", "b", "c"))
    with pytest.raises(ValueError, match="no rows"):
        distributed.fit(detector, data.limit(0))


@pytest.mark.parametrize(("zone", "hours"), [("+08", 8), ("Z", 0), ("GMT-3", -3), ("+0530", 5.5)])
def test_a_session_zone_that_is_an_offset(spark, zone, hours):
    seconds = np.random.default_rng(0).integers(0, 10**7, 60)
    clock = timezone(timedelta(hours=hours))
    local = pd.DataFrame({"time": pd.to_datetime(seconds, unit="s", utc=True).tz_convert(clock)})
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        data = spark.createDataFrame(pd.DataFrame({"s": seconds}))
        data = data.selectExpr("timestamp_seconds(s) as time")
        forest = distributed.fit(ig.IsolationForest(random_state=0), data)
        scores = distributed.score(forest, data).select("anomaly_score").toArrow()[0]
    finally:
        spark.conf.set("spark.sql.session.timeZone", before)
    assert np.array_equal(
        scores, ig.IsolationForest(random_state=0).fit(local).anomaly_score(local)
    )


@pytest.mark.filterwarnings("ignore::isogrove.table.BadCellsWarning")
def test_declared_columns_and_bad_cells_reach_the_tasks(spark, untidy):
    table, forest = untidy
    expected = forest.fit(table).anomaly_score(table)
    data = spark.createDataFrame(table)
    scored = distributed.score(distributed.fit(forest, data), data).toArrow()
    assert np.array_equal(scored["anomaly_score"], expected)
