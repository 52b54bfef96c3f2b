"""Estimate the study's models in the background, and keep the latest result of each."""

import time
from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.result import Result
from wold.core.study.running import Task
from wold.gui.document import Document
from wold.gui.jobs import Background, Report
from wold.gui.kept_runs import KeptRuns, Run
from wold.gui.model_files import ModelFileWatcher

_SECONDS_BETWEEN_REPORTS = 0.08


class Runs(QObject):
    changed = Signal()

    def __init__(self, document: Document, live: bool) -> None:
        super().__init__(document)
        self.document = document
        self._live, self._held = live, False
        self.kept = KeptRuns(document)
        self._runs = {name: run for name in document.study.models if (run := self.kept.find(name))}
        self._queue: list[str] = []
        self._active = ""
        self._background = Background(self)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._follow_edit)
        document.changed.connect(self._soon.start)
        document.files_reread.connect(self._mark_outdated)
        ModelFileWatcher(document).touched.connect(self.notice_model_files)
        self._soon.start()

    @property
    def busy(self) -> bool:
        return bool(self._active or self._queue)

    @property
    def active(self) -> str:
        """The name of the model that is being estimated, if any is."""
        return self._active

    def get(self, name: str) -> Run | None:
        return self._runs.get(name)

    def result(self, name: str) -> Result | None:
        return self._runs[name].result if name in self._runs else None

    def finished(self) -> dict[str, Result]:
        """The complete results of the models, and of their files, as they now stand."""
        runs = self._runs.items()
        return {name: run.result for name, run in runs if run.result and run.answers(self.document, name)}

    def worth_saving(self) -> dict[str, Run]:
        """A complete run of each model as it stands, even if it is being run again, or that was stopped."""
        return {name: run for name in self.document.study.models if (run := self._complete(name))}

    def is_current(self, name: str) -> bool:
        """Whether the model's latest run was of the model and data as they now stand."""
        run = self._runs.get(name)
        return run is not None and not run.outdated and run.is_of(self.document, name)

    def is_stale(self, name: str) -> bool:
        run = self._runs.get(name)
        drafted = name == self.document.current and self.document.has_draft
        return bool(run and run.result) and (drafted or not (run and run.fresh and self.is_current(name)))

    def notice_model_files(self) -> None:
        """Look for model files that have been edited in another program."""
        folder = self.document.folder
        changed = any(run.outdated != run.task.outdated(folder) for run in self._runs.values())
        if changed or self.document.checks.any_outdated(self.document.state):
            self.document.reread_model_files()

    def set_live(self, live: bool) -> None:
        self._live = live
        self._soon.start()

    def hold(self, held: bool) -> None:
        """While the kernels are being compiled, runs wait."""
        self._held = held
        self._start_next()

    def run(self, names: Iterable[str]) -> None:
        """Estimate these models, before any others that are waiting."""
        wanted = [name for name in names if self.document.task(name)]
        if wanted:
            interrupted = [self._active] if self._active else []
            self._interrupt()
            self._queue = list(dict.fromkeys([*wanted, *interrupted, *self._queue]))
            self._start_next()

    def ensure(self, names: Iterable[str]) -> None:
        """Queue those of these models that have no current run."""
        self._queue += [name for name in names if not self.is_current(name) and name not in self._queue]
        self._start_next()

    def stop(self) -> None:
        self._queue = []
        self._interrupt()
        self.changed.emit()

    def _complete(self, name: str) -> Run | None:
        run = self._runs.get(name)
        return run if run and run.answers(self.document, name) else self.kept.find(name)

    def _follow_names(self) -> None:
        """A run outlives a change of its model's name."""
        models = self.document.study.models
        for old in [name for name in self._runs if name not in models]:
            run = self._runs.pop(old)
            unrun = (name for name in models if name not in self._runs)
            if new := next((name for name in unrun if run.is_of(self.document, name)), ""):
                self._runs[new] = run
                self._active = new if self._active == old else self._active
                self._queue = [new if name == old else name for name in self._queue]
                self.kept.rename(old, new)
            elif old == self._active:
                self._background.stop()
                self._active = ""

    def _bring_back(self, name: str) -> None:
        if earlier := self._complete(name):
            self._runs[name] = replace(earlier, outdated=False)

    def _mark_outdated(self) -> None:
        for name, run in self._runs.items():
            self._runs[name] = replace(run, outdated=run.task.outdated(self.document.folder))

    def _follow_edit(self) -> None:
        self._follow_names()
        if self._active and not self.is_current(self._active):
            self._interrupt()
        for name in self.document.study.models:
            if not self.is_current(name):
                self._bring_back(name)
        self.kept.forget_removed()
        name = self.document.current
        if not self.is_current(name) and not self._adopt(name) and self._live:
            self.run([name])
        self._start_next()

    def _adopt(self, name: str) -> bool:
        """Keep the draws when only what is computed from them has changed."""
        run, task = self._runs.get(name), self.document.task(name)
        if not (run and task and run.result and run.state == "done" and run.dataset is self.document.dataset):
            return False
        if result := task.adopt(run.result) if task.files == run.task.files else None:
            self._runs[name] = replace(run, task=task, result=result, outdated=False)
            self.kept.keep(name, self._runs[name])
        return result is not None

    def _interrupt(self) -> None:
        self._background.stop()
        if self._active:
            self._runs[self._active] = self._runs[self._active].stopped()
            self._bring_back(self._active)  # stopping a repeat loses nothing
        self._active = ""

    def _start_next(self) -> None:
        while self._queue and not self._active and not self._held:
            name = self._queue.pop(0)
            if task := self.document.task(name):
                self._start(name, task)
        self.changed.emit()

    def _start(self, name: str, task: Task) -> None:
        self._active = name
        self._runs[name] = Run(task, self.document.dataset, result=self.result(name))
        self._background.start(
            lambda workers, report: _estimate(task, workers, report), self._finish, self._fail, self._step
        )

    def _step(self, update: tuple[float, str, str, Result | None]) -> None:
        done, status, left, result = update
        run = self._runs[self._active]
        self._runs[self._active] = replace(
            run,
            done=done,
            status=status,
            left=left,
            result=result or run.result,
            fresh=run.fresh or result is not None,
        )
        self.changed.emit()

    def _finish(self, update: tuple[str, Result]) -> None:
        run = self._runs[self._active]
        run = replace(run, state="done", done=1.0, status=update[0], result=update[1], fresh=True)
        self.kept.keep(self._active, run)
        self._end(run)

    def _fail(self, error: InputError) -> None:
        run = self._runs[self._active]
        # Partial draws of a run that failed are not a result.
        self._end(Run(run.task, run.dataset, "failed", None if run.fresh else run.result, error=error))

    def _end(self, run: Run) -> None:
        self._runs[self._active], self._active = run, ""
        self._start_next()


def _estimate(task: Task, workers: Workers, report: Report) -> tuple[str, Result]:
    started = reported = time.monotonic()
    for progress, result in task.steps(workers):
        workers.check()
        now = time.monotonic()
        if now - reported > _SECONDS_BETWEEN_REPORTS and progress.done < 1:
            reported = now
            left = f" · {_duration((now - started) * (1 / progress.done - 1))} left" if progress.done else ""
            report((progress.done, progress.text, left, result() if result else None))
    assert result is not None
    return f"{progress.text} · {_duration(time.monotonic() - started)}", result()


def _duration(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds / 60:,.0f} min"
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"
