"""What was read from a sheet, and from which of its cells."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from wold.core.data.periods import Frequency, Integers
from wold.core.data.reading.cells.sheet import Sheet
from wold.core.data.reading.tables.blocks import Block


@dataclass(frozen=True)
class Area:
    """Cells of the file, counted from 0, that play one part: "dates", "names" or "values"."""

    part: str
    rows: Collection[int]
    columns: Collection[int]


def _positions(lines: Integers) -> Collection[int]:
    unbroken = lines.size and (np.diff(lines) == 1).all()
    return range(lines[0], lines[-1] + 1) if unbroken else frozenset(lines.tolist())


@dataclass
class Table:
    blocks: dict[Frequency, Block]
    notes: list[str] = field(default_factory=list)
    found: dict[str, str] = field(default_factory=dict)  # what was recognised, under the keys of Source
    areas: list[Area] = field(default_factory=list)

    def mark(
        self, part: str, sheet: Sheet, rows: Integers | list[int], columns: Integers | list[int]
    ) -> None:
        down, across = (_positions(np.asarray(i) + o) for i, o in ((rows, sheet.top), (columns, sheet.left)))
        self.areas.append(Area(part, across, down) if sheet.turned else Area(part, down, across))
