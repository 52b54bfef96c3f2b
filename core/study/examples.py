"""The bundled example studies."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from wold.core.errors import InputError, unknown

RESOURCES = Path(__file__).resolve().parents[2] / "resources"
_FIRST = "monetary-policy"


@dataclass(frozen=True)
class Example:
    path: Path
    title: str
    description: str


def examples() -> dict[str, Example]:
    found = {}
    for path in sorted(
        (RESOURCES / "examples").glob("*.toml"), key=lambda path: (path.stem != _FIRST, path.stem)
    ):
        keys = tomllib.loads(path.read_text(encoding="utf-8"))
        found[path.stem] = Example(path, keys["title"], keys["description"])
    return found


def example_path(name: str) -> Path:
    known = examples()
    if name not in known:
        raise InputError(unknown("example", name, known))
    return known[name].path
