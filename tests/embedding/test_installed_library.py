"""Outside C and C++ programs, built against the installed library, agree with Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isogrove as ig
from isogrove.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "embedding"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def call(*words, text=None, **environment):
    done = subprocess.run(
        [str(word) for word in words],
        input=text,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PATH": PATH} | environment,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def payments(n, seed):
    rng = np.random.default_rng(seed)
    days = rng.choice(pd.bdate_range("2024-01-01", periods=200), n)
    return pd.DataFrame(
        {
            "amount": np.where(rng.random(n) < 0.05, np.nan, rng.lognormal(size=n)),
            "city": rng.choice(["Köln", "Oslo", "Lima", None], n, p=[0.6, 0.3, 0.07, 0.03]),
            "at": days + pd.to_timedelta(rng.integers(9 * 3600, 17 * 3600, n), "s"),
        }
    )


def as_lines(frame, forest):
    seconds = (frame["at"] - pd.Timestamp(0)).dt.total_seconds()
    names = [feature.name for feature in forest.schema_.features]
    assert set(names) == set(frame)
    return frame.assign(at=seconds)[names].to_csv(header=False, index=False, float_format="%.17g")


@pytest.mark.parametrize("shared", ["ON", "OFF"])
def test_outside_programs_give_pythons_bits(tmp_path, shared):
    build, prefix, programs = (tmp_path / name for name in ("build", "prefix", "programs"))
    # Unoptimised, which is quick, and shows that the bits do not depend on the optimiser.
    options = [f"-DBUILD_SHARED_LIBS={shared}", "-DCMAKE_BUILD_TYPE=None"]
    call("cmake", "-S", ROOT, "-B", build, *options, "-DCMAKE_INSTALL_LIBDIR=lib")
    call("cmake", "--build", build, "-j", "2")
    call("cmake", "--install", build, "--prefix", prefix)
    shutil.rmtree(build)
    call("cmake", "-S", EXAMPLES, "-B", programs, f"-DCMAKE_PREFIX_PATH={prefix}")
    call("cmake", "--build", programs)
    scorers = [programs / "score"]
    if shutil.which("pkg-config"):
        where = f"{prefix}/lib/pkgconfig"
        flags = call("pkg-config", "--cflags", "--libs", "isogrove", PKG_CONFIG_PATH=where).split()
        scorers.append(programs / "by-pkg-config")
        strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
        call(
            "cc",
            *strict,
            EXAMPLES / "score.c",
            *flags,
            f"-Wl,-rpath,{prefix}/lib",
            "-o",
            scorers[1],
        )

    model = tmp_path / "model.isogrove"
    training, fresh = payments(3000, 0), payments(300, 1)
    fresh.loc[0, "city"] = "Atlantis"
    fresh.loc[1:3, "at"] = pd.to_datetime(["2024-03-03 03:00", "2031-01-01 12:00", None])
    training.to_csv(tmp_path / "training.csv", index=False)
    makers = [
        lambda: ig.IsolationForest(random_state=0).fit(training).save(model),
        lambda: ig.AutoDetector(novelty=True).fit(training).save(model),
        lambda: main(["fit", str(tmp_path / "training.csv"), "-o", str(model)]),
    ]
    for make in makers:
        make()
        detector = ig.load(model)
        expected = np.column_stack([detector.anomaly_score(fresh), detector.is_anomaly(fresh)])
        assert expected[:3, 1].any()
        for scorer in scorers:
            found = np.loadtxt(call(scorer, model, text=as_lines(fresh, detector)).splitlines())
            np.testing.assert_array_equal(found, expected)

    assert type(detector) is ig.AutoDetector
    cells = detector.schema_.encode(fresh, "the test").dense()
    text = " ".join(map(repr, cells.ravel().tolist()))
    found = np.loadtxt(call(programs / "explain", model, text=text).splitlines())
    np.testing.assert_array_equal(found[:, 0], expected[:, 0])
    np.testing.assert_array_equal(detector.schema_.by_column(found[:, 1:]), detector.explain(fresh))

    score, threshold, *blame = map(float, call(programs / "fit", model).split())
    forest = ig.load(model)
    assert forest.anomaly_score([[0, 9, 0]])[0] == score > threshold == forest.threshold_
    assert forest.explain([[0, 9, 0]])[0].tolist() == blame

    if shared == "ON" and sys.platform == "linux":
        listing = call("nm", "-DC", "--defined-only", prefix / "lib" / "libisogrove.so")
        names = [line.split(" ", 2)[2].split(" for ")[-1] for line in listing.splitlines()]
        assert "isogrove_score_row" in names
        assert [name for name in names if not name.startswith("isogrove")] == []
