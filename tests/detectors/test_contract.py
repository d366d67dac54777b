"""What every tabular detector promises."""

import copy
import multiprocessing
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

import isogrove as ig
from isogrove import _core
from isogrove.storage.tree import read_tree, write_tree
from isogrove.table import BadCellsWarning

DETECTORS = [
    "IsolationForest",
    "GaussianDetector",
    "PCADetector",
    "MCDDetector",
    "OneClassSVMDetector",
    "AutoencoderDetector",
    "NeighborsDetector",
    "AutoDetector",
    "FeedbackDetector",
]


@pytest.fixture(params=DETECTORS)
def make(request):
    def build(**parameters):
        return getattr(ig, request.param)(**{"random_state": 0, **parameters})

    build.name = request.param
    return build


def normal(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


def correlated(n, d, seed=0):
    mixing = normal(max(d // 5, 1), d, 99)
    return normal(n, len(mixing), seed) @ mixing + 0.5 * normal(n, d, seed + 1000)


def orders(n, seed=0):
    rng = np.random.default_rng(seed)
    amount = rng.normal(100, 15, n)
    return pd.DataFrame(
        {
            "amount": amount,
            "tax": np.where(rng.random(n) < 0.2, np.nan, 0.2 * amount + rng.normal(0, 1, n)),
            "shop": rng.choice(["north", "south", "east", None], n, p=[0.4, 0.3, 0.2, 0.1]),
            "member": rng.random(n) < 0.4,
            "items": pd.array(rng.poisson(20, n), dtype="Int64"),
        }
    )


# scikit-learn


class IgnoringLabels(ig.FeedbackDetector):
    """The checks give an outlier detector any ``y``, and this one takes only three labels."""

    def fit(self, X, y=None):
        return super().fit(X)


@pytest.mark.filterwarnings("ignore")
def test_check_estimator(make):
    model = IgnoringLabels() if make.name == "FeedbackDetector" else make()
    results = check_estimator(model, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 30
    assert not failed


def test_signs_and_direction(make):
    model = make().fit(normal(500, 4))
    X = np.array([[0.0, 0, 0, 0], [7, -7, 7, -7]])
    scores = model.anomaly_score(X)
    assert scores.dtype == np.float64
    assert scores[0] < model.threshold_ < scores[1]
    assert_array_equal(model.score_samples(X), -scores)
    assert_allclose(model.decision_function(X), -scores - model.offset_)
    assert model.predict(X).tolist() == [1, -1]
    assert model.is_anomaly(X).tolist() == [False, True]


def test_pipeline_and_grid_search(make):
    X, y = normal(300, 4), np.arange(300) % 20 == 0
    X[y] = 6 * np.sign(X[y])
    search = GridSearchCV(
        make_pipeline(StandardScaler(), make()),
        {f"{make.name.lower()}__false_alarm_rate": [0.01, 0.05]},
        scoring=lambda model, X, y: roc_auc_score(y, -model.score_samples(X)),
        cv=2,
        error_score="raise",
    )
    assert search.fit(X, y).best_score_ > 0.8


def test_unfitted(make, tmp_path):
    for call in (make().anomaly_score, make().explain, make().calibrate):
        with pytest.raises(NotFittedError):
            call(normal(3, 2))
    with pytest.raises(NotFittedError):
        make().save(tmp_path / "model")


# Thresholds


@pytest.mark.parametrize(
    ("source", "n", "d", "fits"),
    [(normal, 1000, 2, 6), (correlated, 2000, 20, 3), (normal, 60, 4, 16), (correlated, 50, 80, 6)],
)
def test_about_one_percent_of_fresh_rows_is_flagged(make, source, n, d, fits):
    fresh = source(4000, d, 100)
    rates = [
        make(random_state=seed).fit(source(n, d, seed)).is_anomaly(fresh).mean()
        for seed in range(fits)
    ]
    low, high = (0.005, 0.016) if n >= 1000 else (0.0005, 0.03)
    assert low < np.mean(rates) < high


def test_another_rate_on_a_large_table(make):
    model = make(false_alarm_rate=0.05).fit(correlated(12_000, 5))
    assert 0.04 < model.is_anomaly(correlated(20_000, 5, 1)).mean() < 0.06


def test_contamination_and_fixed_threshold(make):
    X = normal(400, 3)
    model = make(contamination=0.1).fit(X)
    assert model.is_anomaly(X).sum() == 40
    assert model.flagged_rate_ == 0.1
    highest = make(contamination=0).fit(X)
    assert highest.threshold_ == highest.anomaly_score(X).max()
    fixed = make(threshold=0.6).fit(X)
    assert fixed.threshold_ == 0.6
    assert_array_equal(fixed.anomaly_score(X), model.anomaly_score(X))


def test_tied_scores_are_flagged_together_and_reported(make):
    X = np.repeat([0.0, 1.0], [80, 20])[:, None]
    with pytest.warns(UserWarning, match="tied scores"):
        model = make(contamination=0.1).fit(X)
    rare = (X[:, 0] == 1) & (make.name != "NeighborsDetector")  # whose distances are all 0
    assert model.flagged_rate_ == rare.mean()
    assert_array_equal(model.is_anomaly(X), rare)
    assert not make().fit(X).is_anomaly(X).any()


def test_p_values_hold_their_rate(make):
    model = make().fit(normal(300, 3))
    with pytest.raises(NotFittedError, match="calibrate"):
        model.p_values(normal(1, 3))
    p = model.calibrate(normal(4000, 3, 1)).p_values(normal(4000, 3, 2))
    assert_allclose([np.mean(p <= 0.05), np.mean(p <= 0.5)], [0.05, 0.5], rtol=0.25)
    assert model.p_values([[50, -50, 50]]) == 1 / 4001
    assert not hasattr(model.fit(normal(300, 3, 3)), "calibration_scores_")


@pytest.mark.parametrize(
    "bad",
    [
        {"false_alarm_rate": 0},
        {"false_alarm_rate": "low"},
        {"contamination": 0.7},
        {"threshold": np.nan},
        {"threshold": 1, "contamination": 0.1},
        {"random_state": -1},
        {"n_jobs": 0},
        {"bad_cells": "skip"},
        {"columns": "a"},
    ],
)
def test_a_bad_parameter_is_named_and_leaves_the_model_whole(make, bad):
    X = normal(100, 2)
    model = make(threshold=None).fit(X)
    before, parameters = model.anomaly_score(X), model.get_params()
    with pytest.raises(ValueError, match=next(iter(bad))):
        model.set_params(**bad).fit(normal(100, 3))
    assert_array_equal(model.set_params(**parameters).anomaly_score(X), before)


# Awkward tables


@pytest.mark.parametrize("value", [0.0, 0.1, 1.7e9])
def test_a_constant_column_is_watched(make, value):
    model = make().fit(np.column_stack([normal(500, 2), np.full(500, value)]))
    probes = [[0, 0, value], [0, 0, value + 1e6]]
    assert model.is_anomaly(probes).tolist() == [False, True]
    assert model.explain(probes)[1].argmax() == 2


def test_scores_keep_rising_beyond_the_training_range(make):
    X = normal(500, 1)
    model = make().fit(X)
    scores = model.anomaly_score([[X.max()], [1e3], [1e9]])
    assert scores[0] < scores[1] < scores[2]
    extreme = [[1e308], [-1e308]]
    assert model.is_anomaly(extreme).all()
    assert np.isfinite(model.anomaly_score(extreme)).all()
    assert np.isfinite(model.explain(extreme)).all()


@pytest.mark.parametrize("n", [1, 2, 100])
@pytest.mark.parametrize("row", [(0.0, 0.0), (0.1, 3e9)])
def test_identical_rows(make, row, n):
    model = make().fit(np.tile(row, (n, 1)))
    others = [row, (row[0] + 1e-6, row[1]), (row[0], row[1] - 1)]
    assert model.is_anomaly(others).tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-9, 0), (1, 1.7e9), (1e-200, 0), (1e200, 0), ([1e6, 1e-3], 0)]
)
def test_units_and_offsets_do_not_matter(make, unit, offset):
    X = np.vstack([normal(500, 2), [8, 8]])
    plain = make().fit(X).anomaly_score(X)
    moved = make().fit(X * unit + offset).anomaly_score(X * unit + offset)
    assert moved.argmax() == plain.argmax() == 500
    assert spearmanr(plain, moved).statistic > 0.99


def test_a_duplicated_column(make):
    model = make().fit(np.tile(normal(500, 1), 2))
    assert model.is_anomaly([[0.1, 0.1], [100, -100]]).tolist() == [False, True]


def test_more_columns_than_rows(make):
    X = normal(30, 200)
    model = make().fit(X)
    assert np.isfinite(model.anomaly_score(X)).all()
    assert model.is_anomaly(5 * normal(20, 200, 1)).all()


@pytest.mark.parametrize(("n", "d"), [(3, 1), (4, 3), (1, 600), (3, 600), (130, 129)])
def test_very_short_wide_and_narrow_tables(make, n, d):
    X, far = normal(n, d), 1e9 * normal(3, d, 1)
    model = make().fit(X)
    assert np.isfinite(model.threshold_)
    assert model.anomaly_score(far).min() > model.anomaly_score(X).max()
    assert np.isfinite(model.explain(far)).all()


def test_sparse_input_gives_the_dense_result_or_a_clear_error(make):
    X = np.maximum(normal(200, 4), 0)
    model = make().fit(X)
    if model.__sklearn_tags__().input_tags.sparse:
        assert_array_equal(model.anomaly_score(csr_array(X)), model.anomaly_score(X))
    else:
        for call in (model.anomaly_score, model.explain, make().fit):
            with pytest.raises(TypeError, match="sparse"):
                call(csr_array(X))


def test_an_empty_row_is_flagged(make):
    complete = correlated(600, 6)
    holed = np.where(np.random.default_rng(1).random(complete.shape) < 0.1, np.nan, complete)
    for X in (complete, holed):
        assert make().fit(X).is_anomaly(np.full((1, 6), np.nan)).all()


def test_common_gaps_are_not_alarms(make):
    X, fresh = correlated(2000, 5), correlated(3000, 5, 1)
    X[::3, 1] = fresh[:, 1] = np.nan
    model = make().fit(X)
    assert model.is_anomaly(fresh).mean() < 0.04
    fresh[:, 3] += 30
    assert model.is_anomaly(fresh).mean() > 0.95


def test_an_infinite_cell(make):
    X = normal(20_000, 4)
    model = make().fit(X[:300])
    X[17_003, 2] = -np.inf
    if make.name == "IsolationForest":
        assert model.is_anomaly(X)[17_003]
        return
    for call in (model.anomaly_score, model.explain, make().fit):
        with pytest.raises(ig.InputError, match=r"row 17003 of column 2: .*-inf.*bad_cells"):
            call(X)
    with pytest.raises(ig.InputError) as caught:
        make().fit(pd.DataFrame(X, columns=list("abcd")))
    assert (caught.value.row, caught.value.column) == (17_003, "c")
    some = X[16_800:17_100]
    holed = np.where(np.isinf(some), np.nan, some)
    with pytest.warns(BadCellsWarning) as warned:
        scores = make(bad_cells="missing").fit(some).anomaly_score(some)
    assert warned[0].message.counts == {"2": 1}
    assert_array_equal(scores, make().fit(holed).anomaly_score(holed))


# The same bits


@pytest.mark.parametrize("d", [1, 3, 37])
def test_a_score_does_not_depend_on_its_batch(make, d):
    X, fresh = correlated(800, d), 2 * correlated(2500, d, 1)
    X[::7, 0] = X[::5, -1] = fresh[::3, 0] = fresh[::4, -1] = np.nan
    fresh[5] = 1e40
    model = make(threshold=1).fit(X)
    for method in (model.anomaly_score, model.explain):
        whole = method(fresh)
        for part in (slice(0, 1), slice(5, 6), slice(7, 9), slice(1, 50), slice(13, None, 3)):
            assert_array_equal(method(fresh[part]), whole[part])
        assert_array_equal(method(np.tile(fresh[1], (1000, 1))), whole[[1] * 1000])


def test_layout_and_type_do_not_matter(make):
    X = np.round(20 * correlated(1000 if make.name == "AutoencoderDetector" else 5000, 5))
    expected = make().fit(X).anomaly_score(X)
    frozen = X.copy()
    frozen.flags.writeable = False
    forms = [frozen, np.asfortranarray(X), X.astype("f4"), X.astype("i2"), X.tolist()]
    for form in [*forms, pd.DataFrame(X), pl.DataFrame(X)]:
        assert_array_equal(make().fit(form).anomaly_score(form), expected)


def test_the_input_is_left_as_it_is(make):
    X = correlated(6000, 3) + 100
    for form in (X.copy(), X.copy()[:], X.copy().view(np.recarray), pd.DataFrame(X.copy())):
        model = make(threshold=1).fit(form)
        model.anomaly_score(form), model.explain(form[:500])
        assert_array_equal(form, X)


def test_threads_do_not_matter(make):
    X = correlated(16_000, 30)
    quick = {"epochs": 2} if make.name == "AutoencoderDetector" else {}
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            model = make(n_jobs=threads, **quick).fit(X)
            results.append((model.threshold_, model.anomaly_score(X).tobytes()))
    assert results[0] == results[1]
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(model.anomaly_score, np.split(X, 8)))
    assert np.concatenate(parts).tobytes() == results[0][1]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
