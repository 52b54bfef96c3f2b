"""One model of each kind through Python, the window and the command line, as bundled and with ten times the draws.

xvfb-run -a python tests/benchmarks/interfaces.py        run `wold compile` first

Python makes the main table, the window shows it, and the command writes every usual table. Times are wall times.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

import main  # noqa: E402

main.mount_package()

from PySide6.QtCore import QSettings  # noqa: E402

from tests.gui.driver import Driver  # noqa: E402
from wold.core import run  # noqa: E402
from wold.core.settings import replace  # noqa: E402
from wold.core.study.examples import example_path  # noqa: E402
from wold.core.study.files import parse_study, save_study  # noqa: E402
from wold.gui.app import start_application  # noqa: E402
from wold.gui.window import Window  # noqa: E402

JOBS = [  # example, model, the setting that is multiplied, its usual value, and the main table
    ("monetary-policy", "baseline", "draws", 5000, "responses"),
    ("forecast-round", "outlook", "draws", 4000, "forecast"),
    ("money-demand", "vecm", "draws", 1000, "responses"),
    ("new-keynesian", "estimated", "draws", 4000, "responses"),
    ("indirect-inference", "test", "simulations", 1000, "wald"),
    ("moving-average", "indirect", "simulations", 50, "parameters"),
]


def write_study(path, example, name, changes):
    source = example_path(example)
    study = parse_study(source.read_text("utf-8"))
    save_study(replace(study, models={name: replace(study.models[name], **changes)}), source.parent, path)


def timed(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def in_python(path, name, table):
    run(path)[name].table(table)


def in_the_window(app, path):
    app.open(path)
    app.tab("Results")
    return timed(app.click, app.workspace.run_button)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        application, study = start_application(), Path(folder, "study.toml")
        sys.setswitchinterval(0.001)
        app = Driver(Window())
        app.window.show()
        print(f"{'example':20}{'draws':>8}{'Python':>8}{'window':>8}{'command':>9}")
        for example, name, key, usual, table in JOBS:
            for count in (usual, 10 * usual):
                write_study(study, example, name, {key: count})
                python = min(timed(in_python, study, name, table) for _ in range(2))
                window = in_the_window(app, study)
                words = [sys.executable, ROOT / "main.py", "run", study, "--out", Path(folder, "out")]
                command = timed(subprocess.run, words, check=True, capture_output=True)
                print(f"{example:20}{count:8,}{python:8.2f}{window:8.2f}{command:9.2f}", flush=True)
