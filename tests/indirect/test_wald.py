"""The indirect Wald test: against the reference, against plain recursions, and on bad input."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.indirect.models import DRIVERS, NK3, NK3_DATA, TRADE, frame, result, solved
from wold.core.errors import InputError
from wold.core.indirect.auxiliary.base import bind
from wold.core.indirect.auxiliary.time_series import VarAuxiliary
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear import inversion
from wold.core.indirect.linear.process import Process, _shortened
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.testing import Variant, WaldTest
from wold.core.indirect.verdict import Verdict
from wold.core.numerics.parallel import Workers
from wold.core.study.examples import RESOURCES


class ReferenceDates(Draws):
    def __init__(self):
        super().__init__(0, "", 200, 1000)
        z = [1]
        for _ in range(200_000):
            z.append(48271 * z[-1] % 2147483647)
        self.all = np.reshape(z[1:], (1000, 200)).T

    def dates(self, chunk, available):
        return np.ascontiguousarray(self.all[:, self.chunks[chunk]] % available, np.int32)


@pytest.mark.parametrize("method", ["liml", "exact"])
def test_agrees_with_the_reference(shared, method):
    reference = json.loads((shared / "reference" / "nk3_indirect_inference.json").read_text())
    recovery, variant = (
        Recovery(solved(NK3), method, None, None),
        Variant(bind(VarAuxiliary(), NK3_DATA.columns)),
    )
    outcome = WaldTest(recovery, variant, ReferenceDates()).of(NK3_DATA.to_numpy().T, Workers())
    usual = Verdict(outcome, variant.auxiliary.names, recovery, np.empty(0), None).conventional
    found = {
        "error_ar": [each.coefficients(outcome.recovered.matrix)[0] for each in recovery.processes],
        "innovation_std": outcome.recovered.innovations.std(axis=0, ddof=1),
        "first_innovations": outcome.recovered.innovations[:3],
        "wald": outcome.wald,
        "p_value": usual.p_value,
        "wald_95": usual.critical,
        "transformed_wald": usual.transformed,
        "simulated_mean": outcome.reference.spread.mean,
    }
    np.testing.assert_allclose(outcome.features, reference["data_auxiliary"], atol=1e-11)
    for key, expected in reference[method].items():
        np.testing.assert_allclose(found[key], expected, rtol=1e-8, atol=1e-9, err_msg=key)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 5), st.integers(1, 3), st.integers(1, 3), st.integers(1, 70))
def test_simulation_is_the_plain_recursion(states, observed, shocks, count):
    random = np.random.default_rng(count)
    loading = random.normal(size=(states + observed, states + shocks)) * 0.3
    loading[random.random(loading.shape) < 0.3] = 0
    loading[-1] = loading[count % len(loading)]  # an observed variable is often a state
    level, slope, pool = *random.normal(size=(2, observed)), random.normal(size=(9, shocks))
    process = Process(tuple("abc"[:observed]), loading, level.copy(), slope.copy(), pool, from_rest=True)
    draws, state, expected = Draws(1, "", 12, count), np.zeros((states, count)), []
    for t, picks in enumerate(draws.dates(0, 9), 1):
        state, y = np.split(loading @ np.vstack([state, pool[picks].T]), [states])
        expected.append(y + (level + slope * t)[:, None])
    np.testing.assert_allclose(process.samples(draws, 0), np.swapaxes(expected, 0, 1), atol=1e-12)


def test_samples_start_in_the_stationary_distribution_and_have_measurement_error():
    text = (
        "var y; varexo e; model; y = 1 + 0.9*y(-1) + e; end; shocks; var e; stderr 1; var y; stderr 2; end;"
    )
    process, draws = solved(text, ["y"]).process, Draws(1, "", 10, 20_000, tails=9)
    samples = np.concatenate([process.samples(draws, chunk)[0] for chunk in range(len(draws.chunks))], axis=1)
    np.testing.assert_allclose(samples.mean(axis=1), 10, atol=0.1)
    np.testing.assert_allclose(samples.var(axis=1), 1 / 0.19 + 4, rtol=0.05)
    assert np.cov(samples[0], samples[1])[0, 1] == pytest.approx(0.9 / 0.19, rel=0.06)


HIDDEN_PRODUCTIVITY = """
var c y a u; varexo e_a e_u;
model(linear);
  c = 0.5*c(+1) + 0.2*a(+1) + 0.3*y + u;
  y = 0.5*c + 0.5*a;
  a = a(-1) + 0.4*(a(-1) - a(-2)) + e_a;
  u = 0.5*u(-1) + 0.2*u(-2) + e_u;
