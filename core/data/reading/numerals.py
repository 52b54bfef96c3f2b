"""What each cell holds: a number however it is dressed, a mark for a missing value, or text."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from wold.core.data.reading.sheet import (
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

_MISSING = re.compile(
    r"\.+|…|:( ?@?[a-z]{1,3})?|-{2,}|[/x?*]|\.[a-z]|[(\[](n/?a|[cdxsz])[)\]]|n[./]? ?[adcv]\.?|"
    r"nan|nat|null|none|"
    r"missing|<na>|k\.a\.|#(n/?[abdv]|n/a .*|div/0|value|valeur|wert|num|ref|null|missing)[!?]?"
)
_DASHES = {"-", "–", "—", "−"}
_DRESSED = re.compile(
    r"(?P<open>\()?(?P<sign>[-+−–]?) ?[$€£¥₹]? ?(?P<inner>[-−]?)"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[\d.,]*\d[.,]?)(?P<exponent>[eEdD][-+]?\d{1,3})?"
    r" ?[%$€£]?(?(open)\))"
    r"(?P<flag>[pre]|[ ]?[*†]+|[ ](?![bm]n|mi)[bcdefimnprsuvz]{1,3}|[ ][EPR]|[ ]?[(\[][a-zA-Z]{1,3}[)\]])?"
)
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),  # groups of two are Indian lakhs and crores
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OPEN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_COMMON_MARKS = dict.fromkeys(["", ".", "..", ":", ": ", "NA", "N/A", "#N/A", "ND", "n.a."], "nan")
_CHUNK = 512


class Numeral:
    """A number as written. `mark` is the decimal mark it shows, or "" if it shows none or leaves it open."""

    def __init__(self, match: re.Match[str]) -> None:
        digits = re.sub(r"[ '’]", "", match["digits"])
        self.bracketed, self.flagged = bool(match["open"]), bool(match["flag"])
        self.open = "" if match["exponent"] or not _OPEN.fullmatch(match["digits"]) else digits[-4]
        self.mark = ""
        if not self.open:
            grouped = (mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(match["digits"]))
            self.mark = next(grouped, None) or next((mark for mark in ".," if mark in digits), "")
            if self.mark and _GROUPED[self.mark].fullmatch(digits):
                digits = digits.replace("," if self.mark == "." else ".", "")
        sign = "-" if match["sign"].strip("+") or match["inner"] else ""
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
        number = numeral(cell)
        return (number.value, DRESSED) if number and math.isfinite(number.value) else (math.nan, TEXT)
    if math.isinf(value) or (isinstance(cell, str) and "_" in cell):
        return math.nan, TEXT
    return value, MISSING if math.isnan(value) else PLAIN


def make_sheet(rows: Sequence[Sequence[Any]], missing: Iterable[str] = (), **about: Any) -> Sheet:
    width = max(map(len, rows), default=0)
    check_size(len(rows), width)
    cells = np.full((len(rows), width), "", dtype=object)
    for line, row in zip(cells, rows, strict=True):
        line[: len(row)] = row
    sheet = Sheet(cells, np.empty(cells.shape), np.empty(cells.shape, np.uint8), **about)
    _classify_all(sheet if width >= 64 else sheet.turn())
    for mark in missing:
        value, kind = classify(mark)
        marked = sheet.values == value if kind >= PLAIN else _holding(sheet, mark.strip())
        sheet.values[marked], sheet.kinds[marked] = np.nan, MISSING
    return sheet


def _holding(sheet: Sheet, mark: str) -> Any:
    rows, columns = np.nonzero((sheet.kinds == TEXT) | (sheet.kinds == DASH))
    same = np.array([text == mark for text in sheet.texts(rows, columns)], bool)
    return rows[same], columns[same]


def _classify_all(sheet: Sheet) -> None:
    """Runs of plain numbers convert in one go. Labels come first, so they get a run of their own."""
    edges = [0, *range(8, sheet.width, _CHUNK), sheet.width]
    for cells, values, kinds in zip(sheet.cells, sheet.values, sheet.kinds, strict=True):
        for first, last in pairwise(edges):
            values[first:last], kinds[first:last] = _classify_run(cells[first:last])


def _classify_run(cells: Cells) -> tuple[Any, Any]:
    run = cells.tolist()
    quick = _quick(run)
    if quick is None:
        known = {cell: classify(cell) for cell in set(run)}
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
