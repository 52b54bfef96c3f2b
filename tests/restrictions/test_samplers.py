"""Both samplers against brute force, against each other, and against the October 1979 reference."""

import tomllib

import numpy as np
import pytest

from tests.restrictions.plain import (
    FLAT,
    A,
    B,
    C,
    D,
    assert_same_posterior,
    brute_force,
    distance,
    reduced_fit,
    sampled,
    zero_text,
)
from tests.shared import reference
from tests.studies import assert_bands_match, estimate, reference_study, simulated
from tests.study.test_workshop import UHLIG
from tests.var.plain import wandering
from wold.core import run
from wold.core.study.examples import example_path

SAMPLERS = ("rejection", "tight")


def assert_both_match(fit, shocks, texts, expected, draws=4000):
    for sampler in SAMPLERS:
        assert_same_posterior(expected, sampled(fit, shocks, texts, draws, sampler), len(shocks))


@pytest.mark.parametrize(
    ("zeros", "order"),
    [
        ([("response", A, 2, 0), ("response", B, 2, 0), ("response", A, 0, 0)], [0, 2, 1, 3]),
        ([("response", B, 1, 0), ("response", C, 2, 0), ("response", D, 0, 0)], [2, 1, 0, 3]),
        ([("cumulative", A, 1, 2), ("coefficient", B, 2, 0), ("response", A, 2, "longrun")], [1, 2, 0, 3]),
    ],
)
def test_zeros_on_several_shocks_in_any_order(zeros, order):
    fit = reduced_fit(simulated(4, periods=60, seed=2), lags=1, prior=FLAT)
    signs = ["response(c, s, 0..1) > 0", "response(d, t, 0) < 0", "coefficient(u, d) > 0"]

    def passes(d):
        signed = [d.response(C, 0), d.response(C, 0, 1), -d.response(D, 1), d.matrix("coefficient")[:, D, 2]]
        return np.min(signed, axis=0) > 0

    expected = brute_force(fit, 40_000, passes, zeros, order)
    assert_both_match(fit, "stu", [*signs, *(zero_text(zero, "stu") for zero in zeros)], expected)


def test_the_comparison_would_notice_missing_weights():
    fit = reduced_fit(simulated(4, periods=60, seed=2), lags=1, prior=FLAT)
    zeros = [("response", B, 1, 0), ("response", C, 2, 0), ("response", D, 0, 0)]
    expected = brute_force(fit, 20_000, lambda d: d.response(A, 0) > 0, zeros)
    unweighted = expected.take(slice(None))
    unweighted.weights, unweighted.effective = np.ones(len(expected.weights)), len(expected.weights)
    assert distance(expected, unweighted, 3) > 4


@pytest.mark.parametrize(
    "model",
    [
        {"prior": FLAT},
        {"prior": {"hyperparameters": "sample"}},
        {"prior": {"kind": "litterman"}},
        {"kind": "var"},
    ],
    ids=["flat", "mixture", "litterman", "bootstrap"],
)
def test_inequalities_on_every_reduced_form(model):
    fit = reduced_fit(simulated(3, periods=50, seed=4), **model)
    texts = [
        "response(a, s, 0) > -0.2",
        "response(b, s, 1) / response(b, s, 0) < 0.6",
        "cumulative(b, s, 2..3) > 0",
        "variance(a, s, 3) > variance(a, t, 3)",
        "abs(response(c, t, longrun)) > response(c, s, 0)^2",
        "coefficient(t, c) > 0",
    ]

    def passes(d):
        shares = d.matrix("variance", 3)[:, A]
        tests = [
            d.response(A, 0) > -0.2,
            d.response(B, 0, 1) / d.response(B, 0) < 0.6,
            *(d.matrix("cumulative", h)[:, B, 0] > 0 for h in (2, 3)),
            shares[:, 0] > shares[:, 1],
            np.abs(d.response(C, 1, "longrun")) > d.response(C, 0) ** 2,
            d.matrix("coefficient")[:, C, 1] > 0,
        ]
        return np.all(tests, axis=0)

    assert_both_match(fit, "st", texts, brute_force(fit, 40_000, passes), 3000)


