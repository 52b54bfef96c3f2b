"""Run a study. The window, the command line and Python all come through here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from wold.core.data.series import Dataset
from wold.core.data.study_data import load_dataset
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers, available_threads, single_threaded_blas
from wold.core.study.comparison import compare_models
from wold.core.study.files import check_file_names, parse_study, read_study_text, study_from
from wold.core.study.plan import Plan, Progress
from wold.core.study.result import Result, find_output
from wold.core.study.study import Model, Study

MAX_THREADS = 1024

StudyLike = str | PathLike[str] | Mapping[str, Any] | Study


@dataclass(frozen=True, eq=False)
class Task:
    """One model, checked and ready to estimate."""

    model: Model
    plan: Plan
    seed: int

    def steps(self, workers: Workers) -> Iterator[tuple[Progress, Callable[[], Result] | None]]:
        """Progress, with a way to get the result so far; the last is final. To cancel, stop iterating."""
        with single_threaded_blas():
            for progress in self.plan.estimate(self.seed, workers):
                yield progress, progress.fit and partial(self._result, progress.fit, workers.threads)

    def run(self, workers: Workers, report: Callable[[Progress], None] | None = None) -> Result:
        result = None
        for progress, result in self.steps(workers):  # noqa: B007
            if report:
                report(progress)
        assert result is not None
        return result()

    def adopt(self, earlier: Result) -> Result | None:
        """An earlier result under these settings, without estimating again, if the draws would be the same."""
        fit = self.plan.adopt(earlier.fit) if earlier.seed == self.seed else None
        return None if fit is None else Result(self.plan, fit, self.model.tables, self.seed, earlier.threads)

    def _result(self, fit: Callable[[], Any], threads: int) -> Result:
        return Result(self.plan, fit(), self.model.tables, self.seed, threads)


def prepare(model: Model, dataset: Dataset, seed: int, folder: Path) -> Task:
    with single_threaded_blas():
        plan = model.prepare(dataset, folder)
    check_file_names(list(model.tables), "tables")
    for name, options in model.tables.items():
        with within("tables", name):
            if options and name in (output.name for output in plan.outputs if output.written):
                raise InputError(f'{name}.csv has a fixed meaning. Choose another name, with of = "{name}".')
            find_output(plan, model.tables, name, {})
    return Task(model, plan, seed)


def prepare_all(study: Study, dataset: Dataset, folder: Path) -> dict[str, Task]:
    """Check every model before estimating any."""
    if not study.models:
        raise InputError("The study has no models. Add one under a heading such as [models.baseline].")
    tasks = {}
    for name, model in study.models.items():
        with within("models", name):
            tasks[name] = prepare(model, dataset, study.seed, folder)
    return tasks


def workers_for(threads: int | None) -> Workers:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"Expected 1 to {MAX_THREADS}, not {threads}.", "threads")
    return Workers(threads or available_threads())


def run(
    study: StudyLike,
    threads: int | None = None,
    *,
    data: pd.DataFrame | None = None,
) -> dict[str, Result]:
    """Estimate every model of a study, and return the results by model name.

    `study` is the path of a study file, or a dictionary with the same keys. `data` stands in for its data
    file. Raises InputError if the input is at fault.
    """
    workers, (checked, folder) = workers_for(threads), _read(study)
    results = {}
    for name, task in prepare_all(checked, load_dataset(checked, folder, data), folder).items():
        with within("models", name):
            results[name] = task.run(workers)
    return results


def compare(
    study: StudyLike, threads: int | None = None, *, data: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Marginal likelihoods and posterior probabilities of a study's models; the arguments are those of `run`."""
    checked, folder = _read(study)
    dataset = load_dataset(checked, folder, data)
    prepare_all(checked, dataset, folder)
    return compare_models(checked, dataset, workers_for(threads)).frame()


def _read(study: StudyLike) -> tuple[Study, Path]:
    """The study, and the folder that its paths are relative to."""
    if isinstance(study, Mapping | Study):
        return study_from(study), Path()
    return parse_study(read_study_text(Path(study))), Path(study).parent
