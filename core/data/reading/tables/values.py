"""The numbers in a table's body, with whatever is open about them settled or asked."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from wold.core.data.periods import Integers
from wold.core.data.reading.cells.numerals import Numeral, numeral
from wold.core.data.reading.cells.sheet import COMMA, DASH, DRESSED, PLAIN, TEXT, Sheet, run_of
from wold.core.data.series import Floats
from wold.core.data.source import Question, Source

_NINES = [-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -99999.0, -999999.0]


def _selected(array: Any, rows: Integers, columns: Integers) -> Any:
    return array[run_of(rows)][:, run_of(columns)].copy(order="K")


class Body:
    """At a position in `rows` and `columns`, `describe` names the series and date, and `owner` numbers the series."""

    def __init__(
        self,
        sheet: Sheet,
        rows: Integers,
        columns: Integers,
        source: Source,
        describe: Callable[[int, int], str],
        owner: Callable[[Integers, Integers], Integers] = lambda i, j: j,
    ) -> None:
        self.sheet, self.rows, self.columns = sheet, rows, columns
        self.source, self.describe = source, describe
        self.values: Floats = _selected(sheet.values, rows, columns)
        self.kinds = _selected(sheet.kinds, rows, columns)
        self.notes: list[str] = []
        self._refuse_text()
        self._settle_dashes()
        in_per_cent = self._settle_dress()
        self._settle_decimal_marks()
        self._settle_nines()
        if in_per_cent:
            self._settle_per_cent(in_per_cent, owner)

    def _found(self, i: int, j: int) -> str:
        row, column = self.rows[i], self.columns[j]
        text = self.sheet.text(row, column)[:60]
        return f"{self.describe(i, j)} is '{text}' ({self.sheet.cell_name(row, column)})"

    def _numeral(self, i: int, j: int) -> Numeral | None:
        cell = self.sheet.cell(self.rows[i], self.columns[j])
        return numeral(cell) if isinstance(cell, str) else None

    def _refuse_text(self) -> None:
        if (self.kinds == TEXT).any():
            i, j = np.argwhere(self.kinds == TEXT)[0]
            mark = self.sheet.text(self.rows[i], self.columns[j])
            raise Question(
                f"{self._found(i, j)}, which is not a number. Correct the file, or take it for a "
                "missing value.",
                "missing",
                {"It is a missing value": (*self.source.missing, mark)},
            )

    def _settle_dashes(self) -> None:
        dashes = self.kinds == DASH
        if self.source.dash == "zero":
            self.values[dashes] = 0.0
        elif self.source.dash is None and dashes.any():
            raise Question(
                f"{self._found(*np.argwhere(dashes)[0])}. Does a dash mean zero or a missing value?",
                "dash",
                {"Zero": "zero", "Missing": "missing"},
            )

    def _settle_dress(self) -> list[tuple[int, int]]:
        """Returns the cells that have a per cent sign."""
        flagged, in_per_cent = [], []
        dressed = self.kinds == DRESSED
        for i, j in np.argwhere(dressed).tolist() if dressed.any() else ():
            number = self._numeral(i, j)
            assert number is not None
            if number.per_cent:
                in_per_cent.append((i, j))
            if number.flagged:
                flagged.append((i, j))
            if number.bracketed and self.source.brackets is None:
                raise Question(
                    f"{self._found(i, j)}. Do brackets mean a negative number?",
                    "brackets",
                    {"Negative": "negative", "As written": "positive"},
                )
            if number.bracketed and self.source.brackets == "negative":
                self.values[i, j] = -abs(number.value)
        if flagged:
            self.notes.append(
                f"Flags beside numbers were dropped: {self._found(*flagged[0])}, 1 of {len(flagged):,}."
            )
        return in_per_cent

    def _settle_per_cent(
        self, cells: list[tuple[int, int]], owner: Callable[[Integers, Integers], Integers]
    ) -> None:
        """Beside 1.5%, a bare 0.02 may be 2%."""
        signed = np.array(cells).T
        bare = np.abs(self.values) > 0
        bare[signed[0], signed[1]] = False
        i, j = np.nonzero(bare)
        mixed = np.isin(owner(i, j), owner(*signed))
        i, j = i[mixed], j[mixed]
        if self.source.percent == "fraction":
            self.values[i, j] = [float(f"{100 * value:.15g}") for value in self.values[i, j]]
        elif self.source.percent is None and i.size:
            other = cells[np.argmax(owner(*signed) == owner(i, j)[0])]
            value = self.values[i[0], j[0]]
            raise Question(
                f"{self._found(*other)}, but {self._found(i[0], j[0])}. Are its numbers without a % sign "
                "fractions, or in per cent too?",
                "percent",
                {f"Fractions: {100 * value:g}%": "fraction", f"Per cent: {value:g}%": "percent"},
            )

    def _settle_decimal_marks(self) -> None:
        """1,234 and 1.234 are read as the rest of their column shows, or else the rest of the table."""
        dressed = (self.kinds >= COMMA).any()
        if not dressed and self.sheet.separator in (",", " ") and self.source.decimal != "comma":
            return
        shown = {j: self._marks_in(j) for j in self._doubtful_columns()}
        everywhere = set().union(*(marks for marks, _ in shown.values()))
        for j, (marks, written) in shown.items():
            for sign in written:
                if {sign} == marks:
                    continue
                numbers = {i: self._numeral(i, j) for i in np.flatnonzero(self.kinds[:, j] >= PLAIN).tolist()}
                unclear = [i for i, number in numbers.items() if number and number.open == sign]
                if unclear and self._mark(marks, everywhere, sign, unclear, j) != sign:
                    self.values[unclear, j] = np.round(self.values[unclear, j] * 1000)

    def _doubtful_columns(self) -> Sequence[int]:
        """Looking at every cell is slow, and seldom needed where only one sign is written in the whole table."""
        every = range(len(self.columns))
        sign = "," if (self.kinds == COMMA).any() else "."
        if (self.kinds == DRESSED).any() or self._chosen_mark not in ("", sign):
            return every
        if sign == ",":
            i, j = np.nonzero(self.kinds == PLAIN)
            if any("." in str(cell) for cell in self.sheet.raw(self.rows[i], self.columns[j])):
                return every
        first = (self._numeral(i, j) for i, j in np.argwhere(self.kinds[:20, :200] >= PLAIN).tolist())
        if self._chosen_mark or any(number and number.mark == sign for number in first):
            return ()
        sizes = np.abs(self.values)
        least, most = np.fmin.reduce(sizes, axis=0), np.fmax.reduce(sizes, axis=0)
        if ((least > 0) & (least < 1)).any() or ((most > 1000) & (most % 1 > 0)).any():
            return ()
        possible = (least < 10) & (most >= 100) if sign == self._usual_mark else least < 1000
        written = (j for j in np.flatnonzero(possible).tolist() if (sizes[:, j] % 1 > 0).any() or j < 50)
        return list(islice(written, 100))  # with one sign, the outcome is a question or no change

    @property
    def _chosen_mark(self) -> str:
        return {"point": ".", "comma": ","}.get(self.source.decimal or "", "")

    @property
    def _usual_mark(self) -> str:
        return "," if self.sheet.separator == ";" else "."

    def _marks_in(self, j: int) -> tuple[set[str], set[str]]:
        """The decimal marks that a column shows beyond doubt, and the marks written in it at all."""
        cells = self.sheet.raw(self.rows[self.kinds[:, j] >= PLAIN], self.columns[j])
        if not self.sheet.separator:
            cells = [cell for cell in cells if isinstance(cell, str)]
        joined = "".join(cells)
        written = {sign for sign in ".," if sign in joined}
        marks: set[str] = set()
        for cell in cells if written else ():
            if (number := numeral(cell)) and number.mark:
                marks.add(number.mark)
                if len(marks) == len(written):
                    break
        return marks, written

    def _mark(self, own: set[str], everywhere: set[str], sign: str, unclear: list[int], j: int) -> str:
        if len(own) == 1:
            return min(own)
        if self._chosen_mark:
            return self._chosen_mark
        if len(everywhere) == 1:
            return min(everywhere)
        others = np.abs(np.delete(self.values[:, j], unclear))
        crosses_a_thousand = (others >= 100).any()  # as 987 does beside 1,012
        if not everywhere and sign == self._usual_mark and not crosses_a_thousand:
            return sign
        value = self.values[unclear[0], j]
        readings = (f"{value:.3f}", f"{value * 1000:.0f}")[:: 1 if sign == "." else -1]
        raise Question(
            f"{self._found(unclear[0], j)}. Is the decimal mark a point, making it {readings[0]}, "
            f"or a comma, making it {readings[1]}?",
            "decimal",
            {f"Point: {readings[0]}": "point", f"Comma: {readings[1]}": "comma"},
        )

    def _settle_nines(self) -> None:
        if self.source.nines == "number":
            return
        lowest = np.fmin.reduce(self.values, axis=0, initial=0.0)
        for j in np.flatnonzero(np.isin(lowest, _NINES)).tolist():
            column = self.values[:, j]
            nines = column == lowest[j]
            if (column[~nines] < lowest[j] / 3).any():
                continue
            if self.source.nines is None:
                raise Question(
                    f"{self._found(int(nines.argmax()), j)}, far below its other values. Is that a mark for "
                    "a missing value?",
                    "nines",
                    {"Missing": "missing", "A real number": "number"},
                )
            column[nines] = np.nan
