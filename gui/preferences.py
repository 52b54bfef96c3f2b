"""What the window remembers from one start to the next."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QSplitter, QWidget

_RECENT = 8


class Preferences(QSettings):
    def __init__(self) -> None:
        super().__init__(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "wold", "wold")

    @property
    def home(self) -> Path:
        """The folder of the preferences, the log and work to recover."""
        return Path(self.fileName()).parent

    @property
    def live(self) -> bool:
        return bool(self.value("live", True, bool))

    def set_live(self, live: bool) -> None:
        self.setValue("live", live)

    @property
    def theme(self) -> str:
        return str(self.value("theme", "system"))

    @property
    def folder(self) -> Path:
        return Path(str(self.value("folder", str(Path.home()))))

    @property
    def recent(self) -> list[Path]:
        paths = self.value("recent", [], list)
        return [Path(str(path)) for path in paths] if isinstance(paths, list) else []

    def remember(self, path: Path, *, as_recent: bool) -> None:
        self.setValue("folder", str(path.parent))
        if as_recent:
            self.setValue("recent", list(dict.fromkeys(map(str, [path, *self.recent])))[:_RECENT])

    def save_layout(self, window: QWidget) -> None:
        self.setValue("geometry", window.saveGeometry())
        for splitter in window.findChildren(QSplitter):
            if splitter.objectName():
                self.setValue(f"splitters/{splitter.objectName()}", splitter.saveState())

    def restore_geometry(self, window: QWidget) -> None:
        if isinstance(geometry := self.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)

    def restore_splitters(self, window: QWidget) -> None:
        """Once for each, since tabs are built as they are first shown."""
        for splitter in window.findChildren(QSplitter):
            state = self.value(f"splitters/{splitter.objectName()}")
            if isinstance(state, QByteArray) and not splitter.property("restored"):
                splitter.restoreState(state)
            splitter.setProperty("restored", True)
