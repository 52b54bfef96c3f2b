"""Ask where to save, and do the saving off the window's thread."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressDialog, QWidget

from wold.core.errors import InputError
from wold.gui.file_dialogs import ask_save_path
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
    """In the folder last used, under a file name made of `name`."""
    preferences = window_of(parent).preferences
    stem = re.sub(r"\W+", "-", name).strip("-").lower()[:60] or "export"
    if path := ask_save_path(parent, title, preferences.folder / stem, kinds):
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
