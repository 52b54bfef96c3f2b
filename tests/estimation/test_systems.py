"""Simultaneous systems, posteriors with closed forms, policy experiments, and the messages for bad input."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from tests.estimation.models import HIDDEN, LECTURE, MODELS, NK3, bundled, estimates, fit, quarterly, wide
from wold.core import compare, run
from wold.core.equations.estimation.information import unidentified
from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers

KLEIN, HAAVELMO = (MODELS / "klein.mod").read_text(), (MODELS / "haavelmo.mod").read_text()
MARKET = "[name='demand'] q = a0 + a1*p + a2*income + e1;\n[name='supply'] p = b0 + b1*q + b2*cost(-1) + e2;"


def market(periods=2000):
    income, cost, e1, e2 = np.random.default_rng(0).normal(size=(4, periods))
    q, p = np.linalg.solve(
        [[1, 0.8], [-0.5, 1]], [10 + income + e1, 1 + 0.7 * np.roll(cost, 1) + e2 + 0.5 * e1]
    )
    return quarterly(q=q, p=p, income=income, cost=cost)


def autoregression(root=0.6, periods=60):
    y = np.random.default_rng(2).normal(size=periods)
    for t in range(1, periods):
        y[t] += root * y[t - 1]
    return y


@pytest.mark.parametrize("method", ["2sls", "liml", "3sls", "fiml"])
def test_bare_equations_exactly_identified(method):
    frame = market()
    result, data = fit(MARKET, frame, method), frame.assign(one=1, cost=frame.cost.shift()).dropna()
    z, x = data[["one", "cost", "income"]].to_numpy(), data[["one", "p", "income"]].to_numpy()
    assert list(estimates(result)[["a0", "a1", "a2"]]) == pytest.approx(
        np.linalg.solve(z.T @ x, z.T @ data.q), 1e-6
    )
    assert abs(estimates(result)["a1"] + 0.8) < 3 * estimates(result, "std_error")["a1"]
    assert set(result.table("identification").verdict) == {"exactly identified"}


def test_instrument_strength_is_the_first_stage_f():
    frame = market(80)
    data = frame.assign(one=1, cost=frame.cost.shift()).dropna()
    with_it, without = (
        np.linalg.lstsq(data[c], data.p)[1][0] for c in (["one", "income", "cost"], ["one", "income"])
    )
    found = fit(MARKET, frame, "2sls").table("equations").cragg_donald[0]
    assert found == pytest.approx((without - with_it) / (with_it / 76))


def test_an_explosive_root_is_allowed():
    y = autoregression(1.08)
    result = fit("y = c + rho*y(-1) + e;", quarterly(y=y), "ml", forecast={"periods": 2})
    slope, constant = np.polyfit(y[:-1], y[1:], 1)
    errors = y[1:] - constant - slope * y[:-1]
    assert list(estimates(result)[["rho", "c", "stderr e"]]) == pytest.approx(
        [slope, constant, errors.std()], 1e-6
    )
    assert result.summary["log_likelihood"] == pytest.approx(stats.norm(0, errors.std()).logpdf(errors).sum())
    assert wide(result, "forecast").y.iloc[0] == pytest.approx(constant + slope * y[-1])
    assert wide(result, "responses", "horizon").y[10] == pytest.approx(errors.std() * slope**10, 1e-5)


def test_identities_define_what_is_not_observed():
    frame = bundled("klein")
    full, part = (fit(KLEIN, data, "2sls") for data in (frame, frame.drop(columns=["W", "P", "X"])))
    assert list(estimates(part)) == pytest.approx(list(estimates(full)), 1e-9)
    sums = part.table("history").groupby(["variable", "date"]).estimate.sum()
    assert list(sums["X"]) == pytest.approx(list(frame.X[1:]))


def test_forecasts_use_assumed_exogenous_values():
    rows = [{"variable": name, "values": {"1942..1943": 10.0}} for name in ("G", "T", "Wg", "A")]
    more = {"assumptions": [{"variable": "G", "values": {"1942..1943": 11.0}}]}
    result = fit(
        KLEIN,
        bundled("klein"),
        "2sls",
        forecast={"periods": 2, "assumptions": rows, "scenarios": {"g": more}},
    )
    effects = result.table("scenario_effects", units="model", variable="X").estimate
    assert list(effects) == pytest.approx(list(wide(result, "multipliers", "horizon", policy="G").X[:2]))


def test_least_squares_obeys_constraints_and_nonlinear_coefficients():
    y, frame = autoregression(), quarterly(y=autoregression())
    bound = fit("y = c + rho*y(-1) + e;", frame, "ols", constraints=["2*rho < 0.4"])
    assert list(estimates(bound)[["rho", "c"]]) == pytest.approx(
        [0.2, np.mean(y[1:] - 0.2 * y[:-1])], abs=1e-6
    )
    assert bound.summary["on_boundary"] == ["2*rho < 0.4 binds"]
    slope, constant = np.polyfit(y[:-1], y[1:], 1)
    mean = estimates(fit("y = mu + rho*(y(-1) - mu) + e;", frame, "ols"))["mu"]
    assert mean == pytest.approx(constant / (1 - slope))


def test_a_binding_constraint_against_the_concentrated_likelihood():
    frame = bundled("haavelmo_2022_vintage")
    result = fit(
        HAAVELMO, frame, "ml", derived={"m": "1/(1 - alpha*(1 + theta1))"}, constraints=[*LECTURE, "m > 2.6"]
    )
    c, i, y = (frame[name].to_numpy() for name in "CIY")

    def loss(theta):
        alpha = (1 - 1 / 2.6) / (1 + theta)
        return np.log(np.var(c[1:] - alpha * y[1:]) * np.var(i[1:] - theta * np.diff(c)))

    best = optimize.minimize_scalar(loss, bounds=(0, 1), options={"xatol": 1e-10}).x
    assert list(estimates(result)[["m", "theta1"]]) == pytest.approx([2.6, best], abs=1e-6)
    assert result.summary["on_boundary"] == ["m > 2.6 binds"]


def test_the_delta_method():
    result = fit("y = rho*y(-1) + e;", quarterly(y=autoregression()), "ml", derived={"long": "1/(1 - rho)"})
    found, errors = estimates(result), estimates(result, "std_error")
    assert errors["long"] == pytest.approx(errors["rho"] * found["long"] ** 2, 1e-6)


KNOWN_VARIANCE = (
    "var y; varexo e; parameters a b; b = 0; model; y = a*y(-1) + b*y(-2) + e; end; shocks; var e = 1; end;"
)
NORMAL = {"prior": "normal", "mean": 0.0, "sd": 0.5}


def evidence(y, x):
    return stats.multivariate_normal(cov=np.eye(len(y)) + 0.25 * x @ x.T).logpdf(y)


def test_a_cut_prior_is_renormalised():
    y = autoregression()
    precision = y[1:-1] @ y[1:-1] + 4
    mean = y[1:-1] @ y[2:] / precision
    exact = evidence(y[2:], y[1:-1, None]) + np.log(
        special.ndtr((mean - 0.5) * precision**0.5) / special.ndtr(-1)
    )
    for constraint in ("a > 0.5", "2*a > 1"):
        options = {"estimated": {"a": NORMAL}, "constraints": [constraint], "sample": ["1990Q2", ""]}
        summary = fit(KNOWN_VARIANCE, quarterly(y=y), "bayes", draws=4000, **options).summary
        assert (
            abs(summary["log_marginal_likelihood"] - exact)
            < 4 * summary["log_marginal_likelihood_error"]
            < 0.1
        )


def test_model_probabilities_share_their_dates():
    y, common = (
        autoregression(),
        {"kind": "equations", "text": KNOWN_VARIANCE, "method": "bayes", "draws": 2000},
    )
    models = {
        "one": common | {"estimated": {"a": NORMAL}},
        "two": common | {"estimated": {"a": NORMAL, "b": NORMAL}},
        "flat": common | {"estimated": {"a": {}}},
    }
    table = compare({"models": models}, 1, data=quarterly(y=y)).set_index("model")
    logs = [evidence(y[2:], y[1:-1, None]), evidence(y[2:], np.column_stack([y[1:-1], y[:-2]]))]
    assert list(table.probability[:2]) == pytest.approx(special.softmax(logs), abs=0.01)
    assert np.isnan(table.probability["flat"]) and "improper" in table.note["flat"]


@pytest.fixture(scope="module")
def posterior():
    derived = {"impact": "response(y, e_r, 0)", "ratio": "stderr(e_y)/stderr(e_r)"}
    experiments = {"hawk": {"replace": {"Policy rule": "r = 3*pi + u_r"}}}
    return fit(
        NK3, bundled("nk3_data"), "bayes", draws=400, derived=derived, experiments=experiments, horizon=8
    )


def test_every_output_of_a_posterior(posterior):
    for name in sorted(set(posterior.names) - {"skipped"}):
        assert len(posterior.table(name)), name
    response = (
        posterior.table("responses").query("variable == 'y' and shock == 'e_r' and horizon == 0").iloc[0]
    )
    assert [response.q05, response.q95] == pytest.approx(
        [estimates(posterior, q)["impact"] for q in ("q05", "q95")]
    )
    pair = posterior.shape("pairs", {"quantities": ["kappa", "ratio"]})
    assert pair.density[0].sum(axis=1) @ pair.x[0] / pair.density.sum() == pytest.approx(
        estimates(posterior, "mean")["kappa"], rel=0.02
    )
    kappa = posterior.shape("density", {"quantities": ["kappa", "2*kappa"]})
    assert kappa.prior[0] == pytest.approx(stats.gamma(4, scale=0.05).pdf(kappa.grid[0]))
    assert kappa.prior[1] == pytest.approx(stats.gamma(4, scale=0.1).pdf(kappa.grid[1]), abs=0.12)


def test_threads_give_the_same_posterior():
    one, three = (fit(NK3, bundled("nk3_data"), "bayes", draws=200, threads=n) for n in (1, 3))
    assert one.summary == three.summary
    assert one.table("smoothed").equals(three.table("smoothed"))


def test_a_path_of_shocks():
    result = fit(NK3, None, "solve", horizon=6)
    responses = wide(result, "responses", "horizon", shock="e_r")
    effects = wide(result, "shock_path", "horizon", shock="e_r", path=[2, -1])
    assert list(effects.y) == pytest.approx(list(2 * responses.y - responses.y.shift(fill_value=0)))
    odds = result.table("shock_path_odds", shock="e_r", path=[2, -1]).set_index("name").estimate
    assert [odds["probability"], odds["modesty"]] == pytest.approx([np.exp(-2.5), 2])
    held = wide(result, "shock_path", "horizon", shock="e_r", variable="r", path=[0.25] * 4)
    assert list(held.r[:4]) == pytest.approx([0.25] * 4)


def test_the_lectures_two_experiments_agree():
    """Choosing G's shocks is the same as replacing its equation."""
    experiments = {"free": {"replace": {"G": "G = e_g"}}}
    options = {"constraints": [*LECTURE, "theta1 > 0.1"], "experiments": experiments}
    result = fit(HAAVELMO, bundled("haavelmo_2022_vintage"), "ml", horizon=5, **options)
    replaced = result.table("experiments", shock="e_g", scale_to="G", variable="Y").query(
        "experiment == 'free'"
    )
    chosen = wide(result, "multipliers", "horizon", policy="G", rise="temporary").Y
    assert list(chosen) == pytest.approx(list(replaced.estimate))
    assert chosen[0] == pytest.approx(1 / (1 - 1.1 * estimates(result)["alpha"]))


