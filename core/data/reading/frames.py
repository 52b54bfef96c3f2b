"""A pandas frame given in place of a file."""

import numpy as np
lazy import pandas as pd

from wold.core.data.periods import Frequency
from wold.core.data.reading import words
from wold.core.data.reading.cells.labels import Labels
from wold.core.data.reading.cells.programs import column_name, frame_cells, frame_sheet
from wold.core.data.reading.dates.axis import Axis, read_axis
from wold.core.data.reading.interpreting import interpret
from wold.core.data.reading.tables.blocks import Block, make_blocks
from wold.core.data.reading.tables.headings import Heading
from wold.core.data.source import Source
from wold.core.errors import InputError

_CALENDAR = {"Y-DEC": Frequency.ANNUAL, "Q-DEC": Frequency.QUARTERLY, "M": Frequency.MONTHLY}


def read_frame(frame: pd.DataFrame, source: Source) -> Block:
    """Numbers under an index of dates need no searching; any other frame is read as a sheet is."""

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    names = [column_name(key) for key in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"The frame has two columns named {next(n for n in names if names.count(n) > 1)}.")
    whole = frame
    if isinstance(frame.index, pd.RangeIndex) and names[1:] and names[0] in words.TIME:
        frame, names = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0])), names[1:]
    plain = frame.size and all(dtype.kind in "fiub" for dtype in frame.dtypes)
    chosen = source.layout or source.time or source.missing or source.start
    if plain and not chosen and (axis := _index_axis(frame.index, source)):
        values = frame.to_numpy(float, copy=True, na_value=np.nan)
        if axis.count == len(values) and not np.isinf(values).any():
            groups, headings = np.zeros(len(values), np.int64), list(map(Heading, names))
            blocks = make_blocks(axis, groups, values, headings, source, lambda row: f"row {row + 1}")
            if len(blocks) == 1:
                return next(iter(blocks.values()))
    return interpret([frame_sheet(whole, source)], source).block


def _index_axis(index: pd.Index, source: Source) -> Axis | None:
    if index.nlevels > 1 or index.dtype.kind in "fiub" or index.hasnans:
        return None
    if isinstance(index, pd.PeriodIndex) and (frequency := _CALENDAR.get(index.freqstr)):
        return Axis(np.full(len(index), frequency.per_year), index.asi8 + 1970 * frequency.per_year)
    if isinstance(index, pd.DatetimeIndex):
        days = index.tz_localize(None).to_numpy().astype("datetime64[D]").astype(np.int64)
        return Axis(np.full(len(index), Frequency.DAILY.per_year), days)
    axis = read_axis(Labels.of([str(cell).strip() for cell in frame_cells(index)]), source)
    return axis if axis.per_year.all() and not axis.doubt else None
