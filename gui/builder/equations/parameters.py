"""The table of parameters: values with their sliders, bounds, and priors with their densities."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, get_args

from PySide6.QtCore import QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPen, QPolygonF, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSlider, QStyleOptionViewItem

from wold.core.equations.estimation.priors import prior_of
from wold.core.equations.model_file import Estimated, Family, ModelFile
from wold.core.equations.parameters import computed
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.settings import replace
from wold.gui.builder.equations.cells import Cells, Chooser, Index, Inked, number_text, typed_number
from wold.gui.theme import theme

NAME, VALUE, SLIDER, ESTIMATE, LOWER, UPPER, PRIOR, MEAN, SD, DENSITY = range(10)
_KEYS = {LOWER: "lower", UPPER: "upper", MEAN: "mean", SD: "sd"}
_STEPS = 200
_COLUMNS = (
    ("Name", 78, ""),
    ("Value", 56, "A value set here comes before the text's own. Clear it to go back."),
    ("", 0, ""),
    ("Est.", 32, "Estimate this parameter, under any method but solve."),
    ("Min", 42, "The lower bound in estimation."),
    ("Max", 42, "The upper bound in estimation."),
    ("Prior", 68, "The family of the prior. For a standard deviation, flat means flat in the log."),
    ("Mean", 42, "The mean of the prior."),
    ("S.d.", 42, "The standard deviation of the prior."),
    ("Density", 62, "The prior, with the value marked."),
)


class Slider(QSlider):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, _STEPS)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.low = self.high = 0.0

    @property
    def number(self) -> float:
        return float(f"{self.low + (self.high - self.low) * self.value() / _STEPS:.4g}")

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the table must not change a parameter


class _Density(Inked):
    def __init__(self, table: ParameterTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        name = self._table.names[index.row()]
        row = self._table.rows.get(name)
        if not row or isinstance(curve := _curve(name, row), str) or not len(curve[0]):
            super().paint(painter, option, index)
            return
        (grid, density), box = curve, option.rect.adjusted(4, 3, -4, -3)

        def across(x: float) -> float:
            return box.left() + box.width() * min(max((x - grid[0]) / (grid[-1] - grid[0]), 0), 1)

        heights = box.bottom() - box.height() * density / density.max()
        points = [QPointF(across(x), y) for x, y in zip(grid, heights, strict=True)]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme().colour("accent"), 1))
        painter.setBrush(theme().colour("accent", 0.25))
        painter.drawPolygon(
            QPolygonF([QPointF(box.left(), box.bottom()), *points, QPointF(across(grid[-1]), box.bottom())])
        )
        if (value := self._table.values.get(name)) is not None:
            painter.setPen(QPen(theme().colour(1), 1.5))
            painter.drawLine(QPointF(across(value), box.top()), QPointF(across(value), box.bottom()))
        painter.restore()


@lru_cache(maxsize=1024)
def _curve(name: str, row: Estimated) -> tuple[Array, Array] | str:
    """Or what is wrong with the prior."""
    try:
        return prior_of(name, row).curve(60)
    except InputError as error:
        return error.message


class ParameterTable(Cells):
    dragged = Signal(str, float)
    slid = Signal(object, str)  # like `edited`, for steps that merge

    def __init__(self) -> None:
        super().__init__("Parameters", _COLUMNS)
        self.names: list[str] = []
        self.values: dict[str, float] = {}
        self.rows: dict[str, Estimated] = {}
        self._written: Mapping[str, Estimated] = {}
        self._unasked: dict[str, Estimated] = {}  # estimated, though nothing marks them
        self._none_marked = True
        self._own: Mapping[str, float] = {}
        self._computed: set[str] = set()
        self._shown: dict[int, tuple[Any, ...]] = {}
        self.setItemDelegateForColumn(PRIOR, Chooser(self, lambda: ("flat", *get_args(Family))))
        self.setItemDelegateForColumn(DENSITY, _Density(self))
        self.verticalScrollBar().valueChanged.connect(self._place_sliders)

    def show_model(
        self,
        settings: ModelSettings,
        model: ModelFile,
        values: Mapping[str, float],
        own: Mapping[str, float],
        free: Sequence[str],
    ) -> None:
        """`own` are the values as the text has them, `values` those in force, and `free` what the method estimates."""
        self.settings, self.values, self._own = settings, dict(values), own
        self._written, self._computed = model.estimated, computed(model)
        rows = {**model.estimated, **settings.estimated}
        self.rows = {name: row for name, row in rows.items() if name not in settings.calibrated}
        names = list(dict.fromkeys([*model.names("parameter"), *values]))
        self._unasked = {name: Estimated() for name in free if name in names and name not in self.rows}
        self._none_marked, self.rows = not self.rows, self._unasked | self.rows
        if names != self.names:
            self.names, self._shown = names, {}
            self.setRowCount(0)
            self.setRowCount(len(names))
            widest = max(map(self.fontMetrics().horizontalAdvance, ["Name", *names]))
            self.setColumnWidth(NAME, min(widest + 16, 140))
        self.fill_rows(lambda at: self._fill(at, names[at], model))
        self._place_sliders()

    def slider(self, name: str) -> Slider | None:
        widget = self.cellWidget(self.names.index(name), SLIDER)
        return widget if isinstance(widget, Slider) else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_sliders()

    def _fill(self, at: int, name: str, model: ModelFile) -> None:
        row, free, value = self.rows.get(name), name not in self._computed, self.values.get(name)
        title = model.symbols[name].title if name in model.symbols else ""
        if self._shown.get(at) == (facts := (row, free, value, title, name in self.settings.parameters)):
            return
        self._shown[at] = facts
        ink, tip = ("ink", "") if free else ("muted", "Set by the steady_state_model block.")
        if name in self.settings.parameters:
            ink, tip = (
                "accent",
                f"The text has {number_text(self._own.get(name)) or 'none'}. Clear this to go back.",
            )
        self.put(
            at,
            NAME,
            name,
            editable=False,
            ink="caution" if value is None and row is None else "ink",
            tip=title or name,
        )
        self.put(at, VALUE, number_text(value), editable=free, ink=ink, tip=tip)
        self.put(at, SLIDER, "", editable=False)
        self.put(at, ESTIMATE, row is not None, editable=free)
        for column, key in _KEYS.items():
            self.put(at, column, number_text(getattr(row, key, None)), editable=free)
        flat = "log-flat" if name.startswith("stderr ") else "flat"
        self.put(at, PRIOR, (row.prior or flat) if row else "", editable=free)
        curve = _curve(name, row) if row else None
        if isinstance(curve, str):
            self.put(at, DENSITY, "impossible", editable=False, ink="error", tip=curve)
        else:
            self.put(at, DENSITY, "improper" if row else "", editable=False, ink="muted")
        for column in (VALUE, *_KEYS, PRIOR, DENSITY):
            self._widen(at, column)

    def _widen(self, row: int, column: int) -> None:
        """So that no number is cut short."""
        item = self.item(row, column)
        needed = self.fontMetrics().horizontalAdvance(item.text()) + 10 if item else 0
        if needed > self.columnWidth(column):
            self.setColumnWidth(column, needed)

    def _place_sliders(self) -> None:
        """Only for the rows in sight, as a large model has hundreds."""
        first = max(self.rowAt(0), 0)
        for at in range(first, min(first + self.viewport().height() // 16 + 2, len(self.names))):
            name, slider = self.names[at], self.slider(self.names[at])
            if name not in self.values or name in self._computed:
                self.removeCellWidget(at, SLIDER)
                continue
            if slider is None:
                self.setCellWidget(at, SLIDER, slider := Slider())
                slider.setAccessibleName(name)
                slider.valueChanged.connect(partial(self._slide, name, slider))
                slider.sliderReleased.connect(partial(self._slide, name, slider))
            if not slider.isSliderDown():
                slider.low, slider.high = self._range(name, slider)
                slider.setToolTip(f"{slider.low:g} to {slider.high:g}")
                with QSignalBlocker(slider):
                    slider.setValue(
                        round(_STEPS * (self.values[name] - slider.low) / (slider.high - slider.low))
                    )

    def _range(self, name: str, slider: Slider) -> tuple[float, float]:
        value, row = self.values[name], self.rows.get(name, Estimated())
        if row.lower is not None and row.upper is not None and row.lower <= value <= row.upper > row.lower:
            return row.lower, row.upper
        if slider.low <= value <= slider.high > slider.low:
            return slider.low, slider.high
        if name.startswith("corr ") or not 0 < abs(value) < 1e300:
            return -1.0 if name.startswith("corr ") else 0.0, 1.0
        reach = 1.0 if 0.3 <= abs(value) < 1 and " " not in name else float(f"{3 * abs(value):.1g}")
        return (0.0, reach) if value > 0 else (-reach, 0.0)

    def _slide(self, name: str, slider: Slider, _: int = 0) -> None:
        self.values[name] = slider.number
        self.put(self.names.index(name), VALUE, number_text(slider.number), ink="accent")
        self.viewport().update()
        if slider.isSliderDown():
            self.dragged.emit(name, slider.number)
        else:
            self.slid.emit(self._with_value(name, slider.number), f"Change {name}")

    def _with_value(self, name: str, value: float | None) -> ModelSettings:
        """A parameter that was estimated for want of a value stays estimated."""
        settings, given = self.settings, {**self.settings.parameters, name: value}
        estimated = (self._unasked if name in self._unasked else {}) | settings.estimated
        parameters = {key: kept for key, kept in given.items() if kept is not None}
        return replace(settings, parameters=parameters, estimated=estimated)

    def change(self, row: int, column: int, text: str, ticked: bool) -> tuple[ModelSettings, str]:
        name, settings = self.names[row], self.settings
        self._shown.pop(row, None)
        if column == VALUE:
            return self._with_value(name, typed_number(text)), f"Change {name}"
        estimated = {key: kept for key, kept in settings.estimated.items() if key != name}
        calibrated = tuple(other for other in settings.calibrated if other != name)
        entry = self.rows.get(name) or self._written.get(name) or Estimated()
        if column == PRIOR:
            entry = _with_family(entry, text, self.values.get(name))
        elif column in _KEYS:
            entry = replace(entry, **{_KEYS[column]: typed_number(text)})
            if column in (MEAN, SD) and text and entry.prior is None:
                entry = _with_family(entry, "normal", self.values.get(name))
        if column == ESTIMATE and not ticked:
            calibrated += (name,) * (name in self._written or name in self._unasked)
        elif entry != self._written.get(name):
            # The first mark would otherwise end the estimation of all the rest.
            estimated = (self._unasked if self._none_marked else estimated) | {name: entry}
        return replace(
            settings, estimated=estimated, calibrated=calibrated
        ), f"Change how {name} is estimated"


def _with_family(row: Estimated, family: str, value: float | None) -> Estimated:
    """A prior that is new starts loosely around the parameter's value."""
    if family in ("flat", "log-flat"):
        return replace(row, prior=None, mean=None, sd=None, low=None, high=None)
    mean = row.mean if row.mean is not None else 0.5 if value is None else float(f"{value:.3g}")
    room = min(abs(mean), abs(1 - mean)) if family == "beta" else abs(mean)
    return replace(
        row, prior=family, mean=mean, sd=row.sd or float(f"{room / 2:.1g}") or 1.0, low=None, high=None
    )
