"""The tables of docs/benchmarks/accuracy.md, from the studies' results."""

import pandas as pd
from text_tables import MISSING, RESULTS, markdown, marked

FLAGGING = ["AutoDetector", "IsolationForest", "scikit-learn forest", "PyOD IForest"]
SERIES = ["SubsequenceDetector", "SeriesDetector", "Random scores"]
# The files of each large family on TSB-AD-U's evaluation list, which shares none with ours.
# It has 45 more, of other families.
LISTED = {"UCR": 69, "SMD": 33, "YAHOO": 30, "Exathlon": 30, "OPPORTUNITY": 27, "NAB": 23}
LISTED |= {"WSD": 20, "SVDB": 18, "SMAP": 17, "IOPS": 15, "TODS": 13}
UNLISTED = 45


def shown_as(form):
    """A mean that ends in 5 rounds the same way, in whatever order it was added up."""
    return lambda value: form.format(round(float(value), 9))


THREE, TWO, PERCENT = map(shown_as, ["{:.3f}", "{:.2f}", "{:.1%}"])


def read(study):
    return pd.read_csv(RESULTS / "accuracy" / f"{study}.csv")


def show(corner, columns, rows=None):
    """A table from a series for each column. `rows` chooses and orders its rows."""
    table = pd.DataFrame(columns).reindex(rows).dropna(how="all").fillna("")
    return markdown([corner, *table.columns], table.itertuples())


def means(results, figure, protocol=None):
    chosen = results[results["protocol"] == protocol] if protocol else results
    return chosen.groupby("method")[figure].mean()


def with_halves(results, figure, protocol, form):
    """The mean, and in brackets those of the two halves."""
    first, second = (means(results[results["half"] == h], figure, protocol) for h in (0, 1))
    whole = means(results, figure, protocol).dropna().map(form)
    return whole + " (" + first.map(form) + ", " + second.map(form) + ")"


def judged(texts, values, method, low=0, high=1):
    """Mark the text of `method` if its value is not from `low` to `high`."""
    if method in values:
        texts[method] = marked(texts[method], not low <= values[method] <= high)
    return texts


def adbench():
    results, columns = read("adbench"), {}
    for protocol in ("contaminated", "clean"):
        columns[f"AUC, {protocol}"] = with_halves(results, "auc", protocol, THREE)
        columns[f"AP, {protocol}"] = means(results, "ap", protocol).map(TWO)
    order = means(results, "auc", "contaminated").sort_values(ascending=False).index
    failed = ", ".join(results["method"][results["failed"] > 0].unique())
    note = f"\n\nSome runs of {failed} failed, and count as chance." if failed else ""
    return show("Method", columns, order) + note


def mixed():
    results, r = read("mixed"), read("r")
    encoded = results["case"].str.startswith("one-hot")
    columns = {}
    for name, part in [("Raw", results[~encoded]), ("One-hot", results[encoded]), ("R", r)]:
        dirty, clean = (means(part, "auc", p).map(THREE) for p in ("contaminated", "clean"))
        columns[name] = dirty + ", " + clean
    return show("Method", columns)


def flags():
    results, columns = read("adbench"), {}
    easy = results.query("method == 'AutoDetector' and protocol == 'contaminated' and auc > 0.95")
    clear = results[results["case"].isin(easy["case"])]
    for title, part, figure, protocol, form, bounds in [
        ("F1", results, "f1", "contaminated", TWO, (0.18, 1)),
        (f"F1, {len(easy)} clear tables", clear, "f1", "contaminated", TWO, (0.55, 1)),
        ("Flagged without anomalies", results, "false_alarms", "normal", PERCENT, (0, 0.02)),
    ]:
        texts = with_halves(part, figure, protocol, form)
        columns[title] = judged(texts, means(part, figure, protocol), "AutoDetector", *bounds)
    return show("Method", columns, FLAGGING)


def simulated():
    rates = read("clean").pivot_table("flagged", "method", "case")
    found = read("planted").pivot_table("found", "method", "case", "min")

    def column(values, low, high):
        missed = ~values.between(low, high) & ~values.index.isin(FLAGGING[2:])
        return values.map(PERCENT).combine(missed, marked)

    columns = {f"Clean, {case}": column(rates[case], 0.005, 0.02) for case in rates}
    return show("Method", columns | {f"Planted {c}": column(found[c], 0.95, 1) for c in found})


def faults():
    found = read("faults").pivot_table("first", "method", "case")
    perfect = (found == 1).all(axis=1)
    table = found[~perfect].map(PERCENT)
    if perfect.any():
        table.loc[", ".join(found.index[perfect])] = PERCENT(1)
    return show("Method", table)


