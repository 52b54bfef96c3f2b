"""What a report is made of, whatever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wold.core.results.shapes import Shape
from wold.core.study.export.printed import Printed
from wold.core.study.prose.words import Text

MARGIN = 2.0  # centimetres, on every side of a page
TABLE_CHARACTERS = 98  # across a page
ROWS_KEPT_TOGETHER = 25  # a longer table may break across pages


@dataclass(frozen=True)
class Tabular:
    caption: str
    table: Printed
    note: str = ""

    @property
    def shares(self) -> list[float]:
        """Each column's share of the page's width; a narrow table is stretched only so far."""
        widths = self.table.widths
        return [width / max(sum(widths), TABLE_CHARACTERS / 1.6) for width in widths]


@dataclass(frozen=True)
class Figure:
    """With `most_rows`, only so many variables are drawn."""

    caption: str
    shape: Shape
    most_rows: int | None = None


@dataclass(frozen=True)
class Picture:
    """A page or less of a figure, ready to be made as "png" or "svg". Sizes are in centimetres."""

    caption: str
    note: str
    width: float
    height: float
    content: Callable[[str], bytes]


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[Text | Tabular | Figure]


Illustrate = Callable[[Figure], Sequence[Picture]]
