"""Detectors by their command-line names."""

import shlex
from ast import literal_eval
from typing import Any

import isogrove
from isogrove._wording import counted, listed
from isogrove.cli.inputs import Training
from isogrove.cli.messages import note
from isogrove.cli.options.flags import Command
from isogrove.cli.options.shared import METHODS
from isogrove.table.groups import GROUP_KEY, suggest_by

_ALIASES = {"iforest": "forest", "knn": "neighbors", "neighbours": "neighbors", "ocsvm": "svm"}
_OPTIONS = ("false_alarm_rate", "contamination", "threshold", "bad_cells", "season", "order")


def method_name(given: str | None, methods: dict[str, str] = METHODS) -> str:
    """Return the short name of a method that was named in any usual way, or of the default."""
    if given is None:
        return next(iter(methods))
    names = _ALIASES | {title.lower().removesuffix("detector"): n for n, title in methods.items()}
    plain = "".join(filter(str.isalnum, given.lower())).removesuffix("detector")
    name = names.get(plain, plain)
    if name not in methods:
        raise ValueError(f"--method must be one of {', '.join(methods)}; got {given!r}")
    return name


def make_detector(
    method: str | None,
    args: Command,
    clean: bool = False,
    methods: dict[str, str] = METHODS,
    data: Training | None = None,
) -> Any:
    """Build a detector from the options. ``clean`` says that its training rows are all normal."""
    detector = getattr(isogrove, methods[method_name(method, methods)])()
    known = detector.get_params()
    implied = {"random_state": getattr(args, "seed", 0), "novelty": clean}
    if data is not None:
        implied |= {"columns": data.columns or None, "by": data.by or None}
    chosen = {name: value for name in _OPTIONS if (value := getattr(args, name, None)) is not None}
    for name in chosen.keys() - known:
        raise ValueError(f"--{name} does not apply to {type(detector).__name__}")
    for setting in getattr(args, "set", []):
        name, equals, text = setting.partition("=")
        if not equals or name not in known:
            raise ValueError(
                f"--set takes NAME=VALUE, and {type(detector).__name__} has {listed(known, 30)}; "
                f"got {setting!r}"
            )
        chosen[name] = _literal(text)
    return detector.set_params(**{k: v for k, v in implied.items() if k in known} | chosen)


def fit_detector(args: Command, X: Any, clean: bool = False, data: Training | None = None) -> Any:
    """Fit the tabular detector that the options describe."""
    method, methods = getattr(args, "method", None), METHODS
    if getattr(args, "marks", None) is not None:
        if method_name(method) != "auto":
            raise ValueError(f"--marks works with the default method, not with --method {method}")
        method, methods = None, {"feedback": "FeedbackDetector"}
    detector = make_detector(method, args, clean, methods, data).fit(X)
    note_left_out(detector)
    if data is not None and detector.by is None and (found := suggest_by(detector.schema_, X)):
        key, number = found
        note(
            f"what is usual in {number!r} depends on {key!r}; to judge each row against its own "
            f"group, give --by {shlex.quote(key)}"
        )
    return detector


def load_model(path: str, wanted: str = "score", bad_cells: str | None = None) -> Any:
    """Load a model for the ``wanted`` command."""
    try:
        model = isogrove.load(path)
    except isogrove.ModelFileError as error:
        raise ValueError(f"{path} cannot be loaded as the model: {error}") from error
    command = "score" if isinstance(model, isogrove.Detector) else "series --model"
    command = "tracks --model" if model.kind == "tracks" else command
    if command.split()[0] != wanted:
        raise ValueError(f"{path} holds a {type(model).__name__}; use `isogrove {command}`")
    return model if bad_cells is None else model.set_params(bad_cells=bad_cells)


def note_left_out(detector: Any) -> None:
    """Tell the user which columns a fitted detector chose not to use."""
    by_reason: dict[str, list[str]] = {}
    for name, why in detector.schema_.left_out.items():
        by_reason.setdefault(why, []).append(name)
    for why, names in by_reason.items():
        if why == GROUP_KEY:
            note(f"{listed(names)} makes {counted(detector.schema_.n_groups, 'group')}")
        else:
            note(f"left out {listed(names)}: {why}")


def _literal(text: str) -> Any:
    try:
        return literal_eval(text.capitalize() if text in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text
