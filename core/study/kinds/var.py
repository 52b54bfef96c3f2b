"""The least-squares VAR."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from wold.core.data.periods import Period
from wold.core.dynamics.history import History
from wold.core.numerics.parallel import Workers
from wold.core.settings import about
from wold.core.study.kinds.var_family import MAX_DRAWS, Estimator, VarModel
from wold.core.study.outputs.least_squares import LEAST_SQUARES_OUTPUTS
from wold.core.study.plan import Output, Progress
from wold.core.var.bootstrap import Bootstrap, bias_corrected, least_squares
from wold.core.var.estimable import require_least_squares
from wold.core.var.observations import weighted
from wold.core.var.pandemic import dominates, striking_onset
from wold.core.var.priors import PANDEMIC, Treatment
from wold.core.var.stability import is_stable

_NOT_CORRECTED = "The estimate has a root on or outside the unit circle, so its bias is not corrected."
_UNSCALED = (
    "The shocks of 2020 are far larger than the rest, and distort the estimates, tests and bands. All dates weigh "
    'alike here, as in other programs. To weigh those less, set 2020 shock scale to estimate (pandemic = "estimate").'
)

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

PandemicTreatment = Annotated[Treatment, about(*PANDEMIC, section="Specification")]


class Var(VarModel, frozen=True, kw_only=True, tag="var"):
    """Least-squares VAR"""

    described = ("bias_correction",)

    draws: Replications = 1000
    pandemic: PandemicTreatment = "off"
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
    notes: Sequence[str] = ()
    outputs: Sequence[Output] = LEAST_SQUARES_OUTPUTS

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, Bootstrap]:
        plain = least_squares(weighted(self.history, self.onset, workers))
        if not (self.correct and is_stable(plain.coefficients, self.history.lags)):
            return plain
        yield Progress(0.0, "Measuring the bias")
        return bias_corrected(plain, seed, workers)

    def summary(self, reduced: Bootstrap) -> Mapping[str, Any]:
        return classical_summary(reduced, *[_NOT_CORRECTED] * (self.correct and reduced.bias is None))

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        yield f"Each equation is estimated by {'weighted ' * bool(self.onset)}least squares."
        if self.correct and _NOT_CORRECTED not in summary.get("warnings", ()):
            yield "Small-sample bias is corrected by Kilian's bootstrap after bootstrap."


def classical_summary(reduced: Bootstrap, *warnings: str) -> dict[str, Any]:
    if reduced.shock_scale is None and dominates(reduced.history, reduced.residuals):
        warnings += (_UNSCALED,)
    return {"log_likelihood": reduced.log_likelihood} | ({"warnings": list(warnings)} if warnings else {})
