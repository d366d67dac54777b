"""Each recipe goes from a file to a right answer and a picture, on simulated and real data."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def recipe(tmp_path, monkeypatch, capsys):
    def run(name, *files):
        monkeypatch.setattr(sys, "argv", [name, *map(str, files), "--out", str(tmp_path)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        plt.close("all")
        assert plt.imread(tmp_path / f"{name}.png").std() > 0.05
        return capsys.readouterr().out

    return run


def precisions(out):
    return [float(figure) for figure in re.findall(r"Average precision, .*: (\S+)", out)]


def test_marks_tell_simulated_fraud_from_discounts(recipe):
    whole, grouped, marked = precisions(recipe("fraud"))
    assert whole < grouped < 0.8 < marked


def test_products_bring_out_real_fraud(recipe, data):
    whole, grouped, _ = precisions(recipe("fraud", data / "tables" / "sales.csv.gz"))
    assert whole < 0.3 < 0.55 < grouped


def test_simulated_incidents_name_their_sensors(recipe):
    assert re.findall(r"(\w+) = ", recipe("sensors")) == ["flow", "temperature"]


def test_a_real_valve_shows_in_the_flow(recipe, data):
    assert "Flow" in recipe("sensors", data / "skab" / "valve2_1.csv.gz")


def test_a_simulated_dart_ranks_first_and_the_glitches_are_set_aside(recipe):
    count, first = recipe("animals").splitlines()[:2]
    assert " 2 glitches" in count
    assert 2950 <= int(re.search(r"\d{3,}", first)[0]) <= 3020


def test_a_real_mouse_has_glitches_and_odd_stretches(recipe, data):
    out = recipe("animals", data / "tracks" / "deeplabcut_mouse.csv")
    assert int(re.search(r"(\d+) glitches", out)[1]) > 0
    assert "usual" in out
