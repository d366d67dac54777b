"""Deciding, from a training table, what each of its columns is."""

import math
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove.table import dates, identifiers, parsing
from isogrove.table.categories import category_values
from isogrove.table.columns import Column, Numbers, Texts, Times, Unusable
from isogrove.table.features import Feature
from isogrove.table.frames import Frame
from isogrove.table.ranges import spread
from isogrove.table.warnings import quote, warn

Encoded = list[tuple[Feature, NDArray[Any]]]

EMPTY = "no values"

_LARGE = 50_000  # rows from which a sample should spot an identifier before all of it is read
_PROBE = 200  # rows that decide whether text holds numbers or dates
_FEW_LEVELS = 12  # so few values, such as "5%" and "10%", work as categories
_STRAY_SHARE = 0.05  # a cell that is commoner, such as "3+", is no accident
_WILD_SHARE = 0.005
_CODE = re.compile(r"0\d+$")
_DRESSED_NUMBER = re.compile(r"[-+(]?[$€£¥]? ?[-+]?\d+([,.' \u00a0\u202f]\d+)* ?[%$€£¥)]?$")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NO_PLAIN_WORD = re.compile(rf"[\W\d]|true|false|inf|{_MONTH}", re.IGNORECASE)
_OTHER_DATE = re.compile(
    rf"(\d\d?([/.-])\d\d?\2(\d\d)?\d\d|\d{{4}}([/.-])\d\d?\4\d\d?|(19|20)\d\d-(0\d|1[012])"
    rf"|\d\d?[ /-]{_MONTH}[ /-]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})($|[ T:,])",
    re.IGNORECASE,
)


def learn_column(frame: Frame, position: int) -> Encoded | str:
    """Return the column's features with their training values, or why it is left out."""
    name = frame.names[position] if frame.names else f"x{position}"
    feature = Feature(name, position)
    if frame.n_rows >= _LARGE:
        # Were there as few as n / 8 values, a sample of this size would hold 1000 repeats.
        probe = frame.read(position, spread(frame.n_rows, 16 * math.isqrt(frame.n_rows)))
        if isinstance(probe, Texts) and _never_repeats(probe):
            return identifiers.unique_text(probe)
    column: Column | str = frame.read(position)
    if isinstance(column, Texts) and not column.declared:
        column = _interpret(feature, column)
    if isinstance(column, str):
        return column
    if isinstance(column, Unusable):
        if frame.names is None:
            raise feature.unusable(column)
        return column.what
    if isinstance(column, Numbers):
        feature.style = column.style
        return [(feature, column.values)]
    if isinstance(column, Texts):
        return _learn_categories(feature, column)
    return _learn_dates(feature, column)


def _never_repeats(probe: Texts) -> bool:
    if np.count_nonzero(probe.counts()) < 0.998 * len(probe.codes):
        return False
    cells = _some_cells(probe)
    kinds = (_looks_numeric, parsing.to_moment, _OTHER_DATE.match)
    return not any(_mostly(cells, kind) for kind in kinds)


def _some_cells(texts: Texts) -> Counter[str]:
    """A sample of the cells that are not missing."""
    codes = texts.codes[spread(len(texts.codes), _PROBE)].tolist()
    present = Counter[str]()
    for code, count in Counter(codes).items():
        if not parsing.is_missing(text := texts.labels[code].strip()):
            present[text] = present.get(text, 0) + count
    if present.total() < len(codes) / 4:
        used = (texts.labels[code] for code in np.flatnonzero(texts.counts())[: 10 * _PROBE])
        present.update(text.strip() for text in used if not parsing.is_missing(text))
    return present


def _mostly(cells: Counter[str], test: Callable[[str], Any]) -> bool:
    """Whether most cells pass, or else most of many distinct ones, as beside a common "<0.1"."""
    passed = [n for text, n in cells.items() if test(text)]
    return sum(passed) > cells.total() / 2 or len(passed) > max(_FEW_LEVELS, 0.8 * len(cells))


def _looks_numeric(text: str) -> bool:
    return not math.isnan(parsing.to_number(text)) or _is_dressed(text)


