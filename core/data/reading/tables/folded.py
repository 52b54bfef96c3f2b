"""One series folded into a table of years by months or quarters."""

import re

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.labels import Labels
from wold.core.data.reading.dates.axis import Axis, read_axis
from wold.core.data.reading.dates.search import Timeline
from wold.core.data.reading.dates.spellings import Form, read_stamp
from wold.core.data.reading.dates.years import full_year
from wold.core.data.reading.tables.columns import Columns
from wold.core.data.reading.tables.headings import Heading
from wold.core.data.source import Source
from wold.core.errors import InputError


def season_columns(columns: Columns) -> list[int]:
    """The column of each month or quarter, if the table is of this kind."""
    names, valued = columns.names, columns.valued.tolist()
    if len(valued) > 30:
        return []
    stamps = {column: read_stamp(names[column]) for column in sorted(valued + columns.blank)}
    seasonal = {column: stamp for column, stamp in stamps.items() if stamp and stamp.form is Form.SEASON}
    finest = max((stamp.per_year for stamp in seasonal.values()), default=0)
    own = {column: stamp.season for column, stamp in seasonal.items() if stamp.per_year == finest}
    whole = len(set(own.values())) == len(own) and len(own) in (4, 12)
    money = len(own) == 4 and any(re.fullmatch(r"[mM]\d", names[column]) for column in own)
    rest = [column for column in valued if column not in seasonal and names[column] not in words.TOTAL]
    return list(own) if whole and not money and len(rest) < 3 else []


def folded_heading(line: Timeline, columns: Columns) -> Heading:
    """The series is named in the notes above the table, if at all."""
    top = line.sheet.turn() if line.sheet.turned else line.sheet
    limit = min(line.columns) if line.sheet.turned else columns.header.naming[0].number
    notes = [texts for row in range(limit) if (texts := list(filter(None, top.texts(row, slice(8)))))]
    name, title = (
        next((texts[1] for texts in notes if len(texts) > 1 and texts[0] in family), "")
        for family in (words.IDENTIFIER, words.TITLE)
    )
    return Heading(name or "value", title or (notes[0][0] if notes else ""))


def unfolded(line: Timeline, rows: Integers, seasons: list[str], source: Source) -> Axis:
    """The date of each cell, row by row."""
    years = [full_year(line.texts[row]) or line.texts[row] for row in rows]
    axis = read_axis(Labels.of([f"{year} {season}" for year in years for season in seasons]), source)
    if axis.doubt or not axis.per_year.all():
        raise axis.doubt or InputError(
            f"The years in {line.place} do not go with the headings to make dates."
        )
    return axis
