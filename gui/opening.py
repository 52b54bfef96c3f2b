"""Turn a file into a document."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from wold.core.data.source import Source
from wold.core.data.study_data import load_dataset, load_what_works
from wold.core.errors import InputError
from wold.core.settings import replace
from wold.core.study.files import parse_study, read_study_text
from wold.core.study.starter import starter_model, with_logs
from wold.core.study.study import Study
from wold.gui.data.choosing import pasted
from wold.gui.data.files import Files
from wold.gui.data.import_dialog import ImportDialog
from wold.gui.data.tab import DataTab
from wold.gui.document import Document, State
from wold.gui.jobs import Background
from wold.gui.workspace import Workspace

Opened = Callable[[Document, str], object]
"""Takes the document and the tab to show first."""


class Opener(Background):
    def __init__(self, window: QWidget, opened: Opened, failed: Callable[[InputError], object]) -> None:
        super().__init__(window)
        self._window, self._opened, self._failed = window, opened, failed

    def open(self, path: Path, *, example: bool = False) -> None:
        path = path.absolute()
        if path.suffix.lower() == ".toml":
            self.start(
                lambda *_: _read_study(path),
                lambda read: self._show(read[0], read[1], None if example else path),
                self._failed,
            )
        else:
            self.open_data(Source(file=path.name), path.parent)

    def open_data(self, source: Source, folder: Path) -> None:
        dialog = ImportDialog(self._window, source, folder)
        dialog.imported.connect(lambda chosen: self._start_study(chosen, folder))
        dialog.rejected.connect(
            lambda: self._failed(InputError(""))
        )  # nothing to say, and nothing is opening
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

    def _start_study(self, source: Source, folder: Path) -> None:
        self.start(
            lambda *_: _new_study(source, folder),
            lambda state: self._opened(Document(state), "Model"),
            self._failed,
        )

    def _show(self, state: State, text: str, path: Path | None) -> None:
        model = state.study.models.get(state.current)
        tab = "Restrictions" if getattr(model, "restrictions", ()) else "Model"
        if state.dataset.problems or model is None:
            tab = DataTab.title
        self._opened(Document(state, path, text), tab)


def _read_study(path: Path) -> tuple[State, str]:
    """A study opens even if its data do not, so that it can be pointed at them again."""
    text = read_study_text(path)
    study = parse_study(text)
    return State(study, load_what_works(study, path.parent), path.parent, next(iter(study.models), "")), text


def _new_study(source: Source, folder: Path) -> State:
    study = Study(data=source)
    columns = load_dataset(study, folder)
    study = with_logs(replace(study, models={"baseline": starter_model(columns)}), "baseline", columns)
    return State(study, load_dataset(study, folder), folder, "baseline")