def nk3_data(**more):
    frame = bundled("nk3_data")
    return frame.assign(**{name: make(frame) for name, make in more.items()})


def klein_with(column, year, value):
    frame = bundled("klein")
    frame.loc[year, column] = value
    return frame


PRODUCT = NK3.replace("kappa*y", "kappa*slope*y").replace(
    "rho_r;", "rho_r slope idle; slope = 1; idle = 1;", 1
)


@pytest.mark.parametrize(
    ("text", "data", "method", "settings", "words"),
    [
        (
            NK3,
            nk3_data(u_y=lambda f: f.y**2),
            "ml",
            {"observed": ["y", "pi", "r", "u_y"]},
            "more observed series than shocks: 4",
        ),
        (
            HIDDEN.replace("b = load*x - z + 0.1*b(+1)", "b = 2*a"),
            quarterly(a=[1, 2, 4], b=[2, 1, 0]),
            "ml",
            {},
            "b is an exact function",
        ),
        (
            PRODUCT,
            nk3_data(),
            "ml",
            {"estimated": {"slope": {}}},
            "Not identified: kappa and slope affect the likelihood only",
        ),
        (PRODUCT, nk3_data(), "ml", {"estimated": {"idle": {}}}, "idle has no effect"),
        (PRODUCT, nk3_data(), "bayes", {"estimated": {"idle": {}}}, "idle has no effect.*no posterior"),
        (NK3, nk3_data(), "bayes", {"estimated": {"stderr y": {"start": 0.1}}}, "allow stderr y to be zero"),
        (NK3, nk3_data(), "ml", {"parameters": {"phi_pi": 0.2}}, "[Ii]ndetermina|many"),
        (NK3, nk3_data(), "2sls", {}, "'IS curve'.* looks ahead"),
        (NK3, nk3_data()[["y", "r"]], "ml", {}, "pi is observed, so it needs a series"),
        (NK3, None, "ml", {}, "needs data"),
        (NK3, nk3_data(), "ml", {"sample": ["1950Q1", "1980Q1"]}, "goes beyond the data"),
        (NK3, nk3_data(), "ml", {"constraints": ["kapa < rho"]}, "item 1, column 1.*Did you mean 'kappa'"),
        (NK3, nk3_data(), "ml", {"constraints": ["kappa = rho"]}, "Expected an inequality"),
        (NK3, nk3_data(), "ml", {"constraints": ["kappa > rho + 1", "kappa < rho"]}, "No values were found"),
        (NK3, nk3_data(), "ml", {"derived": {"m": "1/y"}}, "derived.m.*'y' is not a parameter"),
        (
            MARKET.replace("+ e1", "+ a3*cost(-1) + e1"),
            market(50),
            "2sls",
            {},
            "line 1.*fails the order condition",
        ),
        (
            "x = a1*y + a2*v + e1; y = b1*x + b2*v + e2; z = c1*s + e3;",
            quarterly(**dict(zip("xyzvs", np.random.default_rng(0).normal(size=(5, 30)), strict=True))),
            "3sls",
            {},
            "fails the rank condition",
        ),
        (KLEIN, klein_with("X", "1930", 70.0), "2sls", {}, "no shock, yet the data miss it by 8.8 in 1930"),
        (KLEIN, klein_with("G", "1930", np.nan), "2sls", {}, "G has no value in 1930"),
        (KLEIN, bundled("klein").drop(columns="K"), "fiml", {}, "K enters with a lag"),
        (
            KLEIN.replace("a3*W", "a3*log(W)").replace("(linear)", ""),
            bundled("klein"),
            "2sls",
            {},
            "not linear in W",
        ),
    ],
)
def test_clear_messages(text, data, method, settings, words):
    with pytest.raises(InputError, match=words):
        fit(text, data, method, **settings)


