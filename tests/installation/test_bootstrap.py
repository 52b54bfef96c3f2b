"""What `packaging/bootstrap.py` does before it installs anything."""

import ast
import sys
from importlib.util import module_from_spec, spec_from_file_location

import pytest

from tests.shared import ROOT

FILE = ROOT / "packaging/bootstrap.py"


@pytest.fixture
def bootstrap(tmp_path):
    spec = spec_from_file_location("bootstrap", FILE)
    spec.loader.exec_module(module := module_from_spec(spec))
    module.VENV, module.PYTHON = tmp_path, tmp_path / "python"
    return module


def test_an_old_python_is_told_so(bootstrap, monkeypatch):
    ast.parse(FILE.read_text("utf-8"), feature_version=(3, 7))
    with pytest.raises(SystemExit, match=r"needs Python 3\.15"), monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 14, 0))
        bootstrap.main([])


def test_an_environment_of_another_python_is_made_afresh_and_only_once(bootstrap, monkeypatch):
    bootstrap.PYTHON.touch()
    (bootstrap.VENV / "requirements.txt.cpython-312.installed").touch()
    called = []
    monkeypatch.setattr(bootstrap.subprocess, "call", lambda command: called.append(command[2]) or 0)
    for name in ("requirements.txt", "requirements.txt", "requirements-dev.txt"):
        bootstrap.install_requirements(name)
    assert called == ["venv", "pip", "pip"]
