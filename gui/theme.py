"""Light and dark colours. The series colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from wold.core.study.examples import RESOURCES
from wold.gui.widgets import scaled


@dataclass(frozen=True)
class Theme:
    window: str
    paper: str
    stripe: str  # every other row of a table
    button: str
    grid: str
    rule: str
    ink: str
    muted: str
    accent: str
    fill: str  # the accent, behind white text
    tint: str  # and behind ordinary text
    error: str
    caution: str
    series: tuple[str, ...]

    def colour(self, ink: str | int, opacity: float = 1.0) -> QColor:
        """A colour by its name here, or by the number of a series."""
        if isinstance(ink, str):
            colour = QColor(getattr(self, ink))
        else:
            lap, position = divmod(ink, len(self.series))
            colour = QColor(self.series[position]).darker((100, 150, 70)[lap % 3])
        colour.setAlphaF(opacity)
        return colour


LIGHT = Theme(
    window="#f3f4f6", paper="#ffffff", stripe="#f7f8fa", button="#ffffff", grid="#e9ebef", rule="#c9ced6",
    ink="#1c2128", muted="#5f6872", accent="#0072b2", fill="#0072b2", tint="#d9e8f3",
    error="#b42318", caution="#8a5a00",
    series=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f6bb3", "#b8ad1e"),
)  # fmt: skip
DARK = Theme(
    window="#24282e", paper="#1a1d22", stripe="#1f2329", button="#2f343c", grid="#2d323a", rule="#454c55",
    ink="#e6e9ed", muted="#9aa3ad", accent="#56b4e9", fill="#1f6fa5", tint="#2b4256",
    error="#ff8b7e", caution="#e8b84c",
    series=("#56b4e9", "#f08b3c", "#2fc49a", "#e097c0", "#f0c24b", "#3565c4", "#a996e0", "#e8df62"),
)  # fmt: skip
_current = LIGHT
_on_paper = ContextVar("on_paper", default=False)


def theme() -> Theme:
    return LIGHT if _on_paper.get() else _current


@contextmanager
def on_paper() -> Iterator[None]:
    """Light colours for what this thread paints, whatever the window's theme."""
    token = _on_paper.set(True)
    try:
        yield
    finally:
        _on_paper.reset(token)


def apply_theme(window: QWidget, choice: str) -> None:
    """`choice` is "light", "dark" or "system"."""
    global _current
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = t = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    role, palette = QPalette.ColorRole, QPalette(QColor(t.window), QColor(t.window))
    for colour, roles in (
        (t.paper, (role.Base, role.ToolTipBase)),
        (t.stripe, (role.AlternateBase,)),
        (t.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (t.muted, (role.PlaceholderText,)),
        (t.accent, (role.Link, role.Accent)),
        (t.fill, (role.Highlight,)),
        ("#ffffff", (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, t.colour("muted", 0.6))
    QApplication.setPalette(palette)
    sheet = Template((RESOURCES / "window.qss").read_text(encoding="utf-8"))
    # On the window, as Qt takes seconds to change the application's sheet.
    window.setStyleSheet(sheet.substitute(vars(t), icons=(RESOURCES / "icons").as_posix(), box=scaled(12)))
