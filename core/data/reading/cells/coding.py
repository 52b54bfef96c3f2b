"""A table's cells as positions in a list of its texts, so that a text that recurs is looked at once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wold.core.data.periods import Integers
from wold.core.data.reading.cells.sheet import check_size

# So much at once stays in the processor's cache, and other threads get their turn.
_CELLS_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 4_000_000
_LONGEST = 1000  # words of 8 bytes in a cell
_FIRST_BYTES = np.frombuffer(b"".join(b"\xff" * n + bytes(8 - n) for n in range(9)), np.uint64)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class Coded(NamedTuple):
    cells: list[str | float]  # the empty one first; each part of a large text may list the same again
    codes: NDArray[np.int32]  # row after row
    lengths: Integers  # of the rows


def code_rows(rows: Iterable[Sequence[str | float]]) -> Coded:
    positions: dict[str | float, int] = defaultdict(count(1).__next__, {"": 0})
    codes, lengths, width, remaining = [np.empty(0, np.int32)], list[int](), 1, iter(rows)
    while batch := list(islice(remaining, min(len(lengths), _CELLS_AT_ONCE // width) + 1)):
        lengths += (own := list(map(len, batch)))
        check_size(len(lengths), width := max(width, max(own)))
        codes.append(np.fromiter(map(positions.__getitem__, chain.from_iterable(batch)), np.int32, sum(own)))
    return Coded(list(positions), np.concatenate(codes), np.array(lengths, np.int64))


def code_text(text: str, separator: str) -> Coded | None:
    """As `code_rows` of its lines, without making a string of every cell. None if its quotes are unusual."""
    texts: list[str | float] = [""]
    codes, lengths, start = [], [], 0
    while start < len(text):
        end = text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
        part, start = text[start:end], end
        quoted = '"' in part
        if quoted and part.count('"') % 2:
            return None
        content = part.encode(errors="surrogatepass") + b"\n" * (part[-1] != "\n") + bytes(8)
        octets = np.frombuffer(content, np.uint8)
        ends = _cell_ends(octets, ord(separator), quoted)
        lengths.append(np.diff(np.flatnonzero(octets[ends] == ord("\n")), prepend=-1))
        sizes = np.diff(ends, prepend=-1) - 1
        starts, words, own = ends - sizes, (sizes + 7) >> 3, np.zeros(len(ends), np.int32)
        if words.max() > _LONGEST:
            return None
        for length in (np.flatnonzero(np.bincount(words)[1:]) + 1).tolist():
            alike = np.flatnonzero(words == length)
            cells, numbers = _distinct(_padded(content, starts[alike], sizes[alike], length))
            if quoted and not _unquote(cells):
                return None
            own[alike] = numbers + len(texts)
            texts += cells
        codes.append(own)
    return Coded(texts, np.concatenate(codes), np.concatenate(lengths))


def _cell_ends(octets: NDArray[np.uint8], separator: int, quoted: bool) -> Integers:
    ending = (octets == separator) | (octets == ord("\n"))
    if not quoted:
        return np.flatnonzero(ending)
    marks = np.flatnonzero(ending | (octets == ord('"')))
    quotes = octets[marks] == ord('"')
    return marks[~(quotes | np.logical_xor.accumulate(quotes))]


def _padded(content: bytes, starts: Integers, sizes: Integers, words: int) -> NDArray[np.uint64]:
    """Each cell as a row of so many words, filled up with zeros."""
    everywhere: Any = np.ndarray(len(content) - 8 * words + 1, f"V{8 * words}", content, strides=(1,))
    rows: NDArray[np.uint64] = everywhere[starts].view(np.uint64).reshape(-1, words)
    rows[:, -1] &= _FIRST_BYTES[sizes - 8 * (words - 1)]
    return rows


def _distinct(rows: NDArray[np.uint64], salt: int = 0) -> tuple[list[str], Integers]:
    """The rows' texts, and each row's position among them. Those whose hashes clash are hashed anew."""
    factors = np.random.default_rng(salt).integers(0, 2**63, rows.shape[1], np.uint64) * 2 + 1
    bits, every = len(rows).bit_length(), np.arange(len(rows))
    slots = ((rows @ factors) >> np.uint64(64 - bits)).view(np.int64)
    table = np.empty(1 << bits, np.int64)
    table[slots] = every
    twins = table[slots]
    clashing = np.flatnonzero((rows.take(twins, axis=0) != rows).any(axis=1))
    kept = np.flatnonzero(twins == every)
    table[kept] = every[: len(kept)]
    texts = b"\0".join(rows.take(kept, axis=0).view(f"S{8 * rows.shape[1]}").ravel().tolist())
    cells, numbers = texts.decode(errors="surrogatepass").split("\0"), table[twins]
    if clashing.size:
        more, own = _distinct(rows[clashing], salt + 1)
        numbers[clashing] = own + len(cells)
        cells += more
    return cells, numbers


def _unquote(cells: list[str]) -> bool:
    for at, cell in enumerate(cells):
        if '"' in cell:
            if not _QUOTED.fullmatch(cell):
                return False
            cells[at] = cell[1:-1].replace('""', '"')
    return True
