"""Every estimator recovers known parameters, with intervals that cover at about their rate."""

import numpy as np
import pytest

from tests.simulated.cases import CASES, estimates, fit, replicate

SLOW = ("indirect, wald", "indirect, choices", "indirect, diffusion", "indirect, volatility")


@pytest.mark.parametrize("name", CASES)
def test_errors_are_as_large_as_the_standard_errors_say(name):
    """The bounds hold 99.9% of the root mean square of this many standard normals, and of their mean."""
    from scipy.stats import chi2

    count = 4 if name.startswith(SLOW) else 20
    errors = replicate(name, count, starts=1)[0]
    low, high = np.sqrt(chi2.ppf([0.0005, 0.9995], count) / count)
    spread = np.sqrt((errors**2).mean(axis=0))
    assert ((low < spread) & (spread < high)).all()
    assert (np.abs(errors.mean(axis=0)) < 3.3 / np.sqrt(count)).all()


@pytest.mark.parametrize("name", ["indirect", "indirect, choices", "sml"])
def test_results_do_not_depend_on_the_threads(name):
    case = CASES[name]
    frame = case.data(np.random.default_rng(0))
    one, three = (estimates(fit(frame, case.text, threads=n, **case.settings)) for n in (1, 3))
    assert one.equals(three)


def test_a_scale_keeps_the_sign_it_starts_with():
    case = CASES["smm"]
    for seed in range(5):
        frame = case.data(np.random.default_rng(seed))
        result = fit(
            frame,
            case.text,
            seed,
            **case.settings,
            estimated={"s": {"lower": -5, "upper": 5}, "mu": {}, "theta": {}},
        )
        assert estimates(result).loc["s", "estimate"] > 0


def test_simulated_likelihood_reaches_an_outlier_in_the_tail_of_a_shock():
    frame = CASES["sml"].data(np.random.default_rng(0), 150)
    frame.loc[0] = 3.0, 12.0  # u would be about 4
    start = "\nb = 0.5; spread = 0.5; s = 1"
    exact = fit(frame, "y = b*x + sqrt((spread*x)^2 + s^2)*e" + start, method="ml", starts=1)
    for seed in range(3):
        found = fit(frame, "y = (b + spread*u)*x + s*e" + start, seed, method="sml", starts=1)
        gaps = (estimates(found)["estimate"] - estimates(exact)["estimate"]) / estimates(exact)["std_error"]
        assert gaps.abs().max() < 0.3 and found.summary["simulation_error"] < 0.2
        assert found.table("fitted").iloc[:, -1].sum() == pytest.approx(found.summary["log_likelihood"])
        assert found.table("fitted").iloc[0, -1] == pytest.approx(exact.table("fitted").iloc[0, -1], abs=0.7)
    few = fit(frame, "y = (b + spread*u)*x + s*e" + start, method="sml", starts=1, simulations=4)
    assert "Use more simulations" in few.summary["warnings"][0]
