"""If parameters come from the prior and data from them, the truth ranks uniformly among the posterior's draws.

The priors are written out from the manual, by brute force. `WOLD_SAMPLES=10` runs ten times as many samples.
"""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.studies import estimate
from wold.core.identification import schemes

SCALES, DEGREES, TIGHTNESS, MEAN = np.array([9.0, 0.2, 1.0]), 6, 0.3, 0.4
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
EFFORT = int(os.environ.get("WOLD_SAMPLES", 1))


def covariances(random, count):
    noise = random.normal(size=(count, DEGREES, 3)) / np.sqrt(SCALES)
    return np.linalg.inv(noise.mT @ noise)


def rotated(random, count):
    q, r = np.linalg.qr(random.normal(size=(count, 3, 3)))
    signs = np.sign(np.diagonal(r, axis1=1, axis2=2))
    return np.linalg.cholesky(covariances(random, count)) @ q * signs[:, None]


def coefficients_for(random, impact):
    deviations = np.append(TIGHTNESS / np.sqrt(SCALES), 1.0)
    return MEAN * np.eye(3, 4) + impact @ random.normal(size=(len(impact), 3, 4)) * deviations


def data(coefficients, impact, shocks):
    y = np.zeros((len(shocks) + 1, 3))
    for t, shock in enumerate(shocks):
        y[t + 1] = coefficients @ [*y[t], 1] + impact @ shock
    return pd.DataFrame(y, pd.period_range("1980Q1", periods=len(y), freq="Q"), list("abc"))


def quantities(coefficients, impact):
    first, sizes = impact[..., :1], np.linalg.norm(impact, axis=-1, keepdims=True)
    parts = (coefficients, first, coefficients[..., :3] @ first, sizes, np.abs(first) / sizes)
    return np.hstack([part.reshape(len(impact), -1) for part in (*parts, np.linalg.inv(impact)[:, 0])])


def ranks_of(random, frame, coefficients, impact, **model):
    drawn = estimate(frame, seed=int(random.integers(2**30)), prior=PRIOR, lags=1, **model).fit.model
    values, truth = quantities(drawn.coefficients, drawn.impact), quantities(coefficients[None], impact[None])
    below = drawn.weights.central @ (values < truth)
    ranks = (below * drawn.draws + random.random(len(below))) / (drawn.draws + 1)
    return np.where(np.ptp(values, axis=0) > 1e-9, ranks, random.random(len(below)))


def assert_uniform(ranks):
    ranks = np.array(ranks)
    assert stats.kstest(ranks, "uniform").pvalue.min() > 0.01 / ranks.shape[1]
    assert np.mean(np.abs(ranks - 0.5) < 0.34) == pytest.approx(0.68, abs=0.4 / np.sqrt(len(ranks)))


def test_zeros_and_their_weights():
    """The prior on the surface `L[0, 0] = 0` is a thin slab around it, weighted by the gradient in B."""
    random, ranks = np.random.default_rng(0), []
    impact = rotated(random, 100_000 * EFFORT)
    impact = impact[np.abs(impact[:, 0, 0]) < 0.05 * np.linalg.norm(impact[:, 0], axis=1)]
    impact[:, 0, 0] = 0.0
    impact[:, :, 0] *= np.sign(impact[:, 1:2, 0])
    # The gradient is |first row| |first column|, and the slab's thickness cancels the first factor.
    weights = np.linalg.norm(impact[:, :, 0], axis=1)
    impact = random.choice(impact, 150 * EFFORT, p=weights / weights.sum())
    model = {"shocks": ["s"], "restrictions": ["response(a, s, 0) = 0", "response(b, s, 0) > 0"]}
    for truth in zip(coefficients_for(random, impact), impact, strict=True):
        ranks.append(ranks_of(random, data(*truth, random.normal(size=(6, 3))), *truth, draws=200, **model))
    assert_uniform(ranks)


