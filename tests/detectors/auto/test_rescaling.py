"""AutoDetector on simulated columns that a standard deviation misjudges."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import OneHotEncoder

import isogrove as ig
from isogrove.table.quantiles import SortedColumns
from isogrove.table.ratios import from_ratio_scale, ratio_knees, to_ratio_scale

both = pytest.mark.parametrize("novelty", [False, True])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_which_columns_are_judged_by_ratio(rng):
    n = 2000
    amounts = rng.lognormal(4, 1.5, n)
    heavy = [amounts, amounts * (rng.random(n) < 0.4), np.where(rng.random(n) < 0.02, -5, amounts)]
    planted = np.where(rng.random(n) < 0.2, 5000, 150) + rng.normal(0, 40, n)
    others = [rng.random(n), planted, rng.standard_cauchy(n), rng.geometric(0.4, n), np.ones(n)]
    knees = ratio_knees(SortedColumns.of(np.column_stack([*heavy, *others, np.full(n, np.nan)])))
    assert (knees > 0).tolist() == [True] * 3 + [False] * 6
    assert_allclose(from_ratio_scale(to_ratio_scale(heavy[2], knees[2]), knees[2]), heavy[2])


@both
def test_amounts_are_judged_by_ratio_in_both_directions(novelty, rng):
    X = np.column_stack([rng.lognormal(4, 1.5, 20_000), rng.normal(40, 10, 20_000)])
    model = ig.AutoDetector(novelty=novelty).fit(X)
    assert model.is_anomaly([[0.01, 40], [0, 40], [-5, 40], [1e6, 40], [55, 85]]).all()
    assert not model.is_anomaly([[5, 40], [600, 40]]).any()


@both
def test_zero_is_usual_where_training_had_many(novelty, rng):
    amounts = rng.lognormal(4, 1.5, 3000) * (rng.random(3000) < 0.7)
    model = ig.AutoDetector(novelty=novelty).fit(np.c_[amounts, rng.normal(size=3000)])
    assert model.is_anomaly([[0, 0], [-500, 0], [1e7, 0]]).tolist() == [False, True, True]


def test_one_wild_value_does_not_blind_its_column(rng):
    X = rng.normal(100, 5, (100, 2))
    X[0, 0] = 10_000
    assert ig.AutoDetector().fit(X).is_anomaly([[5000, 100], [140, 100], X[0]]).all()


@both
@pytest.mark.parametrize("share", [0.02, 0.3])
@pytest.mark.parametrize("placeholder", [-9999, 99_999])
def test_a_placeholder_does_not_blind_its_column(novelty, share, placeholder, rng):
    X = rng.normal(20, 2, (3000, 3))
    X[rng.random(3000) < share, 0] = placeholder
    model = ig.AutoDetector(novelty=novelty).fit(X)
    assert model.is_anomaly([[60, 20, 20], [500, 20, 20]]).all()
    assert not model.is_anomaly([[20, 20, 20]]).any()


@both
def test_rarer_is_stranger_and_a_wild_amount_is_strangest(novelty, rng):
    frame = pd.DataFrame(rng.normal(size=(20_000, 6))).add_prefix("x")
    frame["kind"] = rng.permutation(np.repeat(["a", "b", "rare", "rarer"], [11_000, 8894, 100, 6]))
    model = ig.AutoDetector(novelty=novelty).fit(frame)
    probes = pd.DataFrame(np.zeros((4, 6))).add_prefix("x").assign(kind=["a", "rare", "rarer", "a"])
    probes.loc[3, "x0"] = 10
    assert (np.diff(model.anomaly_score(probes)) > 0).all()
    assert (frame.kind[model.is_anomaly(frame)] == "rare").mean() < 0.5


def with_answer(rng, numbers, share, answers):
    frame = pd.DataFrame(rng.normal(size=(3000, numbers))).add_prefix("x")
    return frame.assign(answer=rng.choice(answers, 3000, p=[1 - share, share]))


@both
@pytest.mark.parametrize("answers", [(0.0, 1.0), (False, True), ("no", "yes")])
@pytest.mark.parametrize("numbers", [1, 2, 3, 5])
def test_a_minority_answer_is_not_flagged_as_a_group(novelty, answers, numbers, rng):
    rates, shares = [], []
    for share in (0.005, 0.02, 0.08, 0.15):
        frame = with_answer(rng, numbers, share, answers)
        flags = ig.AutoDetector(novelty=novelty).fit(frame).is_anomaly(frame)
        rates.append(flags.mean())
        shares.append((frame.answer[flags] == answers[1]).mean())
    assert 0.005 < np.mean(rates) <= max(rates) < 0.02
    assert max(shares) < 0.85


@both
@pytest.mark.parametrize("flags", [10, 40])
def test_rare_flags_beside_numbers_keep_the_false_alarm_rate(novelty, flags, rng):
    X = np.c_[rng.normal(size=(3000, 2)), rng.random((3000, flags)) < 0.005]
    assert 0.005 < ig.AutoDetector(novelty=novelty).fit(X).is_anomaly(X).mean() < 0.02


@pytest.mark.parametrize("numbers", [1, 2, 5])
@pytest.mark.parametrize("planted", [30, 570])
def test_planted_rows_and_a_new_answer_are_flagged_beside_a_rare_one(numbers, planted, rng):
    frame = with_answer(rng, numbers, 0.08, ("no", "yes"))
    frame.loc[: planted - 1, "x0"] = rng.uniform(8, 12, planted)
    model = ig.AutoDetector().fit(frame)
    assert model.is_anomaly(frame[:planted]).all()
    assert model.is_anomaly(frame[planted:]).mean() < 0.02
    assert model.is_anomaly(frame[planted:].assign(answer="maybe")).all()


@pytest.mark.parametrize("numbers", [1, 2, 5])
@pytest.mark.parametrize("usual", [[2694], [1500, 1194]])
def test_each_rarer_category_scores_higher(numbers, usual, rng):
    kinds = list("abcde")[: len(usual) + 3]
    frame = pd.DataFrame(rng.normal(size=(3000, numbers))).add_prefix("x")
    frame["kind"] = rng.permutation(np.repeat(kinds, [*usual, 240, 60, 6]))
    model = ig.AutoDetector().fit(frame)
    means = [model.anomaly_score(frame.assign(kind=kind)).mean() for kind in kinds[-4:]]
    assert (np.diff(means) > 0).all()
    assert 0.005 < model.is_anomaly(frame).mean() < 0.02


@both
def test_many_rare_flags_keep_the_false_alarm_rate(novelty, rng):
    X = (rng.random((6000, 200)) < 0.001).astype(float)
    assert ig.AutoDetector(novelty=novelty).fit(X[:2000]).is_anomaly(X[2000:]).mean() < 0.025


@both
def test_a_one_hot_encoders_sparse_output(novelty, rng):
    X = OneHotEncoder().fit_transform(rng.geometric(0.4, (1000, 4)))
    model = ig.AutoDetector(novelty=novelty).fit(X)
    dense = ig.AutoDetector(novelty=novelty).fit(X.toarray())
    assert_array_equal(model.anomaly_score(X), dense.anomaly_score(X.toarray()))
    assert model.threshold_ == dense.threshold_
