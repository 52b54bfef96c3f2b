"""One estimation of a model, and the complete ones that are kept in case they are wanted again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError
from wold.core.numerics.parallel import available_threads
from wold.core.study.result import Result, Stored
from wold.core.study.running import Task
from wold.gui.document import Document

_REMOVED_KEPT = 2  # results of removed models, in case that is undone


@dataclass(frozen=True, eq=False)
class Run:
    """Until it has a result of its own, `result` is an earlier one and `fresh` is false."""

    task: Task
    dataset: Catalogue
    state: str = "running"  # then "done", "stopped" or "failed"
    result: Result | None = None
    fresh: bool = False
    done: float = 0.0
    status: str = ""
    left: str = ""  # how much longer it will run, in words
    error: InputError | None = None
    outdated: bool = False  # a model file was found to have changed since

    def stopped(self) -> Run:
        return replace(self, state="stopped", status=f"Stopped · {self.status}".strip(" ·"))

    def is_of(self, document: Document, name: str) -> bool:
        """Whether its settings, seed and data are those that the model has now."""
        task, study = self.task, document.study
        same_model = task.seed == study.seed and task.model == study.models.get(name)
        return same_model and document.checks.has_same_data(document.state, task, self.dataset)

    def answers(self, document: Document, name: str) -> bool:
        """Whether it is the model's complete result. Reads the model's files to make sure."""
        return self.state == "done" and self.is_of(document, name) and not self.task.outdated(document.folder)


class KeptRuns:
    """Each model's last complete run, and those in the project file. They are found by content, not by name."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._last: dict[str, Run] = {}
        self._saved: dict[str, Run] = {}  # by their names in the file
        stored = document.opened.results if document.opened else {}
        self.note_saved(
            {name: Run(task, document.dataset) for name in stored if (task := document.task(name))}, stored
        )

    def find(self, name: str) -> Run | None:
        known = (*self._last.values(), *self._saved.values())
        return next((run for run in known if run.answers(self._document, name)), None)

    def keep(self, name: str, run: Run) -> None:
        self._last[name] = run

    def rename(self, old: str, new: str) -> None:
        if old in self._last:
            self._last[new] = self._last.pop(old)

    def forget_removed(self) -> None:
        for name in [name for name in self._last if name not in self._document.study.models][:-_REMOVED_KEPT]:
            del self._last[name]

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
            for name in self._document.study.models
            for saved, run in self._saved.items()
            if run.answers(self._document, name)
        }
