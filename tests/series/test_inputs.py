"""Values and stamps as text: later batches are read as training was."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isogrove as ig
from isogrove.errors import InputError
from isogrove.table import BadCellsWarning

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.date_range("2023-12-01", periods=130)


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d %b %Y", "%Y%m%d"])
def test_one_update_is_read_as_training_was(Detector, simulate, pattern, tmp_path):
    y = np.round(1500 + 100 * simulate("season", 130))
    text = [f"{value:,.0f}".replace(",", ".") for value in y]  # 1.234 is a thousand and more
    text[5], y[5], text[6], y[6], text[7], y[7] = "1.400,5", 1400.5, "NA", np.nan, "(12)", -12
    stamps, kept = DAYS.strftime(pattern), [122, 123, 125, 129]  # 1 to 8 April
    typed = Detector(season=24).fit(y[:122], times=DAYS[:122])
    Detector(season=24).fit(text[:122], times=stamps[:122]).save(tmp_path / "model")
    loaded = ig.load(tmp_path / "model")
    for at in kept:
        expected = typed.update(y[at], times=DAYS[at])
        assert_array_equal(loaded.update(text[at], times=stamps[at]), expected)


def test_after_typed_training_a_batch_of_text_settles_its_own_spelling(simulate):
    y = simulate("white", 130).round(2)
    detector = ig.SeriesDetector().fit(y, times=DAYS)
    text = pd.Series([str(v).replace(".", ",") for v in y], DAYS.strftime("%d/%m/%Y"))
    assert_array_equal(detector.anomaly_score(text), detector.anomaly_score(y, times=DAYS))
    with pytest.raises(InputError, match="day first or the month first"):
        detector.update(1.0, times="10/04/2024")


def test_a_counter_is_not_taken_for_a_date_when_it_comes_to_look_like_one(simulate):
    y, counter = simulate("white", 101), np.arange(20_240_231, 20_240_332)
    detector = ig.SeriesDetector().fit(y[:100], times=counter[:100])
    assert detector.update(y[100], times=counter[100]) == pytest.approx(
        detector.anomaly_score(y)[100]
    )


def test_an_index_of_labels_gives_no_stamps(simulate):
    y = simulate("white", 48)
    expected = ig.SeriesDetector().fit(y).anomaly_score(y)
    for index in ([f"{hour % 24:02}:30" for hour in range(48)], [f"p{48 - i}" for i in range(48)]):
        series = pd.Series(y, index)
        assert_array_equal(ig.SeriesDetector().fit(series).anomaly_score(series), expected)


def test_bad_cells_can_count_as_gaps(Detector, simulate):
    y = simulate("white", 100)
    cells = [*y[:50], "broken", *y[51:]]
    y[50] = np.nan
    with pytest.warns(BadCellsWarning) as caught:
        detector = Detector(bad_cells="missing").fit(cells)
    assert caught[0].message.counts == {"y": 1}
    assert_array_equal(detector.anomaly_score(y), Detector().fit(y).anomaly_score(y))
    with pytest.warns(BadCellsWarning):
        assert detector.update(np.inf) == 0