def test_a_prior_may_identify_a_parameter():
    rows = {"idle": {"prior": "normal", "mean": 1.0, "sd": 0.2}}
    result = fit(PRODUCT, nk3_data(), "bayes", estimated=rows, draws=1000)
    assert result.summary["warnings"] == [
        "Identified by the prior alone: idle has no effect on the likelihood."
    ]
    assert estimates(result, "std_error")["idle"] == pytest.approx(0.2, rel=0.15)


@pytest.mark.parametrize("method", ["ols", "ml"])
def test_autoregressive_errors_beside_an_exogenous_series(method):
    x = np.random.default_rng(5).normal(size=60)
    y = 1 + 2 * x + autoregression()
    result = fit("y = c + b*x + u; u = rho*u(-1) + e;", quarterly(y=y, x=x), method, horizon=3)

    def shocks(theta):
        errors = y - theta[0] - theta[1] * x
        return errors[1:] - theta[2] * errors[:-1]

    exact = optimize.least_squares(shocks, [0, 0, 0], xtol=1e-14, ftol=1e-14).x
    assert list(estimates(result)[["c", "b", "rho"]]) == pytest.approx(exact, abs=1e-6)
    effects = wide(result, "multipliers", "horizon", rise="temporary").y
    assert list(effects) == pytest.approx([exact[1], 0, 0, 0], abs=1e-6)
    assert list(wide(result, "smoothed").u) == pytest.approx((y - exact[0] - exact[1] * x)[1:], abs=1e-5)


