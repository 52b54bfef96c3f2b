"""Size, power and bias experiments, and the indirect estimator."""

import tracemalloc
from itertools import islice

import numpy as np
import pytest
from scipy import stats

from tests.indirect.models import NK3, TRADE, frame, result, solved, study
from wold.core.errors import InputError
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.likelihood import Likelihood
from wold.core.indirect.power import PowerExperiment, rejection_rate
from wold.core.numerics.parallel import Workers
from wold.core.study.running import make_ready

AR1 = """
var y; varexo e; parameters rho; rho = 0.8;
model; y = rho*y(-1) + e; end;
shocks; var e; stderr 1; end;
varobs y; estimated_params; rho, 0.8, -1, 1; stderr e, 1; end;
"""


@pytest.fixture(autouse=True)
def own_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setattr("wold.core.indirect.experiment._folder", lambda: tmp_path)


def power(text=NK3, **keys):
    return result(text, None, method="power", **keys)


def test_power_with_every_parameter_fixed_is_as_measured_elsewhere():
    found = power(tests=["wald"], samples=2000)
    table, published = found.table("power"), np.array([5.2, 6.5, 35.5, 79.3, 96.4, 100, 100, 100]) / 100
    assert list(table.columns[:3]) == ["test", "falseness", "rejection_rate"]
    error = np.sqrt(published * (1 - published) * (1 / 2000 + 2 / 5000)) + 1e-3
    assert (np.abs(table["rejection_rate"] - published) < 3 * error).all()
    moved = found.table("false_parameters").set_index("name")["10%"]
    np.testing.assert_allclose(moved[["beta", "sigma", "rho_r", "stderr e_y"]], [0.891, 2.2, 0.27, 0.33])


def test_calibrated_tests_have_their_size_where_the_conventional_one_does_not():
    tests = ["wald", "wald_refit", "lr", "lr_refit", "wald_refit_conventional"]
    table = power(errors="liml", tests=tests, falseness=[0], samples=1000, simulations=200).table("power")
    rates = table.set_index("test")["rejection_rate"]
    assert rates[tests[:4]].between(0.025, 0.09).all()
    assert rates["wald_refit_conventional"] == pytest.approx(0.608, abs=0.09)


def test_the_likelihood_ratio_of_an_autoregression_is_chi_squared():
    truth = solved(AR1)
    samples = np.concatenate(
        [truth.process.samples(Draws(seed, "", 1000, 32), 0) for seed in range(20)], axis=2
    )
    ratios = Likelihood(truth, 1000, 1).ratios(samples, 1, Workers())
    assert stats.kstest(ratios, stats.chi2(3).cdf).pvalue > 0.01


def test_pooled_histograms_give_the_rate_that_sorting_would():
    random = np.random.default_rng(0)
    data, pseudo = 1.6 * random.chisquare(12, 4000), random.chisquare(12, 4000)
    data[:7] = pseudo[:9] = np.nan
    experiment = PowerExperiment(None, [None], [None], ("wald_refit",), None)
    totals = experiment.added(experiment.nothing(), np.array([data, pseudo])[None, None, None])
    rate = rejection_rate("wald_refit", totals[0, 0, 0])
    assert rate.rate == pytest.approx(np.mean(data[7:] > np.quantile(pseudo[9:], 0.95)), abs=0.003)
    assert rate[2:] == (3993, 7, 2) and 0.008 < rate.std_error < 0.02


def test_other_auxiliaries_trimming_and_rivals_are_compared_on_the_same_samples():
    keys = {"samples": 64, "simulations": 200, "falseness": [0, 7], "tests": ["wald"]}
    few = {"kind": "var", "match": ["y on y(-1)"]}
    rivals = {
        "experiments": {"static": {"replace": {"r": "r = phi_pi*pi + e_r", "u_r": "u_r = 0"}}},
        "rival": {"text": NK3},
    }
    found = power(**keys, **rivals, fit_rivals=False, trim=5, alternatives={"few": few})
    by_trim, by_auxiliary = found.table("power_by_trimming"), found.table("power_by_auxiliary")
    for table, rows, alone in (
        (by_trim, by_trim["trim"] == 0, power(**keys)),
        (by_auxiliary, by_auxiliary["auxiliary"] == "few", power(**keys, trim=5, auxiliary=few)),
    ):
        assert list(table["rejection_rate"][rows]) == list(alone.table("power")["rejection_rate"])
    against = found.table("power_against").set_index("model")["rejection_rate"]
    assert against["static"] > 0.9 and against["rival"] < 0.2


def test_a_rival_is_first_fitted_to_the_truth():
    rival = {"text": AR1.replace("0.8", "0.1")}
    keys = {"samples": 64, "simulations": 100, "falseness": [0], "tests": ["wald"], "rival": rival}
    fitted, given = power(AR1, **keys), power(AR1, **keys, fit_rivals=False)
    assert list(fitted.table("rival_parameters")["value"]) == pytest.approx([0.8, 1], abs=0.04)
    assert fitted.table("power_against")["rejection_rate"][0] < 0.2
    assert given.table("power_against")["rejection_rate"][0] == 1


def test_a_false_model_without_a_solution_is_counted_as_failed():
    found = power(falsified=["phi_pi"], falseness=[0, 60], samples=24, simulations=50)
    table = found.table("power").query("falseness == 60")
    assert table["rejection_rate"].isna().all() and (table["failed"] == 24).all()
    assert "60% falseness" in found.summary["warnings"][0]


def test_persistence_that_would_pass_one_is_held_below_it():
    found = power(AR1, falsified=["stderr e", "rho"], falseness=[30], samples=32, tests=["wald"])
    assert list(found.table("false_parameters")["30%"]) == pytest.approx([0.7, 0.999])


