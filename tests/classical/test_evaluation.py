import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from tests.classical.references import VARS, assert_close, reference_var
from tests.shared import reference
from tests.studies import estimate, simulated
from tests.var.plain import wandering
from wold.core import run
from wold.core.errors import InputError
from wold.core.numerics.parallel import Stopped, Workers
from wold.core.study.evaluation import evaluate
from wold.core.study.examples import example_path
from wold.core.study.writing import result_files
from wold.core.var.litterman_grid import grid_means
from wold.core.var.origins import origin_at
from wold.core.var.predictive import Predictive, predict
from wold.core.var.scores import density_scores, diebold_mariano

MODELS = {
    "var": {"kind": "var", "bias_correction": True},
    "vecm": {"kind": "vecm"},
    "minnesota": {},
    "litterman": {"prior": "litterman"},
}


def forecasts(result, **options):
    return result.table("track_record", **options).pivot_table(
        "value", ["line", "variable"], "date", sort=False
    )


@pytest.fixture(scope="module")
def paper():
    return run(example_path("var-against-bvar"), 1)


def test_the_example_matches_the_reference(shared, paper):
    expected = reference("litterman_sas")["example"]
    var, bvar = expected["var"], expected["bvar_lambda_0p3_theta_0p9"]
    table = paper["bvar"].table("var_against_bvar")
    assert_close(table["var"], var["prmse"])
    assert_close(table["bvar"], bvar["prmse"])
    for name, numbers in (("var", var), ("bvar", bvar)):
        assert_close(forecasts(paper[name], levels=True).loc["this model"].T, numbers["forecast_level"])
        summary = paper[name].table("evaluation_summary").query("forecaster == 'this model'")
        assert_close(summary["percentage_rmse"], numbers["prmse"])
    surface = (
        paper["bvar"].table("search", tune_on="judged_periods").query("tightness == cross_tightness == 0.1")
    )
    assert_close(surface["percentage_rmse"][1:], expected["bvar_lambda_0p1_theta_0p1"]["prmse"])


def test_results_are_written_only_when_asked_for(paper):
    files, skipped = result_files(paper["bvar"])
    assert {"evaluation.csv", "search.csv", "var_against_bvar.csv", "search_as_published.csv"} <= files.keys()
    assert not skipped
    assert "evaluation.csv" not in result_files(estimate(simulated(), kind="var", draws=10))[0]


def levels_study(frame, **model):
    """A growth rate, a two-sided cycle and a demeaned series, with an exogenous series and a late dummy."""
    series = {"g": "100*diff(log(a))", "gap": "hp_cycle(b)", "m": "c - mean(c)", "event": "dummy(2006Q1)"}
    defaults = {"variables": ["g", "gap", "m"], "exogenous": ["x0", "event"], "lags": 2, "draws": 10}
    return run({"series": series, "models": {"m": defaults | model}}, 1, data=frame)["m"]


def before_and_after_a_revision():
    """Two data sets that differ from 2005Q1 on."""
    frame = simulated(exogenous=1).dropna()
    frame["a"] = np.exp(frame["a"].cumsum() / 100)
    revised = frame.copy()
    revised.loc["2005Q1":] *= np.random.default_rng(0).uniform(0.5, 3, revised.loc["2005Q1":].shape)
    return frame, revised


@pytest.mark.parametrize("window", [None, 60])
@pytest.mark.parametrize("name", MODELS)
def test_later_data_change_nothing_forecast_from_an_origin(monkeypatch, name, window):
    seen = []

    def recording(forecast, outcome):
        seen.append(np.concatenate([forecast.means, forecast.deviations], axis=None))
        return density_scores(forecast, outcome)

    monkeypatch.setattr("wold.core.study.evaluation.density_scores", recording)
    settings = {"origins": ["2004Q4", "2005Q1"], "window": window, "draws": 20}
    one, other = (
        evaluate(levels_study(frame, evaluation=settings, **MODELS[name]).fit, Workers())
        for frame in before_and_after_a_revision()
    )
    assert np.array_equal(one.forecasts[:, 0], other.forecasts[:, 0])
    assert np.array_equal(one.level_forecasts[:, 0], other.level_forecasts[:, 0])
    assert np.array_equal(np.concatenate(seen[:4]), np.concatenate(seen[8:12]))
    assert (one.forecasts[:, 1] != other.forecasts[:, 1]).all()


