"""Each way in gives a spelled column the result of the typed one."""

import csv
import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

import isogrove as ig
from isogrove.cli import main

from .spellings import AMOUNTS, NUMBERS, ROWS, SPELLINGS, TIMES

OTHER = np.round(np.random.default_rng(1).normal(size=ROWS), 4).tolist()
FRAMES = {
    "pandas": pd.DataFrame,
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "polars": pl.DataFrame,
    "arrow": pa.table,
    "dict": dict,
}


def forest():
    return ig.IsolationForest(n_estimators=10, contamination=0.1, random_state=0)


def write(path, columns, separator=","):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(
            [list(columns), *zip(*columns.values(), strict=True)]
        )
    return path


def scores_from(folder, *command):
    output = folder / "scores.parquet"
    assert main([*map(str, command), "--output", str(output)]) == 0
    return pl.read_parquet(output)["anomaly_score"].to_numpy()


@pytest.mark.parametrize("name", SPELLINGS)
def test_frames_and_files(name, tmp_path):
    column, values = SPELLINGS[name]
    clean = pd.DataFrame({"v": pd.Series(values), "w": OTHER})
    expected = forest().fit(clean).anomaly_score(clean)
    for library, make in FRAMES.items():
        X = make({"v": column, "w": OTHER})
        model = forest().fit(X)
        np.testing.assert_array_equal(model.anomaly_score(X), expected, library)
    model.save(tmp_path / "model")
    first = ig.load(tmp_path / "model").anomaly_score({"v": column[:1], "w": OTHER[:1]})
    assert first[0] == expected[0]
    path = write(tmp_path / "rows.csv", {"v": column, "w": OTHER})
    np.testing.assert_allclose(scores_from(tmp_path, "score", tmp_path / "model", path), expected)


@pytest.mark.parametrize("name", SPELLINGS)
def test_series(name):
    def scores(column):
        y, times = (column, None) if name in NUMBERS else (AMOUNTS, column)
        return ig.SeriesDetector().fit(y, times=times).anomaly_score(y, times=times)

    column, values = SPELLINGS[name]
    expected = scores(pd.Series(values))
    assert expected.any()
    for make in (list, pd.Series, pl.Series):
        np.testing.assert_array_equal(scores(make(column)), expected)


@pytest.mark.parametrize("name", SPELLINGS)
def test_tracks(name):
    def features(make, column):
        columns = {"id": [1] * ROWS, "t": list(range(ROWS)), "x": OTHER, "y": OTHER[::-1]}
        frame = make(columns | {"t" if name in TIMES else "x": column})
        found = ig.tracks.from_frame(frame, id="id", time="t", x="x", y="y").features(step="auto")
        return found[list(ig.tracks.FEATURES)].to_numpy()

    column, values = SPELLINGS[name]
    expected = features(pd.DataFrame, pd.Series(values))
    for make in (pd.DataFrame, pl.DataFrame):
        np.testing.assert_array_equal(features(make, column), expected)


@pytest.mark.parametrize("name", ["euros", "gap #DIV/0!", "%d/%m/%Y", "%Y-%m-%dT%H:%M:%S+09:00"])
@pytest.mark.parametrize("command", ["series", "tracks"])
def test_series_and_tracks_from_a_file(command, name, tmp_path):
    def scores(column):
        columns = {"time": range(ROWS), "value": AMOUNTS}
        columns["time" if name in TIMES else "value"] = column
        if command == "tracks":
            columns |= {"id": np.arange(ROWS) // 10, "x": columns.pop("value"), "y": OTHER}
        return scores_from(tmp_path, command, write(tmp_path / "rows.csv", columns))

    column, values = SPELLINGS[name]
    np.testing.assert_array_equal(scores(column), scores(values))


def test_plots():
    ax = Figure().subplots()

    def drawn(values, times=None):
        for artist in [*ax.lines, *ax.collections]:
            artist.remove()
        ig.plot.series(values, times=times, ax=ax)
        return np.ma.filled(ax.lines[0].get_xydata(), np.nan)

    for name, (column, values) in NUMBERS.items():
        np.testing.assert_array_equal(drawn(column), drawn(values), name)
    for name, (column, moments) in TIMES.items():
        np.testing.assert_array_equal(
            drawn(AMOUNTS, column), drawn(AMOUNTS, pd.Series(moments)), name
        )


def random_table(rng):
    """Columns in random spellings, with gaps, and categories that could be taken for more."""
    columns = {f"v{i}": SPELLINGS[name][0] for i, name in enumerate(rng.choice([*SPELLINGS], 4))}
    words = [
        ["red", "Red", " red", "blue", "NA", "none"],
        ["02134", "10001", "00501"],
        ["1", "2", "3+"],
        ["true", "FALSE"],
        ["1.250", "2.500", "3.125"],
        ["7", "12", "300"],
        ["9:05", "17:30", "12:00"],
        [str(datetime.timedelta(hours=hours)) for hours in (3, 26, 50)],
    ]
    for i in rng.choice(len(words), 3, replace=False):
        columns[f"w{i}"] = rng.choice(words[i], ROWS).tolist()
    holes = ["", "NA", "null"]
    return {
        name: [str(rng.choice(holes)) if rng.random() < rate else cell for cell in column]
        for (name, column), rate in zip(columns.items(), rng.choice([0, 0.05], 7), strict=True)
    }


@pytest.mark.parametrize("seed", range(8))
def test_python_and_the_command_line_score_a_file_alike(seed, tmp_path):
    rng = np.random.default_rng(seed)
    columns, separator = random_table(rng), str(rng.choice([",", ";", "\t"]))
    path = write(tmp_path / "rows.csv", columns, separator)
    later = write(tmp_path / "later.csv", {k: v[:3] for k, v in columns.items()}, separator)
    frame = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)

    model = ig.IsolationForest(random_state=0).fit(frame)
    model.save(tmp_path / "python")
    expected = model.anomaly_score(frame)
    np.testing.assert_allclose(scores_from(tmp_path, "score", tmp_path / "python", path), expected)
    few = scores_from(tmp_path, "score", tmp_path / "python", later)
    np.testing.assert_allclose(few, expected[:3])

    options = ["--method", "forest", "--seed", 0, "-o", tmp_path / "cli"]
    assert main(["fit", *map(str, [path, *options])]) == 0
    np.testing.assert_allclose(ig.load(tmp_path / "cli").anomaly_score(frame), expected)

    # With its own types pandas loses the zero of 02134, so it fits another model. That one, too,
    # must score the file as it scores the frame.
    typed = pd.read_csv(path, sep=separator)
    model.fit(typed).save(tmp_path / "typed")
    from_file = scores_from(tmp_path, "score", tmp_path / "typed", path)
    np.testing.assert_allclose(from_file, model.anomaly_score(typed))