def _interpret(feature: Feature, texts: Texts) -> Column | str:
    """Read text as the numbers or dates that it holds, if it does."""
    cells = _some_cells(texts)
    if not cells:
        return EMPTY
    if not _mostly(cells, _NO_PLAIN_WORD.match):
        return texts
    if _mostly(cells, parsing.to_moment):
        return _accept(feature, texts, parsing.parse_times(texts), "dates")
    if _mostly(cells, _OTHER_DATE.match):
        return (
            f"dates spelled like {quote(next(filter(_OTHER_DATE.match, cells)))}; convert them to "
            "a date type to use them"
        )
    if not _mostly(cells, _looks_numeric):
        return texts
    if any(map(_CODE.match, cells)) and len({len(text) for text in cells if text.isdigit()}) == 1:
        return texts  # codes of one width, such as the postal code "02134"
    unit, uses = Counter(map(parsing.unit_of, cells)).most_common(1)[0]
    if unit.isalpha() and (len(cells) <= _FEW_LEVELS or uses < len(cells) / 2):
        return texts  # such as "36 months" and "60 months", or "12 High" and "7 Mill"
    parsed = parsing.parse_numbers(texts, unit)
    counts = texts.counts() * parsed.stray
    strays = [texts.labels[at] for at in np.flatnonzero(counts)]
    dressed = next((text for text in strays if _is_dressed(text.strip())), None)
    if dressed or counts.sum() > _STRAY_SHARE * len(texts.codes):
        problem = f"column {feature.name!r} holds numbers, some written like "
        problem += quote(dressed or strays[0])
        if unit.isalpha() or len(set(texts.labels) - {""}) <= _FEW_LEVELS:
            warn(f"{problem}, so its values are used as categories and not by their size")
            return texts
        if dressed:
            raise ValueError(
                f"{problem}, which could be misread; convert it to numbers (a CSV reader has "
                "options for decimal and thousands marks), give it a categorical type, or drop it"
            )
    feature.unit = unit
    return _accept(feature, texts, parsed, "numbers")


def _is_dressed(text: str) -> bool:
    """A number with a decimal comma, a thousands mark or a unit; not an IP address or version."""
    dressed = _DRESSED_NUMBER.match(text) or parsing.unit_of(text)
    return bool(dressed) and (text.count(".") < 2 or "," in text)


def _accept(feature: Feature, texts: Texts, parsed: parsing.Parsed, what: str) -> Column:
    rows = np.flatnonzero(parsed.stray[texts.codes])
    if len(rows):
        feature.lenient = True
        warn(
            f"column {feature.name!r} holds {what}, so its other cells ({len(rows):,}, such as "
            f"{quote(texts.labels[texts.codes[rows[0]]])} in row {rows[0]}) count as missing. "
            "If it is a category, give it a categorical type"
        )
    return parsed.column


def _learn_categories(feature: Feature, texts: Texts) -> Encoded | str:
    counts: dict[str, int] = {}
    for text, count in zip(texts.labels, texts.counts().tolist(), strict=True):
        if count:
            counts[text] = counts.get(text, 0) + count
    if not any(counts):
        return EMPTY
    if why := identifiers.text_identifier(counts, texts):
        return why
    feature.kind = "category"
    _set_categories(feature, counts, identifiers.comes_in_runs(len(counts), texts))
    return [(feature, feature.encode(texts))]


def _set_categories(feature: Feature, counts: dict[str, int], open_ended: bool = False) -> None:
    order = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    feature.counts = [counts[text] for text in order]
    values, feature.unseen = category_values(np.array(feature.counts, float), open_ended)
    feature.categories = dict(zip(order, values, strict=True))


def _learn_dates(template: Feature, times: Times) -> Encoded | str:
    def feature(kind: str, **settings: Any) -> Feature:
        shared: dict[str, Any] = {"zone": times.zone, "lenient": template.lenient}
        return Feature(template.name, template.source, kind, **shared, **settings)

    seconds = dates.wall_clock(times, times.zone)
    known = seconds[~np.isnan(seconds)]
    if not len(known):
        return EMPTY
    if not times.dated:
        clock = feature("hour", start=dates.quietest_time(known), style="clock")
        return [(clock, clock.encode(seconds))]
    start, end = dates.plausible_span(known)
    known = known[(known >= start) & (known <= end)]
    features = [feature("date", start=start, end=end)]
    # A few hours of rows say nothing of the rest of the day, and bare dates have no hour.
    if np.ptp(known) >= dates.DAY and dates.modulo(known, dates.DAY).any():
        features.append(feature("hour", start=dates.quietest_time(known)))
    if dates.has_quiet_weekdays(known):
        features.append(feature("weekday"))
        days = zip(
            [*dates.WEEKDAYS, ""], np.bincount(dates.weekday(seconds)).tolist(), strict=False
        )
        _set_categories(features[-1], {day: count for day, count in days if count})
    encoded = [(each, each.encode(seconds)) for each in features]
    # A detector that learned from a stray 1970 would take it as usual, even in that very row.
    outside = encoded[0][1]
    wild = np.flatnonzero(np.abs(outside) > 0)
    if len(wild) <= max(1, _WILD_SHARE * len(outside)):
        outside[wild] = 0
    return encoded
