import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tests.schemes.weak_instrument import coverage
from tests.studies import estimate
from wold.core import run
from wold.core.errors import InputError

LAG = np.array([[0.5, 0.1, 0.0], [-0.2, 0.4, 0.1], [0.1, 0.2, 0.3]])
# The inverse is zero at [0, 1], as two instrumented shocks assume.
IMPACT = np.linalg.inv([[1.0, 0.0, -0.6], [0.5, 1.2, 0.4], [0.7, -0.5, 1.0]])
SCHEME = {"kind": "instrument", "series": ["x"], "variables": ["a"]}


def economy(periods, seed=0, noise=0.7):
    """`x` and `x1` measure the first shock with error; `x2` and `x3` mix the first two."""
    random = np.random.default_rng(seed)
    shocks, y = random.normal(size=(periods, 3)), np.zeros((periods, 3))
    for t in range(1, periods):
        y[t] = LAG @ y[t - 1] + IMPACT @ shocks[t]
    signals = (
        shocks[:, :2] @ [[1, -2, 1, -0.5], [0, 0, 0.5, 1]] + 3 + noise * random.normal(size=(periods, 4))
    )
    dates = pd.period_range("1500-01", periods=periods, freq="M")
    return pd.DataFrame(np.hstack([y, signals]), dates, ["a", "b", "c", "x", "x1", "x2", "x3"]), shocks


@pytest.mark.parametrize("kind", ["var", "bvar"])
@pytest.mark.parametrize(
    ("series", "variables"),
    [(["x"], ["a"]), (["x1"], ["a"]), (["x", "x1"], ["a"]), (["x2", "x3"], ["a", "b"])],
)
def test_recovers_known_shocks(kind, series, variables):
    frame, shocks = economy(6000)
    frame.iloc[:1500, 3:] = np.nan
    result = estimate(
        frame, kind=kind, lags=1, draws=60, scheme=SCHEME | {"series": series, "variables": variables}
    )
    count = len(variables)
    assert_allclose(result.shape("responses", {}).values[:, :, 0, 0], IMPACT[:, :count], atol=0.04)
    for found, true in zip(result.shape("shocks", {}).values[..., 0], shocks.T[:count, 1:], strict=True):
        assert np.corrcoef(found, true)[0, 1] > 0.997
    assert "warnings" not in result.summary


def test_joins_on_dates_and_agrees_with_two_stage_least_squares():
    frame, _ = economy(200)
    frame.iloc[[*range(50), 100, 101, *range(180, 200)], 3] = np.nan
    scheme = SCHEME | {"series": ["x", "x1"]}
    result = estimate(frame, kind="var", lags=1, draws=0, sample=["1501M01", "1516M08"], scheme=scheme)
    assert "The overlap is 1504M03 to 1514M12: 128 of the model's 187 dates." in result.summary["notes"]
    assert result.summary["instrument_sample"] == ["1504M03", "1514M12"]

    y = frame.iloc[12:, :3].to_numpy()
    x = np.column_stack([y[:-1], np.ones(len(y) - 1)])
    residuals, z = (
        y[1:] - x @ np.linalg.lstsq(x, y[1:])[0],
        frame.iloc[13:][["x", "x1"]].assign(one=1.0).to_numpy(),
    )
    known = ~np.isnan(z[:, 0])
    e, z = residuals[known], z[known]
    fitted = z @ np.linalg.lstsq(z, e[:, 0])[0]
    slopes, impact = np.polyfit(fitted, e, 1)[0], result.fit.model.impact[0]
    assert_allclose(impact[:, 0] / impact[0, 0], slopes)
    assert_allclose(impact @ impact.T, residuals.T @ residuals / (len(x) - 4))
    f = fitted.var() / 2 / ((e[:, 0] - fitted).var() / (128 - 3))
    assert result.table("first_stage")["f"][0] == pytest.approx(f)


def test_robust_f_is_whites_t_squared():
    frame, _ = economy(150)
    result = estimate(frame, kind="var", lags=1, draws=0, scheme=SCHEME)
    model = result.fit.model
    e, z = model.history.residuals(model.coefficients)[0, 0], frame[["x"]][1:].assign(one=1.0).to_numpy()
    weights = np.linalg.pinv(z)
    variance = np.square(weights[0] * (e - z @ weights @ e)).sum() * 149 / 147
    assert result.summary["first_stage"][0]["robust_f"] == pytest.approx((weights[0] @ e) ** 2 / variance)


