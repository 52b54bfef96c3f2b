"""Posterior probabilities across the study's models."""

from wold.core.study.comparison import compare_models
from wold.gui.document import Document
from wold.gui.jobs import Background
from wold.gui.plots.shape_view import ShapeView


class ComparisonView(ShapeView):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.background = Background(self)
        self._asked: tuple[object, ...] = ()

    def refresh(self) -> None:
        study, dataset, folder = self.document.study, self.document.dataset, self.document.folder
        if self._asked[:1] != (study,) or self._asked[1] is not dataset:
            self._asked = (study, dataset)
            self.say("Comparing…")
            self.background.start(
                lambda workers, report: compare_models(study, dataset, workers, folder),
                lambda table: self.show_shapes({"": table}),
                lambda error: self.say(str(error)),
            )
