"""Tables without dates: cross-sections, and time series whose first period the user gives."""

import re

import numpy as np

from wold.core.data.periods import Frequency, Integers, Period, evident_frequency, parse_period
from wold.core.data.reading import words
from wold.core.data.reading.cells.sheet import EMPTY, PLAIN, TEXT, Sheet
from wold.core.data.reading.tables.blocks import Block
from wold.core.data.reading.tables.columns import is_counter, sort_columns
from wold.core.data.reading.tables.headings import Header
from wold.core.data.reading.tables.rows import check_lengths
from wold.core.data.reading.tables.table import Table
from wold.core.data.reading.tables.values import Body
from wold.core.data.reading.words import MONTHS, plain
from wold.core.data.source import Question, Source
from wold.core.errors import InputError, listing, within


def read_undated(sheet: Sheet, source: Source) -> Table:
    rows = _body(sheet)
    valued, wordy, _ = sort_columns(sheet, rows, set())
    if not valued.size:
        raise InputError("There is no column of numbers.")
    header = Header(sheet, int(rows[0]), valued, (), source)
    names = header.names(np.arange(sheet.width))
    naming = [row.number for row in header.naming]
    if len(rows) == 1 and not naming:
        raise InputError(f"There is nothing but {sheet.row_name(rows[0])}, which looks like a header.")
    check_lengths(sheet, rows, naming)
    counted = bool(naming) and len(valued) > 1 and is_counter(sheet, rows, valued[0], names[valued[0]])
    if source.layout != "undated" and not source.start:
        _refuse_unknown_dates(sheet, rows, names, wordy)
    columns = valued[1:] if counted else valued
    headings, start = header.headings(columns), first_period(source)
    body = Body(sheet, rows, columns, source, lambda i, j: f"{headings[j].name} in observation {i + 1}")
    block = Block(start, headings, np.ascontiguousarray(body.values.T), np.ones(len(rows), bool))
    table = Table({start.frequency: block}, body.notes, {"layout": "undated"})
    table.found["header"] = ",".join(map(sheet.row_key, naming))
    if not source.start:
        table.notes.append("There are no dates. If these are time series, give the first period (start).")
    if unread := [names[column] or sheet.column_name(column) for column in wordy]:
        table.notes.append(f"Left out, as they hold text: {listing(unread, most=4)}.")
    if skipped := np.delete(np.arange(rows[0], rows[-1] + 1), rows - rows[0]).tolist():
        table.notes.append(
            f"Empty rows are not counted as observations: {listing(map(sheet.row_key, skipped), most=4)}."
        )
    table.mark("names", sheet, naming, columns)
    table.mark("values", sheet, rows, columns)
    return table


def first_period(source: Source) -> Period:
    if not source.start:
        if source.frequency:
            raise InputError(
                "The file has no dates. Give the first period too, as in start=1955Q1.", "frequency"
            )
        return Period(Frequency.UNDATED, 1)
    frequency = Frequency(source.frequency) if source.frequency else evident_frequency(source.start)
    if frequency is None and not source.start.isdecimal():
        answers = {
            name.capitalize(): name for name in ("quarterly", "monthly", "weekly", "weekdaily", "daily")
        }
        raise Question(f"How frequent are the data that start in {source.start}?", "frequency", answers)
    with within("start"):
        return parse_period(source.start, frequency or Frequency.ANNUAL)


def _body(sheet: Sheet) -> Integers:
    """From the first row of numbers to the last, with any rows of missing values next to them."""
    if sheet.named:
        return np.arange(1, sheet.height)
    numbers, texts = (sheet.kinds >= PLAIN).sum(axis=1), (sheet.kinds == TEXT).sum(axis=1)
    numbered = np.flatnonzero(numbers)
    if not numbered.size:
        raise InputError("There are no numbers in it.")
    usual = np.median(texts[numbered])
    plain = numbered[texts[numbered] <= usual]
    filled = (sheet.kinds != EMPTY).any(axis=1)
    first, last = plain[0], numbered[-1]
    while (
        first > 1
        and filled[first - 1]
        and (texts[first - 1] <= usual or numbers[first - 1] >= texts[first - 1])
    ):
        first -= 1
    while last + 1 < sheet.height and filled[last + 1] and not texts[last + 1]:
        last += 1
    return first + np.flatnonzero(filled[first : last + 1])


def _refuse_unknown_dates(sheet: Sheet, rows: Integers, names: list[str], wordy: list[int]) -> None:
    """Reading past dates in an unknown spelling would hide gaps and a reversed order."""
    for column in sorted({0, *wordy, *(c for c, name in enumerate(names[:64]) if name in words.TIME)}):
        texts = sheet.texts(rows[:200], column)
        dated = (
            column in wordy
            and sum(bool(re.search(r"(19|20)\d\d", text) or plain(text) in MONTHS) for text in texts)
            > len(texts) / 2
        )
        counts = (np.diff(sheet.values[rows, column]) == 1).all() and sheet.values[rows[0], column] in (0, 1)
        if dated or (
            names[column] in words.TIME and names[column].lower() not in ("data", "time") and not counts
        ):
            raise Question(
                f"'{texts[0][:40]}' in {sheet.cell_name(rows[0], column)} is not a date in a "
                "spelling that Wold knows, such as 1990Q1 or 1990-01-31. "
                "Respell the dates, or read the rows as undated.",
                "layout",
                {"Read as undated": "undated"},
            )