@pytest.mark.parametrize("zeros", [(), [("response", D, 1, 0)]], ids=["three rivals", "two and a zero"])
def test_shocks_that_exclude_one_another_share_their_columns(zeros):
    fit = reduced_fit(simulated(4, periods=60, seed=2), lags=1, prior=FLAT)
    signs = {0: (1, 1, 1), 1: (1, -1, 0), 2: (-1, -1, 1)}
    texts = [
        f"response({'abc'[i]}, {'stu'[j]}, 0) {'<>'[sign > 0]} 0"
        for j, row in signs.items()
        for i, sign in enumerate(row)
        if sign
    ]
    texts += ["response(a, u, 1) < 0", "coefficient(s, d) > 0", "shock(t, 1990Q1) > 0"]
    event = fit.model.history.dates.names.index("1990Q1")

    def passes(d):
        signed = [sign * d.response(i, j) for j, row in signs.items() for i, sign in enumerate(row) if sign]
        later = [-d.response(A, 2, 1), d.matrix("coefficient")[:, D, 0], d.shocks()[:, event, 1]]
        return np.min([*signed, *later], axis=0) > 0

    def passes_once_negated(d):
        d.impact[:, :, :3] *= np.sign(d.impact[:, :1, :3]) * [1, 1, -1]
        return passes(d)

    expected = brute_force(fit, 250_000, passes_once_negated, zeros)
    expected.summary["acceptance"] /= 8
    ours = sampled(fit, "stu", [*texts, *(zero_text(zero, "stu") for zero in zeros)])
    assert_same_posterior(expected, ours, 3)


def test_shared_columns_under_a_shock_without_a_sign_a_bound_and_an_episode():
    """The unsigned shock is drawn between the two that share columns, and all three enter the later tests."""
    fit = reduced_fit(simulated(4, periods=60, seed=2), lags=1, prior=FLAT)
    texts = [
        *("response(a, s, 0) > 0", "response(b, s, 0) > 0", "response(a, u, 0) > 0", "response(b, u, 0) < 0"),
        "variance(c, t, 0) > variance(c, u, 0)",
        "cumulative(d, s, 2) > response(d, u, 0)",
        "negligible(a, s, 1990Q1)",
    ]
    event = fit.model.history.dates.names.index("1990Q1")

    def passes(d):
        d.impact[:, :, :3] *= np.sign(d.impact[:, :1, :3])
        shares, sums = d.matrix("variance")[:, C], d.matrix("cumulative", 2)[:, D]
        margins = [
            d.response(B, 0),
            -d.response(B, 2),
            shares[:, 1] - shares[:, 2],
            sums[:, 0] - d.response(D, 2),
        ]
        return np.min(margins, axis=0) > 0

    def narrative(d, shocks):
        sizes = np.abs(d.contributions(A, [event], shocks))
        return sizes[..., 0] < sizes[..., 1:].sum(axis=-1)

    expected = brute_force(fit, 30_000, passes, narrative=narrative)
    expected.summary["acceptance"] /= 4
    assert_same_posterior(expected, sampled(fit, "stu", texts, 1500), 3)


def test_a_size_bound_alone_is_not_flipped():
    fit = reduced_fit(simulated(3), prior=FLAT)
    expected = brute_force(fit, 8000, lambda d: d.response(A, 0) < 0.4)
    assert_both_match(fit, "s", ["response(a, s, 0) < 0.4"], expected)


