import numpy as np
import pytest

from tests.studies import estimate, simulated

SIGNS = ["response(a, s, 0..2) > 0", "response(b, s, 0) > 0", "response(a, s, 0) > 0", "shock(s, 1990Q1) > 0"]


def rates(texts, **model):
    result = estimate(simulated(), shocks=["s"], restrictions=texts, draws=4000, **model)
    return result.table("restrictions")["given_others"], result.summary["acceptance"]


@pytest.mark.parametrize("more", [[], ["abs(response(c, s, 0)) < 0.02"]], ids=["loose", "one very tight"])
def test_the_rate_given_the_others_is_the_ratio_of_two_runs_acceptances(more):
    texts = [*SIGNS, *more]
    found, everything = rates(texts)
    without = [rates(texts[:i] + texts[i + 1 :])[1] for i in range(len(texts))]
    assert found.tolist() == pytest.approx(everything / np.array(without), rel=0.1, abs=0.005)
    assert found[2] == 1  # it follows from the first


def test_a_lone_restriction_has_its_own_rate():
    found, acceptance = rates(SIGNS[:1])
    assert found[0] == pytest.approx(acceptance, abs=0.03)


def test_zeros_and_signs_that_rule_nothing_out_have_no_rate():
    texts = ["response(a, s, 0) = 0", "response(b, s, 0) > 0", "variance(c, s, 0) > 0.3"]
    found, _ = rates(texts, kind="var")
    assert found.isna().tolist() == [True, True, False]
