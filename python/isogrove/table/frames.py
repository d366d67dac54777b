"""Data frames, read a column at a time.

Narwhals recognises any frame. pandas, Polars and PyArrow are then read through their own public
calls, because Narwhals costs more for a column than the forest does for a hundred rows.
"""

import datetime
import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from isogrove._types import Indices
from isogrove.cells import (
    Column,
    Hints,
    Numbers,
    Texts,
    Times,
    Unusable,
    epoch_seconds,
    from_array,
    from_cells,
    from_codes,
    native,
)
from isogrove.cells.columns import NATIVE
from isogrove.errors import InputError
from isogrove.table.arrays import check_shape

_SHORT = 2048  # up to this many rows, a copy of a column costs less than a view of it
_FEW_ROWS = 256  # below this, a Python dict numbers the texts sooner than pandas does
_FILL_ROWS = 16_384  # beyond this, filling nulls first is 2 to 5 times as fast as to_numpy alone
_NUMBERS = NATIVE - {np.dtype(bool)}
_PERIOD = "pandas.period"  # the Arrow extension type, which Parquet files keep


class Frame(ABC):
    """Columns of any types. ``names`` is None if they are known only by position."""

    hints = Hints()

    def __init__(self, source: Any, names: list[str] | None, shape: tuple[int, int]) -> None:
        check_shape(shape)
        self.source, self.names = source, names
        self.n_rows, self.n_columns = shape

    @abstractmethod
    def read(self, position: int, rows: Indices | None = None) -> Column:
        """Return a column, or some rows of it."""

    def is_numeric(self) -> bool:
        """Whether what ``numbers`` returns also has a plain numeric type in every column."""
        return True

    def numbers(self) -> Any:
        """Return all the columns as ``Rows.data``, if all are numbers that need no conversion."""
        return None


class ArrayFrame(Frame):
    """A list of 1-D NumPy arrays."""

    def read(self, position: int, rows: Indices | None = None) -> Column:
        values = self.source[position]
        return from_array(values if rows is None else values[rows])


class PandasFrame(Frame):
    """A pandas frame."""

    def __init__(self, X: Any) -> None:
        super().__init__(X, list(map(str, np.asarray(X.columns).tolist())), X.shape)

    def is_numeric(self) -> bool:
        return _NUMBERS.issuperset(self.source.dtypes.tolist())

    def numbers(self) -> Any:
        frame = self.source
        if self.n_rows > _SHORT:
            # to_numpy copies unless all columns lie in one array, which two rows can show.
            head = frame.iloc[:2]
            if not np.may_share_memory(head.to_numpy(), head.to_numpy()):
                if not self.is_numeric():
                    return None
                return [native(column.values) for column in self._columns]
        values = frame.to_numpy()
        return native(values) if values.dtype in _NUMBERS else None

    def read(self, position: int, rows: Indices | None = None) -> Column:
        values = self._columns[position].array
        return _read_pandas(values if rows is None else values.take(rows))

    @cached_property
    def _columns(self) -> list[Any]:
        return [column for _, column in self.source.items()]


class PolarsFrame(Frame):
    """A Polars frame."""

    def __init__(self, X: Any) -> None:
        super().__init__(X, X.columns, X.shape)

    def numbers(self) -> Any:
        if not _polars_numbers().issuperset(map(type, self.source.dtypes)):
            return None
        # This copy wakes Polars' threads, which pays only for many columns or few rows.
        if self.n_rows <= min(_SHORT, 32 * self.n_columns):
            return self.source.to_numpy()
        return list(map(_polars_values, self.source.get_columns()))

    def read(self, position: int, rows: Indices | None = None) -> Column:
        series = self.source.to_series(position)
        return _read_polars(series if rows is None else series.alias("").gather(rows))


class ArrowFrame(Frame):
    """A PyArrow table."""

    def __init__(self, X: Any) -> None:
        super().__init__(X, X.schema.names, X.shape)

    def numbers(self) -> Any:
        if self.n_rows <= _SHORT and len(batches := self.source.to_batches()) == 1:
            with suppress(TypeError, NotImplementedError):  # a column of text, or of float16
                return batches[0].to_tensor(null_to_nan=True, row_major=False).to_numpy()
        if not all(map(_is_arrow_number, set(self.source.schema.types))):
            return None
        return list(map(_arrow_values, self.source.columns))

    def read(self, position: int, rows: Indices | None = None) -> Column:
        column = self.source.column(position)
        if rows is not None:
            if str(column.type) in ("string_view", "binary_view"):  # which have no take
                column = column.cast("large_" + str(column.type).removesuffix("_view"))
            column = column.take(rows)
        return _read_arrow(column)


