"""Turn a file into a document."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from wold.core.data.source import Source
from wold.core.data.study_data import load_dataset, load_what_works
from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace
from wold.core.study.files import fingerprint
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.project import Opened, is_project, open_study
from wold.core.study.starter import starter_model, with_logs
from wold.core.study.study import Study
from wold.gui.autosave import read_abandoned
from wold.gui.builder.equations.files import model_file_state
from wold.gui.checks import Checks
from wold.gui.data.choosing import pasted
from wold.gui.data.files import Files
from wold.gui.data.import_dialog import ImportDialog
from wold.gui.data.tab import DataTab
from wold.gui.document import Document, File, State
from wold.gui.jobs import Background, Report
from wold.gui.recovery import Abandoned
from wold.gui.workspace import Workspace

Show = Callable[[Document, str], object]
"""Takes the document and the tab to show first."""


class Opener(Background):
    def __init__(self, window: QWidget, opened: Show, failed: Callable[[InputError | str], object]) -> None:
        super().__init__(window)
        self._window, self._opened, self._failed = window, opened, failed

    def open(self, path: Path, *, example: bool = False) -> None:
        path = path.absolute()
        if path.suffix.lower() == ".toml" or is_project(path):
            self._load(lambda: _read(path, None if example else path))
        elif path.suffix.lower() in (".mod", ".dyn"):
            self._start_study(lambda: model_file_state(path))
        else:
            self.open_data(Source(file=path.name), path.parent)

    def open_data(self, source: Source, folder: Path) -> None:
        dialog = ImportDialog(self._window, source, folder)
        dialog.imported.connect(lambda chosen: self._start_study(lambda: _new_study(chosen, folder)))
        dialog.rejected.connect(lambda: self._failed(""))  # only clears "Opening…"
        dialog.open()

    def paste(self, workspace: Workspace | None) -> None:
        """The clipboard's cells join the open study, or else start one."""
        try:
            if workspace:
                self.files(workspace).add_pasted()
            else:
                self.open_data(pasted(), Path.home())
        except InputError as error:
            self._failed(error)

    @staticmethod
    def files(workspace: Workspace) -> Files:
        tab = workspace.show_tab(DataTab.title)
        assert isinstance(tab, DataTab)
        return tab.files

    def _start_study(self, make: Callable[[], State]) -> None:
        def show(made: tuple[State, Checks]) -> None:
            self._opened(Document(made[0], checks=made[1]), "Model")

        self.start(lambda *_: (state := make(), Checks.of_all(state)), show, self._failed)

    def recover(self, work: Abandoned) -> None:
        self._load(lambda: read_abandoned(work), work.record)

    def _load(self, read: Callable[[], tuple[Opened, File]], recovered_from: Path | None = None) -> None:
        def load(workers: Workers, report: Report) -> tuple[State, File, Opened, Checks]:
            """A study opens even if its data do not, so that it can be pointed at them again."""
            opened, file = read()
            study, folder = opened.study, opened.folder
            state = State(study, load_what_works(study, folder), folder, next(iter(study.models), ""))
            file = file if recovered_from else dataclasses.replace(file, state=state)
            return state, file, opened, Checks.of_all(state)

        def show(loaded: tuple[State, File, Opened, Checks]) -> None:
            document = Document(*loaded)
            document.recovered_from = recovered_from
            self._opened(document, _first_tab(document))

        self.start(load, show, self._failed)


def _first_tab(document: Document) -> str:
    model = document.model
    if document.opened and document.opened.results:
        return "Results"
    if document.dataset.problems or model is None:
        return DataTab.title
    if isinstance(model, VarModel) and model.forecast.scenarios:
        return "Scenarios"
    return "Restrictions" if isinstance(model, VarModel) and model.restrictions else "Model"


def _read(source: Path, saved_as: Path | None) -> tuple[Opened, File]:
    mark = fingerprint(source)  # first, so that a change made while reading counts as a later one
    opened = open_study(source)
    return opened, File(saved_as, opened.text, mark)


def _new_study(source: Source, folder: Path) -> State:
    study = Study(data=source)
    columns = load_dataset(study, folder)
    study = with_logs(replace(study, models={"baseline": starter_model(columns)}), "baseline", columns)
    return State(study, load_dataset(study, folder), folder, "baseline")
