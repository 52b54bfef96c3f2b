"""Solutions against Dynare's."""

import json

import numpy as np
import pandas as pd
import pytest

import main
from tests.equations.helpers import assert_close, path, refusal, result, steady
from tests.shared import reference


@pytest.mark.parametrize("name", ["nk3", "rbc", "rbc_initval"])
def test_solution_and_moments_match_dynare(shared, name):
    expected, solved = reference(name), result(file=str(shared / "models" / f"{name}.mod"))
    assert_close(steady(solved)[list(expected["steady_state"])], list(expected["steady_state"].values()))
    for shock, paths in expected["irfs"].items():
        for variable, values in paths.items():
            assert_close(path(solved, variable, shock)[: len(values)], values)
    assert_close(np.sort(solved.table("roots")["modulus"]), expected["eigenvalue_moduli"], 1e-7)

    moments, table = expected["moments"], solved.table("moments").set_index("variable")
    assert_close(table["std"][list(moments["std"])], list(moments["std"].values()), 1e-9)
    for variable, values in moments["autocorrelation_lags_1_to_5"].items():
        assert_close(table.loc[variable].filter(like="autocorrelation"), values, 1e-9)
    names = expected["variables"]
    correlations = solved.table("correlations").set_index("variable").loc[names, names].to_numpy()
    assert_close(
        correlations * np.outer(table["std"][names], table["std"][names]), moments["covariance"], 1e-8
    )

    shares = solved.table("variance_long_run").set_index(["variable", "shock"])["share"]
    for variable, row in expected["variance_decomposition_percent"].items():
        assert_close(100 * shares[variable][list(row)], list(row.values()), 1e-7)
    for steps, rows in expected["forecast_error_decomposition_percent"].items():
        for variable, row in rows.items():
            found = [100 * path(solved, variable, shock, "variance")[int(steps) - 1] for shock in row]
            assert_close(found, list(row.values()), 1e-7)


def test_decision_rule_matches_dynare(shared):
    expected, rule = (
        reference("nk3")["decision_rule"],
        result(file=str(shared / "models/nk3.mod")).table("decision_rule"),
    )
    assert_close(rule[[f"{state}(-1)" for state in expected["states"]]], expected["ghx"])
    assert_close(rule[["e_y", "e_pi", "e_r"]], expected["ghu"])


@pytest.mark.parametrize(
    ("name", "verdict", "remedy"),
    [
        ("nk3_explosive", "no stable solution", "rho_y = "),
        ("nk3_indeterminate", "many stable solutions", "phi_pi = "),
    ],
)
def test_unsolvable_variants_get_the_root_count_and_a_remedy(shared, name, verdict, remedy):
    expected, message = reference(name), refusal(file=str(shared / "models" / f"{name}.mod"))
    assert verdict in message
    assert f"{expected['unstable_roots']} root" in message
    assert f"for {expected['forward_looking_variables']} forward-looking" in message
    assert remedy in message
    assert "Forward-looking: y and pi. States: r, u_y, u_pi and u_r." in message


def test_solve_command_writes_every_response_whatever_the_file_plots(tmp_path, capsys):
    model = tmp_path / "two.mod"
    model.write_bytes(
        "// Galí\r\nvar y z; varexo e u;\r\nmodel; y = 2 + 0.5*y(-2) + e; log(z) = u; end;\r\n"
        "initval; z = 1; end; shocks; var e = 4; end;\r\nstoch_simul(irf=3) y;\r\nplot(y_e)\r\n".encode(
            "latin-1"
        )
    )
    assert main.main(["solve", str(model), "--out", str(tmp_path / "out")]) == 0
    responses = pd.read_csv(tmp_path / "out/responses.csv").set_index(["variable", "shock", "horizon"])[
        "estimate"
    ]
    assert len(responses) == 2 * 2 * 41
    assert responses["y", "e", 2] == pytest.approx(1.0)
    assert responses["z", "u", 0] == pytest.approx(1.0)
    assert pd.read_csv(tmp_path / "out/steady_state.csv").to_dict("list") == {
        "variable": ["y", "z"],
        "value": [4, 1],
    }
    printed = capsys.readouterr().err
    assert "solved it to first order" in printed
    assert "plot(y_e)" in printed
    assert json.loads((tmp_path / "out/summary.json").read_text())["skipped"] == ["line 6: plot(y_e)"]


def test_solve_command_names_the_file_and_line(tmp_path, capsys):
    (tmp_path / "bad.mod").write_text("var y; varexo e;\nmodel;\ny = rho*y(-1) + e;\nend;")
    assert main.main(["solve", str(tmp_path / "bad.mod"), "--out", str(tmp_path / "out")]) == 2
    assert "bad.mod, line 3, column 5: 'rho' is not declared" in capsys.readouterr().err
    assert main.main(["solve", str(tmp_path / "none.mod"), "--out", str(tmp_path / "out")]) == 2
    assert not (tmp_path / "out").exists()
