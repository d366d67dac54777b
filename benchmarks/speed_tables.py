"""The tables of docs/benchmarks/speed.md, from the timings."""

import json
from math import inf
from statistics import geometric_mean

from text_tables import MISSING, RESULTS, markdown, marked

# Each run, most important first, and the table that shows it.
RUNS = {
    "forest": "forest",
    "auto": "auto",
    "forest-avx2": "forest",
    "detectors": "detectors",
    "series": "series",
    "subsequence": "series",
    "feedback": "auto",
    "paths": "paths",
    "c": "embedded",
    "cli": "embedded",
    "groups": "auto",
    "tracks": "series",
    "cli-large": "embedded",
    "many_series": "series",
    "forest_features": "features",
    "tables": "features",
    "evaluation": "features",
    "drift": "features",
    "distributed": "embedded",
}
KERNELS = {"avx512": "AVX-512", "avx2": "AVX2", "neon": "NEON", "portable": "portable"}
SIZES = [100, 100_000, 10_000_000]


def runs():
    paths = {name: RESULTS / "speed" / f"{name}.json" for name in RUNS}
    return {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}


def grouped(cases, key=lambda case: case["group"]):
    groups = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return groups


def rounded(number):
    return f"{number:,.{0 if number >= 10 else 1 if number >= 1 else 2}f}"


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{rounded(seconds * scale)} {unit}"


def time_of(case):
    return marked(duration(case["time"]), case["time"] > case.get("seconds", inf))


def memory_of(case):
    return marked(f"{case['memory']:,} MB", case["memory"] > case.get("megabytes", inf))


def ratio_of(case):
    return marked(f"{rounded(case['ratio'])}x", case["ratio"] < case.get("target", 0))


def peers_of(cases):
    return ", ".join(sorted({case["peer"] for case in cases}))


def mean_ratio(cases):
    return geometric_mean(case["ratio"] for case in cases)


def single(name, case):
    race = [case["peer"], ratio_of(case)] if "peer" in case else ["", ""]
    memory = f", {memory_of(case)}" * (case["memory"] > 0)
    return [name, *race, f"{case['case']}: {time_of(case)}{memory}"]


def fold_group(name, cases):
    """One row for a group's races; a case without a peer, or with a limit, has its own."""
    races = [c for c in cases if "peer" in c and not {"seconds", "megabytes"} & set(c)]
    if len(races) < 2:
        races = []
    else:
        worst = min(races, key=lambda c: (c["ratio"] >= c.get("target", 0), c["ratio"]))
        mean = mean_ratio(races)
        mean = marked(f"{rounded(mean)}x", mean < worst.get("mean", 0))
        misses = sum(case["ratio"] < case.get("target", 0) for case in races)
        note = f"Worst of {len(races)}: {ratio_of(worst)}, {worst['case']}"
        yield [name, peers_of(races), mean, note + f"; **{misses} miss**" * (misses > 1)]
    yield from (single(name, case) for case in cases if case not in races)


def folded(cases, fold=True):
    rows = []
    for name, group in grouped(cases).items():
        part = list(fold_group(name, group)) if fold else [single(name, case) for case in group]
        rows += [part[0], *(["", *row[1:]] for row in part[1:])]
    return markdown(["Work", "Against", "Ratio", "Case"], rows)


def by_size(cases):
    def cell(case):
        memory = f", {memory_of(case)}" * (case["rows"] > SIZES[0])
        return time_of(case) + memory + (f", {ratio_of(case)}" if "peer" in case else "")

    def interface(case):
        return "Python" if case["case"] in ("array", "frame") else case["case"]

    rows = []
    for name, group in grouped(cases).items():
        for at, (way, sizes) in enumerate(grouped(group, interface).items()):
            slowest_last = sorted(sizes, key=lambda case: case["time"])
            cells = {case["rows"]: cell(case) for case in slowest_last}
            rows.append([name * (at == 0), way, *(cells.get(n, "") for n in SIZES)])
    return markdown(["Detector", "Through", *(f"{n:,} rows" for n in SIZES)], rows)


def machine(found):
    """Where the runs were taken, and which of them are not whole."""
    places = grouped(found, lambda name: (found[name]["cpu"], KERNELS[found[name]["kernel"]]))
    lines = [
        f"- {cpu}, {kernel} kernel: {', '.join(names) if at else 'the runs not named below'}."
        for at, ((cpu, kernel), names) in enumerate(places.items())
    ]
    versions = {pair for run in found.values() for pair in run["versions"].items()}
    lines.append(f"- {', '.join(map(' '.join, sorted(versions)))}.")
    partial = [name for name, run in found.items() if run["failed"] or not run["finished"]]
    for what, names in [("Lacking cases", partial), ("Not run", sorted({*RUNS} - {*found}))]:
        lines += [f"- {what}: {', '.join(names)}."] * bool(names)
    return "\n".join(lines)


def scoring(run):
    return [case for case in run["cases"] if case["group"].startswith("Scoring")]


def headline(found):
    """The README's rows on speed."""
    for run, work in [("forest", "Forest"), ("forest-avx2", "Forest"), ("auto", "`AutoDetector`")]:
        if run in found and (cases := scoring(found[run])):
            worst = rounded(min(case["ratio"] for case in cases))
            yield [
                f"[{work} scoring](docs/benchmarks/speed.md), {KERNELS[found[run]['kernel']]}",
                f"{rounded(mean_ratio(cases))}x the fastest forest of scikit-learn, coniferest "
                f"and isotree, over {len(cases)} tables on one thread; {worst}x at worst",
            ]


def tables():
    found = runs()
    cases = [(RUNS[name], case) for name, run in found.items() for case in run["cases"]]
    return {
        **{
            table: folded(case for home, case in cases if home == table and "rows" not in case)
            for table in RUNS.values()
        },
        "paths": by_size(case for _, case in cases if "rows" in case),
        "machine": machine(found) if found else MISSING,
    }
