"""The status bar: progress, draws, pass rate and effective sample size."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from wold.gui.widgets import Message, label, row

if TYPE_CHECKING:
    from wold.gui.runs import Run


class Status(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.progress, self._text, self.notice = (
            QProgressBar(maximum=1000, textVisible=False),
            label(),
            Message("caution"),
        )
        self.progress.setFixedSize(130, 10)
        self.notice.setWordWrap(False)
        self._text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(row(self.progress, (self._text, 1), self.notice, margin=3))

    def text(self) -> str:
        return self._text.text()

    def say(self, text: str) -> None:
        self._text.setText(text)
        self._text.repaint()

    def show_run(self, run: "Run | None") -> None:
        self.progress.setVisible(run is not None)
        self.progress.setValue(int(1000 * run.done) if run else 0)
        self._text.setText(run.status if run else "")