@pytest.mark.parametrize("kind", [{"kind": "var"}, {"kind": "bvar", "prior": "flat"}])
def test_bands_cover_the_truth_about_as_often_as_they_claim(kind):
    covered = []
    for seed in range(60):
        frame, _ = economy(400, seed, noise=1.5)
        frame.iloc[:100, 3] = np.nan
        result = estimate(frame, lags=1, draws=200, horizon=0, scheme=SCHEME, seed=seed, **kind)
        bands = result.table("responses", scale_to="a")[1:]
        truth = IMPACT[1:, 0] / IMPACT[0, 0]
        covered.append(
            [(bands[low] < truth) & (truth < bands[high]) for low, high in [("q16", "q84"), ("q05", "q95")]]
        )
    narrow, wide = np.mean(covered, axis=(0, 2))
    assert 0.55 < narrow < 0.8
    assert 0.8 < wide < 0.98


def test_an_instrument_that_is_nearly_always_zero():
    frame, shocks = economy(200)
    frame["x"] = np.where(np.isin(np.arange(200), [40, 90, 150]), shocks[:, 0], 0.0)
    result = estimate(frame, kind="var", lags=1, draws=400, scheme=SCHEME)
    assert result.summary["draws"] == 400
    assert 0.8 < result.summary["acceptance"] < 1
    assert np.isfinite(result.fit.model.impact).all()


@pytest.mark.parametrize("kind", [{"kind": "var", "pandemic": "estimate"}, {"kind": "bvar"}])
def test_an_instrument_that_is_huge_in_2020_stays_strong(kind):
    random, dates = np.random.default_rng(0), pd.period_range("1990-01", "2023-12", freq="M")
    scale = np.where((dates >= "2020-03") & (dates <= "2020-06"), 30.0, 1.0)
    shocks, y = random.normal(size=(len(dates), 4)) * scale[:, None], np.zeros((len(dates), 3))
    for t in range(1, len(dates)):
        y[t] = LAG @ y[t - 1] + IMPACT @ shocks[t, :3]
    frame = pd.DataFrame(y, dates, list("abc")).assign(x=shocks[:, 0] + 0.7 * shocks[:, 3])
    result = estimate(frame, lags=1, draws=100, scheme=SCHEME, **kind)
    assert result.summary["first_stage"][0]["robust_f"] > 100
    assert_allclose(result.shape("responses", {}).values[:, 0, 0, 0], IMPACT[:, 0], atol=0.15)


def test_a_weak_instrument_is_reported():
    result = estimate(economy(200, noise=30)[0], kind="var", draws=20, scheme=SCHEME)
    assert "The instrument is weak" in result.summary["warnings"][0]


@pytest.mark.parametrize("kind", ["var", "bvar"])
def test_bands_cover_the_truth_with_a_weak_instrument(kind):
    """Percentiles of the draws cover the first response in a third of these samples, and its share in fewer."""
    rates = coverage(kind, variables=5, f=2, share=0.9, samples=40)
    assert rates["responses"].min() >= 0.8
    assert rates["scaled"].min() >= 0.8
    assert rates["variance"][0] >= 0.8


@pytest.mark.parametrize("noise", [0.7, 5.0])
def test_scaled_bands_are_the_anderson_rubin_set(noise):
    """Against the roots of its quadratic, with White's covariance of the products of residuals and instrument."""
    frame, _ = economy(1000, noise=noise)
    result = estimate(frame, kind="var", lags=1, draws=4000, horizon=0, scheme=SCHEME | {"block": 1})
    model, z = result.fit.model, frame["x"].to_numpy()[1:]
    products = model.history.residuals(model.coefficients[:1])[0, :2] * (z - z.mean())
    form = np.outer(mean := products.mean(axis=1), mean) - 1.645**2 * np.cov(products) / len(z)
    ends = np.sort(np.roots([form[0, 0], -2 * form[0, 1], form[1, 1]]))
    ours = result.table("responses", scale_to="a").loc[1, ["q05", "q95"]].to_numpy(float)
    assert_allclose(ours, ends, atol=0.06 * np.ptp(ends))


@pytest.mark.parametrize("kind", ["var", "bvar"])
def test_bands_cover_the_truth_with_many_weak_instruments(kind):
    """Two-stage least squares in every draw covers it in a third of these samples."""
    covered, names = [], [f"x{j}" for j in range(12)]
    for seed in range(30):
        frame, shocks = economy(200, seed)
        frame[names] = 0.08 * shocks[:, :1] + np.random.default_rng(1000 + seed).normal(size=(200, 12))
        result = estimate(frame, kind=kind, lags=1, draws=150, horizon=0, scheme=SCHEME | {"series": names})
        for options, size in (({}, 1), ({"scale_to": "a"}, IMPACT[0, 0])):
            low, high = result.table("responses", **options)[["q05", "q95"]].to_numpy().T * size
            covered.append((low <= IMPACT[:, 0] + 1e-9) & (IMPACT[:, 0] - 1e-9 <= high))
    assert np.mean(covered, axis=0).min() > 0.8


