"""Ask where to save a file."""

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from wold.core.errors import InputError


def ask_save_path(parent: QWidget, title: str, start: Path, kinds: Mapping[str, str]) -> Path | None:
    """`kinds` describes each suffix, given without its dot; the first is proposed.

    Raises InputError where an added suffix would replace a file unasked.
    """
    filters = {f"{words} (*.{suffix})": suffix for suffix, words in kinds.items()}
    chosen, kind = QFileDialog.getSaveFileName(parent, title, str(start), ";;".join(filters))
    if not chosen or Path(chosen).suffix.lower()[1:] in kinds:
        return Path(chosen) if chosen else None
    path = Path(f"{chosen}.{filters.get(kind, next(iter(kinds)))}")
    if path.exists():
        raise InputError(f"{path} exists. To replace it, choose it by its full name.")
    return path
