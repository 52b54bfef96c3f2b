"""The settings of a VAR, beside its responses as they now stand."""

from PySide6.QtWidgets import QWidget

from wold.core.errors import InputError, listing
from wold.core.settings import Settings
from wold.core.study.kinds.var_family import VarModel
from wold.core.study.starter import trending_levels, with_logs
from wold.gui.forms.form import Form
from wold.gui.outputs import OutputView
from wold.gui.runs import Runs
from wold.gui.widgets import Message, button, column, panel, row, scrolling, splitter


class VarBuilder(QWidget):
    def __init__(self, runs: Runs, kind: type[Settings]) -> None:
        super().__init__()
        self.document, self.kind = runs.document, kind
        self.variables = Form(kind, keep=lambda field: field.name == "variables")
        self.settings = Form(kind, keep=lambda field: field.name != "variables")
        for form in (self.variables, self.settings):
            form.edited.connect(
                lambda model, title: self.document.edit_model(model, f"Change {title.lower()}")
            )
        self._advice, self.use_logs = Message("caution"), button("Use 100·log", self._take_logs)
        self.preview = OutputView(runs)
        left = panel(column((self.variables, 1), self._advice, self.use_logs))
        fields = column(self.settings, None)
        fields.setContentsMargins(0, 0, 6, 0)
        middle = scrolling(panel(fields))
        self.setLayout(row(splitter("builder", (left, 165), (middle, 375), (self.preview, 600), grow=2)))

    def refresh(self) -> None:
        document, model = self.document, self.document.model
        assert isinstance(model, VarModel)
        choices = {**document.choices, "variable": model.variables}
        if model.variables and (series := document.dataset.get(model.variables[0])) and (span := series.span):
            choices["period"] = [str(period) for period in span[0].run(min(span[1] - span[0] + 1, 2000))]
        for form in (self.variables, self.settings):
            form.show_settings(model, choices)
        # Restrictions speak of the variables by name, so the offer ends once there are any.
        offer = not (model.restrictions or document.has_draft)
        levels = trending_levels(document.study, model.variables, document.dataset) if offer else []
        self._advice.say(
            f"Trending levels are usually taken in logs: {listing(levels, most=4)}." if levels else ""
        )
        self.use_logs.setVisible(bool(levels))

    def show_error(self, error: InputError | None) -> bool:
        return self.variables.show_error(error) | self.settings.show_error(error)

    def _take_logs(self) -> None:
        document = self.document
        study = with_logs(document.study, document.current, document.dataset)
        document.edit_data(study, "Take logs", lambda error: self._advice.say(str(error)))
