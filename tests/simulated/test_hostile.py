"""Odd units, near-unit roots, short samples and random equations: a sound result or a clear message."""

import os

import numpy as np
import pytest

from tests.simulated.cases import CASES, dated, estimates, fit, moving_average
from wold.core.errors import InputError

MA1 = "y = mu + s*(e + theta*e(-1))\nmu = 0; s = {k}; theta = 0.2"
SCALED = {
    "gmm": ("y", "y = a + b*x + e\na = {k}; b = 0", {}),
    "nls": ("y", "y = a*x^b + e\na = {k}; b = 1", {}),
    "sml": ("y", "y = (b + spread*u)*x + s*e\nb = {k}; spread = {k}; s = {k}", {"simulations": 20}),
    "smm": ("y", MA1, {}),
    "indirect": ("y", MA1, {}),
    "indirect, scores": ("y", MA1, {}),
    "indirect, wald": ("y", MA1, {"simulations": 60}),
    "indirect, volatility scores": (
        "r",
        "h = phi*h(-1) + sigma*u\nr = s*exp(h/2)*e\nphi = 0.7; sigma = 0.5; s = {k}",
        {"simulations": 5},
    ),
}
EVERY_METHOD = {
    "simulate": {"simulations": 3},
    "gmm": {"instruments": ["y(-1)", "y(-2)", "x"]},
    "nls": {},
    "ml": {},
    "sls": {"simulations": 6},
    "sml": {"simulations": 6},
    "smm": {"moments": ["y", "y^2", "y*y(-1)", "y*x"], "simulations": 4},
    "indirect": {"simulations": 4},
    "wald": {"simulations": 40},
}


def t_ratios(result):
    table = estimates(result)
    assert not result.summary["warnings"]
    return (table["estimate"] / table["std_error"]).to_numpy()


@pytest.mark.parametrize("name", SCALED)
def test_units_do_not_matter_even_if_the_start_is_in_others(name):
    (column, text, keys), case = SCALED[name], CASES[name]

    def found(scale, start):
        frame = case.data(np.random.default_rng(1))
        frame[column] *= scale
        return t_ratios(fit(frame, text.format(k=start), **case.settings | keys, starts=1))

    plain = found(1, 1)
    for scale, start in ((1e-8, 1e-8), (1e12, 1e12), (1e-8, 1), (1e12, 1)):
        np.testing.assert_allclose(found(scale, start), plain, rtol=0.04)


def test_choices_with_a_regressor_in_huge_units():
    case = CASES["indirect, choices"]
    frame, keys = case.data(np.random.default_rng(1)), case.settings | {"starts": 1}
    scaled = fit(frame.assign(x=frame["x"] * 1e12), case.text.replace("0.5", "0.5e-12"), **keys)
    np.testing.assert_allclose(t_ratios(scaled), t_ratios(fit(frame, case.text, **keys)), rtol=0.04)


@pytest.mark.parametrize("method", ["gmm", "nls", "ml", "sls", "smm", "indirect"])
def test_a_root_near_one_is_found(method):
    y = np.random.default_rng(3).standard_normal(600)
    for t in range(1, len(y)):
        y[t] += 0.995 * y[t - 1]
    keys = {"gmm": {"instruments": ["y(-1)"]}, "smm": {"moments": ["diff(y)^2", "diff(y)*y(-1)", "y^2"]}}
    result = fit(
        dated(y=y), "y = rho*y(-1) + s*e\nrho = 0.5; s = 1", method=method, starts=1, **keys.get(method, {})
    )
    rho = estimates(result).loc["rho"]
    assert abs(rho["estimate"] - 0.995) < 3 * rho["std_error"] < 0.05


def sound_or_refused(frame, text, method, **keys):
    try:
        result = fit(frame, text, method=method, starts=1, **EVERY_METHOD[method] | keys)
    except InputError as error:
        assert error.place and len(error.message) > 20
        return
    if method not in ("simulate", "wald"):
        table = estimates(result)
        assert np.isfinite(table["estimate"]).all()
        assert result.summary["warnings"] or np.isfinite(table["std_error"]).all()
    for output in result.plan.outputs:
        try:
            result.table(output.name)
        except InputError as error:
            assert len(error.message) > 20


@pytest.mark.parametrize("method", EVERY_METHOD)
@pytest.mark.parametrize("rows", [2, 7, 12])
def test_very_short_samples(method, rows):
    frame = dated(**dict(zip("yx", np.random.default_rng(rows).standard_normal((2, rows)), strict=True)))
    sound_or_refused(frame, "y = a + b*y(-1) + s*e\na = 0; b = 0.3; s = 1", method)


def expression(rng, depth):
    leaves = [
        "a",
        "b",
        "e",
        "u",
        "x",
        "x(-1)",
        "y(-1)",
        "y(-2)",
        "h",
        "h(-1)",
        "e(-1)",
        "0",
        "1",
        "0.5",
        "1e300",
    ]
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(leaves)
    forms = ["({}+{})", "({}-{})", "{}*{}", "{}*{}", "{}/{}", "{}^({})", "({}>{})", "max({},{})", "({}=={})"]
    forms += ["exp({})", "log({})", "sqrt({})", "abs({})", "sign({})", "normcdf({})", "diff({})"]
    return rng.choice(forms).format(expression(rng, depth - 1), expression(rng, depth - 1))


@pytest.mark.parametrize("seed", range(int(os.environ.get("WOLD_FUZZ", 45))))
def test_random_equations(seed):
    rng = np.random.default_rng(seed)
    frame = moving_average(rng, 40).assign(x=rng.standard_normal(40))
    latent = expression(rng, 2).replace("h(", "H(").replace("h", "x").replace("H(", "h(")
    text = f"y = a*({expression(rng, 3)}) + {rng.choice(['e', 'b*e', 'b'])}\nh = {latent}\na = 0.3; b = 0.5"
    sound_or_refused(frame, text, list(EVERY_METHOD)[seed % len(EVERY_METHOD)])


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("\n".join(["y = x0", *(f"x{i} = x{i + 1}" for i in range(45)), "x45 = e"]), {}, "more than 40 deep"),
        ("y = e + " + " + ".join(f"a{i}*y(-1)" for i in range(201)), {"method": "nls"}, "the limit is 200"),
        ("y = y(-1) + sqrt(dt)*e", {"substeps": 1000, "periods": 2001, "simulations": 1}, "2,001,000 steps"),
    ],
    ids=["depth", "parameters", "steps"],
)
def test_input_past_a_limit_is_refused(text, keys, message):
    with pytest.raises(InputError, match=message):
        fit(moving_average(np.random.default_rng(0)), text, **keys)


@pytest.mark.parametrize("start", ["1e-200", "1e-30", "1e100"])
def test_absurd_starting_values(start):
    frame = moving_average(np.random.default_rng(0), 60)
    sound_or_refused(frame, f"y = a + b*y(-1) + s*e\na = 1; b = {start}; s = 1e-30", "ml")
    sound_or_refused(frame, f"y = a + b*y(-1) + s*e\na = {start}; b = 0.5; s = {start}", "ml")
