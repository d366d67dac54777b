import csv
import gzip
import os
from datetime import timedelta

import polars as pl
import pytest

from isogrove.files import Table, TableFile, atomic, table_writer, text


def copy(source, target, columns=None):
    with TableFile(source, note=lambda _: None) as file, table_writer(target) as write:
        for table in file.batches(columns):
            write(table)


def rows_of(path, **dialect):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return list(csv.reader(file, **dialect))


@pytest.mark.parametrize("name", ["out.csv", "out.TSV", "out.csv.gz"])
def test_cells_come_out_as_they_went_in(tmp_path, name):
    source = tmp_path / "in.csv"
    source.write_text(
        'zip,id,x,t\n00501,12345678901234567890123,1.50,"a, ""b""\nc"\n'
        "02134,12345678901234567890124,?,NA\n10001,1,-2e3,\n"
    )
    copy(source, tmp_path / name)
    assert rows_of(tmp_path / name, delimiter="\t" if "TSV" in name else ",") == rows_of(source)


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =A1", "-cmd|x"]
    safe = ["-3", "+4.5", "-1,5", "-1e-5", "-", "a=b", "-$3", "-5 kg"]
    cells = pl.DataFrame(
        {"=name": risky + safe, "kind": pl.Series(risky + safe, dtype=pl.Categorical)}
    )
    with table_writer(tmp_path / "out.csv") as write:
        write(Table(cells, pl.DataFrame()))
    expected = [["'" + cell] * 2 for cell in risky] + [[cell] * 2 for cell in safe]
    assert rows_of(tmp_path / "out.csv") == [["'=name", "kind"], *expected]


def test_types_that_csv_lacks_are_spelled_out(tmp_path):
    cells = pl.DataFrame({"l": [[1, 2]], "b": [b"\x00\xff"], "d": [timedelta(hours=1)]})
    with table_writer(tmp_path / "out.csv") as write:
        write(Table(cells, pl.DataFrame()))
    assert rows_of(tmp_path / "out.csv")[1] == ["[1, 2]", "00ff", "PT1H"]


def test_parquet_has_types_that_lose_nothing_however_late_the_surprise(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "LONGEST_ROW", 256)
    lines = [f"{i},{i},{i},{i},2024-01-02" for i in range(900)] + [
        "900,0.5,007,C1,2024-01-02 10:00"
    ]
    (tmp_path / "in.csv").write_text("\n".join(["n,x,code,ref,day", *lines]))
    copy(tmp_path / "in.csv", tmp_path / "out.parquet", ["x", "day"])
    out = pl.read_parquet(tmp_path / "out.parquet")
    assert out.dtypes == [pl.Int64, pl.Float64, pl.String, pl.String, pl.Datetime("us")]
    assert out["n"].to_list() == list(range(901))
    assert [out.row(i)[1:4] for i in (5, -1)] == [(5, "5", "5"), (0.5, "007", "C1")]
    assert sorted(os.listdir(tmp_path)) == ["in.csv", "out.parquet"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.csv.gz"])
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, name):
    (tmp_path / name).write_text("old")

    def fail():
        with table_writer(tmp_path / name) as write:
            write(Table(pl.DataFrame({"a": [1]}), pl.DataFrame()))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert os.listdir(tmp_path) == [name]
    assert (tmp_path / name).read_text() == "old"


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with atomic(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
