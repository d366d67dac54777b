import bz2
import csv
import gzip
import io
import warnings
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from pyarrow import parquet

from isogrove import cells as grammar
from isogrove.errors import Option
from isogrove.files import TableFile, TableFileError, first_rows, read_table, table_writer, text
from isogrove.files.columns import plain_numbers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = "name,amount,count\nann,1234.5,3\nbob,-0.25,12\ncy,7.125,\ndee,8,40\n"
TABLE = pl.DataFrame(
    {
        "name": ["ann", "bob", "cy", "dee"],
        "amount": [1234.5, -0.25, 7.125, 8],
        "count": [3, 12, None, 40],
    }
)
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def column(saved):
    def read(cells, **options):
        rows = "".join(f"k{i};{cell}\n" for i, cell in enumerate(cells))
        return read_table(saved("key;v\n" + rows), **options)["v"]

    return read


SAVED_AS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "thousands points": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace(".", ",").replace("1234", "1\u202f234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "brackets": CLEAN.replace("-0.25", "($0.25)"),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "title": "Sales, by person\n\n" + CLEAN,
    "title of the table's width": "Sales,,\n,,\n" + CLEAN,
    "title with a number": "Report,2024,\nRows,4,\n\n" + CLEAN,
    "bom and title": "\ufeffSales\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
    "comments": "# made by hand, today, again\n" + CLEAN + "# end\n",
    "group names": "Who,What,\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\nbob", "\n\n,,\n  \nbob") + ",,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",", ", ").replace("1234.5", '"1,234.5"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("count,", "count"),
    "question mark": CLEAN.replace("125,", "125,?"),
    "NA": CLEAN.replace("125,", "125,NA"),
    "dash": CLEAN.replace("125,", "125,-"),
    "totals": CLEAN + "Total,1249.375,55\n",
    "aligned": "  name  amount count\n  ann   1234.5  3\n bob\t-0.25  12 \ncy 7.125 NA\n\ndee 8 40",
    "spaced, commas": "name amount count\nann 1234,5 3\nbob -0,25 12\ncy 7,125 NA\ndee 8 40",
    "savetxt header": "# name amount count\nann 1234.5 3\nbob -0.25 12\ncy 7.125 ?\ndee 8 40\n",
    "short rows": CLEAN.replace("125,", "125"),
    "units": CLEAN.replace("count\n", "count\n,EUR,pieces\n"),
    "one unit": CLEAN.replace("count\n", "count\n-,$,-\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_table(saved, form):
    assert_frame_equal(read_table(saved(SAVED_AS[form])), TABLE)


def test_real_files_agree_with_pandas(data):
    german = read_table(data / "tables" / "german.data")
    expected = pd.read_csv(data / "tables" / "german.data", sep=" ", header=None)
    assert german.rows() == list(expected.itertuples(index=False, name=None))
    thyroid = read_table(data / "tables" / "hypothyroid.csv")
    expected = pl.from_pandas(pd.read_csv(data / "tables" / "hypothyroid.csv", na_values="?"))
    assert_frame_equal(thyroid.cast(expected.schema), expected)
    assert thyroid["TSH"].dtype == pl.Float64


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2.5\n3,4\n5,6\n", ["column_1", "column_2"], 3),
        ("A title\n1,2.5\n3,4\n5,6\n", ["column_1", "column_2"], 3),
        ("?,2.5\n3,4\n5,6\n", ["column_1", "column_2"], 3),
        ("1,,\n3,4,5\n5,6,7\n", ["column_1", "column_2", "column_3"], 3),
        ("1,5 2,5\n3,5 4,5\n5,5 6,5\n", ["column_1", "column_2"], 3),
        ("a,x\nb,x\na,y\na,x\nb,y\n", ["column_1", "column_2"], 5),
        ("who,where\na,x\nb,x\n", ["who", "where"], 2),
        ("0,1,2\n.5,.1,.2\n.3,.4,.9\n", ["0", "1", "2"], 2),
        (",0,1\n0,.1,.2\n1,.4,.9\n", ["column_1", "0", "1"], 2),
        ("id,2019,2020\n1,5,6\n2,7,8\n", ["id", "2019", "2020"], 2),
        ("country,2019,2020\nPeru,5.5,6.1\nChad,7.2,8.3\n", ["country", "2019", "2020"], 2),
        ('"a" "b"\n"r1" 1 2\n"r2" 3 4\n', ["column_1", "a", "b"], 2),
        ("a,a,a_2,\n1,2,3,4\n5,6,7,8\n", ["a", "a_3", "a_2", "column_4"], 2),
        ('"two\nlines",b\n1,2\n3,4\n', ["two\nlines", "b"], 2),
        ("*,b c\n1,2\n3,4\n", ["*", "b c"], 2),
        ("value\n\n1\n2\n\n3\n\n", ["value"], 4),
        ("value\n1,5\n2,25\n3,5\n", ["value"], 3),
        ("Sales report\n\nvalue\n1\n2\n3\n", ["value"], 3),
        ("when\n2024-01-01 10:00\n2024-01-01 11:00\n", ["when"], 2),
        ("city\nNew York\nSan Jose\nLos Angeles\n", ["city"], 3),
        ("1\n2\n3\n", ["column_1"], 3),
        ("a,b\n1,2\n", ["a", "b"], 1),
        ("a,b,c,d,e\n1,2\n1,2,3\n1,2,3,4\n1,2,3,4,5\n1,2,3\n", list("abcde"), 5),
        ("a,b,c,d\n1,,,\n2,,,\n3,4,5,6\n", ["a", "b", "c", "d"], 3),
    ],
)
def test_header_or_none(saved, content, names, rows):
    table = read_table(saved(content))
    assert (table.columns, len(table)) == (names, rows)


