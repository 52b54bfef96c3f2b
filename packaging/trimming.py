"""Leave out what Wold never loads. Which shared libraries stay is read from the binaries that use them."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from targets import WINDOWS, Target, remove

_UNUSED_PYTHON = shutil.ignore_patterns(
    *(
        "__pycache__",
        "site-packages",
        "test",
        "config-*",
        "ensurepip",
        "idlelib",
        "pydoc_data",
        "venv",
    ),
    *("tkinter", "turtle*", "_tkinter*", "sqlite3", "_sqlite3*", "curses", "_curses*", "readline*"),
    *("_test*", "_ctypes_test*", "xx*", "_xx*", "*.pdb"),
    "_wmi*",  # optional, slow, and fatal under Wine
)
_UNUSED_FILES = ("tests", "*.pyi", "*.pxd", "*.pyx", "*.h", "*.a", "*.lib", "direct_url.json")
_QT_PLUGINS = (
    *(f"platforms/*q{name}*" for name in ("cocoa", "offscreen", "wayland", "windows", "xcb")),
    *("platformthemes/*", "platforminputcontexts/*compose*", "platforminputcontexts/*ibus*"),
    *("iconengines/*", "imageformats/*svg*", "imageformats/*jpeg*", "printsupport/*"),
    *("wayland-decoration-client/*", "wayland-shell-integration/*xdg*"),
)
_PYQTGRAPH_USES = ("QtOpenGL", "QtOpenGLWidgets", "QtSvg", "QtTest")
# Qt needs these on X11 and many desktops lack them; all have the rest.
_X11_HELPERS = re.compile(r"lib(xcb-(cursor|icccm|image|keysyms|render-util|util)|xkbcommon(-x11)?)\.so\.\d+")
_SHARED_LIBRARY = re.compile(r".*\.(dll|dylib|so(\.\d+)+)")


def linked(binaries: Iterable[Path], libraries: Iterable[Path]) -> set[Path]:
    """The libraries that these binaries name, those that they name in turn, and so on."""
    waiting, unused, used = list(binaries), set(libraries), set[Path]()
    while waiting:
        binary = waiting.pop()
        content = (binary / "Versions/A" / binary.stem if binary.is_dir() else binary).read_bytes().lower()
        named = {path for path in unused if _names(content, path)}
        used, unused = used | named, unused - named
        waiting += named
    return used


def _names(content: bytes, library: Path) -> bool:
    return library.name.lower().encode() + (b"/" if library.suffix == ".framework" else b"\0") in content


def copy_python(target: Target, base: Path, runtime: Path) -> None:
    for folder in (target.standard_library, target.extensions):
        shutil.copytree(base / folder, runtime / folder, ignore=_UNUSED_PYTHON, dirs_exist_ok=True)
    (runtime / target.python).parent.mkdir(exist_ok=True)
    shutil.copy(base / target.python, runtime / target.python)
    if target is WINDOWS:
        for file in (base / "pythonw.exe", *base.glob("*.dll")):
            shutil.copy(file, runtime)
    extensions = (path for path in (runtime / target.extensions).iterdir() if path.is_file())
    binaries = [runtime / target.python, *runtime.glob("python*.dll"), *extensions]
    for library in linked(binaries, _shared_libraries(base / target.libraries)):
        # Qt and NumPy use the system's C++ library, which must get the system's libgcc with it.
        if not library.name.startswith("libgcc_s"):
            shutil.copy(library, runtime if target is WINDOWS else runtime / target.libraries)


def copy_x11_helpers(base: Path, site: Path) -> None:
    for library in (base / "lib").iterdir():
        if _X11_HELPERS.fullmatch(library.name):
            shutil.copy(library, site / "PySide6/Qt/lib")


def trim_packages(site: Path) -> None:
    remove(site / "bin", site / "Scripts", site / "pyqtgraph/examples")
    for pattern in _UNUSED_FILES:
        remove(*(path for path in sorted(site.rglob(pattern)) if not path.is_relative_to(site / "wold")))


def trim_qt(site: Path) -> None:
    """Keep the modules that Wold's source names, the plug-ins of a desktop program, and what they link to."""
    pyside = site / "PySide6"
    qt = pyside / "Qt" if (pyside / "Qt").is_dir() else pyside
    source = "".join(path.read_text("utf-8") for path in (site / "wold").rglob("*.py"))
    modules = {*re.findall(r"\bQt[A-Z]\w+", source), *_PYQTGRAPH_USES}
    binaries = {path for path in pyside.glob("Qt*") if path.suffix in (".so", ".pyd")}
    binaries = {path for path in binaries if path.name.partition(".")[0] in modules}
    binaries |= {path for pattern in _QT_PLUGINS for path in (qt / "plugins").glob(pattern)}
    libraries = [*_shared_libraries(pyside), *_shared_libraries(qt / "lib"), *qt.glob("lib/*.framework")]
    kept = binaries | linked(binaries, libraries) | {*pyside.glob("*.py"), pyside / "support"}
    _keep_only(pyside, kept)


def _keep_only(folder: Path, kept: set[Path]) -> None:
    for path in set(folder.iterdir()) - kept:
        if any(each.is_relative_to(path) for each in kept):
            _keep_only(path, kept)
        else:
            remove(path)


def _shared_libraries(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if _SHARED_LIBRARY.fullmatch(path.name)]
