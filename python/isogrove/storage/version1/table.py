"""The table's schema in format 1."""

from isogrove.storage.parts import State

_POINT_CURRENCIES = ("$", "£", "¥")  # beside these, a comma was a thousands mark


def _schema(state: State) -> State:
    renamed = {"n_columns": "columns", "usual": "ranges", "learned": "features"}
    return {renamed.get(name, name): value for name, value in state.items()} | {"$kind": "table"}


def _usual(state: State) -> State:
    return state | {"quantiles": None, "sampled": 0}


def _feature(state: State) -> State:
    """Give a feature the format in which it read text. Categories had to match exactly."""
    unit = state.pop("unit")
    form = {
        "kind": {"number": "number", "category": "verbatim"}.get(state["kind"], "time"),
        "decimal": "." if unit in _POINT_CURRENCIES else "",
        "unit": unit,
        "dates": "",
        "missing": [],
    }
    if state["style"] == "duration":
        form["kind"] = "duration"
    return state | {"format": form, "calendar": ""}


TRANSLATIONS = {"Schema": _schema, "Usual": _usual, "Feature": _feature}
