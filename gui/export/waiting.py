"""Ask where to save, and do the saving off the window's thread."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QProgressDialog, QWidget

from wold.core.errors import InputError
from wold.gui.jobs import Background, Work
from wold.gui.widgets import label
from wold.gui.window import Window

_PATIENCE = 300  # milliseconds before a job shows itself


def window_of(widget: QWidget) -> Window:
    while not isinstance(widget, Window):
        parent = widget.parentWidget()
        assert parent is not None
        widget = parent
    return widget


def ask_where(parent: QWidget, title: str, name: str, kinds: Mapping[str, str]) -> Path | None:
    """The first of `kinds` is proposed. Raises InputError where an added suffix would replace a file unasked."""
    preferences = window_of(parent).preferences
    filters = {f"{words} (*.{suffix})": suffix for suffix, words in kinds.items()}
    stem, first = re.sub(r"\W+", "-", name).strip("-").lower()[:60] or "export", next(iter(kinds))
    chosen, kind = QFileDialog.getSaveFileName(
        parent, title, str(preferences.folder / stem), ";;".join(filters)
    )
    if not chosen:
        return None
    path = Path(chosen)
    if (
        path.suffix.lower()[1:] not in kinds
        and (path := Path(f"{chosen}.{filters.get(kind, first)}")).exists()
    ):
        raise InputError(f"{path} exists. To replace it, choose it by its full name.")
    preferences.remember(path, as_recent=False)
    return path


def in_background(
    parent: QWidget,
    doing: str,
    work: Work,
    done: Callable[[Any], object],
    failed: Callable[[InputError], object],
) -> None:
    """A job that lasts shows what it reports, and can be cancelled."""
    dialog, text = QProgressDialog(parent, minimum=0, maximum=0), label(doing)
    dialog.reset()  # or it would show itself, on a timer of its own
    dialog.setLabel(text)
    dialog.setWindowTitle("Wold")
    dialog.setMinimumWidth(420)
    dialog.setWindowModality(Qt.WindowModality.WindowModal)
    background, patience = Background(dialog), QTimer(dialog, singleShot=True)

    def end(then: Callable[[Any], object] | None = None, outcome: object = None) -> None:
        patience.stop()
        background.stop()
        dialog.hide()
        dialog.deleteLater()
        if then:
            then(outcome)

    dialog.canceled.connect(end)
    dialog.rejected.connect(end)
    patience.timeout.connect(dialog.show)
    patience.start(_PATIENCE)
    background.start(work, lambda value: end(done, value), lambda error: end(failed, error), text.setText)