def test_the_judged_periods_do_not_tune():
    model = {"prior": "litterman", "evaluation": {"origins": ["2004Q4", ""]}}
    results = [levels_study(frame, **model) for frame in before_and_after_a_revision()]
    grid = {"tightness": [0.05, 0.5], "cross_tightness": [0.1, 1]}
    pd.testing.assert_frame_equal(*(result.table("search", **grid) for result in results))
    one, other = (result.table("search", tune_on="judged_periods", **grid)["rmse"] for result in results)
    assert (one != other).all()


def test_the_search_agrees_with_evaluating_each_pair():
    frame = simulated() + 30
    result = estimate(frame, prior="litterman", draws=10)
    surface = result.table("search", tune_on="judged_periods", targets=["b"])
    best, table = (
        surface.loc[surface["percentage_rmse"].idxmin()],
        result.table("var_against_bvar", tune_on="judged_periods", targets=["b"]),
    )
    prior = {"kind": "litterman", "tightness": best["tightness"], "cross_tightness": best["cross_tightness"]}
    scores = (
        estimate(frame, prior=prior, draws=10, evaluation={"draws": 10})
        .table("evaluation_summary")
        .set_index("forecaster")
    )
    assert_close(table["tuned_bvar"], scores.loc["this model", "percentage_rmse"])
    assert_close(table["var"], scores.loc["least-squares VAR", "percentage_rmse"])
    assert_close(best["percentage_rmse"], table["tuned_bvar"][1])


@pytest.mark.parametrize("window", [None, 40])
def test_scores_match_a_loop_with_statsmodels(window):
    from statsmodels.tsa.api import VAR, AutoReg

    frame = simulated().dropna() + 30
    result = estimate(
        frame, kind="var", draws=0, evaluation={"origins": ["2004Q4", ""], "horizon": 3, "window": window}
    )
    y, rows = frame.to_numpy(), []
    for end in range(100, 118):
        past = y[end - window - 2 if window else 0 : end]
        fit, own = VAR(past).fit(2), AutoReg(past[:, 1], 2).fit()
        rows.append(
            [
                y[end + 2, 1],
                fit.forecast(past, 3)[2, 1],
                past[-1, 1],
                own.forecast(3)[2],
                fit.mse(3)[2, 1, 1] ** 0.5,
            ]
        )
    actual, *points, deviation = np.array(rows).T
    table = result.table("evaluation").query("variable == 'b' and horizon == 3")
    assert table["forecaster"].tolist() == ["this model", "random walk", "autoregression"]
    assert (table["forecasts"] == 18).all()
    assert_close(table["rmse"], np.sqrt(np.mean((points - actual) ** 2, axis=1)))
    assert_close(table["percentage_rmse"], 100 * np.sqrt(np.mean((points / actual - 1) ** 2, axis=1)))
    assert_close(table["log_score"].iloc[0], stats.norm.logpdf(actual, points[0], deviation).mean())
    assert_close(
        table["coverage_68"].iloc[0], np.mean(abs(actual - points[0]) < stats.norm.ppf(0.84) * deviation)
    )
    losses = np.square(points - actual)
    assert_close(table[["dm", "dm_p"]].iloc[1], diebold_mariano(losses[0] - losses[1], 3))


def test_density_scores_match_numerical_integration():
    random = np.random.default_rng(0)
    means, deviations = random.normal(size=(1, 1, 20_000)), random.uniform(0.3, 2, (1, 1, 20_000))
    log_score, crps, below = density_scores(Predictive(means[..., 0], means, deviations), np.array([[1.3]]))
    mixture = stats.norm(means.ravel(), deviations.ravel())
    left, right = np.linspace(-10, 1.3, 101), np.linspace(1.3, 10, 101)
    area = integrate.simpson(mixture.cdf(left[:, None]).mean(axis=1) ** 2, x=left)
    area += integrate.simpson(mixture.sf(right[:, None]).mean(axis=1) ** 2, x=right)
    assert crps.item() == pytest.approx(area, rel=0.003)
    assert_close(log_score, np.log(mixture.pdf(1.3).mean()))
    assert_close(below, mixture.cdf(1.3).mean())


