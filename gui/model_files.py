"""Watch the files of a study's models, with all that they include, for changes by other programs."""

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from wold.core.study.attachments import model_files
from wold.gui.document import Document

_SETTLE_MS = 150  # an editor may save in several steps


class ModelFileWatcher(QObject):
    touched = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._sources: object = None
        self._watcher = QFileSystemWatcher(self)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._watcher.fileChanged.connect(lambda: self._settling.start())
        self._watcher.directoryChanged.connect(lambda: self._settling.start())
        self._settling.timeout.connect(self.touched)
        self._settling.timeout.connect(self._watch)
        document.files_reread.connect(self._watch)
        document.changed.connect(self._follow_edit)
        self._follow_edit()

    def _follow_edit(self) -> None:
        sources = [
            [getattr(model, key, None) for key in ("file", "text", "rival")]
            for model in self._document.study.models.values()
        ]
        if sources != self._sources:
            self._sources = sources
            self._watch()

    def _watch(self) -> None:
        """Afresh, since a file that was replaced is no longer watched, and may include others.

        Folders stay watched, for a file that is deleted and comes back.
        """
        models, folder = self._document.study.models.values(), self._document.folder
        files = {path for model in models for path in model_files(model, folder)}
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        if files:
            self._watcher.addPaths([str(path) for path in files | {file.parent for file in files}])
