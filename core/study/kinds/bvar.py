"""The Bayesian VAR."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from wold.core.data.periods import Period
from wold.core.data.series import Dataset
from wold.core.dynamics.history import History
from wold.core.errors import within
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.settings import about
from wold.core.study.kinds.hierarchical import HierarchicalEstimator, hierarchical_estimator
from wold.core.study.kinds.sampled import SampledPlan
from wold.core.study.kinds.var_family import Estimator, VarModel, VarPlan
from wold.core.study.outputs.priors import PRIOR
from wold.core.study.plan import Output, Plan, Progress
from wold.core.study.prose.priors import litterman_prose
from wold.core.var.conjugate import conjugate_posterior
from wold.core.var.estimable import require_least_squares
from wold.core.var.litterman import (
    LittermanPosterior,
    check_litterman,
    has_least_squares_scales,
    litterman_regression,
    weighed_dummies,
)
from wold.core.var.observations import weighted
from wold.core.var.pandemic import striking_onset
from wold.core.var.priors import Flat, Litterman, Minnesota
from wold.core.var.reduced_form import ReducedForm


class Bvar(VarModel, frozen=True, kw_only=True, tag="bvar"):
    """Bayesian VAR"""

    noun, bayesian, described = "Bayesian vector autoregression", True, ("prior",)

    prior: Annotated[
        Minnesota | Litterman | Flat,
        about(
            "Prior",
            "Minnesota shrinks towards simple persistence, as far as the data favour; Litterman's shrinks each "
            "equation on its own, other variables' lags the most; flat centres on least squares.",
            section="Prior",
        ),
    ] = Minnesota()

    def prepare(self, dataset: Dataset, folder: Path) -> Plan:
        plan = super().prepare(dataset, folder)
        assert isinstance(plan, VarPlan)
        sampled = isinstance(plan.estimator, HierarchicalEstimator) and plan.estimator.components
        return SampledPlan(**vars(plan)) if sampled else plan

    def estimator(self, history: History) -> Estimator:
        if isinstance(self.prior, Minnesota):
            with within("prior"):
                return hierarchical_estimator(history, self.prior, self.draws)
        if isinstance(self.prior, Flat) or has_least_squares_scales(history):
            require_least_squares(history)
        onset = striking_onset(history, self.prior.pandemic)
        if isinstance(self.prior, Flat):
            return FlatEstimator(history, onset)
        with within("prior"):
            check_litterman(history, self.prior)
        return LittermanEstimator(history, onset, self.prior)


@dataclass(frozen=True, eq=False)
class FlatEstimator:
    history: History
    onset: Period | None
    outputs: Sequence[Output] = ()

    @property
    def notes(self) -> Sequence[str]:
        share = self.history.x.shape[1] / self.history.periods
        note = (
            f"The coefficients use up {share:.0%} of the observations, and the flat prior understates the shocks' "
            "variance by as much. For forecasts, prefer the Minnesota prior."
        )
        return (note,) if share > 0.2 else ()

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ReducedForm]:
        yield Progress(0.0, "Forming the posterior")
        data = weighted(self.history, self.onset, workers)
        posterior = conjugate_posterior(data.rows[None], data.x.shape[1], len(data.y))
        return replace(posterior, shock_scale=data.shock_scale)

    def summary(self, reduced: Any) -> Mapping[str, Any]:
        return {"no_marginal_likelihood": "The flat prior is improper."}

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        yield "The prior is flat, so the posterior is normal-inverse-Wishart around the least-squares estimate."


@dataclass(frozen=True, eq=False)
class LittermanEstimator:
    history: History
    onset: Period | None
    prior: Litterman
    outputs: Sequence[Output] = (PRIOR,)

    @property
    def notes(self) -> Sequence[str]:
        short = "With under three observations for each coefficient, the prior's scales come from autoregressions."
        dummies = (
            "For variables in levels, the prior has dummy observations that Litterman's own lacks. To do without "
            "them, set Sum of coefficients μ and Single unit root δ to off."
        )
        applies = {
            short: not has_least_squares_scales(self.history),
            dummies: weighed_dummies(self.history, self.prior),
        }
        return [note for note in applies if applies[note]]

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ReducedForm]:
        yield Progress(0.0, "Forming the posterior")
        regression = litterman_regression(weighted(self.history, self.onset, workers), self.prior)
        return regression.posterior(self.prior.tightness, self.prior.cross_tightness, workers.check)

    def summary(self, reduced: Any) -> Mapping[str, Any]:
        return {"no_marginal_likelihood": "Litterman's prior is improper."}

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        return litterman_prose(self.prior, self.history)

    def means_and_scales(self, reduced: LittermanPosterior) -> tuple[Array, Array]:
        return reduced.regression.means, reduced.regression.scales
