"""The harness of the benchmark suite: races between isogrove and its peers on the same work."""

import ctypes
import json
import os
import platform
import re
import runpy
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest
from speed_tables import folded
from threadpoolctl import threadpool_limits

import isogrove as ig

KERNEL = ig.kernel()  # loads the core, whose threads threadpoolctl cannot limit before that
LOADED = [getattr(ig, name) for name in ig.__all__]  # so that no first call pays for an import
LIBRARIES = ["numpy", "pandas", "polars", "scikit-learn", "coniferest", "isotree", "river"]
ONCE = 0.2  # seconds; a call that takes longer is not repeated
RUN = {"finished": False, "failed": [], "cases": []}
data = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "conftest.py"))["data"]


def pytest_addoption(parser):
    parser.addoption("--results", type=Path, help="write the results to this JSON file")
    parser.addoption("--budget", type=float, default=0.05, help="seconds for repeats of one call")


def best_time(call, budget):
    """The least time of a call, over as many calls as fit in `budget` seconds (at least one)."""
    times, end = [], time.perf_counter() + budget
    while not times or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def first_call(call):
    """The time of one call, and the MB by which it raised resident memory (Linux only)."""
    if sys.platform != "linux":
        return best_time(call, 0), 0

    def high_mark():
        return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1000

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = high_mark()
    return best_time(call, 0), high_mark() - before


@pytest.fixture
def race(benchmark, pytestconfig):
    """Time `ours` beside `peers` (name: call), and record the fastest of them.

    The targets are `target`, the least ratio; `mean`, the least geometric mean of the group's
    ratios; `seconds`; and `megabytes`. A case with `rows` goes in the table of interfaces by size.
    """
    budget = pytestconfig.getoption("--budget")

    def run(group, case, ours, peers=None, *, threads=1, **notes):
        theirs = []
        with threadpool_limits(threads):
            took, memory = first_call(ours)
            if took < ONCE:
                benchmark.group = group
                benchmark.pedantic(ours, rounds=max(1, min(2000, int(budget / took))))
                took = min(took, benchmark.stats["min"])
            for name, call in (peers or {}).items():
                first, used = first_call(call)
                best = min(first, best_time(call, budget)) if first < ONCE else first
                theirs.append((best, name, used))
        result = {"group": group, "case": case, "time": float(f"{took:.4g}"), "memory": memory}
        if theirs:
            best, name, used = min(theirs)
            result |= {"peer": name, "ratio": float(f"{best / took:.4g}"), "peer_memory": used}
        result |= {name: value for name, value in notes.items() if value is not None}
        RUN["cases"].append(result)
        return result

    yield run
    save(pytestconfig)  # after each case, so that a run which is stopped keeps what it has


def processor():
    if sys.platform != "linux":
        return platform.processor()
    fields = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    return f"{fields.get('model name', platform.machine())} (family {fields.get('cpu family')})"


def save(config):
    if (path := config.getoption("--results")) and RUN["cases"]:
        if "cpu" not in RUN:
            RUN["cpu"] = f"{processor()}, {os.cpu_count()} cores"
            RUN["kernel"], RUN["versions"] = KERNEL, {name: version(name) for name in LIBRARIES}
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(RUN).replace('{"group"', '\n{"group"').replace(" \n", "\n"))
        draft.replace(path)


def pytest_runtest_logreport(report):
    if report.failed:
        RUN["failed"].append(report.nodeid.partition("::")[2])


def pytest_terminal_summary(terminalreporter, exitstatus, config):
    RUN["finished"] = exitstatus != pytest.ExitCode.INTERRUPTED
    save(config)
    terminalreporter.section(f"isogrove ({KERNEL}) against the fastest peer")
    terminalreporter.line(folded(RUN["cases"], fold=False))
