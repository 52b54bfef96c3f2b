"""Each feature of Dynare's language, in a model small enough to solve by hand."""

import numpy as np
import pytest

from tests.equations.helpers import ar, assert_close, path, persistence, refusal, result, steady
from wold.core.equations.model_file import Estimated
from wold.core.equations.reading.reader import read_model
from wold.core.language.parser import parse
from wold.core.language.tree import Name


@pytest.mark.parametrize(
    ("before", "after", "rho"),
    [
        ("// rho = 0.1;\n% rho = 0.2;\n/* rho = 0.3;\n*/", "", 0.5),
        ("half = 0.4\nrho = 2*half;", "", 0.8),
        ("rho = 0.9; rho = rho^2;", "", 0.81),
        ("", "set_param_value('rho', 0.7)\nstoch_simul;\nset_param_value('rho', 0.1)\nstoch_simul;", 0.7),
        ("", "stoch_simul(order=1);\nrho = 0.1;\nfor i = 1:3\n  disp([i ...\n", 0.5),
        (
            "title = '50% of; it'\nclose all\nclc; options_.nograph = 1;\nM = [1 2\n3 4]';",
            "resid\nsteady;",
            0.5,
        ),
        (
            "mode = 2;\nif mode == 1\n rho = 0.1;\nelseif mode == 2\n rho = 0.2;\nelse\n rho = 0.3;\nend",
            "",
            0.2,
        ),
        ("verbatim;\nfor i = 1:2\n x(i) = i;\nend;\nend;\nrho = 0.6;", "", 0.6),
        ("rho = unknown_function(3);\nrho = 0.3;", "", 0.3),
        ("load data.mat\nrho = 0.3;", "", 0.3),
        ("", "homotopy_setup; rho, 0.1, 0.7; end; steady(homotopy_mode=1);", 0.7),
        ("", "model_diagnostics\nrho = 0.7;", 0.7),
        ("parameters unused rho;", "", 0.5),
        ("rho = normcdf(norminv(0.25)) + max(0, -1) + (2 > 1)/10;", "", 0.35),
        ("", "steady_state_model;\n scratch = 0.3;\n rho = 2*scratch;\n y = 0;\nend;", 0.6),
        (
            "@#define high = 1\n@#if high == 0\nrho = 0.1;\n@#elseif high\nrho = 0.9;\n@#else\nrho = 0;\n@#endif",
            "",
            0.9,
        ),
        ("@#ifndef x\n@# define x = 3 // three\n@#endif\n@#ifdef x\nrho = 0.@{x};\n@#endif", "", 0.3),
        ("rho = 0\n@#for i in 1:4 when i != 2\n + @{i}/100\n@#endfor\n;", "", 0.08),
        (
            '@#define c = ["a", "b"] + ["c"]\n@#if "b" in c && length(c - ["a"]) == 2\nrho = 0.2;\n@#endif',
            "",
            0.2,
        ),
        ("@#define f(x) = x^2\n@#define s = [f(i) for i in 1:2:5]\nrho = @{s[2] + sum(s)}/100;", "", 0.44),
        ("@#for (a, b) in [1]*[2, 3]\nrho = rho + @{a*b}/100;\n@#endfor", "", 0.55),
        ("@#for i in [1:2]\nrho = rho + 0.@{i};\n@#endfor", "", 0.8),
    ],
)
def test_the_parameter_in_force_at_the_first_solve(before, after, rho):
    assert persistence(ar(before, after)) == pytest.approx(rho)


@pytest.mark.parametrize(
    ("equation", "response"),
    [
        ("y - rho*y(-1) - e;", [1, 0.5, 0.25, 0.125]),
        ("[name='a; b', mcp='y > -1']\ny = rho*y(-1) + e;", [1, 0.5, 0.25, 0.125]),
        ("# twice = 2*rho;\n# past = y(-1);\ny = past/twice/4 + e;", [1, 0.25, 0.0625, 0.015625]),
        ("y = rho*y(-3) + e;", [1, 0, 0, 0.5]),
        ("y = e + rho*e(-2) + 9*e(+1);", [1, 0, 0.5, 0]),
        ("y = rho*y(2) + e(-3);", [0, 0.5, 0, 1]),
        ("y = rho*y(+19) + e;", [1, 0, 0, 0]),
        ("diff(y) = e;", [1, 1, 1, 1]),
        ("y = e + rho*e(-1) + EXPECTATION(-1)(e + 2*e(-1));", [1, 2.5, 0, 0]),
        ("y = 1 + rho*y(-1) + steady_state(y)*e;", [2, 1, 0.5, 0.25]),
        ("[dynamic] y = y(-1) + y(-1)*e;\n[static] y = 3;", [3, 3, 3, 3]),
        ("y = max(rho*y(-1) + e, -1) + abs(-2 + e) - 2;", [0, 0, 0, 0]),
        ("y = -2^2*e + 2^-1*y(-1);", [-4, -2, -1, -0.5]),
        ("log(y - 1) - log(-1) = e;", [-1, 0, 0, 0]),
    ],
)
def test_equations(equation, response):
    assert_close(path(result(ar(equation=equation)), "y")[:4], response)


