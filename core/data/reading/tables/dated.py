"""From a table and its time axis to series: wide, long, or years by months."""

from dataclasses import replace
from typing import Any

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.data.reading import words
from wold.core.data.reading.cells.sheet import run_of
from wold.core.data.reading.dates.axis import Axis
from wold.core.data.reading.dates.search import Timeline
from wold.core.data.reading.dates.spacing import BY_PER_YEAR, at_own_frequency
from wold.core.data.reading.tables.blocks import make_blocks
from wold.core.data.reading.tables.columns import Columns
from wold.core.data.reading.tables.folded import folded_heading, season_columns, unfolded
from wold.core.data.reading.tables.rows import check_lengths, check_other_rows, dated_rows
from wold.core.data.reading.tables.stacking import Column, Stack
from wold.core.data.reading.tables.table import Table
from wold.core.data.reading.tables.values import Body
from wold.core.data.source import Source
from wold.core.errors import listing


def read_table(line: Timeline, others: list[Timeline], source: Source) -> Table:
    """`others` are the sheet's other lines of dates, which are no series."""
    if line.axis.doubt:
        raise line.axis.doubt
    sheet, rows = line.sheet, dated_rows(line)
    columns = Columns(line, others, rows, source)
    naming = [row.number for row in columns.header.naming]
    if sheet.turned:
        check_lengths(sheet, columns.valued, [line.columns[-1]])
    else:
        check_lengths(sheet, rows, naming)
    columns.keep_data()
    notes = columns.notes + check_other_rows(line, rows, columns.valued, naming)
    axis = replace(line.axis, per_year=line.axis.per_year[rows], ordinals=line.axis.ordinals[rows])
    labels = [
        Column(**vars(sheet.labels(run_of(rows), at)), heading=columns.names[at]) for at in columns.wordy
    ]
    stack = Stack(labels, axis.dates, columns.long)
    if not stack.long and (unread := [column.heading for column in labels if _is_missed(column)]):
        notes.append(f"Left out, as they hold text: {listing(unread, most=4)}.")

    if seasons := season_columns(columns) if (axis.per_year == 1).all() else []:
        read, own = np.array(seasons), [folded_heading(line, columns)]
        if rest := [columns.names[at] for at in columns.valued if at not in seasons]:
            notes.append(f"Left out of the table of years: {listing(rest)}.")
        axis = unfolded(line, rows, [columns.names[at] for at in seasons], source)
    else:
        read = columns.valued if stack.long else columns.with_empty_series()
        own = columns.header.headings(read)
    headings, periods = stack.headings(own), len(seasons) or 1  # a row holds so many

    def owner(i: Any, j: Any) -> Any:
        return stack.groups[i] * len(own) + j // periods

    def describe(i: int, j: int) -> str:
        return f"{headings[owner(i, j)].name} in {_date(axis, i * periods + j % periods)}"

    body = Body(sheet, rows, read, source, describe, owner)
    groups, values = stack.groups.repeat(periods), body.values.reshape(-1, len(own))
    blocks = make_blocks(axis, groups, values, headings, source, lambda i: sheet.row_name(rows[i // periods]))
    notes += body.notes + [note for block in blocks.values() if (note := block.skipped())]
    table = Table(blocks, axis.notes + notes)
    table.found = {
        "layout": "across" if sheet.turned else "down",
        "time": ",".join(map(sheet.column_key, line.columns)),
        "header": ",".join(map(sheet.row_key, naming)),
        "value": sheet.column_key(read[0]) if columns.long else "",
    }
    keys = [key.heading for key in stack.keys]
    table.mark("dates", sheet, rows, list(line.columns))
    table.mark("names", sheet, naming, read)
    table.mark("names", sheet, rows, [at for at in columns.wordy if columns.names[at] in keys])
    table.mark("values", sheet, rows, read)
    return table


def _is_missed(column: Column) -> bool:
    """Whether the user might look for this column of text among the series."""
    expected = not column.heading or column.heading in words.FLAG or column.heading in words.TIME
    return not expected and max(map(len, column.texts)) > 2


def _date(axis: Axis, i: int) -> Period:
    alike = axis.per_year == axis.per_year[i]
    frequency, ordinals = at_own_frequency(axis.ordinals[alike], BY_PER_YEAR[axis.per_year[i]])
    if frequency.by_day:
        return Period(Frequency.DAILY, int(axis.ordinals[i]))
    return Period(frequency, int(ordinals[np.count_nonzero(alike[:i])]))
