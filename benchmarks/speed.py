"""Take the timings that docs/benchmarks/speed.md is made from, on an idle machine.

    python benchmarks/speed.py [RUN]... [--minutes M]

Runs go in order of importance. Each writes its own file, and a failure does not stop the rest.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from speed_tables import RUNS
from text_tables import RESULTS

# A run takes the file of its name, unless it is here: then a file, a filter and a kernel.
PARTS = {
    "forest-avx2": ("forest", "test_score", "avx2"),
    "cli": ("cli", "not 10000000", None),
    "cli-large": ("cli", "10000000", None),
}


def take(name, results, budget, seconds):
    """Run one file's cases for at most `seconds`, and say how that went."""
    file, cases, kernel = PARTS.get(name, (name, "", None))
    command = [sys.executable, "-m", "pytest", Path(__file__).with_name(f"bench_{file}.py")]
    command += ["-m", "not large", "-k", cases, f"--budget={budget}", "--tb=short"]
    command += [f"--results={results / name}.json"]
    environment = os.environ | ({"ISOGROVE_KERNEL": kernel} if kernel else {})
    with subprocess.Popen(command, env=environment) as child:
        try:
            return "failed" if child.wait(seconds) else "done"
        except subprocess.TimeoutExpired:
            child.send_signal(signal.SIGINT)
            return "cut short"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", help=f"all by default: {', '.join(RUNS)}")
    parser.add_argument("--minutes", type=float, default=60, help="stop after so long")
    parser.add_argument("--budget", type=float, default=0.05, help="seconds for a call's repeats")
    parser.add_argument("--results", type=Path, default=RESULTS / "speed")
    options = parser.parse_args()
    if unknown := set(options.runs) - set(RUNS):
        parser.error(f"no run is named {', '.join(sorted(unknown))}")
    options.results.mkdir(parents=True, exist_ok=True)
    end, outcomes = time.monotonic() + 60 * options.minutes, []
    for name in options.runs or RUNS:
        start = time.monotonic()
        how = take(name, options.results, options.budget, end - start) if start < end else "not run"
        outcomes.append((name, how, time.monotonic() - start))
    for name, how, seconds in outcomes:
        print(f"{name:<16}{how:<10}{seconds:4.0f} s")
    return any(how != "done" for _, how, _ in outcomes)


if __name__ == "__main__":
    sys.exit(main())
