"""The main job, from data to the bands of the identified shocks, beside tsecon.

python tests/benchmarks/main_job.py        needs `pip install tsecon==0.6.0` and ../shared
"""

import sys
import time
from pathlib import Path

import pandas as pd
import tsecon

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

import main  # noqa: E402

main.mount_package()

import numpy as np  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

from wold.core import run  # noqa: E402


def table(path, logs=(), times_100=()):
    frame = pd.read_csv(path, index_col=0)
    frame[list(logs)] = 100 * np.log(frame[list(logs)])
    frame[list(times_100)] *= 100
    return frame


def jobs():
    """Name, data, lags, horizon, draws, and restrictions as (variable, shock, last horizon, sign)."""
    shared = ROOT.parent / "shared" / "data"
    yield "optimism", 100 * table(shared / "optimism.csv"), 4, 40, 5000, [(0, 0, 0, "="), (1, 0, 0, ">")]
    monetary = table(
        shared / "monetary.csv", times_100=["gdpc1", "gdpdef", "cprindex", "totresns", "bognonbr"]
    )
    yield "Uhlig", monetary, 12, 60, 5000, [(1, 0, 5, "<"), (2, 0, 5, "<"), (4, 0, 5, "<"), (5, 0, 5, ">")]
    real = ["GDPC1", "GDPDEF", "PCECC96", "GPDIC1", "GCEC1", "HOANBS", "COMPRNFB", "M2SL"]
    us = table(ROOT / "resources" / "data" / "us_quarterly_fred.csv", real).loc[:"2019Q4"]
    two = [(0, 0, 1, ">"), (1, 0, 1, ">"), (0, 1, 1, ">"), (1, 1, 1, "<")]
    yield "demand and supply", us[["GDPC1", "GDPDEF", "FEDFUNDS", "M2SL"]], 4, 20, 5000, two
    policy = [(0, 0, 0, "="), (4, 0, 0, "="), (1, 0, 2, "<"), (8, 0, 2, ">")]
    yield "ten variables", us[[*real, "FEDFUNDS", "GS10"]], 4, 40, 2000, policy


def wold_job(frame, lags, horizon, draws, restrictions, threads):
    model = {
        "variables": list(frame),
        "lags": lags,
        "horizon": horizon,
        "draws": draws,
        "prior": {
            "kind": "minnesota",
            "tightness": 0.2,
            "sum_of_coefficients": "off",
            "single_unit_root": "off",
        },
        "shocks": sorted({f"s{shock}" for _, shock, _, _ in restrictions}),
        "restrictions": [
            f"response({frame.columns[v]}, s{s}, 0..{h}) {sign} 0" for v, s, h, sign in restrictions
        ],
    }
    return run({"models": {"m": model}}, threads, data=frame)["m"].table("responses")


def peer_job(frame, lags, horizon, draws, restrictions):
    cells = [(v, s, h, sign) for v, s, last, sign in restrictions for h in range(last + 1)]
    signs = [(v, s, h, "+" if sign == ">" else "-") for v, s, h, sign in cells if sign != "="]
    zeros = [(v, s, h) for v, s, h, sign in cells if sign == "="]
    options = {"lags": lags, "horizon": horizon, "n_draws": draws}
    if zeros:
        return tsecon.zero_sign_svar(frame.to_numpy(), signs, zeros, **options)
    return tsecon.sign_restricted_svar(frame.to_numpy(), signs, **options)


def best(repeats, clock, work, *arguments):
    times = []
    for _ in range(repeats):
        start = clock()
        work(*arguments)
        times.append(clock() - start)
    return min(times)


if __name__ == "__main__":
    print(f"{'job':20}{'Wold, ms':>10}{'tsecon, ms':>12}{'ratio':>8}{'two threads / one, long run':>32}")
    for name, frame, lags, horizon, draws, restrictions in jobs():
        with threadpool_limits(1):
            ours = best(9, time.process_time, wold_job, frame, lags, horizon, draws, restrictions, 1)
            theirs = best(2, time.process_time, peer_job, frame, lags, horizon, draws, restrictions)
        many = 20_000_000 // (lags * frame.shape[1] ** 2)  # the same memory for every job
        long_run = (wold_job, frame, lags, horizon, many, restrictions)
        # In turns, so that a slow spell of the machine falls on both.
        turns = [[best(1, time.perf_counter, *long_run, threads) for threads in (1, 2)] for _ in range(7)]
        one, two = np.min(turns, axis=0)
        print(f"{name:20}{1e3 * ours:10.1f}{1e3 * theirs:12.0f}{theirs / ours:8.1f}{one / two:32.2f}")
