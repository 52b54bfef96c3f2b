"""Everything that computes. It never imports Qt.

from wold.core import run
run("study.toml")["baseline"].table("responses")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wold.core.errors import InputError

if TYPE_CHECKING:
    from wold.core.study.running import run

__all__ = ["InputError", "run"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the window can open before NumPy, pandas and numba have.
    if name == "run":
        return import_module("wold.core.study.running").run
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
