"""Narrative and tight restrictions, from data to bands on one thread, beside tsecon's Uhlig job.

python tests/benchmarks/hard_identification.py        needs `pip install tsecon==0.6.0` and ../shared
"""

import time
import tomllib

import numpy as np
import pandas as pd
from main_job import ROOT, best, jobs, peer_job, run
from threadpoolctl import threadpool_limits

QUANTILES = ["q16", "q50", "q84"]


def october_1979(monetary):
    signs = {"gdpdef": "<", "cprindex": "<", "bognonbr": "<", "fedfunds": ">"}
    restrictions = [f"response({name}, policy, 0..5) {sign} 0" for name, sign in signs.items()]
    restrictions += ["shock(policy, 1979M10) > 0", "overwhelming(fedfunds, policy, 1979M10)"]
    prior = {"kind": "minnesota", "tightness": 0.2, "sum_of_coefficients": "off", "single_unit_root": "off"}
    model = {"variables": list(monetary), "lags": 12, "horizon": 60, "draws": 11_500, "prior": prior}
    return {"models": {"m": model | {"shocks": ["policy"], "restrictions": restrictions}}}, monetary


def many_shocks():
    study = tomllib.loads((ROOT / "resources" / "examples" / "many-shocks.toml").read_text(encoding="utf-8"))
    study["data"]["file"] = str(ROOT / "resources" / "data" / "us_quarterly_fred.csv")
    return study | {"models": {"m": study["models"]["baseline"] | {"draws": 3000}}}, None


def invented(n, shocks, signs, last):
    """The true signs of each shock's largest effects, at horizons 0 to `last`, in a random VAR."""
    random, periods = np.random.default_rng(0), 200
    a, impact = 0.6 * np.eye(n) + random.uniform(-0.2, 0.2, (n, n)) / np.sqrt(n), random.normal(size=(n, n))
    y = np.zeros((periods, n))
    for t in range(1, periods):
        y[t] = a @ y[t - 1] + impact @ random.normal(size=n)
    frame = pd.DataFrame(y, pd.period_range("1960Q1", periods=periods, freq="Q"), [f"v{i}" for i in range(n)])
    restrictions = [
        f"response(v{i}, s{j}, 0..{last}) {'>' if impact[i, j] > 0 else '<'} 0"
        for j in range(shocks)
        for i in np.argsort(-abs(impact[:, j]))[: signs // shocks]
    ]
    model = {"variables": list(frame), "lags": 4, "horizon": 20, "draws": 3000, "restrictions": restrictions}
    return {"models": {"m": model | {"shocks": [f"s{j}" for j in range(shocks)]}}}, frame


def timed(study, frame, seed):
    start = time.process_time()
    result = run(study | {"seed": seed}, 1, data=frame)["m"]
    return result.table("responses"), result.summary, time.process_time() - start


if __name__ == "__main__":
    _, monetary, *uhlig = next(job for job in jobs() if job[0] == "Uhlig")
    cases = {
        "October 1979": october_1979(monetary),
        "US, 10 variables, 40 signs": many_shocks(),
        "invented, 10 variables, 40 signs": invented(10, 5, 40, 0),
        "the same at horizons 0 to 2": invented(10, 5, 40, 2),
        "invented, 20 variables, 100 signs": invented(20, 10, 100, 0),
    }
    with threadpool_limits(1):
        peer = best(2, time.process_time, peer_job, monetary, *uhlig)
        print(f"tsecon's Uhlig job takes {peer:.2f} s. Gaps between two seeds are shares of the 68% band.")
        print(
            f"{'job':35}{'s':>7}{'÷ tsecon':>10}{'effective':>11}{'pass rate':>11}{'mean gap':>10}{'largest':>9}"
        )
        for name, case in cases.items():
            (one, _, _), (two, summary, seconds) = (timed(*case, seed) for seed in (1, 2))
            gaps = (one[QUANTILES] - two[QUANTILES]).abs().div(one["q84"] - one["q16"], axis=0).to_numpy()
            print(
                f"{name:35}{seconds:7.2f}{seconds / peer:10.2f}{summary['effective_draws']:11,.0f}"
                f"{summary['acceptance']:11.1e}{gaps.mean():10.3f}{gaps.max():9.3f}"
            )
