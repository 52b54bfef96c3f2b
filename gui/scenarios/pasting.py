"""Lay text from a spreadsheet onto the grid of assumptions."""

import datetime
from collections.abc import Sequence
from contextlib import suppress

from wold.core.data.periods import Period, period_of
from wold.core.data.reading.cells.numerals import numeral
from wold.core.data.reading.dates.spellings import Form, read_stamp
from wold.core.dynamics.scenarios.dates import InSample
from wold.core.dynamics.scenarios.settings import MAX_ROWS, Assumption
from wold.core.errors import InputError, unknown
from wold.gui.scenarios.grid import Grid, Rows, read_number

Block = list[list[str]]


def pasted(grid: Grid, text: str, row: int, column: int, decimal_comma: bool = False) -> Rows:
    """Bare numbers start at the given cell. Dates and names, along either edge, say where they go instead."""
    block = _dates_across(grid, _block(text))
    header = block.pop(0) if _are_dates(grid, block[0]) else None
    block = [line for line in block if any(line) or not header]
    if not any(numeral(cell) for line in block for cell in line):
        raise InputError("The clipboard holds no numbers.")
    named = any(line[0] and not numeral(line[0]) for line in block)
    dates = _read_dates(grid, header[named:]) if header else grid.dates_from(column, len(block[0]) - named)
    rows, changes = list(grid.rows), []
    for position, line in enumerate(block, row):
        # A lone dated path under some other title goes to the row it is pasted in.
        titled = header and len(block) == 1 and row < len(rows) and not _variable(grid, line[0])
        at = _row_of(grid, line[0], rows) if named and not titled else position
        if at >= len(rows):
            raise InputError(
                "There are more lines of numbers than variables. Add them, or paste their names too."
            )
        changes += [
            (at, date, read_number(cell, decimal_comma))
            for date, cell in zip(dates, line[named:], strict=True)
            if date and not (header and grid.published(rows[at].variable, date))
        ]
    if not changes:
        raise InputError(
            f"None of these dates is in the forecast, which starts in {grid.outlook.calendar.first}."
        )
    return Grid(grid.outlook, tuple(rows)).with_values(changes)


def _block(text: str) -> Block:
    block = [[cell.strip() for cell in line.split("\t")] for line in text.rstrip("\r\n").splitlines()]
    if not block:
        raise InputError("The clipboard holds no text.")
    if len(block) > MAX_ROWS or (width := max(map(len, block))) > MAX_ROWS:
        raise InputError(f"The clipboard holds more than {MAX_ROWS:,} rows or columns.")
    while len(block) > 1 and width > 1 and not any(block[0][1:]) and not read_stamp(block[0][0]):
        del block[0]  # a title
    return [line + [""] * (width - len(line)) for line in block]


def _dates_across(grid: Grid, block: Block) -> Block:
    turned = [list(line) for line in zip(*block, strict=True)]
    if _are_dates(grid, block[0]):
        return block
    down = _are_dates(grid, turned[0]) or any(_variable(grid, cell) for cell in block[0][1:])
    return turned if down or len(turned) == 1 else block


def _are_dates(grid: Grid, cells: Sequence[str]) -> bool:
    """After any corner cell. Four digits are a year only if they are near the forecast's."""

    def is_date(text: str) -> bool:
        if numeral(text):
            return (
                len(text) == 4 and text.isdecimal() and abs(int(text) - grid.outlook.calendar.first.year) < 15
            )
        return read_stamp(text) is not None

    texts = [text for text in cells if text]
    if cells[0] and not (numeral(cells[0]) or is_date(cells[0]) or _variable(grid, cells[0])):
        del texts[0]
    return bool(texts) and all(map(is_date, texts))


def _read_dates(grid: Grid, texts: Sequence[str]) -> list[str]:
    """The column for each; none for a date in the sample."""
    readings, problem = [], "These are not dates."
    for day_first in (True, False):
        with suppress(ValueError):
            dates = [_standard(grid, text, day_first) for text in texts]
            if twice := next((date for at, date in enumerate(dates) if date and date in dates[:at]), None):
                problem = (
                    f"It has {twice} twice. Are its dates {grid.outlook.calendar.first.frequency.value}?"
                )
            elif dates not in readings:
                readings.append(dates)
    if len(readings) != 1:
        raise InputError("The day and the month could be either way round." if readings else problem)
    columns = []
    for date in readings[0]:
        try:
            columns.append(date and str(grid.outlook.calendar.read(date, grid.earliest)[0]))
        except InSample:
            columns.append("")
    return columns


def _standard(grid: Grid, text: str, day_first: bool) -> str:
    first, stamp = grid.outlook.calendar.first, read_stamp(text)
    if stamp is None or stamp.fiscal:
        return text
    year = stamp.year + (first.year // 100 * 100 if stamp.year < 100 else 0)
    if stamp.form is Form.PERIOD and stamp.per_year == first.frequency.per_year:
        return str(Period(first.frequency, year * stamp.per_year + stamp.season - 1))
    if stamp.form in (Form.DAY, Form.TRIPLE) or (stamp.form is Form.PERIOD and stamp.per_year == 12):
        swapped = day_first and stamp.form is Form.TRIPLE
        month, day = (stamp.day, stamp.season) if swapped else (stamp.season, stamp.day)
        period = period_of(datetime.date(year, month, day), first.frequency)
        return str(first + (period - first))
    return text


def _variable(grid: Grid, text: str) -> str | None:
    """By its name or its title, in any letter case."""
    dataset = grid.outlook.dataset
    known = {dataset[name].label.casefold(): name for name in grid.variables if name in dataset}
    known |= {name.casefold(): name for name in grid.variables}
    return text if text in grid.variables else known.get(text.casefold())


def _row_of(grid: Grid, text: str, rows: list[Assumption]) -> int:
    if (variable := _variable(grid, text)) is None:
        raise InputError(unknown("variable", text[:40], grid.variables))
    if variable not in (row.variable for row in rows):
        rows.append(grid.new_row(variable))
    return [row.variable for row in rows].index(variable)