def test_a_bare_moving_average_against_its_exact_likelihood():
    e = np.random.default_rng(0).normal(size=121)
    y = 3 + e[1:] + 0.5 * e[:-1]
    found = estimates(fit("y = c + e + theta*e(-1);", quarterly(y=y), "ml"))

    def loss(p):
        covariance = p[2] ** 2 * (
            (1 + p[1] ** 2) * np.eye(120) + p[1] * (np.eye(120, k=1) + np.eye(120, k=-1))
        )
        return np.linalg.slogdet(covariance)[1] + (y - p[0]) @ np.linalg.solve(covariance, y - p[0])

    assert list(found[["c", "theta", "stderr e"]]) == pytest.approx(
        optimize.minimize(loss, [3, 0.5, 1]).x, abs=1e-4
    )


def test_the_datas_units_do_not_matter():
    small, large = (estimates(fit(NK3, unit * bundled("nk3_data"), "ml")) for unit in (1, 100))
    assert list(large) == pytest.approx(
        list(small * np.where(small.index.str.startswith("stderr"), 100, 1)), 1e-5
    )


def test_a_start_with_one_tiny_shock_is_not_mistaken_for_a_lack_of_identification():
    start = {
        "sigma": 11.5,
        "kappa": 1.7,
        "rho": 0.014,
        "phi_pi": 3.6,
        "rho_y": 0.92,
        "rho_pi": 0.85,
        "rho_r": 0.78,
    }
    start |= {"stderr e_y": 8800, "stderr e_pi": 7400, "stderr e_r": 28}
    problem = fit(NK3, bundled("nk3_data"), "ml", starts=1).fit.problem
    point = np.array([start.get(name, 0.25) for name in problem.names])
    assert unidentified(problem.form, problem.names, point, Workers()) == []


