"""A rectangle of cells that remembers where each lies in the file."""

import re
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wold.core.data.inert import unguarded
from wold.core.data.periods import Integers
from wold.core.data.reading.cells.labels import Labels, numbered
from wold.core.data.reading.cells.tails import Tail
from wold.core.data.series import Floats
from wold.core.errors import InputError

MAX_CELLS = 30_000_000

Mask = NDArray[np.bool_]

# What a cell holds. The kinds from PLAIN up are numbers.
EMPTY, MISSING, DASH, TEXT, PLAIN, COMMA, DRESSED = range(7)
IN_TAIL = -1


@dataclass(frozen=True, eq=False)
class Sheet:
    cells: list[str | float]  # text as the file has it, or a float if it stores numbers
    codes: NDArray[np.int32]  # positions in `cells`, or IN_TAIL
    values: Floats  # with a lone point or comma taken for the decimal mark
    kinds: NDArray[np.uint8]
    name: str = ""
    hidden: bool = False  # in its workbook
    top: int = 0  # where the first cell lies in the file
    left: int = 0
    turned: bool = False  # rows here are the file's columns
    separator: str = ""  # of a text file
    lengths: Integers | None = None  # cells on each line of a text file
    cut_short: bool = False  # a text file does not end with a line break
    named: bool = False  # the format says that the first row names the columns
    titles: dict[str, str] = field(default_factory=dict)
    tails: dict[int, Tail] = field(default_factory=dict)  # by line of the file

    @property
    def height(self) -> int:
        return self.codes.shape[0]

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def numbers(self) -> int:
        return int(np.count_nonzero(self.kinds >= PLAIN))

    def text(self, row: int, column: int) -> str:
        return text_of(self.cell(row, column))

    def cell(self, row: int, column: int) -> str | float:
        if (code := self.codes[row, column]) != IN_TAIL:
            return self.cells[code]
        line, position = (self.top + row, self.left + column)[:: -1 if self.turned else 1]
        tail = self.tails[line]
        return tail.cell(position - tail.first)

    def raw(self, rows: Any, columns: Any) -> list[Any]:
        """Part of one row or of one column, or the cells at pairs of positions."""
        codes = self.codes[rows, columns]
        if (codes == IN_TAIL).any():
            places = np.broadcast_arrays(np.arange(self.height)[rows], np.arange(self.width)[columns])
            return list(map(self.cell, places[0].tolist(), places[1].tolist(), strict=True))
        return list(map(self.cells.__getitem__, codes.tolist()))

    def texts(self, rows: Any, columns: Any) -> list[str]:
        return list(map(text_of, self.raw(rows, columns)))

    def labels(self, rows: Any, column: int) -> Labels:
        codes = self.codes[rows, column]
        if self.tails and (codes == IN_TAIL).any():
            return Labels.of(self.texts(rows, column))
        own, firsts = numbered(codes.astype(np.int64))
        return Labels(own, []).respelled([text_of(self.cells[code]) for code in codes[firsts].tolist()])

    def turn(self) -> Sheet:
        return replace(
            self,
            codes=self.codes.T,
            values=self.values.T,
            kinds=self.kinds.T,
            top=self.left,
            left=self.top,
            turned=not self.turned,
        )

    def part(self, rows: slice, columns: slice) -> Sheet:
        return replace(
            self,
            codes=self.codes[rows, columns],
            values=self.values[rows, columns],
            kinds=self.kinds[rows, columns],
            top=self.top + (rows.start or 0),
            left=self.left + (columns.start or 0),
            lengths=None,
        )

    def within(self, cells: str) -> Sheet:
        match = re.fullmatch(
            r"([A-Z]{0,4})([1-9]\d{0,8})?:([A-Z]{0,4})([1-9]\d{0,8})?", cells.strip().upper()
        )
        if not match:
            raise InputError(f"'{cells}' is not a range of cells. Write it like A5:F200.", "cells")
        rows = slice(int(match[2] or 1) - 1, int(match[4]) if match[4] else None)
        columns = slice(column_number(match[1] or "A"), column_number(match[3]) + 1 if match[3] else None)
        return self.part(rows, columns)

    def row_key(self, row: int) -> str:
        """The row as a spreadsheet program shows it: a number, or a letter if the sheet is turned."""
        return letters(self.top + row) if self.turned else str(self.top + row + 1)

    def column_key(self, column: int) -> str:
        return str(self.left + column + 1) if self.turned else letters(self.left + column)

    def cell_key(self, row: int, column: int) -> str:
        return "".join(sorted([self.row_key(row), self.column_key(column)], reverse=True))

    def row_name(self, row: int) -> str:
        return f"{'column' if self.turned else 'row'} {self.row_key(row)}"

    def column_name(self, column: int) -> str:
        return f"{'row' if self.turned else 'column'} {self.column_key(column)}"

    def cell_name(self, row: int, column: int) -> str:
        return ", ".join(sorted([self.row_name(row), self.column_name(column)], reverse=True))


def run_of(positions: Integers) -> slice | Integers:
    """Rising positions as a slice, if they have no gap: it is much quicker, and keeps an array's layout."""
    unbroken = positions.size and positions[-1] - positions[0] == len(positions) - 1
    return slice(positions[0], positions[-1] + 1) if unbroken else positions


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return unguarded(" ".join(cell.split()))
    return "" if cell != cell else f"{cell:.15g}"


@cache
def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_number(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(name[::-1])) - 1


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table spans {rows:,} rows by {columns:,} columns; the limit is {MAX_CELLS:,} cells."
        )