@pytest.mark.parametrize("hyperparameters", ["mode", "sample"])
def test_narrative_windows_with_the_shock_scale_of_2020(hyperparameters):
    scale = np.ones(60)
    scale[-7:-3] = 9, 5, 2, 1.5
    fit = reduced_fit(wandering(3, 60, "2021Q4", scale=scale), prior={"hyperparameters": hyperparameters})
    history = fit.model.history
    assert fit.reduced.shock_scale is not None
    early, calm, burst = (history.dates.names.index(date) for date in ("2010Q1", "2019Q4", "2020Q3"))
    texts = [
        "response(a, s, 0) > 0",
        "response(b, t, 0) > 0",
        "largest(a, s, 2019Q4..2020Q3)",
        "negligible(b, s, 2020Q3)",
        "shock(t, 2020Q3) > 0",
        "contribution(c, t, 2010Q1) < 0.1",
    ]

    def narrative(d, shocks):
        window = np.abs(d.contributions(A, range(calm, burst + 1), shocks))
        last = np.abs(d.contributions(B, [burst], shocks))
        return (
            (window[..., 0] > window[..., 1:].max(axis=-1))
            & (last[..., 0] < last[..., 1:].sum(axis=-1))
            & (shocks[burst][..., 1] > 0)
            & (d.contributions(C, [early], shocks)[..., 1] < 0.1)
        )

    expected = brute_force(
        fit, 50_000, lambda d: (d.response(A, 0) > 0) & (d.response(B, 1) > 0), narrative=narrative
    )
    assert_both_match(fit, "st", texts, expected, 3000)


@pytest.mark.parametrize("word", ["largest", "smallest", "overwhelming", "negligible"])
def test_every_draw_meets_its_contribution_restriction(word):
    fit = reduced_fit(simulated(4), prior=FLAT)
    draws = sampled(fit, "s", ["response(a, s, 0) > 0", f"{word}(b, s, 1981Q1..1981Q2)"], 300)
    sizes = np.abs(draws.contributions(B, [2, 3], draws.shocks().swapaxes(0, 1)))
    own, others = sizes[:, 0], sizes[:, 1:]
    lead = {
        "largest": own - others.max(axis=1),
        "smallest": others.min(axis=1) - own,
        "overwhelming": own - others.sum(axis=1),
        "negligible": others.sum(axis=1) - own,
    }[word]
    assert 0 < lead.min() < 0.05 * lead.max()


def test_two_separate_parts_keep_their_proportions():
    """The response of b lies far to either side of zero, and one side is much the likelier."""
    fit = reduced_fit(simulated(4, periods=400, seed=1), prior=FLAT)
    texts = [
        "response(a, s, 0) > 0.45",
        "variance(b, s, 0) > 0.5",
        "response(c, s, 0..1) > 0",
        "response(c, t, 0) > 0",
        "response(d, t, 0) < 0",
    ]
    plain, runs = (
        sampled(fit, "st", texts, 5000),
        [sampled(fit, "st", texts, 3000, "tight", seed) for seed in range(12)],
    )
    assert_same_posterior(plain, runs[0], 2)
    assert np.abs(plain.response(B, 0)).min() > 0.5
    share, *ours = (np.average(d.response(B, 0) > 0, weights=d.weights) for d in (plain, *runs))
    assert 0.05 < share < 0.1
    assert np.mean(ours) == pytest.approx(share, abs=0.012)
    # The effective size owns up to the chance in how a population divides.
    errors = np.sqrt(share * (1 - share) / np.array([run.effective for run in runs]))
    assert np.std((ours - share) / errors) < 1.6


def test_the_tight_effective_size_is_honest():
    """Across seeds, a median varies no more than that many independent draws would let it."""
    fit = reduced_fit(simulated(4, periods=300, seed=3), lags=1, prior=FLAT)
    texts = [
        "response(a, s, 0) > 0",
        "abs(response(b, s, 0)) > 3*response(a, s, 0)",
        "variance(c, s, 0) < 0.002",
    ]
    runs = [sampled(fit, "s", texts, 1000, "tight", seed) for seed in range(24)]
    values = [run.impact[:, :, 0] for run in runs]
    middle = np.median(np.vstack(values), axis=0)
    scores = [
        ((v < middle).mean(axis=0) - 0.5) * 2 * np.sqrt(r.effective)
        for v, r in zip(values, runs, strict=True)
    ]
    assert 0.6 < np.std(scores, axis=0).max() < 1.4
    rates, errors = ([run.summary[key] for run in runs] for key in ("acceptance", "acceptance_error"))
    assert 0.6 < np.std(rates) / np.mean(errors) < 1.4


