"""A table as it is printed: rounded, with headings in words."""

import math
import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from wold.core.results.rounding import rounded_columns
from wold.core.study.export.formats import printable

WIDEST_TEXT = 34  # characters; longer text wraps
_GAP = 1.7
_SHORTEST_RUN = 10


@dataclass(frozen=True)
class Printed:
    """The first `keys` columns name the rows; `numeric` columns are set flush right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    keys: int = 1

    @cached_property
    def widths(self) -> list[float]:
        """Of each column, in characters. Headings wrap between words, and are a little wider for being bold."""
        cells = (
            [
                *(f"{word}." for word in heading_lines(heading)),
                *(line for text in {row[at] for row in self.rows} for line in text.split("\n")),
            ]
            for at, heading in enumerate(self.header)
        )
        return [min(max(map(_width, texts), default=1), WIDEST_TEXT) + _GAP for texts in cells]

    def split(self, room: float) -> list[Printed]:
        """Side by side parts that are each at most `room` characters wide, and repeat the names of the rows."""
        widths, keys = self.widths, list(range(self.keys))
        room -= sum(widths[: self.keys])
        whole = sum(widths[self.keys :])
        even = whole / max(math.ceil(whole / max(room, 1)), 1)
        parts: list[list[int]] = [[]]
        for at in range(self.keys, len(widths)):
            used = sum(widths[each] for each in parts[-1])
            if parts[-1] and (used + widths[at] > room or used >= even):
                parts.append([])
            parts[-1].append(at)
        return [self._with_columns(keys + part) for part in parts]

    def folded(self, room: float) -> Printed:
        """A long, narrow list in up to three runs side by side."""
        runs = min(int(room // sum(self.widths)), len(self.rows) // _SHORTEST_RUN, 3)
        if runs < 2 or len(self.header) != 2:
            return self
        length = math.ceil(len(self.rows) / runs)
        cells = [*self.rows, *[("", "")] * runs]
        rows = [[cell for run in range(runs) for cell in cells[run * length + at]] for at in range(length)]
        return Printed([*self.header] * runs, rows, [*self.numeric] * runs)

    def _with_columns(self, columns: Sequence[int]) -> Printed:
        return replace(
            self,
            header=[self.header[at] for at in columns],
            rows=[[row[at] for at in columns] for row in self.rows],
            numeric=[self.numeric[at] for at in columns],
        )


def printed(frame: pd.DataFrame, names: Collection[str] = ()) -> Printed:
    """Columns headed by one of the user's `names`, or by a name that is also in the table, keep their heading.

    Beside an estimate, empty columns are left out, and so is a median or mean that only repeats the estimate.
    """
    if len(frame) and frame.columns.is_unique and "estimate" in frame:
        repeats = [
            key
            for key in ("mean", "q50")
            if key in frame and frame[key].fillna(frame["estimate"]).equals(frame["estimate"])
        ]
        frame = frame.drop(columns=repeats).dropna(axis=1, how="all")
    columns = rounded_columns(frame, names)
    rows = [[printable(column.text(at)) for column in columns] for at in range(len(frame))]
    labels = next((at for at, column in enumerate(columns) if column.values.dtype.kind == "f"), 1)
    header, numeric = [printable(c.heading) for c in columns], [c.numeric for c in columns]
    return Printed(header, list(map(tuple, rows)), numeric, min(max(labels, 1), 4, len(columns)))


def heading_lines(heading: str) -> list[str]:
    return textwrap.wrap(heading, 10, break_long_words=False)


def _width(text: str) -> float:
    """In digits, of which a space or a stop takes about half, and a capital more than one."""
    return sum(
        0.6 if letter in " .,:()ijlt" else 1.3 if letter.isupper() or letter in "mw%−" else 1.0
        for letter in text
    )
