"""Text with separators, to cells."""

import csv
import re
from contextlib import suppress

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading import words
from wold.core.data.reading.cells.numerals import classify, make_sheet
from wold.core.data.reading.cells.sheet import MAX_CELLS, PLAIN, Sheet
from wold.core.data.reading.cells.tails import SHORTEST, Tail, split_tail
from wold.core.data.reading.dates.spellings import read_stamp
from wold.core.data.source import Source
from wold.core.errors import InputError

Row = tuple[str, ...]  # unlike a million lists, these do not keep the garbage collector busy

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def decode(content: bytes, source: Source) -> str:
    from charset_normalizer import from_bytes

    encodings = [source.encoding] if source.encoding else ["ascii", "utf_8", "utf_16", "cp1252"]
    matches = from_bytes(content, cp_isolation=encodings, threshold=10, enable_fallback=False)
    match = min(matches, key=lambda found: found.could_be_from_charset == ["cp1252"], default=None)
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
    if len(text) > MAX_CELLS and separator != " " and text.count(separator) + text.count("\n") > MAX_CELLS:
        raise InputError(f"It has more cells than the limit of {MAX_CELLS:,}.")
    lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    cut_short = bool(lines[-1]) and not source.text
    if not lines[-1]:
        lines.pop()
    if declared:
        lines[0] = ""
    rows, tails = _rows(lines, separator)
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    for number, tail in tails.items():
        lengths[number] += len(tail.values)
    if _has_row_labels(rows, lengths):
        rows[0] = ("", *rows[0])
        lengths[0] += 1
    return make_sheet(rows, source.missing, tails, separator=separator, lengths=lengths, cut_short=cut_short)


def _rows(lines: list[str], separator: str) -> tuple[list[Row], dict[int, Tail]]:
    """Each line's tail of numbers is set aside, and a NUL, which text never holds, keeps its place."""
    shortened, found = list(lines), []
    for number in range(
        1, len(lines) if separator != " " and max(map(len, lines), default=0) > SHORTEST else 0
    ):
        if split := split_tail(lines[number], separator):
            shortened[number] = split[0] + "\0"
            found.append(split[1])
    rows = _split(shortened, separator)
    numbers = [number for number, row in enumerate(rows) if row[-1:] == ("\0",)] if found else []
    if len(numbers) < len(found):  # one was inside quotes
        return _split(lines, separator), {}
    for number, tail in zip(numbers, found, strict=True):
        rows[number] = rows[number][:-1]
        tail.first = len(rows[number])
    return rows, dict(zip(numbers, found, strict=True))


def _split(lines: list[str], separator: str, lenient: bool = False) -> list[Row]:
    if '"' not in "".join(lines):
        sign = separator.strip(" ") or None
        return [tuple(line.split(sign)) if line else () for line in lines]
    ended = ((line.strip() if separator == " " else line) + "\n" for line in [*lines, ""])
    rows: list[Row] = []
    with suppress(csv.Error):  # a cell beyond any sensible length
        rows.extend(map(tuple, csv.reader(ended, delimiter=separator, skipinitialspace=True)))
        if not rows.pop():  # the empty line that was added is its own row, unless a quote swallowed it
            return rows
    if lenient:
        return rows
    raise InputError(f"A quotation mark in row {len(rows) + 1} is never closed. Is the file cut short?")


def _separator(text: str) -> str:
    """The one that leaves the most characters in cells that are numbers or dates."""
    head = text[:200_000].splitlines()
    lines = head[:12] + head[12 :: len(head) // 30 + 1] + text[-4000:].splitlines()[1:][-12:]
    sample = [line[:1500] for line in lines]

    def merit(separator: str) -> int:
        rows = [
            row for line in sample if separator in line for row in _split([line], separator, lenient=True)
        ]
        cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:40]]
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


def _has_row_labels(rows: list[Row], lengths: Integers) -> bool:
    """R writes no heading over its row labels, so that the header is one cell short."""
    if len(rows) < 3 or lengths[0] < 2 or not np.isin(lengths[1:], (0, lengths[0] + 1)).all():
        return False
    counted = [row[:1] for row in rows[1:3]] == [("1",), ("2",)]
    wordy = all(classify(cell)[1] < PLAIN for cell in rows[0])
    return wordy and (counted or rows[0][0] not in words.TIME) and any(row[-1] for row in rows[1:] if row)
