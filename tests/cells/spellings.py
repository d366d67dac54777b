"""The table of spellings. Each one writes known values with Python's own formatting."""

import datetime

import numpy as np

ROWS = 120
GAP_ROW = 70
_rng = np.random.default_rng(0)

AMOUNTS = np.round(_rng.normal(500, 900, ROWS), 2)
# Every day at first, and then with holes, so that a detector which ignored the times would differ.
_days = np.cumsum(np.where(np.arange(ROWS) % 17 == 16, 3, 1)).tolist()
DAYS = [datetime.datetime(2024, 1, 1) + datetime.timedelta(day) for day in _days]
MOMENTS = [day + datetime.timedelta(seconds=int(_rng.integers(8, 18)) * 3600 + 309) for day in DAYS]
MONTHS = [datetime.datetime(2010 + month // 12, month % 12 + 1, 1) for month in range(ROWS)]


def _marks(value, thousands, decimal):
    return f"{value:,.2f}".translate({ord(","): thousands, ord("."): decimal})


def _zoned(hours):
    zone = datetime.timezone(datetime.timedelta(hours=hours))
    return [moment.replace(tzinfo=zone) for moment in MOMENTS]


_NUMBERS = {
    "plain": str,
    "padded": " {} ".format,
    "exponent": "{:.6E}".format,
    "thousands": "{:,.2f}".format,
    "decimal comma": lambda v: _marks(v, "", ","),
    "German": lambda v: _marks(v, ".", ","),
    "French": lambda v: _marks(v, "\N{NARROW NO-BREAK SPACE}", ","),
    "Swiss": lambda v: _marks(v, "'", "."),
    "minus sign": lambda v: str(v).replace("-", "\N{MINUS SIGN}"),
    "brackets": lambda v: f"({-v})" if v < 0 else str(v),
    "trailing minus": lambda v: f"{-v}-" if v < 0 else str(v),
    "dollars": lambda v: f"-${-v:,.2f}" if v < 0 else f"${v:,.2f}",
    "accounting": lambda v: f"$ ({-v:,.2f})" if v < 0 else f"$ {v:,.2f}",
    "euros": lambda v: _marks(v, ".", ",") + " €",
    "percent": "{}%".format,
    "degrees": "{}°C".format,
    "kilograms": "{} kg".format,
}
_GAPS = ["", "NA", "n/a", "NULL", "None", "-", "?", "#N/A", "#DIV/0!", "\\N"]
_TIMES = {
    "%Y-%m-%d": DAYS,
    "%Y/%m/%d": DAYS,
    "%Y.%m.%d": DAYS,
    "%d/%m/%Y": DAYS,
    "%m/%d/%Y": DAYS,
    "%d.%m.%Y": DAYS,
    "%m-%d-%y": DAYS,
    "%d-%b-%Y": DAYS,
    "%B %d, %Y": DAYS,
    "%G-W%V-%u": DAYS,
    "%b %Y": MONTHS,
    "%Y-%m": MONTHS,
    "%Y-%m-%d %H:%M:%S": MOMENTS,
    "%Y%m%dT%H%M%S": MOMENTS,
    "%m/%d/%Y %I:%M:%S %p": MOMENTS,
    "%Y-%m-%dT%H:%M:%S.%fZ": _zoned(0),
    "%Y-%m-%d %H:%M:%S UTC": _zoned(0),
    "%a, %d %b %Y %H:%M:%S GMT": _zoned(0),
    "%Y-%m-%dT%H:%M:%S+09:00": _zoned(9),
    "%Y-%m-%d %H:%M:%S+08": _zoned(8),
    "%d/%b/%Y:%H:%M:%S %z": _zoned(-3.5),
}


def _with_gap(word):
    cells, values = list(map(str, AMOUNTS.tolist())), AMOUNTS.copy()
    cells[GAP_ROW], values[GAP_ROW] = word, np.nan
    return cells, values


# name: (the cells, the values that they stand for)
NUMBERS = {name: (list(map(write, AMOUNTS.tolist())), AMOUNTS) for name, write in _NUMBERS.items()}
NUMBERS |= {f"gap {word}": _with_gap(word) for word in _GAPS}
TIMES = {form: ([each.strftime(form) for each in times], times) for form, times in _TIMES.items()}
SPELLINGS = NUMBERS | TIMES