def test_a_forked_child_can_score(make):
    X = normal(30_000, 20)
    model = make(n_jobs=2, threshold=1).fit(X[:200])
    expected = model.anomaly_score(X)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.anomaly_score, [X]).get(60), expected)


# Frames


def test_frames_with_text_and_holes(make):
    model = make().fit(orders(2000))
    fresh = orders(3000, 1)
    assert 0.003 < model.is_anomaly(fresh).mean() < 0.025
    assert_array_equal(model.anomaly_score(pl.from_pandas(fresh)), model.anomaly_score(fresh))
    for column, value in [("amount", 900.0), ("shop", "moon")]:
        broken = fresh[:200].assign(**{column: value})
        assert model.is_anomaly(broken).mean() > 0.95
        assert np.mean(fresh.columns[model.explain(broken).argmax(axis=1)] == column) > 0.95
    assert model.reasons(fresh[:1].assign(amount=900.0))[0].startswith("amount = 900")


def test_columns_are_matched_by_name(make):
    frame = orders(300)
    model = make().fit(frame)
    assert_array_equal(model.anomaly_score(frame.iloc[:, ::-1]), model.anomaly_score(frame))
    with pytest.raises(ValueError, match="'tax'"):
        model.anomaly_score(frame.drop(columns="tax"))


