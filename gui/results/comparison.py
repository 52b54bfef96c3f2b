"""Tables across the study's models: posterior probabilities, and forecast accuracy."""

from wold.core.study.comparison import compare_models
from wold.core.study.forecast_comparison import forecast_comparison
from wold.gui.document import Document
from wold.gui.jobs import Background
from wold.gui.plots.shape_view import ShapeView


class ComparisonView(ShapeView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.background = Background(self)
        self._asked: tuple[object, ...] = ()
        document.files_reread.connect(self._forget)

    def stop(self) -> None:
        if self.background.busy:
            self.background.stop()
            self._forget()
            self.say("Stopped.")

    def _forget(self) -> None:
        self._asked = ()

    def refresh(self, forecasts: bool) -> None:
        study, dataset, folder = self.document.study, self.document.dataset, self.document.folder
        question = (list(study.models.items()), study.seed, forecasts)
        if self._asked[:1] != (question,) or self._asked[1] is not dataset:
            self._asked = (question, dataset)
            self.say("Comparing…")
            self.background.start(
                lambda workers, report: (
                    forecast_comparison(study, dataset, workers)
                    if forecasts
                    else compare_models(study, dataset, workers, folder)
                ),
                lambda table: self.show_shapes({"": table}),
                lambda error: self.say(str(error)),
            )
