"""The numbers that end a long line of text, converted in one go and split into cells only on demand."""

import re
import struct
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from wold.core.data.series import Floats

SHORTEST = 400
_LABELS = 4  # cells that are always split off, after any in quotes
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

    @cached_property
    def cells(self) -> list[str]:
        return self.text.split(self.separator)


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
            filled = plain.replace(mark[0], f",{_ABSENT},").replace(mark[0], f",{_ABSENT},")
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
