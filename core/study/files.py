"""Read and write study files."""

import errno
import filecmp
import hashlib
import os
import re
import shutil
import tomllib
import uuid
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Comment, InlineTable, Table, Whitespace

from wold.core.equations.settings import ModelSettings
from wold.core.errors import InputError
from wold.core.settings import Settings, dump, fields, in_lower_case, load, replace
from wold.core.study.attachments import UNNAMED, bundled
from wold.core.study.examples import RESOURCES
from wold.core.study.study import FORMAT, Model, Study

MAX_STUDY_BYTES = 20_000_000
_INLINE = 100  # a depth at which nothing can be a section
UNPACKED_PREFIX = "wold-project-"  # of the temporary folder that holds an open project's files
_RESERVED_ON_WINDOWS = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def read_study_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_STUDY_BYTES:
            raise InputError(f"{path} is larger than the {MAX_STUDY_BYTES // 10**6} MB that a study may be.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a study: a study is TOML text, saved as UTF-8.") from None


def parse_study(text: str) -> Study:
    try:
        return study_from(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The study is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError("The study nests lists or tables too deeply.") from None


def study_from(plain: Mapping[str, Any] | Study) -> Study:
    """Validate a study given as dictionaries and lists, or built from the settings classes."""
    keys = dump(plain) if isinstance(plain, Study) else in_lower_case(plain)
    if (version := keys.pop("format", FORMAT)) != FORMAT:
        raise InputError(
            f"This Wold reads format {FORMAT}, not {version!r}. A later format needs a newer Wold.", "format"
        )
    study = load(Study, keys)
    check_file_names(list(study.models), "models")
    return study


def check_file_names(names: list[str], *place: str) -> None:
    """Models and tables give their names to folders and files, on any system."""
    for position, name in enumerate(names):
        if not re.fullmatch(r'(?![. ])[^\\/:*?"<>|\x00-\x1f]{1,100}(?<![. ])', name) or re.fullmatch(
            _RESERVED_ON_WINDOWS, name
        ):
            raise InputError(f"'{name}' cannot name a file. Use letters, digits, spaces, - and _.", *place)
        if name.casefold() in (earlier.casefold() for earlier in names[:position]):
            raise InputError(f"The name '{name}' is taken; letter case does not tell names apart.", *place)


def save_study(study: Study, folder: Path, path: Path, original: str = "") -> str:
    """Write a study whose paths are relative to `folder`, so that they still lead to its files."""
    target = path.resolve().parent

    def relocated(file: str) -> str:
        source = (folder / file).resolve()
        if Path(file).is_absolute() or file.startswith("~/") or folder.resolve() == target:
            return file
        if _is_transient(source) and source.is_file():
            source = _copy_into(target, source)
        return Path(os.path.relpath(source, target) if source.drive == target.drive else source).as_posix()

    def carried(model: Model) -> Model:
        """What a model includes is found beside its file, so the two go together."""
        if not isinstance(model, ModelSettings) or folder.resolve() == target:
            return with_files(model, relocated)
        main = folder / (model.file or UNNAMED)
        if not set(model.files(folder)) - {main}:
            return with_files(model, relocated)
        if not _is_transient(main.resolve()):
            return with_files(replace(model, file=model.file or UNNAMED), relocated)
        return _copy_with_includes(model, folder, target, main.stem)

    models = {name: carried(model) for name, model in study.models.items()}
    text = study_text(replace(with_files(replace(study, models={}), relocated), models=models), original)
    write_atomically(path, text)
    return text


def _is_transient(path: Path) -> bool:
    """A study must not depend on where Wold is installed, nor on a folder that is about to go."""
    return path.is_relative_to(RESOURCES) or any(part.startswith(UNPACKED_PREFIX) for part in path.parts)


def _copy_with_includes[M: ModelSettings](model: M, folder: Path, target: Path, stem: str) -> M:
    """Into a folder of that name, or the next one in which no different file is in the way."""
    try:
        for number in count(1):
            copy, files = bundled(model, folder, f"{stem}-{number}" if number > 1 else stem)
            paths = {target / name: content for name, content in files.items()}
            if all(not path.exists() or path.read_bytes() == content for path, content in paths.items()):
                break
        for path in (path for path in paths if not path.exists()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, paths[path])
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}.") from None
    return copy


