"""Everything that computes. It never imports Qt.

from wold.core import run
run("study.toml")["baseline"].table("responses")
"""

from wold.core.errors import InputError
from wold.core.version import __version__ as __version__

# Loaded on first use, so that the window can open before NumPy, pandas and numba have.
lazy from wold.core.data.printing import read_data
lazy from wold.core.data.updating import update_data
lazy from wold.core.study.export.draws import draws, save_draws
lazy from wold.core.study.export.tables import save_table
lazy from wold.core.study.running import compare, compare_forecasts, open_project, run, save_project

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
