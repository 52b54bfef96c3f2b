"""The Bayesian VAR."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pandas as pd

from wold.core.dynamics.history import History
from wold.core.errors import within
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.settings import about
from wold.core.study.fit import LinearFit
from wold.core.study.kinds.var_family import Estimator, VarModel
from wold.core.study.plan import NoOptions, Output, Progress
from wold.core.var.conjugate import ConjugatePrior, conjugate_posterior
from wold.core.var.litterman import has_least_squares_scales, litterman_regression, require_litterman
from wold.core.var.minnesota import flat_prior, minnesota_prior, own_lag_means, residual_scales
from wold.core.var.priors import Flat, Litterman, Minnesota
from wold.core.var.reduced_form import ReducedForm
from wold.core.var.sample import require_least_squares


class Bvar(VarModel, frozen=True, kw_only=True, tag="bvar"):
    """Bayesian VAR"""

    prior: Annotated[
        Minnesota | Litterman | Flat,
        about(
            "Prior",
            "Minnesota shrinks towards simple persistence; flat centres on least squares.",
            section="Prior",
        ),
    ] = Minnesota()

    def estimator(self, history: History) -> Estimator:
        if isinstance(self.prior, Flat):
            require_least_squares(history)
            return Conjugate(history, flat_prior(history))
        if isinstance(self.prior, Litterman):
            if has_least_squares_scales(history):
                require_least_squares(history)
            with within("prior"):
                require_litterman(history)
                own_lag_means(history, self.prior.mean)
            return EquationByEquation(history, self.prior)
        with within("prior"):
            return Conjugate(history, minnesota_prior(history, self.prior), (PRIOR,))


@dataclass(frozen=True, eq=False)
class Conjugate:
    history: History
    prior: ConjugatePrior
    outputs: Sequence[Output] = ()
    notes: Sequence[str] = ()

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ReducedForm]:
        yield Progress(0.0, "Forming the posterior")
        return conjugate_posterior(self.history.x, self.history.y, self.prior)

    def summary(self, reduced: Any) -> Mapping[str, Any]:
        return {}


@dataclass(frozen=True, eq=False)
class EquationByEquation:
    history: History
    prior: Litterman
    outputs: Sequence[Output] = ()
    notes: Sequence[str] = ()

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ReducedForm]:
        yield Progress(0.0, "Forming the posterior")
        regression = litterman_regression(self.history, self.prior)
        return regression.posterior(self.prior.tightness, self.prior.cross_tightness, workers.check)

    def summary(self, reduced: Any) -> Mapping[str, Any]:
        return {}


def _prior_table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    history, prior = fit.model.history, fit.settings.prior
    columns = {"mean": own_lag_means(history, prior.mean), "scale": residual_scales(history, prior.scales)}
    note = "The prior mean of each variable's own first lag, and its prior residual variance ψ."
    return Table("Prior", pd.DataFrame({"variable": history.variables.names, **columns}), note)


PRIOR = Output("prior", "Prior", "Parameters", _prior_table)
