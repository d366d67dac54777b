import ipaddress
import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

CLUSTERS = runpy.run_path(Path(__file__).with_name("clusters.py"))


def assert_loopback_only():
    me = psutil.Process()
    listening = [
        ipaddress.ip_address(connection.laddr.ip.removeprefix("::ffff:"))
        for process in [me, *me.children(recursive=True)]
        if process.status() != psutil.STATUS_ZOMBIE
        for connection in process.net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    ]
    assert listening
    assert all(address.is_loopback for address in listening), listening


@pytest.fixture(scope="module")
def client():
    with CLUSTERS["dask_cluster"]() as started:
        assert_loopback_only()
        yield started


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    options = {
        "spark.sql.execution.arrow.maxRecordsPerBatch": "500",
        "spark.sql.execution.arrow.pyspark.enabled": "true",  # pandas' NaN becomes null
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # starts sooner
    }
    with CLUSTERS["spark_session"](tmp_path_factory.mktemp("spark"), options) as session:
        assert_loopback_only()
        yield session


@pytest.fixture(
    params=[
        "IsolationForest",
        "GaussianDetector",
        "PCADetector",
        "MCDDetector",
        "OneClassSVMDetector",
        "AutoencoderDetector",
        "NeighborsDetector",
        "AutoDetector",
    ]
)
def any_detector(request):
    import isogrove

    detector = getattr(isogrove, request.param)()
    quick = {"random_state": 0, "epochs": 2}
    return detector.set_params(**{k: v for k, v in quick.items() if k in detector.get_params()})


@pytest.fixture
def payments():
    """A simulated mixed table, with a category and a gap that only its last rows have."""
    rng, n = np.random.default_rng(0), 1500
    days, hours = rng.integers(0, 100, n), rng.integers(8, 18, n)
    table = pd.DataFrame(
        {
            "amount.usd": rng.lognormal(3, 1, n),
            "items": rng.integers(1, 9, n),
            "shop `name`": rng.choice(["web", "till", "phone"], n),
            "abroad": rng.random(n) < 0.1,
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(days * 24 + hours, "h"),
        }
    )
    table.loc[n - 5 :, "shop `name`"] = "post"
    table.loc[n - 3, ["amount.usd", "shop `name`"]] = None
    return table


@pytest.fixture
def untidy(payments):
    """A table with a bad cell, and a forest that is told how to read it."""
    import isogrove

    table = payments[["items", "abroad"]].assign(age=[str(20 + i * 7 % 50) for i in range(1500)])
    table.loc[700, "age"] = "n/k"
    columns = {"items": "category", "abroad": "ignore", "age": "number"}
    return table, isogrove.IsolationForest(random_state=0, columns=columns, bad_cells="missing")