def test_a_strong_instrument_leaves_the_percentiles_all_but_alone():
    result = estimate(economy(400)[0], kind="var", draws=2000, horizon=0, scheme=SCHEME)
    impact = result.fit.model.impact[1:, :, 0]
    for options, draws in (({}, impact), ({"scale_to": "a"}, impact / impact[:, :1])):
        plain = np.quantile(draws, [0.05, 0.16, 0.84, 0.95], axis=0).T
        ours = result.table("responses", **options)[["q05", "q16", "q84", "q95"]]
        assert_allclose(ours, plain, atol=0.02 * np.ptp(plain, axis=1).max())


@pytest.mark.parametrize("noise", [3, 10, 30, 100])
def test_quantiles_stay_in_order_at_any_strength(noise):
    result = estimate(economy(200, noise=noise)[0], kind="var", draws=200, scheme=SCHEME)
    for name, options in (
        ("responses", {}),
        ("responses", {"scale_to": "b", "size": -2}),
        ("variance", {}),
        ("shocks", {}),
    ):
        quantiles = result.table(name, **options).filter(regex="^q").to_numpy()
        assert (quantiles[:, :-1] <= quantiles[:, 1:] + 1e-12).all()


def test_unbounded_bands_are_infinite_since_empty_ones_mean_certainty():
    frame, _ = economy(200, noise=100)
    lone = estimate(frame, kind="var", draws=400, scheme=SCHEME).shape("responses", {"scale_to": "a"})
    assert (lone.frame().query("variable == 'b'")[["q05", "q95"]] == [-np.inf, np.inf]).all(axis=None)
    assert lone.frame().loc[0, ["q05", "q95"]].tolist() == pytest.approx([1, 1])
    assert "unbounded" in lone.title
    scheme = SCHEME | {"series": ["x2", "x3"], "variables": ["a", "b"]}
    both = estimate(frame, kind="var", draws=50, scheme=scheme)
    assert (both.table("responses")[["q16", "q84"]] == [-np.inf, np.inf]).all(axis=None)
    assert (both.table("variance")[["q16", "q84"]] == [0, 1]).all(axis=None)
    assert "are unbounded" in both.summary["warnings"][0]


@pytest.mark.parametrize("kind", ["var", "bvar"])
def test_runs_on_australia(shared, kind):
    scheme = {"kind": "instrument", "series": ["PROXY"], "variables": ["CASH"], "names": {"CASH": "policy"}}
    study = {
        "data": {"file": str(shared / "data/australia.csv")},
        "series": {name: f"100*log({name})" for name in ("GDP", "CPI", "TWI")},
        "models": {
            "m": {"kind": kind, "variables": ["GDP", "CPI", "CASH", "TWI"], "draws": 300, "scheme": scheme}
        },
    }
    result = run(study)["m"]
    assert result.summary["instrument_sample"] == ["1994Q1", "2018Q4"]
    assert result.summary["instrument_observations"] == 100
    responses = result.table("responses").set_index(["variable", "shock", "horizon"])
    assert np.isfinite(responses.to_numpy()).all()
    assert responses.loc[("CASH", "policy", 0), "q05"] > 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"series": ["late"]},
            "model covers 1500M03 to 1508M04, and late covers 1507M12 to 1508M04. They share 5",
        ),
        ({"series": ["flat"]}, "flat is constant"),
        ({"series": ["x", "twice"]}, "combination of the others"),
        ({"series": ["b"]}, "one of the model's variables"),
        ({"series": ["lagged"]}, "unrelated to the instruments"),
        ({"series": ["nil"]}, "There is no series 'nil'"),
        ({"series": []}, "Choose the series"),
        ({"variables": []}, "Choose the variable"),
        ({"variables": ["a", "b"]}, "2 shocks need as many instruments"),
        ({"block": 60}, "at most 24 long"),
    ],
)
def test_mistakes_are_named(change, message):
    frame, _ = economy(100)
    frame = frame.assign(late=frame["x"][-5:], flat=1.0, twice=2 * frame["x"], lagged=frame["a"].shift())
    with pytest.raises(InputError, match=message):
        estimate(frame, kind="var", variables=["a", "b", "c"], scheme=SCHEME | change)
