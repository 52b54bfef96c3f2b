"""The bundled example studies."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from wold.core.errors import InputError, unknown

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
# As the gallery shows them: under each topic, the simplest first.
TOPICS = {
    "Structural VARs": (
        "monetary-policy",
        "supply-and-demand",
        "october-1979",
        "long-run",
        "many-shocks",
    ),
    "Forecasting and specification": (
        "forecast-round",
        "var-against-bvar",
        "money-demand",
    ),
    "Equation models": (
        "new-keynesian",
        "real-business-cycle",
        "smets-wouters",
        "haavelmo",
        "klein",
    ),
    "Inference by moments and simulation": (
        "indirect-inference",
        "world-trade",
        "euler-equation",
        "moving-average",
        "short-rate",
        "oil-volatility",
        "travel-modes",
    ),
}
_NAMES = [name for names in TOPICS.values() for name in names]


@dataclass(frozen=True)
class Example:
    path: Path
    title: str
    description: str


def examples() -> dict[str, Example]:
    found = {}
    for name in _NAMES:
        keys = tomllib.loads((path := example_path(name)).read_text(encoding="utf-8"))
        found[name] = Example(path, keys["title"], keys["description"])
    return found


def example_path(name: str) -> Path:
    if name not in _NAMES:
        raise InputError(unknown("example", name, _NAMES))
    return RESOURCES / "examples" / f"{name}.toml"
