"""Plain data (scalars, lists, tuples, dicts, arrays and bytes) as the sections of a file."""

import json
import math
from typing import Any

import numpy as np

from isogrove._checks import check_count
from isogrove.storage import version1
from isogrove.storage.parts import NewerFileError, State

FORMAT = 2
"""The layout of Python's sections. The container, which C also reads, has a version of its own."""

_TAGS = {"@array", "@tuple", "@dict", "@section"}


def write_tree(state: State) -> dict[str, bytes]:
    """Return the sections that hold a model's state."""
    # The outermost model's own sections keep their names, by which C finds them.
    sections = dict(state.get("$sections", {}))
    arrays: list[bytes] = []

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [encode(item) for item in value]
        if isinstance(value, tuple):
            return {"@tuple": encode(list(value))}
        if isinstance(value, dict):
            if all(isinstance(key, str) and key not in _TAGS for key in value):
                return {key: encode(item) for key, item in value.items()}
            return {"@dict": [encode(list(pair)) for pair in value.items()]}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            # The order is kept because BLAS rounds differently on a transposed operand.
            order: Any = "F" if value.flags.fnc else "C"
            arrays.append(value.tobytes(order))
            return {"@array": [value.dtype.str, value.shape, order]}
        if isinstance(value, bytes):
            name = f"part{len(sections)}"
            sections[name] = value
            return {"@section": name}
        raise TypeError(f"a {type(value).__name__} cannot go in a model file; use pickle for it")

    model = encode({name: value for name, value in state.items() if name != "$sections"})
    text = json.dumps({"format": FORMAT, "model": model}, separators=(",", ":"))
    return sections | {"python": text.encode(), "arrays": b"".join(arrays)}


def read_tree(sections: dict[str, bytes]) -> State:
    """Return the state that ``sections`` hold, in today's format whichever they were saved in."""
    document = json.loads(sections.pop("python"))
    version = check_count("the format of the state", document.get("format", 1))
    if version > FORMAT:
        raise NewerFileError(f"format {version} of Python's state")
    if version == 1:
        translated: State = version1.translate(document, sections)
        return translated | {"$sections": sections | translated.get("$sections", {})}
    arrays, offset = sections.pop("arrays"), 0

    def decode(node: Any) -> Any:
        nonlocal offset
        match node:
            case list():
                return [decode(item) for item in node]
            case {"@tuple": items}:
                return tuple(decode(items))
            case {"@dict": pairs}:
                return dict(decode(pairs))
            case {"@section": name}:
                return sections.pop(name)
            case {"@array": [dtype, shape, order]}:
                count = math.prod(check_count("an array's length", size, 0) for size in shape)
                flat = np.frombuffer(arrays, np.dtype(dtype), count, offset)
                offset += flat.nbytes
                return flat.reshape(shape, order=order).copy("K")
            case dict():
                return {key: decode(item) for key, item in node.items()}
        return node

    state: State = decode(document["model"])
    if offset != len(arrays):
        raise ValueError("the arrays' shapes do not add up to their section")
    return state | {"$sections": sections}
