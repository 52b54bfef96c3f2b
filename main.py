"""The `wold` command."""

import sys
import types
from pathlib import Path


def mount_package() -> None:
    """Make this folder importable as `wold`, so that a clone runs without being installed."""
    package = types.ModuleType("wold")
    package.__path__ = [str(Path(__file__).resolve().parent)]
    sys.modules["wold"] = package