def test_several_header_rows(saved):
    path = saved("scorer,net,net\nbodyparts,nose,nose\ncoords,x,y\n0,1.5,2.5\n1,3.5,4.5\n")
    assert first_rows(path, 3)[2] == ["coords", "x", "y"]
    assert read_table(path, header=3)["net/nose/y"].to_list() == [2.5, 4.5]


def test_options_overrule_the_guesses(saved):
    path = saved("x\n10:20\n1:-999\n3:4\n".encode("utf-16"))
    options = {"encoding": "utf-16", "separator": ":", "skip": 1, "missing": ("-999",)}
    assert read_table(path, header=1, **options).to_dicts() == [
        {"10": 1, "20": None},
        {"10": 3, "20": 4},
    ]
    assert len(read_table(path, header=0, **options)) == 3


def test_a_stray_cell_is_named_by_its_line(column):
    cells = [*map(str, range(50)), "oops", "7"]
    with pytest.raises(TableFileError, match=r"line 52 of column 'v'.*'oops'"):
        column(cells)
    assert column(cells, missing=("oops",)).to_list() == [*range(50), None, 7]
    assert column(cells, text=["v"]).to_list() == cells


def test_text_that_the_user_names_is_kept_as_it_is(column):
    assert column(["NA", "EU", "007"], text=["v"]).to_list() == ["NA", "EU", "007"]


@pytest.mark.parametrize(
    "cells", [["02134", "10001", "00501"], ["123456789012345678901", "123456789012345678902"]]
)
def test_codes_stay_text(column, cells):
    assert column(cells).to_list() == cells


def test_skip_may_pass_more_lines_than_the_layout_looks_at(saved):
    assert_frame_equal(read_table(saved("setting\n" * 300 + CLEAN), skip=300), TABLE)


LOGGER = "TOA5,Site\ntime,t0,t1\nTS,Deg C,Deg C\n,Max,Max\n" + "2024-04-01,1.5,2.5\n" * 5


@pytest.mark.parametrize(("header", "name"), [(None, "t0"), (2, "t0/Deg C"), (3, "t0/Deg C/Max")])
def test_rows_of_units_are_not_data(saved, header, name):
    assert read_table(saved(LOGGER), header=header)[name].to_list() == [1.5] * 5


