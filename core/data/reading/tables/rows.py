"""Which rows of a table are observations. No row of numbers is left out without a word."""

import re

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.sheet import EMPTY, PLAIN, TEXT, Mask, Sheet, run_of
from wold.core.data.reading.dates.search import Timeline
from wold.core.data.reading.dates.spellings import read_stamp
from wold.core.errors import InputError, listing


def dated_rows(line: Timeline) -> Integers:
    """Rows with a date, apart from titles and notes above or below the table that happen to be dates."""
    sheet, dated = line.sheet, line.axis.per_year > 0
    kinds = np.delete(sheet.kinds, line.columns, axis=1)
    numbered = np.flatnonzero(dated & (kinds >= PLAIN).any(axis=1))
    if not numbered.size:
        raise InputError(
            f"There are dates in {sheet.column_name(line.columns[0])}, but no numbers beside them."
        )
    first, last = numbered[0], numbered[-1]
    while first > 0 and dated[first - 1] and line.axis.per_year[first - 1] == line.axis.per_year[first]:
        first -= 1
    while (
        last + 1 < sheet.height
        and dated[last + 1]
        and line.axis.per_year[last + 1] == line.axis.per_year[last]
    ):
        last += 1
    return first + np.flatnonzero(dated[first : last + 1])


def check_other_rows(line: Timeline, rows: Integers, columns: Integers, naming: list[int]) -> list[str]:
    """Refuse rows that should have had a date, and say which totals are left out."""
    sheet = line.sheet
    others = np.delete(np.arange(sheet.height), np.append(rows, naming).astype(int))
    kinds = sheet.kinds[np.ix_(others, columns)]
    header = [sheet.texts(row, columns) for row in naming]
    left_out = []
    for row, numbers, texts in zip(
        others.tolist(), (kinds >= PLAIN).sum(axis=1), (kinds == TEXT).sum(axis=1), strict=True
    ):
        label, inside = line.texts[row], rows[0] < row < rows[-1]
        if not (numbers or texts) or (inside and sheet.texts(row, columns) in header):
            continue
        if not numbers:
            headed = label == line.heading or max(map(len, sheet.texts(row, columns))) > 2
            if inside and texts == len(columns) and headed:
                raise InputError(
                    f"A second table seems to start at {sheet.row_name(row)}. "
                    "Choose one with the key 'cells', as in cells=A1:F40."
                )
        elif label in words.TOTAL or (row > rows[-1] and _is_summary(label, sheet, row, rows[-1])):
            left_out.append(row)
        elif row > rows[0] or _is_observation(line, row, columns, naming):
            raise _not_a_date(line, row)
    if not left_out:
        return []
    labels = listing((f"'{line.texts[row]}' in {sheet.row_name(row)}" for row in left_out), most=2)
    return [f"Left out, as they are not dates: {labels}."]


def _is_summary(label: str, sheet: Sheet, row: int, last: int) -> bool:
    """Such as 'Std. dev.' below the table, or a column of changes on the right of it."""
    apart = (sheet.kinds[last:row] == EMPTY).all(axis=1).any()
    return bool(re.search(r"[^\W\d]{3}", label) and (apart or sheet.turned or not re.search(r"\d{2}", label)))


def _is_observation(line: Timeline, row: int, columns: Integers, naming: list[int]) -> bool:
    """Whether numbers above the first date are data with a mistyped date, rather than part of the header."""
    label = line.texts[row]
    if naming and row < naming[-1]:
        return False
    if label:
        return bool(
            re.match(r"\d{4}|\d+$", label)
            or read_stamp(label)
            or (len(label) < 16 and re.search(r"\d\d", label))
        )
    values = np.abs(line.sheet.values[row, columns])
    numbering = np.all(np.diff(values) == 1) and values[0] in (1, 2, 3)
    return not (numbering or line.sheet.turned)


def _not_a_date(line: Timeline, row: int) -> InputError:
    place, label = line.sheet.row_name(row), line.texts[row][:60]
    if not label:
        return InputError(
            f"There are numbers but no date in {place}. Add the date, or leave it out with 'cells'."
        )
    dated = np.flatnonzero(line.axis.per_year)
    example = line.texts[dated[np.abs(dated - row).argmin()]]
    return InputError(f"'{label}' in {place} is not a date like the others, such as {example}.")


def check_lengths(sheet: Sheet, lines: Integers, headers: list[int]) -> None:
    """In a text file, a line with too few or too many cells has its values under the wrong names."""
    if sheet.lengths is None or not lines.size:
        return
    file = sheet.turn() if sheet.turned else sheet
    stump = lines[-1] + 2 == file.height and sheet.lengths[-1] == 1 < sheet.lengths[lines[-1]]
    if sheet.cut_short and stump and re.fullmatch(r"\d[\w/:.-]*", file.text(file.height - 1, 0)):
        raise InputError(f"The file seems to be cut short in its last row, {file.height}.")
    lengths = sheet.lengths[lines]
    filled: Mask = file.kinds[run_of(lines)] != EMPTY
    reach, open_ended = np.full(len(lines), file.width), np.flatnonzero(~filled[:, -1])
    reach[open_ended] -= filled[open_ended, ::-1].argmax(axis=1)
    usual = int(sheet.lengths[headers].max() if headers else np.bincount(lengths).argmax())
    if (reach > usual).any():
        line = int(np.argmax(reach > usual))
        raise InputError(
            f"Row {lines[line] + 1} has {reach[line]} cells where {usual} are expected. "
            "Is the separator also used inside a number or a name?"
        )
    short = lengths < reach.max()
    if sheet.cut_short and short[-1] and lines[-1] == len(sheet.lengths) - 1 and not short[-2:-1].any():
        raise InputError(
            f"The file seems to be cut short: its last row, {lines[-1] + 1}, has {lengths[-1]} of "
            f"{reach.max()} cells."
        )
    # Some programs leave off empty cells at the end of a line, as series start late or end early.
    ragged = np.logical_and.accumulate(short) | np.logical_and.accumulate(short[::-1])[::-1]
    never_padded = short.sum() > 2 and (reach == lengths).all()
    suspect = short & (lengths > 1) & (sheet.separator == " " or ~(ragged | never_padded))
    if suspect.any():
        line = int(suspect.argmax())
        raise InputError(
            f"Row {lines[line] + 1} has {lengths[line]} cells where {reach.max()} are expected, "
            "so it is unclear which value is missing."
        )
