"""Build an installer into dist/. Needs Python 3.15 or later, micromamba and the network.

python packaging/build.py linux     on Linux
python packaging/build.py windows   on Windows with NSIS, or on Linux with NSIS and Wine
python packaging/build.py macos     on macOS
"""

import argparse
import io
import plistlib
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Callable
from pathlib import Path

from runtime import Build
from targets import LINUX, MACOS, PACKAGING, ROOT, WINDOWS, Target, call, program


def linux(build: Build, out: Path) -> Path:
    folder = build.stage / "wold"
    build.make_runtime(folder / "runtime", folder)
    for file in (*(PACKAGING / "linux").iterdir(), ROOT / "resources/icons/wold.svg"):
        shutil.copy(file, folder)

    def unowned(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        entry.mode = 0o755 if entry.mode & 0o100 else 0o644
        return entry

    path = out / f"wold-{build.version}-linux-x86_64.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(folder, f"wold-{build.version}", filter=unowned)
    return path


def windows(build: Build, out: Path) -> Path:
    makensis = program("makensis")
    build.make_icon(build.stage / "wold.ico")
    build.make_runtime(build.stage / "wold-runtime", build.stage)
    # The launcher that pip gives every script: a program, the interpreter's path, and the script in a zip.
    launcher = next(build.base.rglob("distlib/t64.exe")).read_bytes()
    script = io.BytesIO()
    with zipfile.ZipFile(script, "w") as archive:
        archive.writestr("__main__.py", "from wold.main import main\nraise SystemExit(main())\n")
    interpreter = b"#!<launcher_dir>\\wold-runtime\\python.exe -I\r\n"
    (build.stage / "wold.exe").write_bytes(launcher + interpreter + script.getvalue())

    path = out / f"wold-{build.version}-windows-x64.exe"
    defined = {"VERSION": build.version, "STAGE": build.stage, "OUT": path}
    call(
        makensis,
        "-V2",
        *(f"-D{key}={value}" for key, value in defined.items()),
        PACKAGING / "windows/wold.nsi",
    )
    return path


def macos(build: Build, out: Path) -> Path:
    app = build.stage / "Wold.app"
    resources, programs = app / "Contents/Resources", app / "Contents/MacOS"
    build.make_runtime(resources / "runtime", resources)
    build.make_icon(resources / "wold.icns")
    programs.mkdir()
    shutil.copy(PACKAGING / "macos/wold", programs)
    # Started from here, the interpreter counts as the application, with its name, icon and documents.
    (programs / "python").symlink_to(f"../Resources/runtime/{MACOS.python}")
    info = plistlib.loads((PACKAGING / "macos/Info.plist").read_bytes())
    versions = dict.fromkeys(("CFBundleVersion", "CFBundleShortVersionString"), build.version)
    (app / "Contents/Info.plist").write_bytes(plistlib.dumps(info | versions))
    call("codesign", "--force", "--deep", "--sign", "-", app)
    (build.stage / "Applications").symlink_to("/Applications")

    path = out / f"wold-{build.version}-macos-arm64.dmg"
    call("hdiutil", "create", "-ov", "-volname", "Wold", "-format", "ULFO", "-srcfolder", build.stage, path)
    return path


INSTALLERS: dict[str, tuple[Target, Callable[[Build, Path], Path]]] = {
    "linux": (LINUX, linux),
    "windows": (WINDOWS, windows),
    "macos": (MACOS, macos),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("system", choices=INSTALLERS)
    name = parser.parse_args().system
    target, pack = INSTALLERS[name]
    if sys.platform != target.system and (sys.platform, target) != ("linux", WINDOWS):
        sys.exit(f"The {name} installer cannot be built on this system.")
    (ROOT / "dist").mkdir(exist_ok=True)
    path = pack(Build(target, ROOT / "build/installers" / name), ROOT / "dist")
    print(f"{path} ({path.stat().st_size / 1e6:.0f} MB)")


if __name__ == "__main__":
    main()
