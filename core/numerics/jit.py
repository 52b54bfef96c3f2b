"""The one way that Wold compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from wold.core.numerics.kernel_cache import cache_folder

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise, but NaN and infinity keep their meaning. (With "nsz" as
# well, LLVM would fold numba's isfinite to true.)
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    # Numba reads the folder as it decorates; the setting is put back for the host program's own functions.
    previous, numba.config.CACHE_DIR = (
        numba.config.CACHE_DIR,
        str(cache_folder(function.__code__.co_filename)),
    )
    try:
        return cast(F, numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = previous


def step(function: F) -> F:
    """A part of a kernel: called from compiled code only, and inlined there, so it costs no call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(F, numba.njit(**options)(function))