def test_a_first_record_with_a_bad_cell_is_not_taken_for_units(saved):
    with pytest.raises(TableFileError, match=r"line 2 .*'oops'"):
        read_table(saved("name,x\nann,oops\n" + "".join(f"bob,{i}\n" for i in range(50))))


def test_advice_names_a_parameter(saved):
    with pytest.raises(TableFileError) as error:
        read_table(saved("A title\n1,2,3\n4,5,6\n"), header=1, skip=0)
    assert Option("skip", 1) in error.value.args


def test_a_long_cell_needs_no_change_to_the_csv_module(saved):
    long, limit = "x, y\n" * 10 + "z" * 200_000, csv.field_size_limit()
    assert read_table(saved(f'a,b\n1,"{long}"\n2,v\n3,w\n'))["b"].to_list() == [long, "v", "w"]
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_name_is_never_a_pattern(saved, tmp_path, name):
    path = saved("^a$,^b$,*\n1,x,2024-01-02\n2,y,2024-01-03\n3,x,2024-01-04\n")
    with TableFile(path) as file, table_writer(tmp_path / name) as write:
        assert file.read(most=2).values.shape == (2, 3)
        write(file.read())
    assert read_table(tmp_path / name).row(1, named=True) == {
        "^a$": 2,
        "^b$": "y",
        "*": date(2024, 1, 3),
    }


def test_an_ambiguous_comma_is_settled_by_other_columns_or_by_the_user(saved, column):
    with pytest.raises(TableFileError, match=r"line 2 .*'1,234'.*decimal="):
        column(["1,234", "987"])
    assert column(["1,234", "987"], decimal=",").to_list() == [1.234, 987]
    assert column(["1,234", "987"], decimal=".").to_list() == [1234, 987]
    assert read_table(saved("a;b\n1.234;0,5\n987;2,25\n"))["a"].to_list() == [1234, 987]
    assert read_table(saved("a;b\n1,234;0.5\n987;2.25\n"))["a"].to_list() == [1234, 987]
    assert read_table(saved("a;b\n1.234;5\n987;2\n"))["a"].to_list() == [1.234, 987]


def test_dates_of_mixed_precision_and_offsets(column):
    assert column(["2024-01-02", "2024-01-02 03:04"]).dt.hour().to_list() == [0, 3]
    assert column(["1/31/2024", "2/1/24"]).to_list() == [date(2024, 1, 31), date(2024, 2, 1)]
    zoned = column(["2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00", "2024-03-31T02:30Z"])
    assert zoned.to_list() == [datetime(2024, 3, 31, h, 30, tzinfo=UTC) for h in range(3)]


def test_day_or_month_first_is_never_guessed(column):
    cells = ["01/02/2024", "03/02/2024"]
    with pytest.raises(TableFileError, match="dates='dmy'"):
        column(cells)
    assert column(cells, dates="mdy")[0] == date(2024, 1, 2)
    with pytest.raises(TableFileError, match=r"line 4 .*'2024-02-30'"):
        column(["2024-02-01", "2024-02-02", "2024-02-30"])


