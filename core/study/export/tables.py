"""Any table as CSV, Excel or LaTeX. Users' text stays text in all three."""

import io
import math
from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import xlsxwriter

from wold.core.errors import InputError
from wold.core.results.axes import long_frame
from wold.core.results.shapes import Bands, Overlay, Shape
from wold.core.study.export.formats import TABLES, format_of, printable
from wold.core.study.export.latex import latex
from wold.core.study.files import write_atomically
from wold.core.study.writing import csv_text

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384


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

    if len(frame) > _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS:
        raise InputError(
            f"{len(frame):,} rows and {frame.shape[1]:,} columns are more than Excel holds. Save them as CSV."
        )
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Table"), book.add_format({"bold": True, "bottom": 1})
        right = book.add_format({"bold": True, "bottom": 1, "align": "right"})
        for at, name in enumerate(frame.columns):
            column = frame.iloc[:, at]
            numeric = column.dtype.kind in "fiu"
            _write_text(sheet, 0, at, str(name), right if numeric else bold)
            for row, value in enumerate(column.tolist(), 1):
                if isinstance(value, bool | np.bool_):
                    sheet.write_boolean(row, at, bool(value))
                elif isinstance(value, int | float) and math.isfinite(value):
                    sheet.write_number(row, at, value)
                elif not pd.isna(value):
                    _write_text(sheet, row, at, str(value))
            texts = [] if numeric else column[:500].tolist()
            width = min(max(10, *(len(str(text)) for text in (name, *texts))) + 2, 60)
            sheet.set_column(at, at, width, book.add_format({"num_format": _shown_as(column)}))
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.fit_to_pages(math.ceil(frame.shape[1] / 15), 0)
        if title or note:
            notes = book.add_worksheet("Notes")
            notes.set_column(0, 0, 100, book.add_format({"text_wrap": True, "valign": "top"}))
            _write_text(notes, 0, 0, title, bold)
            _write_text(notes, 1, 0, note)
            notes.set_row(1, min(15 * sum(len(line) // 90 + 1 for line in note.split("\n")), 400))
    return buffer.getvalue()


def _shown_as(column: pd.Series) -> str:
    """Three decimals, or more for small numbers, where that does a column justice. The cells keep every digit."""
    if (
        column.dtype.kind != "f"
        or not 1e-5 < (usual := column[column != 0].abs().median()) <= column.abs().max() < 1e6
    ):
        return "General"
    return "0." + "0" * max(3, 2 - math.floor(math.log10(usual)))


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>"):  # XlsxWriter would pass it through as its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, printable(text), *style)