def test_narrative_restrictions_and_their_weights():
    """The shocks of three dates are drawn again until the episodes hold."""
    random, ranks = np.random.default_rng(0), []
    impact = rotated(random, 1000 * EFFORT)
    impact = impact[impact[:, 0, 0] > 0.4 * np.linalg.norm(impact[:, 0], axis=1)][: 100 * EFFORT]
    restrictions = ["response(a, s, 0) > 0", "variance(a, s, 0) > 0.16", "shock(s, 1980Q2) < 0"]
    restrictions += [f"overwhelming(a, s, 1980Q{quarter})" for quarter in (2, 3)]
    for truth in zip(coefficients_for(random, impact), impact, strict=True):
        shocks, tried = random.normal(size=(8, 3)), random.normal(size=(2000, 3))
        parts = np.abs(tried * truth[1][0])
        shocks[:2] = tried[parts[:, 0] > parts[:, 1:].sum(axis=1)][:2]
        shocks[0, 0] = -abs(shocks[0, 0])
        frame = data(*truth, shocks)
        ranks.append(ranks_of(random, frame, *truth, draws=150, shocks=["s"], restrictions=restrictions))
    assert_uniform(ranks)


def test_the_sampler_for_tight_sets(monkeypatch):
    usual = schemes.restricted_scheme
    monkeypatch.setattr(schemes, "restricted_scheme", lambda *given: replace(usual(*given), slowest=2.0))
    random, ranks = np.random.default_rng(0), []
    impact = rotated(random, 20_000 * EFFORT)
    coefficients = coefficients_for(random, impact)
    now, later = impact[:, :, 0], (coefficients[:, :, :3] @ impact)[:, :, 0]
    holds = np.min([now[:, 0], later[:, 0], -now[:, 1], -later[:, 1], later[:, 2], -now[:, 2]], axis=0) > 0
    restrictions = ["response(a, s, 0..1) > 0", "response(b, s, 0..1) < 0"]
    restrictions += ["response(c, s, 0) < 0", "response(c, s, 1) > 0"]
    for truth in list(zip(coefficients[holds], impact[holds], strict=True))[: 40 * EFFORT]:
        frame = data(*truth, random.normal(size=(8, 3)))
        ranks.append(ranks_of(random, frame, *truth, draws=100, shocks=["s"], restrictions=restrictions))
    assert_uniform(ranks)


def stable(random, impact):
    """Pairs of coefficients and impact. Long samples from explosive ones would be refused as collinear."""
    coefficients = coefficients_for(random, impact)
    keep = np.abs(np.linalg.eigvals(coefficients[:, :, :3])).max(axis=1) < 1.1
    return zip(coefficients[keep], impact[keep], strict=True)


def test_an_instrument():
    """Its correlation with the shock is 0.3 to 0.7. The method is exact only in large samples."""
    random, ranks = np.random.default_rng(0), []
    impact = rotated(random, 100 * EFFORT)
    impact[:, :, 0] *= np.sign(impact[:, :1, 0])
    scheme = {"kind": "instrument", "series": ["x"], "variables": ["a"]}
    for truth in stable(random, impact):
        shocks, relevance = random.normal(size=(100, 3)), random.uniform(0.3, 0.7)
        instrument = relevance * shocks[:, 0] + np.sqrt(1 - relevance**2) * random.normal(size=len(shocks))
        frame = data(*truth, shocks).assign(x=[np.nan, *instrument])
        ranks.append(ranks_of(random, frame, *truth, draws=99, scheme=scheme))
    assert_uniform(ranks)


def test_over_identified_a_and_b():
    """The prior is the inverse Wishart, fitted to the pattern: a and b are simultaneous, and c stands apart."""
    random, ranks = np.random.default_rng(0), []
    scheme = {"kind": "ab", "a": {"a": {"b": -2.0}, "b": {"a": "free"}}}
    covariance = covariances(random, 60 * EFFORT)
    a = np.tile(np.eye(3) - 2 * np.eye(3, k=1) * [0, 1, 0], (len(covariance), 1, 1))
    first = (a @ covariance)[:, 0]
    a[:, 1, 0] = -first[:, 1] / first[:, 0]
    impact = np.linalg.inv(a) * np.sqrt(np.diagonal(a @ covariance @ a.mT, axis1=1, axis2=2))[:, None]
    for truth in stable(random, impact):
        frame = data(*truth, random.normal(size=(20, 3)))
        ranks.append(ranks_of(random, frame, *truth, draws=99, scheme=scheme))
    assert_uniform(ranks)
