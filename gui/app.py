"""Start the window."""

import ctypes
import logging
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from wold.core import __version__
from wold.core.study.examples import RESOURCES
from wold.gui.window import Window
lazy from wold.gui.jobs import unexpected


class FinderFiles(QObject):
    """macOS hands over a double-clicked file as an event, not as an argument."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._window.open(Path(event.file()))
        return isinstance(event, QFileOpenEvent)


def start_application() -> QApplication:
    if sys.platform == "win32":  # or the taskbar would show Wold as Python
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("Wold")
    application = QApplication(["wold"])
    application.setStyle("Fusion")
    application.setDesktopFileName("wold")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons/wold.svg")))
    return application


def open_window(path: Path | None) -> int:
    application = start_application()
    # The window needs the interpreter lock for every event, so threads must hand it back promptly.
    sys.setswitchinterval(0.001)
    window = Window()
    window.show()
    if sys.platform == "darwin":
        application.installEventFilter(FinderFiles(window))
    _log_to(window.preferences.home / "wold.log")

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        window.message.say(str(unexpected(error)))

    def begin() -> None:
        window.compiler.start()
        if path is not None:
            window.open(path)

    sys.excepthook = report
    QTimer.singleShot(30, begin)  # after the first paint
    status = application.exec()
    if jobs := sys.modules.get("wold.gui.jobs"):
        jobs.finish_jobs()
    return status


def _log_to(path: Path) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=10**6, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter(f"%(asctime)s Wold {__version__} %(message)s"))
        logging.getLogger("wold").addHandler(handler)
