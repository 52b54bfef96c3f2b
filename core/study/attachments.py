"""The files that a study needs, gathered so that a project can hold them."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path, PurePath

from wold.core.data.study_data import Catalogue, with_sources
from wold.core.equations.reading.files import read_text
from wold.core.equations.reading.macros import expand
from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError, within
from wold.core.settings import replace
from wold.core.study.study import Model, Study

UNNAMED = "model.mod"  # where a model that is only text would lie, for what it includes
_ABSOLUTE_IN_A_MACRO = re.compile(rb'(?m)^[ \t]*@#.*"(?:[/\\]|[A-Za-z]:[/\\])')


def model_files(model: Model, folder: Path) -> list[Path]:
    return [path for part in _written_parts(model) for path in part.files(folder)]


def model_texts(model: Model, folder: Path) -> list[str]:
    """Its equations and its rival's, with their macros carried out."""
    return [_expanded(part, folder) for part in _written_parts(model)]


def files_digest(model: Model, folder: Path) -> str:
    """Changes with the content of any file that the model reads. Dates would miss an older copy put in its place."""
    digest = hashlib.sha256()
    for path in model_files(model, folder):
        with suppress(InputError):
            digest.update(hashlib.sha256(read_text(path).encode()).digest())
    return digest.hexdigest()


def attached(study: Study, dataset: Catalogue, folder: Path, whole: bool) -> tuple[Study, dict[str, bytes]]:
    """The study pointing into `files/`, and what lies there. If it must be `whole`, a missing file is an error.

    Data go in as they were read, not as the original file, which may since have changed, and whose
    properties may name its author and folder.
    """
    files, sources, models = {}, [], dict(study.models)
    for number, ((source, reading), snapshot) in enumerate(
        zip(dataset.readings, dataset.snapshots(), strict=True), 1
    ):
        if not source.text:
            if whole and reading is None:
                raise InputError(f"{source.label} could not be read.")
            source = replace(
                source, file=f"files/data-{number}/{_plain(PurePath(source.file).stem or 'data')}.wold-data"
            )
            files[source.file] = snapshot
        sources.append(source)
    for number, (name, model) in enumerate(study.models.items(), 1):
        if not isinstance(model, ModelSettings):
            continue
        place = f"files/model-{number}"
        try:
            with within("models", name):
                models[name], own = bundled(model, folder, place)
        except InputError:
            if whole:
                raise
            model, own = _with_rival_text(model, ""), {}
            models[name] = replace(model, file=model.file and f"{place}/{_plain(PurePath(model.file).name)}")
        files |= own
    return replace(with_sources(study, sources), models=models), files


def bundled[M: ModelSettings](model: M, folder: Path, place: str) -> tuple[M, dict[str, bytes]]:
    """The model pointing into `place`, and the files there, which name none of the folders that they came from."""
    if rival := _rival(model):
        with within("rival"):
            alone = rival.files(folder) in ([], [folder / rival.file])
            model = _with_rival_text(model, rival.source(folder) if alone else _expanded(rival, folder))
    main, text, needed = folder / (model.file or UNNAMED), model.source(folder).encode(), model.files(folder)
    if not model.file and not needed:
        return model, {}
    contents = {main: text} | {path: _read(path) for path in needed}
    if any(map(_ABSOLUTE_IN_A_MACRO.search, (text, *contents.values()))):
        contents, model = {main: _expanded(model, folder).encode()}, replace(model, text="")
    names = {path: Path(os.path.relpath(path, main.parent)) for path in contents}
    base = Path(place, *["in"] * max(name.parts.count("..") for name in names.values()))
    places = {path: Path(os.path.normpath(base / name)).as_posix() for path, name in names.items()}
    return replace(model, file=places[main]), {places[path]: content for path, content in contents.items()}


def _written_parts(model: Model) -> list[ModelSettings]:
    return [part for part in (model, _rival(model)) if isinstance(part, ModelSettings)]


def _rival(model: object) -> ModelSettings | None:
    rival = getattr(model, "rival", None)
    return ModelSettings(file=rival.file, text=rival.text) if rival else None


def _with_rival_text[M: ModelSettings](model: M, text: str) -> M:
    rival = getattr(model, "rival", None)
    return replace(model, rival=replace(rival, file="", text=text or rival.text)) if rival else model


def _expanded(model: ModelSettings, folder: Path) -> str:
    """With its macros carried out, so that it needs no other file."""
    beside = (folder / (model.file or UNNAMED)).parent
    return "\n".join(line for _, line in expand(model.source(folder), lambda name: read_text(beside / name)))


def _plain(name: str) -> str:
    return "".join("_" if letter in '\\/:*?"<>|' else letter for letter in name)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "file") from None
