"""The Data tab: the study's files and series, their charts and figures, and the formulas that derive more."""

from functools import cache, partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QTabWidget

from wold.core.data.edits import with_recipe, without_formulas
from wold.core.data.series import Series
from wold.core.data.source import Source
from wold.core.data.statistics import SUMMARY, summarise
from wold.core.errors import InputError, listing
from wold.core.settings import replace
from wold.core.study.study import Model, Study
from wold.gui.data.charts import correlogram_chart, history_chart
from wold.gui.data.editor import SeriesEditor
from wold.gui.data.files import Files
from wold.gui.data.grid import Content, Grid, series_content
from wold.gui.data.series_list import SeriesList, span_text
from wold.gui.data.transforms import Maker, Transforms
from wold.gui.data.usage import models_following, too_frequent, with_one_frequency
from wold.gui.plots.chart_view import ChartView
from wold.gui.runs import Runs
from wold.gui.tab import Tab
from wold.gui.widgets import Message, button, column, label, panel, row, splitter

_MOST_CHARTED = 100


class DataTab(Tab):
    title = "Data"

    def __init__(self, runs: Runs) -> None:
        super().__init__(runs)
        self.message, self.span = Message(), Message("muted")
        self.files, self.list = Files(self.document, self._failed, self._show_added), SeriesList()
        self.editor, self.transforms = (
            SeriesEditor(self.document, self.list.select),
            Transforms(self._transform),
        )
        self.new = button("New formula", self.editor.start_new, "Derive a series from others")
        self.remove = button("Remove", self._remove, "Remove the selected formulas")
        self.use = button(
            "Add to model", self._use, "Make the selected series variables of the current model"
        )
        self.chart, self.table, self.statistics, self.correlogram = ChartView(), Grid(), Grid(11), ChartView()
        self.views = QTabWidget()
        for title in ("Chart", "Table", "Statistics", "Correlogram"):
            self.views.addTab(getattr(self, title.lower()), title)
        self._mixed = label(role="caution", wrap=True)
        self.converters = {
            method: button(text, partial(self._convert, method))
            for method, text in (("mean", "By mean"), ("sum", "By sum"), ("last", "By last value"))
        }
        self._offer = panel(row((self._mixed, 1), *self.converters.values()))
        left = panel(column(self.files, (self.list, 1), row(self.new, self.remove, self.use)))
        right = panel(
            column(self._offer, self.editor, self.transforms, self.message, (self.views, 1), self.span)
        )
        self.setLayout(row(splitter("data", (left, 380), (right, 780), grow=1), margin=8))
        self._drawn: tuple[object, ...] = ()
        self.list.changed.connect(self._show_selection)
        self.views.currentChanged.connect(self._show_view)
        QShortcut(QKeySequence.StandardKey.Find, self, self.list.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Paste, self, self.files.add_pasted)

    @staticmethod
    def applies_to(model: Model | None) -> bool:
        return True

    def refresh(self) -> None:
        self.files.refresh()
        self.list.show_dataset(self.document.dataset)
        self._enable_use()
        series, frequency = too_frequent(self.document)
        self._offer.setVisible(bool(series))
        self._mixed.setText(
            f"The model {self.document.current} mixes frequencies. Convert "
            f"{listing((one.name for one in series), most=4)} to {frequency.value}:"
        )

    def show_error(self, error: InputError | None) -> bool:
        """A model without variables is no mistake while its data are being prepared."""
        waiting = error is self.document.error and getattr(self.document.model, "variables", None) == ()
        return waiting or self._offer.isVisibleTo(self)

    def _series(self, names: list[str]) -> list[Series]:
        known = self.document.dataset.series
        return [known[name] for name in names if name in known]

    def _show_added(self, source: Source) -> None:
        origins = self.document.dataset.origins
        self.list.select([name for name, (origin, _) in origins.items() if origin == source][:1])

    def _show_selection(self) -> None:
        names = self.list.selected
        series = self._series(names[:1])
        self.message.say("")
        self.editor.show_series(names[0] if names else None)
        self.transforms.show_series(series[0] if series else None)
        self.remove.setEnabled(any(name in self.document.study.series for name in names))
        self._enable_use()
        self.span.say(span_text(series[0]) if series and len(names) == 1 else "")
        if len(names) > _MOST_CHARTED:
            self.span.say(f"The charts show the first {_MOST_CHARTED} of the {len(names):,} selected series.")
        self._show_view()

    def _show_view(self) -> None:
        """The tables show the selected series or, while only one is selected, all that are listed."""
        view, chosen = self.views.currentWidget(), self._series(self.list.selected)
        if view is self.chart:
            chart = history_chart(chosen[:_MOST_CHARTED])
            if not self.document.dataset:
                chart.note = "This study has no data yet. Add a file, or paste cells from a spreadsheet."
            self.chart.show_chart(chart)
        elif view is self.correlogram:
            self.correlogram.show_chart(correlogram_chart(chosen[:_MOST_CHARTED]))
        else:
            shown = chosen if len(chosen) > 1 else self._series(self.list.listed)
            if view is self.table and chosen:
                shown = [series for series in shown if series.frequency is chosen[0].frequency]
            self._show_grid(self.table if view is self.table else self.statistics, shown, chosen[:1])

    def _show_grid(self, grid: Grid, shown: list[Series], current: list[Series]) -> None:
        if self._drawn != (grid, shown):
            self._drawn = grid, shown
            grid.show_content(series_content(shown) if grid is self.table else _statistics(shown))
        if current and grid is self.table:
            grid.scrollTo(grid.model().index(max(grid.rowAt(0), 0), shown.index(current[0])))
        elif current:
            grid.scrollTo(grid.model().index(shown.index(current[0]), max(grid.columnAt(0), 0)))

    def _transform(self, maker: Maker) -> None:
        study, made = self.document.study, []
        for series in self._series(self.list.selected):
            study, names = with_recipe(study, self.document.dataset, [series.name], maker(series))
            made += names
        self._add(study, list(dict.fromkeys(made)))

    def _unused(self) -> list[str]:
        variables = getattr(self.document.model, "variables", None)
        names = [series.name for series in self._series(self.list.selected)]
        return [name for name in names if name not in variables] if isinstance(variables, tuple) else []

    def _enable_use(self) -> None:
        self.use.setEnabled(bool(self._unused()))

    def _use(self) -> None:
        model, names = self.document.model, self._unused()
        assert model is not None
        variables = (*getattr(model, "variables", ()), *names)
        self.document.edit_model(replace(model, variables=variables), f"Use {listing(names, most=2)}")

    def _convert(self, method: str) -> None:
        self._add(*with_one_frequency(self.document, method))

    def _add(self, study: Study, names: list[str]) -> None:
        if study == self.document.study:
            self.list.select(names)
        else:
            step = f"Add {listing(names, most=2)}"
            self.document.edit_data(study, step, self._failed, lambda: self.list.select(names))

    def _remove(self) -> None:
        names = [name for name in self.list.selected if name in self.document.study.series]
        try:
            models_following(
                self.document, {name: None for name in names if name not in self.document.dataset.columns}
            )
            study = without_formulas(self.document.study, names)
        except InputError as error:
            self._failed(error)
        else:
            self.document.edit_data(study, f"Remove {listing(names, most=2)}", self._failed)

    def _failed(self, error: InputError) -> None:
        known = error.place[1:] and error.place[1] in self.document.study.series
        self.message.say(f"{error.place[1]} would stop working. {error.message}" if known else error.message)


def _statistics(series: list[Series]) -> Content:
    figures = cache(lambda at: summarise(series[at]))
    columns = [{"observations": "count", "autocorrelation": "AR(1)"}.get(name, name) for name in SUMMARY]
    return Content(
        len(series),
        columns,
        lambda at, position: figures(at)[position],
        lambda at: series[at].name,
        "series",
        digits=4,
    )
