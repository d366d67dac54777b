import base64
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sources, self.charts = set(), "", [], {}
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        attrs = dict(attrs)
        self.sources += [attrs[name] for name in ("src", "href") if name in attrs]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attrs["src"].split(",")[1]))
            self.charts[attrs["alt"]] = " ".join(svg.itertext())

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_users_text_stays_text(cli, orders):
    name, cell = "<script>alert(1)</script>", "<marquee>& {{ 7 * 7 }}"
    orders.loc[7, "order"] = cell
    orders.rename(columns={"amount": name}).to_csv("a&b.csv", index=False)
    outcome = cli("detect a&b.csv --label fraud -o o.csv --report r.html")
    page = Page("r.html")
    assert not page.tags & {"marquee", "link"}
    assert Path("r.html").read_text().count("<script") == 1  # the buttons' own
    assert all(source.startswith("data:") for source in page.sources)
    for text in (
        "a&b.csv",
        f"{name} = 9,400",
        cell,
        "left out: the label",
        outcome.fact("ROC AUC"),
    ):
        assert text in page.text
    histogram, roc, confusion = page.charts.values()
    assert "threshold" in histogram
    assert "AUC 1.000" in roc
    assert "missed" in confusion


@pytest.mark.parametrize(
    ("command", "chart"),
    [
        ("score model orders.csv", "Histogram of the scores, with the threshold"),
        ("evaluate orders.csv --label fraud", "Precision and recall"),
        ("compare orders.csv --label fraud -m forest,pca", "ROC curves"),
    ],
)
def test_other_commands_report(cli, orders, command, chart):
    cli("fit orders.csv --label fraud -o model")
    cli(f"{command} --report r.html")
    page = Page("r.html")
    assert chart in page.charts
    assert "amount, weight" in page.text


def test_only_matplotlibs_own_text_is_mathematics(cli, orders):
    orders.rename(columns={"amount": "$a_$"}).to_csv("t.csv", index=False)
    cli("series t.csv --value $a_$ --report r.html")
    assert "$a_$" in Page("r.html").charts["The series and its scores"]
    cli("detect t.csv -m gaussian --label fraud --clean --report r.html")  # a logarithmic axis
    assert "mathdefault" not in str(Page("r.html").charts)


def test_a_terminal_gets_no_control_codes_from_a_file(cli, orders):
    orders.rename(columns={"amount": "a\x1b[2J"}).to_csv("t.csv", index=False)
    out = cli("detect t.csv -o o.csv").out
    assert "\x1b" not in out
    assert r"[2J" in out


def test_demo(cli):
    outcome = cli("demo")
    assert float(outcome.fact("ROC AUC").split()[0]) > 0.85
    assert outcome.fact("Speed").endswith("rows a second")
    assert "Wolberg" in Page("isogrove-demo.html").text
