"""The treatment of 2020."""

import numpy as np
import pandas as pd
import pytest

from tests.shared import ROOT
from tests.studies import estimate
from tests.var.plain import wandering

TRUE = np.r_[8, 40, 1 + 14 * 0.7 ** np.arange(32)]  # March 2020 to December 2022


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


def test_other_priors_say_that_they_do_not_treat_it(monthly):
    assert "2020" in estimate(monthly, prior="flat", draws=1).summary["notes"][0]


@pytest.mark.parametrize(
    ("frequency", "columns", "lags"),
    [("monthly", ["INDPRO", "CPIAUCSL"], 12), ("quarterly", ["GDPC1", "HOANBS"], 4)],
)
def test_us_responses_stay_near_those_from_before_2020(frequency, columns, lags):
    frame = 100 * np.log(
        pd.read_csv(ROOT / "resources" / "data" / f"us_{frequency}_fred.csv", index_col=0)[columns]
    )
    before, treated, untreated = (
        estimate(frame, lags=lags, **model).table("responses")["estimate"]
        for model in ({"sample": ["", "2019-12-31"]}, {}, {"prior": {"pandemic": "off"}})
    )
    assert np.abs(treated - before).max() < 0.33 * np.abs(untreated - before).max()


def test_a_sample_that_runs_centuries_past_it_scales_only_fifteen_years():
    frame = wandering(3, 6000, "2199-12").diff().dropna()
    prior = estimate(frame, lags=1, draws=1).fit.estimator.hierarchy.prior
    assert prior.scaled.stop - prior.scaled.start == 180
