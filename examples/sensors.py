"""A pump's sensors: learn from a healthy start, then list the incidents and the sensor to blame.

    python examples/sensors.py [valve2_1.csv.gz] [--out FOLDER]

The file is a run of SKAB (Katser and Kozitsin). Without it, the sensors are simulated.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import isogrove as ig


def simulate(path, n=1500):
    rng = np.random.default_rng(0)
    load = np.sin(np.arange(n) / 8) + rng.normal(0, 0.1, n)
    log = pd.DataFrame({"datetime": pd.date_range("2024-03-01 09:00", periods=n, freq="s")})
    log["current"] = 4 + load + rng.normal(0, 0.05, n)
    log["flow"] = 30 + 5 * load + rng.normal(0, 0.3, n)
    log["temperature"] = 70 + rng.normal(0, 0.4, n)
    log.loc[800:900, "flow"] -= 6  # a valve sticks
    log.loc[1250, "temperature"] += 8
    log.to_csv(path, sep=";", index=False)
    return path


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", type=Path)
parser.add_argument("--out", type=Path, default=Path())
args = parser.parse_args()
file = args.file or simulate(args.out / "simulated_pump.csv")

log = pd.read_csv(file, sep=";").drop(columns=["anomaly", "changepoint"], errors="ignore")
detector = ig.SubsequenceDetector().fit(log[:400])
found = detector.inspect(log, episodes=ig.EpisodeRules(min_duration=3))
print(file.name)
print(pd.DataFrame(found.episodes)[["start", "end", "reason"]].to_string(index=False))
ax = ig.plot.sensors(found, log["datetime"], threshold=detector.threshold_)
ax.figure.savefig(args.out / "sensors.png")
