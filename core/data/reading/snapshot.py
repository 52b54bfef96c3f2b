"""A block of series as bytes, exact to the bit, for a project to carry in place of the file."""

import msgspec
import numpy as np

from wold.core.data.periods import Period
from wold.core.data.reading.tables.blocks import Block
from wold.core.data.reading.tables.headings import Heading
from wold.core.errors import InputError

SIGNATURE = b"\x89Wold data\n"
_VERSION = 1


class _Versioned(msgspec.Struct):
    version: int


class _Snapshot(_Versioned):
    start: Period
    headings: list[Heading]
    notes: tuple[str, ...]
    listed: bytes  # one a period
    values: bytes  # little-endian doubles, series by series


def write_snapshot(block: Block, notes: tuple[str, ...]) -> bytes:
    values = block.values.astype("<f8", copy=False).tobytes()
    snapshot = _Snapshot(_VERSION, block.start, block.headings, notes, block.listed.tobytes(), values)
    return SIGNATURE + msgspec.msgpack.encode(snapshot)


def read_snapshot(content: bytes) -> tuple[Block, tuple[str, ...]]:
    body = memoryview(content)[len(SIGNATURE) :]
    try:
        if msgspec.msgpack.decode(body, type=_Versioned).version > _VERSION:
            raise InputError("These data were saved by a newer version of Wold.")
        saved = msgspec.msgpack.decode(body, type=_Snapshot)
        values = np.frombuffer(saved.values, "<f8").reshape(len(saved.headings), len(saved.listed))
        block = Block(saved.start, saved.headings, values, np.frombuffer(saved.listed, np.uint8) > 0)
        if not values.size or max(abs((saved.start + at).year) for at in (0, len(saved.listed))) > 10**9:
            raise ValueError
    except ValueError, OverflowError, msgspec.DecodeError:
        raise InputError("These saved data are damaged or cut short.") from None
    return block, saved.notes
