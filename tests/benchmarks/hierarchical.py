"""The hierarchical BVAR: beside PyPI's bvar, in effective draws a second, and with 100 variables.

python tests/benchmarks/hierarchical.py        needs `pip install bvar==0.3.5` and ../shared
"""

import contextlib
import io
import resource
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))

import main  # noqa: E402

main.mount_package()

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

from wold.core import run  # noqa: E402

SEVEN = ["GDPC1", "GDPCTPI", "PCECC96", "GPDIC1", "PAYEMS", "CES0600000008", "FEDFUNDS"]
R_BVAR_EFFECTIVE_A_SECOND = 25  # version 1.0.5, on the seven-variable model


def us_data(count):
    """FRED-QD to 2019, in 100 × logs but for rates."""
    frame = (
        pd.read_csv(ROOT.parent / "shared" / "data" / "fred_qd.csv", index_col=0)
        .loc[:"2019Q4"]
        .dropna(axis=1)
    )
    frame = frame[[*SEVEN, *frame.columns.difference(SEVEN)][:count]]
    levels = frame.columns[(frame.min() > 0) & ((frame.max() > 25) | frame.columns.isin(SEVEN[:-1]))]
    frame[levels] = 100 * np.log(frame[levels])
    return frame.set_axis(pd.PeriodIndex(frame.index, freq="Q"))


def wold_job(frame, seed=1, **model):
    return run({"seed": seed, "models": {"m": {"variables": list(frame), "lags": 5} | model}}, 1, data=frame)[
        "m"
    ]


def peer_job(frame):
    import bvar

    model = bvar.BVAR(5, bvar.NaturalConjugate(), stationary=False, random_state=1)
    with contextlib.redirect_stdout(io.StringIO()):
        model.optimise_hyperparameters(frame)
        model.sample(frame, N_draws=2000, progressbar=False)


def seconds(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return time.process_time() - start, result


def large():
    elapsed, _ = seconds(lambda: wold_job(us_data(100), lags=4).table("forecast"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)
    print(f"100 variables, 4 lags, estimate and forecast: {elapsed:.1f} s, {peak:.2f} GB at the peak")


def sampling(seeds=60):
    """The effective size is the posterior variance over that of the draws' mean between seeds."""
    frame = us_data(7)
    times, means, variances = [], [], []
    for seed in range(seeds):
        elapsed, result = seconds(wold_job, frame, seed, prior={"hyperparameters": "sample"})
        values = result.fit.reduced.values[result.fit.component][:, list(result.fit.estimator.hierarchy.free)]
        times, means, variances = (
            [*times, elapsed],
            [*means, values.mean(axis=0)],
            [*variances, values.var(axis=0)],
        )
    effective = np.min(np.mean(variances, axis=0) / np.var(means, axis=0, ddof=1))
    rate = effective / np.median(times)
    print(
        f"Sampling, 7 variables: {effective:,.0f} effective draws of the worst hyperparameter in "
        f"{1e3 * np.median(times):.0f} ms, {rate:,.0f} a second, {rate / R_BVAR_EFFECTIVE_A_SECOND:.0f} times R BVAR"
    )


def at_the_mode(count):
    frame = us_data(count)
    ours, theirs = (min(seconds(job, frame)[0] for _ in range(4)) for job in (wold_job, peer_job))
    print(
        f"Mode, 2,000 draws, n = {count}: {1e3 * ours:.0f} ms, bvar {1e3 * theirs:.0f} ms, ratio {theirs / ours:.1f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        large()
        sampling()
        at_the_mode(7)
        at_the_mode(20)
