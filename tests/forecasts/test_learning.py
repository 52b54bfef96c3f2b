"""What conditions teach about the parameters: against importance sampling, and by the ranks of true futures."""

import gc
import threading
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.forecasts.plain import conditioned, picks, projection, row, scenario, stacked
from tests.studies import estimate, simulated
from tests.var.test_calibration import PRIOR, SIGNS, from_prior
from wold.core.dynamics.scenarios import projection as weighting
from wold.core.errors import InputError
from wold.core.numerics.parallel import Stopped, Workers
from wold.core.numerics.quantiles import effective_size
from wold.core.study.outputs import relearning
from wold.core.study.outputs.projections import outlook_of, projection_of
from wold.core.study.writing import result_files
from wold.core.var import completion
from wold.core.var.completion import completed_posterior
from wold.core.var.conjugate import conjugate_posterior

PAST, FUTURE = 8, 6


def ranks_of_true_futures(samples, restricted=False):
    """The edge has a in the first period, and the scenario knows much of b and c. So short a past says little."""
    random, ranks, relearnt = np.random.default_rng(0), [], 0
    dates = pd.period_range("1980Q1", periods=PAST + FUTURE, freq="Q")
    known = np.zeros((FUTURE, 3), bool)
    known[0, 0] = known[1:, 2] = known[1:4, 1] = True
    for seed in range(samples):
        coefficients, impact = from_prior(random, restricted)
        y = np.zeros((PAST + FUTURE, 3))
        for t in range(2, len(y)):
            y[t] = coefficients @ [*y[t - 1], *y[t - 2], 1] + impact @ random.normal(size=3)
        future, frame = y[PAST:], pd.DataFrame(y, dates, list("abc"), copy=True)
        frame.iloc[PAST + 1 :] = frame.iloc[PAST, 1:] = np.nan
        rows = [row("abc"[i], {str(dates[PAST + t]): future[t, i].item()}) for t, i in np.argwhere(known)[1:]]
        model = {"shocks": ["s"], "restrictions": SIGNS} if restricted else {}
        forecast = scenario(*rows)
        fit = estimate(frame, seed=seed, prior=PRIOR, draws=400, forecast=forecast, **model).fit
        found = projection(fit, "s")
        below = found.paths.values[~known] < future[~known][:, None]
        # The futures' ranks say little about the parameters. The rank of the conditions' true density does.
        mean, loadings = stacked(replace(fit.model, coefficients=[coefficients], impact=[impact]), 0, FUTURE)
        true = conditioned(mean, loadings @ loadings.T, np.eye(known.size)[known.ravel()], future[known])[2]
        below = np.vstack([below, found.paths.log_density < true])
        ranks.append(np.average(below, axis=1, weights=found.weights.values))
        relearnt += bool(found.relearnt)
    return np.array(ranks), relearnt / samples


@pytest.mark.parametrize("restricted", [False, True], ids=["conjugate", "signs"])
def test_true_futures_rank_uniformly_given_some_of_them(restricted):
    ranks, relearnt = ranks_of_true_futures(50, restricted)
    assert 0.2 < relearnt < 0.9
    assert stats.kstest(ranks, "uniform").pvalue.min() > 0.01 / ranks.shape[1]
    assert np.mean(np.abs(ranks - 0.5) < 0.34) == pytest.approx(0.68, abs=0.06)


def test_the_ranks_would_show_a_failure_to_learn(monkeypatch):
    monkeypatch.setattr(weighting, "weighted", lambda prior, *_: prior)
    assert stats.kstest(ranks_of_true_futures(50)[0][:, -1], "uniform").pvalue < 1e-3


@pytest.mark.parametrize("periods", [3, 12], ids=["short", "longer than a row"])
def test_a_future_updates_the_posterior_as_more_data_would(periods):
    rows = np.random.default_rng(0).normal(size=(1, 10 + periods, 5))
    before, after = conjugate_posterior(rows[:, :10], 3, 10), conjugate_posterior(rows, 3, 10 + periods)
    chains = np.zeros(4000, int)
    update = completion._Update.of(before, chains, rows[chains, 10:], np.ones((periods, 1)))
    found = (*update.mean_and_row_root(), update.scale_root)
    for ours, expected in zip(found, (after.mean, after.row_root, after.scale_root), strict=True):
        np.testing.assert_allclose(ours[0], expected[0], atol=1e-12)
    coefficients, root = update.draw(np.random.default_rng(1))
    covariance = after.scale_root[0] @ after.scale_root[0].T / (after.degrees - 3)
    np.testing.assert_allclose((root @ root.mT).mean(axis=0), covariance, atol=0.04)
    variances = np.outer(np.diag(covariance), np.square(after.row_root[0]).sum(axis=1))
    np.testing.assert_allclose(coefficients.var(axis=0), variances, rtol=0.12)


