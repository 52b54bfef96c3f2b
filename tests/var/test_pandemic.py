"""The treatment of 2020."""

import numpy as np
import pandas as pd
import pytest

from tests.shared import ROOT
from tests.studies import estimate
from tests.var.plain import wandering
from wold.core.var import replications

TRUE = np.r_[8, 40, 1 + 14 * 0.7 ** np.arange(32)]  # March 2020 to December 2022
KINDS = ["minnesota", "flat", "litterman", "var", "vecm"]


def kind(name, pandemic="estimate"):
    if name in ("var", "vecm"):
        return {"kind": name, "pandemic": pandemic} | ({"rank": 1} if name == "vecm" else {})
    return {"prior": {"kind": name, "pandemic": pandemic}}


@pytest.fixture(scope="module")
def monthly():
    return wandering(8, 300, "2022-12", scale=np.r_[np.ones(300 - len(TRUE)), TRUE])


def test_known_scales_are_recovered(monthly):
    table = estimate(monthly, prior={"hyperparameters": "sample"}).table("hyperparameters").set_index("name")
    truth = {"scale(2020M03)": 8, "scale(2020M04)": 40, "scale(2020M05)": 15, "pandemic_decay": 0.7}
    for name, value in truth.items():
        assert abs(table["mean"][name] - value) < 3 * table["std_error"][name] < 1.5 * value


def test_shocks_are_residuals_over_the_scale_which_is_shown(monthly):
    result = estimate(monthly, draws=200)
    assert any("2020M03" in note for note in result.summary["notes"])
    scale = result.table("shock_scale").set_index("date")["estimate"]
    assert (scale[:"2020M02"] == 1).all() and scale.index[-1] == "2023M12"
    assert scale["2020M04"] == pytest.approx(result.summary["hyperparameters"]["scale(2020M04)"])
    assert result.table("shocks")["estimate"].abs().max() < 4.5
    assert (
        estimate(monthly, prior={"pandemic": "off"}, draws=200).table("shocks")["estimate"].abs().max() > 10
    )


@pytest.mark.parametrize(("last", "seen"), [("2020M03", 1), ("2020M04", 2), ("2020M05", 3), ("2020M08", 3)])
def test_a_sample_that_ends_inside_it_forecasts_with_a_fading_scale(monthly, last, seen):
    result = estimate(monthly, sample=["", last], draws=8000)
    found = result.summary["hyperparameters"]
    assert sum(name.startswith("scale(") for name in found) == seen
    scale = result.table("shock_scale").set_index("date")["estimate"][last:].to_numpy()
    np.testing.assert_allclose(scale - 1, (scale[0] - 1) * found["pandemic_decay"] ** np.arange(13))
    first = result.table("forecast").iloc[0]
    ordinary = np.linalg.norm(result.fit.model.impact[:, 0], axis=1).mean()
    assert (first["q84"] - first["q16"]) / 2 == pytest.approx(scale[1] * ordinary, rel=0.08)


@pytest.mark.parametrize("sample", [["", "2020M02"], ["2020M06", ""]])
def test_it_is_off_when_the_sample_does_not_cover_it(monthly, sample):
    result = estimate(monthly, sample=sample, draws=1)
    assert result.fit.model.shock_scale is None and "shock_scale" not in result.names


def test_a_sample_that_starts_inside_it(monthly):
    names = estimate(monthly, sample=["2020M02", ""], draws=1).table("hyperparameters")["name"]
    assert [name for name in names if name.startswith("scale")] == ["scale(2020M04)", "scale(2020M05)"]


@pytest.mark.parametrize(
    ("frequency", "columns", "lags"),
    [("monthly", ["INDPRO", "CPIAUCSL"], 12), ("quarterly", ["GDPC1", "HOANBS"], 4)],
)
@pytest.mark.parametrize("name", KINDS)
def test_us_responses_stay_near_those_from_before_2020(frequency, columns, lags, name):
    frame = 100 * np.log(
        pd.read_csv(ROOT / "resources" / "data" / f"us_{frequency}_fred.csv", index_col=0)[columns]
    )
    before, treated, untreated = (
        estimate(frame, lags=lags, draws=300, **model).table("responses")["estimate"]
        for model in (kind(name) | {"sample": ["", "2019-12-31"]}, kind(name), kind(name, "off"))
    )
    assert np.abs(treated - before).max() < 0.33 * np.abs(untreated - before).max()


