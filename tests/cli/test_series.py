from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import isogrove as ig
from isogrove.files.locking import locked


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
    rows = cli("series t.csv -m series").rows.set_axis(shuffled.index).sort_index()
    y = metric.set_index("when").load
    np.testing.assert_allclose(rows.anomaly_score, ig.SeriesDetector().fit(y[:90]).anomaly_score(y))
    assert rows.anomaly_score.idxmax() == 400
    assert rows.reason[400].startswith("load = ")
    assert (rows.reason.notna() == rows.is_anomaly).all()


@pytest.mark.parametrize("options", ["-m series", "--order 2,0,0 --train 200", "--model saved"])
def test_series_lists_the_flagged_time_first(cli, metric, options):
    ig.SeriesDetector().fit(metric.set_index("when").load[:200]).save("saved")
    outcome = cli(f"series metric.csv {options} -o o.csv --report r.html")
    assert outcome.out.split("Flagged times\n")[1].splitlines()[1].startswith(str(metric.when[400]))
    assert outcome.fact("Method") == ("ARIMADetector" if "order" in options else "SeriesDetector")
    assert 'alt="The series and its scores"' in Path("r.html").read_text()


def test_the_default_watches_every_numeric_column_but_the_labels(cli, metric):
    other = np.random.default_rng(1).normal(size=600)
    metric.assign(other=other, anomaly=0).to_csv("t.csv", index=False)
    outcome = cli("series t.csv --episodes e.csv --report r.html")
    assert outcome.fact("Method") == "SubsequenceDetector"
    assert outcome.fact("Columns") == "'load', 'other'"
    assert outcome.rows.reason[400].startswith("load = ")
    top = pd.read_csv("e.csv").nlargest(1, "score").iloc[0]
    assert (top["peak"], top["columns"]) == (str(metric.when[400]), "load")
    assert cli("series t.csv --value load").rows.anomaly_score.idxmax() == 400


@pytest.fixture
def hosts(metric):
    """Two hosts, of which b is down from point 450 to 549, and a third with three points."""
    down = metric.load.mask(metric.index.isin(range(450, 550)), 0)
    parts = [
        metric.assign(host="a"),
        metric.assign(host="b", load=down),
        metric[-3:].assign(host="c"),
    ]
    table = pd.concat(parts).sort_values("when", kind="stable", ignore_index=True)
    table.to_csv("hosts.csv", index=False)
    return table


def test_a_long_file_needs_by_and_a_short_series_does_not_stop_it(cli, refusal, hosts):
    hosts[hosts.host != "c"].to_csv("t.csv", index=False)
    assert "several series, name their column with --by" in refusal("series t.csv")
    outcome = cli("series hosts.csv --by host -m series --report r.html")
    assert "1 series had too few points" in outcome.err
    own = hosts[hosts.host == "b"]
    assert_allclose(outcome.rows.anomaly_score[own.index], library_scores(own.load, own.when))


@pytest.mark.parametrize("grows", [False, True])
def test_runs_with_a_state_score_each_row_once_and_keep_an_episode_open(cli, hosts, grows):
    command = "series t.csv --by host --train 90 --state s --episodes e.csv --min-duration 2d"
    whole, start, starts = cli("series hosts.csv --by host -m series --train 90").rows, 0, []
    for end in (500, 1000, 1060, len(hosts)):
        hosts[0 if grows else start : end].to_csv("t.csv", index=False)
        scores = cli(command).rows.anomaly_score
        assert_allclose(scores[start - end :], whole.anomaly_score[start:end], atol=1e-9)
        assert not scores[: start - end].any()
        state, episodes = Path("s").read_bytes(), pd.read_csv("e.csv").query("host == 'b'")
        assert episodes.open.tolist() == {500: [], 1000: [True], 1060: [True]}.get(end, [False])
        starts += episodes.start.tolist()
        for rows in (hosts[start:end], hosts[:0]):  # a rerun, and then a header alone
            rows.to_csv("t.csv", index=False)
            assert not cli(command).rows.is_anomaly.any()
            assert Path("s").read_bytes() == state
            assert pd.read_csv("e.csv").query("host == 'b'").open.sum() == episodes.open.sum()
        start = end
    assert len(set(starts)) == 1


def test_a_state_knows_rows_without_times_and_outlives_a_stamp_far_ahead(cli, metric):
    metric.loc[250, "when"] = pd.Timestamp("2042")
    for state, table in (("dated", metric), ("plain", metric[["load"]])):
        for end in (300, 350, 600):
            table[:end].to_csv("t.csv", index=False)
            rows = cli(f"series t.csv --state {state}").rows
        assert rows.anomaly_score.idxmax() == 400
        assert not rows.anomaly_score[:350].any()


def test_a_run_that_fails_leaves_the_state_as_it_was(cli, refusal, metric):
    metric[:300].to_csv("t.csv", index=False)
    cli("series t.csv --state s")
    metric.assign(load=metric.load.mask(metric.index == 500, np.inf)).to_csv("t.csv", index=False)
    assert "line 502" in refusal("series t.csv --state s -o o.csv --episodes e.csv")
    assert "--season differs" in refusal("series metric.csv --state s --season 12")
    assert "would replace the input" in refusal("series t.csv --state t.csv")
    assert cli("series metric.csv --state s").rows.anomaly_score.idxmax() == 400


def test_a_second_run_waits_for_the_first(cli, metric):
    with ThreadPoolExecutor(1) as thread:
        with locked("s"):
            second = thread.submit(cli, "series metric.csv --state s -o o.csv")
            with pytest.raises(ig.InputError, match="another run has held"), locked("s", 0.3):
                pass
            assert not Path("s").exists()
        second.result()
    assert ig.load("s").clock_.tick == 599


def test_a_saved_model_flags_a_wild_value_among_the_next_few(cli, metric):
    ig.SeriesDetector().fit(metric.set_index("when").load[:395]).save("saved")
    metric[395:407].to_csv("t.csv", index=False)
    assert cli("series t.csv --model saved").rows.is_anomaly[5]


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
    assert_allclose(
        cli("series t.csv -m series --train 90").rows.anomaly_score, expected, atol=1e-9
    )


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
    assert_allclose(cli("series t.csv -m series").rows.anomaly_score, library_scores(y))


def test_dates_and_times_of_day_in_two_columns_are_joined(cli, metric):
    parts = {"Date": metric.when.dt.date, "Time": metric.when.dt.time, "load": metric.load}
    pd.DataFrame(parts).to_csv("t.csv", index=False)
    assert_allclose(cli("series t.csv -m series").rows.anomaly_score, library_scores(metric.load))


@pytest.mark.parametrize("cell", ["broken", "inf"])
def test_a_bad_cell_is_named_by_its_line_or_counted_as_a_gap(cli, refusal, metric, cell):
    metric.assign(load=metric.load.astype(object).mask(metric.index == 300, cell)).to_csv(
        "t.csv", index=False
    )
    message = refusal("series t.csv")
    assert "column 'load', line 302" in message
    assert "--bad-cells missing" in message
    outcome = cli("series t.csv -m series --bad-cells missing")
    assert "1 bad cell" in outcome.err
    assert_allclose(
        outcome.rows.anomaly_score, library_scores(metric.load.mask(metric.index == 300))
    )


def test_a_row_with_no_time_scores_zero_and_has_no_reason(cli, metric):
    metric.loc[400, "when"] = pd.NaT
    metric.to_csv("t.csv", index=False)
    rows = cli("series t.csv -m series").rows
    assert rows.anomaly_score[400] == 0
    assert (rows.reason.notna() == rows.is_anomaly).all()
