"""An animal's odd moments: read a tracker's file, set its glitches aside, and rank the stretches.

    python examples/animals.py [deeplabcut_mouse.csv] [--out FOLDER]

Any file that isogrove.tracks.read takes will do, GPS too. Without one, a mouse is simulated.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import isogrove as ig


def simulate(path, n=5000):
    rng = np.random.default_rng(0)
    speed, heading = rng.gamma(8, 0.25, n), rng.normal(0, 0.2, n).cumsum()
    speed[3010:3030] += 15 * np.hanning(20)  # the mouse darts
    x, y = (speed * np.cos(heading)).cumsum(), (speed * np.sin(heading)).cumsum()
    x[[700, 4100]] += 300  # the tracker slips
    pd.DataFrame({"frame": range(n), "x": x.round(2), "y": y.round(2)}).to_csv(path, index=False)
    return path


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", nargs="?", type=Path)
parser.add_argument("--out", type=Path, default=Path())
args = parser.parse_args()
file = args.file or simulate(args.out / "simulated_mouse.csv")

tracks = ig.tracks.read(file)
detector = ig.TrackDetector().fit(tracks)
print(f"{file.name}: {len(tracks.glitches())} glitches were set aside. The strangest stretches:")
for stretch in pd.DataFrame(detector.rank(tracks)).head(3).itertuples():
    print(f"{stretch.id}: {stretch.reason.split(' | ')[0]}")
judged = detector.judge(tracks)
ig.plot.tracks(judged.tracks, judged.scores, top=3).figure.savefig(args.out / "animals.png")
