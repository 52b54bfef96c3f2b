"""What each cell holds: a number however it is dressed, a mark for a missing value, or text."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np

from wold.core.data.reading.cells.sheet import (
    COMMA,
    DASH,
    DRESSED,
    EMPTY,
    MISSING,
    PLAIN,
    TEXT,
    Cells,
    Sheet,
    check_size,
)
from wold.core.data.reading.cells.tails import Tail

_MISSING = re.compile(
    r"\.+|…|:( ?@?[a-z]{1,3})?|-{2,}|[/x?*]|\.[a-z]|[(\[](n/?a|[cdxsz])[)\]]|n[./]? ?[adcv]\.?|"
    r"nan|nat|null|none|"
    r"missing|<na>|k\.a\.|#(n/?[abdv]|n/a .*|div/0|value|valeur|wert|num|ref|null|missing)[!?]?"
)
_DASHES = {"-", "–", "—", "−"}
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–]?) ?[$€£¥₹]? ?(?P<inner>[-−]?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d[.,]?)(?P<exponent>[eEdD][-+]?\d{1,3})?"
    r"(?P<after>-?) ?[%$€£]?(?(open)\))"
    r"(?P<flag>[pre]|[ ]?[*†]+|[ ](?![bm]n|mi)[bcdefimnprsuvz]{1,3}|[ ][EPR]|[ ]?[(\[][a-zA-Z]{1,3}[)\]])?"
)
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),  # groups of two are Indian lakhs and crores
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_DECIMAL_COMMA = re.compile(r"-?[0-9]{1,99},[0-9]+")
_OPEN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_COMMON_MARKS = dict.fromkeys(["", ".", "..", ":", ": ", "NA", "N/A", "#N/A", "ND", "n.a."], "nan")
_CHUNK = 512


class Numeral:
    """A number as written. `mark` is the decimal mark it shows, or "" if it shows none or leaves it open."""

    def __init__(self, match: re.Match[str]) -> None:
        digits = re.sub(r"[ '’]", "", match["digits"])
        self.bracketed, self.flagged = bool(match["open"]), bool(match["flag"])
        self.per_cent = "%" in match[0]
        self.open = "" if match["exponent"] or not _OPEN.fullmatch(match["digits"]) else digits[-4]
        self.mark = ""
        if not self.open:
            grouped = (mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(match["digits"]))
            self.mark = next(grouped, None) or next((mark for mark in ".," if mark in digits), "")
            if self.mark and _GROUPED[self.mark].fullmatch(digits):
                digits = digits.replace("," if self.mark == "." else ".", "")
        sign = "-" if match["sign"].strip("+") or match["inner"] or match["after"] else ""
        self.value = float(sign + digits.replace(",", ".") + "e" + (match["exponent"] or "e0")[1:])


@lru_cache(maxsize=4096)
def numeral(text: str) -> Numeral | None:
    if len(text) < 400 and (match := _DRESSED.fullmatch(" ".join(text.split()))):
        with suppress(ValueError):
            return Numeral(match)
    return None


def classify(cell: Any) -> tuple[float, int]:
    try:
        value = float(cell)
    except ValueError:
        text = cell.strip().lower()
        if not text:
            return math.nan, EMPTY
        if text in _DASHES:
            return math.nan, DASH
        if _MISSING.fullmatch(text):
            return math.nan, MISSING
        if text in ("true", "false"):
            return float(text == "true"), PLAIN
        if _DECIMAL_COMMA.fullmatch(text):
            return float(text.replace(",", ".")), COMMA
        number = numeral(cell)
        return (number.value, DRESSED) if number and math.isfinite(number.value) else (math.nan, TEXT)
    if math.isinf(value) or (isinstance(cell, str) and "_" in cell):
        return math.nan, TEXT
    return value, MISSING if math.isnan(value) else PLAIN


def make_sheet(
    rows: Sequence[Sequence[Any]],
    missing: Iterable[str] = (),
    tails: dict[int, Tail] | None = None,
    **about: Any,
) -> Sheet:
    tails = tails or {}
    lengths = set(map(len, rows))
    width = max([0, *lengths, *(tail.first + len(tail.values) for tail in tails.values())])
    check_size(len(rows), width)
    shape = len(rows), width
    sheet = Sheet(np.empty(shape, object), np.empty(shape), np.empty(shape, np.uint8), tails=tails, **about)
    if tails or width >= 64:
        for number, row in enumerate(rows):
            _fill_row(sheet, number, row, tails.get(number))
    elif width:
        padded = rows if lengths == {width} else ([*row, *[""] * (width - len(row))] for row in rows)
        sheet.cells.ravel()[:] = list(chain.from_iterable(padded))
        for column in range(width):
            _classify_line(sheet.cells[:, column], sheet.values[:, column], sheet.kinds[:, column])
    for mark in missing:
        value, kind = classify(mark)
        marked = sheet.values == value if kind >= PLAIN else _holding(sheet, mark.strip())
        sheet.values[marked], sheet.kinds[marked] = np.nan, MISSING
    return sheet


def _holding(sheet: Sheet, mark: str) -> Any:
    rows, columns = np.nonzero((sheet.kinds == TEXT) | (sheet.kinds == DASH))
    same = np.array([text == mark for text in sheet.texts(rows, columns)], bool)
    return rows[same], columns[same]


def _fill_row(sheet: Sheet, number: int, row: Sequence[Any], tail: Tail | None) -> None:
    cells, values, kinds = sheet.cells[number], sheet.values[number], sheet.kinds[number]
    end = len(row)
    cells[:end] = row
    _classify_line(cells[:end], values, kinds)
    if tail:
        end += len(tail.values)
        values[tail.first : end], kinds[tail.first : end] = tail.values, COMMA if tail.commas else PLAIN
        kinds[tail.first : end][np.isnan(tail.values)] = MISSING if tail.marked else EMPTY
    cells[end:], values[end:], kinds[end:] = "", np.nan, EMPTY


def _classify_line(cells: Cells, values: Any, kinds: Any) -> None:
    """Runs of plain numbers convert in one go. Labels come first, so they get a run of their own."""
    known: dict[Any, tuple[float, int]] = {}
    if len(cells) <= 8:
        for position, cell in enumerate(cells):
            values[position], kinds[position] = classify(cell)
        return
    labels: set[Any] = set()  # a long file repeats them
    for first, last in pairwise([0, *range(8, len(cells), _CHUNK), len(cells)]):
        run = cells[first:last]
        if labels and labels.issuperset(run.tolist()):
            values[first:last], kinds[first:last] = math.nan, TEXT
            continue
        values[first:last], kinds[first:last] = _classify_run(run, known)
        if kinds[last - 1] == TEXT:
            labels.update(run[kinds[first:last] == TEXT].tolist())


def _classify_run(cells: Cells, known: dict[Any, tuple[float, int]]) -> tuple[Any, Any]:
    run = cells.tolist()
    quick = _quick(run)
    if quick is None:
        known |= {cell: classify(cell) for cell in set(run) if cell not in known}
        return [known[cell][0] for cell in run], [known[cell][1] for cell in run]
    values, kind = quick
    absent = np.isnan(values)
    return values, np.where(absent, cells != "", kind) if absent.any() else kind


def _quick(run: list[Any]) -> tuple[Any, int] | None:
    kind = PLAIN
    with suppress(TypeError):  # a spreadsheet's cells are not all text
        joined = "\0".join(run)
        if "_" in joined:
            return None
        if "," in joined and "." not in joined:
            run, kind = joined.replace(",", ".").split("\0"), COMMA
    attempts: tuple[Iterable[Any], ...] = (run, map(_COMMON_MARKS.get, run, run))
    for attempt in attempts:
        with suppress(ValueError):
            values = np.fromiter(map(float, attempt), np.float64, len(run))
            return None if np.isinf(values).any() else (values, kind)
    return None
