"""The least-squares VAR."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from wold.core.data.periods import Period
from wold.core.dynamics.history import History
from wold.core.numerics.parallel import Workers
from wold.core.settings import about
from wold.core.study.kinds.var_family import MAX_DRAWS, Estimator, VarModel
from wold.core.study.outputs.least_squares import LEAST_SQUARES_OUTPUTS
from wold.core.study.plan import Output, Progress
from wold.core.var.bootstrap import Bootstrap, bias_corrected, least_squares
from wold.core.var.observations import weighted
from wold.core.var.pandemic import striking_onset
from wold.core.var.priors import Treatment
from wold.core.var.sample import require_least_squares
from wold.core.var.stability import is_stable

Replications = Annotated[
    int,
    about(
        "Replications",
        "Bootstrap replications behind the bands. With 0 there is the point estimate alone.",
        section="Simulation",
        ge=0,
        le=MAX_DRAWS,
    ),
]


class Var(VarModel, frozen=True, kw_only=True, tag="var"):
    """Least-squares VAR"""

    described = ("bias_correction",)

    draws: Replications = 1000
    pandemic: Treatment = "estimate"
    bias_correction: Annotated[
        bool,
        about(
            "Correct bias",
            "Least squares understates persistence in short samples. Kilian's bootstrap after bootstrap "
            "corrects the estimate and its bands.",
            section="Simulation",
        ),
    ] = False

    def estimator(self, history: History) -> Estimator:
        require_least_squares(history)
        return LeastSquares(history, striking_onset(history, self.pandemic), self.bias_correction)


@dataclass(frozen=True, eq=False)
class LeastSquares:
    history: History
    onset: Period | None
    correct: bool
    outputs: Sequence[Output] = LEAST_SQUARES_OUTPUTS

    @cached_property
    def plain(self) -> Bootstrap:
        return least_squares(weighted(self.history, self.onset, Workers()))

    @property
    def notes(self) -> Sequence[str]:
        if self.correct and not is_stable(self.plain.coefficients, self.history.lags):
            return ("The estimate has a root on or outside the unit circle, so its bias is not corrected.",)
        return ()

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, Bootstrap]:
        if not self.correct or self.notes:
            return self.plain
        yield Progress(0.0, "Measuring the bias")
        return bias_corrected(self.plain, seed, workers)

    def summary(self, reduced: Bootstrap) -> Mapping[str, Any]:
        return {"log_likelihood": self.plain.log_likelihood}

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        yield "Each equation is estimated by least squares."
        if self.correct and not self.notes:
            yield "Small-sample bias is corrected by Kilian's bootstrap after bootstrap."
