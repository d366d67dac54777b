"""Deciding, from a training table, what each of its columns is."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove import cells
from isogrove.cells import Column, Hints, Numbers, Texts, Times, Unusable
from isogrove.errors import InputError, Option
from isogrove.table import counters, dates, identifiers
from isogrove.table.categories import category_values, merge_spellings
from isogrove.table.features import BadCells, Feature
from isogrove.table.frames import Frame
from isogrove.table.ranges import sample_rows
from isogrove.table.rows import Rows

Encoded = list[tuple[Feature, NDArray[Any]]]

EMPTY = "no values"
IGNORED = "ignored on request"

_LARGE = 50_000  # rows from which a sample should spot an identifier before all of it is read
_WILD_SHARE = 0.005


def table_hints(frame: Frame) -> Hints:
    """Add to the frame's hints the decimal mark that its columns show, for those that cannot."""
    rows = sample_rows(frame.n_rows, 512)
    columns = (frame.read(position, rows) for position in range(frame.n_columns))
    texts = [column for column in columns if isinstance(column, Texts) and not column.declared]
    usual = frame.hints.usual_decimal or cells.decimal_shown(texts)
    return replace(frame.hints, usual_decimal=usual)


def learn_column(frame: Frame, feature: Feature, hints: Hints, bad: BadCells) -> Encoded | str:
    """Return a column's features with their training values, or why it is left out."""
    if frame.n_rows >= _LARGE and not hints.kind and (why := _never_repeats(frame, feature.source)):
        return why
    column = frame.read(feature.source)
    if isinstance(column, Unusable):
        if frame.names is None or hints.kind:
            raise feature.unusable(column)
        return column.what
    if hints.kind == "category":
        feature.kind, feature.format = "category", cells.Format("verbatim", missing=hints.missing)
    elif hints.kind == "time" and (calendar := _calendar(feature.name, column, hints)):
        feature.kind, feature.calendar = "date", calendar
        feature.format = cells.infer(column, replace(hints, kind="number"), feature.name)
    elif hints.kind == "number" and isinstance(column, Times):
        raise InputError("it holds dates, which cannot be used as numbers", column=feature.name)
    else:
        feature.format = cells.infer(column, hints, feature.name)
        kinds = {"time": "date", "text": "category", "verbatim": "category"}
        feature.kind = kinds.get(feature.format.kind, "number")
    column = feature.read(column, hints, bad, learning=True)
    if isinstance(column, Numbers):
        feature.style = column.style
        return [(feature, column.values)]
    if isinstance(column, Texts):
        return _learn_categories(feature, column, forced=bool(hints.kind))
    return _learn_dates(feature, column)


def review_numbers(
    features: list[Feature], rows: Rows, sample: NDArray[Any], kinds: dict[int, str]
) -> tuple[dict[int, str], dict[int, tuple[float, float]]]:
    """Return why some numeric features are to be left out, and the spans of those that count up."""
    empty, ids, spans = {}, {}, {}
    unsampled = np.isnan(sample).all(axis=1).tolist()
    may_count = counters.may_count([feature.name for feature in features], sample).tolist()
    for at, feature in enumerate(features):
        if feature.kind != "number" or feature.source in kinds:
            continue
        if unsampled[at] and np.isnan(rows.column(at)).all():
            empty[at] = EMPTY
        elif feature.style == "boolean":
            continue
        elif why := identifiers.number_identifier(feature.name, rows.column(at), sample[at]):
            ids[at] = why
        elif may_count[at] and (
            span := counters.counter_span(feature.name, sample[at], rows.column(at))
        ):
            spans[at] = span
    if len(empty) + len(ids) + len(spans) == len(features):
        return empty, {}  # nothing else is left, so these are what the user means to watch
    return empty | ids, spans


def forget_wild(outside: NDArray[Any]) -> NDArray[Any]:
    """Set to 0 the few training rows that lie outside a span.

    A detector that learned from a stray 1970 would take it as usual, even in that very row.
    """
    wild = np.flatnonzero(np.abs(outside) > 0)
    if len(wild) <= max(1, _WILD_SHARE * len(outside)):
        outside[wild] = 0
    return outside


def _never_repeats(frame: Frame, position: int) -> str:
    """Why a large column of text is left out, if a sample shows that its values are distinct."""
    # A sample suffices: if n rows had only n / 8 distinct values, it would hold 1000 repeats.
    probe = frame.read(position, sample_rows(frame.n_rows, 16 * math.isqrt(frame.n_rows)))
    if not isinstance(probe, Texts) or np.count_nonzero(probe.counts()) < 0.998 * len(probe):
        return ""
    some = (probe.cell(row) for row in range(100))
    if any(cells.looks_like_number(cell) or cells.looks_like_time(cell) for cell in some):
        return ""
    return identifiers.unique_text(probe)


def _calendar(name: str, column: Column, hints: Hints) -> str:
    """How a column of times is written, if it is written as plain numbers."""
    if isinstance(column, Texts):
        form = cells.infer(column, replace(hints, kind=None), name)
        column = cells.read(column, form).column if form.kind == "number" else column
    if not isinstance(column, Numbers) or np.isnan(column.values).all():
        return ""
    if calendar := counters.calendar_of(float(np.nanmedian(column.values))):
        return calendar
    raise InputError(
        "its numbers are not Unix times, spreadsheet days, years or dates like 20240331; use ",
        Option("columns", {name: "number"}),
        column=name,
    )


def _learn_categories(feature: Feature, texts: Texts, forced: bool) -> Encoded | str:
    counts = Counter[str]()
    for text, count in zip(texts.labels, texts.counts().tolist(), strict=True):
        if count:
            counts[text] = counts.get(text, 0) + count
    if not any(counts):
        return EMPTY
    if not forced and (why := identifiers.text_identifier(counts, texts)):
        return why
    if len(counts) > identifiers.MAX_CATEGORIES:
        raise InputError(
            f"it has {len(counts):,} categories; the limit is {identifiers.MAX_CATEGORIES:,}",
            column=feature.name,
        )
    open_ended = identifiers.comes_in_runs(len(counts), texts)
    variants = merge_spellings(counts) if feature.format.kind == "text" else {}
    _set_categories(feature, counts, open_ended)
    feature.categories |= {text: feature.categories[usual] for text, usual in variants.items()}
    return [(feature, feature.encode(texts))]


def _set_categories(feature: Feature, counts: dict[str, int], open_ended: bool = False) -> None:
    order = sorted(sorted(counts), key=counts.__getitem__, reverse=True)
    feature.counts = [counts[text] for text in order]
    values, feature.unseen = category_values(np.array(feature.counts, float), open_ended)
    feature.categories = dict(zip(order, values, strict=True))


def _learn_dates(template: Feature, times: Times) -> Encoded | str:
    def feature(kind: str, **settings: Any) -> Feature:
        return replace(template, kind=kind, zone=times.zone, **settings)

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
    forget_wild(encoded[0][1])
    return encoded
