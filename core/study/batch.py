"""`wold run`: estimate a study without a display, reporting progress on standard error."""

import sys
from functools import partial
from pathlib import Path

from tqdm import tqdm

from wold.core.data.study_data import load_dataset
from wold.core.errors import within
from wold.core.study.files import parse_study, read_study_text
from wold.core.study.plan import Progress
from wold.core.study.running import prepare_all, workers_for
from wold.core.study.writing import result_files, write_files


def run_to_folder(path: Path, out: Path, threads: int | None) -> None:
    workers, study = workers_for(threads), parse_study(read_study_text(path))
    tasks = prepare_all(study, load_dataset(study, path.parent), path.parent)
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


def _show(bar: "tqdm[None]", progress: Progress) -> None:
    bar.set_postfix_str(progress.text, refresh=False)
    bar.update(progress.done - bar.n)
