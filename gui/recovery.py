"""Find the unsaved work of a Wold that did not close properly.

Each open study with unsaved changes has a record `NAME.json` in the recovery folder, and holds `NAME.lock`.
The record has the study's text and folder or, for a project, `NAME.wold` beside it and the names of
those results in the user's own file that still hold.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PySide6.QtCore import QLockFile


@dataclass(frozen=True)
class Abandoned:
    record: Path
    keys: dict[str, Any]
    when: datetime

    def discard(self) -> None:
        forget(self.record)


def recovery_folder(home: Path) -> Path:
    return home / "recovery"


def lock_for(record: Path) -> QLockFile:
    lock = QLockFile(str(record.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # only the end of its process frees a lock, not its age
    return lock


def forget(record: Path) -> None:
    for suffix in (".json", ".wold"):
        record.with_suffix(suffix).unlink(missing_ok=True)


def abandoned_work(home: Path) -> list[Abandoned]:
    found = []
    for record in recovery_folder(home).glob("*.json"):
        if (lock := lock_for(record)).tryLock(0):
            try:
                keys = json.loads(record.read_text(encoding="utf-8"))
                found.append(Abandoned(record, keys, datetime.fromtimestamp(record.stat().st_mtime)))
            except OSError, ValueError:
                pass
            lock.unlock()
    return sorted(found, key=lambda work: work.when, reverse=True)
