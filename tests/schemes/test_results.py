"""Every result under every scheme, and the aids to reading them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import invgamma

from tests.schemes.test_zeros import moving_average
from tests.studies import estimate, simulated
from wold.core import run
from wold.core.errors import InputError
from wold.core.study.examples import example_path

SIGNS = {"shocks": ["s"], "restrictions": ["response(a, s, 0..1) > 0", "response(b, s, 0) < 0"]}
POINT_SCHEMES = {
    "recursive": {"scheme": {"kind": "recursive", "order": ["c", "b", "a"]}},
    "long run": {"scheme": "blanchard-quah"},
    "mixed": {"shocks": ["s"], "restrictions": ["response(a, s, longrun) = 0", "response(b, s, 0) = 0"]},
    "ab": {"scheme": {"kind": "ab", "a": {"a": {"b": "free", "c": "free"}, "b": {"c": "free"}}}},
    "over-identified": {"scheme": {"kind": "ab", "a": {"a": {"b": "free", "c": "free"}}}},
    "instrument": {"scheme": {"kind": "instrument", "series": ["x0"], "variables": ["b"]}},
}
KINDS = {
    "var": {"kind": "var"},
    "bvar": {"kind": "bvar"},
    "litterman": {"prior": "litterman"},
    "vecm": {"kind": "vecm", "rank": 1},
}
CASES = [(kind, name) for kind in KINDS for name in POINT_SCHEMES] + [("bvar", "signs")]


def fitted(kind, name, **more):
    return estimate(
        simulated(exogenous=1), draws=120, **KINDS[kind], **POINT_SCHEMES.get(name, SIGNS), **more
    )


def all_responses(model, horizon=8):
    """[draw, horizon, variable, shock], by powers of the companion matrix."""
    return (
        np.array([moving_average(a, model.lags, horizon) for a in model.coefficients]) @ model.impact[:, None]
    )


def residuals(model):
    """[draw, date, variable]"""
    return model.history.y - model.history.x @ model.coefficients.mT


def central(model, draws):
    return draws[0] if model.weights.has_point else np.quantile(draws, 0.5, axis=0, method="inverted_cdf")


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_every_output_works_under_every_scheme(kind, name):
    result = fitted(kind, name)
    ours = [o.name for o in result.plan.outputs if o.group in ("Shocks", "Identification")]
    assert {
        "responses",
        "variance",
        "history",
        "shocks",
        "counterfactual",
        "probability",
        "closest_model",
    } <= {*ours}
    for output in {*ours, "parameters", "density", *(o.name for o in result.plan.outputs if o.written)}:
        table = result.table(output)
        assert len(table), output
        assert "estimate" not in table or np.isfinite(table["estimate"]).all(), output
    identification = result.summary["identification"]
    assert identification == ("set" if name == "signs" else "point")
    assert any(f"a {identification}" in note for note in result.plan.notes)


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_one_identified_model_feeds_every_output_and_it_is_not_cholesky(kind, name):
    result = fitted(kind, name)
    model, count = result.fit.model, len(result.fit.model.shocks)
    assert np.abs(model.impact - np.linalg.cholesky(model.impact @ model.impact.mT)).mean() > 0.01

    paths, shocks = (
        all_responses(model, model.history.periods - 1),
        residuals(model) @ np.linalg.inv(model.impact).mT,
    )
    squares = np.square(paths[:, :9]).cumsum(axis=1)
    for output, draws in {
        "responses": paths[:, :9],
        "variance": squares / squares.sum(3, keepdims=True),
    }.items():
        assert_allclose(
            result.shape(output, {}).values[..., 0],
            central(model, draws).transpose(1, 2, 0)[:, :count],
            atol=1e-9,
        )
    assert_allclose(result.shape("shocks", {}).values[..., 0], central(model, shocks).T[:count], atol=1e-9)

    history = result.shape("history", {})
    assert_allclose(history.values.sum(axis=1), history.total, atol=1e-8)
    last = np.einsum("d,dhvs,dhs->vs", model.weights.central, paths, shocks[:, ::-1])
    assert_allclose(history.values[:, 1 : 1 + count, -1], last[:, :count], atol=1e-8)


@pytest.mark.parametrize(
    ("kind", "name"), [("var", "instrument"), ("bvar", "instrument"), ("var", "over-identified")]
)
def test_results_do_not_depend_on_the_number_of_threads(kind, name):
    model = {"kind": kind, "draws": 2100, **POINT_SCHEMES[name]}
    one, two = (estimate(simulated(exogenous=1), threads=threads, **model).fit.model for threads in (1, 2))
    assert_array_equal(one.impact, two.impact)


@pytest.mark.parametrize(("kind", "name"), [("var", "long run"), ("bvar", "signs")])
def test_a_counterfactual_is_the_model_run_again_without_the_shock(kind, name):
    result = fitted(kind, name, exogenous=["x0"])
    model, history = result.fit.model, result.fit.model.history
    shocks = residuals(model) @ np.linalg.inv(model.impact).mT
    first = history.dates.names.index("1990Q1")
    shocks[:, first : first + 8, 0] = 0
    y = np.repeat(history.values[None], model.draws, axis=0)
    for t in range(history.periods):
        x = np.hstack([y[:, t + 1], y[:, t], np.tile(history.x[t, 6:], (model.draws, 1))])
        y[:, t + 2] = np.matvec(model.coefficients, x) + np.matvec(model.impact, shocks[:, t])

    options = {"without": model.shocks.names[:1], "start": "1990Q1", "end": "1991Q4"}
    layers = result.shape("counterfactual", options).layers
    shown = len(layers["actual"].x)
    assert_allclose(layers["counterfactual"].values[..., 0], central(model, y)[-shown:].T, atol=1e-8)
    assert_array_equal(layers["actual"].values[..., 0], history.y[-shown:].T)
    change = result.shape("counterfactual", options | {"difference": True, "variable": "b"}).values[0, :, 0]
    assert_allclose(change, (central(model, y) - history.values)[-shown:, 1], atol=1e-8)


def test_without_any_shock_history_is_its_baseline():
    result = fitted("var", "ab")
    path = (
        result.shape("counterfactual", {"without": ["a", "b", "c"]}).layers["counterfactual"].values[..., 0]
    )
    assert_allclose(path, result.shape("history", {}).values[:, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "1950Q1"}, "start: 1950Q1 is outside the estimation sample"),
        ({"start": "1995Q1", "end": "1990Q1"}, "comes before"),
        ({"without": ["z"]}, "There is no shock 'z'"),
    ],
)
def test_counterfactual_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fitted("var", "recursive").table("counterfactual", **options)


def test_probabilities_are_weighted_shares_of_draws():
    restrictions = ["response(a, s, 0) > 0", "response(b, s, 0) = 0"]
    result = estimate(simulated(), draws=300, shocks=["s"], restrictions=restrictions)
    model = result.fit.model
    assert np.ptp(model.weights.values) > 0
    paths = all_responses(model)[..., 0]
    values = result.shape("probability", {}).values[:, 0]
    assert_allclose(values, np.average(paths > 1e-13, 0, model.weights.values).T, atol=1e-12)
    assert_allclose(values[:2, 0], [1, 0])
    above = result.shape("probability", {"cumulative": True, "above": 0.5}).values[:, 0]
    assert_allclose(above, np.average(paths.cumsum(axis=1) > 0.5, 0, model.weights.values).T, atol=1e-12)


def test_the_closest_model_is_the_nearest_draw_and_its_shares_add_up():
    result = fitted("bvar", "long run")
    paths = all_responses(result.fit.model)
    low, median, high = np.quantile(paths, [0.16, 0.5, 0.84], axis=0, method="inverted_cdf")
    nearest = paths[np.square((paths - median) / (high - low)).sum(axis=(1, 2, 3)).argmin()]
    assert_allclose(
        result.shape("closest_model", {}).layers["closest"].values[..., 0], nearest.transpose(1, 2, 0)
    )
    shares = result.shape("closest_model", {"show": "variance"}).layers["closest"].values[..., 0]
    assert_allclose(shares.sum(axis=1), 1)


def test_prior_responses_follow_the_prior_and_not_the_data():
    prior = {"kind": "minnesota", "tightness": 0.01, "mean": 0.8, "scales": 9.0, "degrees_of_freedom": 8}
    prior |= {"sum_of_coefficients": "off", "single_unit_root": "off"}
    result = estimate(simulated(), draws=2000, prior=prior)
    layers = result.shape("prior_responses", {}).layers
    own = layers["prior"].values[0, 0]
    assert_allclose(own[0, 2:], np.sqrt(invgamma.ppf([0.05, 0.16, 0.5, 0.84, 0.95], 3, scale=4.5)), rtol=0.05)
    assert_allclose(own[:, 0], own[0, 0] * 0.8 ** np.arange(9), rtol=0.03)
    assert_array_equal(layers["posterior"].values, result.shape("responses", {}).values)


def test_the_prior_obeys_signs_but_leaves_out_narrative_restrictions():
    dated = SIGNS | {"restrictions": [*SIGNS["restrictions"], "shock(s, 1990Q1) > 0"]}
    priors = [
        estimate(simulated(), draws=200, **model).shape("prior_responses", {}).layers["prior"].values
        for model in (SIGNS, dated)
    ]
    assert_array_equal(*priors)
    assert (priors[0][0, 0, :2] > 0).all()
    assert "prior_responses" not in estimate(simulated(), draws=10, prior="flat").names


def test_levels_undo_each_variables_own_differences():
    series = {"annualised": "400*diff(log(a))", "yearly": "diff(b, 4)"}
    model = {"kind": "var", "variables": [*series, "c"], "lags": 1, "draws": 0, "horizon": 11}
    result = run({"series": series, "models": {"m": model}}, data=simulated() + 50)["m"]
    plain, levels = (result.shape("responses", {"levels": on}).values[..., 0] for on in (False, True))
    assert_allclose(levels[0], plain[0].cumsum(axis=1) / 4, atol=1e-12)
    assert_allclose(levels[1], plain[1].reshape(3, 3, 4).cumsum(axis=1).reshape(3, 12), atol=1e-12)
    assert_array_equal(levels[2], plain[2])


def test_a_counterfactual_in_levels_compounds_the_growth_rates():
    frame, model = simulated() + 50, {"kind": "var", "variables": ["growth", "b"], "draws": 0}
    result = run({"series": {"growth": "100*diff(log(a))"}, "models": {"m": model}}, data=frame)["m"]
    options = {"variable": "growth", "start": "2000Q1"}
    change = result.table("counterfactual", difference=True, **options)["estimate"].to_numpy()
    levels = result.table("counterfactual", levels=True, **options).groupby("history")["estimate"]
    actual = frame["a"].dropna().to_numpy()[-len(change) :]
    assert_allclose(levels.get_group("actual"), actual)
    assert_allclose(levels.get_group("counterfactual"), actual * np.exp(change.cumsum() / 100))
    per_cent = result.table("counterfactual", levels=True, difference=True, **options)["estimate"]
    assert_allclose(per_cent, 100 * np.expm1(change.cumsum() / 100), atol=1e-10)


def test_the_long_run_example():
    results = run(example_path("long-run"))
    for result in results.values():
        assert result.summary["identification"] == "point"
        assert "warnings" not in result.summary
        effects = result.table("long_run")
        assert effects["q05"][0] > 0
        assert effects["estimate"][1] == 0
