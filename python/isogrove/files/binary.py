"""Parquet and NumPy files, whose columns come with their types."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from isogrove.files.layout import unique_names
from isogrove.files.options import TableFileError
from isogrove.files.sources import BATCH_CELLS, Batch, numbered


class ParquetSource:
    """A Parquet file, read a part of a row group at a time."""

    has_header = typed = True
    unit = "row"

    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        self._file = parquet.ParquetFile(path, buffer_size=1 << 18, pre_buffer=False)
        self.names = unique_names(self._file.schema_arrow.names)

    def batches(self) -> Iterator[Batch]:
        """Yield the data rows."""
        done = 0
        for part in self._file.iter_batches(BATCH_CELLS // max(1, len(self.names)) + 1):
            cells = pl.DataFrame(dict(zip(self.names, map(_series, part.columns), strict=True)))
            yield numbered(cells, done + 1, (done + len(cells)) / self._file.metadata.num_rows)
            done += len(cells)


def _series(array: pa.Array) -> pl.Series:
    """Convert a column. Where Polars lacks its type, text keeps every digit and the offset."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        array = array.storage
    elif pa.types.is_float16(kind):
        array = array.cast(pa.float32())
    elif pa.types.is_decimal256(kind):
        array = array.cast(pa.string())
    elif pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")):
        offset = datetime.strptime(kind.tz, "%z")
        clock = pl.Series(array.cast(pa.timestamp(kind.unit))) + offset.utcoffset()
        return clock.dt.to_string("%Y-%m-%d %H:%M:%S%.f") + offset.strftime("%z")
    return pl.Series(array)


class ArraySource:
    """A ``.npy`` file: one column, a matrix, or records with named fields."""

    typed = True
    unit = "row"

    def __init__(self, path: Path) -> None:
        self._path = path
        array = np.load(path, mmap_mode="r")
        fields = array.dtype.names
        if array.ndim not in ((1,) if fields else (1, 2)):
            raise TableFileError(f"its array has the shape {array.shape}; give rows by columns")
        if any(array.dtype[f].kind in "cV" for f in fields) if fields else array.dtype.kind in "cV":
            raise TableFileError(f"its array holds {array.dtype}; give real numbers or text")
        self._length, self.has_header = len(array), bool(fields)
        self.names = unique_names(fields or [""] * (array.shape[1] if array.ndim == 2 else 1))

    def batches(self) -> Iterator[Batch]:
        """Yield the data rows."""
        step = BATCH_CELLS // max(1, len(self.names)) + 1
        for start in range(0, self._length, step):
            # Mapped anew each time, so that pages already read leave this process's memory.
            part = np.load(self._path, mmap_mode="r")[start : start + step]
            part = np.array(part, part.dtype.newbyteorder("="), order="F")
            if part.dtype == np.float16:
                part = part.astype(np.float32)
            fields = part.dtype.names
            columns = [part[name] for name in fields] if fields else part.reshape(len(part), -1).T
            cells = pl.DataFrame(dict(zip(self.names, columns, strict=True)))
            yield numbered(cells, start + 1, (start + len(part)) / self._length)
