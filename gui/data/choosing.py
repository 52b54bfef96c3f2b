"""Where new data come from: a file that the user chooses, or the clipboard."""

from pathlib import Path

from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from wold.core.data.reading.cells.formats import SUFFIXES
from wold.core.data.source import Source
from wold.core.errors import InputError

MOST_PASTED = 2_000_000  # characters; they are saved in the study's own file


def choose_file(parent: QWidget, folder: Path) -> Path | None:
    kinds = f"Data ({' '.join(f'*.{suffix}' for suffix in SUFFIXES)});;All files (*)"
    chosen, _ = QFileDialog.getOpenFileName(parent, "Choose a data file", str(folder), kinds)
    return Path(chosen) if chosen else None


def pasted() -> Source:
    text = QApplication.clipboard().text().replace("\r\n", "\n")
    if not text.strip():
        raise InputError("The clipboard holds no text. Copy the cells, with their names and dates, first.")
    if len(text) > MOST_PASTED:
        raise InputError(
            f"A paste is limited to {MOST_PASTED:,} characters. Save the data as a file instead."
        )
    return Source(text=text)
