"""Save a document as a project, with its results, or as a plain study."""

import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QWidget

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.files import fingerprint, save_study
from wold.core.study.project import SUFFIX, is_project, write_project
from wold.core.study.result import Stored
from wold.core.study.study import Study
from wold.gui.document import Document, File
from wold.gui.file_dialogs import ask_save_path
from wold.gui.jobs import Background, Report, unexpected
from wold.gui.kept_runs import Run
from wold.gui.runs import Runs

_KINDS = {SUFFIX[1:]: "Project, with its data and results", "toml": "Study, as text beside its data"}
_NO_INPUT = QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents
_SECONDS_FOR_RESULTS = 5.0  # results not computed by then are left to be estimated again if they are wanted


def proposed_name(study: Study) -> str:
    words = re.findall(r"\w+", study.title.lower() or Path(study.data.file).stem)
    return f"{'-'.join(words)[:60] or 'study'}{SUFFIX}"


def ask_where(parent: QWidget, start: Path) -> Path | None:
    kinds = sorted(_KINDS.items(), key=lambda kind: kind[0] != start.suffix[1:])
    return ask_save_path(parent, "Save", start, dict(kinds))


def save(document: Document, runs: Runs, path: Path, overwrite: bool) -> list[str]:
    """The window goes on painting meanwhile, but takes no input, so that what is saved is what it shows.

    Returns the models for which a project holds no result.
    """
    loop = QEventLoop()
    while document.loading:
        loop.processEvents(_NO_INPUT | QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    state, file, results = document.state, document.file, runs.worth_saving()
    stored: dict[str, Stored] = {}

    def write(workers: Workers, report: Report) -> File:
        hurried = Workers(workers.threads)
        if is_project(path):
            deadline = threading.Timer(_SECONDS_FOR_RESULTS, hurried.stop.set)
            deadline.start()
            try:
                stored.update(_to_store(results, hurried))
            finally:
                deadline.cancel()
            for name in [name for name in stored if results[name].task.outdated(state.folder)]:
                del stored[name]  # its model file changed meanwhile
        if not overwrite and path == file.path and fingerprint(path) not in (file.fingerprint, None):
            raise InputError(
                f"{path.name} has been changed by someone else since you opened it, so it was left as it is. "
                "Use Save as, to keep both or to replace theirs."
            )
        if is_project(path):
            text = write_project(path, state.study, state.dataset, state.folder, stored, file.text)
        else:
            text = save_study(state.study, state.folder, path, file.text)
        return File(path, text, fingerprint(path), state)

    outcomes: list[File | InputError] = []

    def finish(outcome: File | InputError) -> None:
        outcomes.append(outcome)
        loop.quit()

    Background(loop).start(write, finish, finish)
    while not outcomes:
        loop.exec(_NO_INPUT)
    if isinstance(outcomes[0], InputError):
        raise outcomes[0]
    document.file = outcomes[0]
    if is_project(path):
        runs.kept.note_saved({name: results[name] for name in stored}, stored)
    document.changed.emit()
    return [name for name in state.study.models if is_project(path) and name not in stored]


def _to_store(runs: Mapping[str, Run], workers: Workers) -> Iterator[tuple[str, Stored]]:
    """A table that cannot be computed, for want of memory or by a fault in Wold, must not prevent the save."""
    results = {name: run.result for name, run in runs.items() if run.result}
    for result in results.values():  # each model's main table first, in case the time runs out
        with suppress(Exception):  # met again below
            workers.check()
            if result.has_fit:
                result.shape(result.names[0], {}, workers)
    for name, result in results.items():
        try:
            yield name, result.to_store(workers)
        except Exception as error:
            unexpected(error)
            stopped = Workers()
            stopped.stop.set()
            yield name, result.to_store(stopped)
