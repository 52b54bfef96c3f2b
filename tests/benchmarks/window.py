"""The window's speed: start-up, an edit in Live mode, stalls of the event loop, Stop, and a large model's memory.

xvfb-run -a python tests/benchmarks/window.py        needs ../shared; run `wold compile` first
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

STARTED = time.perf_counter()
ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

import main  # noqa: E402

main.mount_package()

from PySide6.QtCore import QSettings, QTimer  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

from tests.gui.driver import Driver  # noqa: E402
from wold.gui.window import Window  # noqa: E402

DATA = ROOT.parent / "shared" / "data"
OPTIMISM = f"""data.file = '{DATA / "optimism.csv"}'
[models.m]
variables = ["productivity", "stock_prices", "consumption", "real_interest_rate", "hours_worked"]
draws = 5000
shocks = ["optimism"]
restrictions = ["response(productivity, optimism, 0) = 0", "response(stock_prices, optimism, 0) > 0"]
"""
TWENTY = (  # noqa: SIM905
    "GDPC1 PCECC96 GPDIC1 GCEC1 EXPGSC1 IMPGSC1 DPIC96 INDPRO PAYEMS HOANBS HOUST PCECTPI GDPCTPI CPIAUCSL PPIACO "
    "COMPRNFB OPHNFB M2REAL BUSLOANSx EXUSUKx"
).split()
LARGE = f"""data.file = '{DATA / "fred_qd.csv"}'
series = {{ {", ".join(f'{name} = "100*log({name})"' for name in TWENTY)} }}
[models.m]
variables = {TWENTY}
sample = ["1960Q1", "2019Q4"]
draws = 10000
"""


def measure(app, folder):
    from wold.gui.jobs import _running

    def open_study(text):
        (folder / "study.toml").write_text(text)
        app.window.open(folder / "study.toml")
        app.settle()

    open_study(OPTIMISM)
    grid, waits = app.tab("Restrictions").grid, []
    for _ in range(12):
        before, start = grid.bands, time.perf_counter()
        app.click_chart(grid, 2, 0, settle=False)
        app.wait(lambda before=before: grid.bands is not before and not app.workspace.busy)
        grid.surface.repaint()
        waits.append(time.perf_counter() - start)
        app.settle()
    print(
        f"click to final bands, optimism model: median {1e3 * median(waits):.0f} ms, worst {1e3 * max(waits):.0f} ms"
    )

    open_study(LARGE)
    ticks, timer = [time.perf_counter()], QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    app.click(app.workspace.run_button)
    stall = max(later - earlier for earlier, later in zip(ticks, ticks[1:], strict=False))  # noqa: RUF007
    panels = app.tab("Model").builder.preview.view.charts.chart.count
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    print(f"20 variables, 10,000 draws: {panels} panels in {ticks[-1] - ticks[0]:.1f} s")
    print(f"longest stall of the event loop: {1e3 * stall:.0f} ms")
    print(f"peak memory, after two runs: {int(peak.split()[1]) / 1e3:.0f} MB")

    app.click(app.workspace.run_button, settle=False)
    start = time.perf_counter()
    app.wait(lambda: time.perf_counter() - start > 0.25)
    app.click(app.workspace.stop_button, settle=False)
    app.wait(lambda: not any(job.isRunning() for job in _running))
    print(f"Stop to idle threads: {1e3 * (time.perf_counter() - start - 0.25):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, temporary)
        application = QApplication([])
        application.setStyle("Fusion")
        sys.setswitchinterval(0.001)
        window = Window()
        window.show()
        application.processEvents()
        print(f"window shown: {time.perf_counter() - STARTED:.2f} s")
        measure(Driver(window), Path(temporary))
