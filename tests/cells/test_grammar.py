import datetime
import math

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from isogrove import cells
from isogrove.cells import Format, Hints, Texts
from isogrove.errors import InputError, Option

from .spellings import NUMBERS, TIMES

NAN = math.nan
BACKINGS = {
    "list": cells.from_cells,
    "views": lambda column: Texts.from_arrow(pl.Series(["x", *column])[1:]),
    "chunks": lambda column: Texts.from_arrow(
        pa.chunked_array([column[:3], [], column[3:]], "str")
    ),
    "large": lambda column: Texts.from_arrow(pa.chunked_array([["x", *column]], "large_str")[1:]),
}


def seconds(moment):
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def read(column, **hints):
    texts = cells.from_cells(column)
    return cells.read(texts, cells.infer(texts, Hints(**hints)))


@pytest.mark.parametrize("backing", BACKINGS.values(), ids=BACKINGS)
def test_each_spelling_gives_the_values_that_were_written(backing):
    for name, (column, values) in NUMBERS.items():
        np.testing.assert_array_equal(cells.as_numbers(backing(column)), values, name)
    for name, (column, moments) in TIMES.items():
        assert cells.as_times(backing(column)).seconds.tolist() == list(map(seconds, moments)), name


@pytest.mark.parametrize("backing", BACKINGS.values(), ids=BACKINGS)
def test_labels_and_codes_give_back_the_cells(backing):
    column = [f"{'é' * (n % 9)}{n}" for n in np.random.default_rng(0).integers(0, 700, 2000)]
    texts = backing([*column, None])
    assert texts.cell(1234) == column[1234]
    assert [texts.labels[code] for code in texts.codes] == [*column, ""]
    assert len(texts.labels) == len(set(column)) + 1


def test_a_format_reads_one_row_as_it_read_the_column():
    for name, (column, _) in (NUMBERS | TIMES).items():
        whole = read(column)
        field = "seconds" if name in TIMES else "values"
        alone = [cells.read(cells.from_cells([cell]), whole.format).column for cell in column]
        found = [getattr(each, field)[0] for each in alone]
        np.testing.assert_array_equal(found, getattr(whole.column, field), name)


def test_numbers_round_as_float_does():
    rng = np.random.default_rng(1)
    values = rng.normal(size=5000) * 10.0 ** rng.integers(-20, 20, 5000)
    column = [f"{v:.{rng.integers(0, 22)}{rng.choice(['f', 'e'])}}" for v in values]
    column += ["5e-324", "1e-400", "1e400", "-Infinity", ".5", "5.", "+7", "9007199254740993"]
    assert cells.as_numbers(cells.from_cells(column)).tolist() == list(map(float, column))


def test_the_calendar_is_numpys_to_the_microsecond():
    ticks = np.random.default_rng(2).integers(-(2**52), 2**52, 5000)
    moments = ticks.astype("M8[us]")
    for column in (moments, moments.astype("M8[ns]"), moments.astype(str)):
        np.testing.assert_array_equal(
            cells.as_times(cells.from_array(column)).microseconds(), ticks
        )


@pytest.mark.parametrize(
    ("column", "hints", "values"),
    [
        (["1.234", "2.500"], {}, [1.234, 2.5]),
        (["1.234", "2.500"], {"usual_decimal": ","}, [1234, 2500]),
        (["1.234", "2.5"], {"usual_decimal": ","}, [1.234, 2.5]),
        (["1,234", "2,5"], {}, [1.234, 2.5]),
        (["1,234", "7"], {"decimal": "."}, [1234, 7]),
        (["$1,234", "$7", "8"], {}, [1234, 7, 8]),
        (["1,23,456", "\N{FULLWIDTH DIGIT SEVEN}"], {}, [123456, 7]),
        (["12,- €", "12,50 €"], {}, [12, 12.5]),
        (["7"] * 20_000 + ["1.234", "1,5"], {}, [7] * 20_000 + [1234, 1.5]),
        (["(5) €", "5 €-", "(5 €)"], {}, [-5, -5, -5]),
        ([1.125, "2,5", "3,75", None], {}, [1.125, 2.5, 3.75, NAN]),
        (["TRUE", "false", "NA"], {}, [1, 0, NAN]),
        (["26:30:00", "-", "-0:00:01.5", "P1DT2H", "PT0.5S"], {}, [95400, NAN, -1.5, 93600, 0.5]),
        (["-1 days +23:00:00", "2 days 00:00:01"], {}, [-3600, 172801]),
        ([datetime.timedelta(-1, 5), "-", datetime.timedelta(0, 90)], {}, [-86395, NAN, 90]),
        (["1", "-999.0", "n/k"], {"missing": ("-999", "n/k")}, [1, NAN, NAN]),
        ([1, -999], {"missing": ("-999",)}, [1, NAN]),
        (["02134", "10001"], {"kind": "number"}, [2134, 10001]),
        (["36 months", "60 months"], {"kind": "number"}, [36, 60]),
    ],
)
def test_numbers(column, hints, values):
    reading = read(column, **hints)
    np.testing.assert_array_equal(reading.column.values, values)
    assert not len(reading.bad)


