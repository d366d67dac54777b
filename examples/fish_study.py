"""Find abnormal fish from their trajectories.

This follows chapter 10 of Enrique Garcia-Ceja's "Behavior Analysis with Machine Learning Using R".

    python examples/fish_study.py                                # simulated fish
    python examples/fish_study.py fishDetections_total3102.mat   # the book's trajectories
    python examples/fish_study.py fishFeatures.csv               # the book's features
    python examples/fish_study.py aquarium_fish.csv              # any labelled tracks

It needs isogrove[tracks,plot], and writes its pictures to the folder given by --out.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import isogrove as ig
from isogrove.files import first_rows, read_table

FEATURES = list(ig.tracks.FEATURES)
BOOK_NAMES = [f"f.{s}{q}" for q in ("Speed", "Acc") for s in ("mean", "sd", "min", "max")]
LABEL_COLUMNS = ("label", "interesting")


def load(path, label):
    """Return the tracks, where the file has them, and one row of features for each."""
    if path is None:
        tracks = ig.tracks.simulate(n_normal=1093, n_abnormal=54, random_state=0)
    elif path.suffix.lower() == ".mat":
        tracks = ig.tracks.read(path)
    else:
        header = {cell.lower() for row in first_rows(path) for cell in row}
        if BOOK_NAMES[0].lower() in header:
            table = read_table(path).rename(str.lower)
            names = dict(zip(map(str.lower, BOOK_NAMES), FEATURES, strict=True))
            return None, table.rename(names).to_pandas()
        label = label or next((name for name in LABEL_COLUMNS if name in header), None)
        tracks = ig.tracks.read(path, label=label)
    print(tracks)
    # Drop tracks of under 10 points, fill the gaps, and sum up speed and acceleration. The book
    # keeps every fix, glitches too.
    return tracks, tracks.features(min_points=10, step=1, clean=False)


def judge(name, y, scores, threshold, ax):
    """Print and draw the confusion matrix at one threshold."""
    matrix = ig.evaluation.confusion(y, scores > threshold)
    title = f"{name} ({threshold:.4g})"
    print(f"\n{title}\n{matrix}")
    ig.plot.confusion(matrix, ax=ax).set_title(title)


def study(tracks, features, y, source, out, seed):
    """Train on normal fish only, and test on the other normal fish and all the abnormal ones."""
    figure = Figure(figsize=(17, 14), layout="constrained")
    figure.suptitle(source, fontsize="x-large", parse_math=False)
    panels = iter(figure.subplots(3, 3).flat)
    ig.plot.mds(features[FEATURES], y, ax=next(panels)).set_title("The features, by MDS")

    train, test, y_test = ig.evaluation.split_normal(features, y, 0.8, random_state=seed)
    X_train, X_test = train[FEATURES], test[FEATURES]
    print(
        f"\nTraining on {len(train)} normal fish; testing on {len(test)}, {y_test.sum()} abnormal"
    )

    # These two settings give the scale of the book's R package, which its thresholds are on.
    forest = ig.IsolationForest(leaf_adjustment=False, range_guard=False, random_state=seed)
    forest_scores = forest.fit(X_train).anomaly_score(X_test)
    highest = forest.anomaly_score(X_train).max()
    ig.plot.score_histogram(forest_scores, highest, y_test, ax=next(panels)).set_title("Forest")
    roc = ig.plot.roc(y_test, forest_scores, label="Forest", ax=next(panels))
    judge("Forest, highest training score", y_test, forest_scores, highest, next(panels))
    judge("Forest, the book's lower threshold", y_test, forest_scores, 0.6, next(panels))

    autoencoder = ig.AutoencoderDetector(
        hidden_layers=(32, 16, 8, 16, 32),
        optimizer="sgd",
        learning_rate=0.01,
        epochs=100,
        batch_size=32,
        validation_split=0.1,
        threshold=1.0,
        random_state=seed,
    )
    errors = autoencoder.fit(X_train).anomaly_score(X_test)
    judge("Autoencoder, the book's threshold", y_test, errors, 1.0, next(panels))
    ig.plot.loss(autoencoder, ax=next(panels)).set_title("Autoencoder")
    ig.plot.roc(y_test, errors, label="Autoencoder", ax=roc)

    print("\nThe book chose 0.6 and 1.0 for its own fish; the AUC depends on no threshold.")
    print(f"ROC AUC on {source}, with its 95% interval")
    for name, scores in (("Forest", forest_scores), ("Autoencoder", errors)):
        auc, low, high = ig.evaluation.roc_auc_interval(y_test, scores)
        print(f"  {name:<12}{auc:.3f} ({low:.3f} to {high:.3f})")

    print("\nThe strangest test fish, by the forest")
    strangest = test.iloc[np.argsort(-forest_scores)[:5]]
    reasons = forest.reasons(strangest[FEATURES], top=1)
    for fish, label, reason in zip(strangest["id"], strangest["label"], reasons, strict=True):
        print(f"  {fish} (label {label}): {reason}")

    out.mkdir(parents=True, exist_ok=True)
    if tracks is not None:
        ig.plot.track_filling(tracks, ax=next(panels))
        ig.plot.tracks(tracks, forest_scores, ids=test["id"], ax=next(panels)).set_title(
            "Test fish"
        )
        page = out / "fish_tracks.html"
        tracks.animate(page, forest_scores, ids=test["id"], threshold=highest, title=source)
    for unused in panels:
        unused.remove()
    figure.savefig(out / "fish_study.png", dpi=90)
    print(f"\nThe pictures are in {out}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", nargs="?", type=Path, help="without one, the fish are simulated")
    parser.add_argument("--label", help="a long table's column of 0 and 1, or normal and abnormal")
    parser.add_argument("--out", type=Path, default=Path("fish_study"), help="folder for pictures")
    parser.add_argument("--seed", type=int, default=0, help="for the split and the detectors")
    options = parser.parse_args()
    source = "simulated fish" if options.file is None else options.file.name
    try:
        tracks, features = load(options.file, options.label)
        if "label" not in features:
            raise ValueError(f"{source} has no labels to test against; name a column with --label")
        positive = "abnormal" if "abnormal" in set(features["label"]) else None
        y = ig.evaluation.anomaly_labels(features["label"], positive)
        study(tracks, features, y, source, options.out, options.seed)
    except (OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


if __name__ == "__main__":
    main()
