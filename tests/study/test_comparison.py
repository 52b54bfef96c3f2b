"""Posterior probabilities across a study's models."""

import numpy as np
import pytest
from scipy import stats

from tests.studies import estimate, simulated
from tests.var.plain import wandering
from wold.core.data.study_data import load_dataset
from wold.core.numerics.parallel import Workers
from wold.core.study.comparison import can_compare, compare_models
from wold.core.study.files import study_from

FIXED = {"tightness": 0.3, "sum_of_coefficients": "off", "single_unit_root": "off"}


def compared(frame, **models):
    study = study_from(
        {"models": {name: {"variables": list("abc")} | model for name, model in models.items()}}
    )
    assert can_compare(study)
    return compare_models(study, load_dataset(study, None, frame), Workers()).frame().set_index("model")


def test_lag_orders_are_aligned_to_the_same_observations_and_scales():
    frame = simulated()
    table = compared(
        frame, short={"lags": 1, "prior": FIXED}, long={"lags": 4, "prior": FIXED, "sample": ["", "2005Q4"]}
    )
    assert set(table["first"]) == {"1981Q1"} and set(table["last"]) == {"2005Q4"}
    scales = (
        estimate(frame, lags=4, sample=["", "2005Q4"], draws=1).table("prior").set_index("variable")["scale"]
    )
    prior = FIXED | {"scales": scales.to_dict()}
    short, long = (
        estimate(frame, lags=lags, sample=[start, "2005Q4"], prior=prior, draws=1).summary[
            "log_marginal_likelihood"
        ]
        for lags, start in ((1, "1980Q4"), (4, "1980Q1"))
    )
    np.testing.assert_allclose(table["log_marginal_likelihood"], [short, long])
    assert table["probability"]["short"] == pytest.approx(1 / (1 + np.exp(long - short)))
    assert table["probability"].sum() == pytest.approx(1)


def test_the_order_of_the_variables_does_not_matter():
    table = compared(wandering(), one={}, other={"variables": list("cab")})
    np.testing.assert_allclose(table["probability"], 0.5, atol=1e-4)


def test_the_2020_treatment_wins_when_shocks_were_larger_then():
    frame = wandering(3, 100, "2022Q4", scale=np.r_[np.ones(88), 5, 20, 10, 4, 2, np.ones(7)])
    assert compared(frame, on={}, off={"prior": {"pandemic": "off"}})["probability"]["on"] > 0.999


def test_models_without_a_probability_say_why():
    signs = {"shocks": ["s"], "restrictions": ["response(a, s, 0) > 0"]}
    table = compared(
        simulated(),
        early={"sample": ["", "1994Q4"]},
        rival={"sample": ["", "1994Q4"], "lags": 1},
        late={"sample": ["1995Q1", ""]},
        fewer={"variables": ["a", "b"]},
        flat={"prior": "flat"},
        ols={"kind": "var"},
        ab={"scheme": {"kind": "ab"}},
        litterman={"prior": "litterman"},
        narrative=signs | {"restrictions": ["response(a, s, 0) > 0", "shock(s, 1990Q1) > 0"]},
        zero=signs | {"restrictions": ["response(a, s, 0) > 0", "response(b, s, 0) = 0"]},
    )
    assert list(table["probability"].dropna().index) == ["early", "rival"]
    reasons = {"late": "No other", "fewer": "No other", "flat": "improper", "litterman": "improper"}
    for name, words in (
        reasons | {"ols": "Bayesian", "ab": "A and B", "narrative": "Narrative", "zero": "Zero"}
    ).items():
        assert words in table["note"][name]


def test_restrictions_count_by_their_posterior_over_their_prior_probability():
    """Here they say just that the own lag is positive, which has a t distribution before the data and after."""
    frame = simulated(1, 14, seed=3)
    model = {"variables": ["a"], "lags": 1, "prior": FIXED | {"mean": -0.1}}
    signs = {"shocks": ["s"], "restrictions": ["response(a, s, 0..1) > 0"]}
    table = compared(frame, free=model, restricted=model | signs)
    posterior = estimate(frame, **model, draws=1).fit.reduced
    spread = posterior.row_root[0, 0, 0] * posterior.scale_root[0, 0, 0] / np.sqrt(posterior.degrees)
    after = stats.t.cdf(posterior.mean[0, 0, 0] / spread, posterior.degrees)
    before = stats.t.cdf(-0.1 / (0.3 / np.sqrt(3)), 3)
    assert table["log_restriction_factor"]["restricted"] == pytest.approx(np.log(after / before), abs=0.06)
    assert table["probability"]["restricted"] == pytest.approx(after / (after + before), abs=0.015)