def test_booleans(column):
    assert column(["TRUE", "false", "", "True"]).to_list() == [True, False, None, True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "line 4 has 3 cells"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "line 4, the last, has too few"),
        ("a b\n1 2\n3 4\n5\n6 7\n", "line 4 has 1 cell"),
        ('a,b\n1,x\n2,y\n3,"z\n4,w\n5,v\n', "quote on line 4"),
        ("a,b\n1,2\n  \n\n3,x\n5,6\n7,8\n", "line 5 .*'x'"),
        ("name,b\nRen\xe9,2\n".encode("cp1252"), "encoding="),
        (("a,b\n" + "x,1\n" * 5000 + "\xe9,2\n").encode("cp1252"), "encoding="),
        ("a,b\n1,2\n".encode("utf-16"), "encoding="),
        ('{"a": 1, "b": 2}\n{"a": 2, "b": 3}\n', "JSON"),
        (gzip.compress(b"a,b\n" + b"1,2\n3,4\n" * 50_000)[:-40], "cannot be read"),
        (b"PAR1\x15\x04" + bytes(50), "cannot be read"),
        (b"PK\x03\x04" + bytes(50), "workbook"),
        (b"\x93NUMPY\x01\x00" + bytes(50), "cannot be read"),
        ("a,b\n" + "x" * (3 << 20), "longer than the limit"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_what_cannot_be_read_names_the_file_and_the_cause(saved, content, cause):
    with pytest.raises(TableFileError, match=cause) as error:
        read_table(saved(content))
    assert "table.csv" in str(error.value)


def test_parquet_and_npy(tmp_path):
    TABLE.write_parquet(tmp_path / "any.name")
    assert_frame_equal(read_table(tmp_path / "any.name"), TABLE)
    matrix = np.arange(12.0).reshape(4, 3)
    for array in (matrix, np.asfortranarray(matrix), matrix.astype(">f4"), matrix.astype("f2")):
        np.save(tmp_path / "a.npy", array)
        np.testing.assert_array_equal(read_table(tmp_path / "a.npy").to_numpy(), matrix)
    np.save(tmp_path / "a.npy", np.array([(1, "x"), (2, "y")], dtype=[("n", "i4"), ("s", "U2")]))
    assert read_table(tmp_path / "a.npy").rows() == [(1, "x"), (2, "y")]
    for array in (np.zeros((2, 2, 2)), np.array([{}, {}]), np.zeros(3, complex), np.zeros((0, 2))):
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(TableFileError):
            read_table(tmp_path / "a.npy")


def test_workbook(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Sales")
    rows = [["Sales"], [], [None, "code", "tiny", "day", "mixed"]]
    rows += [[None, "007", 1.23456789012e-11, date(2024, 1, 2), 1.23456789012e-11], []]
    rows += [[None, "008", 2, date(2024, 1, 3), "NA"], [None, "009", 3, date(2024, 1, 4), "4.5"]]
    for row in rows:
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").to_dict(as_series=False) == {
        "code": ["007", "008", "009"],
        "tiny": [1.23456789012e-11, 2, 3],
        "day": [date(2024, 1, d) for d in (2, 3, 4)],
        "mixed": [1.23456789012e-11, None, 4.5],
    }
    sheet["C7"] = "oops"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(TableFileError, match=r"row 7 of column 'tiny'.*'oops'"):
        read_table(tmp_path / "book.xlsx")
    with pytest.raises(TableFileError, match="'Costs' is not among"):
        read_table(tmp_path / "book.xlsx", sheet="Costs")


def workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_typed_numbers_are_not_parsed_again(tmp_path):
    rows = [("price", "weight", "mixed"), ("10,50", 1.125, 1.125), ("11,50", "-", "2,5")]
    path = workbook(tmp_path / "a.xlsx", data=[*rows, ("12,50", 1.375, "1.125")])
    assert read_table(path).rows() == [(10.5, 1.125, 1.125), (11.5, None, 2.5), (12.5, 1.375, 1125)]
    with TableFile(path) as file:
        assert file.read().cells["weight"].to_list() == ["1.125", "-", "1.375"]


def test_an_error_cell_is_a_gap_and_a_hidden_sheet_is_passed_over(tmp_path):
    day = date(2024, 1, 2)
    rows = [(1.23456789012e-11, day), ("#NAME?", day), (2.5, day)]
    path = workbook(tmp_path / "a.xlsx", hidden=[[i] for i in range(50)], data=[("a", "b"), *rows])
    assert read_table(path).rows() == [rows[0], (None, day), rows[2]]
    assert len(read_table(path, sheet="hidden")) == 50


def test_parquet_types_that_polars_lacks(tmp_path):
    columns = {
        "when": pa.array([0, 3600_000], pa.timestamp("ms", "+05:30")),
        "^a$": pa.array([Decimal("1.25"), Decimal("-2.5")], pa.decimal256(50, 2)),
        "half": pa.array(np.array([0.5, 2], np.float16)),
    }
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet").rows() == [
        (datetime(1970, 1, 1, 0, tzinfo=UTC), 1.25, 0.5),
        (datetime(1970, 1, 1, 1, tzinfo=UTC), -2.5, 2),
    ]


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(text, "LONGEST_ROW", 256)
    monkeypatch.setattr(text, "BATCH_CELLS", 800)


