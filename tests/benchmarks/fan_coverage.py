"""How much of the true forecast distribution each estimator's 68% fan holds, 1, 4 and 12 quarters ahead.

python tests/benchmarks/fan_coverage.py [SAMPLES]

The truth is the default Bayesian VAR of ten US series in levels, at its posterior mean.
"""

import sys

import numpy as np
import pandas as pd
from main_job import ROOT, run, table
from scipy.special import ndtr

LAGS, AHEAD = 4, 12
REAL = ["GDPC1", "GDPDEF", "PCECC96", "GPDIC1", "GCEC1", "HOANBS", "COMPRNFB", "M2SL"]
NO_DUMMIES = {"sum_of_coefficients": "off", "single_unit_root": "off"}
MODELS = {
    "Minnesota": {},
    "Litterman": {"prior": "litterman"},
    "Litterman, no dummies": {"prior": {"kind": "litterman", **NO_DUMMIES}},
    "Flat": {"prior": "flat"},
    "Least squares": {"kind": "var"},
    "Bias corrected": {"kind": "var", "bias_correction": True},
}


def estimate(frame, seed=0, **model):
    model = {"variables": list(frame), "lags": LAGS, "draws": 400, "forecast": {"periods": AHEAD}, **model}
    return run({"seed": seed, "models": {"m": model}}, 1, data=frame)["m"]


def follow(coefficients, start, inputs):
    values = list(start)
    for each in inputs:
        values.append(coefficients[:, :-1] @ np.concatenate(values[: -LAGS - 1 : -1]) + each)
    return np.array(values)


def coverage(truth, periods, samples, model):
    coefficients = truth.coefficients.mean(axis=0)
    root, constant = np.linalg.cholesky((truth.impact @ truth.impact.mT).mean(axis=0)), coefficients[:, -1]
    n, random, held = len(root), np.random.default_rng(0), []
    responses = [
        follow(coefficients, np.zeros((LAGS, n)), np.outer(np.eye(AHEAD)[0], c))[LAGS:] for c in root.T
    ]
    deviations = np.sqrt(np.square(responses).sum(axis=0).cumsum(axis=0))
    for seed in range(samples):
        shocks = np.vstack([random.normal(size=(periods - LAGS, n)) @ root.T, np.zeros((AHEAD, n))])
        values = follow(coefficients, truth.history.values[:LAGS], constant + shocks)
        frame = pd.DataFrame(values[:periods], pd.period_range("1950Q1", periods=periods, freq="Q"))
        edges = estimate(frame.add_prefix("v"), seed, **model).table("forecast")[["q16", "q84"]].to_numpy()
        low, high = ndtr((edges.reshape(n, AHEAD, 2).T - values[periods:]) / deviations)
        held.append(high - low)
    return np.mean(held, axis=(0, 2))[[0, 3, 11]]


if __name__ == "__main__":
    us = table(ROOT / "resources" / "data" / "us_quarterly_fred.csv", REAL).loc[:"2019Q4"]
    truth = estimate(us[[*REAL, "FEDFUNDS", "GS10"]]).fit.model
    print(f"{'':24}{'80 quarters':>18}{'160 quarters':>18}")
    for name, model in MODELS.items():
        shares = (coverage(truth, periods, int([*sys.argv, 50][1]), model) for periods in (80, 160))
        print(f"{name:24}" + "".join(f"{share:6.0%}" for row in shares for share in row))
