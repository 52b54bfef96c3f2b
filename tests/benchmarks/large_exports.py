"""Time the reports and exports of a large study, on one thread.

python tests/benchmarks/large_exports.py [variables]
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main

main.mount_package()

from tests.studies import simulated  # noqa: E402
from wold.core import run, save_draws, save_project, save_table  # noqa: E402
from wold.gui.export import save_chart, save_report  # noqa: E402


def time_exports(n=20):
    frame = simulated(n, 240).dropna()
    frame.columns = [f"y{at}" for at in range(n)]
    scenarios = {
        f"s{at}": {"assumptions": [{"variable": "y0", "values": {"2040Q1..2040Q4": 2.0 + at / 4}}]}
        for at in range(4)
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frame.to_csv(folder / "data.csv", index_label="date")
        model = {"variables": list(frame), "forecast": {"scenarios": scenarios}}
        study = {"data": {"file": str(folder / "data.csv")}, "models": {"m": model}}
        save_project(study, folder / "p.wold", 1)
        result = run(study, 1)["m"]
        responses = result.shape("responses", {})
        for stem, suffixes, save in (
            ("report", "html pdf docx", lambda path: save_report(folder / "p.wold", path, 1)),
            ("responses", "png svg pdf", lambda path: save_chart(responses, path)),
            ("responses", "csv xlsx tex", lambda path: save_table(responses, path)),
            ("draws", "npz csv", lambda path: save_draws(result, path)),
        ):
            for suffix in suffixes.split():
                start, path = time.process_time(), folder / f"{stem}.{suffix}"
                save(path)
                print(f"{path.name}: {time.process_time() - start:.1f} s, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    time_exports(*map(int, sys.argv[1:]))
