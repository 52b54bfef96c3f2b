"""Where other tools have failed their users in identification."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from tests.restrictions.plain import FLAT, A, B, C, brute_force, distance, reduced_fit, sampled, scheme_of
from tests.studies import estimate, simulated
from wold.core.errors import InputError
from wold.core.identification import episodes, tight, weights
from wold.core.identification.diagnosis import Conflict
from wold.core.identification.sample import Gatherer, StructuralDraws
from wold.core.numerics.parallel import Stopped, Workers

INNOCENT = ["response(c, t, 0..2) > 0", "response(d, t, 0) < 0", "response(d, s, 0..1) > 0"]
CONFLICTS = {
    "a ranking against signs": [
        "response(a, s, 0) > 0",
        "response(b, s, 0) > response(a, s, 0)",
        "response(b, s, 0) < 0",
    ],
    "shares over one": ["variance(a, s, 4) > 0.6", "variance(a, t, 4) > 0.6"],
    "two largest": ["largest(a, s, 1990Q1)", "largest(a, t, 1990Q1)"],
    "a size that the data reject": ["response(a, s, 0) > 50"],
    "a bound against a zero": ["response(a, s, 0) = 0", "abs(response(a, s, 0)) > 0.1"],
    "a sum against its terms": ["response(a, s, 0..2) > 0", "cumulative(a, s, 2) < 0"],
    "never a number": ["log(-abs(response(a, s, 0))) < 1"],
}


@pytest.mark.parametrize("model", [{}, {"kind": "var", "draws": 200}], ids=["bvar", "var"])
@pytest.mark.parametrize("name", CONFLICTS)
def test_an_empty_set_names_just_the_restrictions_that_conflict(name, model):
    texts = [INNOCENT[0], *CONFLICTS[name], *INNOCENT[1:]]
    with pytest.raises(Conflict) as caught:
        estimate(simulated(4), shocks=["s", "t"], restrictions=texts, **model)
    error = caught.value
    assert [texts[i] for i in error.positions] == CONFLICTS[name]
    assert [text for text in texts if text in error.message] == CONFLICTS[name]
    table = error.table.frame()
    assert list(table) == ["restriction", "sentence", "pass_rate"]
    assert list(table["restriction"]) == texts
    assert table["pass_rate"].iloc[-2] == 0.5


def test_lines_switched_off_keep_the_numbering():
    texts = ["# response(a, s, 0) < 0", "response(a, s, 0) > 50"]
    with pytest.raises(Conflict, match=r"\(item 2\), even on its own"):
        estimate(simulated(3), shocks=["s"], restrictions=texts)


def test_plain_signs_that_the_data_rule_out():
    """Residuals that move together cannot come from shocks that all move them apart."""
    frame = simulated(2, periods=600).dropna()
    frame["b"] += 5 * frame["a"]
    texts = [f"response({v}, {s}, 0) {sign} 0" for s in "st" for v, sign in zip("ab", "><", strict=True)]
    with pytest.raises(Conflict) as caught:
        estimate(frame, shocks=["s", "t"], restrictions=[*texts, "variance(a, s, 4) < 0.9"])
    assert caught.value.positions == (0, 1, 2, 3)


def test_pass_rates_match_brute_force():
    texts = [
        "response(a, s, 0..4) > 0",
        "response(c, s, 0) = 0",
        "variance(b, s, 2) > 0.5",
        "shock(s, 1990Q1) > 0",
    ]
    result = estimate(simulated(3), shocks=["s"], restrictions=texts, draws=50)
    draws = brute_force(result.fit, 5000, lambda d: d.weights > 0, [("response", C, 0, 0)])
    expected = [
        (draws.paths(4)[:, :, A, 0] > 0).all(axis=0).mean(),
        1.0,
        (draws.matrix("variance", 2)[:, B, 0] > 0.5).mean(),
        0.5,
    ]
    np.testing.assert_allclose(result.table("restrictions")["pass_rate"], expected, atol=0.035)


def test_zeros_alone_always_pass():
    result = estimate(simulated(3), shocks=["s"], restrictions=["response(a, s, longrun) = 0"], draws=50)
    assert list(result.table("restrictions")["pass_rate"]) == [1.0]


def test_uneven_weights_bring_more_draws():
    frame = simulated(5) * [1, 1, 1, 1, 300]
    zeros = [f"response({v}, s, 0) = 0" for v in "abc"] + [f"response({v}, t, 0) = 0" for v in "ab"]
    signs = [
        "response(d, s, 0) > 0",
        "response(c, t, 0) > 0",
        "overwhelming(c, t, 1990Q1)",
        "overwhelming(d, t, 1992Q1)",
    ]
    result = estimate(frame, shocks=["s", "t"], restrictions=zeros + signs, draws=1000)
    assert result.summary["draws"] > 1000
    assert result.summary["effective_draws"] >= 250
    assert result.summary["effective_draws"] == pytest.approx(result.fit.model.weights.effective, abs=0.1)


def test_hopeless_weights_end_in_a_message_and_not_in_collapsed_bands():
    history, random = reduced_fit(simulated(2)).model.history, np.random.default_rng(0)
    gatherer, draws = Gatherer(history, 500), StructuralDraws.empty(500, 2, history.x.shape[1])
    with pytest.raises(InputError, match="weights are too uneven"):
        while gatherer.done < 1:
            draws.log_weight[:] = random.normal(0, 20, 500)
            gatherer.add(draws)
    assert gatherer.count < 50 * 500


BARELY_MOVED = ["response(a, s, 0) > 0", "largest(b, s, 1990Q1)"]


@pytest.mark.parametrize("threads", [1, 2])
def test_weights_that_cannot_be_simulated_end_the_run(monkeypatch, threads):
    monkeypatch.setattr(episodes, "_BASE_WORK", 1e7)
    monkeypatch.setattr(episodes, "_WORK_PER_DRAW", 1e5)
    texts = [*BARELY_MOVED, "abs(response(b, s, 0)) < 0.05"]
    with pytest.raises(InputError, match=r"on 1990Q1 would hardly ever hold.*lower bound"):
        estimate(simulated(6), shocks=["s"], restrictions=texts, threads=threads)


@pytest.mark.parametrize("slowest", [0.2, 2.0], ids=["rejection", "tight"])
def test_uneven_weights_get_a_bounded_effort(monkeypatch, slowest):
    def weigh(self, random, draws, workers):
        draws.log_weight[:] = random.normal(0, 6, len(draws))
        return np.zeros(0)

    monkeypatch.setattr(weights.Weigher, "weigh", weigh)
    monkeypatch.setattr(tight, "_WORK_PER_DRAW", 1.0)
    fit = reduced_fit(simulated(3))
    scheme = scheme_of(fit.model.history, ("s",), ("response(a, s, 0) > 0", "response(b, s, 0) > 0"))
    counts = []
    with pytest.raises(InputError, match="weights are too uneven"):
        for sample in replace(scheme, slowest=slowest).sample(fit.reduced, 1000, 1, Workers()):
            counts.append(len(sample.draws))
    assert max(counts) < 8000


def test_shocks_with_zeros_may_come_last_and_have_later_signs():
    texts = ["response(a, free, 0) > 0", "response(b, slow, 0) = 0", "response(b, slow, 1..3) < 0"]
    table = estimate(simulated(3), shocks=["free", "slow"], restrictions=texts).table("responses")
    assert list(table["shock"].unique()) == ["free", "slow"]
    slow = table.query("variable == 'b' and shock == 'slow'")
    assert (slow[["q05", "q95"]].iloc[0] == 0).all()
    assert (slow["q95"].iloc[1:4] < 0).all()


@pytest.mark.parametrize(
    "same",
    [
        ["response(a, {}, 0..2) > 0"],
        ["variance(a, {}, 3) > 0.2", "response(b, {}, 0) > 0"],
        ["response(c, {}, 1) = 0"],
    ],
)
def test_twin_shocks_are_refused_before_running(same):
    history = reduced_fit(simulated(4)).model.history
    with pytest.raises(InputError, match="cannot tell 's' from 't'"):
        scheme_of(history, ("s", "t"), tuple(text.format(shock) for shock in "st" for text in same))


def test_overlapping_shocks_get_a_note():
    history = reduced_fit(simulated(3)).model.history
    common = ("response(a, s, 0) > 0", "response(b, s, 0) > 0", "response(a, t, 0) > 0")
    assert "One shock could satisfy" in scheme_of(history, ("s", "t"), common).notes[-1]
    assert len(scheme_of(history, ("s", "t"), (*common, "response(b, t, 0) < 0")).notes) == 1


@pytest.mark.parametrize("sampler", ["rejection", "tight"])
def test_two_seeds_differ_by_noise_only(sampler):
    fit, texts = reduced_fit(simulated(4)), ["response(a, s, 0..3) > 0", "response(b, s, 0..1) < 0"]
    assert 0 < distance(*(sampled(fit, "s", texts, 3000, sampler, seed) for seed in (1, 2)), 1) < 4


def test_an_event_stays_at_its_date_when_the_sample_moves():
    texts = ["response(a, s, 0) > 0", "shock(s, 1995Q2) > 1"]
    for first in ("1980Q1", "1990Q3"):
        result = estimate(simulated(3), shocks=["s"], restrictions=texts, sample=[first, "2009Q4"], draws=200)
        assert result.table("shocks").set_index("date").loc["1995Q2", "q05"] > 1
    with pytest.raises(InputError, match="1995Q2 is outside the estimation sample, 1995Q3 to"):
        estimate(
            simulated(3), shocks=["s"], restrictions=["largest(a, s, 1995Q2)"], sample=["1995Q1", "2009Q4"]
        )


@pytest.mark.parametrize("bound", [0.9, 0.001], ids=["rejection", "tight"])
def test_every_output_comes_from_the_identified_model(bound):
    texts = ["response(b, s, 0) > 0", "response(c, s, longrun) = 0", f"abs(response(a, s, 0)) < {bound / 9}"]
    result = estimate(simulated(4), shocks=["s"], restrictions=texts, draws=300, prior=FLAT)
    assert result.summary["sampler"] == ("tight" if bound < 0.1 else "rejection")
    assert all(len(result.table(output.name)) for output in result.plan.outputs if output.written)
    # A Cholesky shock in its place would explain all of a on impact.
    assert result.table("variance").query("variable == 'a' and horizon == 0")["q95"].item() < 0.1


def test_stop_ends_the_tight_sampler():
    fit, workers = reduced_fit(simulated(4)), Workers(2, threading.Event())
    texts = ("response(b, s, 0) > 0", "abs(response(a, s, 0)) < 1e-5")
    samples = scheme_of(fit.model.history, ("s",), texts).sample(fit.reduced, 1000, 1, workers)
    next(sample for sample in samples if "population" in sample.status)
    workers.stop.set()
    with pytest.raises(Stopped):
        next(samples)
