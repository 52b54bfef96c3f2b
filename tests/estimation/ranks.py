"""Simulation-based calibration: with parameters drawn from the prior and data from them, true values rank uniformly.

Each case draws and simulates with no help from Wold's solver or filter.
"""

from itertools import count

import numpy as np
import pandas as pd
from scipy import linalg, stats

from tests.estimation.models import NK3, fit, quarterly


def beta(mean, sd):
    size = mean * (1 - mean) / sd**2 - 1
    return {"prior": "beta", "mean": mean, "sd": sd}, stats.beta(size * mean, size * (1 - mean))


def gamma(mean, sd):
    return {"prior": "gamma", "mean": mean, "sd": sd}, stats.gamma((mean / sd) ** 2, scale=sd**2 / mean)


def normal(mean, sd):
    return {"prior": "normal", "mean": mean, "sd": sd}, stats.norm(mean, sd)


def inverse_gamma(mean, sd):
    shape = 2 + (mean / sd) ** 2
    return {"prior": "inv_gamma2", "mean": mean, "sd": sd}, stats.invgamma(shape, scale=mean * (shape - 1))


class Multiplier:
    """A simultaneous system, with an identity, an exogenous series and a constraint that cuts the prior."""

    text = "var C I Y; varexo e u; varexo_det G; parameters alpha theta;"
    text += "model; C = alpha*Y + e; I = theta*C + u; Y = C + I + G; end; shocks; var u = 1; end;"
    priors = {"alpha": normal(0.5, 0.2), "theta": gamma(0.3, 0.25), "stderr e": gamma(1, 0.7)}  # noqa: RUF012
    settings = {"constraints": ["alpha*(1 + theta) < 0.8"], "observed": ["C", "I"]}  # noqa: RUF012

    @staticmethod
    def simulate(values, random):
        alpha, theta, sd = values
        if alpha * (1 + theta) >= 0.8:
            return None
        g, e, u = random.normal(size=(3, 4))
        c, i = np.linalg.solve([[1 - alpha, -alpha], [-theta, 1]], [alpha * g + sd * e, u])
        return quarterly(C=c, I=i, G=g), {}


class PresentValue:
    """A forward-looking price, seen with error and with a gap. The smoother's draws of its driver are ranked too."""

    text = "var p x; varexo e; parameters rho; model; p = 0.5*p(+1) + x; x = rho*x(-1) + e; end;"
    text += "shocks; var p; stderr 0.5; end; varobs p;"
    priors = {"rho": beta(0.7, 0.2), "stderr e": inverse_gamma(1, 1)}  # noqa: RUF012
    settings = {}  # noqa: RUF012

    @staticmethod
    def simulate(values, random):
        rho, sd = values
        x = np.linalg.cholesky(linalg.toeplitz(rho ** np.arange(6)) / (1 - rho**2)) @ random.normal(0, sd, 6)
        p = x / (1 - 0.5 * rho) + random.normal(0, 0.5, 6)
        p[3] = np.nan
        return quarterly(p=p), {("x", 0): x[0], ("x", 3): x[3]}


class NewKeynesian:
    """The bundled model, with eleven parameters, whose prior the Taylor principle cuts."""

    text, settings = NK3, {}
    priors = {  # noqa: RUF012
        **{
            "sigma": gamma(2, 0.5),
            "kappa": gamma(0.2, 0.1),
            "rho": beta(0.7, 0.1),
            "phi_pi": normal(1.3, 0.25),
        },
        **{"phi_y": gamma(0.25, 0.1), **{f"rho_{name}": beta(0.5, 0.2) for name in ("y", "pi", "r")}},
        **{f"stderr e_{name}": inverse_gamma(0.3, 0.2) for name in ("y", "pi", "r")},
    }

    @staticmethod
    def simulate(values, random):
        (sigma, kappa, rho, phi_pi, phi_y), roots, sds = np.split(values, [5, 8])
        if kappa * (phi_pi - 1) + 0.01 * phi_y <= 0:
            return None
        # now · z = ahead · z(+1) + before · z(-1) + e, solved by iterating on z = rule · z(-1) + impact · e.
        now, ahead, before, rule = np.eye(6), np.zeros((6, 6)), np.diag([0, 0, rho, *roots]), np.zeros((6, 6))
        now[:3, :3] = [[1, 0, 1 / sigma], [-kappa, 1, 0], [(rho - 1) * phi_y, (rho - 1) * phi_pi, 1]]
        now[:3, 3:], ahead[:2, :2] = -np.eye(3), [[1, 1 / sigma], [0, 0.99]]
        for _ in range(3000):
            rule = np.linalg.solve(now - ahead @ rule, before)
        impact, z = np.linalg.inv(now - ahead @ rule)[:, 3:] * sds, np.zeros((1060, 6))
        for t in range(1, len(z)):
            z[t] = rule @ z[t - 1] + impact @ random.normal(size=3)
        return quarterly(y=z[-60:, 0], pi=z[-60:, 1], r=z[-60:, 2]), {("u_y", 30): z[-30, 3]}


def ranks(case, draws=100, chains=4):
    """For sample after sample, and each quantity: the share of the posterior's draws below the true value."""
    random, seeds = np.random.default_rng(0), count()
    estimated = {name: row for name, (row, _) in case.priors.items()}
    while True:
        values = np.array([law.rvs(random_state=random) for _, law in case.priors.values()])
        if (simulated := case.simulate(values, random)) is None:
            continue
        settings = {
            "estimated": estimated,
            "draws": draws,
            "chains": chains,
            "seed": next(seeds),
            **case.settings,
        }
        found = fit(case.text, simulated[0], "bayes", **settings).fit
        columns = dict(zip(found.problem.names, found.draws.T, strict=True))
        below = {name: columns[name] < value for name, value in zip(case.priors, values, strict=True)}
        for (name, date), value in simulated[1].items():
            history = found.model.history
            below[f"{name} at {date}"] = history.paths[1 + date, history.variables.index(name)] < value
        yield {name: (each.sum() + random.uniform()) / (len(each) + 1) for name, each in below.items()}


def p_values(shares):
    """For each quantity: of a shift in its ranks, and of a wrong spread."""
    scores, size = stats.norm.ppf(shares), len(shares)
    spread = stats.chi2(size).cdf(np.square(scores).sum(axis=0))
    shift = 2 * stats.norm.sf(np.abs(scores.sum(axis=0)) / np.sqrt(size))
    return pd.DataFrame({"shift": shift, "spread": 2 * np.minimum(spread, 1 - spread)}, shares.columns)
