"""The protocols of benchmarks/accuracy.py, on which the published figures rest."""

import runpy
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="module")
def accuracy():
    return runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "accuracy.py"))


def test_the_clean_split_shares_no_row(accuracy):
    X, y = np.arange(25_000.0)[:, None], (np.arange(25_000) % 10 == 0).astype(int)
    train, test, labels = accuracy["split"](X, y, "clean", 0)
    assert len(np.union1d(train, test)) == len(train) + len(test) == 10_000
    assert not y[train.astype(int)].any()
    assert np.array_equal(labels, y[test[:, 0].astype(int)])
    assert len(train) == int(0.8 * (10_000 - labels.sum()))


def test_a_run_reports_both_protocols_and_resumes(accuracy, tmp_path, capsys):
    X, y = np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) < 3
    np.savez(tmp_path / "easy.npz", X=X + 20 * np.eye(300, 3), y=y)
    cache = tmp_path / "cache.jsonl"
    for _ in range(2):
        options = ["--data", str(tmp_path), "--cache", str(cache), "--seeds", "1"]
        accuracy["main"]([*options, "--methods", "AutoDetector"])
        assert capsys.readouterr().out.count("| AutoDetector | 1.000 | 1.000 | 1.0 |") == 2
        assert len(cache.read_text().splitlines()) == 2