@pytest.mark.parametrize("method", ["ml", "bayes", "ols", "2sls", "liml", "3sls", "fiml"])
def test_a_system_with_no_coefficient_to_estimate(method):
    y = np.random.default_rng(0).normal(size=200)
    text = "var y; varexo e; model; y = 0.5*y(-1) + e; end; estimated_params; stderr e, 1; end;"
    found = estimates(fit(text, quarterly(y=y), method, draws=400))["stderr e"]
    spread = np.sqrt(np.mean(np.square(y[1:] - 0.5 * y[:-1])))
    assert found == pytest.approx(spread, rel=0.02 if method == "bayes" else 1e-5)


KLEIN_AS_FOR_DYNARE = (MODELS / "klein.mod").read_text().replace("varexo_det", "varexo")


def test_a_series_with_a_variance_of_zero_is_exogenous():
    text = KLEIN_AS_FOR_DYNARE + "shocks; var G = 0; var T; stderr 0; end;"
    assert estimates(fit(text, bundled("klein"), "2sls"))["a1"] == pytest.approx(0.017302, abs=1e-6)


def test_varobs_may_list_only_what_the_equations_explain():
    found = fit(KLEIN_AS_FOR_DYNARE + "varobs C I Wp;", bundled("klein"), "fiml")
    assert found.summary["log_likelihood"] == pytest.approx(-83.32381, abs=1e-5)


def test_a_response_that_the_structure_rules_out_is_a_plain_zero():
    table = fit(HAAVELMO, bundled("haavelmo_2022_vintage"), "bayes", constraints=LECTURE, draws=200).table(
        "responses"
    )
    values = table.query("variable == 'G' and shock != 'e_g'").iloc[:, 3:].to_numpy()
    assert not values.any() and not np.signbit(values).any()


def test_marking_a_parameter_does_not_leave_a_bare_shock_at_size_one():
    frame, text = quarterly(y=100 * autoregression()), "y = 0.2*y(+1) + x; x = rho*x(-1) + e; rho = 0.5"
    marked, factored = (
        estimates(fit(model, frame, "ml", estimated={"rho": {}}))
        for model in (text, text.replace("+ e", "+ s*e"))
    )
    assert dict(marked) == pytest.approx({"rho": factored["rho"], "stderr e": abs(factored["s"])}, 1e-4)


def test_the_lectures_test_of_policy_is_one_regressions():
    frame, model = bundled("haavelmo_2022_vintage"), {"kind": "var", "variables": ["C", "I", "G"], "lags": 1}
    result = run({"models": {"m": model}}, data=frame)["m"]
    x = np.column_stack([np.ones(11), frame[["G", "C", "I"]][:-1]])
    short, full = (np.linalg.lstsq(x[:, :k], frame.G[1:])[1][0] for k in (2, 4))
    assert result.table("causality", causes=["C", "I"]).statistic[0] == pytest.approx(
        (short / full - 1) * 7 / 2
    )
    assert "Each pair is tested alone" in result.shape("exogeneity", {"leads": 1}).note
