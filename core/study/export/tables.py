"""Any table as CSV, Excel or LaTeX. Users' text stays text in all three."""

import io
import math
import re
import unicodedata
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wold.core.errors import InputError
from wold.core.results.axes import long_frame
from wold.core.results.shapes import Bands, Overlay, Shape
from wold.core.study.export.formats import TABLES, format_of, printable
from wold.core.study.export.printed import printed
from wold.core.study.files import write_atomically
from wold.core.study.writing import csv_text

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_ROWS_ON_A_PAGE = 40
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`"},  # after \\ or a rule, these would be read as options
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"},
    **{"−": "$-$", "∞": r"$\infty$", "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "≠": r"$\neq$"},
    **{"²": "$^2$", "√": r"$\surd$", "′": "$'$", "ο": "o"},
}
for _letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _LATEX[_letter] = f"$\\{_name.title() if _letter.isupper() else _name.lower()}$"


def save_table(table: Shape | pd.DataFrame, path: str | PathLike[str]) -> None:
    """Save a frame, or the numbers of a result shape with its title and note, as `.csv`, `.xlsx` or `.tex`."""
    if isinstance(table, pd.DataFrame):
        named = any(name is not None for name in table.index.names)
        write_table(table.reset_index() if named else table, Path(path))
    else:
        write_table(table.frame(), Path(path), table.title, table.note)


def write_table(
    frame: pd.DataFrame, path: Path, title: str = "", note: str = "", names: Collection[str] = ()
) -> None:
    match format_of(path, TABLES, "A table"):
        case "csv":
            write_atomically(path, csv_text(frame))
        case "xlsx":
            write_atomically(path, workbook(frame, title, note))
        case _:
            write_atomically(path, latex(frame, title, note, names))


def stacked(shapes: Mapping[str, Shape]) -> pd.DataFrame:
    """The numbers of one shape, or of several models' with a first column that names the model."""
    frames = {name: shape.frame() for name, shape in shapes.items()}
    if len(frames) == 1:
        return next(iter(frames.values()))
    return (
        pd.concat(frames, names=["model"]).reset_index(level=0, allow_duplicates=True).reset_index(drop=True)
    )


def charted(shapes: Mapping[str, Shape]) -> pd.DataFrame:
    """The numbers behind a chart: `stacked`, after rows for the `data` that it draws beside its bands."""
    frame, main = stacked(shapes), next(iter(shapes.values()))
    bands = next(iter(main.layers.values())) if isinstance(main, Overlay) else main
    if not isinstance(bands, Bands) or bands.observed is None or not frame.columns.is_unique:
        return frame
    data = long_frame((*bands.panels, bands.observed.x), {"data": bands.observed.values}).dropna()
    return pd.concat([data, frame], ignore_index=True)[[*frame.columns, "data"]]


def workbook(frame: pd.DataFrame, title: str = "", note: str = "") -> bytes:
    """The table alone on the first sheet, so that programs can read it; its title and note on a second."""
    import xlsxwriter

    if len(frame) > _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise InputError(
            f"{len(frame):,} rows and {frame.shape[1]:,} columns are more than Excel holds. Save them as CSV."
        )
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Table"), book.add_format({"bold": True, "bottom": 1})
        for at, name in enumerate(frame.columns):
            column = frame.iloc[:, at]
            _write_text(sheet, 0, at, str(name), bold)
            for row, value in enumerate(column.tolist(), 1):
                if isinstance(value, bool | np.bool_):
                    sheet.write_boolean(row, at, bool(value))
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, at, value)
                elif not pd.isna(value):
                    _write_text(sheet, row, at, str(value))
            texts = [] if column.dtype.kind in "fiu" else column[:500].tolist()
            sheet.set_column(at, at, min(max(10, *(len(str(text)) for text in (name, *texts))) + 2, 60))
        sheet.freeze_panes(1, 0)
        if title or note:
            notes = book.add_worksheet("Notes")
            notes.set_column(0, 0, 100, book.add_format({"text_wrap": True}))
            _write_text(notes, 0, 0, title, bold)
            _write_text(notes, 1, 0, note)
    return buffer.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>"):  # XlsxWriter would pass it through as its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, printable(text), *style)


def latex(frame: pd.DataFrame, title: str = "", note: str = "", names: Collection[str] = ()) -> str:
    """A fragment to `\\input`: a floating table, or a longtable if it runs over a page."""
    table = printed(frame, names)
    columns = "".join(
        "r" if numeric else r"p{0.4\linewidth}" if any(len(row[at]) > 45 for row in table.rows) else "l"
        for at, numeric in enumerate(table.numeric)
    )
    header, *rows = (" & ".join(map(_escaped, row)) + r" \\" for row in (table.header, *table.rows))
    caption = [rf"\caption{{{_escaped(title)}}}"] * bool(title)
    below = [rf"\par\smallskip{{\footnotesize {_escaped(note)}\par}}"] * bool(note)
    top = [r"\toprule", header, r"\midrule"]
    if len(rows) > _ROWS_ON_A_PAGE:
        lines = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{columns}}}"]
        lines += [*(line + r" \\" for line in caption), *top, r"\endfirsthead", *top, r"\endhead"]
        lines += [*rows, r"\bottomrule", r"\end{longtable}", *below]
    else:
        lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}[htbp]", r"\centering\small", *caption]
        lines += [rf"\begin{{tabular}}{{{columns}}}", *top, *rows, r"\bottomrule", r"\end{tabular}"]
        lines += [*below, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(letter, letter) for letter in printable(text)))
