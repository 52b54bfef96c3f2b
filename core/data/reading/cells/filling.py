"""Rows of cells, as they come from a file, made into a sheet."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wold.core.data.reading.cells.coding import Coded, code_rows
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


def make_sheet(
    rows: Iterable[Sequence[str | float]] | Coded,
    missing: Iterable[str] = (),
    tails: dict[int, Tail] | None = None,
    **about: Any,
) -> Sheet:
    """`missing` are further marks for a missing value, and `tails` go after the rows of their numbers."""
    tails = tails or {}
    cells, flat, lengths = rows if isinstance(rows, Coded) else code_rows(rows)
    full = lengths.copy()
    for number, tail in tails.items():
        full[number] += len(tail.values)
    check_size(len(full), width := int(full.max(initial=0)))
    longest = int(lengths.max(initial=0))
    if len(flat) == len(full) * longest:
        codes = flat.reshape(len(full), longest)
    else:
        codes = np.zeros((len(full), longest), np.int32)
        codes[np.arange(longest) < lengths[:, None]] = flat
    if len(full) > width:  # a tall table is searched column by column
        codes = np.asfortranarray(codes)
    values, kinds = classify_all(cells)
    if marks := set(map(text_of, missing)):
        marked = np.array([text_of(cell) in marks for cell in cells])
        values[marked], kinds[marked] = np.nan, MISSING
    sheet = Sheet(
        cells,
        _widened(codes, width, 0),
        _widened(values[codes], width, np.nan),
        _widened(kinds[codes], width, EMPTY),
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


def _widened(array: Any, width: int, filler: float) -> Any:
    margin = width - array.shape[1]
    return np.pad(array, ((0, 0), (0, margin)), constant_values=filler) if margin else array
