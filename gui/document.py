"""The study being edited, with its data and its undo history."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from wold.core.data.study_data import Catalogue, Readings, StudyData, load_what_works
from wold.core.errors import InputError
from wold.core.settings import fields, replace
from wold.core.study.files import check_file_names
from wold.core.study.project import Opened, is_project
from wold.core.study.running import Task
from wold.core.study.study import Model, Study
from wold.gui.checks import Checks
from wold.gui.jobs import Background

_MERGE_SECONDS = 1.5


@dataclass(frozen=True, eq=False)
class State:
    study: Study
    dataset: Catalogue
    folder: Path  # what the study's paths are relative to
    current: str = ""  # the model being edited


@dataclass(frozen=True, eq=False)
class File:
    """Where the document was last read or saved, and what was there."""

    path: Path | None = None
    text: str = ""  # the study, for its comments and layout
    fingerprint: str | None = None
    state: State | None = None
    # After recovery, what the file calls the results in hand.
    names: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _DataEdit:
    before: Study
    after: Study
    label: str
    failed: Callable[[InputError], object]
    done: Callable[[], object] | None
    held: Readings | None  # what is not to be read again, if not the readings in hand


class Document(QObject):
    """A mistaken edit of a sound model never reaches the study.

    It is held as a draft, which the editors go on showing and editing, and joins the study once it is sound.
    """

    changed = Signal()
    files_reread = Signal()

    def __init__(
        self,
        state: State,
        file: File | None = None,
        opened: Opened | None = None,
        checks: Checks | None = None,
    ) -> None:
        super().__init__()
        self.state, self.file = state, file or File()
        self.opened = opened  # a project's results, and the life of its folder
        self.recovered_from: Path | None = None
        self.history = QUndoStack(self)
        self._drafts: dict[str, Model] = {}
        self.checks = checks or Checks()
        self._loader = Background(self)
        self._data_edits: list[_DataEdit] = []  # waiting for the one that is being read

    @property
    def study(self) -> Study:
        return self.state.study

    @property
    def dataset(self) -> Catalogue:
        return self.state.dataset

    @property
    def folder(self) -> Path:
        return self.state.folder

    def near(self, file: str = "") -> Path:
        """Where a file dialog about one of the study's files should start; never in a project's temporary folder."""
        path = self.folder / file
        if self.opened and self.opened.unpacked and path.is_relative_to(self.opened.folder):
            return (self.file.path.parent if self.file.path else Path.home()) / Path(file).name
        return path

    @property
    def current(self) -> str:
        return self.state.current

    @property
    def model(self) -> Model | None:
        """The current model as its editors show it, draft included."""
        return self._drafts.get(self.current) or self.study.models.get(self.current)

    @property
    def error(self) -> InputError | None:
        """What is wrong with `model`."""
        checked = self.model and self.check(self.model)
        return checked if isinstance(checked, InputError) else None

    @property
    def has_draft(self) -> bool:
        return self.current in self._drafts

    @property
    def modified(self) -> bool:
        saved, path = self.file.state, self.file.path
        if saved is None or self._drafts or self.study != saved.study:
            return True
        return path is not None and is_project(path) and self.dataset is not saved.dataset

    @property
    def with_drafts(self) -> Study:
        return self._with_models(self._drafts)

    @property
    def name(self) -> str:
        return self.file.path.name if self.file.path else self.study.title or "Untitled study"

    @property
    def loading(self) -> bool:
        return self._loader.busy

    @property
    def choices(self) -> Mapping[str, Sequence[str]]:
        """The names that the current model's settings may pick from."""
        task = self.task(self.current)
        return {"series": list(self.dataset), **(task.plan.choices if task else {})}

    def task(self, name: str) -> Task | None:
        """The study's model of that name, ready to run, if it is sound."""
        checked = self.check(self.study.models[name]) if name in self.study.models else None
        return checked if isinstance(checked, Task) else None

    def check(self, model: Model) -> Task | InputError:
        return self.checks.outcome(self.state, model)

    def remember(self, model: Model, outcome: Task | InputError) -> None:
        """Record what `prepare` gave, for an editor that has already run it off the window's thread."""
        self.checks.remember(self.state, model, outcome)

    def reread_model_files(self) -> None:
        """Forget what was made of model files that have since been edited in another program."""
        self.checks.forget_outdated(self.state)
        self.files_reread.emit()
        self.changed.emit()

    def select(self, name: str) -> None:
        if name != self.current:
            self.restore(self._state(self.study, name))

    def edit_model(self, model: Model, label: str, *, merge: bool = False, keep: bool = False) -> None:
        """Change the current model. With `merge`, a quick run of edits with one label is one step to undo.

        With `keep`, even an unsound model joins the study, so that long text with a mistake can be saved.
        """
        if not keep and isinstance(self.check(model), InputError) and self.task(self.current):
            self._drafts[self.current] = model
            self.changed.emit()
            return
        self._drafts.pop(self.current, None)
        self._push(self._state(self._with_models({self.current: model})), label, merge)

    def edit_study(self, study: Study, label: str) -> None:
        """Change anything but the data."""
        self._push(self._state(study), label)

    def edit_data(
        self,
        study: Study,
        label: str,
        failed: Callable[[InputError], object],
        done: Callable[[], object] | None = None,
        held: Readings | None = None,
    ) -> None:
        """Read the study's files and formulas in the background; make it one step to undo, unless it adds a fault."""
        self._data_edits.append(_DataEdit(self.study, study, label, failed, done, held))
        if not self.loading:
            self._load_next()

    def add_model(self, model: Model, stem: str) -> None:
        taken = {name.casefold() for name in self.study.models}
        names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
        name = next(name for name in names if name.casefold() not in taken)
        self._push(self._state(self._with_models({name: model}), name), f"Add {name}")

    def rename_model(self, old: str, new: str) -> None:
        check_file_names([new if name == old else name for name in self.study.models])
        models = {new if name == old else name: model for name, model in self.study.models.items()}
        if old in self._drafts:
            self._drafts[new] = self._drafts.pop(old)
        self._push(self._state(replace(self.study, models=models), new), f"Rename {old}")

    def remove_model(self, name: str) -> None:
        models = {other: model for other, model in self.study.models.items() if other != name}
        self._drafts.pop(name, None)
        self._push(self._state(replace(self.study, models=models), next(iter(models), "")), f"Remove {name}")

    def undo(self) -> None:
        if self._drafts.pop(self.current, None):
            self.changed.emit()
        else:
            self.history.undo()

    def redo(self) -> None:
        self._drafts.pop(self.current, None)
        self.history.redo()

    def restore(self, state: State) -> None:
        self.state = state
        self._drafts = {name: model for name, model in self._drafts.items() if name in state.study.models}
        if self.has_draft and self.error is None:  # new data have made the draft sound
            models = {self.current: self._drafts.pop(self.current)}
            self.state = self._state(self._with_models(models))
        self.changed.emit()

    def _load_next(self) -> None:
        if not self._data_edits:
            return
        edit, folder = self._data_edits.pop(0), self.folder
        study = _rebased(edit.before, edit.after, self.study)
        held = self.dataset.readings if edit.held is None else edit.held

        def finish(outcome: Catalogue | InputError) -> None:
            fault = outcome if isinstance(outcome, InputError) else outcome.new_problem(self.dataset)
            if fault is not None:
                edit.failed(fault)
            elif isinstance(outcome, Catalogue):
                self._take_data(edit, study, outcome)
            if not self.loading:
                self._load_next()

        self._loader.start(lambda workers, report: load_what_works(study, folder, held=held), finish, finish)

    def _take_data(self, edit: _DataEdit, read: Study, dataset: Catalogue) -> None:
        for name, model in edit.after.models.items():
            if model != edit.before.models.get(name):
                self._drafts.pop(name, None)
        models = _rebased(edit.before.models, edit.after.models, self.study.models)  # which may have moved on
        study = replace(self.study, models=models, **{key: getattr(read, key) for key in fields(StudyData)})
        current = self.current if self.current in models else next(iter(models), "")
        self._push(State(study, dataset, self.folder, current), edit.label)
        if edit.done:
            edit.done()

    def _with_models(self, models: Mapping[str, Model]) -> Study:
        return replace(self.study, models={**self.study.models, **models})

    def _state(self, study: Study, current: str | None = None) -> State:
        chosen = self.current if current is None else current
        return State(study, self.dataset, self.folder, chosen)

    def _push(self, state: State, label: str, merge: bool = False) -> None:
        if state.study == self.study and state.dataset is self.dataset:
            self.changed.emit()
        else:
            self.history.push(_Edit(self, state, label, merge))