def test_elasticity_bounds_turn_to_the_tight_sampler_and_match_rejection():
    texts = [
        *(f"response({v}, s, 0) > 0" for v in "abc"),
        "response(a, t, 0) > 0",
        "response(b, t, 0) < 0",
        "response(c, t, 0) > 0",
        "response(a, s, 0) / response(c, s, 0) < 0.1",
        "response(a, t, 0) / response(c, t, 0) < 0.1",
    ]
    frame = simulated(4, periods=300, seed=3)
    fit = reduced_fit(frame, prior=FLAT)
    assert_same_posterior(*(sampled(fit, "st", texts, 1500, sampler) for sampler in SAMPLERS), 2)
    summary = estimate(
        frame, shocks=["s", "t"], restrictions=[t.replace("0.1", "0.01") for t in texts]
    ).summary
    assert summary["sampler"] == "tight"
    assert summary["r_hat"] < 1.05
    assert summary["effective_draws"] >= 500


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("model", [{}, {"kind": "var"}])
@pytest.mark.parametrize("zero", ["response(c, t, 0) = 0", "response(c, t, 2) = 0"])
def test_threads_do_not_change_the_numbers(sampler, model, zero):
    fit = reduced_fit(simulated(3), **model)
    texts = ["response(a, s, 0..2) > 0", zero, "response(b, t, 0) > 0", "largest(a, s, 1990Q1)"]
    one, three = (sampled(fit, "st", texts, 1000, sampler, threads=threads) for threads in (1, 3))
    for name in ("coefficients", "impact", "weights"):
        np.testing.assert_array_equal(getattr(one, name), getattr(three, name))
    assert one.summary == three.summary


def test_october_1979(shared):
    name, narrative = (
        "svar_adrr2018_oct1979",
        ["shock(shock1, 1979M10) > 0", "overwhelming(fedfunds, shock1, 1979M10)"],
    )
    expected = reference(name)
    result = run(reference_study(name, shocks=["shock1"], restrictions=UHLIG + narrative, draws=10_000), 1)[
        "m"
    ]
    effective, plain = result.summary["effective_draws"], expected["reference_run"]
    assert effective == pytest.approx(plain["ess"][0], rel=0.02)
    assert result.summary["acceptance"] == pytest.approx(
        plain["acceptance_rate_after_column_sign_normalisation"] / 2, rel=0.04
    )
    assert_bands_match(name, result.table("responses"), expected["reference"]["irf"]["shock1"], effective)
    assert_bands_match(name, result.table("forecast"), expected["reference"]["forecast"], effective)
    shares = result.table("variance").groupby("variable")["estimate"]
    for variable, path in expected["reference"]["fevd_median"]["shock1"].items():
        allowed = 3 * expected["monte_carlo_tolerance"]["reference_seed1_vs_seed2"]["fevd_max"]
        assert np.abs(100 * shares.get_group(variable).to_numpy() - path).max() < allowed

    tight = sampled(result.fit, ["shock1"], UHLIG + narrative, 4000, "tight")
    assert_same_posterior(sampled(result.fit, ["shock1"], UHLIG + narrative, 2000), tight, 1)


def test_two_seeds_give_the_same_bands_at_odds_of_a_billion_to_one():
    study = tomllib.loads(example_path("many-shocks").read_text(encoding="utf-8"))
    study["data"]["file"] = str(example_path("many-shocks").parent / study["data"]["file"])
    results = [run(study | {"seed": seed}, 1)["baseline"] for seed in (1, 2)]
    one, two = (result.table("responses") for result in results)
    gaps = (
        (one.filter(regex="q16|q50|q84") - two.filter(regex="q16|q50|q84"))
        .abs()
        .div(one["q84"] - one["q16"], axis=0)
    )
    assert gaps.to_numpy().mean() < 0.03
    assert gaps.to_numpy().max() < 0.15
    first, second = (result.summary for result in results)
    assert first["acceptance"] < 1e-9
    assert abs(first["acceptance"] - second["acceptance"]) < 4 * first["acceptance_error"]
