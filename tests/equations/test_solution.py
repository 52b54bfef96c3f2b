"""The tape, the two solvers, moments, scenarios and experiments, each against something independent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from tests.equations.helpers import ar, assert_close, path, persistence, result, steady
from tests.shared import ROOT
from wold.core import InputError, run
from wold.core.equations.doubling import REJECTED, SOLVED, first_order
from wold.core.equations.reading.reader import read_model
from wold.core.equations.solver import Solver
from wold.core.language.graph import Graph
from wold.core.language.lowering import FUNCTIONS, lower
from wold.core.language.parser import parse_model
from wold.core.language.tape import run_tape
from wold.core.language.tree import Name

NK, RBC = ((ROOT / "resources/models" / name).read_text() for name in ("nk3.mod", "rbc.mod"))
PLAIN = {
    **{name: getattr(np, name) for name in FUNCTIONS if hasattr(np, name)},
    **{"ln": np.log, "max": np.maximum, "min": np.minimum, "erf": special.erf, "erfc": special.erfc},
    **{"normcdf": stats.norm.cdf, "normpdf": stats.norm.pdf, "norminv": stats.norm.ppf},
    "logncdf": lambda x, mean, sd: stats.lognorm.cdf(x, sd, scale=np.exp(mean)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_and_their_derivatives_in_many_lanes(name):
    count = max(FUNCTIONS[name][0])
    graph, inputs = Graph(), np.random.default_rng(1).uniform(0.05, 0.95, (3, 50))
    leaves = {letter: graph.leaf(letter) for letter in "abc"}
    tree = parse_model(f"{name}({', '.join('abc'[:count])})*a^b/c - a*a")
    value = lower(graph, tree, lambda node: leaves[node.text] if isinstance(node, Name) else None)
    slopes = graph.gradient(value)
    tape = graph.tape(
        [value, *map(slopes.get, leaves.values())], {v: i for i, v in enumerate(leaves.values())}, 3
    )

    def plain(x):
        return PLAIN[name](*x[:count]) * x[0] ** x[1] / x[2] - x[0] ** 2

    found, steps = run_tape(tape, inputs), 1e-6 * np.eye(3)[..., None]
    assert_close(found[0], plain(inputs))
    assert_close(found[1:], [(plain(inputs + step) - plain(inputs - step)) / 2e-6 for step in steps], 1e-6)


def test_growth_model_with_a_closed_form():
    """With log utility and full depreciation, k = αβ·exp(a)·k(-1)^α."""
    solved = result(
        "1/c = 0.95*0.3*exp(a(+1))*k^(0.3 - 1)/c(+1)\nk = exp(a)*k(-1)^0.3 - c\na = 0.5*a(-1) + e"
    )
    assert "own starting values" in solved.summary["warnings"][0]
    capital = (0.3 * 0.95) ** (1 / 0.7)
    assert steady(solved)["k"] == pytest.approx(capital)
    assert_close(path(solved, "k")[:3] / capital, [1, 0.8, 0.3 * 0.8 + 0.25])


@given(st.integers(0, 10**6))
def test_doubling_agrees_with_qz_on_whether_and_what(seed):
    rng, names = np.random.default_rng(seed), "wxyz"
    terms = [[f"{v}({k})" for v in names for k in (-2, -1, 1, 2) if rng.random() < 0.2] for _ in names]
    free = [f"p{i}" for i in range(sum(map(len, terms)))]
    coefficient = iter(free)
    text = "\n".join(
        f"{v} = 1 + e_{v}" + "".join(f" + {next(coefficient)}*{term}" for term in row)
        for v, row in zip(names, terms, strict=True)
    )
    solver = Solver(read_model(text, valued=free), free, dict.fromkeys(free, 0.1))
    for values in rng.normal(0, 0.5, (5, len(free))):
        quick = solver.attempt(values)
        try:
            careful = solver.report(values, helpful=False).solution
        except InputError:
            assert quick is None
            continue
        for found, expected in zip(quick, careful, strict=True):
            assert_close(found, expected, 1e-7)


def test_the_kernel_finds_the_taylor_principle_and_a_moving_steady_state():
    solver = Solver(read_model(NK), ["phi_pi"], {"phi_y": 0.0})
    assert [first_order(solver.program, np.array([phi]))[0] for phi in (0.99, 1.01)] == [REJECTED, SOLVED]
    solver = Solver(read_model("log(y) = log(a) + 0.5*log(y(-1)) + e\na = 2"), ["a"])
    status, level, *_ = first_order(solver.program, np.array([2.5]))
    assert (status, level[0]) == (SOLVED, pytest.approx(6.25))


def test_the_kernel_finds_the_fiscal_regime_from_the_monetary_one():
    text = "phi*pi + e = pi(+1)\nb = growth*b(-1) - pi + u\nphi = 1.5; growth = 0.9"
    solver, fiscal = Solver(read_model(text), ["phi", "growth"]), np.array([0.5, 1.05])
    status, _, transition, *_ = first_order(solver.program, fiscal)
    assert status == SOLVED
    assert_close(transition, solver.solve(fiscal).transition)


def test_what_is_defined_from_a_parameter_follows_it():
    text = ar("parameters b; b = 0.2; rho = 2*b;", "shocks; var e; stderr 10*b; end;")
    assert_close(path(result(text, parameters={"b": 0.4}), "y")[:2], [4, 3.2])
    assert_close(path(result(text, parameters={"rho": 0.1, "stderr e": 3}), "y")[:2], [3, 0.3])


def test_a_unit_root_has_responses_and_moments_only_for_what_is_stationary():
    solved = result("p = p(-1) + pi\npi = 0.5*pi(-1) + e\ninitval; p = 7; pi = 1; end;")
    assert path(solved, "p")[-1] == pytest.approx(2)
    moments = solved.table("moments").set_index("variable")
    assert np.isnan(moments["std"]["p"])
    assert moments["variance"]["pi"] == pytest.approx(4 / 3)


def test_badly_scaled_variables():
    solved = result("y = 1e9*(1 + a)\nz = 1e-9*y/1e9 + 0.5*z(+1)\na = 0.5*a(-1) + e")
    assert path(solved, "z")[0] == pytest.approx(1e-9 / 0.75)
    assert path(solved, "y")[0] == pytest.approx(1e9)


def test_moments_match_a_long_simulation_with_and_without_the_hp_filter():
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    solved = result(RBC)
    frame = solved.table("simulation", periods=100_000)
    y = frame[frame["variable"] == "y"]["estimate"].to_numpy()
    second = sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], (len(y) - 2, len(y)))
    cycle = y - spsolve((sparse.eye(len(y)) + 1600 * second.T @ second).tocsc(), y)
    for series, options in ((y, {}), (cycle, {"hp_filter": 1600})):
        row = solved.table("moments", **options).set_index("variable").loc["y"]
        assert row["std"] == pytest.approx(series.std(), rel=0.03)
        assert row["autocorrelation_1"] == pytest.approx(np.corrcoef(series[1:], series[:-1])[0, 1], abs=0.01)


def test_responses_in_per_cent_match_the_model_s_own_logs():
    solved = result(RBC, percent=True)
    assert_close(path(solved, "y", "e_a"), path(solved, "y_obs", "e_a"))


def test_forecasts_start_from_histval_and_scenarios_hold():
    text = ar(
        after="histval; y(0) = 4; y(-1) = 8; end; shocks; var e = 1; end;", equation="y = rho*y(-2) + e;"
    )
    scenario = {"assumptions": [{"variable": "y", "values": {"1": 10}}]}
    solved = result(text, forecast={"periods": 3, "scenarios": {"high": scenario}})
    forecast = solved.table("forecast")
    assert list(forecast["date"]) == ["1", "2", "3"]
    assert_close(forecast["estimate"], [4, 2, 2])
    assert_close(solved.table("scenarios").query("scenario == 'high'")["estimate"], [10, 2, 5])


def test_an_experiment_equals_the_edited_file():
    rule = "r = gain*pi + u_r"
    experiment = {"replace": {"Policy rule": rule}, "parameters": {"gain": 2.5}}
    solved = result(NK, experiments={"simple": experiment})
    edited = result(NK.replace("r = rho*r(-1) + (1-rho)*(phi_pi*pi + phi_y*y) + u_r", "r = 2.5*pi + u_r"))
    both = solved.table("experiments").groupby("experiment")["estimate"]
    assert_close(both.get_group("simple"), edited.table("responses")["estimate"])
    assert_close(both.get_group("baseline"), solved.table("responses")["estimate"])
    volatility = solved.table("experiment_moments").query("experiment == 'simple'")["std"]
    assert_close(volatility, edited.table("moments")["std"])
    assert persistence(ar(), replace={"1": "y = 0.9*y(-1) + e;"}) == pytest.approx(0.9)


def test_an_experiment_with_no_solution_says_so():
    solved = result(NK, experiments={"peg": {"replace": {"r": "r = u_r"}}})
    with pytest.raises(InputError, match=r"experiments\.peg: The model has many stable solutions"):
        solved.table("experiments")


def test_responses_take_a_var_s_names_and_scale():
    solved = result(NK, shown_as={"r": "rate", "e_r": "policy"}, show=["r", "y"])
    frame = solved.table("responses", shock="policy", scale_to="rate", size=0.25)
    assert list(frame["variable"].unique()) == ["rate", "y"]
    assert frame["estimate"][0] == pytest.approx(0.25)
    assert solved.table("responses", levels=True).equals(solved.table("responses"))


@pytest.mark.parametrize("name", ["new-keynesian", "real-business-cycle"])
def test_the_examples_give_every_table(name):
    import tomllib

    study = tomllib.loads((ROOT / "resources/examples" / f"{name}.toml").read_text())
    models = {key: model for key, model in study["models"].items() if "method" not in model}
    for model in models.values():
        model["file"] = str(ROOT / "resources/examples" / model["file"])
    for solved in run({"models": models}, 1).values():
        for table in set(solved.names) - {"skipped", "shock_path", "multipliers"}:
            assert len(solved.table(table)), table
