"""Collect the licences of everything that an installer holds."""

import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from targets import PACKAGING, ROOT

_LICENCE_FILE = re.compile(r"^(licen|copying|notice)|(licen[cs]e|legal code).*\.txt$", re.IGNORECASE)


@dataclass(frozen=True)
class Component:
    name: str
    version: str
    licence: str
    texts: list[Path]


def write_notices(prefixes: list[Path], runtime: Path, site: Path, out: Path) -> None:
    """Write the texts into `out`, and add the list to the manual. `prefixes` are conda environments."""
    components = sorted(
        [*_from_conda(prefixes, runtime), *_from_wheels(site)], key=lambda each: each.name.lower()
    )
    if lacking := [each.name for each in components if not each.texts]:
        raise SystemExit(f"No licence text was found for {', '.join(lacking)}.")
    shutil.copy(ROOT / "LICENSE", out / "LICENSE.txt")
    with (out / "THIRD-PARTY-LICENCES.txt").open("w", encoding="utf-8") as file:
        for each in components:
            file.write(f"{'=' * 78}\n{each.name} {each.version}: {each.licence}\n{'=' * 78}\n\n")
            file.writelines(f"{path.read_text('utf-8', 'replace')}\n\n" for path in each.texts)
    with (site / "wold/docs/licences.md").open("a", encoding="utf-8") as file:
        file.write("\n## In this installation\n\n| Component | Version | Licence |\n|---|---|---|\n")
        file.writelines(f"| {each.name} | {each.version} | {each.licence} |\n" for each in components)


def _from_conda(prefixes: list[Path], runtime: Path) -> Iterator[Component]:
    """The packages that some binary was taken from."""
    shipped = {path.name for path in runtime.rglob("*") if {".so", ".dll", ".dylib"} & {*path.suffixes}}
    for path in (*prefix.glob("conda-meta/*.json") for prefix in prefixes):
        record = json.loads(path.read_text("utf-8"))
        names = {Path(file).name for file in record["files"]}
        if names & shipped or ("t64.exe" in names and (runtime / "python.exe").exists()):
            texts = (Path(record["link"]["source"]) / "info/licenses").rglob("*")
            yield Component(
                record["name"], record["version"], record["license"], sorted(filter(Path.is_file, texts))
            )


def _from_wheels(site: Path) -> Iterator[Component]:
    for wheel in distributions(path=[str(site)]):
        if wheel.name.lower().startswith(("pyside6", "shiboken6")):  # their wheels carry no licence text
            yield Component(
                wheel.name, wheel.version, "LGPL-3.0-only", sorted((PACKAGING / "licences").iterdir())
            )
        elif wheel.name != "wold":
            about = wheel.metadata.json
            classes = [
                text.split(" :: ")[-1] for text in about.get("classifier", ()) if text.startswith("License")
            ]
            licence = (
                about.get("license_expression")
                or " or ".join(classes)
                or about.get("license")
                or "see the text"
            )
            texts = [
                site / file
                for file in wheel.files or ()
                if (_LICENCE_FILE.search(file.name) or "licenses" in file.parts) and (site / file).is_file()
            ]
            yield Component(wheel.name, wheel.version, str(licence).splitlines()[0], texts)
