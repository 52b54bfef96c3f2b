"""Keep files that were exported from an earlier run from passing for current."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from wold.core.settings import dump
from wold.core.study.export.sources import Source
from wold.core.study.files import fingerprint, write_atomically
from wold.core.study.writing import remove_files

_RECORD = ".wold-export.json"


def record_export(source: Source, model: str, folder: Path, written: Sequence[str]) -> list[str]:
    """Remove and return the files that were exported from another run of the model, unless edited since."""
    run, earlier, kept = _run_digest(source, model), dict[str, str](), dict[str, str | None]()
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((folder / _RECORD).read_text(encoding="utf-8"))
        if record["run"] == run:
            kept = dict(record["files"])
        else:
            earlier = dict(record["files"])
    stale = [
        path.name
        for path in folder.iterdir()
        if path.name in earlier and path.name not in written and fingerprint(path) == earlier[path.name]
    ]
    remove_files(folder, stale)
    files = kept | {name: fingerprint(folder / name) for name in written}
    write_atomically(folder / _RECORD, json.dumps({"run": run, "files": files}))
    return sorted(stale)


def _run_digest(source: Source, model: str) -> str:
    task, result = source.tasks[model], source.result(model)
    digest = hashlib.sha256(
        repr((dump(task.model), task.seed, task.files, result.summary["version"])).encode()
    )
    for name in result.description.series:
        if (series := source.dataset.get(name)) is not None:
            digest.update(str(series.start).encode() + series.values.tobytes())
    return digest.hexdigest()
