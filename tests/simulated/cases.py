"""A model for each estimator, with data made in plain NumPy from known parameters."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from wold.core import run


def fit(frame, text, seed=1, threads=1, **settings):
    study = {"seed": seed, "models": {"m": {"kind": "nonlinear", "text": text, **settings}}}
    return run(study, threads, data=frame)["m"]


def estimates(result):
    return result.table("parameters").set_index("name")


def dated(**columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame(columns, pd.period_range("1900", periods=rows, freq="M"))


def endogenous(rng, rows=400):
    z, w, common, own = rng.standard_normal((4, rows + 1))
    for t in range(1, rows + 1):
        z[t] += 0.5 * z[t - 1]
    error = 0.3 * (common[1:] + 0.5 * common[:-1])
    x = 0.5 * z[1:] + 0.5 * w[1:] + 0.4 * common[1:] + 0.3 * own[1:]
    return dated(y=np.exp(0.3 * x) + 1 + error, x=x, z=z[1:], w=w[1:])


def curve(rng, rows=300):
    x = rng.uniform(0.5, 4, rows)
    return pd.DataFrame({"x": x, "y": 2 * x**0.6 + 0.2 * x * rng.standard_normal(rows)})


def garch(rng, rows=1500):
    r, h, u = np.empty(rows), 1.0, 0.0
    for t, e in enumerate(rng.standard_normal(rows)):
        h = 0.2 + 0.2 * u**2 + 0.6 * h
        r[t] = u = np.sqrt(h) * e
    return dated(r=r)


def moving_average(rng, rows=400):
    e = rng.standard_normal(rows + 1)
    return dated(y=1 + 2 * (e[1:] + 0.5 * e[:-1]))


def censored(rng, rows=400):
    x, e = rng.standard_normal((2, rows))
    return pd.DataFrame({"x": x, "y": np.maximum(0.2 + 0.8 * x + e, 0)})


def choices(rng, rows=500):
    x, e = rng.standard_normal((2, rows))
    return pd.DataFrame({"x": x, "y": 1.0 * (0.2 + 0.8 * x + e > 0)})


def random_slopes(rng, rows=400):
    x, u, e = rng.standard_normal((3, rows))
    return pd.DataFrame({"x": x, "y": (1 + 0.5 * u) * x + e})


def volatility(rng, rows=1500):
    h = 0.4 * rng.standard_normal(rows + 100)
    for t in range(1, len(h)):
        h[t] += 0.85 * h[t - 1]
    return dated(r=np.exp(h[100:] / 2) * rng.standard_normal(rows))


def diffusion(rng, rows=400):
    """Exact steps of an Ornstein-Uhlenbeck process that reverts too fast for one Euler step a period."""
    r, decay = np.full(rows, 2.0), np.exp(-0.5)
    for t, e in enumerate(rng.standard_normal(rows - 1), 1):
        r[t] = 2 + decay * (r[t - 1] - 2) + 0.5 * np.sqrt(1 - decay**2) * e
    return dated(r=r)


class Case(NamedTuple):
    data: Callable
    truth: dict
    text: str
    settings: dict


MA1 = "y = mu + s*(e + theta*e(-1))\nmu = 0.5; s = 1.5; theta = 0.2"
MA1_TRUTH = {"mu": 1, "s": 2, "theta": 0.5}
INVERTIBLE = {"constraints": ["-1 < theta < 1"]}
PROBIT, INDEX = "y = (a + b*x + e > 0)\na = 0; b = 0.5", {"a": 0.2, "b": 0.8}
SV = "h = phi*h(-1) + sigma*u\nr = s*exp(h/2)*e\nphi = 0.7; sigma = 0.5; s = 1.2"
SV_TRUTH = {"phi": 0.85, "sigma": 0.4, "s": 1}
BY_GARCH = {"method": "indirect", "auxiliary": {"kind": "garch"}, "constraints": ["0 < phi < 0.999"]}
OU = "r = r(-1) + k*(m - r(-1))*dt + s*sqrt(dt)*e\nk = 0.3; m = 1.5; s = 0.4"
BY_LOGIT = {"method": "indirect", "auxiliary": {"kind": "logit", "equations": ["y ~ x + x^2"]}}
IV = "y = a + exp(b*x) + e\na = 0.5; b = 0.1", {"method": "gmm", "instruments": ["z", "w", "z*w"]}

CASES = {
    "gmm": Case(endogenous, {"a": 1, "b": 0.3}, *IV),
    "gmm iterated": Case(endogenous, {"a": 1, "b": 0.3}, IV[0], IV[1] | {"iterated": True}),
    "nls": Case(curve, {"a": 2, "b": 0.6}, "y = a*x^b + e\na = 1; b = 1", {"method": "nls"}),
    "ml": Case(
        garch,
        {"omega": 0.2, "alpha": 0.2, "beta": 0.6},
        "h = omega + alpha*r(-1)^2 + beta*h(-1)\nr = sqrt(h)*e\nomega = 0.1; alpha = 0.1; beta = 0.8\n"
        "initval; h = 1; end;",
        {"method": "ml"},
    ),
    "smm": Case(
        moving_average,
        MA1_TRUTH,
        MA1,
        {"method": "smm", "moments": ["y", "y^2", "y*y(-1)", "y*y(-2)"], **INVERTIBLE},
    ),
    "smm, one simulation": Case(
        moving_average,
        {"mu": 1},
        "y = mu + 2*(e + 0.5*e(-1))\nmu = 0",
        {"method": "smm", "moments": ["y"], "simulations": 1, "estimated": {"mu": {}}},
    ),
    "sls": Case(
        censored, INDEX, "y = max(a + b*x + e, 0)\na = 0; b = 0.5", {"method": "sls", "simulations": 3}
    ),
    "sls, choices": Case(choices, INDEX, PROBIT, {"method": "sls"}),
    "sml": Case(
        random_slopes,
        {"b": 1, "spread": 0.5, "stderr e": 1},
        "y = (b + spread*u)*x + e\nb = 0.5; spread = 0.8",
        {"method": "sml", "simulations": 50},
    ),
    "indirect": Case(moving_average, MA1_TRUTH, MA1, {"method": "indirect", **INVERTIBLE}),
    "indirect, scores": Case(
        moving_average, MA1_TRUTH, MA1, {"method": "indirect", "matching": "scores", **INVERTIBLE}
    ),
    "indirect, wald": Case(
        moving_average, MA1_TRUTH, MA1, {"method": "indirect", "matching": "wald", **INVERTIBLE}
    ),
    "indirect, choices": Case(choices, INDEX, PROBIT, BY_LOGIT),
    "indirect, diffusion": Case(
        diffusion, {"k": 0.5, "m": 2, "s": 0.5}, OU, {"method": "indirect", "substeps": 40}
    ),
    "indirect, volatility": Case(volatility, SV_TRUTH, SV, BY_GARCH | {"simulations": 10}),
    "indirect, volatility scores": Case(volatility, SV_TRUTH, SV, BY_GARCH | {"matching": "scores"}),
}


def replicate(name, count, **changes):
    """Errors in standard errors [replication, parameter], and the J test's p-values."""
    case, errors, p_values = CASES[name], [], []
    for seed in range(count):
        frame = case.data(np.random.default_rng([seed, 7]))
        result = fit(frame, case.text, seed, **case.settings | changes)
        table = estimates(result).loc[list(case.truth)]
        errors.append(
            (table["estimate"].to_numpy() - list(case.truth.values())) / table["std_error"].to_numpy()
        )
        p_values.append(result.summary.get("p_value", np.nan))
    return np.array(errors), np.array(p_values)