def test_declarations_take_tex_names_and_long_names():
    text = r"""
        VAR y ${y_{\%}}$ (long_name='output; (real)'), in $i$ , beta;
        varexo e (long_name='demand shock');
        Model(linear); y = e; in = 2*y; beta = in(-1); End;
    """
    bands = result(text).shape("responses", {})
    assert bands.panels[0].labels == ("y: output; (real)", "in", "beta")
    assert bands.panels[1].labels == ("demand",)
    assert bands.values[2, 0, 1, 0] == pytest.approx(2)


def test_keywords_of_model_files_are_plain_names_in_formulas():
    assert [parse(word) for word in ("in", "for", "when", "expectation")] == [
        Name(word) for word in ("in", "for", "when", "expectation")
    ]


def test_a_model_local_name_may_repeat_a_scratch_name():
    assert persistence(ar("b = 0.1;", equation="# b = 0.7;\ny = b*y(-1) + e;")) == pytest.approx(0.7)


def test_predetermined_variables_move_back_a_period():
    solved = result(ar("predetermined_variables y;", equation="y(+1) = rho*y + e;"))
    assert_close(path(solved, "y")[:2], [1, 0.5])


def test_a_linear_model_may_have_constants_and_shocks_may_rest_away_from_zero():
    text = "var y; varexo e; varexo_det g; model(linear); y = 1 + 0.5*y(-1) + e + g; end; initval; e = 1; g = 3; end;"
    assert steady(result(text))["y"] == pytest.approx(10)


TWO = "var y z; varexo e u; model; y = e; z = u; end;\n"


@pytest.mark.parametrize(
    ("shocks", "impact"),
    [
        ("shocks; var e = 4; var u; stderr 4; end;", [[2, 0], [0, 4]]),
        ("shocks; var e = 4; var u = 25; var u, e = 6; end;", [[2, 0], [3, 4]]),
        ("shocks; corr e, u = 0.6; var e = 4; var u = 25; end;", [[2, 0], [3, 4]]),
        ("shocks; var e = 4; var u = 9; corr e, u = 1; end;", [[2, 0], [3, 0]]),
        ("shocks; var e = 0; var u = 9; end;", [[1, 0], [0, 3]]),
        ("shocks; var e = 4; var u = 4; end; shocks; var u = 9; end;", [[2, 0], [0, 3]]),
        ("shocks; var e = 4; end; shocks(overwrite); var u = 9; end;", [[1, 0], [0, 3]]),
        ("shocks; var e = 4; end; stoch_simul; shocks; var e = 9; end;", [[2, 0], [0, 1]]),
        ("shocks; var e; periods 1:2; values 7; var u = 9; end; simul(periods=5);", [[1, 0], [0, 3]]),
    ],
)
def test_shocks_blocks(shocks, impact):
    assert_close(result(TWO + shocks).shape("responses", {}).values[:, :, 0, 0], impact)


def test_a_shock_of_zero_variance_explains_none():
    solved = result("var y; varexo e u; model; y = e + u; end; shocks; var u = 1; end;")
    assert_close(path(solved, "y", "e", "variance"), 0)


def test_includes_are_read_beside_the_file_and_mistakes_name_them(tmp_path):
    (tmp_path / "values.inc").write_text("\nrho = 0.25;")
    (tmp_path / "m.mod").write_text(ar('@#include "values.inc"'))
    assert persistence("", file=str(tmp_path / "m.mod")) == pytest.approx(0.25)
    (tmp_path / "values.inc").write_text("\nrho = 0.25 +;")
    assert "values.inc, line 2" in refusal(file=str(tmp_path / "m.mod"))


