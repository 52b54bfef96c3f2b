"""Estimate the study's models in the background, and keep the latest result of each."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, QTimer, Signal

from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers, available_threads
from wold.core.study.result import Result, Stored
from wold.core.study.running import Task
from wold.gui.document import Document
from wold.gui.jobs import Background, Report

_SECONDS_BETWEEN_REPORTS = 0.08
_REMOVED_KEPT = 2  # results of removed models, in case that is undone


@dataclass(frozen=True, eq=False)
class Run:
    """One estimation. Until it has a result of its own, `result` is an earlier one and `fresh` is false."""

    task: Task
    dataset: Catalogue
    state: str = "running"  # then "done", "stopped" or "failed"
    result: Result | None = None
    fresh: bool = False
    done: float = 0.0
    status: str = ""
    error: InputError | None = None
    outdated: bool = False  # a model file was found to have changed since


class Runs(QObject):
    changed = Signal()

    def __init__(self, document: Document, live: bool) -> None:
        super().__init__(document)
        self.document = document
        self._live, self._held = live, False
        self._runs: dict[str, Run] = {}
        self._completed: dict[str, Run] = {}  # each model's last, until another replaces it
        self._saved: dict[str, Run] = {}  # as the project file has them
        self._queue: list[str] = []
        self._active = ""
        self._background = Background(self)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._follow_edit)
        document.changed.connect(self._soon.start)
        document.files_reread.connect(self._mark_outdated)
        self._soon.start()
        stored = document.opened.results if document.opened else {}
        self.note_saved(
            {n: Run(task, document.dataset) for n in stored if (task := document.task(n))}, stored
        )
        self._runs |= self._saved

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
        return {
            name: run.result
            for name, run in self._runs.items()
            if run.state == "done"
            and run.result
            and self.is_current(name)
            and not run.task.outdated(self.document.folder)
        }

    def worth_saving(self) -> dict[str, Run]:
        """A complete run of each model as it stands, even if it is being run again, or that was stopped."""
        return {name: run for name in self.document.study.models if (run := self._complete(name))}

    def note_saved(self, runs: Mapping[str, Run], stored: Mapping[str, Stored]) -> None:
        """The project file now holds these runs, as `stored`."""
        self._saved = {}
        for name, run in runs.items():
            summary, result = stored[name].summary, run.task.restore(stored[name], available_threads())
            status = f"Saved result · Wold {summary.get('version')} · seed {summary.get('seed')}"
            self._saved[name] = Run(run.task, run.dataset, "done", result, True, 1.0, status)

    def in_file(self) -> dict[str, str]:
        """The models whose current result the project file holds, each with its name there."""
        return {
            name: saved
            for name in self.document.study.models
            for saved, run in self._saved.items()
            if self._answers(run, name)
        }

    def is_current(self, name: str) -> bool:
        """Whether the model's latest run was of the model and data as they now stand."""
        run = self._runs.get(name)
        return run is not None and not run.outdated and self._is_of(run, name)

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

    def _is_of(self, run: Run, name: str) -> bool:
        document, task = self.document, run.task
        same_model = task.seed == document.study.seed and task.model == document.study.models.get(name)
        return same_model and document.checks.has_same_data(document.state, task, run.dataset)

    def _answers(self, run: Run, name: str) -> bool:
        return run.state == "done" and self._is_of(run, name) and not run.task.outdated(self.document.folder)

    def _complete(self, name: str) -> Run | None:
        known = (self._runs.get(name), *self._completed.values(), *self._saved.values())
        return next((run for run in known if run and self._answers(run, name)), None)

    def _follow_names(self) -> None:
        """A run outlives a change of its model's name, and an edit or removal that is undone."""
        models = self.document.study.models
        for old in [name for name in self._runs if name not in models]:
            run = self._runs.pop(old)
            if new := next(
                (name for name in models if name not in self._runs and self._is_of(run, name)), ""
            ):
                self._runs[new] = run
                self._active = new if self._active == old else self._active
                self._queue = [new if name == old else name for name in self._queue]
                if old in self._completed:
                    self._completed[new] = self._completed.pop(old)
            elif old == self._active:
                self._background.stop()
                self._active = ""
        if self._active and not self.is_current(self._active):
            self._interrupt()
        for name in models:
            if not self.is_current(name) and (earlier := self._complete(name)):
                self._runs[name] = replace(earlier, outdated=False)
        for name in [name for name in self._completed if name not in models][:-_REMOVED_KEPT]:
            del self._completed[name]

    def _mark_outdated(self) -> None:
        for name, run in self._runs.items():
            self._runs[name] = replace(run, outdated=run.task.outdated(self.document.folder))

    def _follow_edit(self) -> None:
        name = self.document.current
        self._follow_names()
        if not self.is_current(name) and not self._adopt(name) and self._live:
            self.run([name])
        self._start_next()

    def _adopt(self, name: str) -> bool:
        """Keep the draws when only what is computed from them has changed."""
        run, task = self._runs.get(name), self.document.task(name)
        if not (run and task and run.result and run.state == "done" and run.dataset is self.document.dataset):
            return False
        if result := task.adopt(run.result) if task.files == run.task.files else None:
            self._runs[name] = self._completed[name] = replace(run, task=task, result=result, outdated=False)
        return result is not None

    def _interrupt(self) -> None:
        self._background.stop()
        if self._active:
            run = self._runs[self._active]
            self._runs[self._active] = replace(
                run, state="stopped", status=f"Stopped · {run.status}".strip(" ·")
            )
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

    def _step(self, update: tuple[float, str, Result | None]) -> None:
        done, status, result = update
        run = self._runs[self._active]
        self._runs[self._active] = replace(
            run, done=done, status=status, result=result or run.result, fresh=run.fresh or result is not None
        )
        self.changed.emit()

    def _finish(self, update: tuple[str, Result]) -> None:
        run = self._runs[self._active]
        run = replace(run, state="done", done=1.0, status=update[0], result=update[1], fresh=True)
        self._completed[self._active] = run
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
            report((progress.done, progress.text + left, result() if result else None))
    assert result is not None
    return f"{progress.text} · {_duration(time.monotonic() - started)}", result()


def _duration(seconds: float) -> str:
    if seconds >= 100:
        return f"{seconds / 60:,.0f} min"
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"
