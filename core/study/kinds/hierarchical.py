"""Estimating a VAR under the Minnesota prior, whose hyperparameters are fixed, at their mode or sampled."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wold.core.data.periods import Period
from wold.core.dynamics.history import History
from wold.core.errors import InputError
from wold.core.inference.importance import Weighted
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.outputs.priors import PRIOR, hyperparameter_outputs
from wold.core.study.plan import Output, Progress
from wold.core.study.prose.priors import minnesota_prose
from wold.core.var.conjugate import Posterior
from wold.core.var.hierarchical import EFFECTIVE_DRAWS, HierarchicalPosterior, Hierarchy
from wold.core.var.minnesota import minnesota_prior
from wold.core.var.priors import Minnesota
from wold.core.var.reduced_form import ReducedForm

_FEWEST_COMPONENTS = 20


@dataclass(frozen=True, kw_only=True)
class Sampling(Progress):
    """Progress before the first draw, with the hyperparameters sampled so far."""

    sample: Weighted


@dataclass(frozen=True, eq=False)
class HierarchicalEstimator:
    settings: Minnesota
    hierarchy: Hierarchy
    components: int  # values of the hyperparameters to sample; 0 holds them at their mode
    notes: Sequence[str] = ()

    @property
    def onset(self) -> Period | None:
        return pandemic.onset if (pandemic := self.hierarchy.prior.pandemic) else None

    @property
    def outputs(self) -> Sequence[Output]:
        estimated = hyperparameter_outputs(sampled=bool(self.components)) if self.hierarchy.free else ()
        return (PRIOR, *estimated)

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ReducedForm]:
        hierarchy = self.hierarchy
        if not hierarchy.free:
            yield Progress(0.0, "Forming the posterior")
            peaks, sample, mode = [], None, hierarchy.values(np.empty((1, 0)))
            values, evidence = mode, float(hierarchy.likelihood(mode, workers)[0])
        else:
            yield Progress(0.0, "Finding the hyperparameters' mode")
            peaks = hierarchy.peaks(workers)
            values = mode = hierarchy.mode(peaks, workers)
            if self.components:
                for sample in hierarchy.sample(peaks, seed, workers):
                    text = f"Sampling hyperparameters · {sample.effective:,.0f} effective"
                    yield Sampling(min(sample.effective / EFFECTIVE_DRAWS, 1.0) / 2, text, sample=sample)
                assert sample is not None
                values = hierarchy.values(sample.points[sample.resample(self.components)])
            else:
                sample = hierarchy.integrate(peaks, workers)
            evidence = sample.log_integral
        for filled, mixture in hierarchy.mixture(values, workers):  # noqa: B007
            if sample and filled < len(values):
                text = f"Forming posteriors · {filled:,} of {len(values):,}"
                yield Sampling((1 + filled / len(values)) / 2, text, sample=sample)
        return HierarchicalPosterior(
            **vars(mixture),
            values=values,
            mode=mode[0],
            peaks=peaks,
            log_marginal_likelihood=evidence,
            sample=sample,
        )

    def summary(self, reduced: HierarchicalPosterior) -> Mapping[str, Any]:
        names = (each.name for each in self.hierarchy.prior.hyperparameters)
        summary: dict[str, Any] = {
            "log_marginal_likelihood": reduced.log_marginal_likelihood,
            "hyperparameters": dict(zip(names, np.median(reduced.values, axis=0).tolist(), strict=True)),
        }
        if reduced.sample:
            summary["log_marginal_likelihood_error"] = reduced.sample.log_integral_error
            if self.components:
                summary["effective_hyperparameter_draws"] = round(
                    min(reduced.sample.effective, self.components), 1
                )
        return summary

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        return minnesota_prose(self.settings, self.hierarchy.prior, summary["hyperparameters"])

    def means_and_scales(self, reduced: HierarchicalPosterior) -> tuple[Array, Array]:
        return self.hierarchy.prior.means, self.hierarchy.prior.scales

    def prior_form(self, reduced: HierarchicalPosterior, workers: Workers | None = None) -> Posterior:
        """The prior alone: at the hyperparameters' mode or, if they are sampled, over their own prior."""
        values = self.hierarchy.prior_values(self.components) if self.components else reduced.values
        return deque(self.hierarchy.mixture(values, workers or Workers(), with_data=False), 1)[0][1]


def hierarchical_estimator(history: History, prior: Minnesota, draws: int) -> HierarchicalEstimator:
    hierarchy = Hierarchy(minnesota_prior(history, prior))
    if prior.hyperparameters == "mode" or not hierarchy.free:
        return HierarchicalEstimator(prior, hierarchy, 0)
    if hierarchy.most_components < _FEWEST_COMPONENTS:
        raise InputError(
            f"With {len(hierarchy.prior.deviations):,} coefficients in each equation, sampling would not fit in "
            "memory. Hold the hyperparameters at their mode.",
            "hyperparameters",
        )
    return HierarchicalEstimator(prior, hierarchy, min(max(draws, 200), hierarchy.most_components))