def test_diebold_mariano_is_a_t_test_one_step_ahead_and_keeps_its_size_further():
    noise = np.random.default_rng(0).normal(size=(2000, 122))
    assert_close(diebold_mariano(noise[0], 1), tuple(stats.ttest_1samp(noise[0], 0)))
    overlapping = noise[:, 2:] + noise[:, 1:-1] + noise[:, :-2]
    assert np.mean([diebold_mariano(row, 3)[1] < 0.05 for row in overlapping]) == pytest.approx(
        0.05, abs=0.015
    )
    assert np.isnan(diebold_mariano(noise[0, :4], 1)).all()


@pytest.mark.parametrize("model", [{"kind": "var"}, {"prior": "flat"}])
def test_bands_cover_at_their_stated_rates(model):
    frame = simulated(periods=600).set_axis(pd.period_range("1850Q1", periods=620, freq="Q"))
    settings = {"origins": ["1880Q1", ""], "window": 100, "draws": 32, "horizon": 2}
    table = estimate(frame, lags=1, draws=10, evaluation=settings, **model).table("evaluation_summary")
    own = table.query("forecaster == 'this model'")
    assert own[["coverage_68", "coverage_90"]].mean().tolist() == pytest.approx([0.68, 0.9], abs=0.025)
    assert (table.query("forecaster == 'random walk'")["dm"] < -2).all()


def test_exogenous_series_are_held_unless_their_future_is_asked_for():
    frame = simulated(exogenous=1)
    held = frame.copy()
    held.loc["2005Q1":, "x0"] = frame.loc["2004Q4", "x0"]
    model = {
        "kind": "var",
        "draws": 0,
        "exogenous": ["x0"],
        "exogenous_lags": [0, 3],
        "seasonal": True,
        "trend": True,
    }
    for assumption, data in (("held", held), ("actual", frame)):
        result = estimate(
            frame, evaluation={"origins": ["2004Q4", "2004Q4"], "exogenous": assumption}, **model
        )
        data = data.assign(**data.loc[:"2004Q4", ["a", "b", "c"]])
        direct = estimate(data, forecast={"periods": 4}, **model).table("forecast")["estimate"]
        assert_close(forecasts(result).loc["this model"], direct.to_numpy().reshape(3, 4))


def test_results_do_not_depend_on_threads_and_can_be_stopped():
    one, two = (estimate(simulated(periods=45), threads=t, draws=10) for t in (1, 2))
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped):
        two.shape("evaluation", {}, Workers(2, stop))
    pd.testing.assert_frame_equal(one.table("evaluation"), two.table("evaluation"))


def test_outcomes_after_the_sample_do_not_count_by_default():
    table = estimate(simulated(), kind="var", draws=0, sample=["", "1995Q2"]).table("evaluation")
    assert table.query("variable == 'a' and forecaster == 'this model'")["forecasts"].tolist() == [
        20,
        19,
        18,
        17,
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"origins": ["2005Q1", "2004Q1"]}, "origins: The last origin, 2004Q1, is before"),
        ({"origins": ["", "2009Q4"]}, "the last origin with an outcome is 2009Q3"),
        ({"origins": ["1970Q1", ""]}, "nothing to estimate on at 1970Q1"),
        ({"origins": ["soon", ""]}, "not a date for quarterly data"),
        ({"origins": ["1982Q1", ""]}, "At the origin 1982Q1: .* 7 observations for 7 coefficients"),
        ({"window": 6}, "a longer window"),
    ],
)
def test_impossible_evaluations_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        estimate(simulated(), kind="var", draws=0, evaluation=settings).table("evaluation")


def test_dates_left_out_are_not_scored():
    frame, settings = (
        simulated(),
        {"origins": ["2007Q1", ""], "horizon": 2, "leave_out": ["2008Q1", "2008Q2"]},
    )
    table = estimate(frame, kind="var", draws=0, evaluation=settings).table("evaluation")
    errors = frame["a"].diff(2)["2007Q3":].drop(pd.period_range("2008Q1", "2008Q4", freq="Q")).dropna()
    row = table.query("variable == 'a' and forecaster == 'random walk' and horizon == 2").iloc[0]
    assert (row["forecasts"], row["rmse"]) == (len(errors), pytest.approx(np.sqrt(np.mean(errors**2))))
    with pytest.raises(InputError, match="is left to score"):
        estimate(frame, kind="var", evaluation={"leave_out": ["1990Q1", "2020Q1"]}).table("evaluation")


