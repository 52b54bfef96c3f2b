"""Load the numerical libraries and compile the kernels, without holding up the window."""

import sys
import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QProcess, QTimer, Signal
lazy from numba.core import event

from wold.core.numerics.kernel_cache import can_keep_kernels, is_compiled, remove_old_kernels
from wold.gui.garbage import take_over_collection
lazy from wold.core.study import warm_up

_MAIN = Path(__file__).resolve().parent.parent / "main.py"
_WIDGETS = ("PySide6.QtOpenGLWidgets", "pyqtgraph", "wold.gui.builder.tab", "wold.gui.opening")


class Compiler(QObject):
    """The first compilation is left to another process, as one in this process makes the window stutter."""

    changed = Signal()
    _loaded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.waiting = False  # for the main job's kernels
        self._depth = 0
        self._process = QProcess(self)
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._check)
        self._loaded.connect(self._import_widgets)
        self._to_import = list(_WIDGETS)

    @property
    def compiling(self) -> bool:
        return self.waiting or self._depth > 0

    def start(self) -> None:
        if not is_compiled("all") and can_keep_kernels():
            self.waiting = not is_compiled("main")
            isolated = ["-I"] * sys.flags.isolated  # an installed Wold ignores the user's own Python packages
            self._process.start(sys.executable, [*isolated, str(_MAIN), "compile"])
        self._poll.start()
        self.changed.emit()
        take_over_collection()
        threading.Thread(target=self._load, daemon=True).start()

    def stop(self) -> None:
        self._process.kill()
        self._process.waitForFinished(1000)

    def _check(self) -> None:
        if is_compiled("main") or self._process.state() == QProcess.ProcessState.NotRunning:
            self._poll.stop()
            self.waiting = False
            self.changed.emit()

    def _load(self) -> None:
        compiler = self

        class Notice(event.Listener):
            def on_start(self, _: Any) -> None:
                compiler._count(1)

            def on_end(self, _: Any) -> None:
                compiler._count(-1)

        event.register("numba:compile", Notice())
        run_main_kernels = warm_up.run_main_kernels  # which loads the libraries
        self._loaded.emit()
        if not self.waiting:
            run_main_kernels()
        remove_old_kernels()

    def _import_widgets(self) -> None:
        """On the window's thread, as they use Qt, and so a few at a time."""
        if self._to_import:
            import_module(self._to_import.pop(0))
            QTimer.singleShot(10, self, self._import_widgets)

    def _count(self, step: int) -> None:
        self._depth += step
        if self._depth == max(step, 0):
            self.changed.emit()