def test_what_estimation_needs_is_read_even_after_the_first_solve():
    model = read_model(
        """var y z; varexo e u; parameters a b c; a = 0.4; c = 2;
        model; y = a*y(-1) + e; z = b*c*u; end;
        stoch_simul; plot(y_e)
        varobs z, y;
        estimated_params;
          a, , 0, 2*a, BETA_PDF, 0.5, 0.2; b, uniform_pdf, , , -1, 1; c;
          stderr e, 0.1, inv_gamma1_pdf, 0.1, inf; corr u, e, 0.2;
        end;
        estimated_params_bounds; c, 1, 3; end;
        estimated_params_init; b, 0.25; end;
        estimation(datafile='x', presample=4) y;
        """
    )
    assert model.observed == ("z", "y")
    assert model.commands["estimation"].options["presample"] == "4"
    assert model.estimated == {
        "a": Estimated(lower=0, upper=0.8, prior="beta", mean=0.5, sd=0.2),
        "b": Estimated(start=0.25, prior="uniform", low=-1, high=1),
        "c": Estimated(lower=1, upper=3),
        "stderr e": Estimated(start=0.1, prior="inv_gamma", mean=0.1),
        "corr e, u": Estimated(start=0.2),
    }


def test_a_parameter_that_only_estimated_params_sets_starts_there():
    solved = result("var y; varexo e; parameters a; model; y = a*e; end; estimated_params; a, 3; end;")
    assert path(solved, "y")[0] == pytest.approx(3)
    assert "come from estimated_params" in solved.summary["notes"][0]


def test_only_a_nonlinear_model_is_told_that_it_got_the_first_order():
    curved = ar(after="stoch_simul(order=3);", equation="y = rho*y(-1) + exp(e) - 1;")
    assert result(curved).summary["notes"] == ["The file asks for order 3; Wold solved it to first order."]
    assert result(ar(after="stoch_simul;")).summary["notes"] == []


def test_nested_differences_take_no_time():
    solved = result(ar(equation="y = " + "diff(" * 40 + "e" + ")" * 40 + ";"))
    assert path(solved, "y")[1] == pytest.approx(-40)


def test_a_sum_of_thousands_of_terms():
    solved = result(ar(equation="y = e" + " + 0.0001*y(-1)" * 5000 + ";"))
    assert path(solved, "y")[1] == pytest.approx(0.5)


BARE = """
# A New Keynesian model
x = x(+1) - (i - pi(+1))/sigma + u
pi = beta*pi(+1)
     + kappa*x
i = phi*pi + e_m
u = 0.5*u(-1) + eps
sigma = 1; beta = 0.99
kappa = 0.1*sigma
phi = 1.5
"""


def test_bare_equations_are_classified_and_solved():
    model = read_model(BARE)
    assert model.names("variable") == ("x", "pi", "i", "u")
    assert model.names("shock") == ("e_m", "eps")
    assert set(model.names("parameter")) == {"sigma", "beta", "kappa", "phi"}
    assert path(result(BARE), "x", "e_m")[0] == pytest.approx(-1 / (1 + 1.5 * 0.1))


def test_bare_names_in_the_data_are_exogenous_and_the_user_has_the_last_word():
    text = "c = beta + alpha*y + u\ny - g = c"
    model = read_model(text, series=("c", "y", "g"))
    roles = {name: symbol.role for name, symbol in model.symbols.items()}
    assert roles == {
        "c": "variable",
        "y": "variable",
        "g": "exogenous",
        "u": "shock",
        "alpha": "parameter",
        "beta": "parameter",
    }
    solved = result(text, roles={"g": "shock"}, parameters={"alpha": 0.75, "beta": 1})
    assert path(solved, "y", "g")[0] == pytest.approx(4)
    assert np.allclose(steady(solved), 4)


def test_what_holds_wherever_it_stands_is_read_after_the_first_solve():
    text = ar(after="stoch_simul(order=1); varobs y;\nsteady_state_model; rho = 0.9; y = 0; end;")
    assert persistence(text) == pytest.approx(0.9)
    assert result(text).fit.solver.model.observed == ("y",)


@pytest.mark.parametrize(
    "statement",
    ["rho = 25d-2;", "rho = 0.5.^2;", "a1d2 = 2; rho = a1d2./8;", "a = 0.2 + ... more\n0.05;\nrho = a;"],
)
def test_matlabs_spellings_of_plain_arithmetic(statement):
    assert persistence(ar(statement)) == pytest.approx(0.25)


def test_options_that_are_not_applied_are_named():
    notes = result(ar(after="stoch_simul(order=1, relative_irf, bandpass_filter=[6 32]);")).summary["notes"]
    assert "The file asks for relative_irf and bandpass_filter, which Wold does not apply." in notes