def test_an_uncertain_assumption_is_the_same_evidence_in_the_baseline_as_in_a_scenario():
    soft, hard = row("a", {"2010Q1": 2}, uncertainty=2.0), row("a", {"2010Q2": 3})
    fit = estimate(simulated(), draws=50, forecast=scenario(hard) | {"assumptions": [soft]}).fit
    rows, expected = picks(3, 2, (0, 0), (1, 0)), []
    for draw in range(50):
        mean, loadings = stacked(fit.model, draw, 2)
        covariance = rows @ loadings @ loadings.T @ rows.T + np.diag([4.0, 0.0])
        expected.append(stats.multivariate_normal.pdf([2, 3], rows @ mean, covariance))
    weights = projection(fit, "s").weights.values
    np.testing.assert_allclose(weights / weights.sum(), np.divide(expected, sum(expected)))


def test_chains_that_do_not_settle_are_used_and_marked(monkeypatch):
    def result():
        frame = simulated()
        frame.iloc[120, 0] = 30.0
        return estimate(frame, draws=1000, forecast=scenario(row("c", {"2010Q2": 9}), shocks=["c"]))

    exact = result().table("scenarios").query("variable == 'b'")
    monkeypatch.setattr(completion, "_forgotten", lambda *_: False)
    monkeypatch.setattr(completion, "_MOST_SWEEPS", 32)
    monkeypatch.setattr(relearning, "_MOST_CANDIDATES", 1000)
    cut = result()
    found = cut.table("scenarios").query("variable == 'b'")
    assert "caution" not in exact and (found["caution"] == "approximate").all()
    assert cut.shape("scenarios", {}).note.count("had not settled") == 2
    assert (abs(found["q50"] - exact["q50"]) < 0.15 * (exact["q84"] - exact["q16"])).all()


def test_many_conditions_on_explosive_draws_are_met_as_full_matrices_would():
    frame = simulated(2).cumsum() ** 2
    forecast = scenario(row("a", {"2010Q1..2027Q2": 5e4}), periods=70, evidence=False)
    fit = estimate(frame, prior="flat", draws=8, forecast=forecast).fit
    rows, found = picks(2, 70, *((t, 0) for t in range(70))), projection(fit, "s")
    for draw in range(8):
        mean, loadings = stacked(fit.model, draw, 70)
        expected = mean + loadings @ np.linalg.lstsq(rows @ loadings, 5e4 - rows @ mean)[0]
        np.testing.assert_allclose(found.paths.expected[..., draw].ravel(), expected, rtol=1e-6)


@pytest.mark.parametrize("sampled", [False, True], ids=["fixed", "sampled hyperparameters and scales"])
def test_estimating_again_agrees_with_importance_sampling(sampled, monkeypatch):
    frame = simulated(2).iloc[104:]
    frame.iloc[16, 0] = 5.0
    forecast = scenario(
        row("b", {"2010Q2..2010Q3": 5.0}, uncertainty=1.0), row("a", {"2010": 4.0}), periods=4
    )
    prior = {"kind": "minnesota", "hyperparameters": "sample" if sampled else "mode"}
    fit = estimate(frame, lags=1, prior=prior, draws=200, forecast=forecast).fit
    posterior, history = fit.reduced, fit.model.history
    if sampled:
        sizes = np.linspace(0.7, 1.6, len(posterior.mean))
        posterior = replace(posterior, shock_scale=lambda first, count: np.tile(sizes, (count, 1)))
    case = outlook_of(fit).case("s")

    def drawn(source, count):
        *_, sample = fit.scheme.sample(source, count, 1, Workers())
        model = sample.model(history, fit.scheme.shocks, source)
        values = [model.coefficients, np.log(np.abs(model.impact[:, [0, 1], [0, 1]])), model.impact[:, 1, 0]]
        return model, np.hstack(
            [each.reshape(count, -1) for each in (*values, model.scales(history.last, 1).T)]
        )

    model, values = drawn(posterior, 150_000)
    weights = np.exp(weighting.draw_paths(model, case, 1, Workers()).log_density)
    mean = np.average(values, axis=0, weights=weights)
    spread = np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights)) + 1e-6
    completed = [
        drawn(
            completed_posterior(posterior, history, case.conditions, case.regressors, seed, Workers())[0],
            12000,
        )[1]
        for seed in range(2)
    ]
    assert np.abs((values.mean(axis=0) - mean) / spread).max() > 0.4
    np.testing.assert_allclose((np.vstack(completed).mean(axis=0) - mean) / spread, 0, atol=0.08)
    np.testing.assert_allclose((np.vstack(completed).std(axis=0) + 1e-6) / spread, 1, atol=0.06)


SURPRISE = scenario(
    row("b", {"2010Q2..2010Q3": 1.5}, uncertainty=0.5), row("x0", {"2010Q1..2010Q4": 3.0}), periods=4
)


def short_sample(**model):
    model = {"lags": 1, "exogenous": ["x0"], "draws": 1000, "forecast": SURPRISE} | model
    return estimate(simulated(2, exogenous=1).iloc[90:], **model)


