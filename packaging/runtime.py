"""The part that all installers share: a private Python with Wold, its libraries and its compiled kernels.

Nothing is frozen. Wold goes in as its wheel, with whatever that requires, so the build lists no modules.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from notices import write_notices
from targets import PACKAGING, PYTHON, ROOT, WINDOWS, Target, call, program, remove
from trimming import copy_python, copy_x11_helpers, trim_packages, trim_qt

_PYTHON, _UV = f"python={PYTHON}", "uv==0.14.1"
_PINS = PACKAGING / "requirements.txt"
_NOT_SOURCE = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")


class Build:
    def __init__(self, target: Target, work: Path) -> None:
        self.target, self.work = target, work
        self.base, self.stage = work / "base", work / "stage"
        self.version = re.findall(r'__version__ = "(.*)"', (ROOT / "core/version.py").read_text("utf-8"))[0]
        tools = work.parent / f"tools-{PYTHON}"  # its Python writes the bytecode, so must be the same
        self._tools = tools / ("python.exe" if os.name == "nt" else "bin/python")
        remove(work)
        self.stage.mkdir(parents=True)
        if not self._tools.exists():
            _create(tools, _PYTHON, "pip")
        call(self._tools, "-m", "pip", "install", "--quiet", "--root-user-action", "ignore", _UV)

    def make_runtime(self, runtime: Path, notices: Path) -> None:
        """`notices` is the folder for the licence texts."""
        target, site = self.target, runtime / self.target.standard_library / "site-packages"
        print("Fetching Python and the libraries", flush=True)
        _create(self.base, "--platform", target.conda, _PYTHON, "pip", *target.packages)
        copy_python(target, self.base, runtime)
        # From a copy, since setuptools would add whatever an earlier build left behind.
        source = shutil.copytree(ROOT, self.work / "source", ignore=_NOT_SOURCE)
        self._uv("build", "--wheel", "--out-dir", self.work, source)
        options = ("--python-platform", target.wheels, "--only-binary", ":all:", "--link-mode", "copy")
        self._uv("pip", "install", "--target", site, "-c", _PINS, *options, next(self.work.glob("*.whl")))

        print("Trimming", flush=True)
        trim_qt(site)
        trim_packages(site)
        prefixes = [self.base]
        if target.system == "linux":
            copy_x11_helpers(self.base, site)
            # Qt's wheel holds ICU without its licence, which conda-forge's build of that version has.
            icu = next(site.glob("PySide6/Qt/lib/libicuuc.so.*")).suffix[1:]
            prefixes.append(self.work / "icu")
            _create(prefixes[-1], "--no-deps", f"icu={icu}")
        write_notices(prefixes, runtime, site, notices)
        # Bytecode that is never checked against file times stays valid in a copy that cannot be written.
        unchecked = ("--invalidation-mode", "unchecked-hash")
        call(self._tools, "-m", "compileall", "-q", "-j0", *unchecked, "-s", runtime, runtime)

        print("Compiling the kernels", flush=True)
        (site / "wold/kernels").mkdir()
        (site / "wold/kernels/processor").write_text(target.processor, encoding="utf-8")
        self._wold(runtime, site / "wold", "compile")
        self._wold(runtime, self.work / "empty-cache", "selftest", "--no-window")

    def make_icon(self, path: Path) -> None:
        qt = re.findall(r"PySide6\S+", _PINS.read_text("utf-8"))[0]
        self._uv(
            "run",
            "--no-project",
            "--with",
            qt,
            PACKAGING / "icons.py",
            ROOT / "resources/icons/wold.svg",
            path,
        )

    def _uv(self, *arguments: str | Path) -> None:
        environment = {"UV_PYTHON": str(self._tools), "MACOSX_DEPLOYMENT_TARGET": "14.0"}
        call(self._tools, "-m", "uv", "--quiet", *arguments, **environment)

    def _wold(self, runtime: Path, cache: Path, *arguments: str) -> None:
        command = (str(runtime / self.target.python), "-I", "-B", "-m", "wold.main", *arguments)
        if self.target is WINDOWS and sys.platform != "win32":
            # Wine's own C library lacks functions that NumPy calls, so it is told to take the bundled one.
            wine = {"WINEPREFIX": str(self.work / "wine"), "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml="}
            call(program("wine"), *command, WOLD_CACHE=f"Z:{cache}", WINEDEBUG="-all", **wine)
        else:
            call(*command, WOLD_CACHE=str(cache))


def _create(prefix: Path, *arguments: str) -> None:
    channel = ("--override-channels", "--channel", "conda-forge")
    call(program("micromamba"), "create", "-qy", "--prefix", prefix, *channel, *arguments)
