"""Choosing a prior in the window."""

import pytest

from tests.shared import ROOT

STUDY = """
[data]
file = '{file}'
[series]
output = "100*log(GDPC1)"
[models.one]
variables = ["output", "FEDFUNDS"]
draws = 300
[models.two]
variables = ["output", "FEDFUNDS"]
lags = 1
"""


@pytest.fixture
def prior(app, tmp_path):
    """The editor of the prior, on a quarterly model that covers 2020."""
    path = tmp_path / "study.toml"
    path.write_text(
        STUDY.format(file=ROOT / "resources" / "data" / "us_quarterly_fred.csv"), encoding="utf-8"
    )
    app.open(path)
    return app.tab("Model").builder.settings.editors["prior"]


def test_hyperparameters_are_estimated_fixed_or_switched_off(app, prior):
    assert "scale(2020Q2)" in app.result.summary["hyperparameters"]
    editors = prior.form.editors
    app.type(editors["tightness"].line, "0.15")
    app.pick(editors["single_unit_root"].combo, "off")
    app.pick(editors["pandemic"].box, "off")
    app.pick(editors["hyperparameters"].box, "sample")
    assert app.result.summary["hyperparameters"]["tightness"] == 0.15
    assert list(app.result.table("hyperparameters")["name"]) == ["sum_of_coefficients"]
    assert app.result.summary["effective_hyperparameter_draws"] == 300


def test_a_visit_to_other_priors_leaves_the_tightness_estimated(app, prior):
    for kind in ("Litterman", "Minnesota", "Flat", "Minnesota"):
        app.pick(prior.kind, kind)
        assert app.document.error is None
        assert ("log_marginal_likelihood" in app.result.summary) == (kind == "Minnesota")
    assert app.document.model.prior.tightness == "estimate"
