"""Read a file, and keep the result while the file stays the same."""

import hashlib
import threading
import time
from dataclasses import replace
from pathlib import Path

import msgspec

from wold.core.data.reading.cells.delimited import read_delimited
from wold.core.data.reading.cells.formats import check_bytes, read_sheets
from wold.core.data.reading.cells.sheet import Sheet
from wold.core.data.reading.interpreting import Reading, interpret
from wold.core.data.reading.snapshot import SIGNATURE, read_snapshot
from wold.core.data.source import Source
from wold.core.errors import InputError

_KEPT = 16
_SETTLED_NS = 3_000_000_000  # file systems round times, so a file this fresh may change without showing it


_readings: dict[tuple[bytes, bytes], Reading] = {}
_digests: dict[Path, tuple[tuple[int, ...], bytes]] = {}
_lock = threading.Lock()


def read(source: Source, folder: Path, sheets: list[Sheet] | None = None) -> Reading:
    """`sheets`, if given, is filled with the file's cells, to be shown even if reading fails."""
    try:
        content, digest = _content(source, folder, needed=sheets is not None)
        key = digest, msgspec.json.encode(source.for_reading)
        with _lock:
            reading = _readings.pop(key, None)
        if reading is None or sheets is not None:
            if content is None and not source.text:
                content, digest = _content(source, folder, needed=True)
                key = digest, key[1]
            reading = replace(_parse(content, source, [] if sheets is None else sheets), digest=digest)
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


def is_on_disk(reading: Reading, source: Source, folder: Path) -> bool:
    """Whether the file is still the one that was read."""
    try:
        return _content(source, folder, needed=False)[1] == reading.digest
    except InputError:
        return False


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
