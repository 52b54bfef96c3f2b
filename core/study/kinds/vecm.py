"""The vector error-correction model."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from wold.core.data.periods import Period
from wold.core.dynamics.history import History
from wold.core.errors import InputError, counted
from wold.core.numerics.parallel import Workers
from wold.core.settings import about
from wold.core.study.kinds.var import PandemicTreatment, Replications, classical_summary
from wold.core.study.kinds.var_family import Estimator, VarModel
from wold.core.study.outputs.error_correction import VECM_OUTPUTS
from wold.core.study.plan import Output, Progress
from wold.core.var.error_correction import ErrorCorrection, error_correction
from wold.core.var.estimable import require_least_squares
from wold.core.var.johansen import CASES, Case, case_of, rank_tests
from wold.core.var.observations import weighted
from wold.core.var.pandemic import striking_onset
from wold.core.var.reduced_rank import Layout


class Vecm(VarModel, frozen=True, kw_only=True, tag="vecm"):
    """Error correction (VECM)"""

    noun, described = "vector error-correction model", ("rank", "restricted")

    draws: Replications = 1000
    pandemic: PandemicTreatment = "off"
    rank: Annotated[
        int | None,
        about(
            "Rank",
            "The number of cointegrating relations among the variables, which are in levels.",
            section="Cointegration",
            blank="by the trace test at 5%",
            ge=0,
        ),
    ] = None
    restricted: Annotated[
        bool,
        about(
            "Restricted term",
            "The trend, or if there is none the constant, enters the cointegrating relations only.",
            section="Cointegration",
        ),
    ] = False

    def estimator(self, history: History) -> Estimator:
        n = len(history.variables)
        if self.trend and not self.constant:
            raise InputError("A VECM with a trend needs a constant too.", "constant")
        if self.restricted and not self.constant:
            raise InputError("There is no constant or trend to restrict.", "restricted")
        if self.rank is not None and self.rank > n:
            raise InputError(f"{n} variables have at most {n} relations, not {self.rank}.", "rank")
        require_least_squares(history)
        case = case_of(self.constant, self.trend, self.restricted)
        return ReducedRank(history, striking_onset(history, self.pandemic), case, self.rank)


@dataclass(frozen=True, eq=False)
class ReducedRank:
    history: History
    onset: Period | None
    case: Case
    rank: int | None
    outputs: Sequence[Output] = VECM_OUTPUTS

    @property
    def notes(self) -> Sequence[str]:
        return (f"The deterministic case is {CASES[self.case]}.",)

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ErrorCorrection]:
        yield Progress(0.0, "Estimating the relations")
        layout = Layout(weighted(self.history, self.onset, workers), self.case)
        if (rank := self.rank) is None:
            # Not the bootstrap, which has less power: a rank too low is worse, as it imposes false unit roots.
            rank = rank_tests(layout.eigenvalues(), self.history.periods, self.case)[0].rank
        return error_correction(layout, rank)

    def summary(self, reduced: ErrorCorrection) -> Mapping[str, Any]:
        meanings = {0: ", a VAR in differences", len(self.history.variables): ", as if all were stationary"}
        chosen = (
            f"The trace test at 5% gives a rank of {reduced.rank}{meanings.get(reduced.rank, '')}. "
            "In short samples it often errs: see Cointegration tests, then set the rank."
        )
        summary = classical_summary(reduced, *[chosen] * (self.rank is None))
        return summary | {"rank": reduced.rank, "case": self.case}

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        rank = counted(summary["rank"], "cointegrating relation")
        yield f"Its lags are counted in levels. It is estimated by Johansen's maximum likelihood, with {rank}."
