"""Time the redraw after an edit of a scenario, and the memory of a large model's forecast, on one thread.

python tests/benchmarks/forecast_round.py [variables] [draws]
"""

import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main

main.mount_package()

from wold.core import run, settings  # noqa: E402
from wold.core.dynamics.scenarios.settings import ForecastSettings  # noqa: E402
from wold.core.study.result import Result  # noqa: E402


def edited(result, forecast):
    changed = settings.replace(result.fit.settings, forecast=settings.load(ForecastSettings, forecast))
    plan = replace(result.plan, settings=changed)
    return Result(plan, replace(result.fit, settings=changed), {}, 1, 1)


def rate_path(level, shocks):
    path = {"variable": "y0", "values": {"2020Q2..2021Q4": level}}
    return {"scenarios": {"s": {"assumptions": [path], "shocks": shocks}}}


def time_round(n=6, draws=2000):
    random, values = np.random.default_rng(0), np.zeros((241, n))
    for t in range(1, 241):
        values[t] = 0.9 * values[t - 1] + random.normal(size=n) + random.normal()
    values[-1, n // 2 :] = np.nan
    frame = pd.DataFrame(values, pd.period_range("1960Q1", periods=241, freq="Q")).add_prefix("y")
    result = run({"models": {"m": {"variables": list(frame), "draws": draws}}}, 1, data=frame)["m"]
    tracemalloc.start()
    edited(result, rate_path(0.0, [])).table("scenarios")
    print(
        f"{n} variables, {draws} draws: {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB beyond the draws"
    )
    tracemalloc.stop()
    for name, shocks in (("all shocks", []), ("one shock", ["y0"])):
        times = []
        for level in np.linspace(0.5, 1.5, 5 if n < 50 else 1):
            start, changed = time.process_time(), edited(result, rate_path(level, shocks))
            changed.shape("scenarios", {})
            changed.shape("modesty", {})
            times.append(time.process_time() - start)
        print(f"an edit, delivered by {name}: {1000 * np.median(times):.0f} ms")


if __name__ == "__main__":
    time_round(*map(int, sys.argv[1:]))
