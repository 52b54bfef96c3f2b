"""What the workspace asks of each of its tabs."""

from PySide6.QtWidgets import QWidget

from wold.core.errors import InputError
from wold.core.study.study import Model
from wold.gui.runs import Runs


class Tab(QWidget):
    title = ""

    def __init__(self, runs: Runs) -> None:
        super().__init__()
        self.runs, self.document = runs, runs.document

    @staticmethod
    def applies_to(model: Model | None) -> bool:
        return model is not None

    def refresh(self) -> None:
        """Show the document as it now stands. Called after every change, while this tab is the one in front."""
        raise NotImplementedError

    def show_error(self, error: InputError | None) -> bool:
        """Put what is wrong with the current model beside its field; false if that is not in this tab."""
        return False
