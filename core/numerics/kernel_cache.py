"""Where compiled kernels are kept.

Numba notices an edit to a kernel, but not to a function or constant that it takes from another file, and
would then run stale code. So a module's cache folder is named for all the source that it is compiled from.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

CORE = Path(__file__).resolve().parent.parent


@cache
def cache_folder(module_file: str) -> Path:
    return _root() / _digest(_compiled_from(Path(module_file).resolve()))


@cache
def marker(stage: str) -> Path:
    """A file that exists once the "main" job's kernels, or "all" of them, are in the cache."""
    modules = (path for path in CORE.rglob("*.py") if _has_kernels(path))
    return _root() / f"{_digest({source for path in modules for source in _compiled_from(path)})}.{stage}"


@cache
def _root() -> Path:
    installation = hashlib.sha256(f"{CORE} {sys.version} {version('numba')}".encode()).hexdigest()[:12]
    return (
        Path(os.environ.get("WOLD_CACHE") or user_cache_path("wold", appauthor=False))
        / f"kernels-{installation}"
    )


@cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.exists() else ""


def _has_kernels(path: Path) -> bool:
    return re.search(r"^from wold\.core\.numerics\.jit import", _source(path), re.MULTILINE) is not None


def _compiled_from(path: Path) -> set[Path]:
    """The module, what it imports, and so on through every import that has kernels of its own."""
    found, waiting = {path}, [path]
    while waiting:
        names = re.findall(r"^from wold\.core\.([\w.]+) import", _source(waiting.pop()), re.MULTILINE)
        imported = {CORE / f"{name.replace('.', '/')}.py" for name in names} - found
        found |= imported
        waiting += filter(_has_kernels, imported)
    return found


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256("".join(map(_source, sorted(paths))).encode()).hexdigest()[:16]
