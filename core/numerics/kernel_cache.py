"""Where compiled kernels are kept."""

import hashlib
import os
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

CORE = Path(__file__).resolve().parent.parent


@cache
def cache_folder() -> Path:
    """A folder named for the source of every kernel.

    Numba notices an edit to a kernel, but not to one that it calls in another file, and would then run
    stale code.
    """
    digest = hashlib.sha256(f"{CORE} {sys.version} {version('numba')}".encode())
    for path in sorted(CORE.rglob("*.py")):
        source = path.read_bytes()
        if b"numerics.jit import" in source or path.name == "jit.py":
            digest.update(source)
    root = Path(os.environ.get("WOLD_CACHE") or user_cache_path("wold", appauthor=False))
    return root / f"kernels-{digest.hexdigest()[:16]}"


def marker(stage: str) -> Path:
    """A file that exists once the "main" job's kernels, or "all" of them, are in the cache."""
    return cache_folder() / f"{stage}.ready"
