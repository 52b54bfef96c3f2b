"""Collect garbage from the window's thread alone: a Qt object freed on another crashes the program."""

import gc
from functools import cache

from PySide6.QtCore import QCoreApplication, QTimer


@cache
def take_over_collection() -> None:
    def collect() -> None:
        young, middle, old = gc.get_count()
        if young > 2000:
            gc.collect(2 if old > 20 else 1 if middle > 10 else 0)

    gc.disable()
    timer = QTimer(QCoreApplication.instance())
    timer.timeout.connect(collect)
    timer.start(250)


@cache
def exempt_libraries() -> None:
    """Call before the first study is opened. Searching the libraries' objects would stall each full collection."""
    gc.freeze()
