"""Each output of the common form against plain arithmetic on the same draws."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.studies import estimate, simulated
from wold.core import InputError
from wold.core.dynamics.past import historical_decomposition
from wold.core.numerics.parallel import Workers
from wold.core.results.draws import Weights
from wold.core.results.shapes import STATISTICS

RESTRICTED = {
    "shocks": ["up", "down"],
    "restrictions": ["response(a, up, 0..1) > 0", "response(b, down, 0) < 0", "response(a, down, 0) = 0"],
}


@pytest.fixture(scope="module")
def result():
    return estimate(simulated(), draws=300, **RESTRICTED)


def companion_responses(model, horizon):
    """[draw, horizon, variable, shock]"""
    draws, n, _ = model.impact.shape
    size = n * model.lags
    companion = np.concatenate(
        [model.coefficients[:, :, :size], np.tile(np.eye(size - n, size), (draws, 1, 1))], 1
    )
    return np.stack(
        [np.linalg.matrix_power(companion, h)[:, :n, :n] @ model.impact for h in range(horizon + 1)], 1
    )


def assert_summarises(table, draws, model):
    """`draws` is [draw, ...], with the other axes in the order of the table's rows."""
    flat, weights = draws.reshape(len(draws), -1), model.weights.values
    mean, width = weights @ flat / weights.sum(), (table["q84"] - table["q16"]).to_numpy()
    spread = np.sqrt(weights @ (flat - mean) ** 2 / weights.sum())
    swamped = (spread > 3 * width) & (abs(mean - table["q50"]) > width / 3) & (width > 1e-11)
    np.testing.assert_allclose(table["mean"], np.where(swamped, np.nan, mean), atol=1e-9)
    for column in ("q05", "q16", "q50", "q84", "q95"):
        expected = np.quantile(flat, int(column[1:]) / 100, axis=0, weights=weights, method="inverted_cdf")
        np.testing.assert_allclose(table[column], expected, atol=1e-9)
    assert (table["estimate"] == table["q50"]).all()


def test_responses(result):
    model, table = result.fit.model, result.table("responses")
    assert list(table) == ["variable", "shock", "horizon", *STATISTICS]
    assert list(table["shock"].unique()) == ["up", "down"]
    paths = companion_responses(model, 8)[..., :2].transpose(0, 2, 3, 1)
    assert_summarises(table, paths, model)
    assert_summarises(result.table("responses", cumulative=True), paths.cumsum(axis=-1), model)


def test_responses_scaled_to_a_size(result):
    model, table = result.fit.model, result.table("responses", scale_to="a", size=0.25)
    paths = companion_responses(model, 8)[..., 0]
    assert set(table["shock"]) == {"up"}  # the other shock leaves `a` still on impact
    assert_summarises(table, (0.25 * paths / paths[:, :1, :1]).transpose(0, 2, 1), model)
    with pytest.raises(InputError, match="does not respond on impact"):
        result.table("responses", scale_to="a", shock="down")


def test_variance_shares_count_the_unidentified_shocks(result):
    squares = (companion_responses(result.fit.model, 8) ** 2).cumsum(axis=1)
    shares = (squares / squares.sum(axis=-1, keepdims=True))[..., :2]
    assert_summarises(result.table("variance"), shares.transpose(0, 2, 3, 1), result.fit.model)


def test_fitted_values_and_shocks(result):
    model, y = result.fit.model, simulated().dropna().to_numpy()
    fitted = model.coefficients @ np.column_stack([y[1:-1], y[:-2], np.ones(118)]).T
    assert_summarises(result.table("fitted"), fitted, model)
    assert_summarises(result.table("shocks"), np.linalg.solve(model.impact, y[2:].T - fitted)[:, :2], model)
    assert list(result.table("shocks")["date"].iloc[[0, 117]]) == ["1980Q3", "2009Q4"]


def test_every_parameter_has_a_density_under_its_own_name(result):
    parameters = result.table("parameters").set_index("name")
    assert_summarises(parameters.iloc[:21], result.fit.model.coefficients, result.fit.model)
    assert len(parameters) == 21 + 6 + 6
    shape = result.shape("density", {"quantities": list(parameters.index)})
    np.testing.assert_allclose(shape.statistics, parameters[list(STATISTICS)], atol=1e-12)
    assert np.allclose(np.trapezoid(shape.density, shape.grid), 1, atol=0.02)


def test_density_of_an_expression(result):
    paths = companion_responses(result.fit.model, 3)
    shape = result.shape("density", {"quantities": ["cumulative(b, up, 3) - 2*response(c, down, 1)"]})
    expected = paths[:, :, 1, 0].sum(axis=1) - 2 * paths[:, 1, 2, 1]
    assert_summarises(pd.DataFrame(shape.statistics, columns=STATISTICS), expected, result.fit.model)


