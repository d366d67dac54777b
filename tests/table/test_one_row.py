"""A dict of single values gets the bits, errors and warnings of the same row as a table."""

import datetime
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import isogrove as ig
from isogrove.cells import Hints
from isogrove.table.inputs import Hinted

CELLS = [
    *(None, True, False, 0, 1, 7, 1.0, -999, 2.5, np.nan, np.inf, 10**20, Decimal("2.5")),
    *(np.float32(0.1), np.float64(3), np.int64(7), np.uint8(1), np.bool_(True), np.str_("Oslo")),
    *("Oslo", " oslo ", "Atlantis", "", "NA", "007", "12.5", "1,250", "5%", "yes", "2024-03-04"),
    *(datetime.datetime(2024, 3, 3, 3), datetime.date(1990, 1, 1), datetime.timedelta(hours=1)),
    *(pd.Timestamp("2024-02-01 10:00", tz="Asia/Tokyo"), pd.NaT, [1, 2], 1j, b"Oslo"),
]


def payments(n=400):
    rng = np.random.default_rng(0)
    days = rng.choice(pd.bdate_range("2024-01-01", periods=200), n)
    return pd.DataFrame(
        {
            "amount": rng.lognormal(size=n),
            "city": rng.choice(["Oslo", "Lima", None], n),
            "code": rng.choice(["007", "001", "X"], n),
            "online": rng.random(n) < 0.3,
            "at": days + pd.to_timedelta(rng.integers(9 * 3600, 17 * 3600, n), "s"),
        }
    )


def outcome(detector, X):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = detector.anomaly_score(X).tolist()
        except (ValueError, TypeError) as error:
            result = repr(error)
    return result, [str(warning.message) for warning in caught]


class Mapping(dict):
    """Not a plain dict, so it is read as a table."""


@pytest.mark.parametrize(
    ("method", "bad_cells", "missing"),
    [(ig.AutoDetector, "raise", ()), (ig.IsolationForest, "missing", ("-999",))],
)
def test_any_cell_in_any_column_is_read_as_in_a_table(method, bad_cells, missing):
    frame = payments()
    detector = method(random_state=0, bad_cells=bad_cells)
    detector.fit(Hinted(frame, Hints(missing=missing)))
    usual = frame.iloc[0].to_dict()
    rows = [usual | {name: cell} for name in [*frame, "other"] for cell in CELLS]
    rows += [{"amount": 1}, dict(reversed(usual.items())), usual | {1: 0, "1": 0}, {}]
    expected = [outcome(detector, Mapping(row)) for row in rows]
    assert {type(result) for result, _ in expected} == {list, str}
    for _ in range(2):  # the second time, some answers have been kept
        assert [outcome(detector, row) for row in rows] == expected


@pytest.mark.parametrize("method", [ig.AutoDetector, ig.IsolationForest])
def test_rows_one_by_one_score_as_their_frame(method):
    frame = payments().astype({"amount": np.float32})
    detector = method(random_state=0).fit(frame)
    found = [detector.anomaly_score(row)[0] for row in frame[:50].to_dict("records")]
    assert found == detector.anomaly_score(frame)[:50].tolist()


def test_unseen_text_is_not_kept():
    frame = payments()
    detector, row = ig.IsolationForest(random_state=0).fit(frame), frame.iloc[0].to_dict()
    detector.anomaly_score(row | {"city": "Atlantis"})
    assert b"Atlantis" not in pickle.dumps(detector)
