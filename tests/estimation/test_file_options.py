"""What a file says about its estimation is honoured or refused, never passed over."""

import numpy as np
import pytest
from scipy import signal, stats

from tests.estimation.models import MODELS, bundled, estimates, fit, quarterly
from wold.core import InputError

AR = "var y; varexo e; parameters rho; rho = 0.5;\nmodel; y = rho*y(-1) + e; end;\nshocks; var e = 1; end;\n"
Y = 3 + signal.lfilter([1], [1, -0.6], np.random.default_rng(0).normal(size=60))


def likelihood(text, **keys):
    return fit(text, quarterly(y=Y), "likelihood", **keys).summary["log_likelihood"]


def conditional(y, rho=0.5, sd=1):
    return stats.norm(0, sd).logpdf(y[1:] - rho * y[:-1]).sum()


@pytest.mark.parametrize("method", ["ml", "ols"])
def test_first_obs_and_nobs_choose_the_dates_of_a_simultaneous_system(method):
    found, y = fit(AR + "estimation(first_obs=11, nobs=30);", quarterly(y=Y), method), Y[10:40]
    assert estimates(found)["rho"] == pytest.approx(y[1:] @ y[:-1] / (y[:-1] @ y[:-1]), abs=1e-6)


def test_prefilter_and_presample_hold_in_a_backward_looking_model():
    found = likelihood(AR + "estimation(prefilter=1, presample=4);")
    assert found == pytest.approx(conditional((Y - Y.mean())[3:]))
    assert likelihood(AR + "estimation(presample=4);") == pytest.approx(conditional(Y[3:]))
    with pytest.raises(InputError, match="has prefilter"):
        fit(AR + "estimation(prefilter=1);", quarterly(y=Y), "ols")


@pytest.mark.parametrize("change", ["rho = 0.8;", "set_param_value('rho', 0.8)"])
def test_changes_between_a_simulation_and_the_estimation_count(change):
    text = f"{AR}stoch_simul(order=1);\ndatatomfile('d', []);\n{change}\nshocks; var e = 4; end;\nestimation;"
    assert likelihood(text) == pytest.approx(conditional(Y, 0.8, 2))
    assert estimates(fit(text, quarterly(y=Y), "solve"))["rho"] == 0.5


def test_other_matlab_before_the_estimation_and_changes_after_it_are_skipped():
    assert likelihood(f"{AR}stoch_simul;\nmy_plots\nestimation;\nrho = 0.8;") == pytest.approx(conditional(Y))


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("estimation(dsge_var=0.8);", "dsge_var"),
        ("estimation(datafile=d, lik_init = 4);", "lik_init = 4"),
        ("stoch_simul; filter_initial_state; y(0) = 1; end; estimation;", "filter_initial_state"),
    ],
)
def test_another_likelihood_is_refused_at_its_line_but_the_model_still_solves(ending, cause):
    with pytest.raises(InputError, match=f"line 4.*does not have {cause}"):
        likelihood(AR + ending)
    assert estimates(fit(AR + ending, quarterly(y=Y), "solve"))["rho"] == 0.5


def test_series_named_in_another_case_are_found():
    text = (MODELS / "klein.mod").read_text().replace("varexo_det", "varexo")
    exact, lower = (
        fit(text, frame, "2sls") for frame in (bundled("klein"), bundled("klein").rename(columns=str.lower))
    )
    assert estimates(lower).equals(estimates(exact))
    assert any("C is c" in note for note in lower.summary["notes"])
    assert lower.table("multipliers").equals(exact.table("multipliers"))


def test_a_case_that_could_mean_two_series_is_not_guessed():
    with pytest.raises(InputError, match="needs a series of that name"):
        fit(AR.replace("y", "gap") + "varobs gap;", quarterly(GAP=Y, Gap=-Y), "ml")


def test_a_parameter_that_follows_an_estimated_one_is_named():
    text = AR.replace("rho; rho = 0.5;", "a rho; a = 1; rho = a/2;") + "estimated_params; a; end;"
    assert any("defines rho from" in note for note in fit(text, quarterly(y=Y), "ml").summary["notes"])


@pytest.mark.parametrize(
    "prior",
    ["inv_gamma_pdf, 1e-300, 2", "gamma_pdf, 1, 1e-200", "weibull_pdf, 1e-9, 1e-30", "inv_gamma_pdf, 1e9, 2"],
)
def test_an_absurd_prior_is_refused(prior):
    with pytest.raises(InputError, match="prior"):
        fit(AR + f"estimated_params; stderr e, 1, {prior}; end;", quarterly(y=Y), "bayes", draws=100)
