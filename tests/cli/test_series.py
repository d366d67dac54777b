from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import isogrove as ig


@pytest.fixture
def metric():
    """A simulated daily cycle, with a spike at point 400."""
    cycle = 50 + 10 * np.sin(np.arange(600) * np.pi / 12)
    load = cycle + np.random.default_rng(0).normal(size=600) + 40 * (np.arange(600) == 400)
    table = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=600, freq="h"), "load": load})
    table.to_csv("metric.csv", index=False)
    return table


def library_scores(y, times=None):
    detector = ig.SeriesDetector().fit(y[:90], times=None if times is None else times[:90])
    return detector.anomaly_score(y, times=times)


def test_series_gives_the_librarys_scores_in_the_files_order(cli, metric):
    shuffled = metric.sample(frac=1, random_state=0)
    shuffled.to_csv("t.csv", index=False)
    rows = cli("series t.csv").rows.set_axis(shuffled.index).sort_index()
    y = metric.set_index("when").load
    np.testing.assert_allclose(rows.anomaly_score, ig.SeriesDetector().fit(y[:90]).anomaly_score(y))
    assert rows.anomaly_score.idxmax() == 400
    assert rows.reason[400].startswith("load = ")
    assert (rows.reason.notna() == rows.is_anomaly).all()


@pytest.mark.parametrize("options", ["", "--order 2,0,0 --train 200", "--model saved"])
def test_series_lists_the_flagged_time_first(cli, metric, options):
    ig.SeriesDetector().fit(metric.set_index("when").load[:200]).save("saved")
    outcome = cli(f"series metric.csv {options} -o o.csv --report r.html")
    assert outcome.out.split("Flagged times\n")[1].splitlines()[1].startswith(str(metric.when[400]))
    assert outcome.fact("Method") == ("ARIMADetector" if "order" in options else "SeriesDetector")
    assert 'alt="The series and its scores"' in Path("r.html").read_text()


def test_series_does_not_guess_between_columns_or_mix_series(cli, refusal, metric):
    metric.assign(other=1.5).to_csv("t.csv", index=False)
    assert "--value" in refusal("series t.csv")
    assert cli("series t.csv --value load").rows.anomaly_score.idxmax() == 400
    pd.concat([metric.assign(host="a"), metric.assign(host="b")]).to_csv("t.csv", index=False)
    assert "several series" in refusal("series t.csv")


@pytest.mark.parametrize(
    ("stamp", "number"),
    [
        ("%Y-%m-%dT%H:%M+09:00", "{:.2f}".format),
        ("%d/%m/%Y %H:%M", lambda value: f"{value:.2f}".replace(".", ",")),
        ("%Y/%m/%d %H:%M", lambda value: f"({-value:.2f})" if value < 0 else f"{value:.2f}"),
        ("%b %d, %Y %I:%M %p", "{:.2f}%".format),
    ],
)
def test_python_and_the_command_line_read_one_file_alike(cli, metric, stamp, number):
    clean = metric.drop(range(200, 207)).assign(load=(metric.load - 50).round(2))
    clean["when"] += pd.Timedelta(days=11)  # so that training has a day past the 12th
    text = pd.DataFrame({"when": clean.when.dt.strftime(stamp), "load": clean.load.map(number)})
    text.loc[300, "load"], clean.loc[300, "load"] = "NA", np.nan
    text.to_csv("t.csv", index=False)
    read = pd.read_csv("t.csv", dtype=str, keep_default_na=False)
    expected = library_scores(clean.load, clean.when)
    assert_allclose(library_scores(read.load, read.when), expected, atol=1e-9)
    assert_allclose(cli("series t.csv --train 90").rows.anomaly_score, expected, atol=1e-9)


def test_a_saved_model_reads_a_file_as_its_training_was_written(cli, metric):
    stamps = (metric.when - pd.Timedelta(days=14)).dt.strftime("%d/%m/%Y %H:%M")
    text = (100 * metric.load).map("{:,.0f}".format).str.replace(",", ".")
    text[0] += ",5"
    detector = ig.SeriesDetector().fit(text[:340], times=stamps[:340])
    detector.save("saved")
    later = pd.DataFrame({"when": stamps, "load": text})[340:]  # alone, both have two readings
    later.to_csv("t.csv", index=False)
    expected = detector.anomaly_score((100 * metric.load).round()[340:], times=later.when)
    rows = cli("series t.csv --model saved").rows
    assert_allclose(rows.anomaly_score, expected)
    assert rows.reason[60].startswith(f"load = {100 * metric.load[400]:,.0f};")


def test_blank_cells_of_a_one_column_file_are_gaps(cli, metric):
    y = metric.load.mask(metric.index.isin([100, 101, 350]))
    Path("t.csv").write_text("load\n" + "".join(f"{v}\n".replace("nan", "") for v in y))
    assert_allclose(cli("series t.csv").rows.anomaly_score, library_scores(y))


def test_dates_and_times_of_day_in_two_columns_are_joined(cli, metric):
    parts = {"Date": metric.when.dt.date, "Time": metric.when.dt.time, "load": metric.load}
    pd.DataFrame(parts).to_csv("t.csv", index=False)
    assert_allclose(cli("series t.csv").rows.anomaly_score, library_scores(metric.load))


@pytest.mark.parametrize("cell", ["broken", "inf"])
def test_a_bad_cell_is_named_by_its_line_or_counted_as_a_gap(cli, refusal, metric, cell):
    metric.assign(load=metric.load.astype(object).mask(metric.index == 300, cell)).to_csv(
        "t.csv", index=False
    )
    message = refusal("series t.csv")
    assert "column 'load', line 302" in message
    assert "--bad-cells missing" in message
    outcome = cli("series t.csv --bad-cells missing")
    assert "1 bad cell" in outcome.err
    assert_allclose(
        outcome.rows.anomaly_score, library_scores(metric.load.mask(metric.index == 300))
    )


def test_a_row_with_no_time_scores_zero_and_has_no_reason(cli, metric):
    metric.loc[400, "when"] = pd.NaT
    metric.to_csv("t.csv", index=False)
    rows = cli("series t.csv").rows
    assert rows.anomaly_score[400] == 0
    assert (rows.reason.notna() == rows.is_anomaly).all()
