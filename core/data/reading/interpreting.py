"""From the sheets of a file to one block of series: which sheet, which table, which frequency."""

import re
from dataclasses import dataclass, field

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.data.reading.cells.delimited import SEPARATORS
from wold.core.data.reading.cells.sheet import PLAIN, TEXT, Sheet
from wold.core.data.reading.cells.uncalculated import question_on
from wold.core.data.reading.dates.search import Timeline, find_timelines
from wold.core.data.reading.dates.spacing import at_own_frequency
from wold.core.data.reading.dates.spellings import read_stamp
from wold.core.data.reading.tables.blocks import Block
from wold.core.data.reading.tables.side_by_side import read_dated
from wold.core.data.reading.tables.table import Area, Table
from wold.core.data.reading.tables.undated import read_undated
from wold.core.data.source import Source
from wold.core.errors import InputError, listing, unknown
from wold.core.settings import replace

_WITH_LETTERS = re.compile(r"[-+−]?[$€£¥₹]?\d[\d.,]{0,20} ?[^\W\d]{1,8}\.?")


@dataclass(frozen=True, eq=False)
class Reading:
    """One block of one sheet, with what else the file offers."""

    block: Block
    notes: tuple[str, ...] = ()
    found: dict[str, str] = field(default_factory=dict)  # what was recognised, under the keys of Source
    areas: tuple[Area, ...] = ()
    sheets: tuple[str, ...] = ()  # those with numbers
    frequencies: tuple[Frequency, ...] = ()
    longer: str = ""  # the range of `cells` with the periods that follow it, if its table goes on
    digest: bytes = b""  # of the file, as it was read


def interpret(sheets: list[Sheet], source: Source) -> Reading:
    filled = [sheet for sheet in sheets if sheet.numbers]
    wholes = filled if source.sheet is None else [named_sheet(sheets, source.sheet)]
    parts = [sheet.within(source.cells) for sheet in wholes] if source.cells else wholes
    asked = {one.name: question for one in parts or sheets if (question := question_on(one, source))}
    if not any(part.numbers for part in parts):
        cause = next(iter(asked.values()), None) or _number_with_letters(parts or sheets)
        raise cause or InputError(f"There are no numbers in {source.cells or 'it'}.")
    sheet = _main_sheet([part for part in parts if part.numbers], source)
    if sheet.name in asked:
        raise asked[sheet.name]
    lines = find_timelines(sheet, source)
    try:
        table = _read_table(sheet, lines, source)
    except InputError as error:
        dates_alone = np.count_nonzero((sheet.kinds >= PLAIN).any(axis=0)) == 1 and not lines
        if dates_alone and (cause := _number_with_letters([sheet])):
            raise cause from None
        error.message = f"Sheet '{sheet.name}': {error.message}" if len(filled) > 1 else error.message
        raise
    frequencies = sorted(table.blocks, key=lambda frequency: -frequency.per_year)
    frequency = Frequency(source.frequency) if source.frequency else frequencies[0]
    if frequency not in table.blocks:
        held = listing(other.value for other in frequencies)
        raise InputError(f"Its data are {held}, not {frequency.value}.", "frequency")
    notes = list(dict.fromkeys(table.notes))
    if source.frequency is None and frequencies[1:]:
        others = listing(other.value for other in frequencies[1:])
        notes.insert(0, f"The {frequency.value} data were read. It also has {others} data (frequency).")
    if source.sheet is None and len(filled) > 1:
        others = listing(f"'{other.name}'" for other in filled if other.name != sheet.name)
        notes.insert(0, f"Sheet '{sheet.name}' was read. There are also numbers in {others} (sheet).")
    rest = (other for other in sheets if source.sheet is None and other.name != sheet.name)
    if unread := [f"'{other.name}'" for other in rest if question_on(other, source)]:
        notes.append(f"Formulas were saved without their values in {listing(unread)} (sheet).")
    longer = _longer_range(wholes[parts.index(sheet)], lines[0]) if source.cells and lines else ""
    if longer:
        notes.append(f"Only {source.cells} was read, though the table goes on to fill {longer} (cells).")
    separator = next((name for name, sign in SEPARATORS.items() if sign == sheet.separator), "")
    found = table.found | {"sheet": sheet.name, "frequency": frequency.value, "separator": separator}
    names = tuple(other.name for other in filled)
    return Reading(
        table.blocks[frequency], tuple(notes), found, tuple(table.areas), names, tuple(frequencies), longer
    )


