"""The files that a study needs, gathered so that a project can hold them."""

import os
from pathlib import Path, PurePath

from wold.core.data.study_data import Catalogue, with_sources
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError, within
from wold.core.settings import replace
from wold.core.study.study import Model, Study


def model_files(model: Model, folder: Path) -> list[Path]:
    return [path.resolve() for path in model.files(folder)] if hasattr(model, "files") else []


def attached(study: Study, dataset: Catalogue, folder: Path) -> tuple[Study, dict[str, bytes]]:
    """The study pointing into `files/`, and what lies there.

    Data go in as they were read, not as the original file, which may since have changed, and whose
    properties may name its author and folder.
    """
    files, sources, models = {}, [], dict(study.models)
    for number, ((source, _), snapshot) in enumerate(
        zip(dataset.readings, dataset.snapshots(), strict=True), 1
    ):
        if not source.text:
            source = replace(
                source, file=f"files/data-{number}/{_plain(PurePath(source.file).stem or 'data')}.wold-data"
            )
            files[source.file] = snapshot
        sources.append(source)
    for number, (name, model) in enumerate(study.models.items(), 1):
        if (rival := getattr(model, "rival", None)) and rival.file:
            with within("models", name, "rival"):
                text = ModelSettings(file=rival.file, text=rival.text).source(folder)
            models[name] = model = replace(model, rival=replace(rival, file="", text=text))
        if not (file := getattr(model, "file", "")):
            continue
        main, needed = (folder / file).resolve(), model_files(model, folder)
        common = Path(os.path.commonpath([path.parent for path in (main, *needed)]))
        places = {
            path: f"files/model-{number}/{path.relative_to(common).as_posix()}" for path in (main, *needed)
        }
        with within("models", name):
            files |= {places[path]: _read(path) for path in needed}
        models[name] = replace(model, file=places[main])
    return replace(with_sources(study, sources), models=models), files


def _plain(name: str) -> str:
    return "".join("_" if letter in '\\/:*?"<>|' else letter for letter in name)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "file") from None
