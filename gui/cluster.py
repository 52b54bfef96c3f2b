"""Name the Dask cluster that experiments and forecast evaluations run on."""

from PySide6.QtWidgets import QInputDialog, QWidget

from wold.gui.preferences import Preferences
lazy from wold.gui.jobs import Background

_PROMPT = (
    "The address of a Dask scheduler, such as tcp://server:8786. Leave it empty to use this computer.\n"
    "Until Wold is closed, experiments and forecast evaluations send their model and data there."
)


def ask_for_cluster(parent: QWidget, preferences: Preferences) -> QInputDialog:
    """The address is offered again at the next start, but never used unasked."""

    def use(text: str) -> None:
        Background.cluster = text.strip()
        preferences.setValue("cluster", Background.cluster)

    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Cluster")
    dialog.setLabelText(_PROMPT)
    dialog.setTextValue(Background.cluster or str(preferences.value("cluster", "")))
    dialog.textValueSelected.connect(use)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog
