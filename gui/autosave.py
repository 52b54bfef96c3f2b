"""Keep a copy of unsaved work for recovery, soon after every edit. The user's own file is never touched."""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.files import fingerprint, parse_study, study_text, write_atomically
from wold.core.study.project import Opened, is_project, open_study, write_project
from wold.gui.document import File
from wold.gui.jobs import Background, Report
from wold.gui.recovery import Abandoned, forget, lock_for, recovery_folder
from wold.gui.runs import Runs

_DELAY_MS = 1500


class Autosave(QObject):
    failed = Signal(object)

    def __init__(self, runs: Runs, home: Path) -> None:
        super().__init__(document := runs.document)
        self._document, self._runs = document, runs
        self.record = document.recovered_from or recovery_folder(home) / f"{uuid.uuid4().hex}.json"
        self._lock, self._writing = lock_for(self.record), threading.Lock()
        with suppress(OSError):  # reported if there is ever anything to keep
            self.record.parent.mkdir(parents=True, exist_ok=True)
        self._lock.tryLock(0)
        self._background, self._warned = Background(self), False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._keep)
        document.changed.connect(self._schedule)
        self._schedule()

    def close(self) -> None:
        """The work is saved, or the user has let it go."""
        self._document.changed.disconnect(self._schedule)
        self._forget()
        self._lock.unlock()

    def _schedule(self) -> None:
        if not self._document.modified:
            self._forget()
        elif not self._timer.isActive():
            self._timer.start()

    def _forget(self) -> None:
        self._timer.stop()
        self._background.stop()
        with self._writing, suppress(OSError):
            forget(self.record)

    def _keep(self) -> None:
        document = self._document
        study, state, file = document.with_drafts, document.state, document.file
        of_project = file.path is not None and is_project(file.path)
        packed = of_project or bool(document.opened and document.opened.unpacked)
        in_file = self._runs.kept.in_file() if of_project else {}
        results = {
            name: file.names.get(there, there)
            for name, there in in_file.items()
            if study.models[name] == state.study.models[name]
        }
        keys = {"name": document.name, "path": file.path and str(file.path), "fingerprint": file.fingerprint}

        def write(workers: Workers, report: Report) -> None:
            with self._writing:
                workers.check()
                if packed:
                    write_project(
                        self.record.with_suffix(".wold"),
                        study,
                        state.dataset,
                        state.folder,
                        {},
                        file.text,
                        whole=False,
                    )
                    more = {"results": results, "copy": fingerprint(self.record.with_suffix(".wold"))}
                else:
                    more = {"text": study_text(study, file.text), "folder": str(state.folder)}
                write_atomically(self.record, json.dumps(keys | more))

        self._background.start(write, lambda _: None, self._fail)

    def _fail(self, error: InputError) -> None:
        if not self._warned:
            self._warned = True
            self.failed.emit(InputError(f"Wold cannot keep a copy for recovery, so save often. {error}"))


def read_abandoned(work: Abandoned) -> tuple[Opened, File]:
    keys, copy = work.keys, work.record.with_suffix(".wold")
    if "text" in keys:
        opened = Opened(parse_study(keys["text"]), Path(keys["folder"]), keys["text"])
    else:
        opened = open_study(copy)
    path = Path(keys["path"]) if keys["path"] else None
    # A crash between the two writes leaves a record that speaks of an earlier copy.
    if (
        path
        and keys.get("results")
        and (fingerprint(path), fingerprint(copy)) == (keys["fingerprint"], keys["copy"])
    ):
        saved = open_study(path).results
        opened = replace(opened, results={name: saved[there] for name, there in keys["results"].items()})
    return opened, File(path, opened.text, keys["fingerprint"], names=keys.get("results", {}))
