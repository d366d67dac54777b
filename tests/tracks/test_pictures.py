"""The plots, and the animated page in a real browser."""

import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from matplotlib.figure import Figure

from isogrove import plot
from isogrove.tracks import from_frame, simulate

HOSTILE = "</script><b id=bold>$_{a$ <!--"


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def pair():
    """One track goes right during times 0 to 100; the other goes down during 50 to 250."""
    rows = {"id": ["a"] * 3 + [HOSTILE] * 4, "t": [0, 1, 100, 50, 51, 52, 250]}
    rows |= {"x": [0, 1, 100, 50, 50, 50, 50], "y": [0, 0, 0, 0, 1, 2, 200], "k": HOSTILE}
    return from_frame(rows, label="k")


def test_each_track_has_the_colour_of_its_score_and_the_strangest_is_on_top(ax, pair):
    assert plot.tracks(pair, [0.9, 0.2], ids=["a", HOSTILE], top=1, ax=ax) is ax
    (lines,) = ax.collections
    assert lines.get_segments()[-1].tolist() == [[0, 0], [1, 0], [100, 0]]
    assert lines.get_array().tolist() == pytest.approx([0.2, 0.9], abs=0.01)
    assert [text.get_text() for text in ax.texts] == ["a"]
    assert ax.yaxis_inverted()


@pytest.mark.parametrize("scores", [None, [1, 1], [2, 1]])
def test_users_text_is_drawn_as_text(ax, pair, scores):
    plot.tracks(pair, scores, ax=ax).figure.draw_without_rendering()
    texts = ax.texts if scores else ax.get_legend().get_texts()
    assert any(HOSTILE in text.get_text() for text in texts)


def test_no_line_joins_two_tracks_or_crosses_a_hole(ax):
    tracks = simulate(30, 5, random_state=0).resample(max_gap=1)
    plot.tracks(tracks, ax=ax)
    drawn = sum(np.isfinite(np.diff(line.get_xdata())).sum() for line in ax.lines)
    assert drawn == tracks.to_frame(derivatives=True)["speed"].count()


def test_filling_shows_the_track_with_the_longest_gap(ax, pair):
    assert plot.track_filling(pair, ax=ax) is ax
    after, before, _ = ax.lines
    assert before.get_ydata().tolist() == [0, 1, 2, 200]
    assert after.get_ydata().tolist() == list(range(201))
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("scores", "message"), [([1], "ids=features"), ([1, np.nan], "track a has nan")]
)
def test_scores_that_do_not_fit(ax, pair, scores, message):
    with pytest.raises(ValueError, match=message):
        plot.tracks(pair, scores, ax=ax)
    with pytest.raises(ValueError, match=message):
        pair.animate(scores=scores)


def test_a_large_page_keeps_the_strangest_tracks_and_says_so():
    tracks = simulate(2500, 0, random_state=0).resample(0.2)
    page = tracks.animate(scores=np.arange(2500))
    shown = json.loads(re.search(r'application/json">(.*)</script>', page)[1])
    assert shown["ids"] == [str(name) for name in range(2500, 500, -1)]
    assert "the strangest 2,000 are shown; one point in 2 is drawn" in page
    assert len(page) < 4e6


# The test supplies the frames, so that it does not depend on the machine's speed.
CLOCK = """<script>
const seen = { errors: [] };
onerror = (message) => seen.errors.push(message);
let waiting = null, stamp = 0;
requestAnimationFrame = (call) => { waiting = call; };
cancelAnimationFrame = () => { waiting = null; };
function second() {
  for (let i = 0; i <= 10; i++) {
    const call = waiting;
    waiting = null;
    call?.(stamp += i && 100);
  }
}
</script>"""
USER = """<script>
const get = (id) => document.getElementById(id);
const look = (name) => seen[name] = [get("clock").value, get("play").textContent];
const inked = (a, b) => get("moving").getContext("2d")
  .getImageData(screenX(a * 50), screenY(b * 50), 1, 1).data[3] > 0;
second(); look("opened");
get("play").click(); second(); look("played");
seen.ink = [inked(25, 0), inked(75, 0), inked(50, 100)];
get("play").click(); second(); look("paused");
get("speed").value = "4"; get("play").click(); second(); look("faster");
second(); second(); look("ended");
get("seek").value = 150; get("seek").dispatchEvent(new Event("input")); look("sought");
seen.laterInk = [inked(25, 0), inked(50, 100)];
get("together").click(); seen.together = get("seek").max; get("together").click();
get("list").lastChild.click(); look("chosen");
seen.list = [...get("list").children].map((row) => [row.firstChild.textContent, row.className]);
seen.heading = document.querySelector("h1").textContent;
seen.injected = get("bold") !== null;
seen.fetched = performance.getEntriesByType("resource").length;
document.body.textContent = JSON.stringify(seen);
</script>"""


def test_the_pages_buttons_in_chromium(pair, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("Chromium is not installed")
    path = tmp_path / "page.html"
    page = pair.animate(path, [0.9, 0.2], ids=["a", HOSTILE], threshold=0.5, title=HOSTILE)
    assert path.read_text("utf-8") == page
    path.write_text(page.replace("<body>", "<body>" + CLOCK) + USER, "utf-8")
    command = [browser, "--headless", "--no-sandbox", "--disable-background-networking"]
    command += [f"--user-data-dir={tmp_path}", "--dump-dom", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600).stdout
    assert json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1])) == {
        "errors": [],
        "opened": ["time 0", "Play"],
        "played": ["time 25", "Pause"],
        "ink": [True, False, False],
        "paused": ["time 25", "Play"],
        "faster": ["time 125", "Pause"],
        "ended": ["time 250", "Play"],
        "sought": ["time 150", "Play"],
        "laterInk": [False, True],
        "together": "200",
        "chosen": ["time 50", "Pause"],
        "list": [[f"a ({HOSTILE})", "flagged"], [f"{HOSTILE} ({HOSTILE})", ""]],
        "heading": HOSTILE,
        "injected": False,
        "fetched": 0,
    }


def test_names_do_not_overlap_and_a_huge_score_leaves_colours_for_the_rest(ax):
    rows = {"id": np.repeat(range(20), 2), "t": [0, 1] * 20, "x": [0, 1] * 20, "y": 0}
    plot.tracks(from_frame(rows), [*range(19), 1e6], ax=ax).figure.draw_without_rendering()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 5
    assert len(ax.collections[0].get_array()) > 15
