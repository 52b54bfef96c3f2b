"""Work on QThreads, with one life cycle for all of it."""

import logging
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from wold.core.errors import InputError
from wold.core.numerics.parallel import Stopped, Workers, available_threads
from wold.gui.garbage import take_over_collection

Report = Callable[[Any], None]
Work = Callable[[Workers, Report], Any]

_running: set[_Job] = set()  # Qt aborts if a thread is freed before it has finished


def unexpected(error: BaseException) -> InputError:
    """Log a fault in Wold itself, and word it for the user."""
    log = logging.getLogger("wold")
    log.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return InputError("The computer ran out of memory. Try fewer draws or a shorter horizon.")
    files = [handler.baseFilename for handler in log.handlers if isinstance(handler, logging.FileHandler)]
    return InputError(
        f"Wold met an error of its own ({type(error).__name__}: {error}). Your study is unharmed."
        + "".join(f" The details are in {file}." for file in files)
    )


class _Job(QThread):
    event_ = Signal(object, str, object)

    def __init__(self, work: Work) -> None:
        super().__init__()
        self.work: Work | None = work
        self.workers = Workers(available_threads(), cluster=Background.cluster)
        self.finished.connect(self._release)

    def _release(self) -> None:
        """In the window's thread, since `work` may hold the last reference to a Qt object."""
        self.work = None

    def run(self) -> None:
        assert self.work is not None
        try:
            outcome = self.work(self.workers, lambda value: self.event_.emit(self, "step", value))
            self.event_.emit(self, "done", outcome)
        except Stopped:
            pass
        except InputError as error:
            self.event_.emit(self, "failed", error.with_traceback(None))
        except Exception as error:
            self.event_.emit(self, "failed", unexpected(error))


class Background(QObject):
    """Runs one job at a time. Starting another stops the last, and nothing more is heard from it."""

    cluster = ""  # the Dask scheduler that the user has named, for every job from then on

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job: _Job | None = None
        self._handlers: dict[str, Callable[[Any], object] | None] = {}

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(
        self,
        work: Work,
        done: Callable[[Any], object],
        failed: Callable[[InputError], object],
        step: Callable[[Any], object] | None = None,
    ) -> None:
        """`work(workers, report)` runs on a thread; the handlers run in the window's."""
        self.stop()
        take_over_collection()
        _running.difference_update([job for job in _running if job.isFinished()])
        self._job, self._handlers = _Job(work), {"done": done, "failed": failed, "step": step}
        self._job.event_.connect(self._deliver)
        _running.add(self._job)
        self._job.start()

    def stop(self) -> None:
        if self._job is not None:
            self._job.workers.stop.set()
        self._job, self._handlers = None, {}

    def _deliver(self, job: _Job, kind: str, value: Any) -> None:
        if job is not self._job:
            return
        handler = self._handlers[kind]
        if kind != "step":
            self._job, self._handlers = None, {}
        if handler is not None:
            handler(value)


def finish_jobs() -> None:
    """Stop every thread and wait for it, as Qt requires before it exits."""
    for job in _running:
        job.workers.stop.set()
    for job in _running:
        job.wait()
