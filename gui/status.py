"""What the window says of itself: the status bar at its foot, and the banner at its head."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QWidget

from wold.gui.widgets import Message, button, label, row, scaled
lazy from wold.gui.kept_runs import Run

_NEWS_MS = 8000


class Status(QWidget):
    """Draws, pass rate and effective sample size, with a bar for as long as a model is running."""

    def __init__(self) -> None:
        super().__init__()
        self._text, self.notice = label(role="muted"), Message("caution")
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedSize(scaled(160), 6)
        self.notice.setWordWrap(False)
        self._text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setLayout(row((self._text, 1), self.notice, self.progress))
        self.setContentsMargins(8, 0, 8, 0)
        self._news = self._about_run = ""
        self._ageing = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._ageing.timeout.connect(lambda: self.announce(""))

    def text(self) -> str:
        return self._text.text()

    def say(self, text: str) -> None:
        self._text.setText(text)
        self._text.repaint()

    def announce(self, news: str) -> None:
        """Unlike what is said, news stays for a while, ahead of the run's figures."""
        self._news = news
        if news:
            self._ageing.start()
        self._show()

    def show_run(self, run: Run | None, name: str = "", stale: bool = False) -> None:
        """`name` is that of its model, if that is not the one in front."""
        self.progress.setVisible(run is not None and run.state == "running")
        self.progress.setValue(int(1000 * run.done) if run else 0)
        status = run.status if run else ""
        if run and run.state == "running":
            status = status + run.left or "Estimating…"
        elif stale and status:
            status = f"Stale · {status}"
        self._about_run = f"{name}: {status}" if name else status
        self._show()

    def _show(self) -> None:
        self._text.setText(" · ".join(filter(None, [self._news, self._about_run])))


class Banner(QFrame):
    """A problem that belongs to no field, until it is dismissed or something else happens."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self._message, self.dismiss = Message(), button("Dismiss", lambda: self.say(""), role="link")
        self.setLayout(row((self._message, 1), self.dismiss, margin=8))
        self.hide()

    def text(self) -> str:
        return self._message.text()

    def say(self, text: str) -> None:
        self._message.say(text)
        self.setVisible(bool(text))
