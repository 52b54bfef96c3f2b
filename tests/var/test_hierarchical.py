"""The hierarchical VAR against its references, a textbook marginal likelihood and quadrature."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from tests.shared import SHARED, reference
from tests.studies import band_gaps, estimate, simulated
from tests.var.plain import plain_log_likelihood, wandering
from wold.core.numerics.parallel import Workers
from wold.core.study.running import Task

NAMES = {"lambda": "tightness", "mu_soc": "sum_of_coefficients", "delta_sur": "single_unit_root"}


@pytest.fixture(scope="module", params=["bvar_glp_3var", "bvar_glp_7var"])
def glp(request, shared):
    """A reference, and a function that estimates its model."""
    expected = reference(request.param)
    variables = expected["specification"]["data"]["variables"]
    frame = pd.read_csv(SHARED / "data" / "fred_qd.csv", index_col=0)[variables].loc[:"2019Q4"]
    frame[variables[:-1]] = 100 * np.log(frame[variables[:-1]])
    scales = dict(zip(variables, expected["specification"]["prior"]["psi"], strict=True))

    def run(draws=1, **prior):
        prior = {"scales": scales, "anchor": "first_rows"} | prior
        return estimate(frame, lags=5, horizon=20, draws=draws, prior=prior, forecast={"periods": 8})

    return expected, run


def test_marginal_likelihood_at_given_hyperparameters(glp):
    expected, run = glp
    for case in expected["log_marginal_likelihood"]:
        fixed = {NAMES[name]: value for name, value in case["point"].items()}
        for anchor, key in (
            ("first_rows", "reference"),
            ("presample", "reference_if_ybar_is_mean_of_1959Q1_to_1960Q1"),
        ):
            assert run(**fixed, anchor=anchor).summary["log_marginal_likelihood"] == pytest.approx(
                case[key], abs=2e-6
            )


def test_mode(glp):
    expected, run = glp
    mode = {NAMES[name]: value for name, value in expected["posterior_mode"]["reference"].items()}
    assert run().summary["hyperparameters"] == pytest.approx(mode | {"scale_factor": 1}, rel=2e-4)


def test_sampled_hyperparameters_responses_and_forecasts(glp):
    expected, run = glp
    result = run(20_000, hyperparameters="sample")
    quantiles = expected["hyperparameter_quantiles"]["reference_by_quadrature"]
    bands = {
        NAMES[name]: dict(zip(("q16", "q50", "q84"), np.c_[values], strict=True))
        for name, values in quantiles.items()
    }
    tolerance = expected["monte_carlo_tolerance"]
    for table in (result.table("hyperparameters"), run().table("hyperparameters")):
        gaps = band_gaps(table.rename(columns={"name": "variable"}), bands)
        assert gaps.max() < tolerance["peer_seed1_vs_seed2"]["hyper_quantiles"]["max"]
    for key, table, paths in (
        ("irf", result.table("responses", shock="FEDFUNDS"), expected["reference"]["irf"]["fedfunds_shock"]),
        ("forecast", result.table("forecast"), expected["reference"]["forecast"]),
    ):
        gaps, between_seeds = band_gaps(table, paths), tolerance["reference_seed1_vs_seed2"][key]
        assert gaps.max() < 2 * between_seeds["max"]
        assert gaps.mean() < 1.5 * between_seeds["mean"]


fixed_or_off = st.floats(0.05, 20) | st.just("off")


@given(
    n=st.integers(1, 4),
    lags=st.integers(1, 4),
    periods=st.sampled_from([12, 20, 80]),
    tightness=st.floats(0.01, 3),
    soc=fixed_or_off,
    sur=fixed_or_off,
    constant=st.booleans(),
    trend=st.booleans(),
    end=st.sampled_from(["2010Q1", "2020Q1", "2020Q3", "2022Q2", "2038Q1"]),
)
def test_marginal_likelihood_is_the_textbook_formula(
    n, lags, periods, tightness, soc, sur, constant, trend, end
):
    prior = {
        "tightness": tightness,
        "sum_of_coefficients": soc,
        "single_unit_root": sur,
        "constant_variance": 50.0,
    }
    prior |= {
        "exogenous_variance": 2.0,
        "pandemic_scales": [3, 9, 4],
        "pandemic_decay": 0.6,
        "scale_factor": n,
    }
    result = estimate(
        wandering(n, periods, end), lags=lags, constant=constant, trend=trend, prior=prior, draws=1
    )
    assert result.summary["log_marginal_likelihood"] == pytest.approx(plain_log_likelihood(result), abs=1e-6)


@pytest.mark.parametrize("how", ["mode", "sample"])
def test_hyperparameters_are_integrated_out_of_the_marginal_likelihood(how):
    result = estimate(wandering(3, 100), prior={"hyperparameters": how}, draws=1)
    logs = np.linspace(-7, 3.5, 36)
    values = np.exp(np.stack(np.meshgrid(logs - 1, logs, logs), axis=-1).reshape(-1, 3))
    priors = stats.gamma.logpdf(values, [1.640388, 2.618034, 2.618034], scale=[0.3123106, 0.618034, 0.618034])
    joint = result.fit.estimator.hierarchy.likelihood(np.insert(values, 1, 1.0, axis=1), Workers()) + (
        priors + np.log(values)
    ).sum(axis=1)
    exact = special.logsumexp(joint) + 3 * np.log(logs[1] - logs[0])
    assert result.summary["log_marginal_likelihood"] == pytest.approx(
        exact, abs=0.05 if how == "mode" else 0.01
    )


@pytest.mark.parametrize("seed", range(6))
def test_no_other_search_finds_a_higher_mode(seed):
    frame = wandering(2 + seed % 3, 40 + 20 * seed, "2023Q4" if seed % 2 else "2019Q4", seed)
    fit = estimate(frame, draws=1).fit
    hierarchy = fit.estimator.hierarchy
    joint = partial(hierarchy.log_joint, workers=Workers())
    found = optimize.minimize(lambda z: -joint(z[None])[0], np.zeros(len(hierarchy.free)), method="L-BFGS-B")
    mode = fit.reduced.mode
    height = hierarchy.likelihood(mode[None], Workers())[0] + sum(
        p.log_density(mode[i]) for i, p in hierarchy.free.items()
    )
    assert height > -found.fun - 1e-5


def test_a_number_fixes_one_hyperparameter_and_the_rest_are_estimated():
    result = estimate(wandering(), prior={"tightness": 0.3, "single_unit_root": "off"}, draws=1)
    assert result.summary["hyperparameters"]["tightness"] == 0.3
    assert list(result.table("hyperparameters")["name"]) == ["sum_of_coefficients"]


def test_the_data_choose_a_tight_prior_for_random_walks_and_a_loose_one_for_rich_dynamics():
    walks = estimate(wandering(4, 200), draws=1).summary["hyperparameters"]["tightness"]
    rich = estimate(simulated(4, 200), draws=1).summary["hyperparameters"]["tightness"]
    assert walks < 0.1 < 0.2 < rich


def test_a_large_model_does_not_overfit():
    """Random walks with three common factors: nothing forecasts them much better than no change."""
    random, n = np.random.default_rng(0), 50
    steps = random.normal(size=(161, n)) + random.normal(size=(161, 3)) @ random.normal(size=(3, n)) / 2
    frame = pd.DataFrame(
        100 + steps.cumsum(axis=0), pd.period_range("1960Q1", periods=161, freq="Q")
    ).add_prefix("v")

    def error(**prior):
        result = estimate(frame[:-1], lags=4, draws=200, forecast={"periods": 1}, prior=prior)
        return np.mean((result.table("forecast")["mean"].to_numpy() - frame.iloc[-1]) ** 2) / np.mean(
            steps[-1] ** 2
        )

    assert error() < 1.1
    assert error(scale_factor=1) > 1.5


def test_densities_integrate_to_one_beside_their_priors():
    density = estimate(wandering(), prior={"hyperparameters": "sample"}).shape("hyperparameter_densities", {})
    np.testing.assert_allclose(np.trapezoid(density.density, density.grid), 1, 0.02)
    np.testing.assert_allclose(
        density.prior[0], stats.gamma.pdf(density.grid[0], 1.640388, scale=0.3123106), 1e-5
    )


def test_restrictions_move_the_sampled_hyperparameters():
    """Only a loose prior lets a's second lag matter much, so requiring that it does favours a loose one."""
    frame, prior = wandering(1, 30), {"hyperparameters": "sample", "sum_of_coefficients": "off"}
    restrictions = ["response(a, s, 0) > 0", "response(a, s, 8) < 0"]
    free = estimate(frame, prior=prior, draws=400_000).fit
    own = free.model.coefficients[:, 0, :2]
    before, response = np.zeros(len(own)), np.ones(len(own))
    for _ in range(8):
        before, response = response, own[:, 0] * response + own[:, 1] * before
    tightness = free.reduced.values[free.component, 0]
    table = estimate(frame, prior=prior, shocks=["s"], restrictions=restrictions).table("hyperparameters")
    assert table["mean"][0] == pytest.approx(tightness[response < 0].mean(), rel=0.08)
    assert table["mean"][0] > 1.3 * tightness.mean()


