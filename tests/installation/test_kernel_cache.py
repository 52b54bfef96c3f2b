"""Compiled kernels survive a move, a read-only or damaged cache, and do not pile up."""

import os
import platform
import shutil
import subprocess
import sys
import time

import pytest

from tests.shared import ROOT
from wold.core.numerics import kernel_cache

SCRIPT = (
    "import main; main.mount_package(); from wold.core.probe import f;"
    "print(f(2.0), len(f.stats.cache_hits), f.targetctx.codegen().magic_tuple()[1])"
)


@pytest.fixture
def program(tmp_path):
    folder = tmp_path / "program"
    shutil.copytree(ROOT / "core", folder / "core", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "main.py", folder)
    (folder / "core/probe.py").write_text(
        "from wold.core.numerics.jit import kernel\n@kernel\ndef f(x): return 3 * x\n"
    )
    return folder


def outcome(program, cache):
    """The kernel's answer, whether it was loaded, and the processor that it was compiled for."""
    environment = os.environ | {"WOLD_CACHE": str(cache)}
    command = [sys.executable, "-B", "-c", SCRIPT]
    return subprocess.check_output(command, cwd=program, env=environment, text=True).split()


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 processors")
def test_shipped_kernels_load_after_a_move_with_no_cache_but_only_on_their_processors(program, tmp_path):
    (program / "kernels").mkdir()
    (program / "kernels/processor").write_text("x86-64 sse2")
    assert outcome(program, program) == ["6.0", "0", "x86-64"]
    moved, no_folder = program.rename(tmp_path / "moved"), tmp_path / "file"
    no_folder.touch()
    assert outcome(moved, no_folder) == ["6.0", "1", "x86-64"]
    (moved / "kernels/processor").write_text("x86-64 sse2 unheard-of")
    answer, loaded, processor = outcome(moved, no_folder)
    assert (answer, loaded) == ("6.0", "0")
    assert processor != "x86-64"


def test_a_damaged_cache_is_replaced(program, tmp_path):
    outcome(program, tmp_path)
    for file in (tmp_path / "kernels").glob("*/*"):
        file.write_bytes(file.read_bytes()[:30])
    assert [outcome(program, tmp_path)[:2] for _ in range(2)] == [["6.0", "0"], ["6.0", "1"]]


def test_only_long_unused_kernels_of_other_versions_are_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("WOLD_CACHE", str(tmp_path))
    ours = kernel_cache.folder_name(str(ROOT / "core/numerics/quantiles.py"))
    for name, days in {ours: 90, "a" * 16: 90, "b" * 16: 3, "notes": 90}.items():
        (tmp_path / "kernels" / name).mkdir(parents=True)
        os.utime(tmp_path / "kernels" / name, (time.time() - days * 86400,) * 2)
    kernel_cache.remove_old_kernels()
    assert {path.name for path in (tmp_path / "kernels").iterdir()} == {ours, "b" * 16, "notes"}
