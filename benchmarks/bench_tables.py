"""Frames against arrays and peers: the speed of encoding and of reasons."""

import tracemalloc
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

import isogrove as ig

LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}
TEXT_LIBRARIES = LIBRARIES | {
    "pandas object": lambda frame: frame.astype(object),
    "pandas category": lambda frame: frame.astype("category"),
}


@lru_cache(maxsize=1)
def numeric_frame(n_rows, width, mixed):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, width))).add_prefix("c")
    if mixed:
        frame = frame.assign(**{name: rng.poisson(9, n_rows) for name in frame.columns[::2]})
    return frame


def text_frame(n_rows):
    rng = np.random.default_rng(0)
    columns = {}
    for size in (2, 3, 5, 10, 20, 50, 100, 300, 1000, 10_000):
        labels = np.array([f"category {k}" for k in range(min(size, n_rows // 20))], dtype=object)
        columns[f"text{size}"] = labels[(rng.random(n_rows) ** 2 * len(labels)).astype(int)]
    return pd.DataFrame(columns)


def encoded_forest(encoder, seed=0):
    text = make_column_selector(dtype_exclude="number")
    columns = make_column_transformer(
        (encoder, text), remainder=SimpleImputer(strategy="median"), sparse_threshold=0
    )
    return make_pipeline(columns, ensemble.IsolationForest(random_state=seed))


def isotree_forest(seed=0):
    isotree = pytest.importorskip("isotree")
    return isotree.IsolationForest(
        ntrees=100, sample_size=256, ndim=1, nthreads=1, random_seed=seed
    )


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("kind", ["floats", "mixed"])
@pytest.mark.parametrize(
    ("n_rows", "width"),
    [
        *[(n, 10) for n in (100, 100_000)],
        *[(n, 200) for n in (100, 20_000)],
        pytest.param(10_000_000, 10, marks=pytest.mark.large),
    ],
)
def test_numeric_frame(race, library, kind, n_rows, width):
    frame_against_array(race, library, kind, numeric_frame(n_rows, width, kind == "mixed"))


@pytest.mark.parametrize("library", LIBRARIES)
def test_numeric_frame_with_nulls(race, library):
    source = numeric_frame(100_000, 10, True)
    holes = np.random.default_rng(1).random(source.shape) < 0.05
    frame_against_array(race, library, "nulls", source.mask(holes).convert_dtypes())


def frame_against_array(race, library, kind, source):
    frame, array = LIBRARIES[library](source), np.ascontiguousarray(source.astype(float))
    named, unnamed = (ig.IsolationForest(random_state=0, n_jobs=1).fit(X) for X in (frame, array))
    race(
        "A numeric frame",
        f"{library} {len(array)} x {array.shape[1]} {kind}",
        lambda: named.anomaly_score(frame),
        {"our array": lambda: unnamed.anomaly_score(array)},
        target=0.67,
    )


@pytest.fixture(scope="module")
def million():
    return text_frame(1_000_000)


@pytest.mark.large
@pytest.mark.parametrize("library", TEXT_LIBRARIES)
@pytest.mark.parametrize("step", ["fit", "anomaly_score"])
def test_million_rows_of_text(race, million, library, step):
    frame = TEXT_LIBRARIES[library](million)
    forest = ig.IsolationForest(random_state=0, n_jobs=1).fit(frame)
    race("1M x 10 text", f"{library} {step}", partial(getattr(forest, step), frame))


@pytest.mark.large
@pytest.mark.parametrize("copies", [1, 10])
def test_millions_of_rows_of_text(race, million, copies, capsys):
    forest = ig.IsolationForest(random_state=0, n_jobs=1).fit(million)
    score = partial(forest.anomaly_score, pd.concat([million] * copies, ignore_index=True))
    race("text", f"pandas score {copies}M x 10", score)
    tracemalloc.start()
    score()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with capsys.disabled():
        print(f"\n{copies}M rows: NumPy's peak is {peak / 1e6:.0f} MB")


@pytest.mark.parametrize("n_rows", [100, 100_000])
@pytest.mark.parametrize("step", ["fit", "score"])
def test_text_against_peers(race, n_rows, step):
    frame = text_frame(n_rows).join(numeric_frame(n_rows, 5, True))
    objects = frame.astype(dict.fromkeys(frame.columns[:10], object))
    ours, theirs = ig.IsolationForest(threshold=0.6, n_jobs=1), isotree_forest()
    ordinal = encoded_forest(OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1))
    calls = ours.fit, ordinal.fit, theirs.fit
    if step == "score":
        calls = (
            ours.fit(frame).anomaly_score,
            ordinal.fit(frame).score_samples,
            theirs.fit(objects).predict,
        )
    peers = {"scikit-learn": partial(calls[1], frame), "isotree": partial(calls[2], objects)}
    case = f"{step} {n_rows} x 15"
    race("A frame with text", case, partial(calls[0], frame), peers, target=2)


def test_sparse(race):
    X = sparse.random(50_000, 5000, density=0.002, format="csr", rng=np.random.default_rng(0))
    ours, theirs = ig.IsolationForest(n_jobs=1).fit(X), ensemble.IsolationForest().fit(X)
    peers = {"scikit-learn": lambda: theirs.score_samples(X)}
    race("A sparse matrix", "score 50000 x 5000", lambda: ours.anomaly_score(X), peers, target=2)


@pytest.mark.parametrize("n_rows", [100, 100_000])
def test_reasons(race, n_rows):
    frame = numeric_frame(n_rows, 8, True).join(text_frame(n_rows).iloc[:, 2:4])
    forest = ig.IsolationForest(random_state=0, n_jobs=1).fit(frame)
    peers = {"our scoring": partial(forest.anomaly_score, frame)}
    race("A reason for every row", f"{n_rows} x 10", partial(forest.reasons, frame), peers)
