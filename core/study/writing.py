"""Write results as files."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from wold.core.errors import InputError
from wold.core.study.files import write_atomically
from wold.core.study.result import Result

# A spreadsheet would run text that starts like this as a formula.
_FORMULA = r"^(?=[=+\-@\t\r])(?![-+]?[\d.]+%?$)"


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """Full precision, and an apostrophe before any text that a spreadsheet would take for a formula."""
    frame = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        frame[name] = frame[name].replace(_FORMULA, "'", regex=True)
    frame.columns = frame.columns.astype(str).str.replace(_FORMULA, "'", regex=True)
    return frame.to_csv(index=False, sep=separator, lineterminator="\n")


def result_files(result: Result) -> tuple[dict[str, str], list[str]]:
    """The text of each file by name, and why any of the usual tables is not among them."""
    files, skipped = {}, []
    for name, required in (
        (output.name, output.required) for output in result.plan.outputs if output.written
    ):
        try:
            files[f"{name}.csv"] = csv_text(result.table(name))
        except InputError as error:
            if required:
                raise
            skipped.append(f"{name}.csv is not written. {error}")
    files |= {f"{name}.csv": csv_text(result.table(name)) for name in result.tables}
    notes = {file: note for file in files if (note := result.shape(file.removesuffix(".csv"), {}).note)}
    summary: dict[str, Any] = result.summary | {"table_notes": notes}
    summary |= {"notes": summary["notes"] + skipped, "files": list(files)}
    return files | {"summary.json": json.dumps(summary, indent=2, ensure_ascii=False) + "\n"}, skipped


def write_files(files: dict[str, str], folder: Path) -> None:
    """Also removes tables of an earlier run that this one does not replace, which would pass for current."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _earlier_files(folder)
        for path in folder.glob("*.csv"):
            if path.name in earlier and path.name not in files:
                path.unlink()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    for name, text in files.items():
        write_atomically(folder / name, text)


def _earlier_files(folder: Path) -> list[str]:
    try:
        return list(json.loads((folder / "summary.json").read_text(encoding="utf-8"))["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return []