@pytest.mark.parametrize("name", KINDS[1:])
def test_every_kind_finds_the_scale_and_leaves_calm_data_alone(monthly, name):
    result = estimate(monthly, draws=100, **kind(name))
    assert "2020M03" in " ".join(result.summary["notes"])
    scale = result.table("shock_scale").set_index("date")["estimate"]["2020M03":"2020M06"]
    assert np.abs(np.log(scale / TRUE[:4])).max() < 0.6
    assert result.table("shocks")["estimate"].abs().max() < 4.5
    calm = estimate(wandering(8, 300, "2022-12"), draws=1, **kind(name))
    assert calm.fit.model.shock_scale is None and "shock_scale" not in calm.names


@pytest.mark.parametrize("model", [{"kind": "var"}, {"kind": "vecm", "rank": 2}], ids=str)
def test_least_squares_is_unweighted_unless_asked_and_warns_until_2020_is_dealt_with(monthly, model):
    frame = monthly[["a", "b"]]
    result = estimate(frame, draws=0, **model)
    history = result.fit.model.history
    np.testing.assert_allclose(
        result.fit.reduced.coefficients, np.linalg.lstsq(history.x, history.y)[0].T, 1e-7
    )
    assert 'pandemic = "estimate"' in result.summary["warnings"][0]
    dummies = {f"x{i}": np.eye(len(frame))[i - len(TRUE)] for i in range(3)}
    for remedy in ({"pandemic": "estimate"}, {"sample": ["", "2019M12"]}, {"exogenous": list(dummies)}):
        assert "warnings" not in estimate(frame.assign(**dummies), draws=0, **model, **remedy).summary


@pytest.mark.parametrize("treatment", ["estimate", "off"])
def test_weighted_tables_say_so_and_how_to_switch_it_off(monthly, treatment):
    result = estimate(monthly[["a", "b"]], draws=0, **kind("var", treatment))
    tables = (
        "regressions",
        "goodness_of_fit",
        "unit_roots",
        "lag_order",
        "johansen",
        "causality",
        "exogeneity",
    )
    for note in (" ".join(result.summary["notes"]), *(result.shape(name, {}).note for name in tables)):
        assert ("set 2020 shock scale to off" in note) == (treatment == "estimate")


def test_it_does_not_pass_for_a_seasonal_pattern():
    payrolls = pd.read_csv(ROOT / "resources" / "data" / "us_monthly_fred.csv", index_col=0)[["PAYEMS"]]
    frame = 100 * np.log(payrolls["1995M01":])
    whole, before = (estimate(frame, seasonal=True, draws=1, sample=["", last]) for last in ("", "2020M02"))
    pd.testing.assert_frame_equal(whole.table("prior"), before.table("prior"))
    plain = estimate(frame, draws=1).table("unit_roots", lags=2)
    assert whole.table("unit_roots", lags=2)["adf"][1] == pytest.approx(plain["adf"][1], rel=0.1)


