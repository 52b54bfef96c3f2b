"""Agreement with the lecture, with gretl and systemfit on Klein's model, and with Dynare."""

import numpy as np
import pytest
from scipy import stats

from tests.estimation.models import LECTURE, MODELS, bundled, estimates, fit, frame_of, wide
from tests.shared import reference

MULTIPLIER = {"multiplier": "1/(1 - alpha*(1 + theta1))"}
KLEIN = [f"{letter}{i}" for letter in "abc" for i in range(4)]


@pytest.mark.parametrize("data", ["haavelmo", "haavelmo_2022_vintage"])
def test_the_lectures_table(shared, data):
    known = reference("haavelmo")
    known = (known if data == "haavelmo" else known["other_vintage"])["mle"]
    frame = frame_of(shared / "data" / f"{data}.csv")
    result = fit(MODELS / "haavelmo.mod", frame, "ml", constraints=LECTURE, derived=MULTIPLIER)
    found = estimates(result)
    for name in ("alpha", "beta", "theta0", "theta1", "gamma0", "gamma1", "multiplier"):
        assert found[name] == pytest.approx(known[name], rel=1e-6, abs=1e-12)
    assert list(found[["stderr e_c", "stderr e_i", "stderr e_g"]]) == pytest.approx(known["sigma"], rel=1e-6)
    assert result.summary["log_likelihood"] == pytest.approx(known["loglik"], abs=5e-5)
    assert result.summary["on_boundary"] == ["theta1 = 0, its lower bound"]
    assert estimates(result, "std_error")[["theta1", "multiplier"]].isna().all()


def test_the_lectures_figures(shared):
    known = reference("haavelmo")["posterior"]["flat_on_log_sigma"]
    frame, constraints = frame_of(shared / "data" / "haavelmo.csv"), [*LECTURE, "alpha > 0"]
    result = fit(
        MODELS / "haavelmo.mod", frame, "bayes", constraints=constraints, derived=MULTIPLIER, draws=20_000
    )
    table, errors = (
        result.table("parameters").set_index("name"),
        result.table("convergence").set_index("name"),
    )
    for name in ("alpha", "beta", "theta0", "theta1", "gamma0", "gamma1", "multiplier"):
        assert abs(table["mean"][name] - known[name]["mean"]) < 4 * errors["error_of_mean"][name]
    assert list(table.loc["multiplier", ["q05", "q50", "q95"]]) == pytest.approx(
        known["multiplier"]["q05_50_95"], rel=0.015
    )
    assert "log_marginal_likelihood" not in result.summary
    figures = result.shape("density", {"quantities": ["theta1", "multiplier"]})
    assert figures.likeliest == pytest.approx([0, 2.301967], abs=1e-5)
    assert figures.grid[0, figures.density[0].argmax()] < 0.03
    assert figures.grid[1, figures.density[1].argmax()] > 2.3
    impact = result.table("multipliers").query("variable == 'Y' and policy == 'G' and horizon == 0").iloc[0]
    assert [impact.q05, impact.q50, impact.q95] == pytest.approx(known["multiplier"]["q05_50_95"], rel=0.025)


@pytest.mark.parametrize(
    ("method", "tolerance"),
    [("ols", 1e-7), ("2sls", 1e-7), ("liml", 1e-7), ("3sls", 1e-7), ("iterated_3sls", 1e-4), ("fiml", 1e-4)],
)
def test_kleins_model(shared, method, tolerance):
    known = reference("klein")["3sls_iterated" if method == "iterated_3sls" else method]
    result = fit(MODELS / "klein.mod", bundled("klein"), method)
    for column, key in (("estimate", "coef"), ("std_error", "se")):
        expected = np.concatenate([known[key][name] for name in ("C", "I", "Wp")])
        assert estimates(result, column)[KLEIN].to_numpy() == pytest.approx(expected, rel=tolerance)
    if "sigma_over_T" in known:
        factor = result.fit.solver.solve(result.fit.estimate.point).factor
        assert factor @ factor.T == pytest.approx(np.array(known["sigma_over_T"]), rel=10 * tolerance)
    if method == "liml":
        assert list(result.summary["kappa"].values()) == pytest.approx(known["kappa"], rel=1e-7)
    if method == "3sls":
        assert result.summary["hansen_sargan"]["statistic"] == pytest.approx(24.291, abs=5e-4)
    if method == "fiml":
        assert result.summary["log_likelihood"] == pytest.approx(known["loglik"], abs=1e-6)


@pytest.mark.parametrize(("method", "tolerance"), [("2sls", 1e-7), ("fiml", 1e-4)])
def test_kleins_simulation_and_multipliers(shared, method, tolerance):
    known, result = (
        reference("klein")["simulation"],
        fit(MODELS / "klein.mod", bundled("klein"), method, horizon=9),
    )
    found = wide(result, "multipliers", "horizon", policy="G")[known["columns"]].to_numpy()
    assert found == pytest.approx(np.array(known[f"multipliers_{method}"]), rel=tolerance, abs=tolerance / 10)
    paths = wide(result, "dynamic_simulation")
    if method == "2sls":
        assert paths[known["columns"]].to_numpy() == pytest.approx(
            np.array(known["dynamic_1921_1941_2sls"]), 1e-7
        )
    else:
        assert list(paths["X"]) == pytest.approx(known["dynamic_X_1921_1941_fiml"], tolerance)


