"""``review`` and ``--marks``, and the report's buttons."""

import html
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isogrove as ig

HOSTILE = "=SUM(A1) </script> \"x\",'y'\nz"


def payments(seed=0):
    """Simulated payments. The first 20 are large but harmless, and the next 10 are slow."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "payment": [f"P{seed}{i:04}" for i in range(600)],
            "shop": ["north", HOSTILE] * 300,
            "amount": rng.normal(200, 30, 600).round(2),
            "seconds": rng.normal(50, 5, 600).round(3),
        }
    )
    table.loc[:19, "amount"] += 900
    table.loc[20:29, "seconds"] += 40
    return table


@pytest.fixture
def review(cli, monkeypatch):
    payments().to_csv("day.csv", index=False)

    def run(keys, options="day.csv"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        return cli(f"review {options} --marks marks.csv").out

    return run


def shown(out):
    return [int(row) - 1 for row in re.findall(r"^Row (\d+)", out, re.M)]


def test_a_harmless_kind_stays_quiet_in_the_next_file(review, cli):
    first = shown(review("q"))[0]
    out = review("n\nq")
    assert first == shown(out)[0] < 20
    assert "Why: amount = " in out
    payments(1).to_csv("next.csv", index=False)
    assert cli("detect next.csv").rows.is_anomaly[:30].all()
    flags, same_shop = (
        cli("detect next.csv --marks marks.csv").rows.is_anomaly,
        slice(first % 2, 20, 2),
    )
    assert not flags[same_shop].any()
    assert flags[20:30].all()
    cli("fit day.csv --marks marks.csv -o model")
    assert ig.load("model").n_marks_ == 1
    assert not cli("score model next.csv").rows.is_anomaly[same_shop].any()


def test_undo_skip_and_resume(review):
    whole = shown(review("naaq"))
    marks = Path("marks.csv").read_bytes()
    os.remove("marks.csv")
    assert shown(review("uaun"))[3:] == whole[:2]
    assert shown(review("aa")) == whole[1:]
    assert Path("marks.csv").read_bytes() == marks
    first, second = shown(review("s"))
    assert first == whole[-1] != second
    assert Path("marks.csv").read_bytes() == marks


@pytest.mark.parametrize("drop", [[], ["payment"]], ids=["id", "contents"])
def test_marks_follow_their_rows_into_another_order_and_format(review, drop):
    table = payments().drop(columns=drop)
    table.to_csv("day.csv", index=False)
    marked = shown(review("aaa"))[:3]
    order = np.random.default_rng(0).permutation(len(table))
    table.iloc[order].to_parquet("day.parquet", index=False)
    later = order[shown(review("s" * 25, "day.parquet"))]
    assert not set(later) & set(marked)
    assert set(later) | set(marked) >= set(range(20))


def test_a_typed_file_of_ids(review, cli, refusal):
    Path("marks.csv").write_text(
        "Payment;Mark\nP00003;Fine\nP00004;ok\nP00022;1\nP99;no\nP00007;\n"
    )
    outcome = cli("detect day.csv --marks marks.csv")
    assert outcome.rows.is_anomaly[:20].mean() < 0.5  # all of them, without the marks
    assert "1 marked id not found" in outcome.err
    assert 22 not in shown(review("a"))
    assert len(pd.read_csv("marks.csv")) == 5
    assert "has 4 marks" in review("q")  # the typed ones still count, but for the unknown id
    Path("marks.csv").write_text("payment,mark\nP00003,perhaps\n")
    assert "line 2: the mark is 'perhaps'" in refusal("review day.csv --marks marks.csv")


def test_marks_are_never_overwritten_or_ignored(review, refusal):
    review("a")
    assert "would replace the marks" in refusal("detect day.csv --marks marks.csv -o marks.csv")
    assert "would replace the input" in refusal("review day.csv --marks day.csv")
    assert "default method" in refusal("detect day.csv --marks marks.csv -m forest")
    assert "absent.csv" in refusal("detect day.csv --marks absent.csv")


def test_a_terminal_takes_single_keys_and_a_kill_loses_no_mark(review):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "isogrove", "review", "day.csv", "--marks", "marks.csv"]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, text=True) as process:
        prompts = (line for line in process.stdout if "[q] quit" in line)
        next(prompts)
        os.write(ours, b"a")
        next(prompts)
        process.kill()
    os.close(ours), os.close(theirs)
    assert pd.read_csv("marks.csv").anomaly_mark.tolist() == ["anomaly"]


CLICKS = """<script>
URL.createObjectURL = (blob) => {
  blob.text().then((text) => (document.body.textContent = JSON.stringify(text)));
  return "#";
};
HTMLAnchorElement.prototype.click = () => {};
const press = (row, mark) =>
  document.querySelector(`[data-row="${row}"] [data-mark=${mark}]`).click();
