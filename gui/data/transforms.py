"""One-click transformations. Each writes an ordinary formula."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QLineEdit, QMenu, QToolButton, QWidget, QWidgetAction

from wold.core.data.conversion import METHODS
from wold.core.data.edits import Recipe, cycle_recipe
from wold.core.data.periods import Frequency
from wold.core.data.series import Series
from wold.gui.data.usage import conversion
from wold.gui.widgets import Flow, column, label, panel, tooltip

Maker = Callable[[Series], Recipe]

_PLAIN = {
    "100·log": (Recipe("log_{x}", "100*log({x})"), "Changes in it are then in per cent"),
    "Difference": (Recipe("d_{x}", "diff({x})"), "The change on the previous period"),
    "Growth": (Recipe("{x}_growth", "growth({x})"), "Per cent change on the previous period"),
    "Annualised": (Recipe("{x}_ann", "annualised({x})"), "Growth compounded to a yearly rate"),
    "Year on year": (Recipe("{x}_yoy", "yoy({x})"), "Per cent change on a year earlier"),
}
_CYCLES = {"HP cycle": "hp_cycle", "Hamilton cycle": "hamilton_cycle"}


class _Bar(Flow):
    _GAP = QSize(4, 4)


class Transforms(QWidget):
    def __init__(self, apply: Callable[[Maker], object]) -> None:
        super().__init__()
        self._apply = apply
        self._flow = _Bar()
        self.buttons: dict[str, QToolButton] = {}
        self.dates: dict[str, QLineEdit] = {}
        for text, (recipe, tip) in _PLAIN.items():
            self._add(text, tip).clicked.connect(lambda _=False, recipe=recipe: self._use(recipe))
        for text, function in _CYCLES.items():
            cycle = self._add(text, "The gap from the trend; in per cent for a level that grows")
            cycle.clicked.connect(lambda _=False, function=function: apply(partial(cycle_recipe, function)))
        self._ask("Index", "Equal to 100 in (a year, date or range)", "{x}_index", "index({x}, DATES)")
        self._ask(
            "Dummy", "Equal to 1 in (dates or ranges, as 2020Q2..2020Q4)", "dummy_DATES", "dummy(DATES)"
        )
        self.conversions = self._menu("Convert", "To a lower frequency; an incomplete period gets no value")
        self.setLayout(self._flow)

    def show_series(self, series: Series | None) -> None:
        self.setEnabled(series is not None)
        self.conversions.clear()
        per_year = series.frequency.per_year if series else 0
        for frequency in (Frequency.WEEKLY, Frequency.MONTHLY, Frequency.QUARTERLY, Frequency.ANNUAL):
            if frequency.per_year < per_year:
                self.conversions.addSeparator()
                for method in METHODS[:3]:
                    text = f"{frequency.value.capitalize()} {'last value' if method == 'last' else method}"
                    self.conversions.addAction(text, partial(self._use, conversion(frequency, method)))
        self.buttons["Convert"].setEnabled(per_year > 1)
        if series and (span := series.span):
            self.dates["Index"].setText(str(span[0]))
            self.dates["Dummy"].setText(str(span[1]))

    def _use(self, recipe: Recipe) -> None:
        self._apply(lambda series: recipe)

    def _add(self, text: str, tip: str) -> QToolButton:
        self.buttons[text] = QToolButton()
        self.buttons[text].setText(text)
        self.buttons[text].setToolTip(tooltip(tip))
        self._flow.addWidget(self.buttons[text])
        return self.buttons[text]

    def _menu(self, text: str, tip: str) -> QMenu:
        owner = self._add(text, tip)
        menu = QMenu(owner)
        owner.setMenu(menu)
        owner.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return menu

    def _ask(self, text: str, prompt: str, name: str, formula: str) -> None:
        menu, field = self._menu(text, prompt), QLineEdit()
        field.setAccessibleName(prompt)
        self.dates[text] = field
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(panel(column(label(prompt), field, margin=8)))
        menu.addAction(holder)

        def opened() -> None:
            field.selectAll()
            field.setFocus()

        def entered() -> None:
            menu.close()
            dates = field.text().strip()
            self._use(Recipe(name.replace("DATES", dates[:24]), formula.replace("DATES", dates)))

        menu.aboutToShow.connect(opened)
        field.returnPressed.connect(entered)
