"""A model's file. Edits stay in the study, and reach a file only when the user saves to one."""

import re
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QSizePolicy, QWidget

from wold.core.data.study_data import load_what_works
from wold.core.equations.reading.files import read_text
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError
from wold.core.settings import replace
from wold.core.study.files import write_atomically
from wold.core.study.kinds.equations import Equations
from wold.core.study.study import Study
from wold.gui.document import Document, State
from wold.gui.widgets import button, label, row

_KINDS = "Model files (*.mod *.dyn);;All files (*)"
SAMPLE = """\
// Bare equations are enough: Wold proposes what each name is.
y = y(+1) - (r - pi(+1))/sigma + demand
pi = beta*pi(+1) + kappa*y
r = rho*r(-1) + (1 - rho)*phi*pi + e_policy
demand = 0.8*demand(-1) + e_demand

sigma = 2; beta = 0.99; kappa = 0.15; rho = 0.7; phi = 1.5
"""


def model_file_state(path: Path) -> State:
    """A new study of one model file, with no data."""
    read_text(path)
    name = re.sub(r"[^\w-]+", "-", path.stem).strip("-")[:40] or "model"
    study = Study(models={name: Equations(file=path.name)})
    return State(study, load_what_works(study, path.parent), path.parent, name)


class FileBar(QWidget):
    edited = Signal(object, str)
    failed = Signal(str)

    def __init__(self, document: Document, sample: str) -> None:
        super().__init__()
        self._document, self._model, self._sample = document, ModelSettings(), sample
        self.caption = label(role="muted")
        self.caption.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.sample = button("Example", self._use_sample, "Start from a small model.")
        self.revert = button("Revert", self._revert, "Drop the edits, and read the file again.")
        self.open = button("Open…", self._open, "Use a model file in Dynare's language.")
        self.save = button("Save as…", self._save, "Write this text to a model file.")
        self.setLayout(row((self.caption, 1), self.sample, self.revert, self.open, self.save))

    def show_model(self, model: ModelSettings) -> None:
        self._model, name = model, Path(model.file).name
        if not model.file:
            self.caption.setText("The text is kept in the study.")
        else:
            self.caption.setText(
                f"{name}, edited in the study; the file is untouched." if model.text else name
            )
        self.sample.setVisible(not model.file and not model.text.strip())
        self.revert.setVisible(bool(model.file and model.text))

    def _use_sample(self) -> None:
        self.edited.emit(replace(self._model, text=self._sample), "Start from an example")

    def _revert(self) -> None:
        self.edited.emit(replace(self._model, text=""), "Revert to the model file")

    def _open(self) -> None:
        chosen, _ = QFileDialog.getOpenFileName(self, "Open a model file", str(self._document.near()), _KINDS)
        if chosen:
            self.edited.emit(type(self._model)(file=self._relative(Path(chosen))), "Open a model file")

    def _save(self) -> None:
        folder = self._document.folder
        start = self._document.near(self._model.file or "model.mod")
        chosen, _ = QFileDialog.getSaveFileName(self, "Save the model's text", str(start), _KINDS)
        if not chosen:
            return
        try:
            write_atomically(Path(chosen), self._model.source(folder))
        except InputError as error:
            self.failed.emit(error.message)
        else:
            self.edited.emit(
                replace(self._model, file=self._relative(Path(chosen)), text=""), "Save the model file"
            )
            self._document.reread_model_files()

    def _relative(self, path: Path) -> str:
        folder = self._document.folder
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
