"""The sheets of a file in any format, which is known by its content rather than its name."""

import datetime
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from wold.core.data.reading.cells.delimited import decode, read_delimited
from wold.core.data.reading.cells.filling import make_sheet
from wold.core.data.reading.cells.programs import read_gretl, read_matlab, read_stata
from wold.core.data.reading.cells.sheet import Sheet, check_size, column_number
from wold.core.data.reading.cells.uncalculated import find_uncalculated, with_marks
from wold.core.data.source import Source
from wold.core.errors import InputError, listing

MAX_BYTES = 500_000_000
SUFFIXES = "csv tsv txt dat prn xlsx xlsm xlsb xls ods dta mat gdt gz".split()  # noqa: SIM905


def check_bytes(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(f"It holds more than {limit // 1_000_000:,} MB, which is the limit.")


def read_sheets(content: bytes, source: Source) -> list[Sheet]:
    if content.startswith(b"\x1f\x8b"):
        with _damaged("compressed file"):
            content = _unpacked(content)
    if not content:
        raise InputError("It is empty.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        with _damaged("workbook"):
            return _read_workbook(content, source)
    if content.startswith(b"MATLAB") and b"MAT-file" in content[:30]:
        with _damaged("MATLAB file"):
            return read_matlab(content, source)
    if content.startswith(b"<stata_dta>") or re.match(rb"[f-s][\x01\x02]\x01", content[:3]):
        with _damaged("Stata file"):
            return [read_stata(content, source)]
    if b"<gretldata" in content[:1000]:
        with _damaged("gretl file"):
            return [read_gretl(content, source)]
    return [read_delimited(decode(content, source), source)]


def _unpacked(content: bytes) -> bytes:
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(content)) as stream:
        while unpacked.write(stream.read(1 << 20)):
            check_bytes(unpacked.tell())
    return unpacked.getvalue()


@contextmanager
def _damaged(kind: str) -> Iterator[None]:
    """The libraries raise all manner of exceptions on a broken file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"This {kind} is damaged, cut short or locked by a password ({error}).") from error


def _read_workbook(content: bytes, source: Source) -> list[Sheet]:
    sheets, uncalculated = [], {}
    if content.startswith(b"PK"):
        _check_archive(archive := zipfile.ZipFile(io.BytesIO(content)))
        uncalculated = find_uncalculated(archive)
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                check_size(sheet.total_height, sheet.total_width)
                margin = [""] * sheet.start[1] if sheet.start else []
                rows = (margin + _plain(row) for row in (sheet.iter_rows() if sheet.start else ()))
                hidden = about.visible != SheetVisibleEnum.Visible
                marked = with_marks(rows, uncalculated.get(about.name, {}))
                sheets.append(make_sheet(marked, source.missing, name=about.name, hidden=hidden))
    return sheets


def _check_archive(archive: zipfile.ZipFile) -> None:
    names = archive.namelist()
    if not {"[Content_Types].xml", "mimetype"} & set(names):
        raise InputError(f"It is a zip archive. Unpack it and open a file in it: {listing(names, 'or', 4)}.")
    check_bytes(sum(member.file_size for member in archive.infolist()), 2 * MAX_BYTES)
    for name in names:
        if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
            _check_extent(archive, name)


def _check_extent(archive: zipfile.ZipFile, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one value in a far corner would exhaust the memory."""
    with archive.open(name) as stream:
        stated = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', stream.read(4000))
    if stated and (column_number(stated[1].decode()) + 1) * int(stated[2]) <= 10_000_000:
        return
    rows = columns = 0  # the stated extent counts cells that are formatted but empty
    for cell in re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c)', archive.read(name)):
        rows, columns = max(rows, int(cell[2])), max(columns, column_number(cell[1].decode()) + 1)
    check_size(rows, columns)


def _plain(row: list[Any]) -> list[Any]:
    if set(map(type, row)) <= {str, float}:
        return row
    return [cell if isinstance(cell, str | float) else _plain_cell(cell) for cell in row]


def _plain_cell(cell: Any) -> str | float:
    if isinstance(cell, datetime.date):
        return cell.isoformat()[:10]
    return float(cell) if isinstance(cell, int) else str(cell)
