"""Text with separators, to cells."""

import csv
import io
import re

import numpy as np

from wold.core.data.reading import words
from wold.core.data.reading.numerals import classify, make_sheet
from wold.core.data.reading.sheet import MAX_CELLS, PLAIN, Sheet, check_size
from wold.core.data.reading.spellings import read_stamp
from wold.core.data.source import Source
from wold.core.errors import InputError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def decode(content: bytes, source: Source) -> str:
    from charset_normalizer import from_bytes

    encodings = [source.encoding] if source.encoding else ["ascii", "utf_8", "utf_16", "cp1252"]
    match = from_bytes(content, cp_isolation=encodings, threshold=10, enable_fallback=False).best()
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
    if text.count(separator) + text.count("\n") > MAX_CELLS * (10 if separator == " " else 1):
        raise InputError(f"It has more cells than the limit of {MAX_CELLS:,}.")
    rows = _split(text, separator)
    if declared:
        rows[0] = []
    _name_row_labels(rows)
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    check_size(len(rows), int(lengths.max()))
    cut_short = not source.text and not text.endswith(("\n", "\r"))
    return make_sheet(rows, source.missing, separator=separator, lengths=lengths, cut_short=cut_short)


def _split(text: str, separator: str, lenient: bool = False) -> list[list[str]]:
    if '"' not in text:
        lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
        return [
            line.split(separator.strip(" ") or None) if line else []
            for line in lines[: None if lines[-1] else -1]
        ]
    stream = io.StringIO(text, newline="")
    source = (line.strip() + "\n" for line in stream) if separator == " " else stream
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(source, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        if not lenient:
            raise InputError(f"A quotation mark in row {len(rows) + 1} is never closed.") from None
    last = rows[-1][-1] if rows and rows[-1] else ""
    if not lenient and text.count('"') % 2 and text.endswith('"' + last):
        raise InputError(f"A quotation mark in row {len(rows)} is never closed. Is the file cut short?")
    return rows


def _separator(text: str) -> str:
    """The one that leaves the most characters in cells that are numbers or dates."""
    head = text[:200_000].splitlines()
    lines = head[:12] + head[12 :: len(head) // 30 + 1] + text[-4000:].splitlines()[1:][-12:]
    sample = [line[:1500] for line in lines]

    def merit(separator: str) -> int:
        rows = [row for line in sample if separator in line for row in _split(line, separator, lenient=True)]
        cells = [cell.strip() for row in rows if len(row) > 1 for cell in row[:40]]
        return sum(len(cell) + 1 for cell in cells if classify(cell)[1] >= PLAIN or read_stamp(cell))

    filled = [line for line in sample if line.strip()] or [""]
    if "," not in filled[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in filled[1:]):
        return ";"  # one column, with decimal commas
    merits = {
        separator: merit(separator) * (0.7 if separator == " " else 1) for separator in SEPARATORS.values()
    }
    best = max(merits, key=merits.__getitem__)
    return best if merits[best] else ","


def _name_row_labels(rows: list[list[str]]) -> None:
    """R writes no heading over its row labels, so that the header is one cell short."""
    if len(rows) < 3 or not rows[0] or any(len(row) != len(rows[0]) + 1 for row in rows[1:] if row):
        return
    counted = [row[:1] for row in rows[1:3]] == [["1"], ["2"]]
    wordy = all(classify(cell)[1] < PLAIN for cell in rows[0])
    if (
        wordy
        and (counted or rows[0][0] not in words.TIME)
        and len(rows[0]) > 1
        and any(row[-1] for row in rows[1:] if row)
    ):
        rows[0].insert(0, "")
