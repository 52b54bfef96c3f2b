"""The residual bootstrap, from data to the bands of every response, beside tsecon on one thread.

Then the time to evaluate forecasts, which bootstraps at every origin.

python tests/benchmarks/bootstrap.py        needs `pip install tsecon==0.6.0` and ../shared
"""

import time

import tsecon
from main_job import ROOT, best, run, table
from threadpoolctl import threadpool_limits

EVALUATED = {"Minnesota": {}, "least squares": {"kind": "var"}, "VECM": {"kind": "vecm"}}


def jobs():
    """Name, data, lags, horizon and replications."""
    logs = ["gdpc1", "gdpdef", "cprindex", "totresns", "bognonbr"]
    monetary = table(ROOT.parent / "shared" / "data" / "monetary.csv", times_100=logs)
    yield "6 variables, 12 lags", monetary[:500], 12, 20, 1000
    real = ["GDPC1", "GDPDEF", "PCECC96", "GPDIC1", "GCEC1", "HOANBS", "COMPRNFB", "M2SL"]
    us = table(ROOT / "resources" / "data" / "us_quarterly_fred.csv", real).loc[:"2019Q4"]
    yield "3 variables, 4 lags", us[["GDPC1", "GDPDEF", "FEDFUNDS"]], 4, 40, 2000
    yield "10 variables, 4 lags", us[[*real, "FEDFUNDS", "GS10"]], 4, 20, 1000


def wold_job(frame, lags, horizon, draws):
    model = {"kind": "var", "variables": list(frame), "lags": lags, "horizon": horizon, "draws": draws}
    return run({"models": {"m": model}}, 1, data=frame)["m"].table("responses")


def evaluation_job(frame, model):
    return run({"models": {"m": {"variables": list(frame), **model}}}, 1, data=frame)["m"].table("evaluation")


def peer_job(frame, lags, horizon, draws):
    return tsecon.var_irf_bands(
        frame.to_numpy(), lags=lags, horizon=horizon, method="bootstrap", n_boot=draws
    )


if __name__ == "__main__":
    print(f"{'job':24}{'Wold, ms':>10}{'tsecon, ms':>12}{'ratio':>8}")
    for name, *job in jobs():
        with threadpool_limits(1):
            ours, theirs = (
                best(9, time.process_time, wold_job, *job),
                best(3, time.process_time, peer_job, *job),
            )
        print(f"{name:24}{1e3 * ours:10.1f}{1e3 * theirs:12.0f}{theirs / ours:8.1f}")
    ten = [*jobs()][-1][1]
    for name, model in EVALUATED.items():
        with threadpool_limits(1):
            seconds = best(2, time.process_time, evaluation_job, ten, model)
        print(f"Evaluation from 60 origins, 10 variables, {name}: {seconds:.1f} s")
