"""The conjugate VAR as textbooks write it, and data to try it on."""

import numpy as np
import pandas as pd
from scipy.special import multigammaln


def wandering(n=3, periods=100, end="2019Q4", seed=0, scale=1.0):
    """Correlated random walks a, b, c… whose steps are multiplied by `scale`, a number or one a period."""
    random = np.random.default_rng(seed)
    steps = random.normal(size=(periods, n)) @ (np.eye(n) + random.uniform(-0.4, 0.4, (n, n)))
    levels = 20 + np.cumsum(0.2 + steps * np.reshape(scale, (-1, 1)), axis=0)
    dates = pd.period_range(end=end, periods=periods, freq="Q" if "Q" in end else "M")
    return pd.DataFrame(levels, dates, [chr(ord("a") + i) for i in range(n)])


def plain_posterior(x, y, mean, variance, scales, degrees):
    """M, V, S, ν and the log marginal likelihood, by the normal equations."""
    periods, n = y.shape
    covariance = np.linalg.inv(x.T @ x + np.diag(1 / variance))
    m = covariance @ (x.T @ y + mean / variance[:, None])
    s = np.diag(scales) + (y - x @ m).T @ (y - x @ m) + (m - mean).T @ ((m - mean) / variance[:, None])
    log_likelihood = (
        -n * periods / 2 * np.log(np.pi)
        + multigammaln((periods + degrees) / 2, n)
        - multigammaln(degrees / 2, n)
        + n / 2 * (np.linalg.slogdet(covariance)[1] - np.log(variance).sum())
        + degrees / 2 * np.log(scales).sum()
        - (periods + degrees) / 2 * np.linalg.slogdet(s)[1]
    )
    return m.T, covariance, s, periods + degrees, log_likelihood


def plain_fit(result):
    """The posterior given dummies and data, that given dummies alone, and the shock scales.

    For a quarterly model whose hyperparameters and outside variances are all given as numbers.
    """
    history, prior, table = result.fit.model.history, result.fit.settings.prior, result.table("prior")
    n, lags, own, scales = len(table), history.lags, table["mean"].to_numpy(), table["scale"].to_numpy()
    variance = [prior.tightness**2 / (lag**prior.decay * psi) for lag in range(1, lags + 1) for psi in scales]
    variance += [
        prior.constant_variance if r.term == "constant" else prior.exogenous_variance
        for r in history.regressors
    ]
    level, outside = history.values[:lags].mean(axis=0), history.x[:lags, n * lags :].mean(axis=0)
    dummies = [np.empty((0, len(variance) + n))]
    if prior.sum_of_coefficients != "off":
        rows = np.diag(level)[own != 0]
        dummies += [np.r_[np.tile(row, lags), 0 * outside, row] / prior.sum_of_coefficients for row in rows]
    if prior.single_unit_root != "off":
        dummies.append(np.r_[np.tile(level, lags), outside, level] / prior.single_unit_root)
    path = [*prior.pandemic_scales]
    while path and len(path) < 60:
        path.append(1 + (path[-1] - 1) * prior.pandemic_decay)
    by_date = dict(zip(map(str, pd.period_range("2020Q1", periods=100, freq="Q")), path, strict=False))
    s = np.array([by_date.get(date, 1.0) for date in history.dates.names])
    mean = np.eye(len(variance), n) * own
    stacks = np.vstack([*dummies, np.hstack([history.x, history.y]) / s[:, None]]), np.vstack(dummies)
    return *(
        plain_posterior(
            r[:, :-n], r[:, -n:], mean, np.array(variance), (prior.scale_factor or 1) * scales, n + 2
        )
        for r in stacks
    ), s


def plain_log_likelihood(result):
    joint, dummies, scales = plain_fit(result)
    return joint[-1] - dummies[-1] - len(joint[0]) * np.log(scales).sum()
