"""What each cell holds: a number however it is dressed, a mark for a missing value, or text."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from wold.core.data.reading.cells.sheet import COMMA, DASH, DRESSED, EMPTY, MISSING, PLAIN, TEXT
from wold.core.data.series import Floats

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
    r"(?P<flag>[pre]|[ ]?[*†]+|[ ](?!bn|m)[bcdefimnprsuvz]{1,3}|[ ][EPR]|[ ]?[(\[][a-zA-Z]{1,3}[)\]])?"
)
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"),  # groups of two are Indian lakhs and crores
    ",": re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_DECIMAL_COMMA = re.compile(r"-?[0-9]{1,99},[0-9]+")
_OPEN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_AT_ONCE = 500  # cells, of which one that is no number slows the rest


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


def classify_all(cells: Sequence[str | float]) -> tuple[Floats, NDArray[np.uint8]]:
    """As `classify`, but quick for plain numbers, which most cells are."""
    values, kinds = np.empty(len(cells)), np.full(len(cells), PLAIN, np.uint8)
    for start in range(0, len(cells), _AT_ONCE):
        part = cells[start : start + _AT_ONCE]
        try:
            values[start : start + _AT_ONCE] = msgspec.convert(part, list[float], strict=False)
        except msgspec.ValidationError, UnicodeError:
            values[start : start + _AT_ONCE] = list(map(_plain_number, part))
    for at in np.flatnonzero(~np.isfinite(values)).tolist():
        values[at], kinds[at] = classify(cells[at])
    return values, kinds


def _plain_number(cell: str | float) -> float:
    try:
        return math.nan if isinstance(cell, str) and "_" in cell else float(cell)
    except ValueError:
        return math.nan