def test_columns_overrides_what_is_inferred(make, tmp_path):
    frame = orders(400).assign(status=np.resize([200, 200, 404], 400))
    model = make(columns={"status": "category", 0: "ignore"}).fit(frame)
    scores = model.anomaly_score(frame)
    assert_array_equal(model.anomaly_score(frame.assign(amount=1e9)), scores)
    # As a number, 201 would be usual; as a category, it is as new as any other.
    near, far = (frame[:50].assign(status=code) for code in (201, 10**6))
    assert_array_equal(model.anomaly_score(near), model.anomaly_score(far))
    assert model.is_anomaly(near).mean() > 0.9
    model.save(tmp_path / "model")
    assert_array_equal(clone(ig.load(tmp_path / "model")).fit(frame).anomaly_score(frame), scores)
    for wrong, named in [({"status": "colour"}, "colour"), ({"absent": "number"}, "absent")]:
        with pytest.raises(ValueError, match=named):
            make(columns=wrong).fit(frame)


def test_bad_cells_are_an_error_or_missing(make):
    frame = orders(400)
    dirty, holed = frame.astype({"amount": object}), frame.copy()
    dirty.loc[[7, 9], "amount"], holed.loc[[7, 9], "amount"] = "broken", np.nan
    model = make().fit(frame)
    with pytest.raises(ig.InputError, match="bad_cells") as caught:
        model.anomaly_score(dirty)
    assert (caught.value.row, caught.value.column) == (7, "amount")
    with pytest.warns(BadCellsWarning) as warned:
        scores = model.set_params(bad_cells="missing").anomaly_score(dirty)
    assert warned[0].message.counts == {"amount": 2}
    assert_array_equal(scores, model.anomaly_score(holed))
    with pytest.warns(BadCellsWarning):
        model.fit(dirty)
    assert_array_equal(model.anomaly_score(holed), make().fit(holed).anomaly_score(holed))


