"""The chart of the forest's scoring ratios."""

from matplotlib import rc_context
from matplotlib.figure import Figure
from speed_tables import KERNELS, mean_ratio, rounded, scoring


@rc_context({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
def draw(run, path):
    rows = sorted(scoring(run), key=lambda row: row["ratio"])
    figure = Figure(figsize=(8, 1.3 + 0.27 * len(rows)), layout="constrained")
    ax = figure.subplots()
    names = ["{} ({} columns, {})".format(*row["case"].rsplit(" ", 2)) for row in rows]
    bars = ax.barh(names, [row["ratio"] for row in rows], color="#2a7f62")
    ax.bar_label(
        bars, [f"{rounded(row['ratio'])}x {row['peer']}" for row in rows], padding=3, size=8
    )
    ax.margins(x=0.2, y=0.01)
    ax.set_xlabel("times as fast as the fastest of scikit-learn, coniferest and isotree")
    ax.spines[["top", "right"]].set_visible(False)
    figure.suptitle(
        f"Forest scoring, 100,000 rows on one thread ({KERNELS[run['kernel']]}): "
        f"geometric mean {rounded(mean_ratio(rows))}x"
    )
    figure.savefig(path, metadata={"Date": None})
