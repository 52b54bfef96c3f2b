"""Formulas that a script wrote into an xlsx workbook, and that no spreadsheet program has calculated since."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, repeat
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from wold.core.data.reading.cells.sheet import TEXT, Sheet, check_size, column_number
from wold.core.data.source import Question, Source

UNCALCULATED = "#UNCALCULATED"  # stands in such a cell
Places = dict[int, list[int]]  # the columns in each row

_BOOK, _RELATIONS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})([1-9]\d{0,6})"([^<>]*)><f(?: [^<>]*)?(?:/>|>[^<]*</f>)(?:<v>([^<]*))?'
)


def find_uncalculated(archive: zipfile.ZipFile) -> dict[str, Places]:
    """By the name of the sheet."""
    members = set(archive.namelist())
    if not {_BOOK, _RELATIONS} <= members:
        return {}
    book, relations = (ElementTree.fromstring(archive.read(name)) for name in (_BOOK, _RELATIONS))
    files = {relation.get("Id"): PurePosixPath(relation.get("Target", "")).name for relation in relations}
    to_recalculate = any(part.get("fullCalcOnLoad") in ("1", "true") for part in book)
    found = {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        relation = next((value for key, value in sheet.items() if key.endswith("}id")), "")
        member = f"xl/worksheets/{files.get(relation)}"
        if member in members and _has_formulas(archive, member):
            found[sheet.get("name", "")] = _places(archive.read(member), to_recalculate)
    return found


def _has_formulas(archive: zipfile.ZipFile, member: str) -> bool:
    with archive.open(member) as stream:
        end = b""
        for part in iter(partial(stream.read, 1 << 20), b""):
            if b"</f>" in end + part:
                return True
            end = part[-3:]
    return False


def _places(xml: bytes, to_recalculate: bool) -> Places:
    """Some libraries write 0 for every formula, and ask for the workbook to be calculated on opening."""
    formulas = _FORMULA.findall(xml)
    zeros = to_recalculate and all(value in (b"", b"0") for *_, value in formulas)
    places: Places = {}
    for column, row, attributes, value in formulas:
        if (zeros and value) or not (value or b't="str"' in attributes):  # "" is a calculated text
            places.setdefault(int(row) - 1, []).append(column_number(column.decode()))
    return places


def with_marks(rows: Iterable[list[Any]], places: Places) -> Iterator[list[Any]]:
    """`rows` end at the last cell with a value, so they may have to grow."""
    height, remaining = max(places, default=-1) + 1, iter(rows)
    check_size(height, max(map(max, places.values()), default=0) + 1)
    for number, row in zip(range(height), chain(remaining, repeat([])), strict=False):
        marked = row + [""] * (max(places.get(number, [-1])) + 1 - len(row))
        for column in places.get(number, ()):
            marked[column] = UNCALCULATED
        yield marked
    yield from remaining


def question_on(sheet: Sheet, source: Source) -> Question | None:
    """What to ask if the sheet has such cells, and they are not yet taken for missing values."""
    if sheet.separator or UNCALCULATED not in sheet.cells:
        return None
    rows, columns = ((sheet.codes == sheet.cells.index(UNCALCULATED)) & (sheet.kinds == TEXT)).nonzero()
    if not rows.size:
        return None
    more = f", and so were {rows.size - 1:,} more" if rows.size > 1 else ""
    return Question(
        f"The formula in {sheet.cell_key(rows[0], columns[0])} of '{sheet.name}' was saved without its value"
        f"{more}. Open the workbook in a spreadsheet program and save it, or take them for missing values.",
        "missing",
        {"They are missing values": (*source.missing, UNCALCULATED)},
    )
