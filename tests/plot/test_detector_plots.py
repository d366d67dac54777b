"""The pictures of fitted detectors and of tables."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import isogrove as ig
from isogrove import plot

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:matplotlib|pyparsing")

X = np.random.default_rng(0).normal(size=(400, 2))
X[7] = 0.5, 6
NAMES = [r"$\frac{ in $", "cost_$ per $^"]  # mathtext would fail on both
COLUMNS = dict(zip(NAMES, X.T, strict=True)) | {"kind": ["a", "b"] * 200}
FRAMES = [pd.DataFrame(COLUMNS), pl.DataFrame(COLUMNS), pa.table(COLUMNS)]


@pytest.fixture(scope="module")
def forest():
    return ig.IsolationForest(random_state=0).fit(X)


@pytest.mark.parametrize("frame", FRAMES, ids=type)
def test_an_explanation_names_the_columns_in_order_of_blame(ax, frame):
    detector = ig.GaussianDetector().fit(frame)
    shuffled = FRAMES[0].iloc[:, ::-1]
    assert plot.explanation(detector, shuffled, top=2, ax=ax) is ax
    assert ax.get_title().startswith("Row 7:")
    assert ax.get_yticklabels()[0].get_text() == f"{NAMES[1]} = 6"
    widths = [bar.get_width() for bar in ax.patches]
    assert widths == pytest.approx(np.sort(detector.explain(frame)[7])[:0:-1])


@pytest.mark.parametrize("wrap", [np.array, list, sparse.csr_array])
def test_an_explanation_of_unnamed_columns(ax, forest, wrap):
    plot.explanation(forest, wrap([[0.25, 12345.0]]), ax=ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x1 = 12,345", "x0 = 0.25"]


def test_loss_draws_the_history(ax):
    network = ig.AutoencoderDetector(epochs=3, random_state=0).fit(X)
    drawn = [list(line.get_ydata()) for line in plot.loss(network, ax=ax).lines]
    assert drawn == [network.history_["loss"], network.history_["val_loss"]]


def test_loss_without_validation(ax):
    assert len(plot.loss({"loss": [900, 2], "val_loss": []}, ax=ax).lines) == 1


@pytest.mark.parametrize("table", [X, *FRAMES], ids=type)
def test_the_maps_contour_lies_on_the_threshold(ax, table):
    detector = ig.GaussianDetector().fit(table)
    plot.score_map(detector, table, ax=ax)
    _, contour, _, flagged = ax.collections
    ring = contour.get_paths()[0].vertices
    if table is not X:
        usual = COLUMNS["kind"][detector.anomaly_score(table).argmin()]
        ring = pd.DataFrame(ring, columns=NAMES).assign(kind=usual)
        assert [ax.get_xlabel(), ax.get_ylabel()] == NAMES
    np.testing.assert_allclose(detector.anomaly_score(ring), detector.threshold_, rtol=1e-3)
    assert np.array_equal(flagged.get_offsets(), X[detector.is_anomaly(table)])


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array, np.ndarray.tolist])
def test_the_map_takes_columns_in_either_order(ax, forest, wrap):
    plot.score_map(forest, wrap(X), (1, 0), resolution=20, ax=ax)
    assert [6, 0.5] in ax.collections[-1].get_offsets().tolist()


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_mds_is_torgersons_scaling(ax, wrap):
    table = np.random.default_rng(1).normal(size=(60, 5)) * [5, 3, 1, 1, 1]
    centre = np.eye(60) - 1 / 60
    values, vectors = np.linalg.eigh(-centre @ squareform(pdist(table)) ** 2 @ centre / 2)
    drawn = plot.mds(wrap(table), standardize=False, ax=ax).collections[0].get_offsets()
    np.testing.assert_allclose(pdist(drawn), pdist(vectors[:, -2:] * np.sqrt(values[-2:])))


def test_mds_of_a_long_table_keeps_the_anomalies(ax):
    table = np.random.default_rng(1).normal(size=(50_000, 3)) * [1e-9, 1, 0] + [0, 1.7e9, 0]
    table[::1000, 0], table[1, 1] = 1e-7, np.nan
    normal, marked = plot.mds(table, np.arange(50_000) % 1000 == 0, ax=ax).collections
    assert len(marked.get_offsets()) == 50
    assert len(normal.get_offsets()) <= 5000
    assert np.hypot(*marked.get_offsets().T).min() > np.hypot(*normal.get_offsets().T).max()


@pytest.mark.parametrize("table", [np.ones((5, 3)), X[:5, :1], FRAMES[0][:5]], ids=type)
def test_mds_of_small_and_flat_tables(ax, table):
    shaded = plot.mds(table, scores=[4, 3, 2, 1, 0], ax=ax).collections[0]
    assert np.isfinite(shaded.get_offsets()).all()
    assert shaded.get_array().tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("tree", range(4))
@pytest.mark.parametrize("named", [False, True])
def test_the_cuts_enclose_the_rows_leaf(ax, tree, named):
    table = pd.DataFrame(X, columns=NAMES) if named else X
    forest = ig.IsolationForest(leaf_adjustment=False, range_guard=False, random_state=0)
    forest.fit(table)
    plot.isolation_cuts(forest, table.iloc[:, ::-1] if named else X, 7, tree=tree, ax=ax)
    assert len(ax.lines) == forest.path_length(table, per_tree=True)[7, tree]
    points, box = X[:, ::-1] if named else X, ax.patches[0].get_bbox()
    assert box.contains(*points[7])
    inside = sum(box.contains(*point) for point in points[forest.estimators_samples_[tree]])
    assert f"with {inside} of 256" in ax.get_title()


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame])
def test_the_cuts_of_a_wide_table_are_drawn_where_they_fall(ax, wrap):
    table = np.zeros((400, 6))
    table[:, [2, 5]] = X
    forest = ig.IsolationForest(random_state=0).fit(wrap(table))
    plot.isolation_cuts(forest, wrap(table), 0, ax=ax)
    assert [ax.get_xlabel()[-1], ax.get_ylabel()[-1]] == ["2", "5"]
    assert f": {len(ax.lines)} cuts" in ax.get_title()


def test_one_huge_score_leaves_mds_its_colours(ax):
    shaded = plot.mds(X, scores=np.append(1e9, np.linspace(0, 1, 399)), ax=ax).collections[0]
    assert shaded.norm(1) > 0.3


def test_path_lengths_end_at_the_forests_mean(ax, forest):
    ends = [line.get_ydata()[-1] for line in plot.path_lengths(forest, X, ax=ax).lines]
    lengths = forest.path_length(X)
    assert ends == pytest.approx([lengths.min(), lengths.max()], rel=1e-5)


def test_subsample_marks_the_trees_rows(ax, forest):
    before, after = plot.subsample(forest, X, tree=3, ax=ax).collections
    assert np.array_equal(before.get_offsets(), X)
    assert np.array_equal(after.get_offsets(), X[forest.estimators_samples_[3]])


@pytest.mark.parametrize(
    ("draw", "options", "message"),
    [
        (plot.explanation, {"X": X, "row": 400}, "row must"),
        (plot.score_map, {"X": X, "columns": (0, 0)}, "two different numeric"),
        (plot.score_map, {"X": FRAMES[0], "columns": ("kind", 0)}, "two different numeric"),
        (plot.score_map, {"X": FRAMES[0], "columns": ("knid", 0)}, "'knid'"),
        (plot.subsample, {"X": X[:10]}, "pass the training table"),
        (plot.path_lengths, {"X": X, "rows": range(11)}, "number of rows"),
        (plot.isolation_cuts, {"X": X * np.nan}, "missing a value"),
        (plot.loss, {}, "AutoencoderDetector"),
    ],
)
def test_bad_input_is_refused(ax, forest, draw, options, message):
    with pytest.raises(ValueError, match=message):
        draw(forest, **options, ax=ax)


def test_numbers_written_as_text_are_an_axis(ax):
    frame = pd.DataFrame({"kind": "a", "cost": [f"${v:.3f}5" for v in X[:, 0] + 9], "v": X[:, 1]})
    plot.score_map(ig.GaussianDetector().fit(frame), frame, resolution=5, ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("cost", "v")
    assert np.mean(ax.get_xlim()) == pytest.approx(9, abs=1)