def test_regressions_and_tests_are_weighted_least_squares(monthly):
    import statsmodels.api as sm

    result = estimate(monthly[["a", "b"]], draws=0, **kind("var"))
    history = result.fit.model.history
    weights = result.fit.model.scales(history.first, history.periods)[:, 0] ** -2
    peer = sm.WLS(history.y[:, 0], history.x, weights).fit()
    table = result.table("regressions", variable="a")
    np.testing.assert_allclose(table[["estimate", "std_error"]].T, [peer.params, peer.bse], 1e-8)
    assert result.table("goodness_of_fit")["r_squared"][0] == pytest.approx(peer.rsquared)
    granger = (
        result.table("causality", method="wald")
        .query("test == 'Granger' and cause == 'b'")["statistic"]
        .item()
    )
    assert granger == pytest.approx(peer.f_test(np.eye(5)[[1, 3]]).fvalue)
    root = sm.WLS(
        np.diff(history.values[1:, 0]),
        np.c_[history.x[:, [0, 4]], history.x[:, 0] - history.x[:, 2]],
        weights,
    )
    adf = result.table("unit_roots", lags=1, terms="constant")["adf"][0]
    assert adf == pytest.approx(root.fit().tvalues[0])
    alone = estimate(monthly[["a"]], draws=0, **kind("var"))
    history = alone.fit.model.history
    peer = sm.WLS(
        history.y, history.x, alone.fit.model.scales(history.first, history.periods)[:, 0] ** -2
    ).fit()
    assert alone.summary["log_likelihood"] == pytest.approx(peer.llf)


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "var", "seasonal": True},
        {"kind": "vecm", "rank": 0},
        {"kind": "vecm", "rank": 1, "restricted": True},
        {"kind": "vecm", "rank": 2, "restricted": True, "trend": True},
        {"kind": "vecm", "rank": 1, "constant": False},
    ],
    ids=str,
)
def test_weighted_replications_match_qr_and_give_the_estimate_back(monkeypatch, model):
    scale = np.r_[np.ones(200), TRUE, np.ones(60)]
    form = estimate(
        wandering(3, 294, "2027-12", scale=scale), draws=0, pandemic="estimate", **model
    ).fit.reduced
    errors = np.stack([form.residuals, form.pool[::-1], np.roll(form.pool, 7, axis=0)])
    draws, residuals = form.refit(errors)
    np.testing.assert_allclose(draws.coefficients[0], form.coefficients, atol=1e-7)
    np.testing.assert_allclose(residuals[0], form.residuals, atol=1e-7)
    picks = np.random.default_rng(0).integers(len(form.pool), size=(3, len(form.pool)))
    eigenvalues = form.replicator.eigenvalues(form.pool, picks) if "rank" in model else None
    monkeypatch.setattr(replications, "_MOST_COLUMNS", 0)
    if "rank" in model:
        np.testing.assert_allclose(eigenvalues, form.replicator.eigenvalues(form.pool, picks), atol=1e-8)
    by_qr = form.refit(errors)[0]
    assert not np.array_equal(draws.coefficients, by_qr.coefficients)
    np.testing.assert_allclose(draws.coefficients, by_qr.coefficients, atol=1e-7)
    np.testing.assert_allclose(draws.root, by_qr.root, atol=1e-8)


def test_a_sample_that_runs_centuries_past_it_scales_only_fifteen_years():
    frame = wandering(3, 6000, "2199-12").diff().dropna()
    prior = estimate(frame, lags=1, draws=1).fit.estimator.hierarchy.prior
    assert prior.scaled.stop - prior.scaled.start == 180


@pytest.mark.parametrize(
    ("origins", "more", "scored"),
    [
        (["2019M12", "2021M02"], {}, 4),  # for January and February 2020, and February and March 2021
        (["2019M12", "2021M02"], {"score_2020": True}, 15),
        (["2019M12", "2021M02"], {"leave_out": ["2020M04", ""]}, 13),
        (["2020M02", "2020M04"], {}, 3),
    ],
)
def test_an_evaluation_leaves_it_out_unless_asked(monthly, origins, more, scored):
    result = estimate(
        monthly[["a", "b"]], kind="var", draws=0, evaluation={"origins": origins, "horizon": 1, **more}
    )
    assert (result.table("evaluation")["forecasts"] == scored).all()
    assert ("left out" in result.shape("evaluation", {}).note) == (scored in (4, 13))


@pytest.mark.parametrize(("first", "scored"), [("2019M09", [4, 4, 3, 2, 1]), ("2019M12", [1, 1, 0, 0, 0])])
def test_it_is_left_out_of_the_outcomes_after_a_sample_that_stops_short_of_it(monthly, first, scored):
    evaluation = {"origins": [first, "2019M12"], "horizon": 5}
    table = estimate(
        monthly[["a"]], kind="var", draws=0, sample=["", "2019M12"], evaluation=evaluation
    ).table("evaluation")
    assert table.query("forecaster == 'this model'")["forecasts"].tolist() == scored
