"""The time-series auxiliary models against plain least squares on one sample at a time."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wold.core.errors import InputError
from wold.core.indirect.auxiliary.base import bind
from wold.core.indirect.auxiliary.cross_products import TREND, cross_products
from wold.core.indirect.auxiliary.time_series import (
    CointegrationAuxiliary,
    MomentsAuxiliary,
    ResponsesAuxiliary,
    VarAuxiliary,
    VecmAuxiliary,
)
from wold.core.indirect.wald import Reference, Spread, calmest

NAMES = ("a", "b", "c")


def walks(rows=61, count=35, seed=0):
    return np.random.default_rng(seed).normal(size=(3, rows, count)).cumsum(axis=1) + 1e4


def ols(left, *right):
    """Slopes [equation, regressor] and residuals."""
    x, y = np.column_stack(right), np.column_stack([left])
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    slopes = np.linalg.lstsq(x, y)[0]
    return slopes.T, y - x @ slopes


def agree(auxiliary, plain, samples=None):
    samples, bound = walks() if samples is None else samples, bind(auxiliary, NAMES)
    expected = np.array([np.concatenate([np.ravel(part) for part in plain(one)]) for one in samples.T])
    assert len(bound.names) == len(set(bound.names)) == expected.shape[1]
    np.testing.assert_allclose(bound.features(samples).T, expected, rtol=1e-7, atol=1e-8)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 4), st.integers(22, 80), st.integers(1, 70), st.booleans())
def test_var_and_varx(lags, rows, count, trend):
    def plain(y):
        terms = [y[lags - lag : rows - lag, :2] for lag in range(1, lags + 1)]
        terms += [y[lags:, 2], y[lags - 1 : -1, 2], *[np.arange(rows - lags)] * trend]
        slopes, residuals = ols(y[lags:, :2], *terms)
        return slopes[:, : 2 * lags + 2], residuals.var(axis=0, ddof=1)

    agree(VarAuxiliary(lags=lags, exogenous=("c",), trend=trend), plain, walks(rows, count))


def test_cointegrating_relationships():
    def plain(y):
        slopes, residuals = ols(y[1:, :2], y[1:, 2])
        gaps = y[:, :2] - y[:, 2:] * slopes.T
        return slopes, [ols(gap[1:], gap[:-1])[0] for gap in gaps.T], residuals.var(axis=0, ddof=1)

    agree(CointegrationAuxiliary(), plain)


def test_vecm():
    def plain(y):
        relation, change = ols(y[2:, 0], y[2:, 1:])[0], np.diff(y, axis=0)
        gap = y[:, 0] - y[:, 1:] @ relation[0]
        slopes, residuals = ols(change[1:, :2], gap[1:-1], change[1:, 2], change[:-1])
        return relation, slopes, residuals.var(axis=0, ddof=1)

    agree(VecmAuxiliary(exogenous=("c",), rank=1, lags=2), plain)


def test_moments():
    def plain(y):
        r = np.corrcoef(np.hstack([y[1:], y[:-1]]).T)
        return y[1:].mean(axis=0), y[1:].std(axis=0, ddof=1), r[[0, 0, 1], [1, 2, 2]], r[3:, :3]

    agree(MomentsAuxiliary(means=True, cross=True), plain)


def test_responses():
    def plain(y):
        slopes, residuals = ols(y[2:], y[1:-1], y[:-2])
        companion, impact = np.vstack([slopes, np.eye(3, 6)]), np.linalg.cholesky(np.cov(residuals.T))[:, 1]
        paths = np.array([np.linalg.matrix_power(companion, h)[:3, :3] @ impact for h in (0, 3)])
        return [paths.T.ravel()[1:]]

    agree(ResponsesAuxiliary(lags=2, horizons=(0, 3), shocks=("b",)), plain)


def test_scores_vanish_on_the_data_and_are_the_normal_equations_elsewhere():
    data, other = walks(count=2).T
    scores = bind(VarAuxiliary(), NAMES).scores_at(data.T)
    np.testing.assert_allclose(scores.of_data(data.T), 0, atol=1e-9)
    slopes, own = ols(data[1:], data[:-1])
    residuals = other[1:] - other[:-1] @ slopes.T
    expected = [
        np.cov(residuals.T, other[:-1].T, ddof=0)[:3, 3:].ravel(),
        residuals.var(axis=0) - own.var(axis=0),
    ]
    np.testing.assert_allclose(scores.of_data(other.T), np.concatenate(expected), atol=1e-7)


def test_features_are_picked_by_name_or_pattern():
    picked = bind(VarAuxiliary(match=("a on *", "variance of c"), ignore=("a on b(-1)",)), NAMES)
    assert picked.names == ("a on a(-1)", "a on c(-1)", "variance of c")
    whole = bind(VarAuxiliary(), NAMES).features(walks())
    np.testing.assert_array_equal(picked.features(walks()), whole[[0, 2, 11]])
    with pytest.raises(InputError, match=r"Did you mean 'a on b\(-1\)'"):
        bind(VarAuxiliary(match=("a on b(1)",)), NAMES)


def test_each_simulation_is_scored_as_if_it_were_the_data():
    features = np.random.default_rng(1).normal(size=(3, 40))
    kept = calmest(features[:1] ** 2, 10, "top")
    assert set(range(40)) - set(kept) == set(np.argsort(features[0] ** 2)[-4:])
    expected = []
    for i in range(40):
        others = features[:, [j for j in kept if j != i]]
        gap = features[:, i] - others.mean(axis=1)
        expected.append(gap @ np.linalg.solve(np.cov(others), gap))
    np.testing.assert_allclose(Reference.of(features, NAMES, kept).as_data, np.sort(expected))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: 2 * f[0], "singular: each of a and c is an exact function"),
        (lambda f: 0 * f[0] + 3, "singular: each of c never varies"),
        (lambda f: np.where(f[0] > 1, np.inf, f[2]), "explodes"),
    ],
)
def test_features_without_a_covariance_are_named(spoil, message):
    features = np.random.default_rng(1).normal(size=(3, 40))
    features[2] = spoil(features)
    with pytest.raises(InputError, match=message):
        Spread.of(features, NAMES)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(TREND, 2), st.integers(0, 4)), min_size=1, max_size=12))
def test_cross_products_of_any_lags_are_the_plain_ones(columns):
    samples, reach = walks(), max(lag for _, lag in columns)
    series = np.concatenate([samples, np.broadcast_to(np.arange(61.0)[:, None], (1, 61, 35))])
    plain = np.array([series[s, reach - lag : 61 - lag] for s, lag in columns])
    means, gram = cross_products(samples, np.array(columns))
    centred = plain - plain.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(means, plain.mean(axis=1), rtol=1e-13)
    np.testing.assert_allclose(gram, np.einsum("itn,jtn->ijn", centred, centred), atol=1e-8)
