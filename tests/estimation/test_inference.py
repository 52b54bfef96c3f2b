"""Optimisation, chains and integrals on problems with known answers."""

import threading
import time
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from wold.core.equations.estimation.priors import prior_of
from wold.core.equations.model_file import Estimated
from wold.core.errors import InputError
from wold.core.inference.bridge import log_integral
from wold.core.inference.chains import run_chains
from wold.core.inference.convergence import convergence
from wold.core.inference.differences import dependent_columns
from wold.core.inference.maximum import examine, search
from wold.core.inference.metropolis import Bell
from wold.core.inference.region import Region
from wold.core.numerics.parallel import Stopped, Workers


def everywhere(size, **more):
    return Region(np.full(size, -np.inf), np.full(size, np.inf), **more)


def maximum(function, region, start):
    climbing = search(function, region, np.array(start, float))
    try:
        while True:
            next(climbing)
    except StopIteration as end:
        return examine(function, region, end.value)


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_a_badly_scaled_quadratic_under_bounds(seed, size):
    random = np.random.default_rng(seed)
    units = 10 ** random.uniform(-3, 3, size)
    design, aim = random.normal(size=(size + 3, size)), 3 * random.normal(size=size + 3)
    exact = optimize.lsq_linear(design, aim, (-0.5, 1), method="bvls")
    region = Region(-0.5 * units, units)
    found = maximum(lambda x: -0.5 * np.square((x / units) @ design.T - aim).sum(axis=1), region, 0.2 * units)
    assert found.point / units == pytest.approx(exact.x, abs=1e-6)
    assert found.at_bound == tuple(np.flatnonzero(exact.active_mask))
    inside = exact.active_mask == 0
    spread = (found.covariance / np.outer(units, units))[np.ix_(inside, inside)]
    assert spread == pytest.approx(np.linalg.inv(design[:, inside].T @ design[:, inside]), rel=1e-4, abs=1e-6)


def rosenbrock(x):
    return -100 * (x[:, 1] - x[:, 0] ** 2) ** 2 - (1 - x[:, 0]) ** 2


def test_a_curved_constraint_binds():
    disc = everywhere(2, slacks=lambda x: np.column_stack([5 - x[:, 0], 1 - np.square(x).sum(axis=1)]))
    found = maximum(rosenbrock, disc, [-0.5, 0.1])
    assert found.point == pytest.approx([0.7864151542, 0.6176983125], abs=1e-6)
    assert found.binding == (1,)
    assert maximum(rosenbrock, everywhere(2), [-1.2, 1]).point == pytest.approx([1, 1], abs=1e-5)


def test_the_search_follows_a_cliff_and_says_so():
    def function(x):
        return np.where(x[:, 0] + 2 * x[:, 1] < 1, -np.square(x - [3, 1, 2]).sum(axis=1), -np.inf)

    found = maximum(function, everywhere(3), [-4, 2, 0])
    assert found.point == pytest.approx([2.2, -0.6, 2], abs=2e-3)
    assert found.at_cliff == (0, 1)


def test_the_rank_check_names_each_group():
    a, b, c = np.random.default_rng(0).normal(size=(3, 20))
    assert dependent_columns(np.column_stack([a, b, 0 * a, 1e6 * a, c, b - c]), 1e-9) == [
        [2],
        [0, 3],
        [1, 4, 5],
    ]


def test_effective_size_and_r_hat():
    noise = np.random.default_rng(0).normal(size=(4, 20_000))
    for t in range(1, noise.shape[1]):
        noise[:, t] += 0.8 * noise[:, t - 1]
    found = convergence(np.array([noise, noise + np.arange(4)[:, None]]), Workers())
    assert found.effective[0] == pytest.approx(80_000 * 0.2 / 1.8, rel=0.1)
    assert found.r_hat[0] < 1.005 and found.r_hat[1] > 1.1


def skewed(x):
    """The log of a gamma variable, and a normal one that follows it, times e³."""
    return (
        3 + 2 * x[:, 0] - np.exp(x[:, 0]) - 0.5 * ((x[:, 1] - 5 * x[:, 0]) / 2) ** 2 - np.log(8 * np.pi) / 2
    )


def chains_of(target, draws, threads=1):
    return deque(run_chains(target, Bell(np.zeros(2), 0.05 * np.eye(2)), 4, draws, 7, Workers(threads)), 1)[0]


def test_chains_tune_themselves_from_a_poor_guess():
    chains = chains_of(skewed, 20_000)
    assert chains.points.shape == (4, 5000, 2) and chains.convergence.effective.min() >= 5000
    levels = [0.05, 0.5, 0.95]
    below = stats.gamma(2).cdf(np.exp(np.quantile(chains.points[..., 0], levels)))
    assert below == pytest.approx(levels, abs=0.015)
    assert np.std(chains.points[..., 1] - 5 * chains.points[..., 0]) == pytest.approx(2, rel=0.03)
    total, error = log_integral(skewed, chains, np.random.default_rng(0))
    assert abs(total - 3) < 4 * error < 0.04


def test_threads_do_not_change_the_draws():
    threads = set()

    def slow(x):
        threads.add(threading.get_ident())
        end = time.thread_time() + 1.1e-4 * len(x)
        while time.thread_time() < end:
            pass
        return skewed(x)

    assert np.array_equal(chains_of(slow, 100, 3).points, chains_of(skewed, 100).points)
    assert len(threads) > 1


def test_chains_stop_within_a_step():
    workers, calls = Workers(), []

    def target(x):
        calls.append(1)
        if len(calls) == 150:
            workers.stop.set()
        return skewed(x)

    with pytest.raises(Stopped):
        deque(run_chains(target, Bell(np.zeros(2), np.eye(2)), 4, 1000, 1, workers), 0)
    assert len(calls) == 150


@given(
    st.sampled_from(["normal", "beta", "gamma", "inv_gamma", "inv_gamma2", "uniform", "weibull"]),
    st.floats(0.3, 0.7),
    st.floats(0.02, 0.15),
    st.sampled_from([None, -0.5]),
)
def test_a_prior_has_its_mean_and_spread(family, mean, sd, low):
    prior = prior_of("a", Estimated(prior=family, mean=mean, sd=sd, low=None if family == "normal" else low))
    grid = np.linspace(*prior.quantile(np.array([1e-12, 1 - 1e-12])), 200_001)
    total, first, second = (
        integrate.trapezoid(prior.density(grid) * (grid - mean) ** k, grid) for k in range(3)
    )
    assert [total, first, np.sqrt(second) / sd] == pytest.approx([1, 0, 1], abs=1e-3)


@pytest.mark.parametrize("family", ["normal", "beta", "gamma", "inv_gamma", "uniform", None])
def test_bounds_cut_a_prior(family):
    prior = prior_of("stderr e", Estimated(prior=family, mean=0.4, sd=0.1, lower=0.35, upper=0.5))
    grid = np.linspace(0.35, prior.quantile(np.array([0.3]))[0], 2001)
    assert integrate.trapezoid(prior.density(grid), grid) == pytest.approx(0.3, abs=1e-6)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"prior": "beta", "mean": 0.5, "sd": 0.6}, "standard deviation below 0.5"),
        ({"prior": "gamma", "mean": -1.0, "sd": 1.0}, "mean above 0"),
        ({"prior": "normal", "mean": 1.0}, "needs a mean and a standard deviation"),
        ({"lower": 2.0, "upper": 1.0}, "no room"),
    ],
)
def test_impossible_priors(row, words):
    with pytest.raises(InputError, match=words):
        prior_of("a", Estimated(**row))