@pytest.mark.parametrize("name", ["nk3", "rbc", "rbc_initval"])
def test_likelihood_and_smoother(shared, name):
    known, frame = reference(name), frame_of(shared / "reference" / f"{name}_data.csv")
    path, likelihood = shared / "models" / f"{name}.mod", reference(name)["likelihood"]
    result = fit(path, frame, "likelihood")
    assert result.summary["log_likelihood"] == pytest.approx(likelihood["log_likelihood"], abs=1e-6)
    later = fit(path, frame, "likelihood", presample=4).summary["log_likelihood"]
    assert later == pytest.approx(likelihood["log_likelihood_presample_4"], abs=2e-5)
    for table, key in (("smoothed_shocks", "smoothed_shocks"), ("smoothed", "smoothed_variables")):
        found = wide(result, table)
        for column, values in known[key].items():
            assert list(found[column]) == pytest.approx(values, abs=2e-6)


def test_new_keynesian_posterior(shared):
    known = reference("nk3_bayes")
    result, exact = fit(MODELS / "nk3.mod", bundled("nk3_data"), "bayes"), known["importance_sampling"]
    table, errors = (
        result.table("parameters").set_index("name"),
        result.table("convergence").set_index("name"),
    )
    modes, summary = result.table("priors").set_index("name")["mode"], result.summary
    for name, mean in exact["mean"].items():
        assert abs(table["mean"][name] - mean) < 4 * np.hypot(
            errors["error_of_mean"][name], exact["mean_standard_error"][name]
        )
        assert abs(modes[name] - known["mode"][name]) < 0.01 * known["mode_std"][name]
    assert summary["log_posterior"] == pytest.approx(known["log_posterior_at_mode"], abs=1e-4)
    assert summary["laplace_log_marginal_likelihood"] == pytest.approx(
        known["laplace_log_marginal_density"], abs=0.01
    )
    assert summary["log_marginal_likelihood"] == pytest.approx(exact["log_marginal_density"], abs=0.05)
    assert summary["draws"] == 10_000 and summary["effective_draws"] >= 2500 and summary["r_hat"] < 1.01


def test_new_keynesian_spread_by_importance_sampling(shared):
    """The reference's proposal misses some of sigma's right tail (s.d. 0.387 for 0.403); one in logs does not."""
    result, priors = fit(MODELS / "nk3.mod", bundled("nk3_data"), "bayes"), reference("nk3_bayes")["priors"]
    logs, problem = np.log(result.fit.draws), result.fit.problem
    proposal = stats.multivariate_t(logs.mean(axis=0), 1.2 * np.cov(logs.T), df=6, seed=1)
    points = np.exp(proposal.rvs(30_000))
    totals = np.log(points).sum(axis=1) - proposal.logpdf(np.log(points))
    for name, x in zip(problem.names, points.T, strict=True):
        a, b = priors[name]["hyperparameters"]
        families = {"gamma": stats.gamma(a, scale=b), "beta": stats.beta(a, b), "normal": stats.norm(a, b)}
        inverse = stats.invgamma(b / 2, scale=a / 2).logpdf(x * x) + np.log(2 * x)
        totals += families[family].logpdf(x) if (family := priors[name]["family"]) in families else inverse
    problem.form.add_log_likelihood(points, totals)
    weights = np.exp(totals - totals.max())
    spreads = np.sqrt(np.diag(np.cov(points.T, aweights=weights)))
    assert result.fit.draws.std(axis=0) == pytest.approx(spreads, rel=0.06)
    assert result.summary["log_marginal_likelihood"] == pytest.approx(
        totals.max() + np.log(weights.mean()), abs=0.04
    )


RENAMED = """
csadjcost=adjustment csigma=sigma_c chabb=habit cprobw=xi_w csigl=sigma_l cprobp=xi_p cindw=iota_w cindp=iota_p
czcap=psi cfc=fixed_cost calfa=alpha crpi=r_pi crr=rho cry=r_y crdy=r_dy constepinf=pi_bar constebeta=impatience
constelab=l_bar ctrend=trend crhoa=rho_a crhob=rho_b crhog=rho_g crhoqs=rho_i crhoms=rho_r crhopinf=rho_p
crhow=rho_w cmap=mu_p cmaw=mu_w cgy=rho_ga ea=e_a eb=e_b eg=e_g eqs=e_i em=e_r epinf=e_p ew=e_w dy=output_growth
dc=consumption_growth dinve=investment_growth dw=wage_growth labobs=hours pinfobs=inflation robs=policy_rate
"""
OUR_NAMES = dict(pair.split("=") for pair in RENAMED.split())


def test_smets_wouters_in_the_bundled_text(shared):
    """The wide start depends on how a model is written, so only the stationary one can be compared."""
    known = reference("smets_wouters")
    frame = frame_of(shared / known["data"]).rename(columns=OUR_NAMES)
    for case in (case for case in known["cases"] if case["lik_init"] == 1):
        point = known["points"][case["point"]]
        values = {" ".join(OUR_NAMES.get(w, w) for w in name.split()): v for name, v in point.items()}
        options = {"sample": [case["first_date"], ""], "presample": case["presample"], "parameters": values}
        found = fit(MODELS / "smets_wouters.mod", frame, "likelihood", **options).summary["log_likelihood"]
        assert found == pytest.approx(case["log_likelihood_full_recursion"], abs=1e-6)
