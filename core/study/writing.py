"""Write results as files."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from wold.core.data.inert import inert
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.study.files import write_atomically
from wold.core.study.plan import APPROXIMATE
from wold.core.study.result import Result

_CELLS_AT_ONCE = 200_000


def csv_text(frame: pd.DataFrame, separator: str = ",", decimal: str = ".") -> str:
    """Full precision, and an apostrophe before any text that a spreadsheet would take for a formula."""
    columns = [_cells(frame.iloc[:, at], separator, decimal) for at in range(frame.shape[1])]
    parts = [separator.join(_text(name, separator) for name in frame.columns)]
    step = max(_CELLS_AT_ONCE // max(len(columns), 1), 1)
    for start in range(0, len(frame) if columns else 0, step):
        rows = zip(*(cells(slice(start, start + step)) for cells in columns), strict=True)
        parts.append(
            "\n".join(map(separator.join, rows) if len(columns) > 1 else (row[0] or '""' for row in rows))
        )
    return "\n".join(parts) + "\n"


def _cells(column: pd.Series, separator: str, decimal: str) -> Callable[[slice], list[str]]:
    """Several times quicker than pandas: each distinct text is escaped once, and msgspec spells the numbers."""
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan)
        return lambda rows: _numbers(values[rows], decimal)
    # Among mixed objects, True and 1 would pass for the same value.
    mixed = column.dtype == object and pd.api.types.infer_dtype(column) != "string"
    codes, distinct = (np.arange(len(column)), column) if mixed else pd.factorize(column)
    texts = [
        _numbers(np.array([each]), decimal)[0] if isinstance(each, float) else _text(each, separator)
        for each in distinct
    ]
    lookup = np.array([*texts, ""], object)  # a missing value has the code -1
    return lambda rows: lookup[codes[rows]].tolist()


def _numbers(values: Array, decimal: str) -> list[str]:
    if np.isnan(values).all():
        return [""] * len(values)
    texts = msgspec.json.encode(values.tolist())[1:-1].decode().replace("null", "").split(",")
    for at in np.flatnonzero(np.isinf(values)):
        texts[at] = str(values[at])
    return texts if decimal == "." else [text.replace(".", decimal) for text in texts]


def _text(value: object, separator: str) -> str:
    text = "" if value is None or value is pd.NA else inert(str(value))
    quoted = any(mark in text for mark in (separator, '"', "\n", "\r"))
    return '"' + text.replace('"', '""') + '"' if quoted else text


def result_files(result: Result) -> tuple[dict[str, str], list[str]]:
    """The text of each file by name, and remarks on tables that are missing or approximate."""
    files, remarks = {}, []
    for name, required in (
        (output.name, output.required) for output in result.plan.outputs if output.written
    ):
        try:
            files[f"{name}.csv"] = csv_text(result.table(name))
        except InputError as error:
            if required:
                raise
            remarks.append(f"{name}.csv is not written. {error}")
    files |= {f"{name}.csv": csv_text(result.table(name)) for name in result.tables}
    shapes = {file: result.shape(file.removesuffix(".csv"), {}) for file in files}
    if rough := [file for file, shape in shapes.items() if APPROXIMATE in shape.title]:
        remarks.append(f"Approximate: {', '.join(rough)}. See table_notes in summary.json.")
    notes = {file: shape.note for file, shape in shapes.items() if shape.note}
    summary: dict[str, Any] = result.summary | {"table_notes": notes}
    summary |= {"notes": summary["notes"] + remarks, "files": list(files)}
    return files | {"summary.json": json.dumps(summary, indent=2, ensure_ascii=False) + "\n"}, remarks


def write_files(files: dict[str, str], folder: Path) -> None:
    """Also removes tables of an earlier run that this one does not replace, which would pass for current."""
    make_folder(folder)
    earlier = _earlier_files(folder)
    remove_files(folder, [p.name for p in folder.glob("*.csv") if p.name in earlier and p.name not in files])
    for name, text in files.items():
        write_atomically(folder / name, text)


def remove_files(folder: Path, names: Iterable[str]) -> None:
    try:
        for name in names:
            (folder / name).unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def _earlier_files(folder: Path) -> list[str]:
    try:
        return list(json.loads((folder / "summary.json").read_text(encoding="utf-8"))["files"])
    except OSError, ValueError, KeyError, TypeError:
        return []
