"""A Bayesian VAR whose hyperparameters are sampled, with something to look at meanwhile."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from wold.core import settings
from wold.core.inference.importance import Weighted
from wold.core.numerics.parallel import Workers
from wold.core.study.fit import LinearFit
from wold.core.study.kinds.hierarchical import HierarchicalEstimator, Sampling
from wold.core.study.kinds.var_family import VarPlan
from wold.core.study.plan import Progress

_PREVIEW_DRAWS = 200


@dataclass(frozen=True, eq=False)
class SampledPlan(VarPlan):
    """Until the draws start, it offers the model at the mode with the hyperparameters sampled so far."""

    estimator: HierarchicalEstimator

    def estimate(self, seed: int, workers: Workers) -> Iterator[Progress]:
        at_mode = cache(partial(self._at_mode, seed, workers))  # only if somebody looks

        def preview(sample: Weighted) -> LinearFit:
            return replace(at_mode(), reduced=replace(at_mode().reduced, so_far=sample))

        begun = False
        for progress in super().estimate(seed, workers):
            if isinstance(progress, Sampling):
                begun = True
                yield Progress(progress.done / 2, progress.text, partial(preview, progress.sample))
            else:
                yield replace(progress, done=(begun + progress.done) / 2)

    def _at_mode(self, seed: int, workers: Workers) -> LinearFit:
        few = settings.replace(self.settings, draws=min(self.settings.draws, _PREVIEW_DRAWS))
        plan = replace(self, settings=few, estimator=replace(self.estimator, components=0))
        (last,) = deque(VarPlan.estimate(plan, seed, workers), 1)
        fit = last.fit() if last.fit else None
        assert isinstance(fit, LinearFit)
        return fit
