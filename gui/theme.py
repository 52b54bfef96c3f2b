"""Light and dark colours. The series colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    window: str
    paper: str
    ink: str
    muted: str
    rule: str
    grid: str
    accent: str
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
    *("#f3f4f6", "#ffffff", "#1c2128", "#636c76", "#c9ced6", "#eceef1", "#0072b2", "#b42318", "#8a5a00"),
    series=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f6bb3", "#b8ad1e"),
)
DARK = Theme(
    *("#24282e", "#1a1d22", "#e6e9ed", "#9aa3ad", "#454c55", "#2a2f36", "#3d9bd4", "#ff8b7e", "#e8b84c"),
    series=("#56b4e9", "#f08b3c", "#2fc49a", "#e097c0", "#f0c24b", "#4d8fd1", "#a996e0", "#e8df62"),
)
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


def apply_theme(application: QApplication, choice: str) -> None:
    """`choice` is "light", "dark" or "system"."""
    global _current
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    _current = t = DARK if choice == "dark" or (choice == "system" and system_is_dark) else LIGHT
    role, palette = QPalette.ColorRole, QPalette(QColor(t.window), QColor(t.window))
    for colour, roles in {
        t.paper: (role.Base, role.ToolTipBase),
        t.window: (role.AlternateBase,),
        t.ink: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        t.muted: (role.PlaceholderText,),
        t.accent: (role.Highlight, role.Link, role.Accent),
        "#ffffff": (role.HighlightedText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, t.colour("muted", 0.6))
    application.setPalette(palette)
    # Fusion outlines a tick box in a shade of the window's colour, which vanishes on a dark one.
    empty_box = f"border: 1px solid {t.muted}; background: {t.paper}; width: 12px; height: 12px;"
    boxes = f"QCheckBox::indicator:unchecked, QAbstractItemView::indicator:unchecked {{ {empty_box} }}"
    application.setStyleSheet(f"""
        {boxes if t is DARK else ""}
        QLabel[role="muted"] {{ color: {t.muted}; }}
        QLabel[role="error"] {{ color: {t.error}; }}
        QLabel[role="caution"] {{ color: {t.caution}; }}
        QLabel[role="heading"] {{ font-weight: 600; padding-top: 6px; }}
        QLabel[role="readout"] {{ background: {t.paper}; border: 1px solid {t.rule}; padding: 4px 6px; }}
        QTableView[role="result"]::item {{ padding: 0 7px; }}
        QTableView[role="result"] QHeaderView::section {{ padding: 3px 8px; }}
        QFrame[role="cursor"] {{ background: {t.muted}; }}
        QToolButton[role="fold"] {{ border: none; color: {t.accent}; padding: 3px 0; }}
        QPushButton[role="card"] {{ background: {t.paper}; border: 1px solid {t.rule}; border-radius: 6px; }}
        QPushButton[role="card"]:hover, QPushButton[role="card"]:focus {{ border-color: {t.accent}; }}
        QPushButton[role="primary"] {{
            background: {t.accent}; color: white; border: none; border-radius: 4px; padding: 8px 18px;
        }}
    """)