def test_new_categories_are_no_news_where_they_are_common(make):
    def visits(seed):
        rng = np.random.default_rng(seed)
        pages = [f"page {k}" for k in rng.zipf(1.6, 3000)]
        return pd.DataFrame({"page": pages, "a": rng.normal(size=3000), "b": rng.normal(size=3000)})

    assert make().fit(visits(0)).is_anomaly(visits(1)).mean() < 0.025


def test_scattered_gaps_and_one_off_categories_keep_the_rate(make):
    def survey(n, seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(normal(n, 20, seed)).add_prefix("x")
        frame = frame.mask(rng.random(frame.shape) < 0.001)
        return frame.assign(
            **{f"q{j}": np.char.mod("%da", rng.geometric(0.3, n)) for j in range(3)}
        )

    fresh = survey(3000, 99)
    # The 2% of rows that have a gap may stand apart, unless every row counts as normal.
    for novelty, most in ((True, 0.02), (False, 0.03)):
        models = (make(novelty=novelty).fit(survey(500, seed)) for seed in range(4))
        assert np.mean([model.is_anomaly(fresh).mean() for model in models]) < most


def test_dates(make):
    def logins(start, seed):
        rng = np.random.default_rng(seed)
        hours = 24 * np.sort(rng.integers(0, 90, 1500)) + rng.normal(13, 1.5, 1500)
        when = pd.Timestamp(start) + pd.to_timedelta(hours, unit="h")
        return pd.DataFrame({"size": rng.normal(size=1500), "when": when.round("s")})

    model, later = make().fit(logins("2024-01-01", 0)), logins("2024-04-01", 1)
    assert model.is_anomaly(later).mean() < 0.025
    for hours in (-10, -24 * 365 * 50):  # at night, and decades ago
        broken = later.assign(when=later["when"] + pd.Timedelta(hours=hours))
        assert model.is_anomaly(broken).mean() > 0.9
        assert np.mean(model.explain(broken).argmax(axis=1) == 1) > 0.9


# Explanations


@pytest.mark.parametrize("source", [normal, correlated])
def test_a_broken_column_ranks_first(make, source):
    X, broken = source(2000, 20), source(1000, 20, 1)
    columns = np.arange(1000) % 20
    broken[np.arange(1000), columns] = np.resize([6, -6, 6], 1000) * X.std(axis=0)[columns]
    model = make(threshold=1).fit(X)
    blame = model.explain(broken)
    assert blame.shape == broken.shape
    assert np.mean(blame.argmax(axis=1) == columns) >= 0.95
    if make.name != "IsolationForest":
        assert blame.min() >= 0
        assert_allclose(blame.sum(axis=1), model.anomaly_score(broken))


def test_a_broken_correlation_blames_both_columns(make):
    d = 6 if make.name == "IsolationForest" else 20  # axis cuts seldom meet a pair among 20
    X, broken = normal(2000, d), normal(500, d, 1)
    X[:, 4] = 0.97 * X[:, 1] + 0.24 * X[:, 4]
    broken[:, [1, 4]] = [1.8, -1.8]
    top = np.argsort(make(threshold=1).fit(X).explain(broken), axis=1)[:, -2:]
    share = np.mean((np.sort(top) == [1, 4]).all(axis=1))
    assert share > (0.5 if make.name == "IsolationForest" else 0.95)  # chance gives 1 in 15


# Saving


def test_copies_give_the_same_bits(make, tmp_path):
    fresh = orders(200, 1)
    model = make(random_state=np.random.RandomState(0)).fit(orders(300)).calibrate(orders(99, 2))
    model.save(tmp_path / "model")
    for other in (
        ig.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert type(other) is type(model)
        assert other.threshold_ == model.threshold_
        for method in ("anomaly_score", "explain", "p_values"):
            assert_array_equal(getattr(other, method)(fresh), getattr(model, method)(fresh))
        assert clone(other).fit(fresh).n_features_in_ == 5


def test_damaged_files_are_refused(make, tmp_path):
    path = tmp_path / "model"
    make().fit(orders(200)).save(path)
    whole = path.read_bytes()
    for place in np.linspace(0, len(whole) - 1, 12).astype(int):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            path.write_bytes(damaged)
            with pytest.raises(ig.ModelFileError):
                ig.load(path)


def test_a_wrong_state_under_a_right_checksum_is_refused(make, tmp_path):
    path = tmp_path / "model"
    make().fit(normal(200, 3)).save(path)
    sections = _core.unpack(path.read_bytes())
    make().fit(normal(200, 2)).save(path)
    state, narrower = read_tree(dict(sections)), read_tree(_core.unpack(path.read_bytes()))
    wrong = [state | {"schema": narrower["schema"]}, state | {"threshold": np.nan}]
    wrong += [
        {key: value for key, value in state.items() if key != lost} for lost in ("schema", "$kind")
    ]
    damaged = [write_tree(state) for state in wrong]
    damaged += [sections | {name: body[:-1]} for name, body in sections.items() if body]
    for parts in damaged:
        path.write_bytes(_core.pack(parts))
        with pytest.raises(ig.ModelFileError):
            ig.load(path)


def fields(node):
    """Each field of a saved state, as its container and key. The schema has tests of its own."""
    if isinstance(node, dict):
        keys = sorted(node.keys() - {"schema", "$sections", "$parameters"})
    else:
        keys = range(min(len(node), 2)) if isinstance(node, list | tuple) else []
    for key in keys:
        if not isinstance(node, tuple):
            yield node, key
        yield from fields(node[key])


def spoiled(value):
    """Wrong values for one field."""
    if isinstance(value, np.ndarray):
        yield np.full_like(value, np.nan if value.dtype.kind == "f" else -1)
        yield from (value[..., None], value[1:], value.T[1:].T, np.zeros(value.shape[::-1], int))
        yield from (np.empty(shape) for shape in ([0], [0, 10**6], [10**6, 0]))
    yield from (None, "text", 10**6, -1, [])


def test_any_wrong_field_is_refused_or_harmless(make, tmp_path):
    path, frame = tmp_path / "model", orders(200)
    make(threshold=1).fit(frame).calibrate(frame).save(path)
    state, refused = read_tree(_core.unpack(path.read_bytes())), 0
    for parent, key in list(fields(state)):
        right = parent[key]
        for parent[key] in spoiled(right):
            path.write_bytes(_core.pack(write_tree(state)))
            tracemalloc.start()
            try:
                model = ig.load(path)
            except ig.ModelFileError:
                model, refused = None, refused + 1
            finally:
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
            assert peak < 4e6, (key, parent[key])
            if model is not None:
                for method in (model.p_values, model.explain):
                    assert np.isfinite(method(frame[:20])).all(), (key, parent[key])
        parent[key] = right
    assert refused > 10
