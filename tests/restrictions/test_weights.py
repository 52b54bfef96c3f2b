"""The closed-form weights for zeros against the volume element of Arias, Rubio-Ramírez and Waggoner (2018)."""

import numpy as np
import pytest
from scipy.linalg import null_space

from tests.restrictions.plain import (
    FLAT,
    A,
    B,
    C,
    D,
    derivative,
    from_structural,
    reduced_fit,
    sampled,
    structural,
    zero_text,
    zero_values,
)
from tests.studies import estimate, simulated

PATTERNS = {
    "impact": [("response", A, 1, 0), ("response", C, 1, 0), ("response", A, 0, 0)],
    "later horizons": [("response", A, 0, 1), ("response", B, 1, 2), ("response", B, 1, 5)],
    "cumulated": [("cumulative", A, 0, 3), ("cumulative", D, 1, 1)],
    "long run": [
        ("response", A, 1, "longrun"),
        ("cumulative", B, 1, "longrun"),
        ("response", A, 0, "longrun"),
    ],
    "structural": [("coefficient", A, 0, 0), ("coefficient", B, 1, 0), ("coefficient", D, 1, 0)],
    "every kind": [
        ("response", A, 0, 0),
        ("response", B, 0, 2),
        ("coefficient", C, 1, 0),
        ("response", D, 1, "longrun"),
        ("cumulative", A, 2, 4),
    ],
}


def log_volume_weight(draw, zeros):
    """`|det B|^−(2n+k+1)` over the volume element of the map to `(A, Σ, w_1 … w_n)`, where the zeros hold."""
    n, k = draw.coefficients.shape[1:]
    order = sorted(range(n), key=lambda j: -sum(zero[2] == j for zero in zeros))
    filler = np.random.default_rng(0).normal(size=(n, n, n))

    def orthogonal_form(flat):
        moved = from_structural(draw, flat)
        sigma = moved.impact[0] @ moved.impact[0].T
        root = np.linalg.cholesky(sigma)
        q, moved.impact = np.linalg.solve(root, moved.impact[0]), root[None]
        parts = [moved.coefficients.ravel(), sigma.ravel()]
        for place, j in enumerate(order):
            rows = [moved.matrix(function, step)[0, i] for function, i, shock, step in zeros if shock == j]
            rows = [*q.T[order[:place]], *rows]
            basis, triangle = np.linalg.qr(np.array([*rows, *filler[j, len(rows) :]]).T)
            parts.append((basis * np.sign(np.diag(triangle)))[:, len(rows) :].T @ q[:, j])
        return np.concatenate(parts)[None]

    flat = structural(draw)
    tangent = null_space(derivative(lambda x: zero_values(from_structural(draw, x), zeros), flat)[0])
    along = derivative(lambda t: orthogonal_form(flat + t @ tangent.T), np.zeros((1, tangent.shape[1])))[0]
    return (2 * n + k + 1) * np.linalg.slogdet(draw.impact[0])[1] - np.log(np.linalg.svd(along)[1]).sum()


@pytest.mark.parametrize("sampler", ["rejection", "tight"])
@pytest.mark.parametrize("name", PATTERNS)
def test_weights_equal_the_numerical_volume_element(name, sampler):
    zeros, fit = PATTERNS[name], reduced_fit(simulated(4), prior=FLAT)
    texts = [*(zero_text(zero, "stu") for zero in zeros), "response(d, s, 0) > 0", "response(b, t, 0) > 0"]
    draws = sampled(fit, "stu", texts, 8, sampler)
    assert np.abs(zero_values(draws, zeros)).max() < 1e-10
    expected = np.array([log_volume_weight(draws.take([d]), zeros) for d in range(5)])
    assert np.ptp(expected) > 0.02
    assert np.ptp(np.log(draws.weights[:5]) - expected) < 1e-5


def test_narrative_weights_match_a_closed_form():
    """With two shocks, |a u| > |b v| has probability 2/π arctan(|a/b|), and separate dates multiply."""
    fit = reduced_fit(simulated(2), prior=FLAT)
    texts = [
        "response(a, s, 0) > 0",
        "largest(a, s, 1990Q1)",
        "shock(s, 1990Q1) > 0",
        "negligible(b, s, 1995Q3)",
    ]
    draws = sampled(fit, "s", texts, 2000)
    ratios = np.abs(draws.impact[:, :, 0] / draws.impact[:, :, 1])
    exact = 1 / (np.arctan(ratios[:, A]) * np.arctan(1 / ratios[:, B]))
    errors = np.log(draws.weights / exact)
    assert errors.std() < 0.15 < np.log(exact).std()
    assert abs(np.polyfit(np.log(exact), errors, 1)[0]) < 0.04


@pytest.mark.parametrize("model", [{"prior": FLAT}, {"kind": "var"}])
def test_exact_zeros_with_spare_signs_give_the_classical_answer(model):
    frame = simulated(3, periods=30)
    zeros = ["response(a, t, 0) = 0", "response(a, u, 0) = 0", "response(b, u, 0) = 0"]
    signs = [
        "response(a, s, 0) > 0",
        "coefficient(s, a) > 0",
        "response(b, t, 0) > 0",
        "response(c, u, 0) > 0",
    ]
    ours = estimate(frame, shocks=["s", "t", "u"], restrictions=zeros + signs, lags=1, draws=300, **model)
    impact = ours.fit.model.impact
    np.testing.assert_allclose(impact, np.linalg.cholesky(impact @ impact.mT), atol=1e-9)
    assert ours.summary["effective_draws"] == 300
    assert ours.summary["identification"] == "point"
    assert ours.fit.model.weights.has_point == ("kind" in model)
    if "kind" in model:
        classical = estimate(frame, lags=1, draws=0, **model).table("responses")["estimate"]
        np.testing.assert_allclose(ours.table("responses")["estimate"], classical, atol=1e-10)


def test_a_point_estimate_that_breaks_a_sign_is_not_shown():
    frame, zero = simulated(2, periods=30), ["response(a, s, 0) = 0", "response(b, s, 0) > 0"]
    point = estimate(frame, kind="var", shocks=["s"], restrictions=zero, draws=0).fit.model.impact[0, B, 0]
    result = estimate(
        frame,
        kind="var",
        shocks=["s"],
        restrictions=[*zero, f"response(b, s, 0) < {0.99 * point}"],
        draws=100,
    )
    assert not result.fit.model.weights.has_point
    assert "point estimate breaks a restriction" in result.summary["warnings"][0]
