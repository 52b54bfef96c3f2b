"""The bundled example studies."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wold.core.errors import InputError, unknown

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
_FIRST = "monetary-policy"
TOPICS = (
    "Structural VARs",
    "Forecasting and specification",
    "Equation models",
    "Inference by moments and simulation",
)


@dataclass(frozen=True)
class Example:
    path: Path
    title: str
    description: str
    topic: str


def examples() -> dict[str, Example]:
    found = {}
    for path in sorted(
        (RESOURCES / "examples").glob("*.toml"), key=lambda path: (path.stem != _FIRST, path.stem)
    ):
        keys = tomllib.loads(path.read_text(encoding="utf-8"))
        found[path.stem] = Example(path, keys["title"], keys["description"], _topic(keys))
    return found


def _topic(study: dict[str, Any]) -> str:
    model = next(iter(study["models"].values()))
    if model["kind"] == "nonlinear" or model.get("method") in ("wald", "indirect", "power", "bias"):
        return TOPICS[3]
    if model["kind"] == "equations":
        return TOPICS[2]
    return TOPICS[0] if model.keys() & {"restrictions", "scheme"} and "forecast" not in model else TOPICS[1]


def example_path(name: str) -> Path:
    known = examples()
    if name not in known:
        raise InputError(unknown("example", name, known))
    return known[name].path
