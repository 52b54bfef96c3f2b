"""The files that a model is read from."""

from contextlib import suppress
from pathlib import Path

from wold.core.equations.reading.macros import MAX_CHARACTERS, expand
from wold.core.errors import InputError


def read_text(path: Path) -> str:
    """Model files are UTF-8 or Latin-1, and only comments and titles hold anything but ASCII."""
    try:
        if path.stat().st_size > MAX_CHARACTERS:
            raise InputError(f"{path.name} is larger than the limit of {MAX_CHARACTERS:,} characters.")
        if not path.is_file():
            raise InputError(f"{path} is not a file.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{path.name!r} is not a file's name.") from None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")


def files_read(text: str, path: Path) -> list[Path]:
    """The existing files that reading this text at `path` touches, even if it has a mistake."""
    touched = [path, steady_state_file(path)]

    def include(name: str) -> str:
        touched.append(path.parent / name)
        return read_text(touched[-1])

    with suppress(InputError):
        if "include" in text.lower():
            expand(text, include)
    return [file for file in dict.fromkeys(touched) if file.is_file()]


def steady_state_file(path: Path) -> Path:
    return path.parent / f"{path.stem}_steadystate.m"
