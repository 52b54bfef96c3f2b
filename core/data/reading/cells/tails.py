"""The numbers that end a long line of text, converted in one go and split into cells only on demand."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from wold.core.data.series import Floats

SHORTEST = 400
_LABELS = 4  # cells that are always split off, after any in quotes
_FEW = 100
_ABSENT = "-7e18"  # stands in for a missing value, which JSON's numbers lack
_DECODER = msgspec.json.Decoder(list[float])  # exact, and several times as fast as float()
_MARK = re.compile(r",(NA|NaN|nan|#?N/A|n/a|n\.a\.|ND|null|: ?|\.\.?|),")


@dataclass(eq=False)
class Tail:
    text: str
    separator: str
    values: Floats
    commas: bool  # the decimal mark
    marked: bool  # missing values have a mark, rather than being empty
    first: int = 0  # the column in which it starts
    _split: Sequence[str] = ()

    def cell(self, at: int) -> str:
        """The search for dates looks at the first and last few cells of many lines, so those are cheap."""
        if at >= len(self._split):
            if (from_end := len(self.values) - at) <= _FEW:
                return self.text.rsplit(self.separator, from_end)[-from_end]
            if at < _FEW:
                self._split = self.text.split(self.separator, _FEW)[:_FEW]
            else:
                self._split = self.text.split(self.separator)
        return self._split[at]


def split_tail(line: str, separator: str) -> tuple[str, Tail] | None:
    """The line up to its tail, if all the rest is plain numbers and one kind of missing value."""
    if len(line) < SHORTEST:
        return None
    quoted = line.endswith('"')
    between = f'"{separator}"' if quoted else separator
    position = 0 if quoted else line.rfind('"') + 1
    for _ in range(_LABELS):
        position = line.find(between, position) + len(between)
        if position < len(between):
            return None
    text = plain = line[position : len(line) - quoted]
    if quoted and text.count(separator) != text.count(between):
        return None
    commas = separator != "," and "," in text
    if (commas and "." in text and re.search(r"\.\d", text)) or not text.strip():
        return None
    plain = (plain.replace(",", ".") if commas else plain).replace(between, ",")
    mark = None
    try:
        numbers = _DECODER.decode(f"[{plain}]")
    except msgspec.DecodeError:
        mark = _MARK.search(plain := f",{plain},")
        if mark is None:
            return None
        try:
            filled = plain
            for _ in range(2):  # neighbouring marks share a comma
                filled = f",{_ABSENT},".join(filled.split(mark[0]))  # quicker than replace
            numbers = _DECODER.decode(f"[{filled[1:-1]}]")
        except msgspec.DecodeError:
            return None
    values = np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))
    if mark:
        absent = values == float(_ABSENT)
        if absent.sum() * (len(_ABSENT) - len(mark[1])) != len(filled) - len(plain):
            return None
        values = np.where(absent, np.nan, values)
    return line[: position - quoted], Tail(text, between, values, commas, bool(mark and mark[1]))
