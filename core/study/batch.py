"""The commands that work on a study without a display. Progress and notes go to standard error."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from wold.core.data.printing import print_changes
from wold.core.data.updating import update_from
from wold.core.errors import InputError, within
from wold.core.numerics.parallel import Workers
from wold.core.study.comparison import can_compare, compare_models
from wold.core.study.export.sources import Source, open_source
from wold.core.study.files import save_study, write_atomically
from wold.core.study.forecast_comparison import asks_to_compare_forecasts, forecast_comparison
from wold.core.study.plan import Progress
from wold.core.study.project import is_project, open_study
from wold.core.study.result import Result
from wold.core.study.running import Ready, Task, make_ready, make_room_for_project, workers_for
from wold.core.study.writing import csv_text, result_files, write_files


def run_to_folder(path: Path, out: Path, threads: int | None, cluster: str = "") -> None:
    workers, ready = workers_for(threads, cluster), _announced(path)
    summaries = {}
    for name, task in ready.tasks.items():
        with within("models", name):
            files, remarks = result_files(result := _estimate(name, task, workers))
        summaries[name] = result.summary
        write_files(files, out / name)
        _tell(name, remarks)
    if can_compare(study := ready.opened.study):
        write_atomically(
            out / "comparison.csv",
            csv_text(compare_models(study, ready.dataset, workers, ready.opened.folder, summaries).frame()),
        )
    if asks_to_compare_forecasts(study):
        table = forecast_comparison(study, ready.dataset, workers)
        write_atomically(out / "forecast_comparison.csv", csv_text(table.frame()))
        _tell("forecast_comparison", table.note.splitlines()[1:])


def run_to_project(path: Path, out: Path, threads: int | None, cluster: str = "") -> None:
    workers, ready, results = workers_for(threads, cluster), _announced(path), {}
    make_room_for_project(out)
    for name, task in ready.tasks.items():
        with within("models", name):
            results[name] = _estimate(name, task, workers)
    ready.save(out, results, workers)


def source_for(path: Path, models: Sequence[str], threads: int | None) -> Source:
    """The results behind `wold report` and `wold export`."""
    source = open_source(path, models, workers_for(threads), estimate=_estimate)
    for note in source.dataset.notes:
        print(note, file=sys.stderr)
    return source


def update_files(path: Path, files: Sequence[Path], apply: bool) -> None:
    """`wold update`: list what newer data files change, and perhaps point the study at them."""
    opened = open_study(path)
    if apply and is_project(path):
        raise InputError(
            "A project is the record of its round. Update it in the window, and save it under a new name."
        )
    update = update_from(opened.study, opened.folder, files)
    sys.stderr.writelines(f"{note}\n" for note in update.notes)
    print_changes(update.changes, sys.stdout, sys.stderr)
    if apply:
        save_study(update.study, opened.folder, path, opened.text)


def _announced(path: Path) -> Ready:
    ready = make_ready(path)
    for note in ready.dataset.notes:
        print(note, file=sys.stderr)
    for name, task in ready.tasks.items():
        _tell(name, task.plan.notes)
    return ready


def _estimate(name: str, task: Task, workers: Workers) -> Result:
    with tqdm(total=1.0, desc=name, bar_format="{desc} {bar:20} {percentage:3.0f}%{postfix}") as bar:
        result = task.run(workers, partial(_show, bar))
    _tell(name, result.summary.get("warnings", ()))
    return result


def _tell(name: str, notes: Sequence[str]) -> None:
    for note in notes:
        print(f"{name}: {note}", file=sys.stderr)


def _show(bar: tqdm[None], progress: Progress) -> None:
    bar.set_postfix_str(progress.text, refresh=False)
    bar.update(progress.done - bar.n)