press(FIRST, "anomaly"); press(SECOND, "anomaly"); press(SECOND, "anomaly"); press(FIRST, "normal");
document.querySelector("#marks button").click();
</script>"""


def test_the_reports_buttons_save_the_file_that_a_review_would(review, cli, folder):
    if (browser := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("Chromium is not installed")
    row = shown(review("a"))[-1]
    cli("detect day.csv --marks marks.csv --report page.html")
    other = next(
        n
        for n in re.findall(r'data-row="(\d+)"', Path("page.html").read_text())
        if int(n) != row + 1
    )
    with open("page.html", "a") as page:
        page.write(CLICKS.replace("FIRST", str(row + 1)).replace("SECOND", other))
    command = [browser, "--headless", "--no-sandbox", "--disable-background-networking"]
    command += [f"--user-data-dir={folder / 'profile'}", "--virtual-time-budget=5000", "--dump-dom"]
    dom = subprocess.run(
        [*command, (folder / "page.html").as_uri()], capture_output=True, text=True, check=True
    ).stdout
    review("n")
    saved = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    assert saved == Path("marks.csv").read_text()
    assert len(pd.read_csv("marks.csv")) == 2


def test_marks_saved_again_with_decimal_commas_mean_the_same(review, cli):
    marks = payments().iloc[[3, 22]].assign(mark=["normal", "anomaly"], seconds=[50.125, 90.125])
    marks.to_csv("points.csv", index=False)
    marks.to_csv("commas.csv", index=False, sep=";", decimal=",")
    points, commas = (cli(f"detect day.csv --marks {name}.csv") for name in ("points", "commas"))
    assert commas.out == points.out


def typed_columns(count=600):
    rng = np.random.default_rng(1)
    moments = pd.Timestamp("2024-03-20") + pd.to_timedelta(rng.integers(0, 10**6, count), "s")
    numbers = rng.normal(5, 1, count).round(3)
    commas = [str(number).replace(".", ",") for number in numbers]
    return {
        "day.parquet": {
            "date": moments.date,
            "zoned": moments.tz_localize("UTC").tz_convert("Europe/Paris"),
            "lasted": moments - moments[0],
            "flag": numbers > 5,
            "single": numbers.astype("float32"),
            "^a$": numbers,
            "bytes": [b"ab", b"cd"] * (count // 2),
            "quoted": ["'=a", "'-b"] * (count // 2),
        },
        "commas.parquet": {"text": commas},
        "commas.xlsx": {"mixed": [*commas[count // 2 :], *numbers[: count // 2]][::-1]},
        "commas.csv": {"day": moments.strftime("%d/%m/%Y")},
    }


@pytest.mark.parametrize("name", typed_columns())
def test_a_marked_row_of_any_types_is_known_again(review, name):
    table = payments().drop(columns=["payment", "shop"]).assign(**typed_columns()[name])
    if name.endswith(".csv"):
        table.to_csv(name, sep=";", decimal=",", index=False)
    else:
        (table.to_excel if name.endswith(".xlsx") else table.to_parquet)(name, index=False)
    options = f"{name} --decimal ,"
    *marked, pending = shown(review("aanaq", options))
    assert len({*marked, pending}) == 5
    assert shown(review("q", options)) == [pending]
