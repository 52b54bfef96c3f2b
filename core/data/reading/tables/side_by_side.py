"""A sheet of one dated table, or of several side by side, each with its own dates."""

from dataclasses import replace

import numpy as np

from wold.core import settings
from wold.core.data.reading import words
from wold.core.data.reading.cells.sheet import PLAIN
from wold.core.data.reading.dates.search import Timeline, find_timelines
from wold.core.data.reading.tables.blocks import joined
from wold.core.data.reading.tables.dated import read_table
from wold.core.data.reading.tables.headings import told_apart
from wold.core.data.reading.tables.table import Table
from wold.core.data.source import Source
from wold.core.errors import listing


def read_dated(lines: list[Timeline], source: Source) -> Table:
    """`lines` are the possible time axes, best first. Tables side by side each have their own."""
    best = lines[0]
    starts = _table_starts(lines)
    if len(starts) < 2:
        return read_table(best, lines, source)
    tables = []
    for start, end in zip([0, *starts[1:]], [*starts[1:], None], strict=True):
        part = best.sheet.part(slice(None), slice(start, end))
        if own := find_timelines(part, settings.replace(source, layout="down")):
            tables.append(read_table(own[0], own, source))
    whole = tables[0]
    places = listing(map(best.sheet.column_name, starts), most=4)
    whole.notes.append(f"There are {len(tables)} tables, each with its own dates, in {places}.")
    for table in tables[1:]:
        whole.notes += table.notes
        whole.areas += table.areas
        for frequency, block in table.blocks.items():
            if before := whole.blocks.get(frequency):
                headings = before.headings + block.headings
                names = told_apart([heading.name for heading in headings])
                block = joined(
                    before, block, [replace(h, name=n) for h, n in zip(headings, names, strict=True)]
                )
            whole.blocks[frequency] = block
    return whole


def _table_starts(lines: list[Timeline]) -> list[int]:
    """The column of dates of each table: one that has numbers on both sides and is headed like the best."""
    best = lines[0]
    sheet = best.sheet

    def starts_a_table(line: Timeline) -> bool:
        if line.sheet is not sheet or not line.axis.count == np.count_nonzero(line.axis.per_year) > 1:
            return False
        apart = not sheet.kinds[:, min(line.columns) - 1].any()
        alike = line.heading.rstrip("0123456789._ ") == best.heading.rstrip("0123456789._ ")
        return alike or (apart and (line.heading in words.TIME or line.axis.steadiness > 0.8))

    alike = list(filter(starts_a_table, lines))
    timed = {
        column for line in lines if line in alike or line.heading in words.TIME for column in line.columns
    }
    numbered = [c for c in np.flatnonzero((sheet.kinds >= PLAIN).any(axis=0)).tolist() if c not in timed]
    starts: list[int] = []
    for column in sorted({min(line.columns) for line in alike}):
        if not starts or (any(starts[-1] < c < column for c in numbered) and column < numbered[-1]):
            starts.append(column)
    return starts
