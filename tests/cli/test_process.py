"""What only a real process shows: imports, pipes, terminals and signals."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

ISOGROVE = [sys.executable, "-m", "isogrove"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX terminals and signals")


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_help_imports_nothing_heavy():
    done = python(
        "import sys; from isogrove.cli import main; main([]); "
        "assert not {'numpy', 'polars', 'rich'} & set(sys.modules)"
    )
    assert done.returncode == 0, done.stderr
    for command in ("demo", "detect", "fit", "score", "evaluate", "compare", "tracks", "series"):
        assert f"    {command} " in done.stdout


def test_pandas_is_not_needed(orders):
    done = python("""
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "pandas" else find(name, *rest)
from isogrove.cli import main
sys.exit(main("detect orders.csv -o o.parquet".split()))
""")
    assert done.returncode == 0, done.stderr


def test_a_missing_extra_is_named():
    done = python(
        "import sys; sys.modules['polars'] = None; from isogrove.cli import main; "
        "sys.exit(main(['detect', 'x.csv']))"
    )
    assert done.returncode == 1
    assert "isogrove[cli]" in done.stderr


@posix
def test_from_standard_input_to_a_reader_that_stops_early(orders):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*ISOGROVE, "detect", "-", "-m", "forest"], **pipes) as process:
        process.stdin.write(orders.sample(30_000, replace=True).to_csv(index=False).encode())
        process.stdin.close()
        assert process.stdout.readline().endswith(b"fraud,anomaly_score,is_anomaly,reason\n")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


@posix
def test_a_terminal_gets_a_bar_and_a_summary_in_place_of_rows(cli, orders):
    cli("fit orders.csv --label fraud -o model")
    ours, theirs = os.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    command = [*ISOGROVE, "score", "model", "orders.csv"]
    screen = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
        except OSError:  # how Linux says that the other end has closed
            pass
    os.close(ours)
    assert process.returncode == 0
    assert all(text in screen for text in (b"Scoring", b"400 rows", b"amount = 9,400"))
    assert b"anomaly_score" not in screen


@posix
def test_a_kill_leaves_no_temporary_file(folder):
    env = os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen([*ISOGROVE, "detect", "-"], stdin=subprocess.PIPE, env=env) as process:
        while not list(Path().glob("*/input")) and process.poll() is None:
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not list(folder.iterdir())
