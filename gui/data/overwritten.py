"""A notice, on every tab, for as long as the window's data are not those of the files on disk."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from wold.core.data.source import Source
from wold.core.data.study_data import overwritten
from wold.core.errors import listing
from wold.gui.data.update_dialog import UpdateDialog
from wold.gui.document import Document
from wold.gui.jobs import Background
from wold.gui.widgets import Message, button, row

_PAUSE_MS = 200  # so that a run of edits is followed by one look


class OverwrittenNotice(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._looking = document, Background(self)
        self.message = Message("caution")
        self.newer = button("Update data…", lambda: UpdateDialog(self.window(), document).open())
        self.setLayout(row((self.message, 1), self.newer))
        self.hide()
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._soon.timeout.connect(self._look)
        document.changed.connect(self._look_soon)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusWindowChanged.connect(self._look_soon)

    def _look_soon(self) -> None:
        self._soon.start()

    def _look(self) -> None:
        readings, folder = self._document.dataset.readings, self._document.folder
        self._looking.start(lambda *_: overwritten(readings, folder), self._show, lambda _: None)

    def _show(self, sources: list[Source]) -> None:
        if names := dict.fromkeys(source.label for source in sources):
            self.message.say(
                f"Changed or gone since it was read: {listing(names, most=3)}. The window and a saved project "
                "keep the earlier data, but a study saved as .toml reads whatever is on disk."
            )
        self.setVisible(bool(names))