def test_sampling_does_not_depend_on_the_number_of_threads():
    one, two = (
        estimate(wandering(6), lags=4, prior={"hyperparameters": "sample"}, draws=300, threads=t)
        for t in (1, 2)
    )
    np.testing.assert_array_equal(one.fit.model.coefficients, two.fit.model.coefficients)


def test_densities_can_be_watched_while_the_hyperparameters_are_sampled():
    result = estimate(wandering(), prior={"hyperparameters": "sample"})
    steps = list(Task(result.fit.settings, result.plan, 1).steps(Workers()))
    done = [progress.done for progress, _ in steps]
    assert done == sorted(done) and done[-1] == 1
    previews = [preview() for progress, preview in steps if progress.text.startswith("Sampling")]
    medians = [preview.table("hyperparameters")["q50"] for preview in previews]
    assert len(medians) > 2 and not medians[0].equals(medians[-1])
    np.testing.assert_allclose(medians[-1], result.table("hyperparameters")["q50"], 0.1)
    assert np.isfinite(previews[0].table("responses")["q95"]).all()
    np.testing.assert_array_equal(steps[-1][1]().fit.model.coefficients, result.fit.model.coefficients)


def test_later_data_change_nothing():
    frame = wandering(3, 120, "2024Q4")
    altered = frame.copy()
    altered.loc["2020Q3":] *= 3
    one, other = (estimate(data, sample=["", "2020Q2"], draws=50) for data in (frame, altered))
    assert one.summary == other.summary
    np.testing.assert_array_equal(one.fit.model.coefficients, other.fit.model.coefficients)
