"""If parameters come from the prior and data from them, the truth ranks uniformly among the posterior's draws."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.studies import estimate

SCALES, DEGREES, TIGHTNESS, MEAN, PERIODS, SAMPLES = np.array([4.0, 0.5, 1.0]), 7, 0.3, 0.4, 14, 200
PRIOR = {
    "kind": "minnesota",
    "tightness": TIGHTNESS,
    "mean": MEAN,
    "scales": dict(zip("abc", SCALES.tolist(), strict=True)),
    "degrees_of_freedom": DEGREES,
    "constant_variance": 1.0,
    "sum_of_coefficients": "off",
    "single_unit_root": "off",
}
SIGNS = ["response(a, s, 0..1) > 0", "response(b, s, 0..1) < 0", "response(c, s, 1) > 0"]


def from_prior(random, restricted):
    """Coefficients and impact, written out from the manual's formulas; the signs truncate them jointly."""
    deviations = np.append(TIGHTNESS / np.outer([1, 2], np.sqrt(SCALES)), 1.0)
    while True:
        noise = random.normal(size=(DEGREES, 3)) / np.sqrt(SCALES)
        root = np.linalg.cholesky(np.linalg.inv(noise.T @ noise))
        coefficients = MEAN * np.eye(3, 7) + root @ random.normal(size=(3, 7)) * deviations
        if not restricted:
            return coefficients, root
        q, r = np.linalg.qr(random.normal(size=(3, 3)))
        impact = root @ q * np.sign(np.diag(r))
        now, next_period = impact[:, 0], coefficients[:, :3] @ impact[:, 0]
        if min(now[0], next_period[0], -now[1], -next_period[1], next_period[2]) > 0:
            return coefficients, impact


def quantities(coefficients, impact):
    first = impact[..., :1]
    parts = (coefficients, first, coefficients[..., :3] @ first, np.linalg.norm(impact, axis=-1))
    return np.hstack([part.reshape(len(impact), -1) for part in parts])


@pytest.mark.parametrize("model", [{}, {"shocks": ["s"], "restrictions": SIGNS}], ids=["conjugate", "signs"])
def test_the_truth_ranks_uniformly(model):
    random, ranks = np.random.default_rng(0), []
    for seed in range(SAMPLES):
        coefficients, impact = from_prior(random, bool(model))
        y = np.zeros((PERIODS, 3))
        for t in range(2, PERIODS):
            y[t] = coefficients @ [*y[t - 1], *y[t - 2], 1] + impact @ random.normal(size=3)
        frame = pd.DataFrame(y, pd.period_range("1980Q1", periods=PERIODS, freq="Q"), list("abc"))
        drawn = estimate(frame, seed=seed, prior=PRIOR, draws=99, **model).fit.model
        below = quantities(drawn.coefficients, drawn.impact) < quantities(coefficients[None], impact[None])
        ranks.append((below.sum(axis=0) + random.random(below.shape[1])) / (drawn.draws + 1))
    ranks = np.array(ranks)
    assert stats.kstest(ranks, "uniform").pvalue.min() > 0.01 / ranks.shape[1]
    assert np.mean(np.abs(ranks - 0.5) < 0.34) == pytest.approx(0.68, abs=0.025)