def _rebased(before: Any, after: Any, now: Any) -> Any:
    """The change from `before` to `after`, made to what there is `now`; where both changed a thing, `after` wins."""
    if before == now:
        return after
    if before == after:
        return now
    if isinstance(after, Study):
        keys = fields(Study)
        return Study(
            **{key: _rebased(*(getattr(each, key) for each in (before, after, now))) for key in keys}
        )
    if isinstance(after, dict):
        kept = {key: value for key, value in now.items() if key in after or key not in before}
        return kept | {key: value for key, value in after.items() if before.get(key) != value}
    return after


class _Edit(QUndoCommand):
    def __init__(self, document: Document, after: State, label: str, merge: bool) -> None:
        super().__init__(label)
        self.document, self.before, self.after = document, document.state, after
        self.merge, self.made = merge, time.monotonic()

    def undo(self) -> None:
        self.document.restore(self.before)

    def redo(self) -> None:
        self.document.restore(self.after)

    def id(self) -> int:
        return 1 if self.merge else -1

    def mergeWith(self, later: QUndoCommand) -> bool:
        assert isinstance(later, _Edit)
        if (
            later.text() != self.text()
            or later.before is not self.after
            or later.made - self.made > _MERGE_SECONDS
        ):
            return False
        self.after, self.made = later.after, later.made
        return True