def _number_with_letters(sheets: list[Sheet]) -> InputError | None:
    """Why a table of cells such as 1.5K has no numbers."""
    for sheet in sheets:
        rows, columns = np.nonzero(sheet.kinds[:200, :200] == TEXT)
        for row, column, text in zip(
            rows.tolist(), columns.tolist(), sheet.texts(rows, columns), strict=True
        ):
            if row and column and _WITH_LETTERS.fullmatch(text):
                return InputError(
                    f"'{text}' in {sheet.cell_name(row, column)} is not a number. Write the values in one "
                    "unit, without letters, as 1500 for 1.5K."
                )
    return None


def _read_table(sheet: Sheet, lines: list[Timeline], source: Source) -> Table:
    if lines and source.start:
        raise InputError(
            "It has its own dates. To number its rows from 'start', set layout=undated.", "start"
        )
    if not lines and source.layout in ("down", "across"):
        raise InputError(
            f"No dates were found running {source.layout}. Say where they are with 'time'.", "layout"
        )
    return read_dated(lines, source) if lines else read_undated(sheet, source)


def named_sheet(sheets: list[Sheet], key: str | int) -> Sheet:
    def bare(name: str) -> str:
        return re.sub(r"\W", "", name).lower()

    exact = [sheet for sheet in sheets if sheet.name == str(key)]
    similar = [sheet for sheet in sheets if bare(sheet.name) == bare(str(key))]
    if exact or len(similar) == 1:
        return (exact or similar)[0]
    if str(key).isdecimal() and 1 <= int(key) <= len(sheets):
        return sheets[int(key) - 1]
    raise InputError(unknown("sheet", str(key), filter(None, (sheet.name for sheet in sheets))), "sheet")


def _longer_range(whole: Sheet, line: Timeline) -> str:
    """The range that `line` lies in, with the rows of dates and numbers that come straight after it, if any."""
    part, whole = line.sheet, whole.turn() if line.sheet.turned else whole
    below = whole.part(slice(part.top + part.height, None), slice(part.left, part.left + part.width))
    dates = below.labels(slice(None), line.columns[-1])
    dated = np.array([bool(read_stamp(text)) or text.isdecimal() for text in dates.texts], bool)[dates.codes]
    numbers = np.delete(below.kinds >= PLAIN, line.columns, axis=1).any(axis=1)
    more = np.flatnonzero(numbers & np.logical_and.accumulate(dated))
    if not more.size or not line.axis.per_year[-1]:
        return ""
    return f"{part.cell_key(0, 0)}:{part.cell_key(part.height + more[-1], part.width - 1)}"


def _main_sheet(sheets: list[Sheet], source: Source) -> Sheet:
    """Among the visible sheets of some size: the most frequent, then the most recent, then the first."""
    largest = max([sheet.numbers for sheet in sheets if not sheet.hidden], default=0)

    def rank(sheet: Sheet) -> tuple[int, ...]:
        standing = not sheet.hidden, sheet.numbers >= largest / 10
        if not (lines := find_timelines(sheet, replace(source, time=""))):
            return False, *standing, False, 0, sheet.numbers
        ends = _last_periods(lines[0])
        last = max(ends, key=lambda period: period.frequency.per_year)
        wanted = source.frequency in [period.frequency.value for period in ends]
        return wanted, *standing, lines[0].axis.steadiness > 0.5, last.frequency.per_year, last.ordinal

    return max(sheets, key=rank) if sheets[1:] else sheets[0]


def _last_periods(line: Timeline) -> list[Period]:
    blocks = (at_own_frequency(line.axis.ordinals[rows], written) for written, rows in line.axis.blocks())
    return [Period(frequency, int(ordinals.max())) for frequency, ordinals in blocks]
