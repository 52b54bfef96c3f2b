"""The Linux package's install script, with a stand-in for the interpreter."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.shared import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a Linux script")


def test_installing_again_and_removing(tmp_path):
    package, home = tmp_path / "wold-1", tmp_path / "a user's home"
    shutil.copytree(ROOT / "packaging/linux", package)
    shutil.copy(ROOT / "resources/icons/wold.svg", package)
    (python := package / "runtime/bin/python3.15").parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\nprintf "%s|" "$@"')
    python.chmod(0o755)
    home.mkdir()

    def call(*command):
        return subprocess.check_output(command, env={"HOME": str(home), "PATH": os.defpath}, text=True)

    program = home / ".local/share/wold/program"
    call(package / "install.sh")
    (program / "outdated").touch()
    call(package / "install.sh")
    assert not (program / "outdated").exists()
    shutil.rmtree(package)
    assert call(home / ".local/bin/wold", "a b.wold") == "-I|-m|wold.main|a b.wold|"
    entry = home / ".local/share/applications/wold.desktop"
    assert shlex.split(entry.read_text().split("Exec=")[1]) == [str(program / "wold"), "%f"]

    call(program / "install.sh", "--remove")
    assert list(home.rglob("*wold*")) == []