def open_frame(X: Any) -> Frame | None:
    """Wrap ``X`` if it is a data frame of any library that Narwhals knows."""
    frame = nw.from_native(X, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"X is a lazy frame ({type(X).__name__}); collect it first, or use "
            "isogrove.distributed for Dask and Spark"
        )
    if isinstance(frame, nw.Series):
        raise InputError(
            "X is a single series, not a table. Reshape your data with X.to_frame() if it is one "
            "column, or select rows with a list, as in frame.iloc[[0]], if it is one row"
        )
    if not isinstance(frame, nw.DataFrame):
        return None
    wrap = wrapper(type(frame.to_native()))  # type: ignore[arg-type]
    return wrap(frame.to_native()) if wrap else ArrowFrame(frame.to_arrow())


def read_series(values: Any) -> Column | None:
    """Read ``values`` if it is a series or an index of any library that Narwhals knows."""
    if _is(type(values), "pandas", "Series") or _is(type(values), "pandas", "Index"):
        multiple = getattr(values, "nlevels", 1) > 1
        return Unusable("tuple values") if multiple else _read_pandas(values.array)
    if _is(type(values), "polars", "Series"):
        return _read_polars(values)
    if not _is(type(values), "pyarrow", "Array"):
        series = nw.from_native(values, pass_through=True, series_only=True)
        if not isinstance(series, nw.Series):
            return None
        values = series.to_arrow()
    return _read_arrow(sys.modules["pyarrow"].chunked_array([values]))


@lru_cache(maxsize=32)
def wrapper(kind: type) -> Callable[[Any], Frame] | None:
    """The reader for a class of pandas, Polars or PyArrow."""
    wrappers: dict[tuple[str, str], Callable[[Any], Frame]] = {
        ("pandas", "DataFrame"): PandasFrame,
        ("polars", "DataFrame"): PolarsFrame,
        ("pyarrow", "Table"): ArrowFrame,
        ("pyarrow", "RecordBatch"): lambda X: ArrowFrame(sys.modules["pyarrow"].table(X)),
    }
    return next((wrap for name, wrap in wrappers.items() if _is(kind, *name)), None)


def _is(kind: type, library: str, name: str) -> bool:
    """Whether ``kind`` is this class of a library, without importing the library."""
    return issubclass(kind, getattr(sys.modules.get(library), name, ()))


def _read_pandas(values: Any) -> Column:
    pd, dtype = sys.modules["pandas"], values.dtype
    if type(values) is pd.arrays.NumpyExtensionArray and dtype.kind != "O":
        return from_array(np.asarray(values))
    if isinstance(dtype, pd.CategoricalDtype):
        return from_codes(values.codes, dtype.categories.tolist(), declared=True)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        return _read_arrow(values.__arrow_array__())
    if dtype.kind in "biuf":
        if hasattr(dtype, "numpy_dtype") and not values.isna().any():
            numbers = values.to_numpy(dtype.numpy_dtype)  # a view
        else:
            numbers = values.to_numpy(np.float64, na_value=np.nan)
        return Numbers(native(numbers), "boolean" if dtype.kind == "b" else "")
    if isinstance(dtype, pd.PeriodDtype):
        return from_array(np.asarray(values.to_timestamp()))
    if isinstance(dtype, pd.DatetimeTZDtype):
        return Times(epoch_seconds(np.asarray(values.tz_convert(None))), _zone_name(dtype.tz))
    if dtype.kind in "mM":
        return from_array(np.asarray(values))
    if len(values) < _FEW_ROWS:
        return from_cells(np.asarray(values, dtype=object).tolist())
    try:
        codes, labels = values.factorize()
    except TypeError:  # some cell has no hash
        return from_cells(values.tolist())
    return from_codes(codes, np.asarray(labels, dtype=object).tolist())