def with_files(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every setting called `file`."""
    if isinstance(value, Settings):
        parts = {key: getattr(value, key) for key in fields(type(value))}
        return type(value)(
            **{
                key: change(part) if key == "file" and part else with_files(part, change)
                for key, part in parts.items()
            }
        )
    if isinstance(value, dict):
        return {key: with_files(part, change) for key, part in value.items()}
    return tuple(with_files(part, change) for part in value) if isinstance(value, tuple) else value


def _copy_into(folder: Path, source: Path) -> Path:
    """A copy under the same name, or the next free one if a different file has that name."""
    copies = (
        folder / (f"{source.stem}-{number}{source.suffix}" if number > 1 else source.name)
        for number in count(1)
    )
    try:
        copy = next(copy for copy in copies if not copy.exists() or filecmp.cmp(source, copy, shallow=False))
        return copy if copy.exists() else Path(shutil.copyfile(source, copy))
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None


def study_text(study: Study, original: str = "") -> str:
    """The study as TOML. Given the text it was read from, its comments and layout are kept."""
    document = tomlkit.parse(_with_renamed_models(original, study))
    document[_spelled("format", document)], document[_spelled("seed", document)] = FORMAT, study.seed
    _merge(document, dump(parse_study(tomlkit.dumps(document))), dump(study) | {"seed": study.seed}, 0)
    text = tomlkit.dumps(document)
    # A layout that cannot be edited in place must not cost the content.
    return text if not original or _reads_as(text, study) else study_text(study)


def _reads_as(text: str, study: Study) -> bool:
    try:
        read = parse_study(text)
    except InputError:
        return False
    return read == study and list(read.models) == list(study.models)


def _with_renamed_models(text: str, study: Study) -> str:
    """Where a new name stands in the place of an old one, rename its headings, so that its comments stay."""
    earlier, renamed = list(parse_study(text).models), text
    for old, new in zip(earlier, study.models, strict=False):
        if old not in study.models and new not in earlier:
            heading = rf"(?m)(?<=^\[models\.){re.escape(tomlkit.key(old).as_string())}(?=[.\]])"
            renamed = tomlkit.key(new).as_string().join(re.split(heading, renamed))
    try:
        parse_study(renamed)
    except InputError:
        return text
    return renamed


def fingerprint(path: Path) -> str | None:
    """Changes when the file's content does; None if there is no file to read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() if path.stat().st_size < 2**32 else None
    except OSError:
        return None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    path = path.resolve()
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        if path.exists() and not os.access(path, os.W_OK):  # replacing it would get round that
            raise PermissionError(errno.EACCES, "the file is read-only")
        with temporary.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def _merge(
    table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any], depth: int
) -> None:
    """Touch only the keys that differ between `old` and `new`."""
    for key in old.keys() - new.keys():
        table.pop(_spelled(key, table), None)
    for key, value in new.items():
        written = _spelled(key, table)
        if written in new:  # two of the user's own names may differ in case alone
            written = key
        if written in table and old.get(key) == value:
            continue
        same_kind = (
            isinstance(value, dict)
            and isinstance(old.get(key), dict)
            and old[key].get("kind") == value.get("kind")
        )
        if same_kind and isinstance(table.get(written), MutableMapping):
            _merge(table[written], old[key], value, depth + 1)
        else:
            _set(table, written, _item(value, depth if not isinstance(table, InlineTable) else _INLINE))


def _spelled(key: str, table: Mapping[str, Any]) -> str:
    """The key in the letter case that the file has it in."""
    return key if key in table else next((other for other in table if other.lower() == key), key)


def _set(table: Any, key: str, item: Any) -> None:
    """A comment at the end of a section is about the next one, so a new key goes above it."""
    body = table.value.body if isinstance(table, Table) else []
    trailing: list[Any] = []
    while key not in table and body and isinstance(body[-1][1], Comment | Whitespace):
        trailing.insert(0, body.pop())
    table[key] = item
    body += trailing


def _holds_rows(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_rows, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _item(value: Any, depth: int) -> Any:
    """Sections for the data, each model, and tables that hold lists of tables; any other stays on one line."""
    if isinstance(value, dict):
        is_section = depth < 2 or (depth < _INLINE and _holds_rows(value))
        table: Any = tomlkit.table() if is_section else tomlkit.inline_table()
        for key, item in value.items():
            table[key] = _item(item, depth + 1 if is_section else _INLINE)
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_item(item, _INLINE) for item in value)
        return array.multiline(len(array.as_string()) > 70)
    if isinstance(value, str) and "\n" in value and "\r" not in value and not value.startswith("\n"):
        return tomlkit.string(value, multiline=True)
    return value