end;
shocks; var e_a; stderr 1; var e_u; stderr 0.5; end;
varobs c y;
"""


@pytest.mark.parametrize(
    ("text", "method"), [(NK3, "exact"), (NK3, "liml"), (TRADE, "exact"), (HIDDEN_PRODUCTIVITY, "exact")]
)
def test_a_long_sample_gives_back_the_error_processes(text, method):
    truth = solved(text)
    sample = truth.process.samples(Draws(3, "", 20_000, 1), 0)[..., 0]
    start = (
        text.replace("rho_y  = 0.8", "rho_y = 0.2").replace("0.4*(a", "0.1*(a").replace("= 0.3;", "= 0.1;")
    )
    found = result(
        start,
        frame(sample, truth.subject.observed),
        method="wald",
        errors=method,
        calibration=0,
        simulations=80,
    )
    recovery = Recovery(truth, method, None, None)
    expected = [
        *(each.coefficients(truth.matrix) for each in recovery.processes),
        np.diag(truth.solution.factor),
    ]
    np.testing.assert_allclose(
        found.table("error_processes")["refitted"], np.concatenate(expected), rtol=0.04, atol=0.02
    )


@pytest.mark.parametrize("spread", [0, 8])
def test_shortened_rows_simulate_smets_wouters_in_any_units(spread):
    given, random = (
        solved((RESOURCES / "models" / "smets_wouters.mod").read_text()).process,
        np.random.default_rng(0),
    )
    ns, pool, draws = given.states, random.normal(size=(50, 7)), Draws(1, "", 60, 3)
    state, expected = np.zeros((ns, 3)), []
    for picks in draws.dates(0, 50):
        state, seen = np.split(given.loading @ np.vstack([state, pool[picks].T]), [ns])
        expected.append(seen)
    units = 10 ** random.uniform(-spread, spread, ns)
    loading = given.loading * np.append(units, np.ones(7))[:, None] / np.append(units, np.ones(7))
    process = Process(given.observed, loading, np.zeros(7), np.zeros(7), pool, from_rest=True)
    np.testing.assert_allclose(process.samples(draws, 0), np.stack(expected, axis=1), rtol=0, atol=1e-10)
    assert np.count_nonzero(_shortened(loading, ns)[1]) < 0.7 * np.count_nonzero(loading)


@pytest.mark.parametrize(
    ("error", "most"),
    [
        ("rho_pi*u_pi(-1)", 7),
        ("0.999*u_pi(-1)", 7),
        ("u_pi(-1) + rho_pi*(u_pi(-1) - u_pi(-2))", 16),  # plain rounds take about 60
    ],
)
def test_extrapolated_rounds_end_where_plain_ones_do(monkeypatch, error, most):
    truth, settle = solved(NK3.replace("rho_pi*u_pi(-1)", error)), inversion.settle
    recovery, counts = Recovery(truth, "exact", None, None), []

    def refitted(sample, first_round):
        def counted(*arguments):
            arguments[-1][0] = first_round
            outcome = settle(*arguments)
            counts.append(arguments[-1][0] - first_round)
            return outcome

        monkeypatch.setattr("wold.core.indirect.linear.recovery.settle", counted)
        return recovery.recover(sample).matrix

    for sample in np.moveaxis(truth.process.samples(Draws(1, "", 100, 50), 0), 2, 0):
        np.testing.assert_allclose(refitted(sample, 0), refitted(sample, inversion._PATIENCE), atol=1e-9)
    assert np.median(counts[::2]) <= most


def test_levels_and_drift_do_not_count_against_an_equilibrium_system():
    truth, keys = solved(TRADE), {"method": "wald", "auxiliary": {"kind": "vecm", "exogenous": DRIVERS}}
    keys |= {"calibration": 0, "simulations": 200}
    sample, names = truth.process.samples(Draws(3, "", 80, 1), 0)[..., 0], truth.subject.observed
    plain = result(TRADE, frame(sample, names), **keys)
    moved = result(TRADE, frame(sample + np.arange(7)[:, None] * 100, names), **keys)
    assert moved.summary["wald"] == pytest.approx(plain.summary["wald"], rel=1e-6)
    long_run = plain.table("implied_relationships").iloc[:, 1:].to_numpy().T
    growth = np.outer(np.vstack([long_run, np.eye(3)]) @ [2.0, 3.0, 5.0], np.arange(80))
    drifting = result(TRADE, frame(sample + growth, names), **keys)
    np.testing.assert_allclose(
        *(each.table("error_processes")["refitted"] for each in (plain, drifting)), atol=1e-6
    )
    assert drifting.summary["p_value"] > 0.05


def test_the_implied_varx_and_vecm_are_what_a_long_sample_estimates():
    truth, found = solved(TRADE), result(TRADE, None)
    x, z = np.split(truth.process.samples(Draws(3, "", 20_000, 1), 0)[..., 0].T, [4], axis=1)
    varx, vecm = (found.table(name).iloc[:, 1:].to_numpy() for name in ("implied_varx", "implied_vecm"))
    regressors = np.hstack([x[:-1], z[1:], z[:-1]])
    np.testing.assert_allclose(np.linalg.lstsq(regressors, x[1:])[0], varx[:10], atol=0.04)
    residuals, gaps = x[1:] - regressors @ varx[:10], (x - z @ varx[4:7])[:-1]
    np.testing.assert_allclose(
        np.diff(x, axis=0) - np.hstack([gaps, np.diff(z, axis=0)]) @ vecm[:7], residuals, atol=1e-8
    )
    scaled = varx[10:].T @ truth.solution.factor
    np.testing.assert_allclose(np.cov(residuals.T), scaled @ scaled.T, atol=0.12)


def test_the_default_is_calibrated_and_does_not_depend_on_threads():
    one, two = (result(method="wald", threads=threads, calibration=39) for threads in (1, 2))
    assert one.summary == two.summary
    summary, table = one.summary, one.table("wald")
    assert list(table["form"]) == ["calibrated", "conventional"]
    assert list(table["p_value"]) == [summary["p_value"], summary["conventional_p_value"]]
    assert summary["conventional_p_value"] == pytest.approx(0.728, abs=0.06)
    assert 0.05 < summary["p_value"] < 0.5 and summary["transformed_wald"] < 1.645


def test_a_false_model_is_rejected_and_the_features_show_where():
    found = result(method="wald", errors="given", parameters={"stderr e_y": 0.15})
    assert found.summary["p_value"] == 1 / 1001 and found.summary["transformed_wald"] > 1.645
    inside = found.table("features").set_index("feature")["inside"]
    assert inside["variance of y"] == "no" and inside["pi on pi(-1)"] == "yes"


def test_crisis_dates_are_not_resampled():
    data = NK3_DATA.copy()
    data.loc["2008Q4", "r"] += 30
    keys = {"method": "wald", "calibration": 0, "data": data}
    everything, calm = result(**keys), result(**keys, leave_out=["2008Q4..2009Q4", "1970Q1"])
    innovations = calm.table("innovations").pivot(index="date", columns="shock", values="value")
    expected = innovations.drop(["2008Q4", "2009Q1", "2009Q2", "2009Q3", "2009Q4"])["e_r"].std()
    assert calm.table("error_processes")["refitted"].iloc[-1] == pytest.approx(expected)
    assert everything.table("error_processes")["refitted"].iloc[-1] > 3 * expected


def test_a_crisis_that_is_left_out_does_not_count_against_a_true_model():
    given, random, p_values = solved(NK3).process, np.random.default_rng(0), []
    for seed in range(10):
        crisis = np.arange(50, 53), 6 * random.normal(size=(3, 3))
        data = frame(
            replace(given, crises=crisis).samples(Draws(seed, "", 100, 1), 0)[..., 0], given.observed
        )
        keys = {"calibration": 19, "simulations": 60, "leave_out": [f"{data.index[50]}..{data.index[52]}"]}
        p_values.append(result(data=data, seed=seed, method="wald", **keys).summary["p_value"])
    assert 0.25 < np.mean(p_values) < 0.8


def test_trimming_drops_the_most_volatile_simulations():
    keys = {
        "method": "wald",
        "errors": "given",
        "auxiliary": {"kind": "moments", "variables": ["y"], "lags": 0},
    }
    whole, top, both = result(**keys), result(**keys, trim=10), result(**keys, trim=10, trim_ends="both")
    sizes = np.sort(whole.fit.finding.outcome.reference.features[0])
    for found, kept in ((top, sizes[:900]), (both, sizes[100:900])):
        assert found.table("features")["simulated"][0] == pytest.approx(kept.mean())


def test_with_more_shocks_than_series_the_model_is_tested_as_given():
    found = result(method="wald", observed=["y", "pi"])
    assert found.summary["errors"] == "given" and "3 shocks for 2 observed" in found.summary["notes"][0]


MA = "var y; varexo e; model; y = e + 2*e(-1); end; shocks; var e; stderr 1; end;"
GAP = NK3_DATA.assign(pi=NK3_DATA["pi"].where(NK3_DATA.index != "1990Q2"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "indirect", "auxiliary": {"variables": ["y"]}}, "fewer features than parameters"),
        ({"simulations": 12}, "simulations: The covariance of 12 features is singular"),
        ({"parameters": {"stderr e_y": 0, "stderr e_r": 0}}, "covariance of the features is singular"),
        ({"errors": "given", "parameters": {"stderr e_y": 1e152}}, "explodes"),
        ({"parameters": {"rho_y": 1.2}}, "no stable solution|explo"),
        ({"text": MA}, "recovered errors explode"),
        ({"errors": "exact", "observed": ["y"]}, "3 shocks for 1 observed"),
        ({"data": GAP}, "pi has no value in 1990Q2"),
        ({"data": NK3_DATA.assign(r=1.0)}, "cannot be fitted to the data"),
        ({"leave_out": ["1950Q1"]}, "outside the sample"),
        ({"leave_out": ["1970Q1..2019Q1"]}, "3 dates would be left"),
        ({"calibration": 5}, "at least 19"),
        ({"auxiliary": {"variables": ["u_y"]}}, "auxiliary.variables, item 1: There is no observed variable"),
        ({"auxiliary": {"lags": 4}, "sample": ["1970Q1", "1973Q4"]}, "needs at least 19 periods"),
    ],
)
def test_bad_input_gets_a_clear_message(keys, message):
    with pytest.raises(InputError, match=message):
        result(**{"method": "wald", **keys})


def test_levels_that_the_model_lacks_are_named_as_the_cause_of_a_rejection():
    keys = {"method": "wald", "simulations": 200, "calibration": 39}
    raised = NK3_DATA + np.array([0, 1, 1.5])
    plain, demeaned = (result(data=raised, **keys, **more).summary for more in ({}, {"detrend": "constant"}))
    assert plain["p_value"] <= 0.05 and "pi and r lie far from the steady state" in plain["warnings"][0]
    assert demeaned["p_value"] > 0.05 and not demeaned["warnings"]
    assert not result(**keys).summary["warnings"]


def test_the_files_first_obs_and_nobs_choose_the_dates_and_its_trends_count_from_the_first():
    keys = {"method": "wald", "simulations": 100, "calibration": 0}
    text = NK3 + "observation_trends; y (0.5); end; estimation(first_obs=41, nobs=80);"
    found = result(text, NK3_DATA + np.outer(np.arange(1, 201), [0.5, 0, 0]), **keys)
    assert found.summary["estimation_sample"] == ["1980Q1", "1999Q4"]
    plain = result(sample=["1980Q1", "1999Q4"], **keys)
    np.testing.assert_allclose(*(each.table("error_processes")["refitted"] for each in (found, plain)))
    with pytest.raises(InputError, match="loglinear"):
        result(NK3 + "estimation(loglinear);", **keys)


@pytest.mark.parametrize("errors", ["exact", "liml", "given"])
@pytest.mark.parametrize("scale", [1e-8, 1e12])
def test_units_do_not_matter(errors, scale):
    keys = {"method": "wald", "errors": errors, "simulations": 64, "calibration": 0}
    sizes = {"stderr e_y": 0.3 * scale, "stderr e_pi": 0.15 * scale, "stderr e_r": 0.2 * scale}
    plain = result(**keys).summary["wald"]
    assert result(data=NK3_DATA * scale, parameters=sizes, **keys).summary["wald"] == pytest.approx(plain)

    def with_one_series_times(factor):
        text = NK3.replace("var y", "var big y").replace(
            "model(linear);", f"model(linear); big = {factor}*y;"
        )
        data = NK3_DATA.assign(big=NK3_DATA["y"] * factor)
        return result(text, data, observed=["big", "pi", "r"], **keys).summary["wald"]

    assert with_one_series_times(scale) == pytest.approx(with_one_series_times(1))


@pytest.mark.parametrize("periods", [13, 200])
@pytest.mark.parametrize("errors", ["exact", "given"])
def test_a_true_model_with_roots_near_one_is_seldom_rejected(errors, periods):
    values = {"rho_y": 0.999, "rho_pi": 0.99}
    samples = np.moveaxis(solved(NK3, **values).process.samples(Draws(1, "", periods, 12), 0), 2, 0)
    keys = {"method": "wald", "errors": errors, "simulations": 64, "calibration": 19, "parameters": values}
    fits = [result(data=frame(each, NK3_DATA.columns), seed=i, **keys) for i, each in enumerate(samples)]
    assert sum(each.summary["p_value"] <= 0.05 for each in fits) <= 3


def test_a_drift_that_may_be_noise_is_left_out_of_the_pseudo_samples():
    truth = solved(TRADE)
    recovery, sample = (
        Recovery(truth, "exact", None, None),
        truth.process.samples(Draws(3, "", 50, 1), 0)[..., 0],
    )
    sample[-1] += 4 * np.arange(50)
    recovered = recovery.recover(sample)
    found, kept = (
        recovered.innovations.mean(axis=0)[4:],
        recovery.as_truth(recovered).innovations.mean(axis=0)[4:],
    )
    assert (np.abs(kept[:2]) < 0.5 * np.abs(found[:2])).all() and kept[2] == pytest.approx(found[2], rel=0.05)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": frame(np.ones((3, 20_001)), NK3_DATA.columns)}, "10 to 20,000 are needed"),
        ({"text": TRADE, "method": "power", "auxiliary": {"lags": 48}}, "the limit is 2,000"),
        ({"auxiliary": {"lags": 48, "exogenous_lags": [49]}}, "from 0 to 48"),
        ({"method": "power", "alternatives": {f"a{i}": {} for i in range(9)}}, "the limit is 8"),
        (
            {"text": TRADE, "method": "power", "auxiliary": {"lags": 20}, "simulations": 200_000},
            "there is room for",
        ),
    ],
)
def test_input_past_a_limit_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        result(**{"method": "wald", **keys})
