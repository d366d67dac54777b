"""The published figures are those of the committed results."""


def test_the_pages_are_what_the_results_give(script):
    for page, text in script("publish").pages().items():
        assert "<!-- results: " in text, page
        assert page.read_text(encoding="utf-8") == text, "run python benchmarks/publish.py"


def test_the_chart_is_of_the_results(script):
    speed, folder = script("speed_tables"), script("publish").FOLDER
    chart = (folder / "scoring.svg").read_text(encoding="utf-8")
    for case in speed.scoring(speed.runs()["forest"]):
        assert f">{speed.rounded(case['ratio'])}x {case['peer']}<" in chart


def test_a_folded_group_shows_its_mean_and_its_miss(script):
    case = {"group": "Work", "time": 0.002, "memory": 5, "peer": "peer", "target": 2, "mean": 5}
    cases = [case | {"case": "fast", "ratio": 16}, case | {"case": "slow", "ratio": 1}]
    cases.append(case | {"case": "limited", "ratio": 3, "seconds": 0.001})
    assert script("speed_tables").folded(cases).splitlines()[2:] == [
        "| Work | peer | **4.0x** | Worst of 2: **1.0x**, slow |",
        "|  | peer | 3.0x | limited: **2.0 ms**, 5 MB |",
    ]
