"""The core's AutoDetector against its formulas, written out slowly in NumPy and SciPy."""

import os
import subprocess
import sys
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

import isogrove as ig
from isogrove import _core
from isogrove.detectors.dense.whitening import Whitening
from isogrove.table import Rows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def parts(detector, X):
    """The model's fields, the standardised rows and the whitening."""
    model = detector._model.model()
    factor, stretch = model["factor"], model["stretch"]
    Z = detector.standardizer_.transform(Rows(X), slice(None))
    return model, Z, lambda rows: stretch * (rows - rows @ factor @ factor.T)


def group_minima(distances):
    groups = [distances[:, g::16].min(axis=1) for g in range(min(16, distances.shape[1]))]
    return np.sort(np.transpose(groups))


@pytest.mark.parametrize(("n", "d"), [(9, 2), (400, 3), (400, 20), (300, 300), (60, 1100)])
def test_the_trimmed_score_follows_its_formula(rng, n, d):
    detector = ig.AutoDetector(threshold=1).fit(rng.normal(size=(n, d)))
    X = rng.normal(size=(70, d)) * np.geomspace(0.5, 1e6, 70)[:, None]
    model, Z, whiten = parts(detector, X)
    far = group_minima(cdist(Z, model["bulk"], "cityblock")).mean(axis=1) / d
    near = group_minima(cdist(whiten(Z), model["sample"]))[:, : model["n_neighbors"]]
    local = model["balance"] * near.mean(axis=1) / np.sqrt(d)
    spans = (np.abs(Z - model["middle"]) / model["span"]).max(axis=1)
    distances = detector.anomaly_score(X) / (1 + np.maximum(spans - model["fence"], 0))
    # Rounding moves each cell by a step at most. A far row's local distance is up to 7% too long.
    slack = model["step"] + 1e-3 * (far + local)
    assert (distances >= far + local - slack).all()
    assert (distances <= far + 1.07 * local + slack).all()


def test_the_reconstruction_against_an_optimiser(rng):
    training, X = rng.normal(size=(200, 5)), rng.normal(size=(3, 5))
    detector = ig.AutoDetector(novelty=True, threshold=1).fit(np.vstack([training, training[:50]]))
    model, Z, whiten = parts(detector, X)
    points, k = model["points"].repeat(model["counts"], axis=0), model["n_neighbors"]
    assert len(points) == 250
    for row, score in zip(Z, detector.anomaly_score(X), strict=True):
        distances = np.linalg.norm(points - row, axis=1)
        near, lengths = points[distances.argsort()[:k]], np.sort(distances)[:k]
        best = minimize(
            lambda w, z, r, d: np.sum((z - w @ r) ** 2) + model["penalty"] * np.sum((w * d) ** 2),
            np.full(k, 1 / k),
            (row, near, lengths),
            constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
            tol=1e-13,
        )
        plain = model["plain_weight"] * lengths[: model["plain_neighbors"]].mean()
        white = np.linalg.norm(whiten(row - best.x @ near))
        assert_allclose(score, np.sqrt(best.fun) + plain + white, rtol=1e-4)


def test_trimming_leaves_out_a_cluster_and_a_broken_correlation(rng):
    Z = rng.normal(size=(1000, 6))
    Z[:, 1] = 0.98 * Z[:, 0] + 0.2 * Z[:, 1]
    Z[:100], Z[100:120, :2] = 2.5 + 0.1 * Z[:100], [0.7, -0.7]
    kept = _core.trim(Z, np.median(Z, axis=0), 0)
    assert kept.min() >= 120
    assert len(kept) > 700


@pytest.mark.parametrize("novelty", [False, True])
def test_a_damaged_section_is_refused_or_scores_numbers(rng, novelty):
    X = rng.normal(size=(12, 2))
    detector = ig.AutoDetector(novelty=novelty).fit(X)
    sections, refused = detector._sections(), 0
    whole = sections["auto"]
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + b"\x7f" + whole[at + 1 :]):
            try:
                model = _core.AutoDetector.from_sections(sections | {"auto": damaged})
            except ig.ModelFileError:
                refused += 1
            else:
                assert len(damaged) == len(whole)
                assert np.isfinite(model.explain(X, 1)).all()
    assert refused > len(whole)


def test_whitening_is_the_inverse_root_of_a_ridged_covariance(rng):
    Z = rng.normal(size=(1000, 5)) @ rng.normal(size=(5, 5))
    covariance, whitening = Z.T @ Z / 1000, Whitening.learn(Z)
    matrix = whitening(np.eye(5))
    assert_allclose(matrix, matrix.T, atol=1e-12)
    target, basis = np.linalg.inv(matrix @ matrix), np.stack([covariance, np.eye(5)], axis=-1)
    weights = np.linalg.lstsq(basis.reshape(25, 2), target.ravel(), rcond=None)[0]
    assert_allclose(basis @ weights, target, atol=1e-9)
    assert 0 < weights[1] / weights[0] < covariance.diagonal().mean() / 10  # a small ridge
    assert np.linalg.norm(whitening(Z)) == pytest.approx(np.linalg.norm(Z))


def test_a_wide_whitening_removes_a_common_factor(rng):
    Z = rng.normal(size=(900, 1)) + 0.5 * rng.normal(size=(900, 250))
    correlations = np.corrcoef(Whitening.learn(Z)(Z).T)[np.triu_indices(250, 1)]
    assert abs(correlations.mean()) < 0.01


def test_added_variance_whitens_as_independent_noise_would(rng):
    Z = rng.normal(size=(200_000, 1)) * [1, 1, 0]
    added = np.array([0, 0.2, 0.5])
    noisy = Z + rng.normal(size=Z.shape) * np.sqrt(added)
    assert_allclose(
        Whitening.learn(Z, added)(np.eye(3)), Whitening.learn(noisy)(np.eye(3)), atol=0.03
    )


def test_every_instruction_set_gives_the_same_bits(rng, tmp_path):
    X, paths = rng.normal(size=(300, 37)), [tmp_path / "trimmed", tmp_path / "clean"]
    np.save(tmp_path / "X.npy", 2 * X)
    expected = ""
    for novelty, path in enumerate(paths):
        detector = ig.AutoDetector(novelty=bool(novelty), threshold=1).fit(X)
        detector.save(path)
        expected += f"{zlib.crc32(detector.explain(2 * X))}\n"
    script = (
        "import sys, zlib, numpy; from isogrove import _core\n"
        "for path in sys.argv[2:]:\n"
        "    model = _core.AutoDetector.from_sections(_core.unpack(_core.read_file(path)))\n"
        "    print(zlib.crc32(model.explain(numpy.load(sys.argv[1]), 1)))"
    )
    for kernel in ["portable", "avx2"] if ig.kernel() == "avx512" else ["portable"]:
        command = [sys.executable, "-c", script, tmp_path / "X.npy", *paths]
        environment = os.environ | {"ISOGROVE_KERNEL": kernel}
        assert subprocess.check_output(command, env=environment, text=True) == expected


def test_the_tail_of_a_column_of_counts_stays_in_its_usual_range(rng):
    X = rng.poisson(1, (4000, 3)).astype(float)  # 2% are 4 or more
    model, Z, _ = parts(ig.AutoDetector(threshold=1).fit(X), np.full((1, 3), 4.0))
    assert_allclose(model["middle"] + model["span"] / 2, Z[0], rtol=1e-5)
