"""The matching estimator on models written in NumPy, whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wold.core.errors import InputError
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.matching import Matching, match, nearest
from wold.core.inference.distance import Landscape, finish, minimise, squares
from wold.core.inference.region import Region
from wold.core.numerics.parallel import Workers, stream


def unbounded(size):
    return Region(np.full(size, -np.inf), np.full(size, np.inf))


def matching(model, describe, start, truth, samples=10, rows=400, **more):
    def simulate(point, batch):
        return describe(model(point, stream(1, "test", batch).standard_normal((2, samples, rows))))

    observed = describe(model(truth, stream(2, "data").standard_normal((2, 1, rows))))[0]
    unknowns = Unknowns(tuple("abc"[: len(start)]), np.array(start, float), unbounded(len(start)))
    return Matching(unknowns, tuple(f"m{i}" for i in range(len(observed))), observed, simulate, **more)


def moments(y):
    return np.stack(
        [y.mean(axis=1), y.var(axis=1), np.abs(y - y.mean(axis=1, keepdims=True)).mean(axis=1)], 1
    )


def test_the_standard_error_of_a_mean_counts_simulation_noise():
    problem = matching(lambda p, e: p[0] + e[0], lambda y: y.mean(axis=1)[:, None], [0], [1], samples=1)
    fit = finish(match(problem, 1, Workers()))
    assert fit.point[0] == pytest.approx(problem.observed[0] - problem.simulate([0], 0)[0, 0])
    assert np.sqrt(fit.covariance[0, 0]) == pytest.approx(np.sqrt(2 / 400), rel=0.12)


@pytest.mark.parametrize("weight", ["optimal", "diagonal", "identity", "wald"])
def test_every_weight_finds_the_truth(weight):
    problem = matching(lambda p, e: p[0] + p[1] * e[0], moments, [0, 1], [3, 2], samples=60, weight=weight)
    fit = finish(match(problem, 1, Workers()))
    errors = np.sqrt(np.diag(fit.covariance))
    assert (np.abs(fit.point - [3, 2]) < 3 * errors).all()
    assert errors == pytest.approx([2 / 20, 2 / 800**0.5], rel=0.25)
    assert fit.converged and not fit.unidentified and fit.statistics["degrees_of_freedom"] == 1
    assert (np.abs(nearest(problem, Workers()).point - fit.point) < errors).all()


def test_parameters_that_only_simulation_noise_tells_apart_are_named():
    problem = matching(lambda p, e: p[0] + p[1] * e[0] + p[2] * e[1], moments, [0, 1, 1], [1, 1, 2])
    fit = finish(match(problem, 1, Workers()))
    assert fit.unidentified == ["b", "c"]
    assert np.sqrt(fit.covariance[0, 0]) == pytest.approx(np.sqrt(5 * 1.1 / 400), rel=0.2)


def test_a_step_function_is_minimised():
    problem = matching(
        lambda p, e: e[0] < p[0], lambda y: y.mean(axis=1)[:, None], [0.1], [0.8], samples=20, rough=True
    )
    fit = finish(match(problem, 1, Workers()))
    exact = np.quantile(stream(1, "test", 0).standard_normal((2, 20, 400))[0], problem.observed[0])
    assert fit.point[0] == pytest.approx(exact, abs=0.01)
    assert np.sqrt(fit.covariance[0, 0]) == pytest.approx(0.072, rel=0.2)


def test_too_few_features_and_a_singular_covariance_are_explained():
    with pytest.raises(InputError, match="fewer features than parameters: 1 feature cannot identify 2"):
        finish(match(matching(lambda p, e: e[0], lambda y: y[:, :1], [0, 1], [0, 1]), 1, Workers()))
    twice = matching(lambda p, e: p[0] + e[0], lambda y: moments(y)[:, [0, 0, 1]], [0], [1])
    with pytest.raises(InputError, match="singular: each of m0 and m1"):
        finish(match(twice, 1, Workers()))


def lowest(criterion, region, start, starts=1):
    land = Landscape(criterion, region, Workers())
    return finish(minimise(land, land.begin(np.array(start, float), False), 1e-12, starts, stream(1, "test")))


def test_the_global_search_leaves_a_local_minimum():
    def wavy(x):
        return squares(np.array([10 * np.sin(3 * x[0]), x[0] - 4 * np.pi / 3]))

    region = Region(np.array([-5.0]), np.array([5.0]))
    assert abs(lowest(wavy, region, [0.1]).point[0]) < 0.2
    assert lowest(wavy, region, [0.1], starts=6).point[0] == pytest.approx(4 * np.pi / 3)


@given(st.integers(0, 1000))
def test_bounded_least_squares_agrees_with_scipy(seed):
    from scipy.optimize import lsq_linear

    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(12, 3)) * 10.0 ** rng.integers(-2, 3, 3), 3 * rng.normal(size=12)
    found = lowest(lambda b: squares(y - x @ b), Region(np.full(3, -0.5), np.ones(3)), [0.1] * 3)
    assert found.point == pytest.approx(lsq_linear(x, y, (-0.5, 1), "bvls").x, abs=1e-6)
