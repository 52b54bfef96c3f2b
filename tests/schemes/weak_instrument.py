"""Samples of 150 dates with an instrument of known strength, and how often 90% bands cover the truth."""

import numpy as np
import pandas as pd

from tests.studies import estimate

PERIODS = 150


def coverage(kind, variables, f, share, samples, volatile=False):
    """`f` is the first-stage F's expected excess over 1, and `share` the shock's part of the first residual."""
    random, n, names = np.random.default_rng(1), variables, list("abcdefgh")[:variables]
    lag = 0.5 * np.eye(n) + 0.1 * random.normal(size=(n, n))
    direction = np.sqrt([share, 1 - share, *np.zeros(n - 2)])
    rotation = np.linalg.qr(np.c_[direction, random.normal(size=(n, n - 1))])[0]
    impact = (np.eye(n) + 0.3 * np.tri(n, k=-1)) @ rotation * np.sign(rotation[0, 0])
    paths = np.array([np.linalg.matrix_power(lag, h) @ impact for h in range(3)])
    squares = np.square(paths).cumsum(axis=0)
    truths = {
        "responses": ("responses", {}, paths[:, :, 0]),
        "scaled": ("responses", {"scale_to": "a"}, paths[:, :, 0] / impact[0, 0]),
        "variance": ("variance", {}, squares[:, :, 0] / squares.sum(axis=2)),
    }
    model = {"kind": kind, "lags": 1, "draws": 300, "horizon": 2} | (
        {"prior": "flat"} if kind == "bvar" else {}
    )
    relevance, missed = np.sqrt(f / PERIODS / share), {name: [] for name in truths}
    for seed in range(samples):
        shocks, y = random.normal(size=(PERIODS, n + 1)), np.zeros((PERIODS, n))
        if volatile:
            spells = np.convolve(random.normal(size=PERIODS + 9), np.ones(10) / np.sqrt(10), "valid")
            shocks *= np.exp(0.3 * spells - 0.09)[:, None]
        for t in range(1, PERIODS):
            y[t] = lag @ y[t - 1] + impact @ shocks[t, :n]
        frame = pd.DataFrame(y, pd.period_range("1900Q1", periods=PERIODS, freq="Q"), names)
        frame["x"] = relevance * shocks[:, 0] + np.sqrt(1 - relevance**2) * shocks[:, n]
        scheme = {"kind": "instrument", "series": ["x"], "variables": ["a"]}
        result = estimate(frame, seed=seed, scheme=scheme, **model)
        for name, (table, options, truth) in truths.items():
            low, high = result.table(table, **options)[["q05", "q95"]].to_numpy().T
            missed[name].append((low > truth.T.ravel() + 1e-9) | (high < truth.T.ravel() - 1e-9))
    return {name: 1 - np.mean(misses, axis=0) for name, misses in missed.items()}
