"""The first page: open data, or start from a working example."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from wold.core.study.examples import TOPICS, Example, examples
from wold.gui.recovery import Abandoned
from wold.gui.widgets import button, clear, column, label, panel, row, scrolling

_COLUMNS = 3


class Gallery(QWidget):
    example_chosen = Signal(str)
    recovery_chosen = Signal(object)

    def __init__(self, open_data: Callable[[], object], open_study: Callable[[], object]) -> None:
        super().__init__()
        name, self._offers = label("Wold"), column()
        self.recover_buttons: list[QPushButton] = []
        font = name.font()
        font.setPointSizeF(2.4 * font.pointSizeF())
        name.setFont(font)
        self.open_data, self.open_study = button("Open data…", open_data), button("Open study…", open_study)
        self.open_data.setProperty("role", "primary")
        self.open_study.setStyleSheet("padding: 8px 18px")
        self.cards: dict[str, QPushButton] = {}
        topics, known = column(), examples()
        for topic in TOPICS:
            grid, cards = (
                QGridLayout(),
                {key: self._card(key, e) for key, e in known.items() if e.topic == topic},
            )
            grid.setSpacing(12)
            for at, card in enumerate(cards.values()):
                grid.addWidget(card, *divmod(at, _COLUMNS))
            for at in range(_COLUMNS):
                grid.setColumnStretch(at, 1)
            self.cards |= cards
            topics.addLayout(column(label(topic, "heading"), grid))
        content = column(
            name,
            label("Open a spreadsheet, drop one on this window, or start from an example.", "muted"),
            row(self.open_data, self.open_study, None),
            self._offers,
            topics,
            None,
            margin=28,
        )
        content.setSpacing(10)
        self.setLayout(row(scrolling(panel(content))))

    def offer(self, abandoned: list[Abandoned]) -> None:
        def discard(work: Abandoned) -> None:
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
        card = QPushButton()
        card.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        card.setProperty("role", "card")
        card.setAccessibleName(example.title)
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        card.setLayout(
            column(
                label(example.title, "heading", wrap=True),
                label(example.description, "muted", wrap=True),
                None,
                margin=12,
            )
        )
        card.clicked.connect(lambda: self.example_chosen.emit(key))
        return card