def _zone_name(zone: Any) -> str:
    """The name of a zone from zoneinfo, pytz or dateutil, or of a fixed offset."""
    if (fixed := zone.utcoffset(None)) is not None:
        return str(datetime.timezone(fixed))
    return str(zone).removesuffix("')").rpartition("zoneinfo/")[2].removeprefix("tzfile('")


def _read_polars(series: Any) -> Column:
    pl, dtype = sys.modules["polars"], series.dtype
    if type(dtype) in _polars_numbers():
        return Numbers(_polars_values(series))
    if dtype == pl.String:
        return Texts.from_arrow(series)
    series = series.alias("")  # Polars takes a name such as "^a$" for a pattern
    if dtype in (pl.Categorical, pl.Enum):
        texts = Texts.from_arrow(series.cast(pl.String))
        return Texts(texts.codes, texts.labels, declared=True)
    if hasattr(dtype, "ext_name"):
        stored = _read_polars(series.ext.storage())
        return _periods(stored, dtype.ext_metadata()) if dtype.ext_name() == _PERIOD else stored
    return _read_any(series)


@lru_cache(maxsize=1)
def _polars_numbers() -> frozenset[type]:
    """The types whose ``to_numpy`` is exact and fits ``Rows``, with nulls or without."""
    whole = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
    return frozenset(
        getattr(sys.modules["polars"], name) for name in [*whole, "Float32", "Float64"]
    )


def _polars_values(series: Any) -> Any:
    if len(series) > _FILL_ROWS and series.has_nulls():
        series = series.alias("").cast(float).fill_null(np.nan)
    return series.to_numpy()


def _read_arrow(column: Any) -> Column:
    pa, dtype = sys.modules["pyarrow"], column.type
    if _is_arrow_number(dtype):
        return Numbers(_arrow_values(column))
    if str(dtype) in ("string", "large_string", "string_view"):
        return Texts.from_arrow(column)
    if pa.types.is_dictionary(dtype):
        numbered = column.combine_chunks()
        codes = numbered.indices
        if codes.null_count:
            codes = codes.cast(pa.int64()).fill_null(-1)
        return from_codes(codes.to_numpy(), numbered.dictionary.to_pylist(), declared=True)
    if pa.types.is_decimal(dtype):  # by way of text, since a direct cast can round the wrong way
        return Numbers(column.cast("string").cast("float64").to_numpy())
    if getattr(dtype, "extension_name", "") == _PERIOD:
        return _periods(_read_arrow(column.cast("int64")), dtype.__arrow_ext_serialize__())
    return _read_any(column)


def _is_arrow_number(dtype: Any) -> bool:
    types = sys.modules["pyarrow"].types
    return bool(types.is_floating(dtype) or types.is_integer(dtype))


def _arrow_values(column: Any) -> Any:
    if column.null_count and len(column) > _FILL_ROWS:
        column = column.cast("float64", safe=False).fill_null(np.nan)
    return native(column.to_numpy())


def _periods(ordinals: Column, metadata: str | bytes) -> Column:
    """Read the numbers under which pandas stores periods, as the periods' first moments."""
    assert isinstance(ordinals, Numbers)
    try:
        import pandas as pd
    except ImportError:  # then they serve as a counter
        return ordinals
    gaps = np.isnan(ordinals.values)
    whole = np.where(gaps, 0, ordinals.values).astype(np.int64)
    periods = pd.PeriodIndex.from_ordinals(whole, freq=json.loads(metadata)["freq"])
    return _read_pandas(periods.where(~gaps).array)


def _read_any(source: Any) -> Column:
    """Read the types that Polars and PyArrow treat alike."""
    series = nw.from_native(source, series_only=True)
    dtype = series.dtype
    if dtype.is_nested():
        return Unusable(f"{type(dtype).__name__.lower()} values")
    if dtype == nw.Decimal:  # by way of text, as above
        series = series.cast(nw.String)
    if dtype.is_numeric() or dtype == nw.Boolean:
        values = native(series.cast(nw.Float64).to_numpy())
        return Numbers(values, "boolean" if dtype == nw.Boolean else "")
    if isinstance(dtype, nw.Datetime):  # both libraries give UTC here
        return Times(epoch_seconds(source.to_numpy()), dtype.time_zone or "")
    if dtype in (nw.Date, nw.Duration):
        return from_array(series.to_numpy())
    return from_cells(series.to_list())
