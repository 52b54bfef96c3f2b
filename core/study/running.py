"""Run a study. The window, the command line and Python all come through here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from wold.core.data.series import Dataset
from wold.core.data.study_data import Catalogue, load_dataset, load_what_works
from wold.core.errors import InputError, listing, within
from wold.core.numerics.parallel import Workers, available_threads, single_threaded_blas
from wold.core.study.attachments import files_digest
from wold.core.study.comparison import compare_models
from wold.core.study.files import check_file_names
from wold.core.study.forecast_comparison import forecast_comparison
from wold.core.study.plan import Plan, Progress
from wold.core.study.project import SUFFIX, Opened, StudyLike, is_project, open_study, write_project
from wold.core.study.result import Result, Stored, find_output
from wold.core.study.study import Model, Study
from wold.core.study.writing import make_folder

MAX_THREADS = 1024


@dataclass(frozen=True, eq=False)
class Task:
    """One model, checked and ready to estimate."""

    model: Model
    plan: Plan
    seed: int
    files: str = ""  # the digest of its model files, as they were read

    def outdated(self, folder: Path) -> bool:
        """Whether a model file has changed since it was read."""
        return files_digest(self.model, folder) != self.files

    def steps(self, workers: Workers) -> Iterator[tuple[Progress, Callable[[], Result] | None]]:
        """Progress, with a way to get the result so far; the last is final. To cancel, stop iterating."""
        with single_threaded_blas():
            for progress in self.plan.estimate(self.seed, workers):
                yield progress, progress.fit and partial(self._result, progress.fit, workers)

    def run(self, workers: Workers, report: Callable[[Progress], None] | None = None) -> Result:
        result = None
        for progress, result in self.steps(workers):  # noqa: B007
            if report:
                report(progress)
        assert result is not None
        return result()

    def adopt(self, earlier: Result) -> Result | None:
        """An earlier result under these settings, without estimating again, if the draws would be the same."""
        fit = self.plan.adopt(earlier.fit) if earlier.has_fit and earlier.seed == self.seed else None
        return None if fit is None else Result(self.plan, fit, self.model.tables, self.seed, earlier.threads)

    def restore(self, stored: Stored, threads: int) -> Result:
        return Result(self.plan, stored, self.model.tables, self.seed, threads)

    def _result(self, fit: Callable[[], Any], workers: Workers) -> Result:
        return Result(self.plan, fit(), self.model.tables, self.seed, workers.threads, workers.cluster)


def prepare(model: Model, dataset: Dataset, seed: int, folder: Path) -> Task:
    files = files_digest(model, folder)  # first, so that a change made while reading counts as a later one
    with single_threaded_blas():
        plan = model.prepare(dataset, folder)
    check_file_names(list(model.tables), "tables")
    for name, options in model.tables.items():
        with within("tables", name):
            if options and name in (output.name for output in plan.outputs if output.written):
                raise InputError(f'{name}.csv has a fixed meaning. Choose another name, with of = "{name}".')
            find_output(plan, model.tables, name, {})
    return Task(model, plan, seed, files)


def prepare_all(study: Study, dataset: Dataset, folder: Path) -> dict[str, Task]:
    """Check every model before estimating any."""
    if not study.models:
        raise InputError("The study has no models. Add one under a heading such as [models.baseline].")
    tasks = {}
    for name, model in study.models.items():
        with within("models", name):
            tasks[name] = prepare(model, dataset, study.seed, folder)
    return tasks


def workers_for(threads: int | None, cluster: str = "") -> Workers:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise InputError(f"Expected 1 to {MAX_THREADS}, not {threads}.", "threads")
    return Workers(threads or available_threads(), cluster=cluster)


@dataclass(frozen=True, eq=False)
class Ready:
    """A study with its data read and every model checked."""

    opened: Opened
    dataset: Catalogue
    tasks: dict[str, Task]

    def run(self, workers: Workers) -> dict[str, Result]:
        results = {}
        for name, task in self.tasks.items():
            with within("models", name):
                results[name] = task.run(workers)
        return results

    def save(self, path: Path, results: Mapping[str, Result], workers: Workers) -> None:
        opened, stored = self.opened, {name: result.to_store(workers) for name, result in results.items()}
        if changed := [name for name in results if self.tasks[name].outdated(opened.folder)]:
            raise InputError(
                f"A model file of {listing(changed)} changed during the run, so the results are not of the "
                f"files that {path.name} would hold. Run it again."
            )
        write_project(path, opened.study, self.dataset, opened.folder, stored, opened.text)


def make_room_for_project(path: Path) -> None:
    """Before estimating, so that a run is not lost for want of a place to save it."""
    if not is_project(path):
        raise InputError(f"A project's name ends in {SUFFIX}, which {path.name} does not.")
    make_folder(path.parent)


def make_ready(study: StudyLike, data: pd.DataFrame | None = None) -> Ready:
    opened = open_study(study)
    dataset = load_dataset(opened.study, opened.folder, data)
    return Ready(opened, dataset, prepare_all(opened.study, dataset, opened.folder))


def run(
    study: StudyLike, threads: int | None = None, *, data: pd.DataFrame | None = None, cluster: str = ""
) -> dict[str, Result]:
    """Estimate every model of a study, and return the results by model name.

    `study` is the path of a study or project file, or a dictionary with the keys of a study. `data` stands in
    for its data file. Experiments and forecast evaluations run on the Dask scheduler at `cluster`, if one is named.
    Raises InputError if the input is at fault.
    """
    workers = workers_for(threads, cluster)
    return make_ready(study, data).run(workers)


def compare(
    study: StudyLike, threads: int | None = None, *, data: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Marginal likelihoods and posterior probabilities of a study's models; the arguments are those of `run`."""
    ready = make_ready(study, data)
    return compare_models(
        ready.opened.study, ready.dataset, workers_for(threads), ready.opened.folder
    ).frame()


def compare_forecasts(
    study: StudyLike, threads: int | None = None, *, data: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Diebold-Mariano tests between a study's VARs, out of sample; the arguments are those of `run`."""
    ready = make_ready(study, data)
    return forecast_comparison(ready.opened.study, ready.dataset, workers_for(threads)).frame()


def save_project(
    study: StudyLike,
    path: str | PathLike[str],
    threads: int | None = None,
    *,
    data: pd.DataFrame | None = None,
) -> dict[str, Result]:
    """As `run`, and then save the study with its data and results as one `.wold` file."""
    workers, ready = workers_for(threads), make_ready(study, data)
    make_room_for_project(Path(path))
    results = ready.run(workers)
    ready.save(Path(path), results, workers)
    return results


def open_project(path: str | PathLike[str], threads: int | None = None) -> dict[str, Result]:
    """The results that a project holds, by model name, without estimating anything."""
    opened = open_study(path)
    dataset, count = load_what_works(opened.study, opened.folder), workers_for(threads).threads
    results = {}
    for name in (name for name in opened.study.models if name in opened.results):
        with within("models", name):
            task = prepare(opened.study.models[name], dataset, opened.study.seed, opened.folder)
        results[name] = task.restore(opened.results[name], count)
    return results
