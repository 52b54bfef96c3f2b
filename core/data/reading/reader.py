"""Read a file: choose its sheet and frequency, and keep the result while the file stays the same."""

import hashlib
import re
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.data.reading.cells.delimited import SEPARATORS, read_delimited
from wold.core.data.reading.cells.formats import check_bytes, read_sheets
from wold.core.data.reading.cells.sheet import PLAIN, TEXT, Sheet
from wold.core.data.reading.dates.search import Timeline, find_timelines
from wold.core.data.reading.dates.spacing import at_own_frequency
from wold.core.data.reading.snapshot import SIGNATURE, read_snapshot
from wold.core.data.reading.tables.blocks import Block
from wold.core.data.reading.tables.layout import Area, Table, read_dated
from wold.core.data.reading.tables.undated import read_undated
from wold.core.data.source import Source
from wold.core.errors import InputError, listing, unknown
from wold.core.settings import replace

_KEPT = 16
_WITH_LETTERS = re.compile(r"[-+−]?[$€£¥₹]?\d[\d.,]{0,20} ?[^\W\d]{1,8}\.?")
_SETTLED_NS = 3_000_000_000  # file systems round times, so a file this fresh may change without showing it


@dataclass(frozen=True, eq=False)
class Reading:
    """One block of one sheet, with what else the file offers."""

    block: Block
    notes: tuple[str, ...] = ()
    found: dict[str, str] = field(default_factory=dict)  # what was recognised, under the keys of Source
    areas: tuple[Area, ...] = ()
    sheets: tuple[str, ...] = ()  # those with numbers
    frequencies: tuple[Frequency, ...] = ()


_readings: dict[tuple[bytes, bytes], Reading] = {}
_digests: dict[Path, tuple[tuple[int, ...], bytes]] = {}
_lock = threading.Lock()


def read(source: Source, folder: Path, sheets: list[Sheet] | None = None) -> Reading:
    """`sheets`, if given, is filled with the file's cells, to be shown even if reading fails."""
    choices = replace(
        source, file="", columns=(), transform=False, convert=None, by="mean", prefix="", names={}
    )
    try:
        content, digest = _content(source, folder, needed=sheets is not None)
        key = digest, msgspec.json.encode(choices)
        with _lock:
            reading = _readings.pop(key, None)
        if reading is None or sheets is not None:
            if content is None and not source.text:
                content, digest = _content(source, folder, needed=True)
                key = digest, key[1]
            reading = _parse(content, source, [] if sheets is None else sheets)
    except InputError as error:
        error.message = f"{source.label}: {error.message}"
        raise
    with _lock:
        _readings[key] = reading
        for stale in list(_readings)[:-_KEPT]:
            del _readings[stale]
    return reading


def _parse(content: bytes | None, source: Source, sheets: list[Sheet]) -> Reading:
    if content and content.startswith(SIGNATURE):
        return Reading(*read_snapshot(content))
    sheets += [read_delimited(source.text, source)] if content is None else read_sheets(content, source)
    return interpret(sheets, source)


def read_bytes(path: Path) -> bytes:
    content, _ = _content(Source(file=path.name), path.parent, needed=True)
    return content or b""


def _content(source: Source, folder: Path, needed: bool) -> tuple[bytes | None, bytes]:
    """The file's bytes, unless they are known not to have changed, and their digest."""
    if source.text:
        if source.file:
            raise InputError("Give either 'file' or 'text', not both.", "text")
        return None, b""
    path = folder / Path(source.file).expanduser()
    try:
        status = path.stat()
        if not path.is_file():
            raise InputError("It is not a file.", "file")
        check_bytes(status.st_size)
        signature = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        known = _digests.get(path)
        if known and known[0] == signature and not needed:
            return None, known[1]
        settled = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > _SETTLED_NS
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no such file in {path.absolute().parent}.", "file") from None
    except (OSError, ValueError) as error:
        raise InputError(f"It cannot be opened: {getattr(error, 'strerror', error)}.", "file") from None
    digest = hashlib.sha1(content, usedforsecurity=False).digest()
    if settled:
        _digests[path] = signature, digest
    return content, digest


def interpret(sheets: list[Sheet], source: Source) -> Reading:
    filled = [sheet for sheet in sheets if (sheet.kinds >= PLAIN).any()]
    chosen = filled if source.sheet is None else [named_sheet(sheets, source.sheet)]
    if source.cells:
        chosen = [sheet.within(source.cells) for sheet in chosen]
    searched, chosen = chosen or sheets, [sheet for sheet in chosen if (sheet.kinds >= PLAIN).any()]
    if not chosen:
        raise _number_with_letters(searched) or InputError(f"There are no numbers in {source.cells or 'it'}.")
    sheet, lines = _main_sheet(chosen, source)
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
    separator = next((name for name, sign in SEPARATORS.items() if sign == sheet.separator), "")
    found = table.found | {"sheet": sheet.name, "frequency": frequency.value, "separator": separator}
    names = tuple(other.name for other in filled)
    return Reading(
        table.blocks[frequency], tuple(notes), found, tuple(table.areas), names, tuple(frequencies)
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


def _main_sheet(sheets: list[Sheet], source: Source) -> tuple[Sheet, list[Timeline]]:
    """Among the sheets of some size: the most frequent, then the most recent, then the first."""
    if len(sheets) == 1:
        return sheets[0], find_timelines(sheets[0], source)
    sizes = [np.count_nonzero(sheet.kinds >= PLAIN) for sheet in sheets]
    ranked: list[tuple[int, ...]] = []
    for position, (sheet, size) in enumerate(zip(sheets, sizes, strict=True)):
        lines = find_timelines(sheet, replace(source, time=""))
        last = max(_last_periods(lines[0]), key=lambda p: p.frequency.per_year) if lines else None
        wanted = bool(lines) and source.frequency in [p.frequency.value for p in _last_periods(lines[0])]
        regular = bool(lines) and lines[0].axis.steadiness > 0.5
        timing = (regular, last.frequency.per_year, last.ordinal) if last else (False, 0, int(size))
        ranked.append((wanted, bool(size >= max(sizes) / 10), *timing, -position))
    sheet = sheets[-max(ranked)[-1]]
    return sheet, find_timelines(sheet, source)


def _last_periods(line: Timeline) -> list[Period]:
    blocks = (at_own_frequency(line.axis.ordinals[rows], written) for written, rows in line.axis.blocks())
    return [Period(frequency, int(ordinals.max())) for frequency, ordinals in blocks]
