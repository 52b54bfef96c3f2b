"""Where compiled kernels are kept: beside the program, if an installer put them there, and in the user's cache.

Numba notices an edit to a kernel, but not to a function or constant that it takes from another file, and
would then run stale code. So a module's kernels are filed under all the source that they are compiled from.
The window asks here before it has loaded numba, so this module does not import it.
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

CORE = Path(__file__).resolve().parent.parent
SHIPPED = CORE.parent / "kernels"
_KEPT_DAYS = 30
_FOLDER = re.compile(r"[0-9a-f]{16}")


def user_cache() -> Path:
    return Path(os.environ.get("WOLD_CACHE") or user_cache_path("wold", appauthor=False)) / "kernels"


def can_keep_kernels() -> bool:
    try:
        user_cache().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=user_cache()).close()
    except OSError:
        return False
    return True


@cache
def folder_name(module_file: str) -> str:
    return _digest(_compiled_from(Path(module_file).resolve()))


def is_compiled(stage: str) -> bool:
    """Whether the "main" job's kernels, or "all" of them, have been compiled."""
    return any(os.access(root / _whole() / stage, os.F_OK) for root in (SHIPPED, user_cache()))


def mark_compiled(stage: str) -> None:
    with suppress(OSError):
        (user_cache() / _whole()).mkdir(parents=True, exist_ok=True)
        (user_cache() / _whole() / stage).touch()


def remove_old_kernels() -> None:
    """Delete other versions' kernels, once no Wold that needs them has been started for a month."""
    needed = {_whole(), *(folder_name(str(path)) for path in _kernel_modules())}
    with suppress(OSError):
        for folder in user_cache().iterdir():
            if folder.name in needed:
                os.utime(folder)
            elif _FOLDER.fullmatch(folder.name) and time.time() - folder.stat().st_mtime > _KEPT_DAYS * 86400:
                shutil.rmtree(folder, ignore_errors=True)


@cache
def _whole() -> str:
    return _digest({source for path in _kernel_modules() for source in _compiled_from(path)})


@cache
def _kernel_modules() -> list[Path]:
    return [path for path in CORE.rglob("*.py") if _has_kernels(path)]


@cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _has_kernels(path: Path) -> bool:
    return "\nfrom wold.core.numerics.jit import" in f"\n{_source(path)}"


@cache
def _imports(path: Path) -> set[Path]:
    """The files that a module's imports may name, as in `from a.b import c` or `from a import b`."""
    found = set()
    for package, names in re.findall(r"^from wold\.core([\w.]*) import (\([^)]*|.*)", _source(path), re.M):
        stem = CORE.joinpath(*package.split("."))
        modules = re.findall(r"\w+", names) if stem.is_dir() else []
        found |= {stem / f"{name}.py" for name in modules} or {stem.with_suffix(".py")}
    return found


def _compiled_from(path: Path) -> set[Path]:
    """The module, what it imports, and so on through every import that has kernels of its own."""
    found, waiting = {path}, [path]
    while waiting:
        imported = _imports(waiting.pop()) - found
        found |= imported
        waiting += filter(_has_kernels, imported)
    return found


@cache
def _compiler() -> str:
    return " ".join([sys.version, *map(version, ("numba", "llvmlite", "numpy"))])


def _digest(paths: Iterable[Path]) -> str:
    text = "".join([_compiler(), *map(_source, sorted(paths))])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