@pytest.mark.parametrize("exogenous", [0, 1, 3])
@pytest.mark.parametrize("identification", [{}, RESTRICTED], ids=["recursive", "restricted"])
def test_historical_contributions_add_up(exogenous, identification):
    frame = simulated(exogenous=exogenous)
    outside = {"exogenous": [f"x{i}" for i in range(exogenous)], "exogenous_lags": [0, 3], "trend": True}
    result = estimate(frame, draws=100, **outside, **identification)
    sums = result.table("history").groupby(["date", "variable"])["estimate"].sum().unstack()
    np.testing.assert_allclose(
        sums, frame.set_axis(frame.index.astype(str)).loc[sums.index, ["a", "b", "c"]], atol=1e-9
    )


@pytest.mark.parametrize(
    ("variables", "lags", "named"), [(1, 1, 1), (3, 3, 1), (4, 2, 4), (5, 1, 2), (5, 4, 5)]
)
def test_each_part_of_history_is_the_mean_of_a_plain_recursion(variables, lags, named):
    model = estimate(simulated(variables, exogenous=1), draws=7, lags=lags, exogenous=["x0"]).fit.model
    weights = np.arange(7.0)
    model = replace(model, shocks=model.shocks.take(range(named)), weights=Weights(weights))
    history, (lagged, others) = model.history, np.split(model.coefficients, [variables * lags], axis=2)
    shocks = np.linalg.solve(model.impact, history.y.T - model.coefficients @ history.x.T)
    groups = [[j] for j in range(named)] + [list(range(named, variables))] * (named < variables)
    inputs = [others[:, :, [j]] * history.x[:, j - 2] for j in range(2)]
    inputs += [model.impact[:, :, group] @ shocks[:, group] for group in groups]
    expected = []
    for part, added in enumerate(inputs):
        path = [np.tile(row * (part == 0), (7, 1)) for row in history.values[:lags]]
        for t in range(history.periods):
            path.append(np.einsum("dik,dk->di", lagged, np.hstack(path[: -lags - 1 : -1])) + added[:, :, t])
        expected.append(np.average(path[lags:], axis=1, weights=weights))
    ours, _ = historical_decomposition(model, Workers())
    np.testing.assert_allclose(ours, np.transpose(expected, (2, 0, 1)), atol=1e-9)


def test_a_few_explosive_draws_do_not_swamp_history():
    model = estimate(simulated(exogenous=1), draws=20, lags=1, exogenous=["x0"]).fit.model
    wild = replace(model, coefficients=model.coefficients.copy())
    wild.coefficients[:2, :, :3] = 1.1 * np.eye(3)
    calm = replace(model, weights=Weights(1.0 * (np.arange(20) >= 2)))
    ours, left_out = historical_decomposition(wild, Workers())
    assert left_out == pytest.approx(0.1)
    np.testing.assert_allclose(ours, historical_decomposition(calm, Workers())[0], atol=1e-10)

    wild.coefficients[:, :, :3] = 1.1 * np.eye(3)  # now that is what the model says
    ours, left_out = historical_decomposition(wild, Workers())
    assert (left_out, np.abs(ours).max() > 1e3) == (0, True)
    np.testing.assert_allclose(ours.sum(axis=1), model.history.y.T, atol=1e-6)


def test_a_contribution_is_the_responses_applied_to_the_shocks(result):
    model, y = result.fit.model, simulated().dropna().to_numpy()
    residuals = y[2:].T - model.coefficients @ np.column_stack([y[1:-1], y[:-2], np.ones(118)]).T
    shocks = np.linalg.solve(model.impact, residuals)[:, 1, :11]
    effect = np.einsum("dhi,dh->di", companion_responses(model, 10)[..., 1], shocks[:, ::-1])
    table = result.table("history").query("component == 'down' and date == '1983Q1'")
    np.testing.assert_allclose(table["estimate"], model.weights.central @ effect, atol=1e-10)


def test_recursive_responses_recover_a_known_model():
    random, a, impact = (
        np.random.default_rng(3),
        np.array([[0.6, 0.2], [-0.1, 0.4]]),
        np.array([[1, 0], [0.5, 2]]),
    )
    y = np.zeros((20_000, 2))
    for t in range(1, len(y)):
        y[t] = a @ y[t - 1] + impact @ random.normal(size=2)
    table = estimate(pd.DataFrame(y, columns=["a", "b"]), lags=1, horizon=2).table("responses")
    truth = np.array([impact, a @ impact, a @ a @ impact]).transpose(1, 2, 0).ravel()
    np.testing.assert_allclose(table["estimate"], truth, atol=0.05)


@pytest.mark.parametrize("identification", [{}, RESTRICTED], ids=["recursive", "restricted"])
def test_the_seed_alone_decides_the_numbers(identification):
    one, several, other = (
        estimate(simulated(), draws=4000, threads=threads, seed=seed, **identification)
        for threads, seed in [(1, 5), (4, 5), (1, 6)]
    )
    assert one.summary == several.summary
    for name in ("responses", "variance", "history", "shocks", "forecast", "parameters"):
        pd.testing.assert_frame_equal(one.table(name), several.table(name), check_exact=True)
    ours, theirs = one.table("responses"), other.table("responses")
    gaps = ((ours["q50"] - theirs["q50"]).abs() / (ours["q84"] - ours["q16"])).dropna()
    assert 0 < gaps.max() < 0.08  # another seed differs by simulation noise alone
