"""Every mistake is refused quickly, with its place and its cause."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.equations.helpers import ar, refusal, result
from tests.shared import ROOT
from wold.core import InputError

RBC = (ROOT / "resources/models/rbc.mod").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ar(equation="y = rho*y(-1) + ;"), "line 7, column 16: The expression is incomplete"),
        (ar(equation="y = (rho*y(-1) + e;"), "A closing bracket is missing"),
        (ar(equation="y = rho y(-1) + e;"), "line 7, column 9: Did not expect 'y' here. Is an operator"),
        (ar(equation="y = rho(y(-1) + e);"), "Is a * missing?"),
        (ar(equation="y = e\ny = e;"), "line 8, column 1: Did not expect 'y' here. Is a semicolon missing"),
        (ar(equation="y = e\n# a = 2;"), "Is a semicolon missing?"),
        (ar(equation="y = 2^e^2;"), "A power of a power needs brackets"),
        (ar(equation="y = rh*y(-1) + e;"), "line 7, column 5: 'rh' is not declared. Did you mean 'rho'?"),
        (ar(equation="y = q(-1) + e;"), "'q' is not declared"),
        (ar(equation="y = y(-1.5) + e;"), "whole number"),
        (ar(equation="y = y(-9999) + e;"), "may reach 400 periods"),
        (ar(equation="y = log(1, 2);"), "log() takes 1 argument"),
        (ar(equation="# a = b; # b = a; y = a;"), "in terms of itself"),
        (ar(equation="y = " + "exp(" * 200 + "e" + ")" * 200 + ";"), "nests more than"),
        (ar("var z;"), "1 equation for 2 variables (y and z); it needs one for each. No equation has z."),
        (ar(equation="y = e; y = 2*e;"), "2 equations for 1 variable"),
        (ar("parameters b;", equation="y = b*e;"), "The parameter 'b' has no value"),
        (ar("varexo y;"), "'y' is already declared as a variable"),
        (ar("rho = 0.3\nrho = 0.4;"), "line 6, column 1: A semicolon is missing"),
        (ar("var z\nvarexo u;"), "A semicolon is missing before 'varexo'"),
        (ar("rho = 2*roh;"), "line 5, column 9: There is no name 'roh'. Did you mean 'rho'?"),
        (ar("/* never closed"), "line 5, column 1: This comment is never closed"),
        (ar(after="shocks; var e = 1;"), "never closed with 'end;'"),
        (ar(after="shocks; var u = 1; end;"), "There is no shock 'u'"),
        (ar(after="shocks; var e = -1; end;"), "no valid covariance"),
        (ar(after="stoch_simull(order=1);"), "Did you mean 'stoch_simul'?"),
        ("beta = 0.99", "no equations"),
        ("// nothing", "no equations"),
        # No steady state
        (ar(equation="log(y) = log(y(-1)) + e;"), "the equations alone allow many"),
        (ar(equation="y = y(-1) + 1 + e;"), "line 7, column 1: No steady state was found"),
        (ar(equation="y^2 + 1 = e;"), "No steady state was found"),
        (ar(equation="y = log(-rho) + e;"), "No steady state: this equation gives no real number"),
        (ar(after="steady_state_model; y = sqrt(-1); end;"), "gives no real number for y"),
        (ar(equation="y = sqrt(e);"), "no finite derivative with respect to e"),
        ("var y z; varexo e; model; y + z = e; 2*y + 2*z = 2*e; end;", "are not independent"),
        # MATLAB that would change the numbers
        (ar("rho = fzero(@f, 1);"), "line 5, column 1: MATLAB is never run"),
        (
            ar("load values.txt\nrho = values(1);"),
            "line 5, column 1: MATLAB is never run, and 'load values.txt'",
        ),
        (ar("x = 0.1;\nload values\nrho = x;"), "line 6, column 1: MATLAB is never run"),
        (ar("x = 0.1;\nx(1) = 0.2;\nrho = x;"), "line 6, column 1: MATLAB is never run"),
        (ar("x = 0.1;\n[x, z] = f(2);\nrho = x;"), "line 6, column 1: MATLAB is never run"),
        (ar("for i = 1:3\n rho = rho/2;\nend"), "line 5, column 1: MATLAB is never run"),
        (ar("if exist('x')\n set_param_value('rho', 0.1)\nend"), "line 5, column 1: MATLAB is never run"),
        (ar(after="M_.params(1) = 0.9;"), "changes the model"),
        (ar(after="M_.Sigma_e = 2;"), "changes the model"),
        (ar(after="my_calibration"), "may change the model"),
        (ar(after="eval('rho = 1')"), "may change the model"),
        (ar(after="steady_state_model; [y, z] = f(rho); end;"), "needs a MATLAB function"),
        (ar(after="planner_objective y^2; ramsey_model;"), "optimal policy"),
        (ar("trend_var(growth_factor=1.01) A;"), "stationary form"),
        # Macros
        (ar("@#for i in 1:1e12\n@#endfor"), "line 5: The macros take more than"),
        (ar("@#for i in 1:9999\n@#for j in 1:9999\n@#endfor\n@#endfor"), "running away"),
        (ar("@#for i in 1:99999\n// " + "x" * 99 + "\n@#endfor"), "running away"),
        (ar('@#define s = "ab"\n@#for i in 1:99\n@#define s = s + s\n@#endfor'), "running away"),
        (ar("@#define s = [1]\n@#for i in 1:99\n@#define s = [s, s]\n@#endfor"), "nest more than"),
        (ar("@#define f(x) = f(x)\nrho = @{f(1)};"), "call itself"),
        (ar("@#if 1"), "line 5: This @#if is never closed"),
        (ar("@#endfor"), "has no @#for"),
        (ar("@#if hihg\n@#endif"), "no macro variable 'hihg'"),
        (ar('@#error "set a rule"'), "set a rule"),
        (ar('@#include "nowhere.mod"'), "line 5: Cannot read"),
    ],
)
def test_message(text, message):
    assert message in refusal(text)


def test_a_file_that_includes_itself(tmp_path):
    (tmp_path / "m.mod").write_text('@#include "m.mod"')
    assert "include itself" in refusal(file=str(tmp_path / "m.mod"))


def test_an_external_steady_state_is_refused_by_name(tmp_path):
    (tmp_path / "m.mod").write_text(ar())
    (tmp_path / "m_steadystate.m").write_text("function ys = m_steadystate()")
    assert "MATLAB file m_steadystate.m" in refusal(file=str(tmp_path / "m.mod"))


def test_a_slip_in_timing_is_named():
    """Capital written as in a textbook, with k(+1) chosen today."""
    slipped = (
        RBC.replace("y(+1)/k ", "y(+1)/k(+1) ").replace("k(-1)", "k").replace("  k = (1-", "  k(+1) = (1-")
    )
    message = refusal(slipped)
    assert "indeterminacy" in message
    assert "2 roots outside the unit circle for 3 forward-looking variables" in message
    assert "Forward-looking: y, c and k. States: a and g." in message
    assert "slip in timing: there is a unique solution with k dated one period earlier" in message


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"parameters": {"alpah": 0.3}},
            "parameters.alpah: There is no parameter 'alpah'. Did you mean 'alpha'?",
        ),
        ({"show": ["z"]}, "show, item 1: There is no variable 'z'"),
        ({"shown_as": {"y": "c"}}, "Two would be shown as 'c'"),
        ({"replace": {"rule": "y = 1"}}, "replace.rule: There is no equation 'rule'"),
        ({"replace": {"y": "y = 1"}}, "Choose one by its number: 3 or 5"),
        ({"experiments": {"x": {"replace": {"a": "a = rh*a(-1)"}}}}, "'rh' is not declared"),
    ],
)
def test_mistakes_in_the_study(keys, message):
    assert message in refusal(RBC, **keys)


@settings(max_examples=150)
@given(
    st.integers(0, len(RBC)),
    st.integers(0, 12),
    st.sampled_from([*"();=#@'[]{},$%^-0\n ", "", "end;", "@#", "/*"]),
)
def test_a_damaged_file_is_solved_or_refused(at, length, inserted):
    with contextlib.suppress(InputError):
        assert result(RBC[:at] + inserted + RBC[at + length :]).summary["variables"] > 0


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("Sigma_e = [4];", "in a shocks block"),
        ("shown = evalc('rho = 0.9');", "may change the model"),
        ("if rho > 0.2 rho = 0.9; end", "Put a comma"),
        ("for i = 1:2 rho = rho/2; end", "Put a comma"),
    ],
)
def test_a_statement_that_sets_a_value_out_of_sight_is_refused(statement, message):
    found = refusal(ar(statement))
    assert "line 5" in found
    assert message in found


def test_a_covariance_needs_both_variances():
    text = "var y; varexo e u; model; y = e + u; end; shocks; var e = 4; var e, u = 1; end;"
    assert "each needs a variance" in refusal(text)


@pytest.mark.parametrize(
    "text", ["y_t = 0.5*y_{t-1} + e_t", "y[t] = 0.5*y[t-1] + e[t]", "y(t) = 0.5*y(t-1) + e(t)"]
)
def test_textbook_dates_get_the_notation(text):
    assert "y(-1) for a lag" in refusal(text)


def test_a_drift_gets_a_way_out():
    assert "observation_trends" in refusal(ar(equation="y = 0.1 + y(-1) + e;"))


def test_a_policy_rule_far_too_weak_is_named_as_the_remedy():
    text = "y = y(+1) - r + pi(+1) + e; pi = 0.99*pi(+1) + 0.1*y; r = phi*pi; phi = 0.4"
    assert "phi = 1.6 (now 0.4)" in refusal(text)
