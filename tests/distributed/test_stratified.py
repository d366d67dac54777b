"""A sample that leaves each group enough rows."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import isogrove as ig
from isogrove import distributed

# Simulated: one customer has most of the rows, and 200 others have 8 each.
WHO = np.random.default_rng(0).permutation(np.r_[np.arange(1600) % 200, np.full(4000, 200)])
TABLE = pd.DataFrame(
    {"customer": WHO, "amount": 50 * 1.02**WHO * np.random.default_rng(1).lognormal(0, 0.05, 5600)}
)


def fitted(data, by):
    detector = distributed.fit(ig.GaussianDetector(by=by), data, sample_size=200)
    counts = np.sort(detector.schema_.groups.counts[:-1])
    assert counts[:-1].tolist() == [8] * 200
    assert 100 < counts[-1] < 400
    assert detector.is_anomaly([[0, 700], [133, 700]]).tolist() == [True, False]
    return detector


def test_dask():
    frame, array = dd.from_pandas(TABLE, 10), da.from_array(TABLE.to_numpy(), (600, 1))
    for data, by in ((frame, "customer"), (array, 0)):
        detector = fitted(data, by)
        scores = distributed.score(detector, data).compute()
        assert np.array_equal(scores, detector.anomaly_score(TABLE.to_numpy()))


@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas")
def test_spark(spark):
    data = spark.createDataFrame(pa.table(TABLE))
    detector = fitted(data, "customer")
    scores = distributed.score(detector, data).toArrow()["anomaly_score"]
    assert np.array_equal(scores, detector.anomaly_score(TABLE))
