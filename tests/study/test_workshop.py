"""The workshop's five exercises and Uhlig's model, against an independent implementation."""

import numpy as np
import pytest

from tests.shared import reference
from tests.studies import assert_bands_match, reference_study, stated_tolerance
from wold.core import run

OPTIMISM = ["response(productivity, shock1, 0) = 0", "response(stock_prices, shock1, 0) > 0"]
UHLIG = [f"response({name}, shock1, 0..5) < 0" for name in ("gdpdef", "cprindex", "bognonbr")]
UHLIG.append("response(fedfunds, shock1, 0..5) > 0")


def signs_of_b(shock, **signs):
    return [f"coefficient({shock}, {name}) {sign} 0" for name, sign in signs.items()]


CASES = {
    "svar_ex1_forecast": {"shocks": []},
    "svar_ex2_supply_demand": {
        "shocks": ["shock1", "shock2"],
        "restrictions": signs_of_b("shock1", price=">", quantity=">")
        + signs_of_b("shock2", price="<", quantity=">"),
    },
    "svar_ex3_optimism": {"restrictions": OPTIMISM},
    "svar_ex4_optimism_narrative": {"restrictions": [*OPTIMISM, "shock(shock1, 2007Q3) < 0"]},
    "svar_ex5_australia": {
        "exogenous": ["TOT", "USGDP", "FFR"],
        "exogenous_lags": [1, 2, 3, 4],
        "restrictions": [
            *signs_of_b("shock1", CASH=">", GDP="<", CPI="<", TWI=">"),
            "response(CASH, shock1, 0..3) > 0",
            "response(CPI, shock1, 0..3) < 0",
            "response(TWI, shock1, 0..3) > 0",
        ],
    },
    "svar_uhlig2005": {"restrictions": UHLIG},
    "svar_adrr2018_shock_sign": {"restrictions": [*UHLIG, "shock(shock1, 1979M10) > 0"]},
}


@pytest.fixture(scope="module", params=CASES)
def case(request, shared):
    name = request.param
    study = reference_study(name, **{"shocks": ["shock1"], "draws": 20_000} | CASES[name])
    return name, reference(name), run(study, 1)["m"]


def test_posterior_is_exact(case):
    _, expected, result = case
    exact, posterior = expected["exact_unrestricted_posterior"], result.fit.reduced
    n, lags = len(exact["mean_constant"]), result.fit.model.lags
    assert posterior.degrees == exact["degrees_of_freedom"]
    np.testing.assert_allclose(
        posterior.scale_root[0] @ posterior.scale_root[0].T, exact["scale_matrix"], 1e-7
    )
    np.testing.assert_allclose(posterior.mean[0, :, :n], exact["mean_first_lag_rows_are_equations"], 1e-6)
    np.testing.assert_allclose(posterior.mean[0, :, n * lags], exact["mean_constant"], 1e-6)


def test_bands(case):
    name, expected, result = case
    effective = result.summary["effective_draws"]
    for shock, paths in expected["reference"].get("irf", {}).items():
        assert_bands_match(name, result.table("responses", shock=shock), paths, effective)
    if "forecast" in expected["reference"]:
        assert_bands_match(name, result.table("forecast"), expected["reference"]["forecast"], effective)
    if rows := expected["reference"].get("B_rows"):
        table = result.table("parameters")
        table = table[table["name"].str.startswith("coefficient(")].assign(variable="B")
        assert_bands_match(name, table, {"B": {q: np.ravel(values) for q, values in rows.items()}}, effective)


def test_variance_shares(case):
    name, expected, result = case
    table = result.table("variance")
    assert table["estimate"].between(0, 1).all()
    for shock, paths in expected["reference"].get("fevd_median", {}).items():
        # The references' rule for the other quantities: up to three times the gap between two seeds, rescaled.
        between_seeds = expected["monte_carlo_tolerance"]["reference_seed1_vs_seed2"]["fevd_max"]
        allowed = 3 * between_seeds * stated_tolerance(name, result.summary["effective_draws"])[2]
        for variable, path in paths.items():
            ours = table[(table["shock"] == shock) & (table["variable"] == variable)]["estimate"].to_numpy()
            assert np.abs(100 * ours[: len(path)] - path).max() < allowed


def test_pass_rate_is_the_plain_samplers(case):
    name, expected, result = case
    flips = len(CASES[name].get("shocks", ["shock1"]))
    plain = expected["reference_run"]["acceptance_rate_after_column_sign_normalisation"] / 2**flips
    assert result.summary["acceptance"] == pytest.approx(plain, rel=0.04)
