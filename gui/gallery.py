"""The first page: open data, go back to recent work, or start from a working example."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QMessageBox, QPushButton, QSizePolicy, QWidget

from wold.core.study.examples import TOPICS, Example, examples
from wold.gui.recovery import Abandoned
from wold.gui.widgets import Flow, button, clear, column, label, menu_text, panel, row, scaled, scrolling

_COLUMNS = 3
_WIDEST = 1400


class Gallery(QWidget):
    example_chosen = Signal(str)
    recent_chosen = Signal(Path)
    recovery_chosen = Signal(object)

    def __init__(self, open_data: Callable[[], object], open_study: Callable[[], object]) -> None:
        super().__init__()
        name, self._offers, self._recent = label("Wold"), column(), Flow()
        font = name.font()
        font.setPointSizeF(2.4 * font.pointSizeF())
        name.setFont(font)
        self.open_data = button("Open data…", open_data, role="primary")
        self.open_study = button("Open study…", open_study, role="secondary")
        self.recover_buttons: list[QPushButton] = []
        self.recent_buttons: list[QPushButton] = []
        self.cards = {key: self._card(key, example) for key, example in examples().items()}
        content = column(
            name,
            label("Open a spreadsheet, drop one on this window, or start from an example.", "muted"),
            row(self.open_data, self.open_study, None),
            self._recent,
            self._offers,
            margin=28,
        )
        content.setSpacing(10)
        for topic, keys in TOPICS.items():
            grid = QGridLayout()
            grid.setSpacing(12)
            for at, key in enumerate(keys):
                grid.addWidget(self.cards[key], *divmod(at, _COLUMNS))
            for at in range(_COLUMNS):
                grid.setColumnStretch(at, 1)
            content.addLayout(column(label(topic, "heading"), grid))
        content.addStretch()
        page = panel(content)
        page.setMaximumWidth(scaled(_WIDEST))
        area = scrolling(page)
        area.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.setLayout(row(area))
        self.setFocusProxy(self.open_data)

    def list_recent(self, paths: Sequence[Path]) -> None:
        clear(self._recent)
        self.recent_buttons = [
            button(menu_text(path.name), partial(self.recent_chosen.emit, path), str(path), role="link")
            for path in paths
        ]
        for widget in [label("Recent", "muted"), *self.recent_buttons] if paths else []:
            self._recent.addWidget(widget)

    def offer(self, abandoned: list[Abandoned]) -> None:
        def discard(work: Abandoned) -> None:
            choice = QMessageBox.StandardButton
            question = "Discard this work? It cannot be brought back."
            if QMessageBox.question(self, "Wold", question, choice.Discard | choice.Cancel) == choice.Discard:
                work.discard()
                self.offer([other for other in abandoned if other is not work])

        clear(self._offers)
        self.recover_buttons = [
            button("Recover", partial(self.recovery_chosen.emit, work)) for work in abandoned
        ]
        for work, recover in zip(abandoned, self.recover_buttons, strict=True):
            text = f"Wold closed with unsaved work on {work.keys['name']}, from {work.when:%d %B, %H:%M}."
            self._offers.addLayout(
                row(label(text, "caution"), recover, button("Discard", partial(discard, work)), None)
            )

    def _card(self, key: str, example: Example) -> QPushButton:
        card = button("", partial(self.example_chosen.emit, key), role="card")
        card.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        card.setAccessibleName(example.title)
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        title, text = (
            label(example.title, "heading", wrap=True),
            label(example.description, "muted", wrap=True),
        )
        card.setLayout(column(title, text, None, margin=12))
        return card
