"""If parameters come from the prior and data from them, the truth ranks uniformly among the posterior's draws."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.studies import estimate
from tests.var.plain import plain_posterior
from wold.core.var import hierarchical, hyperpriors, litterman

SCALES, DEGREES, TIGHTNESS, MEAN, PERIODS, SAMPLES = np.array([4.0, 0.5, 1.0]), 7, 0.3, 0.4, 14, 200
TIMES = int(os.environ.get("WOLD_CALIBRATION_TIMES", "1"))  # as many samples, for a sharper test
PRIOR = {
    "kind": "minnesota",
    "tightness": TIGHTNESS,
    "mean": MEAN,
    "scales": dict(zip("abc", SCALES.tolist(), strict=True)),
    "degrees_of_freedom": DEGREES,
    "constant_variance": 1.0,
    "sum_of_coefficients": "off",
    "single_unit_root": "off",
    "pandemic": "off",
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
    parts = (
        coefficients,
        first,
        coefficients[..., : first.shape[1]] @ first,
        np.linalg.norm(impact, axis=-1),
    )
    return np.hstack([part.reshape(len(impact), -1) for part in parts])


def sample_of(coefficients, errors, start=0.0):
    """Two lags and, if there is a coefficient for it, a constant. The sample ends in 2021Q4."""
    n, y = len(coefficients), np.full((len(errors) + 2, len(coefficients)), start)
    for t, error in enumerate(errors, 2):
        y[t] = coefficients @ [*y[t - 1], *y[t - 2], 1][: coefficients.shape[1]] + error
    return pd.DataFrame(y, pd.period_range(end="2021Q4", periods=len(y), freq="Q"), list("abc")[:n])


def rank(random, draws, truth):
    below = np.sum(draws < truth, axis=0)
    return (below + random.random(below.shape)) / (len(draws) + 1)


def is_uniform(ranks):
    ranks = np.array(ranks)
    inside = np.mean(np.abs(ranks - 0.5) < 0.34)
    return stats.kstest(ranks, "uniform").pvalue.min() > 0.01 / ranks.shape[1] and abs(inside - 0.68) < 0.025


@pytest.mark.parametrize("model", [{}, {"shocks": ["s"], "restrictions": SIGNS}], ids=["conjugate", "signs"])
def test_the_truth_ranks_uniformly(model):
    random, ranks = np.random.default_rng(0), []
    for seed in range(SAMPLES * TIMES):
        coefficients, impact = from_prior(random, bool(model))
        frame = sample_of(coefficients, random.normal(size=(PERIODS - 2, 3)) @ impact.T)
        drawn = estimate(frame, seed=seed, prior=PRIOR, draws=99, **model).fit.model
        truth = quantities(coefficients[None], impact[None])
        ranks.append(rank(random, quantities(drawn.coefficients, drawn.impact), truth))
    assert is_uniform(ranks)


def gamma(random, mode, deviation):
    scale = (np.hypot(mode, 2 * deviation) - mode) / 2
    return random.gamma(1 + mode / scale, scale)


def hierarchical_ranks(pandemic, samples):
    """Two variables, with λ, κ, μ and δ, and any 2020 scales and their decay, drawn from their priors.

    What Wold takes from the data by default is given here: ψ and the own-lag means. The dummy observations rest
    on the initial values, which the model conditions on.
    """
    random, ranks, psi, start = np.random.default_rng(1), [], SCALES[:2], 2.0
    prior = PRIOR | {
        "scales": dict(zip("ab", psi.tolist(), strict=True)),
        "hyperparameters": "sample",
        "tightness_prior": [0.2, 0.15],
        "pandemic": pandemic,
        **dict.fromkeys(("tightness", "scale_factor", "sum_of_coefficients", "single_unit_root"), "estimate"),
    }
    for seed in range(samples):
        truth = [gamma(random, *each) for each in ((0.2, 0.15), (1, 2), (1, 1), (1, 1))]
        tightness, factor, mu, delta = truth
        levels = start * np.vstack([np.eye(2) / mu, np.ones(2) / delta])
        variance = np.append(tightness**2 / np.outer([1, 4], psi), 1.0)
        mean, covariance, scale, degrees, _ = plain_posterior(
            np.c_[levels, levels, [0, 0, 1 / delta]],
            levels,
            MEAN * np.eye(5, 2),
            variance,
            factor * psi,
            DEGREES,
        )
        root = np.linalg.cholesky(stats.invwishart.rvs(degrees, scale, random_state=random))
        coefficients = mean + root @ random.normal(size=(2, 5)) @ np.linalg.cholesky(covariance).T
        sizes = np.ones(20)
        if pandemic == "estimate":
            own, decay = 1 / random.random(3), random.beta(3.035685, 1.508921)
            sizes[-8:], truth = [*own, *(1 + (own[2] - 1) * decay ** np.arange(1, 6))], [*truth, *own, decay]
        frame = sample_of(coefficients, sizes[:, None] * random.normal(size=(20, 2)) @ root.T, start)
        fit = estimate(frame, seed=seed, prior=prior, draws=99).fit
        drawn = np.hstack(
            [fit.reduced.values[fit.component], quantities(fit.model.coefficients, fit.model.impact)]
        )
        ranks.append(rank(random, drawn, np.append(truth, quantities(coefficients[None], root[None]))))
    return ranks


@pytest.mark.parametrize("pandemic", ["off", "estimate"])
def test_sampled_hyperparameters_rank_uniformly(monkeypatch, pandemic):
    monkeypatch.setattr(hierarchical, "EFFECTIVE_DRAWS", 300 * TIMES)
    assert is_uniform(hierarchical_ranks(pandemic, 120 * TIMES))


def test_a_sampler_without_its_jacobian_is_caught(monkeypatch):
    monkeypatch.setattr(hierarchical, "EFFECTIVE_DRAWS", 300)
    monkeypatch.setattr(hyperpriors.Gamma, "log_slope", lambda self, z: 0 * z)
    assert not is_uniform(hierarchical_ranks("off", 50))


def litterman_ranks(monkeypatch, samples):
    """The prior is proper without a constant and with its s² given, as here; Σ is drawn around those.

    Each equation is solved alone, so the ranks are uniform only approximately.
    """
    random, ranks, sizes = np.random.default_rng(2), [], np.sqrt(SCALES)
    monkeypatch.setattr(litterman, "has_least_squares_scales", lambda history: False)
    monkeypatch.setattr(litterman, "residual_scales", lambda *_: SCALES)
    prior = {"kind": "litterman", "tightness": 0.25, "cross_tightness": 0.4, "mean": MEAN}
    prior |= dict.fromkeys(("sum_of_coefficients", "single_unit_root", "pandemic"), "off")
    for seed in range(samples):
        root = np.linalg.cholesky(stats.invwishart.rvs(5, np.diag(SCALES), random_state=random))
        relative = np.where(np.eye(3), 0.25, 0.25 * 0.4) * np.linalg.norm(root, axis=1)[:, None] / sizes
        coefficients = MEAN * np.eye(3, 6) + random.normal(size=(3, 6)) * np.hstack([relative, relative / 2])
        frame = sample_of(coefficients, random.normal(size=(30, 3)) @ root.T)
        if frame.abs().max(axis=None) > 1e6:  # choosing samples by their data leaves the ranks uniform
            continue
        drawn = estimate(frame, seed=seed, prior=prior, constant=False, draws=99).fit.model
        truth = quantities(coefficients[None], root[None])
        ranks.append(rank(random, quantities(drawn.coefficients, drawn.impact), truth))
    return ranks


def test_littermans_draws_rank_uniformly(monkeypatch):
    assert is_uniform(litterman_ranks(monkeypatch, SAMPLES * TIMES))


def test_draws_that_hold_the_variances_at_the_priors_are_caught(monkeypatch):
    plain, held = litterman.LittermanPosterior.coefficients, np.diag(np.sqrt(SCALES))
    monkeypatch.setattr(litterman.LittermanPosterior, "coefficients", lambda self, _, z: plain(self, held, z))
    assert not is_uniform(litterman_ranks(monkeypatch, SAMPLES))
