"""The wheel holds every file, names every library, and works away from the checkout."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions

import pytest

from tests.shared import ROOT

FOLDERS = ("core", "gui", "resources", "docs")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def names(requirements):
    return {re.match(r"[\w.-]+", text)[0].lower().replace("_", "-") for text in requirements}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, site = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("main.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def test_no_file_is_left_out_and_none_is_added(installed):
    def files(root, *folders):
        paths = (path for folder in folders for path in (root / folder).rglob("*") if path.is_file())
        return {path.relative_to(root).as_posix() for path in paths if "__pycache__" not in path.parts}

    expected = {name for name in files(ROOT, *FOLDERS) if "/." not in name}
    assert files(installed / "wold", ".") == expected | {"main.py"}
    assert [path.name for path in installed.iterdir() if path.suffix != ".dist-info"] == ["wold"]


def test_the_selftest_passes_away_from_the_checkout(installed):
    # -S keeps an editable install of the checkout out of sight; the libraries are found by path.
    libraries = [folder for folder in sys.path if folder.endswith("site-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(libraries)}
    command = [sys.executable, "-S", "-m", "wold.main", "selftest"]
    done = subprocess.run(command, cwd=installed, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The window: drew" in done.stdout


def test_every_library_that_is_imported_is_required_and_pinned():
    imported = set()
    for path in (path for folder in ("core", "gui") for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = (
                    [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                )
                imported |= {module.partition(".")[0] for module in modules}
    pinned = names((ROOT / "packaging/requirements.txt").read_text().split())
    assert names(PROJECT["dependencies"]) <= pinned
    optional = names(text for extra in PROJECT.get("optional-dependencies", {}).values() for text in extra)
    known, homes = pinned | optional | {"shiboken6"}, packages_distributions()
    outside = imported - sys.stdlib_module_names - {"wold"}
    assert {module for module in outside if not names(homes.get(module, [module])) & known} == set()
