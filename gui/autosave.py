"""Keep a copy of unsaved work for recovery, soon after every edit. The user's own file is never touched."""

import json
import threading
import uuid
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.study.files import parse_study, study_text, write_atomically
from wold.core.study.project import Opened, open_study, write_project
from wold.gui.document import Document, File
from wold.gui.jobs import Background, Report
from wold.gui.recovery import Abandoned, forget, lock_for, recovery_folder

_DELAY_MS = 1500


class Autosave(QObject):
    failed = Signal(object)

    def __init__(self, document: Document, home: Path) -> None:
        super().__init__(document)
        self._document = document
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
        study, state, file, packed = (
            document.with_drafts,
            document.state,
            document.file,
            bool(document.opened and document.opened.unpacked),
        )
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
                plain = {} if packed else {"text": study_text(study, file.text), "folder": str(state.folder)}
                write_atomically(self.record, json.dumps(keys | plain))

        self._background.start(write, lambda _: None, self._fail)

    def _fail(self, error: InputError) -> None:
        if not self._warned:
            self._warned = True
            self.failed.emit(InputError(f"Wold cannot keep a copy for recovery, so save often. {error}"))


def read_abandoned(work: Abandoned) -> tuple[Opened, File]:
    keys = work.keys
    if "text" in keys:
        opened = Opened(parse_study(keys["text"]), Path(keys["folder"]), keys["text"])
    else:
        opened = open_study(work.record.with_suffix(".wold"))
    return opened, File(Path(keys["path"]) if keys["path"] else None, opened.text, keys["fingerprint"])