@pytest.mark.parametrize(("method", "text", "samples"), [("power", NK3, 45), ("bias", AR1, 6)])
def test_a_stopped_experiment_resumes_with_the_same_numbers(tmp_path, method, text, samples):
    keys = study(text, method=method, samples=samples, simulations=60, falseness=[0, 10])
    whole = make_ready(keys).tasks["m"].run(Workers(2))
    steps = make_ready(keys).tasks["m"].steps(Workers())
    stopped_at = list(islice(steps, 4))[-1][1]().summary["samples"]
    steps.close()
    texts = []
    other = make_ready(keys | {"seed": 2}).tasks["m"].run(Workers(), lambda step: texts.append(step.text))
    assert "resumed" not in texts[-1] and not other.table(method).equals(whole.table(method))
    resumed = make_ready(keys).tasks["m"].run(Workers(), lambda step: texts.append(step.text))
    assert 0 < stopped_at < samples and texts[-1].endswith(f"resumed at {stopped_at}")
    assert resumed.table(method).equals(whole.table(method))
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_the_replications():
    def peak(samples):
        tracemalloc.start()
        power(AR1, samples=samples, simulations=40, periods=40, falseness=[0], tests=["wald"])
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(32)
    assert peak(16_000) < peak(1600) + 60_000


def test_indirect_inference_removes_the_bias_of_an_autoregression():
    found = result(AR1, None, method="bias", periods=40, samples=200, simulations=64, parameters={"rho": 0.5})
    rho = found.table("bias").query("name == 'rho'").set_index("estimator")
    assert abs(rho["bias"]["indirect"]) < 3 * rho["bias_error"]["indirect"]
    # With a known mean, maximum likelihood has a bias of about −2ρ/T and a variance of (1 − ρ²)/T.
    assert rho["bias"]["ml"] == pytest.approx(-1 / 40, abs=3 * rho["bias_error"]["ml"])
    assert rho["rmse"]["ml"] == pytest.approx(np.sqrt(0.75 / 40), rel=0.15)


@pytest.mark.parametrize("matching", ["wald", "scores", "parameters"])
def test_intervals_cover_the_true_parameters(matching):
    samples, keys = solved(NK3).process.samples(Draws(5, "", 200, 25), 0), {"matching": matching, "starts": 1}
    keys |= {
        "calibrated": ["sigma", "phi_pi", "phi_y", "rho_y", "rho_r", "rho_pi", "stderr e_y", "stderr e_pi"]
    }
    scores = []
    for i in range(25):
        found = result(
            NK3, frame(samples[..., i], ["y", "pi", "r"]), method="indirect", simulations=160, seed=i, **keys
        )
        table = found.table("parameters")
        scores += list((table["estimate"] - [0.15, 0.7, 0.2]) / table["std_error"])
    assert abs(np.mean(scores)) < 0.45 and 0.75 < np.std(scores) < 1.3


@pytest.mark.parametrize("errors", ["given", "exact"])
def test_an_equilibrium_system_is_recovered_from_other_starting_values(errors):
    truth = solved(TRADE)
    data = frame(truth.process.samples(Draws(2, "", 600, 1), 0)[..., 0], truth.subject.observed)
    keys = {
        "auxiliary": {"kind": "cointegration", "rank": 4},
        "simulations": 100,
        "starts": 1,
        "errors": errors,
        "calibration": 0,
    }
    keys |= {
        "parameters": {"supply": 0.7, "demand": 0.3, "income": 0.85},
        "derived": {"total": "supply + demand"},
    }
    table = result(TRADE, data, method="indirect", **keys).table("parameters")
    np.testing.assert_allclose(table["estimate"], [0.6, 0.4, 0.9, 1.0], atol=0.05)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"falseness": [0, 100]}, "falseness, item 2"),
        ({"falsified": ["kapa"]}, "Did you mean 'kappa'"),
        ({"tests": ["wald_refit"], "errors": "given"}, "no test wald_refit"),
        ({"alternatives": {"big": {"lags": 9}}, "simulations": 50}, "alternatives.big: The covariance of 84"),
        ({"rival": {"text": AR1}}, "rival.*no variable 'pi'"),
        ({"text": AR1.replace("varobs y;", "")}, "Say which variables are observed"),
        ({"method": "bias", "calibrated": ["rho", "stderr e"], "text": AR1}, "No parameter is marked"),
    ],
)
def test_bad_input_gets_a_clear_message(keys, message):
    with pytest.raises(InputError, match=message):
        result(data=None, **{"method": "power", **keys})


def test_a_share_of_the_samples_is_written_without_rounding_dust():
    found = result(AR1, None, method="power", samples=100, simulations=40, periods=40, tests=["wald"])
    rates = found.table("power")["rejection_rate"]
    assert rates.gt(0).any() and rates.equals(rates.round(2))


def test_an_experiment_may_describe_variables_that_varobs_leaves_out():
    keys = {"method": "power", "samples": 32, "simulations": 50, "falseness": [10], "tests": ["wald"]}
    keys |= {"auxiliary": {"kind": "var", "variables": ["y", "u_pi"]}}
    plain = result(data=None, observed=["y", "u_pi"], **keys).table("power")
    assert result(data=None, **keys).table("power").equals(plain)


def test_a_short_experiment_has_a_well_measured_critical_value_for_the_likelihood_ratio():
    found = result(AR1, None, method="power", samples=40, periods=50, falseness=[10], tests=["wald", "lr"])
    table = found.table("power").set_index("test")
    assert list(table["samples"]) == [40, 40] and not table[["failed", "failed_pseudo"]].any(axis=None)
    assert found.fit.finding.tally.totals[0, 0, 1].sum(axis=-1).tolist() == [40, 1040]
