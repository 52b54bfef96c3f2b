"""Time opening large files beside pandas: python -m tests.benchmarks.reading"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import main

main.mount_package()

from wold.core.data.reading import reader  # noqa: E402
from wold.core.data.source import Source  # noqa: E402
from wold.core.data.study_data import StudyData, load_dataset  # noqa: E402


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def open_afresh(path):
    reader._readings.clear()
    return load_dataset(StudyData(data=Source(file=path.name)), path.parent)


def cases():
    random = np.random.default_rng(0)
    dates = pd.period_range("1940-01", periods=1000, freq="M", name="date")
    frame = pd.DataFrame(100 + random.normal(size=(1000, 5000)).cumsum(axis=0), dates).add_prefix("s")
    yield "5,000 by 1,000, two decimals", frame.round(2), {}
    yield "5,000 by 1,000, full precision", frame, {}
    yield "with 10% missing", frame.round(4).mask(random.random(frame.shape) < 0.1), {}
    yield "semicolons and decimal commas", frame.round(2), {"sep": ";", "decimal": ","}
    yield "dates across", frame.round(2).T, {}
    yield (
        "long, 500 by 1,000",
        frame.iloc[:, :500].round(2).rename_axis(columns="series").stack().rename("value"),
        {},
    )


def report(name, own, peer):
    print(f"{name:32} Wold {own:5.2f} s   pandas {peer:5.2f} s   ratio {own / peer:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for name, table, dialect in cases():
            table.to_csv(path, **dialect)
            peer, own = seconds(partial(pd.read_csv, path, **dialect)), seconds(partial(open_afresh, path))
            report(name, own, peer)
        path = Path(folder, "data.xlsx")
        next(cases())[1].iloc[:, :1000].to_timestamp().to_excel(path, engine="xlsxwriter")
        peer = seconds(partial(pd.read_excel, path, engine="calamine"))
        report("workbook, 1,000 by 1,000", seconds(partial(open_afresh, path)), peer)
