"""The commands that work on a study without a display. Progress and notes go to standard error."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from wold.core.data.changes import update_data
from wold.core.data.printing import print_changes
from wold.core.data.study_data import load_dataset
from wold.core.errors import within
from wold.core.study.comparison import can_compare, compare_models
from wold.core.study.files import parse_study, read_study_text, save_study, write_atomically
from wold.core.study.plan import Progress
from wold.core.study.running import prepare_all, workers_for
from wold.core.study.writing import csv_text, result_files, write_files


def run_to_folder(path: Path, out: Path, threads: int | None) -> None:
    workers, study = workers_for(threads), parse_study(read_study_text(path))
    dataset = load_dataset(study, path.parent)
    tasks = prepare_all(study, dataset, path.parent)
    for note in dataset.notes:
        print(note, file=sys.stderr)
    for name, task in tasks.items():
        for note in task.plan.notes:
            print(f"{name}: {note}", file=sys.stderr)
    for name, task in tasks.items():
        with within("models", name):
            with tqdm(total=1.0, desc=name, bar_format="{desc} {bar:20} {percentage:3.0f}%{postfix}") as bar:
                result = task.run(workers, partial(_show, bar))
            files, skipped = result_files(result)
        write_files(files, out / name)
        for note in (*result.summary.get("warnings", ()), *skipped):
            print(f"{name}: {note}", file=sys.stderr)
    if can_compare(study):
        write_atomically(out / "comparison.csv", csv_text(compare_models(study, dataset, workers).frame()))


def update_files(path: Path, files: Sequence[Path], apply: bool) -> None:
    """`wold update`: list what newer data files change, and perhaps point the study at them."""
    text = read_study_text(path)
    newer, changes = update_data(parse_study(text), path.parent, files)
    print_changes(changes, sys.stdout, sys.stderr)
    if apply:
        save_study(newer, path.parent, path, text)


def _show(bar: "tqdm[None]", progress: Progress) -> None:
    bar.set_postfix_str(progress.text, refresh=False)
    bar.update(progress.done - bar.n)
