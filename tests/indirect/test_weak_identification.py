"""What the indirect estimator says when the features barely pin the parameters down."""

import numpy as np
import pytest

from tests.indirect.models import NK3, NK3_DATA, frame, result, solved
from wold.core.indirect.draws import Draws
from wold.core.indirect.estimate import Unknowns
from wold.core.indirect.matching import Matching, match
from wold.core.inference.distance import finish
from wold.core.inference.region import Region
from wold.core.numerics.parallel import Workers


def matched(features, observed, start, weight="wald"):
    """`features(point, noise)` gives [sample, feature] from 400 samples of standard normal noise."""
    size = len(start)
    unknowns = Unknowns(
        tuple("abc"[:size]), np.array(start), Region(*np.outer([-np.inf, np.inf], np.ones(size)))
    )

    def simulate(point, batch):
        return features(point, np.random.default_rng(batch).normal(size=(2, 400, len(observed))))

    names = tuple(f"f{i}" for i in range(len(observed)))
    return finish(match(Matching(unknowns, names, np.array(observed), simulate, weight), 1, Workers(), 1))


def test_a_parameter_that_leans_on_a_weak_combination_has_its_full_standard_error():
    slopes = np.array([[1, 1, 0], [0, 0.02, 1], [0, 0, 0.5], [0, 0, 0]])

    def features(point, noise):
        jitter = 0.3 * (noise[1] - noise[1].mean(axis=0))  # blurs each sample's slope, but not their mean
        return slopes @ point + noise[0] + jitter * (point[0] - point[1])

    found = matched(features, [0.0] * 4, [0.1, 0.1, 0.1], "wald")
    assert found.unidentified == ["a", "b"]
    spread = np.cov(found.samples.T)
    exact = np.linalg.inv(slopes.T @ np.linalg.solve(spread, slopes))
    np.testing.assert_allclose(found.covariance[2, 2], exact[2, 2], rtol=0.03)


def test_an_estimate_at_the_edge_of_determinacy_says_so_and_what_to_match():
    found = result(method="indirect", simulations=200, auxiliary={"kind": "var"})
    value = found.table("parameters").set_index("name")["estimate"]
    assert value["phi_pi"] + (1 - 0.99) * value["phi_y"] / value["kappa"] < 1.001
    warnings = " ".join(found.summary["warnings"])
    assert "edge of the values" in warnings and "covariances = true" in warnings


def test_weights_that_never_settle_are_reported():
    def features(point, noise):
        """Whichever feature the estimate has come to fit is the noisier there."""
        return point[0] + noise[0] * 0.1 * np.exp(np.array([-1, 1]) * point[0])

    assert "did not settle" in matched(features, [-2.0, 2.0], [1.0], "optimal").warnings[0]


def test_a_level_that_no_feature_sees_stays_put_and_spoils_nothing():
    text = """
    var p x; varexo ex ep; parameters k rho mu; k = 0.5; rho = 0.7; mu = 2;
    model; p = 0.9*p(+1) + k*(x - mu) + ep; x = mu*(1 - rho) + rho*x(-1) + ex; end;
    shocks; var ex; stderr 1; var ep; stderr 0.5; end;
    estimated_params; k, 0.3; mu, 1; rho, 0.4; stderr ex, 0.5; stderr ep, 1; end;
    """
    data = frame(solved(text, ["p", "x"]).process.samples(Draws(1, "", 300, 1), 0)[..., 0], ["p", "x"])
    free, held = (
        result(text, data, method="indirect", simulations=200, calibrated=names) for names in ([], ["mu"])
    )
    table, plain = (
        each.table("parameters").set_index("name")[["estimate", "std_error"]] for each in (free, held)
    )
    assert free.summary["unidentified"] == ["mu"] and abs(table["estimate"]["mu"] - 1) < 1e-6
    np.testing.assert_allclose(table.drop("mu"), plain, rtol=0.01)


def test_the_default_features_identify_all_eleven_parameters():
    found = result(method="indirect", simulations=200, starts=1)
    assert found.summary["features"] == 15 and found.summary["converged"] and not found.summary["warnings"]


def test_the_default_has_lags_enough_for_the_parameters():
    text = """
    var y; varexo e; parameters a b; a = 0.5; b = 0.3; model; y = a*y(-1) + b*y(-2) + e; end;
    shocks; var e; stderr 1; end; estimated_params; a, 0.1; b, 0.1; stderr e, 2; end;
    """
    data = frame(solved(text, ["y"]).process.samples(Draws(1, "", 2000, 1), 0)[..., 0], ["y"])
    table = result(text, data, method="indirect", simulations=50).table("parameters")
    np.testing.assert_allclose(table["estimate"], [0.5, 0.3, 1], atol=0.06)


def test_standard_errors_under_recovered_errors_are_those_of_repeated_estimates():
    keys = {"method": "indirect", "errors": "liml", "simulations": 100, "starts": 1}
    keys |= {"calibrated": ["sigma", "kappa", "phi_pi", "phi_y"]}
    samples = np.moveaxis(solved(NK3).process.samples(Draws(4, "", 200, 20), 0), 2, 0)
    fits = [
        result(data=frame(each, NK3_DATA.columns), seed=i, calibration=0, **keys)
        for i, each in enumerate(samples)
    ]
    errors = np.array([each.table("parameters")["estimate"][0] - 0.7 for each in fits])
    assert "p_value" not in fits[0].summary and "far too small" in fits[0].summary["warnings"][0]
    found = result(calibration=29, **keys)
    assert found.table("parameters")["std_error"][0] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.4)
    assert found.summary["p_value"] > 0.05


def test_a_wild_model_does_not_win_by_its_spread():
    found = result(method="indirect", matching="scores", simulations=300, seed=2025)
    table = found.table("parameters").set_index("name")["estimate"]
    assert found.summary["converged"] and table[["rho_y", "rho_pi", "rho_r"]].max() < 0.95
    assert found.table("matched")["feature"][0] == "y on y(-1)"


def test_the_seed_hardly_moves_the_estimate_of_a_rejected_model():
    """The second feature is ten standard deviations off, so a chance correlation in the weights would count."""

    def estimate(seed):
        def simulate(point, batch):
            return np.random.default_rng([seed, batch]).normal(size=(200, 2)) + np.append(point, 0)

        unknowns = Unknowns(("a",), np.array([1.0]), Region(np.array([-np.inf]), np.array([np.inf])))
        return finish(
            match(Matching(unknowns, ("x", "y"), np.array([3.0, 10]), simulate), seed, Workers(), 1)
        )

    assert np.std([estimate(seed).point[0] for seed in range(30)]) < 0.3  # 0.7 with weights from 200 samples
