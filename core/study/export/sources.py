"""A study's results for exporting: those that its project holds, and otherwise freshly estimated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from wold.core.data.study_data import Catalogue, load_dataset
from wold.core.errors import InputError, unknown, within
from wold.core.numerics.parallel import Workers
from wold.core.settings import replace
from wold.core.study.project import Opened, StudyLike, open_study
from wold.core.study.result import Result
from wold.core.study.running import Task, prepare_all

Estimate = Callable[[str, Task, Workers], Result]


@dataclass(eq=False)
class Source:
    opened: Opened
    dataset: Catalogue
    tasks: dict[str, Task]
    workers: Workers
    estimate: Estimate
    results: dict[str, Result] = field(default_factory=dict)

    def result(self, name: str) -> Result:
        if name not in self.results:
            task, stored = self.tasks[name], self.opened.results.get(name)
            with within("models", name):
                self.results[name] = (
                    task.restore(stored, self.workers.threads)
                    if stored
                    else self.estimate(name, task, self.workers)
                )
        return self.results[name]

    def having(self, names: Sequence[str]) -> dict[str, list[str]]:
        """Which of these results each model has; some model must have each."""
        offered = {
            model: [*(output.name for output in task.plan.outputs), *task.model.tables]
            for model, task in self.tasks.items()
        }
        known = [name for each in offered.values() for name in each]
        for name in names:
            if name not in known:
                raise InputError(unknown("result", name, known))
        return {model: [name for name in names if name in each] for model, each in offered.items()}


def open_source(
    study: StudyLike,
    models: Sequence[str],
    workers: Workers,
    data: pd.DataFrame | None = None,
    estimate: Estimate = lambda name, task, workers: task.run(workers),
) -> Source:
    """Checks the `models`, or all of them if none is named, and estimates nothing yet."""
    opened = open_study(study)
    if data is not None and opened.results:
        raise InputError("A project's results are of its own data, so it cannot be given others.", "data")
    known = opened.study.models
    for name in models:
        if name not in known:
            raise InputError(unknown("model", name, known))
    dataset = load_dataset(opened.study, opened.folder, data)
    chosen = replace(opened.study, models={name: known[name] for name in models or known})
    return Source(opened, dataset, prepare_all(chosen, dataset, opened.folder), workers, estimate)
