"""Set Wold up in `.venv`, then open the window or run the tests. Needs only Python 3.15 or later.

python packaging/bootstrap.py [ARGUMENTS]   set up, then run `wold ARGUMENTS`
python packaging/bootstrap.py test [...]    set up, then run the tests
python packaging/bootstrap.py setup         set up only, with the development tools
"""

# Written so that Python 3.6 and later get as far as the message about their age.

import ctypes
import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
COMPILED = "numba,llvmlite,numpy,scipy,pandas"  # never worth building from source
WITHOUT_QT = ("run", "data", "solve", "update", "compile", "--version", "--help", "-h")

# What Qt loads on Linux, and the package that holds it for apt-get, dnf and pacman.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig ttf-dejavu"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
}
INSTALLERS = {
    "apt-get": "apt-get update && apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
}


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_command(missing: "list[str]", manager: str) -> str:
    column = list(INSTALLERS).index(manager)
    return " ".join([INSTALLERS[manager], *sorted({QT_LIBRARIES[library][column] for library in missing})])


def run_as_root(command: str) -> None:
    """Run a package manager where that is permitted; otherwise stop and print what to run."""
    sudo = [] if os.geteuid() == 0 else ["sudo"] if sys.stdin.isatty() else ["sudo", "-n"]
    print(f"Installing system packages: {command}", flush=True)
    if (sudo and not shutil.which("sudo")) or subprocess.call([*sudo, "sh", "-c", command]) != 0:
        sys.exit(f"Wold needs system packages. Run this, then try again:\n\n    sudo sh -c '{command}'\n")


def install_qt_libraries() -> None:
    missing = [library for library in QT_LIBRARIES if not loads(library)]
    if not missing:
        return
    manager = next((name for name in INSTALLERS if shutil.which(name)), None)
    if manager is None:
        sys.exit(f"Qt needs these system libraries; install them and try again: {' '.join(missing)}")
    run_as_root(install_command(missing, manager))


def create_environment() -> None:
    command = [sys.executable, "-m", "venv", "--clear", str(VENV)]
    if subprocess.call(command) != 0:
        # Debian and Ubuntu ship Python without the part that makes environments.
        if not shutil.which("apt-get"):
            sys.exit("Python could not create a virtual environment.")
        run_as_root(f"{INSTALLERS['apt-get']} python3.{sys.version_info.minor}-venv")
        subprocess.check_call(command)


def install_requirements(name: str) -> None:
    """Install one requirements file and Wold itself, unless that was done since they last changed."""
    sources = [ROOT / "pyproject.toml", *sorted((ROOT / "packaging").glob("requirements*.txt"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources) + bytes(ROOT)).hexdigest()
    suffix = f"{sys.implementation.cache_tag}.installed"  # an environment of another Python is made afresh
    stamp = VENV / f"{name}.{suffix}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    if not (PYTHON.exists() and any(VENV.glob(f"*.{suffix}"))):
        create_environment()
    print("Installing Python packages into .venv", flush=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--only-binary", COMPILED, "-e", str(ROOT)]
    requirements = ROOT / "packaging" / name
    if subprocess.call([*pip, "-r", str(requirements)]) != 0:
        sys.exit("The packages could not be installed; the cause is above.")
    stamp.write_text(digest)


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 15):
        sys.exit(f"Wold needs Python 3.15 or later. This is {platform.python_version()} ({sys.executable}).")
    command = arguments[0] if arguments else ""
    if sys.platform == "linux" and command not in WITHOUT_QT and "--no-window" not in arguments:
        install_qt_libraries()
    install_requirements("requirements-dev.txt" if command in ("test", "setup") else "requirements.txt")
    if command == "setup":
        return 0
    if command == "test":
        return subprocess.call([str(PYTHON), "-m", "pytest", "-q", "-n", "2", *arguments[1:]], cwd=ROOT)
    return subprocess.call([str(PYTHON), str(ROOT / "main.py"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
