"""Text with separators, to cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat

import numpy as np
lazy from charset_normalizer import from_bytes

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.coding import Coded, code_text
from wold.core.data.reading.cells.filling import make_sheet
from wold.core.data.reading.cells.numerals import classify
from wold.core.data.reading.cells.sheet import EMPTY, MAX_CELLS, PLAIN, Sheet
from wold.core.data.reading.cells.tails import SHORTEST, Tail, split_tail
from wold.core.data.reading.dates.spellings import read_stamp
from wold.core.data.source import Source
from wold.core.errors import InputError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
_LARGE = 100_000  # characters


def decode(content: bytes, source: Source) -> str:
    encodings = [source.encoding] if source.encoding else ["ascii", "utf_8", "utf_16", "cp1252"]
    # With a sample of one character it judges nothing by its looks, and takes the first encoding that fits.
    match = from_bytes(
        content, steps=1, chunk_size=1, threshold=99, cp_isolation=encodings, enable_fallback=False
    ).best()
    if match is None:
        raise InputError(
            f"It is not text in {source.encoding or 'a usual encoding'}. Name its own with 'encoding'."
        )
    return str(match)


def read_delimited(text: str, source: Source) -> Sheet:
    if not text or text.isspace():
        raise InputError("It is empty.")
    if "\0" in text:
        raise InputError("It is not a table of text, nor in another format that Wold reads.")
    if re.match(r"\s*(<[?!a-zA-Z]+[\s>]|\{\s*\"|\[\s*[{\[]|%PDF)", text[:200]):
        raise InputError(
            "It is a web page, XML, JSON or PDF, not a table. Download or save it as CSV or Excel."
        )
    declared = re.match(r"\"?sep=(.)\"?\s", text[:10])
    separator = (
        SEPARATORS[source.separator] if source.separator else declared[1] if declared else _separator(text)
    )
    if len(text) > MAX_CELLS and separator != " " and _most_cells(text, separator) > MAX_CELLS:
        raise InputError(f"It has more cells than the limit of {MAX_CELLS:,}.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    cut_short = not text.endswith("\n") and not source.text
    if declared:
        text = "\n" + text.partition("\n")[2]
    rows, tails = _rows(text, separator)
    sheet = make_sheet(rows, source.missing, tails, separator=separator, cut_short=cut_short)
    if sheet.lengths is not None and _has_row_labels(sheet, sheet.lengths):
        for array in (sheet.codes, sheet.values, sheet.kinds):
            array[0] = np.roll(array[0], 1)
        sheet.lengths[0] += 1
    return sheet


def _most_cells(text: str, separator: str) -> int:
    """Several times as quick as `str.count`."""
    parts = (text[at : at + _LARGE].encode(errors="replace") for at in range(0, len(text), _LARGE))
    octets, mark = (np.frombuffer(part, np.uint8) for part in parts), separator.encode()[-1]
    return int(sum(np.count_nonzero((part == mark) | (part == ord("\n"))) for part in octets))


def _rows(text: str, separator: str) -> tuple[Iterable[list[str]] | Coded, dict[int, Tail]]:
    """Each line's tail of numbers is set aside, and a NUL, which text never holds, keeps its place."""
    if len(text) > _LARGE and separator != " " and separator.isascii():
        middle = len(text) // 2
        line = text[text.rfind("\n", 0, middle) + 1 : text.find("\n", middle)]
        if not split_tail(line, separator) and (coded := code_text(text, separator)):
            return coded, {}
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    if separator == " " or max(map(len, lines), default=0) < SHORTEST:
        return _split(lines, separator), {}
    shortened, found = list(lines), []
    for number in range(1, len(lines)):
        if split := split_tail(lines[number], separator):
            shortened[number] = split[0] + "\0"
            found.append(split[1])
    if not found:
        return _split(lines, separator), {}
    rows = list(_split(shortened, separator))
    numbers = [number for number, row in enumerate(rows) if row[-1:] == ["\0"]]
    if len(numbers) < len(found):  # one was inside quotes
        return _split(lines, separator), {}
    for number, tail in zip(numbers, found, strict=True):
        rows[number].pop()
        tail.first = len(rows[number])
    return rows, dict(zip(numbers, found, strict=True))


def _split(lines: list[str], separator: str) -> Iterator[list[str]]:
    if any(map(str.__contains__, lines, repeat('"'))):
        return _unquoted(map(str.strip, lines) if separator == " " else lines, separator)
    return map(str.split, lines, repeat(separator.strip(" ") or None))


def _unquoted(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """An empty line is added, which is a row of its own unless a quote has swallowed it."""
    ended = map(str.__add__, chain(lines, [""]), repeat("\n"))
    rows = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    number = 1
    with suppress(csv.Error):  # a cell beyond any sensible length
        row = next(rows)
        for following in rows:
            yield row
            row, number = following, number + 1
        if not row:
            return
        number -= 1
    raise InputError(f"A quotation mark in row {number + 1} is never closed. Is the file cut short?")


def _separator(text: str) -> str:
    """The one that leaves the most characters in cells that are numbers or dates."""
    head = text[:200_000].splitlines()
    lines = head[:12] + head[12 :: len(head) // 30 + 1] + text[-4000:].splitlines()[1:][-12:]
    sample = [line[:1500] for line in lines]

    def merit(separator: str) -> int:
        cells: list[str] = []
        for line in (line for line in sample if separator in line):
            with suppress(InputError):  # a quotation that goes on in the next line
                row = next(_split([line], separator))
                cells += map(str.strip, row[:40] if len(row) > 1 else ())
        return sum(len(cell) + 1 for cell in cells if classify(cell)[1] >= PLAIN or read_stamp(cell))

    filled = [line for line in sample if line.strip()] or [""]
    if "," not in filled[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in filled[1:]):
        return ";"  # one column, with decimal commas
    merits = {
        separator: merit(separator) * (0.7 if separator == " " else 1) for separator in SEPARATORS.values()
    }
    if any(all(sign in line for line in filled[:1] + filled[-2:]) for sign in "\t;,|"):
        merits[" "] = 0
    best = max(merits, key=merits.__getitem__)
    return best if merits[best] else ","


def _has_row_labels(sheet: Sheet, lengths: Integers) -> bool:
    """R writes no heading over its row labels, so that the header is one cell short."""
    blank = sheet.kinds[1:, 0] == EMPTY
    if (
        sheet.height < 3
        or lengths[0] < 2
        or not (blank & (lengths[1:] <= 1) | (lengths[1:] == lengths[0] + 1)).all()
    ):
        return False
    counted = sheet.texts(slice(1, 3), 0) == ["1", "2"]
    wordy = (sheet.kinds[0] < PLAIN).all() and (counted or sheet.text(0, 0) not in words.TIME)
    return bool(wordy and sheet.kinds[1:, lengths[0] :].any())
