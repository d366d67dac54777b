"""The pictures of scores and labels show the numbers that they claim to."""

import subprocess
import sys

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn import metrics

from isogrove import evaluation, plot

pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:matplotlib|pyparsing")

Y = np.arange(200) < 20
SCORE = np.random.default_rng(0).normal(size=200) + 2 * Y


def entries(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_roc_draws_each_curve_and_one_diagonal(ax):
    assert plot.roc(Y, SCORE, ax=ax) is ax
    plot.roc(Y, -SCORE, label=r"_cost $\nonsense{$", ax=ax)
    diagonal, curve, _ = ax.lines
    assert diagonal.get_xydata().tolist() == [[0, 0], [1, 1]]
    auc = metrics.roc_auc_score(Y, SCORE)
    assert metrics.auc(*curve.get_data()) == pytest.approx(auc)
    assert entries(ax)[1:] == [f"AUC {auc:.3f}", rf"AUC {1 - auc:.3f}: _cost $\nonsense{{$"]


def test_a_long_curve_is_thinned_without_changing_its_area(ax):
    y = np.arange(300_000) % 10 == 0
    score = np.random.default_rng(0).normal(size=len(y)) + y
    fpr, tpr = plot.roc(y, score, ax=ax).lines[1].get_data()
    assert len(fpr) <= 8000
    assert metrics.auc(fpr, tpr) == pytest.approx(evaluation.roc_auc(y, score), abs=1e-4)


def test_the_steps_enclose_the_average_precision(ax):
    chance, curve = plot.precision_recall(Y, SCORE, ax=ax).lines
    assert list(chance.get_ydata()) == [0.1, 0.1]
    area = metrics.auc(*curve.get_path().vertices.T)
    assert area == pytest.approx(metrics.average_precision_score(Y, SCORE))


@pytest.mark.parametrize(
    "score",
    [
        SCORE,
        np.zeros(200),
        SCORE * 1e-12,
        SCORE + 1.7e9,
        np.append(np.inf, SCORE[1:]),
        np.append(1e12, SCORE[1:]),
        np.append(1e300, SCORE[1:]),
    ],
)
def test_the_histogram_counts_every_row(ax, score):
    cut = float(np.median(score))
    plot.score_histogram(score, cut, Y, ax=ax)
    assert [patch.get_data().values.sum() for patch in ax.patches] == [180, 20]
    assert ax.lines[0].get_xdata()[0] == cut
    assert entries(ax)[2].endswith(f": {np.sum(score > cut)} above")


def test_one_huge_score_does_not_squeeze_the_rest_into_one_bin(ax):
    plot.score_histogram(np.append(1e9, np.abs(SCORE)), ax=ax)
    assert np.count_nonzero(ax.patches[0].get_data().values) > 6
    ax.figure.canvas.draw()
    low, high = ax.get_xlim()
    ticks = [label for label in ax.get_xticklabels() if low <= label.get_position()[0] <= high]
    boxes = [label.get_window_extent() for label in ticks]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)


def test_the_matrix_has_each_count_in_its_cell(ax):
    plot.confusion(
        np.repeat([1, 1, 0, 0], [1, 2, 3, 4]), np.repeat([1, 0, 1, 0], [1, 2, 3, 4]), ax=ax
    )
    rows, columns = ax.get_yticklabels(), ax.get_xticklabels()
    cells = {
        (rows[y].get_text(), columns[x].get_text()): text.get_text().split()[0]
        for text in ax.texts
        for x, y in [text.get_position()]
    }
    assert cells == {
        ("anomaly", "flagged"): "1",
        ("anomaly", "not flagged"): "2",
        ("normal", "flagged"): "3",
        ("normal", "not flagged"): "4",
    }


def test_without_axes_a_new_figure_is_made():
    counts = evaluation.confusion([0, 0], [0, 1])
    first, second = plot.confusion(counts), plot.confusion(counts)
    assert first.figure is not second.figure
    pyplot.close("all")


def test_a_missing_matplotlib_names_the_extra():
    code = "import sys; sys.modules['matplotlib'] = None; import isogrove.plot"
    failed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "isogrove[plot]" in failed.stderr


def test_the_legend_of_a_comparison_covers_no_curve():
    rng = np.random.default_rng(0)
    for draw in (plot.roc, plot.precision_recall):
        ax = None
        for name in "abcdefgh":
            ax = draw(np.arange(100) % 2, rng.random(100), label=name, ax=ax)
        ax.figure.draw_without_rendering()
        box = ax.get_legend().get_window_extent()
        assert not box.overlaps(ax.bbox)
        assert box.y0 >= 0
