"""A data file and the choices about how to read it. Whatever is left out is recognised from the file."""

import json
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal

from wold.core.errors import InputError, listing
from wold.core.settings import Settings, about, replace

Dated = Literal["annual", "semiannual", "quarterly", "monthly", "weekly", "weekdaily", "daily"]


class Source(Settings, frozen=True, kw_only=True):
    file: Annotated[str, about("File", "The data file, relative to the study.", editor="none")] = ""
    sheet: Annotated[
        str | int | None, about("Sheet", "The sheet's name, or its number from 1.", pick="sheet")
    ] = None
    cells: Annotated[
        str, about("Cells", "Read only this range, header included, such as A5:F200.", advanced=True)
    ] = ""
    layout: Annotated[
        Literal["down", "across", "undated"] | None,
        about("Dates run", "Down a column or across a row; or the data have no dates."),
    ] = None
    time: Annotated[
        str,
        about(
            "Dates in",
            "The column of dates by letter or heading, or the row by number. Give two, as in A,B, for a "
            "year and a period.",
        ),
    ] = ""
    header: Annotated[
        str | int | None,
        about("Names in", "The row that names the series by number, or the column by letter.", advanced=True),
    ] = None
    value: Annotated[
        str, about("Values in", "In a long file, the column of values, by letter or heading.", advanced=True)
    ] = ""
    frequency: Annotated[
        Dated | None,
        about("Frequency", "Which block of the file to read, or what period each date stands for."),
    ] = None
    start: Annotated[
        str,
        about("First period", "The date of the first row of undated data, such as 1955Q1.", pick="period"),
    ] = ""
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        about(
            "Order in dates", "The order of day, month and year in a date such as 01/02/2024.", advanced=True
        ),
    ] = None
    mangled: Annotated[
        Literal["repair", "keep"] | None,
        about(
            "Mangled dates",
            "Whether to turn back dates that a spreadsheet program seems to have misread, as by swapping "
            "day and month.",
            advanced=True,
        ),
    ] = None
    fiscal_start: Annotated[
        int | None,
        about(
            "Fiscal year starts",
            "The first month of the fiscal year: 4 is April.",
            advanced=True,
            ge=1,
            le=12,
        ),
    ] = None
    fiscal_label: Annotated[
        Literal["start", "end"] | None,
        about(
            "Fiscal year named by",
            "Whether a fiscal year goes by the year in which it starts or ends.",
            advanced=True,
        ),
    ] = None
    separator: Annotated[
        Literal["comma", "semicolon", "tab", "bar", "space"] | None,
        about("Separator", "What stands between the cells of a text file.", advanced=True),
    ] = None
    encoding: Annotated[
        str,
        about("Encoding", "For text that is not Unicode or Western European, such as cp1251.", advanced=True),
    ] = ""
    decimal: Annotated[
        Literal["point", "comma"] | None,
        about("Decimal mark", "The decimal mark, where numbers such as 1,234 leave it open.", advanced=True),
    ] = None
    dash: Annotated[
        Literal["zero", "missing"] | None,
        about("A dash means", "What a lone dash among the numbers stands for.", advanced=True),
    ] = None
    percent: Annotated[
        Literal["fraction", "percent"] | None,
        about(
            "Without % means", "Whether 0.02 in a series that also has 1.5% is 2% or 0.02%.", advanced=True
        ),
    ] = None
    brackets: Annotated[
        Literal["negative", "positive"] | None,
        about(
            "Brackets mean", "Whether (1.5) is minus 1.5, as in accounts, or an uncertain 1.5.", advanced=True
        ),
    ] = None
    nines: Annotated[
        Literal["missing", "number"] | None,
        about("−999 means", "What a value such as −999, far from all the others, stands for.", advanced=True),
    ] = None
    missing: Annotated[
        tuple[str, ...],
        about("Missing values", "Marks for a missing value, besides the usual ones.", advanced=True),
    ] = ()
    columns: Annotated[
        tuple[str, ...],
        about("Series", "The series to keep, as the file names them.", editor="none", blank="all"),
    ] = ()
    transform: Annotated[
        bool, about("Apply the transformation codes", "Transform each series by its FRED-MD or FRED-QD code.")
    ] = False
    convert: Annotated[
        Dated | None,
        about("Convert to", "A lower frequency for all the file's series.", blank="no other frequency"),
    ] = None
    by: Annotated[
        Literal["mean", "sum", "last", "first"], about("Convert by", "How a period's values become one.")
    ] = "mean"
    prefix: Annotated[
        str,
        about(
            "Prefix", "Put before each short name, to tell this file's series from another's.", advanced=True
        ),
    ] = ""
    names: Annotated[
        dict[str, str],
        about("Short names", "Short names for formulas, each with its name in the file.", editor="none"),
    ] = {}  # noqa: RUF012
    text: Annotated[str, about("Text", "Pasted data, kept in place of a file.", editor="none")] = ""

    @property
    def empty(self) -> bool:
        return not (self.file or self.text)

    @property
    def for_reading(self) -> Source:
        """Only the choices that bear on how cells become a block of series."""
        return replace(
            self, file="", columns=(), transform=False, convert=None, by="mean", prefix="", names={}
        )

    @property
    def label(self) -> str:
        return PurePath(self.file).name or "Pasted data"


class Question(InputError):
    """The file can be read in more than one way. `answers` maps the wording of each to a value of `key`."""

    def __init__(self, question: str, key: str, answers: Mapping[str, Any]) -> None:
        choices = [f"{key}={_typed(value)}" for value in answers.values()]
        super().__init__(f"{question} Set {listing(choices, 'or')}.")
        self.question, self.key, self.answers = question, key, answers


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
