"""DeepLabCut's ``.h5``, which pandas writes, and SLEAP's analysis file."""

import pickletools
from pathlib import Path
from typing import Any

import numpy as np

from isogrove._extras import needs
from isogrove._types import Floats
from isogrove.errors import InputError
from isogrove.tracks import pose
from isogrove.tracks.collection import Tracks

_MAGIC = b"\x89HDF\r\n\x1a\n"
_MOST_BYTES = 8 << 30  # of one array, since a small file can claim any size
_SLEAP_AXES = ("track", "xy", "node", "frame")


def is_hdf5(path: Path) -> bool:
    """Whether the file begins as HDF5 does."""
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def read_hdf5(path: Path, bodypart: str | None, likelihood: float | None) -> Tracks:
    """Read one track for each animal."""
    with needs("tracks"):
        import h5py

    try:
        # Given a stream and not a name, HDF5 follows no link into another file.
        with path.open("rb") as stream, h5py.File(stream) as file:
            if "tracks" in file and "node_names" in file:
                return _sleap(file, bodypart, likelihood)
            for group in file.values():
                if "pandas_type" in group.attrs:
                    return _deeplabcut(group, bodypart, likelihood)
    except InputError:
        raise
    except (OSError, LookupError, AttributeError, TypeError, RuntimeError) as error:
        raise InputError(f"it is not a whole DeepLabCut or SLEAP file: {error}") from error
    raise InputError(
        "it is HDF5, but neither DeepLabCut's output nor SLEAP's analysis file; from a .slp "
        "project, export the analysis file"
    )


def _sleap(file: Any, bodypart: str | None, likelihood: float | None) -> Tracks:
    values, nodes = _array(file["tracks"]), _texts(file["node_names"])
    if (dims := file["tracks"].attrs.get("dims")) is not None:  # newer writers offer other orders
        values = values.transpose(np.argsort(np.argsort([str(dims).index(a) for a in _SLEAP_AXES])))
    if values.ndim != len(_SLEAP_AXES) or values.shape[1:3] != (2, len(nodes)):
        raise InputError(f"its tracks have the shape {values.shape}, not {_SLEAP_AXES}")
    names = _texts(file["track_names"])
    if len(names) != len(values):  # a lone animal has no name
        names = [f"track_{i}" for i in range(len(values))]
    coordinates = ["x", "y"]
    if likelihood is not None:  # SLEAP has already left out the points that it doubts
        values = np.concatenate([values, _array(file["point_scores"])[:, None]], axis=1)
        coordinates.append("likelihood")
    layout = pose.layout_of((a, n, c) for a in names for c in coordinates for n in nodes)
    rows = values.reshape(-1, values.shape[-1])
    frames = np.arange(rows.shape[1], dtype=np.float64)
    return pose.follow(pose.candidates(layout, bodypart), frames, rows.__getitem__, likelihood or 0)


def _deeplabcut(group: Any, bodypart: str | None, likelihood: float | None) -> Tracks:
    names: list[tuple[str, ...]] = []
    columns: list[Floats] = []
    if "table" in group:
        table = _array(group["table"])
        frames = table["index"]
        for block in table.dtype.names[1:]:
            names += _tuples(group["table"].attrs[f"{block}_kind"])
            columns += list(table[block].T)
    else:
        frames = _array(group["axis1"])
        for i in range(group.attrs["nblocks"]):
            items = f"block{i}_items"
            levels = [
                np.array(_texts(group[f"{items}_level{j}"]))[_array(group[f"{items}_label{j}"])]
                for j in range(group.attrs[f"{items}_nlevels"])
            ]
            names += zip(*(level.tolist() for level in levels), strict=True)
            columns += list(_array(group[f"block{i}_values"]).T)
    if len(names) != len(columns) or any(len(name) < 2 for name in names):
        raise InputError("its columns are not DeepLabCut's scorer, bodyparts and coords")
    layout = pose.layout_of((n[-3] if len(n) > 3 else "", n[-2], n[-1]) for n in names)
    cut = pose.LIKELIHOOD if likelihood is None else likelihood
    frames = frames if frames.dtype.kind in "iuf" else np.arange(len(frames))
    return pose.follow(
        pose.candidates(layout, bodypart), frames.astype(float), columns.__getitem__, cut
    )


def _tuples(pickled: bytes) -> list[tuple[str, ...]]:
    """List the tuples of text in a pickle by reading its opcodes. Loading it could run code."""
    found: list[tuple[str, ...]] = []
    texts: list[str] = []
    memo: dict[Any, str | None] = {}
    top = None
    for opcode, argument, _ in pickletools.genops(bytes(pickled)):
        if opcode.name.endswith("PUT"):
            memo[argument] = top
            continue
        top = memo.get(argument) if opcode.name.endswith("GET") else None
        if opcode.name.endswith(("UNICODE", "STRING")):
            top = str(argument)
        if top is not None:
            texts.append(top)
        elif opcode.name.startswith("TUPLE"):
            found.append(tuple(texts))
            texts = []
    return found


def _array(dataset: Any) -> Any:
    if dataset.nbytes > _MOST_BYTES:
        raise InputError(f"its array {dataset.name} is past the limit of {_MOST_BYTES >> 30} GB")
    if dataset.external or dataset.is_virtual:
        raise InputError(f"its array {dataset.name} is kept in another file; save it as one")
    return dataset[()]


def _texts(dataset: Any) -> list[str]:
    return [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in _array(dataset)]