def streams():
    auc, after = means(read("streams"), "auc"), read("drift").set_index("rows")["false_alarms"]
    return (
        f"Mean AUC is {auc['streaming forest']:.3f}, and that of River's `HalfSpaceTrees` "
        f"{auc['River']:.3f}. After a simulated stream jumps and doubles its spread, false alarms "
        f"are {', '.join(f'{rate:.1%} after {rows:,} rows' for rows, rate in after[1:].items())}."
    )


def sales():
    found = means(read("sales"), "ap")
    texts = judged(found.map(TWO), found, 'AutoDetector(by="Prod")', 0.9 * found["Expert's rule"])
    return show("Method", {"Average precision": texts})


def feedback():
    reviews, labels = read("reviews"), read("labels")
    tables = reviews.pivot_table("found", "case", "method")
    ours = tables["FeedbackDetector"]
    ahead = tables.drop(columns=ours.name).lt(ours, axis=0).sum()
    texts = judged(ahead.astype(str), ahead / len(tables), "AADForest", 2 / 3)
    columns = {"Found": judged(tables.mean().map(TWO), tables.mean(), ours.name, 0.68)}
    columns[f"Tables of {len(tables)} where ours finds more"] = texts
    for count, part in labels.groupby("labels"):
        auc = means(part, "auc")
        columns[f"AUC, {count} labels"] = judged(auc.map(THREE), auc, ours.name, auc["CatBoost"])
    return show("Method", columns)


def tsb():
    results = read("tsb")
    family = results["case"].str.partition("_")[0]
    families = results.groupby([family, "method"])["vus_pr"].mean().unstack()
    weights = families.index.to_series().map(LISTED)
    weights = weights.fillna(UNLISTED / max(weights.isna().sum(), 1))
    listed = weights @ families / weights.sum()
    overall = with_halves(results, "vus_pr", None, TWO)
    for name, least in zip(SERIES, (0.69, 0.55), strict=False):
        judged(overall, means(results, "vus_pr"), name, least)
    table = families.map(TWO)
    table.loc["All files"] = overall
    table.loc["Weighted as the evaluation list"] = judged(listed.map(TWO), listed, SERIES[0], 0.76)
    return show("Family", table.reindex(columns=SERIES))


def skab():
    results = read("skab").set_index("method")
    f1, alarms = results["f1"], results["false_alarms"]
    columns = {"F1": judged(f1.map(THREE), f1, SERIES[0], 0.8)}
    columns["False alarms"] = judged(alarms.map("{:.2%}".format), alarms, SERIES[0], 0, 0.135)
    return show("Method", columns)


def nab():
    methods = read("nab").groupby("method")
    columns = {
        f"Hit, of {methods['windows'].sum().max()}": methods["hit"].sum().astype(str),
        "With a default flag": methods["flagged"].sum(min_count=1).dropna().map("{:.0f}".format),
        "False alarms, median series": methods["false_alarms"].median().dropna().map(PERCENT),
        "Worst": methods["false_alarms"].max().dropna().map(PERCENT),
    }
    return show("Method", columns)


def headline():
    """The README's rows on accuracy."""
    page, tables, series = "docs/benchmarks/accuracy.md", read("adbench"), read("tsb")
    auc, vus = means(tables, "auc", "contaminated"), means(series, "vus_pr")
    found = means(read("reviews"), "found")
    yield [
        f"[Mean ROC AUC]({page}#tables) on {tables['case'].nunique()} real tables",
        f"`AutoDetector` {auc['AutoDetector']:.3f}; "
        f"scikit-learn's forest {auc['scikit-learn forest']:.3f}",
    ]
    yield [
        f"[Reviews that find an anomaly]({page}#feedback)",
        f"`FeedbackDetector` {found['FeedbackDetector']:.0%}; "
        f"coniferest's `AADForest` {found['AADForest']:.0%}",
    ]
    yield [
        f"[VUS-PR]({page}#series) on {series['case'].nunique()} labelled series",
        f"`SubsequenceDetector` {vus[SERIES[0]]:.2f}; random scores {vus['Random scores']:.2f}",
    ]


def tables():
    found, of_tables = {}, [adbench, mixed, flags, simulated, faults, streams]
    for make in [*of_tables, sales, feedback, tsb, skab, nab]:
        try:
            found[make.__name__] = make()
        except FileNotFoundError:
            found[make.__name__] = MISSING
    return found
