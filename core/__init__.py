"""Everything that computes. It never imports Qt.

from wold.core import run
run("study.toml")["baseline"].table("responses")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wold.core.errors import InputError

if TYPE_CHECKING:
    from wold.core.data.printing import read_data
    from wold.core.data.updating import update_data
    from wold.core.study.export.draws import draws, save_draws
    from wold.core.study.export.tables import save_table
    from wold.core.study.running import compare, compare_forecasts, open_project, run, save_project

__all__ = [
    "InputError",
    "compare",
    "compare_forecasts",
    "draws",
    "open_project",
    "read_data",
    "run",
    "save_draws",
    "save_project",
    "save_table",
    "update_data",
]
__version__ = "0.2.0"


# Loaded on first use, so that the window can open before NumPy, pandas and numba have.
_HOMES = {
    "run": "study.running",
    "open_project": "study.running",
    "save_project": "study.running",
    "compare": "study.running",
    "compare_forecasts": "study.running",
    "draws": "study.export.draws",
    "save_draws": "study.export.draws",
    "save_table": "study.export.tables",
    "read_data": "data.printing",
    "update_data": "data.updating",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