@pytest.mark.parametrize(
    "model",
    [{"prior": "litterman"}, {"kind": "var"}, {"shocks": ["s"], "restrictions": ["response(a, s, 0) > 0.5"]}],
    ids=["litterman", "bootstrap", "signs"],
)
def test_new_draws_give_the_fan_of_very_many_weighted_ones(model):
    few = short_sample(**model)
    many = short_sample(**model | {"draws": 60_000}, seed=2).fit
    paths = weighting.draw_paths(many.model, outlook_of(many).case("s"), 2, Workers())

    def quantiles(values, weights):
        return np.quantile(values, [0.16, 0.5, 0.84], axis=-1, weights=weights, method="inverted_cdf")

    found, prior = projection(few.fit, "s"), many.model.weights.values
    weights = prior * np.exp(paths.log_density)
    exact = quantiles(paths.values, weights)
    assert found.relearnt and not found.approximate
    assert (np.abs(quantiles(paths.values, prior) - exact) / (exact[2] - exact[0])).max() > 0.3
    gaps = (quantiles(found.paths.values, found.weights.values) - exact) / (exact[2] - exact[0])
    error = 1.2 * np.sqrt(1 / found.weights.effective + 1 / effective_size(weights))  # of an outer quantile
    assert np.abs(gaps).max() < 3 * error and np.abs(gaps).mean() < 0.8 * error
    assert ("not the point estimate" in few.shape("scenarios", {}).note) == found.weights.has_point


def test_a_tempered_result_says_so_wherever_it_goes():
    forecast = {
        "assumptions": [row("b", {"2010Q1": 60, "2010Q2": -60})],
        "events": [{"variable": "a", "above": 0}],
    }
    result = short_sample(kind="var", forecast=forecast | scenario(row("a", {"2010Q3": 1}), shocks=["a"]))
    files, remarks = result_files(result)
    names = [
        o.name
        for o in result.plan.outputs
        if o.name.startswith(("forecast", "scenario", "modesty", "events"))
    ]
    for name in names:
        shape = result.shape(name, {})
        assert shape.title.endswith("(approximate)") and "Approximate. Given" in shape.note
        assert (f"{name}.csv" in remarks[0]) == (f"{name}.csv" in files)
    for name in ("forecast", "scenario_years", "events"):
        assert (result.table(name)["caution"] == "approximate").all()
    assert not result_files(short_sample())[1]


def test_new_draws_do_not_depend_on_threads(monkeypatch):
    monkeypatch.setattr(completion, "_PRODUCTS_PER_CHUNK", 500_000)
    prior = {"kind": "minnesota", "hyperparameters": "sample"}
    one, three = (short_sample(prior=prior, threads=threads) for threads in (1, 3))
    assert one.table("scenarios").equals(three.table("scenarios")) and projection(one.fit, "s").relearnt


def test_stop_is_heard_between_the_draws_of_a_long_scenario():
    class Impatient(threading.Event):
        asked = 0

        def is_set(self):
            self.asked += 1
            return self.asked > 12

    fit = estimate(simulated(), draws=32, forecast=scenario(row("a", {"2010Q1..2109Q4": 1}), periods=400)).fit
    projection(fit)
    with pytest.raises(Stopped) as stopped:
        projection_of(fit, outlook_of(fit), "s", Workers(1, Impatient()))
    assert "smallest_shocks" in [entry.name for entry in stopped.traceback]


@pytest.mark.parametrize("scale", [1e-8, 1e12])
def test_learning_does_not_depend_on_units(scale):
    def bands(factor):
        frame = simulated()
        frame.iloc[120, 0] = 14.0
        frame["a"] *= factor
        result = estimate(frame, prior="flat", draws=500)
        assert projection(result.fit).relearnt
        return result.table("forecast", variable="b")[["q05", "q50", "q95"]]

    np.testing.assert_allclose(bands(scale), bands(1.0), rtol=1e-5, atol=1e-6)


def test_an_intervention_keeps_what_the_edge_taught():
    frame = simulated()
    frame.iloc[120, 0] = 14.0
    fit = estimate(frame, draws=500, forecast=scenario(row("c", {"2010Q2": 9}), shocks=["c"])).fit
    baseline, found = projection(fit), projection(fit, "s")
    assert baseline.relearnt and not found.relearnt
    np.testing.assert_array_equal(found.paths.log_density, baseline.paths.log_density)
    assert found.weights.effective == pytest.approx(500)


def test_paths_go_with_their_model():
    result = estimate(simulated(), draws=20)
    paths = weakref.ref(projection(result.fit).paths)
    del result
    gc.collect()
    assert paths() is None


def test_conditions_that_new_draws_cannot_meet_are_refused():
    frame = simulated()
    frame.iloc[120, 0] = 30.0
    fit = estimate(frame, draws=100).fit
    inert = weighting.Relearnt(replace(fit.model, impact=0 * fit.model.impact), True)
    with pytest.raises(InputError, match="a in 2010Q1"):
        weighting.project(fit.model, outlook_of(fit).case(), 1, Workers(), lambda *_: inert)