def test_a_series_that_nears_zero_is_not_tuned_on_percentage_errors():
    frame = simulated(periods=60) + 30
    frame["c"] = np.exp(3 * (frame["c"] - 33))
    result, grid = estimate(frame, prior="litterman", draws=10), {"tightness": [0.1], "cross_tightness": [1]}
    assert "rmse" in result.table("search", **grid)
    assert "percentage_rmse" in result.table("search", targets=["a", "b"], **grid)


@pytest.mark.parametrize(
    ("frequency", "start"), [("Y", "1900"), ("M", "1990-01"), ("W", "2001-01-07"), (None, 1)]
)
def test_any_calendar_can_be_evaluated(frequency, start):
    frame = simulated().dropna().reset_index(drop=True)
    expected = estimate(simulated(), kind="var", draws=0).table("evaluation")
    if frequency:
        frame.index = pd.period_range(start, periods=120, freq=frequency)
    table = estimate(frame, kind="var", draws=0, evaluation={"horizon": 4}).table("evaluation")
    pd.testing.assert_frame_equal(table, expected)


def final_density(fit, horizon, draws):
    history, model = fit.model.history, fit.settings
    origin = origin_at(history.last, horizon, model, model.evaluation, history.first, fit.dataset)
    return predict(origin, fit.reduced, draws, np.random.default_rng(0), Workers())


@pytest.mark.parametrize("name", VARS)
def test_intervals_with_known_coefficients_match_the_references(shared, name):
    result, expected = reference_var(name)
    half_widths = np.subtract(expected["forecast"]["upper95"], expected["forecast"]["point"])
    assert_close(stats.norm.ppf(0.975) * final_density(result.fit, 8, 0).deviations, half_widths)


def test_densities_use_the_shock_scale_of_each_future_date():
    result = estimate(
        wandering(3, 120, "2020Q3", scale=[1] * 117 + [8, 15, 12]), draws=20_000, forecast={"periods": 4}
    )
    fit, density, fan = result.fit, final_density(result.fit, 4, 5000), result.table("forecast")
    assert fit.model.scales(fit.model.history.last + 1, 4)[0].mean() > 2
    for column, share in (("q05", 0.05), ("q84", 0.84)):
        below = density_scores(density, fan[column].to_numpy().reshape(3, 4).T)[2]
        assert below == pytest.approx(share, abs=0.012)


def test_any_model_can_be_set_against_a_tuned_bvar():
    frame, grid = simulated(periods=50) + 30, {"tightness": [0.1, 1], "cross_tightness": [0.5]}
    results = {name: estimate(frame, draws=10, **MODELS[name]) for name in ("litterman", "minnesota", "vecm")}
    tables = {name: result.table("var_against_bvar", **grid) for name, result in results.items()}
    pd.testing.assert_frame_equal(tables["vecm"], tables["litterman"].drop(columns=["bvar", "bvar_over_var"]))
    own = results["minnesota"].table("evaluation_summary").query("forecaster == 'this model'")
    assert_close(tables["minnesota"]["bvar"], own["percentage_rmse"])


@given(
    st.integers(1, 5), st.integers(1, 6), st.sampled_from([20, 200]), st.booleans(), st.sampled_from([0, 1e4])
)
def test_the_grid_of_means_matches_one_pair_at_a_time(n, lags, periods, constant, offset):
    frame = (wandering(n, periods) + offset) * 10.0 ** np.arange(n)
    fit = estimate(frame, prior="litterman", lags=lags, constant=constant, draws=1).fit
    history, pairs = fit.model.history, [(1e-6, 1e-6), (0.05, 1.0), (1.0, 0.1), (1.0, 1.0), (1e6, 1e6)]
    regression, sizes = fit.reduced.regression, np.abs(history.x).mean(axis=0)
    for pair, mean in zip(pairs, grid_means(regression, pairs, lambda: None), strict=True):
        for ours, plain in zip(mean, regression.mean(*pair), strict=True):
            assert_close(ours * sizes, plain * sizes)
