"""The MATLAB file of the Fish4Knowledge trajectories (Beyan and Fisher 2013)."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from isogrove._types import Floats
from isogrove._wording import counted
from isogrove.errors import InputError
from isogrove.tracks.assembly import assemble
from isogrove.tracks.collection import Tracks
from isogrove.tracks.space import VIDEO

_FIELDS = ("frame_number", *(f"bounding_box_{part}" for part in "xywh"))
_CLASSES = {1: "normal", 2: "abnormal"}
_LOADER = (
    "import io, pickle, sys; from scipy.io import loadmat; "
    "pickle.dump(loadmat(io.BytesIO(sys.stdin.buffer.read())), sys.stdout.buffer)"
)


def read_fish4knowledge(path: Path) -> Tracks:
    """Read one track from each struct. Ids count from 1, as MATLAB does."""
    records = _records(path)
    vectors = [_vectors(record, number) for number, record in enumerate(records, 1)]
    sizes = [vector.shape[1] for vector in vectors]
    time, left, top, width, height = np.concatenate(vectors, axis=1)
    ids = np.repeat(np.arange(1, len(records) + 1), sizes)
    labels = None
    for field in ("class", "classDescription"):
        if field in records.dtype.names:
            names, codes = np.unique([_label(cell) for cell in records[field]], return_inverse=True)
            if names[-1]:
                labels = (
                    np.repeat(np.where(names[codes] == "", -1, codes), sizes),
                    names.astype(object),
                )
    tracks = assemble((ids, None), time, left + width / 2, top + height / 2, labels)
    tracks = replace(tracks, space=VIDEO)
    if empty := sizes.count(0):
        return replace(
            tracks, notes=(f"dropped {counted(empty, 'track')} with no frames", *tracks.notes)
        )
    return tracks


def _variables(path: Path) -> dict[str, Any]:
    """Load the file in a process of its own: one wrong byte can crash SciPy's native reader."""
    with path.open("rb") as file:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _LOADER],
            stdin=file,
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            check=False,
        )
    if child.returncode == 0:
        variables: dict[str, Any] = pickle.loads(child.stdout)  # the child's own, not the file's
        return variables
    cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if cause.startswith("NotImplementedError"):
        raise InputError("it is a MATLAB 7.3 file; save it again with the -v7 option")
    raise InputError(f"it is not a whole MATLAB file ({cause or 'it is damaged'})")


def _records(path: Path) -> Any:
    variables = _variables(path)
    for value in variables.values():
        fields = isinstance(value, np.ndarray) and value.size and value.dtype.names
        if fields and set(_FIELDS) <= set(fields):
            return value.ravel(order="F")
    found = ", ".join(name for name in variables if not name.startswith("__")) or "none"
    raise InputError(
        f"expected fish_detections, a struct array with the fields {', '.join(_FIELDS)}; "
        f"its variables are: {found}"
    )


def _vectors(record: Any, number: int) -> Floats:
    try:
        # As floats before any sum: MATLAB stores whole numbers in as few bytes as hold them.
        vectors = np.array([record[field].ravel() for field in _FIELDS], dtype=np.float64)
        if not np.isinf(vectors).any():
            return vectors
    except (AttributeError, TypeError, ValueError):
        pass
    shapes = ", ".join(f"{field} {np.shape(record[field])}" for field in _FIELDS)
    raise InputError(f"track {number} must hold finite vectors of one length; it has {shapes}")


def _label(cell: Any) -> str:
    """A label stands once or once a frame, as a number, a row of characters or a cell."""
    while isinstance(cell, np.ndarray):
        cell = cell.flat[0] if cell.size else ""
    return str(_CLASSES.get(cell, cell)).strip()
