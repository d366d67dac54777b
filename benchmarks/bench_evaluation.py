"""The measures and pictures beside their peers, on simulated scores."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn import metrics

from isogrove import evaluation as ev
from isogrove import plot

SIZES = [100, 100_000, pytest.param(10_000_000, marks=pytest.mark.large)]
PEERS = {
    "roc_curve": lambda y, score: metrics.roc_curve(y, score, drop_intermediate=False),
    "pr_curve": metrics.precision_recall_curve,
    "average_precision": metrics.average_precision_score,
}


def simulate(rows, share=0.01):
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < share).astype(int)
    y[0] = 1
    return y, rng.normal(size=rows) + y


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("case", ["array", "pandas", "polars", "balanced", "tied"])
def test_roc_auc(race, rows, case):
    y, score = simulate(rows, 0.5 if case == "balanced" else 0.01)
    wrap = {"pandas": pd.Series, "polars": pl.Series}.get(case, np.asarray)
    y, score = wrap(y), wrap(score.round(1) if case == "tied" else score)
    peers = {"scikit-learn": lambda: metrics.roc_auc_score(y, score)}
    race("Measures", f"roc_auc, {rows:,} {case}", lambda: ev.roc_auc(y, score), peers, target=5)


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("name", PEERS)
def test_curves(race, name, rows):
    y, score = simulate(rows)
    peers = {"scikit-learn": lambda: PEERS[name](y, score)}
    race("Measures", f"{name}, {rows:,}", lambda: getattr(ev, name)(y, score), peers, target=2)


@pytest.mark.parametrize("rows", SIZES)
def test_confusion(race, rows):
    y, score = simulate(rows)
    flagged = score > 2
    peers = {"scikit-learn": lambda: metrics.confusion_matrix(y, flagged)}
    race("Measures", f"confusion, {rows:,}", lambda: ev.confusion(y, flagged), peers, target=2)


@pytest.mark.parametrize("rows", SIZES)
def test_control_fdr(race, rows):
    p = stats.norm.sf(simulate(rows)[1])
    peers = {"SciPy": lambda: stats.false_discovery_control(p) <= 0.1}
    race("Measures", f"control_fdr, {rows:,}", lambda: ev.control_fdr(p, 0.1), peers, target=2)


def picture(draw):
    def render():
        figure = Figure(figsize=(10, 4))
        draw(figure.add_subplot())
        figure.savefig(io.BytesIO(), format="png")

    return render


@pytest.mark.parametrize("rows", SIZES)
def test_series_picture(race, rows):
    values = simulate(rows)[1]
    times, scores = np.arange(rows).astype("datetime64[s]"), np.abs(values)
    flagged = scores > 2.6

    def plain(ax):
        ax.plot(times, values, "-", times[flagged], values[flagged], "o", linewidth=0.8)
        ax.twinx().plot(times, scores, linewidth=0.7)

    ours = picture(lambda ax: plot.series(values, scores, flagged, times, ax=ax))
    race("plot.series", f"{rows:,}", ours, {"Matplotlib": picture(plain)}, target=2)
