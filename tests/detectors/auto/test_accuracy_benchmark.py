"""The protocols of benchmarks/accuracy.py, on which the published figures rest."""

import runpy
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def accuracy(monkeypatch):
    folder = Path(__file__).parents[3] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    return runpy.run_path(str(folder / "accuracy.py"))


def test_the_clean_split_shares_no_row(accuracy):
    y = np.arange(25_000) % 10 == 0
    train, test = accuracy["split"](y, "clean", 0)
    assert len(np.union1d(train, test)) == len(train) + len(test) == 10_000
    assert not y[train].any()
    assert len(train) == int(0.8 * (10_000 - y[test].sum()))


def test_a_run_reports_both_protocols_and_both_halves_and_resumes(accuracy, tmp_path, capsys):
    X, y = np.random.default_rng(0).normal(size=(300, 3)), np.arange(300) < 3
    (tmp_path / "adbench").mkdir()
    np.savez(tmp_path / "adbench" / "easy.npz", X=X + 20 * np.eye(300, 3), y=y)
    np.savez(tmp_path / "adbench" / "Flat.npz", X=0 * X, y=y)
    cache = tmp_path / "cache.jsonl"
    for _ in range(2):
        options = ["--data", str(tmp_path), "--cache", str(cache), "--seeds", "1"]
        accuracy["main"]([*options, "--suites", "adbench", "--methods", "AutoDetector"])
        assert capsys.readouterr().out.count("| AutoDetector | 0.750 | 1.000 | 0.500 |") == 2
        assert len(cache.read_text().splitlines()) == 4