@pytest.mark.parametrize("separator", [";", " "])
def test_every_row_knows_its_line(saved, small_batches, separator):
    lines = ["a;b", *(f"{i};{i},5" if i % 50 else " " for i in range(3000))]
    path = saved("\n".join(lines).replace(";", separator))
    with TableFile(path) as file:
        parts = list(file.batches())
    assert len(parts) > 5
    places = [t.place(row) for t in parts for row in range(len(t.cells))]
    assert places == [f"line {i + 2}" for i in range(3000) if i % 50]


@pytest.mark.parametrize("comma", [",", ", "])
def test_short_rows_keep_their_order_across_batches(saved, small_batches, comma):
    rows = [(i, "w", None if i % 3 or i > 900 else i) for i in range(2000)]
    lines = (f'{i}{comma}"w"' + ("" if last is None else f",{last}") for i, _, last in rows)
    with pytest.warns(UserWarning, match="short rows, such as line 3"):
        assert read_table(saved("\n".join(["a,b,c", *lines]))).rows() == rows


def test_gaps_in_a_lone_column_survive_batches(saved, small_batches):
    cells = [*range(400), *[None] * 4000, *range(400)]
    lines = ("" if cell is None else str(cell) for cell in cells)
    assert read_table(saved("\n".join(["x", *lines]) + "\n" * 4000))["x"].to_list() == cells


def test_quotes_in_spaced_text_may_start_late_and_span_batches(saved, small_batches):
    rows = [(i, "w" if i < 500 else f"two words\n{i}") for i in range(1000)]
    lines = (f"  {n}\tw\n" if word == "w" else f' {n}  "{word}"\n' for n, word in rows)
    assert read_table(saved("n word\n" + "".join(lines)), separator=" ").rows() == rows


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.from_regex(r"[-+]?[0-9]{0,4}(\.[0-9]{0,4})?(e-?[0-9])?|NA|nan|-?inf", fullmatch=True),
        min_size=1,
        max_size=5,
    )
)
def test_the_fast_path_reads_numbers_as_the_grammar_does(cells):
    column = pl.Series(cells)
    if (fast := plain_numbers(column)) is not None:
        slow = grammar.as_numbers(grammar.Texts.from_arrow(column), "x", grammar.Hints())
        np.testing.assert_array_equal(fast.to_numpy(), slow)


def test_a_sample_is_uniform_ordered_and_seeded(saved, small_batches):
    path = saved("n\n" + "".join(f"{i}\n" for i in range(20_000)))

    def sample(seed):
        with TableFile(path) as file:
            return file.read(most=1000, seed=seed).values["n"].to_numpy()

    rows = sample(1)
    assert len(rows) == 1000
    assert (np.diff(rows) > 0).all()
    assert np.abs(np.bincount(rows // 4000) - 200).max() < 50
    np.testing.assert_array_equal(rows, sample(1))
    assert (rows != sample(2)).any()


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False), st.text('ab ,;"\n\té', max_size=6), st.integers(0, 9)
        ),
        min_size=3,
        max_size=12,
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, quoting):
    rows = [(x, f"w{word}.", n) for x, word, n in rows]
    content = io.StringIO()
    csv.writer(content, delimiter=separator, quoting=quoting).writerows([("x", "w", "n"), *rows])
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    path.write_bytes(content.getvalue().encode())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert read_table(path).rows() == rows