@pytest.mark.parametrize(
    ("cell", "hints", "iso"),
    [
        ("01.02.2024", {}, "2024-02-01"),
        ("01/02/2024", {"dates": "mdy"}, "2024-01-02"),
        ("1/1/69 12:05 AM", {}, "1969-01-01T00:05"),
        ("Sept 3rd, 2024 12:05 p.m.", {}, "2024-09-03T12:05"),
        ("2024-02-29 9:05", {}, "2024-02-29T09:05"),
        ("2024-03-31_14-05-09", {}, "2024-03-31T14:05:09"),
        ("2024-03-31T14-05", {}, "2024-03-31T14:00-05:00"),
        ("2024-03-31 24:00:00", {}, "2024-04-01"),
        ("2024Q1", {}, "2024-01-01"),
        ("2024-Q4", {}, "2024-10-01"),
        ("Q2 2024", {}, "2024-04-01"),
        ("Mar-24", {}, "2024-03-01"),
        ("03/2024", {}, "2024-03-01"),
        ("2024M03", {}, "2024-03-01"),
        ("Q2-24", {}, "2024-04-01"),
        ("2024-H2", {}, "2024-07-01"),
        ("2024/25", {}, "2024-01-01"),
        ("FY2024", {}, "2024-01-01"),
        ("fy 24", {}, "2024-01-01"),
        ("FY2024/25", {}, "2024-01-01"),
        ("FY24-Q2", {}, "2024-04-01"),
        ("Q3 FY2024", {}, "2024-07-01"),
        ("2024年3月31日", {}, "2024-03-31"),
        ("20240331", {"kind": "time"}, "2024-03-31"),
        (20240331, {"kind": "time"}, "2024-03-31"),
        ("2:05:09 PM", {}, "1970-01-01T14:05:09"),
    ],
)
def test_times(cell, hints, iso):
    assert read([cell], **hints).column.seconds[0] == seconds(datetime.datetime.fromisoformat(iso))


def test_each_row_keeps_its_own_offset():
    times = read(["2024-03-31 01:00", "2024-03-31 01:00+01:00", "2024-03-31 03:00-0230"]).column
    np.testing.assert_array_equal(times.offset, [NAN, 3600, -9000])


@pytest.mark.parametrize(
    ("kind", "column"),
    [
        ("number", ["1_000", "1,2,3", "1.2.3", "--5", "(5", "5)", "0x1F", "5%", "12-A", "\ud800"]),
        ("number", ["1,234", "€1.234", "information", "1e+", "$", "5\0"]),
        ("time", ["2023-02-29", "2024-13-01", "2024-03-31 25:00", "2024-03-31 10:61", "1.2.24"]),
        ("time", ["01/02/2024", "2024-03-31 13:00 PM", "2024-03-31 10:00 EST", "2024-W53", "May"]),
        ("time", ["2024Q5", "2024-Q0", "2024Q12", "Q1", "Q12", "FY", "FY3120", "FY24/27"]),
        ("time", ["Mar 24", "13/2024", "2024/27", "2024H3", "2024M13", "Q1_10", "Q110", "M1-24"]),
        ("duration", ["P1M", "P", "1:60:00", "5"]),
    ],
)
def test_bad_cells_are_reported_and_get_no_value(kind, column):
    reading = cells.read(cells.from_cells(column), Format(kind))
    assert reading.bad.tolist() == list(range(len(column)))
    assert np.isnan(getattr(reading.column, "seconds" if kind == "time" else "values")).all()


@pytest.mark.parametrize(
    "column",
    [
        ["02134", "10001"],
        ["1", "2", "3+"] * 5,
        ["36 months", "60 months"],
        ["192.168.100.200", "10.100.200.100"],
        ["12345678901234567890123", "12345678901234567890124"],
        [f"{n}A" for n in range(30)],
        [f"{n}B" if n % 2 else f"{n}" for n in range(60)],
        [f"{n}" if n % 3 else f"A{n}" for n in range(60)],
        ["none", "mild", "-"],
    ],
)
def test_codes_stay_text(column):
    texts = read(column).column
    assert [texts.labels[code] for code in texts.codes] == column


def test_only_a_declared_category_keeps_na():
    assert read(["NA", " ZA"]).column.labels == ["", "ZA"]
    assert read(["NA", "7"], kind="category").column.labels == ["NA", "7"]


@pytest.mark.parametrize(
    ("column", "option", "settled"),
    [(["7", "1,234"], "decimal", "1,5"), (["01/01/2024", "01/02/2024"], "dates", "13/02/2024")],
)
def test_two_readings_are_refused_unless_some_row_settles_them(column, option, settled):
    with pytest.raises(InputError, match="may be") as caught:
        read(column)
    assert caught.value.row == 1
    advice = [part for part in caught.value.args if isinstance(part, Option)]
    assert [part.name for part in advice] == [option, option]
    assert not any(len(read(column, **{option: part.value}).bad) for part in advice)
    assert getattr(read([*column * 20_000, settled]).format, option) in (",", "dmy")


def test_a_second_unit_is_named_and_never_advised_away():
    reading = read(["oops", *(f"{n}.5 kg" for n in range(40)), "2500 g"])
    error = reading.error("mass", "; skip it with ", Option("bad_cells", "missing"))
    assert error.row == 41
    assert "is in g, but the column's other values are in kg" in str(error)
    assert "bad_cells" not in str(error)


def test_a_sparse_column_is_judged_by_the_cells_that_it_has():
    column = [""] * 50_000
    column[31_234] = "2024-03-31"
    assert read(column).format.kind == "time"


def test_the_decimal_mark_of_a_table():
    def shown(*columns):
        return cells.decimal_shown(map(cells.from_cells, columns))

    assert shown(["1,5"], ["1.234"], ["a.b"], ["192.168.100.200"]) == ","
    assert shown(["1,5"], ["1.5"]) is None
