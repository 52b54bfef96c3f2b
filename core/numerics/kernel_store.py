"""Save and load one kernel's machine code, in place of numba's own cache.

Numba's cache is tied to the path of the source, must be writable even to be read, and lets two processes
that compile at once overwrite each other's entries.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import llvmlite.binding
import numba
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from wold.core.numerics.kernel_cache import SHIPPED, folder_name, user_cache


class KernelStore(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = folder_name(function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        for root in (SHIPPED, user_cache()):
            with suppress(Exception):  # a damaged file can fail in any way, and is compiled afresh
                file = self._file(root / self._folder, signature, context.codegen())
                if (saved := file.load(signature)) is not None:
                    return CompileResult._rebuild(context, *saved)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that only this process can use
            return
        folder = user_cache() / self._folder
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            file = self._file(folder, signature, compiled.codegen)
            file.flush()
            file.save(signature, compiled._reduce())

    def _file(self, folder: os.PathLike[str], signature: Any, generator: Any) -> Any:
        function = self._function
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        identity = (function.__module__, function.__qualname__, str(signature), generator.magic_tuple())
        stamp = hashlib.sha256(repr(identity).encode() + dumps(cells)).hexdigest()
        return IndexDataCacheFile(os.fspath(folder), f"{function.__name__}-{stamp[:12]}", stamp)


def use_shipped_processor() -> None:
    """Target the family of processors that an installer's kernels were compiled for, if this is one."""
    name, *features = _shipped_processor()
    if name and all(llvmlite.binding.get_host_cpu_features().get(feature) for feature in features):
        os.environ.setdefault("NUMBA_CPU_NAME", name)
        os.environ.setdefault("NUMBA_CPU_FEATURES", "")
        numba.config.reload_config()


def uses_shipped_kernels() -> bool:
    return bool(_shipped_processor()[0] == numba.config.CPU_NAME)


def _shipped_processor() -> list[str]:
    """The family's name in LLVM, then the features that tell its members."""
    file = SHIPPED / "processor"
    return file.read_text(encoding="utf-8").split() if file.exists() else [""]
