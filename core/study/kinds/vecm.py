"""The vector error-correction model."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from wold.core.dynamics.history import History
from wold.core.equations.residuals import counted
from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.settings import about
from wold.core.study.kinds.var import Replications
from wold.core.study.kinds.var_family import Estimator, VarModel
from wold.core.study.outputs.cointegration import VECM_OUTPUTS
from wold.core.study.plan import Output, Progress
from wold.core.var.error_correction import ErrorCorrection, Layout, error_correction
from wold.core.var.johansen import CASES, case_of, rank_tests
from wold.core.var.least_squares import log_likelihood
from wold.core.var.sample import require_least_squares


class Vecm(VarModel, frozen=True, kw_only=True, tag="vecm"):
    """Error correction (VECM)"""

    noun, described = "vector error-correction model", ("rank", "restricted")

    draws: Replications = 1000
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
        layout = Layout(history, case_of(self.constant, self.trend, self.restricted))
        rank, notes = self.rank, [f"The deterministic case is {CASES[layout.case]}."]
        if rank is None:
            rank = rank_tests(layout.eigenvalues(), history.periods, layout.case)[0].rank
            meaning = {0: ": a VAR in differences", n: ": a VAR in levels"}.get(rank, "")
            notes.append(f"The trace test at 5% gives a rank of {rank}{meaning}.")
        return ReducedRank(error_correction(layout, rank), notes)


@dataclass(frozen=True, eq=False)
class ReducedRank:
    form: ErrorCorrection
    notes: Sequence[str]
    outputs: Sequence[Output] = VECM_OUTPUTS

    def reduced_form(self, seed: int, workers: Workers) -> Generator[Progress, None, ErrorCorrection]:
        yield from ()
        return self.form

    def summary(self, reduced: ErrorCorrection) -> Mapping[str, Any]:
        return {
            "log_likelihood": log_likelihood(reduced.residuals),
            "rank": reduced.rank,
            "case": reduced.layout.case,
        }

    def describe(self, summary: Mapping[str, Any]) -> Iterator[str]:
        rank = counted(summary["rank"], "cointegrating relation")
        yield f"Its lags are counted in levels. It is estimated by Johansen's maximum likelihood, with {rank}."
