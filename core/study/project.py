"""Project files: a study with its data, model files and results, in one zip archive.

project.json          the format, the program's version, the seed, and the folder of each model's results
study.toml            the study, pointing into files/
files/…               a snapshot of each data file as it was read, and the model files
results/N/index.json  a model's summary and result shapes; their arrays are in results/N/numbers
"""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from wold.core import __version__
from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError
from wold.core.results.storage import Decoder, Encoder
from wold.core.study.attachments import attached, model_files
from wold.core.study.files import (
    UNPACKED_PREFIX,
    parse_study,
    read_study_text,
    study_from,
    study_text,
    with_files,
    write_atomically,
)
from wold.core.study.result import Stored
from wold.core.study.study import Study

SUFFIX = ".wold"
PROJECT_FORMAT = 1
MAX_BYTES = 2_000_000_000
MAX_TEXT_BYTES = 200_000_000
MAX_MEMBERS = 5_000
# The folders of an absolute path. A division such as "a /b" has no second slash, and an address has a colon before.
_FOLDERS = re.compile(
    r"""(?<![^\s"'(=#])(?:[A-Za-z]:[\\/]+|\\\\+|~?/(?=\w[^\s/]*/))(?:[^\\/\n"':;]{1,100}[\\/]+)+"""
)


StudyLike = str | PathLike[str] | Mapping[str, Any] | Study


@dataclass(frozen=True, eq=False)
class Opened:
    """A study from a study file, a project file or Python. A project's files last as long as this does."""

    study: Study
    folder: Path  # what its paths are relative to
    text: str = ""
    results: Mapping[str, Stored] = field(default_factory=dict)
    unpacked: TemporaryDirectory[str] | None = None


def open_study(source: StudyLike) -> Opened:
    if isinstance(source, Mapping | Study):
        return Opened(study_from(source), Path())
    path = Path(source)
    if is_project(path):
        return _read_project(path)
    text = read_study_text(path)
    return Opened(parse_study(text), path.parent, text)


def is_project(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def write_project(
    path: Path,
    study: Study,
    dataset: Catalogue,
    folder: Path,
    results: Mapping[str, Stored],
    original: str = "",
    *,
    whole: bool = True,
) -> str:
    """Returns the study's text as stored. `original` is the text it was read from, for its comments.

    Only a copy for recovery need not be `whole`, and may lack a file that cannot be read.
    """
    try:
        study, files = attached(study, dataset, folder, whole)
    except InputError as error:
        raise InputError(
            f"{path.name} was not saved, since a project holds all its files. {error} "
            "Put that right, or save as a study (.toml)."
        ) from None
    text, places = (
        study_text(study, _without_folders(original)),
        {name: f"results/{at + 1}" for at, name in enumerate(results)},
    )
    header = {"format": PROJECT_FORMAT, "version": __version__, "seed": study.seed, "results": places}
    members = {"project.json": json.dumps(header, indent=2).encode(), "study.toml": text.encode(), **files}
    for name, stored in results.items():
        encoder = Encoder()
        index = {
            "summary": stored.summary,
            "shapes": {key: encoder.encode(s) for key, s in stored.shapes.items()},
        }
        members[f"{places[name]}/index.json"] = json.dumps(index).encode()
        members[f"{places[name]}/numbers"] = bytes(encoder.numbers)
    _check_sizes({name: len(content) for name, content in members.items()}, path)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A bare ZipInfo has a fixed date, so that the same project gives the same bytes.
            method = zipfile.ZIP_STORED if name.endswith("/numbers") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    write_atomically(path, buffer.getvalue())
    return text


def _without_folders(text: str) -> str:
    """Paths in the comments keep only the file's name. Any value that this touches is put right by `study_text`."""
    lines = (line.partition("#") for line in text.split("\n"))
    cleaned = "\n".join(code + mark + _FOLDERS.sub("", comment) for code, mark, comment in lines)
    try:
        parse_study(cleaned)
    except InputError:
        return ""
    return cleaned


def _read_project(path: Path) -> Opened:
    with _refusing_damage(path), zipfile.ZipFile(path) as archive:
        _check_sizes({member.filename: member.file_size for member in archive.infolist()}, path)
        header = json.loads(archive.read("project.json"))
        if header["format"] > PROJECT_FORMAT:
            raise InputError(
                f"{path.name} was saved by Wold {header['version']}, in format {header['format']}. This is Wold "
                f"{__version__}, which reads format {PROJECT_FORMAT}: install the newer version."
            )
        text = archive.read("study.toml").decode()
        study = with_files(parse_study(text), _inside)
        results = {name: _stored(archive, place) for name, place in header["results"].items()}
        unpacked = TemporaryDirectory(prefix=UNPACKED_PREFIX)
        project = Opened(study, Path(unpacked.name), text, results, unpacked)
        for name in (
            name for name in archive.namelist() if name.startswith("files/") and not name.endswith("/")
        ):
            target = project.folder / _inside(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(archive.read(name))
        # Otherwise saving it again would pack a file of this computer's into it.
        for file in (file for model in study.models.values() for file in model_files(model, project.folder)):
            if not file.resolve().is_relative_to(project.folder.resolve()):
                raise ValueError(f"it points outside itself, to {file.name}")
    return project


def _stored(archive: zipfile.ZipFile, place: str) -> Stored:
    index: dict[str, Any] = json.loads(archive.read(f"{place}/index.json"))
    decoder = Decoder(archive.read(f"{place}/numbers"))
    return Stored(
        dict(index["summary"]), {key: decoder.decode(shape) for key, shape in index["shapes"].items()}
    )


def _inside(name: str) -> str:
    """A project reads and writes nothing but its own files, whatever it says."""
    if (
        not name.startswith("files/")
        or ":" in name
        or ".." in (*PurePosixPath(name).parts, *PureWindowsPath(name).parts)
    ):
        raise ValueError(f"it points outside itself, to {name}")
    return name


def _check_sizes(sizes: Mapping[str, int], path: Path) -> None:
    text = sum(size for name, size in sizes.items() if name.endswith((".json", ".toml")))
    if sum(sizes.values()) > MAX_BYTES or text > MAX_TEXT_BYTES or len(sizes) > MAX_MEMBERS:
        raise InputError(
            f"{path.name} is too large: a project may hold {MAX_BYTES // 10**9} GB in {MAX_MEMBERS:,} files, "
            f"with {MAX_TEXT_BYTES // 10**6} MB of text."
        )


@contextmanager
def _refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        ArithmeticError,
    ) as error:
        raise InputError(f"{path.name} is damaged, or is not a Wold project ({error}).") from None
