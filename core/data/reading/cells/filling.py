"""Rows of cells, as they come from a file, made into a sheet."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from typing import Any

import numpy as np

from wold.core.data.reading.cells.numerals import classify, classify_all
from wold.core.data.reading.cells.sheet import (
    COMMA,
    EMPTY,
    IN_TAIL,
    MISSING,
    PLAIN,
    Sheet,
    check_size,
    text_of,
)
from wold.core.data.reading.cells.tails import Tail

_AT_ONCE = 2000  # cells: they stay in the processor's cache, and other threads get their turn


def make_sheet(
    rows: Iterable[Sequence[str | float]],
    missing: Iterable[str] = (),
    tails: dict[int, Tail] | None = None,
    **about: Any,
) -> Sheet:
    """`missing` are further marks for a missing value, and `tails` go after the rows of their numbers."""
    tails = tails or {}
    cells, flat, lengths = _coded(rows)
    full = lengths.copy()
    for number, tail in tails.items():
        full[number] += len(tail.values)
    check_size(len(full), width := int(full.max(initial=0)))
    codes = np.zeros((len(full), int(lengths.max(initial=0))), np.int32)
    codes[np.arange(codes.shape[1]) < lengths[:, None]] = flat
    if len(full) > width:  # a tall table is searched column by column
        codes = np.asfortranarray(codes)
    values, kinds = classify_all(cells)
    if marks := set(map(text_of, missing)):
        marked = np.array([text_of(cell) in marks for cell in cells])
        values[marked], kinds[marked] = np.nan, MISSING
    margin = (0, 0), (0, width - codes.shape[1])
    sheet = Sheet(
        cells,
        np.pad(codes, margin),
        np.pad(values[codes], margin, constant_values=np.nan),
        np.pad(kinds[codes], margin),
        lengths=full if about.get("separator") else None,
        tails=tails,
        **about,
    )
    for number, tail in tails.items():
        place = number, slice(lengths[number], full[number])
        sheet.codes[place], sheet.values[place] = IN_TAIL, tail.values
        sheet.kinds[place] = COMMA if tail.commas else PLAIN
        sheet.kinds[place][np.isnan(tail.values)] = MISSING if tail.marked else EMPTY
    for value, kind in map(classify, marks):
        if kind >= PLAIN:  # however it is written
            marked = sheet.values == value
            sheet.values[marked], sheet.kinds[marked] = np.nan, MISSING
    return sheet


def _coded(rows: Iterable[Sequence[str | float]]) -> tuple[list[str | float], Any, Any]:
    """The distinct cells, with the empty one first; each cell's position among them; the rows' lengths."""
    positions: dict[str | float, int] = defaultdict(count(1).__next__, {"": 0})
    codes, lengths, width, remaining = [np.empty(0, np.int32)], list[int](), 1, iter(rows)
    while batch := list(islice(remaining, min(len(lengths), _AT_ONCE // width) + 1)):
        lengths += (own := list(map(len, batch)))
        check_size(len(lengths), width := max(width, max(own)))
        codes.append(np.fromiter(map(positions.__getitem__, chain.from_iterable(batch)), np.int32, sum(own)))
    return list(positions), np.concatenate(codes), np.array(lengths, np.int64)
