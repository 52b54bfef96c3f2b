"""Small studies on simulated data, and the workshop's studies on the reference data."""

import numpy as np
import pandas as pd

from tests.shared import SHARED, reference
from wold.core import run


def simulated(n=3, periods=120, seed=0, exogenous=0):
    """A stationary VAR(1) in a, b, c… with correlated errors, and exogenous x0, x1… known 20 periods longer."""
    random = np.random.default_rng(seed)
    a = 0.5 * np.eye(n) + random.uniform(-0.3, 0.3, (n, n)) / np.sqrt(n)
    impact = np.eye(n) + random.uniform(-0.6, 0.6, (n, n))
    x, loadings = random.normal(size=(periods + 20, exogenous)), random.normal(size=(n, exogenous))
    y = np.full((periods + 20, n), np.nan)
    y[0] = 0
    for t in range(1, periods):
        y[t] = 1 + a @ y[t - 1] + loadings @ x[t] + impact @ random.normal(size=n)
    names = [chr(ord("a") + i) for i in range(n)] + [f"x{i}" for i in range(exogenous)]
    return pd.DataFrame(np.hstack([y, x]), pd.period_range("1980Q1", periods=periods + 20, freq="Q"), names)


def estimate(frame, *, threads=1, seed=1, **model):
    """Run one model, by default on all the columns that are not exogenous."""
    defaults = {"variables": [name for name in frame if not name.startswith("x")], "lags": 2, "horizon": 8}
    return run({"seed": seed, "models": {"m": defaults | model}}, threads, data=frame)["m"]


def reference_prior(name):
    """The Minnesota prior of one of the svar_* references."""
    specification = reference(name)["specification"]
    prior = {
        "kind": "minnesota",
        "tightness": 0.2,
        "mean": 1.0,
        "scales": dict(zip(specification["data"]["variables"], specification["prior"]["psi"], strict=True)),
        "constant_variance": 100.0,
        "exogenous_variance": 100.0,
        "sum_of_coefficients": "off",
        "single_unit_root": "off",
        "pandemic": "off",
    }
    if specification["prior"]["dummy_observations"] != "none":
        prior |= {"sum_of_coefficients": 1.0, "single_unit_root": 1.0, "anchor": "first_rows"}
    return prior


def reference_study(name, **model):
    """The data, prior and lags of one of the svar_* references, as a study with one model, `m`."""
    data = reference(name)["specification"]["data"]
    series = {}
    if data["file"] == "australia.csv":
        series = {v: f"100*log({v})" for v in ("GDP", "CPI", "TWI", "TOT", "USGDP")}
    elif data["scaling"] != "none":
        series = {v: f"100*{v}" for v in data["variables"] if v != "fedfunds"}
    defaults = {
        "variables": data["variables"],
        "lags": data["lags"],
        "prior": reference_prior(name),
        "horizon": 60,
    }
    return {
        "data": {"file": str(SHARED / "data" / data["file"])},
        "series": series,
        "models": {"m": defaults | model},
    }


def band_gaps(table, expected):
    """|difference| of each quantile over the reference's 68% band, from {variable: {quantile: path}}."""
    gaps = []
    for variable, quantiles in expected.items():
        width = np.subtract(quantiles["q84"], quantiles["q16"])
        for quantile, path in quantiles.items():
            ours = table.loc[table["variable"] == variable, quantile].to_numpy()[: len(path)]
            assert (ours[width == 0] == np.array(path)[width == 0]).all()
            gaps.extend(np.abs(ours - path)[width > 0] / width[width > 0])
    return np.array(gaps)


def stated_tolerance(name, effective):
    """The largest and the mean gap that a reference allows at an effective sample size, and their common factor."""
    words = reference(name)["monte_carlo_tolerance"]["suggested"].replace("/E", " ").split()
    largest, mean = (
        float(words[i + 1]) for i, word in enumerate(words) if word == "gap" and words[i + 2] == "*"
    )
    factor = np.sqrt(0.25 + float(words[words.index("+") + 1]) / effective)
    return largest * factor, mean * factor, factor


def assert_bands_match(name, table, expected, effective):
    gaps, (largest, mean, _) = band_gaps(table, expected), stated_tolerance(name, effective)
    assert gaps.max() < largest
    assert gaps.mean() < mean
