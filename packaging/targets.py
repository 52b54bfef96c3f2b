"""What differs between the systems that installers are built for, and how the build runs programs."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
PYTHON = "3.15"


@dataclass(frozen=True)
class Target:
    system: str  # as in sys.platform
    conda: str  # the platform's name in conda-forge
    wheels: str  # and in uv
    processor: str  # the family that kernels are compiled for, and the features that tell its members
    python: str = f"bin/python{PYTHON}"
    standard_library: str = f"lib/python{PYTHON}"
    extensions: str = f"lib/python{PYTHON}/lib-dynload"
    libraries: str = "lib"
    packages: tuple[str, ...] = ()  # from conda-forge, beside Python


_AVX2 = "x86-64-v3 avx avx2 bmi bmi2 f16c fma lzcnt movbe"
LINUX = Target(
    *("linux", "linux-64", "x86_64-manylinux_2_34", _AVX2),
    packages=("xcb-util-cursor", "xcb-util-keysyms", "xcb-util-wm", "libxkbcommon"),
)
WINDOWS = Target(
    *("win32", "win-64", "x86_64-pc-windows-msvc", _AVX2),
    python="python.exe",
    standard_library="lib/python",  # conda-forge's layout, in place of Lib and DLLs
    extensions="lib/python/lib-dynload",
    libraries="Library/bin",
)
MACOS = Target("darwin", "osx-arm64", "aarch64-apple-darwin", "apple-m1")


def program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"The build needs {name} on the path.")


def call(*command: str | Path, **environment: str) -> None:
    """Output is passed on through a pipe, since Python under Wine cannot write to a redirected file."""
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | environment,
    ) as process:
        for line in process.stdout or ():
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    if process.returncode != 0:
        sys.exit(f"The build stopped, as this failed: {' '.join(map(str, command))}")


def remove(*paths: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
