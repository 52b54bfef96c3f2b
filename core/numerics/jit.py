"""The one way that Wold compiles a function."""

from collections.abc import Callable
from typing import Any, cast

import numba

from wold.core.numerics.kernel_store import KernelStore, use_shipped_processor

# Sums may be reordered, so that they vectorise, but NaN and infinity keep their meaning. (With "nsz" as
# well, LLVM would fold numba's isfinite to true.)
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}

use_shipped_processor()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, keep the result on disk, and run without the interpreter lock."""
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    dispatcher._cache = KernelStore(function)
    return cast(F, dispatcher)


def step[F: Callable[..., Any]](function: F) -> F:
    """A part of a kernel: called from compiled code only, and inlined there, so it costs no call.

    It counts no references, which can take a quarter of a small kernel's time; so it cannot make or return an array.
    """
    assert "ndarray" not in str(function.__annotations__.get("return")), "only a kernel can return an array"
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(F, numba.njit(**options, **_OPTIONS)(function))
