"""OLS, 2SLS, LIML and 3SLS."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from wold.core.equations.estimation.conditions import require_identified
from wold.core.equations.estimation.problem import Problem
from wold.core.equations.estimation.regressions import Regression
from wold.core.equations.estimation.unknowns import Demands
from wold.core.errors import InputError, listing, within
from wold.core.inference.region import sizes
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.study.methods.fit import Estimate
from wold.core.study.methods.steps import Step, allowed_draws, best_of, boundary_report
from wold.core.study.plan import Output
from wold.core.var.inference import Statistic

_WEAK = 10
_HOW = {
    "ols": "Each equation is estimated by ordinary least squares.",
    "2sls": "Each equation is estimated by two-stage least squares.",
    "liml": "Each equation is estimated by limited-information maximum likelihood.",
    "3sls": "The equations are estimated jointly by three-stage least squares.",
    "iterated_3sls": "The equations are estimated jointly by iterated three-stage least squares.",
}


class Instrumental:
    demands: ClassVar = Demands(classical=True, most=2000)
    outputs: Sequence[Output] = ()

    def __init__(self, problem: Problem) -> None:
        self.problem, self.name = problem, problem.settings.method
        self.how = _HOW[self.name]
        self.notes = ["OLS is biased in an equation that has another current variable."] * (
            self.name == "ols"
        )
        with within(problem.settings.place):
            self.regressions = problem.regressions
            if self.name != "ols":
                require_identified(self.regressions)

    def steps(self, seed: int, workers: Workers) -> Iterator[Step]:
        problem, regressions, fitted = self.problem, self.regressions, self._fit()
        point, rows = regressions.with_shocks(fitted.free), regressions.coefficients
        covariance = np.zeros((len(point), len(point)))
        covariance[np.ix_(rows, rows)] = fitted.covariance
        unreliable, summary = set(range(len(point))) - set(rows.tolist()), self._statistics(fitted)
        divisor = "each equation's degrees of freedom" if self.name in ("ols", "2sls") else "the observations"
        note = f"Standard errors divide sums of squares by {divisor}."
        resample = None
        if problem.region.holds(point):
            resample = allowed_draws(problem, partial(regressions.scatter, fitted))
        else:
            point, summary = yield from self._constrained(fitted, workers)
            unreliable, note = set(range(len(point))), "At a boundary there are no valid standard errors."
        with within(problem.settings.place):
            problem.form.require_likelihood(point)
        if self.name != "ols":
            summary["warnings"] = summary.get("warnings", []) + self._weakness(point)
        estimate = Estimate(point, summary, covariance, tuple(sorted(unreliable)), note, resample)
        yield Step(
            1.0, f"{self.name.upper().replace('_', ' ')} · {problem.dates:,} observations", lambda: estimate
        )

    def _constrained(
        self, fitted: Regression, workers: Workers
    ) -> Generator[Step, None, tuple[Array, dict[str, Any]]]:
        """The estimator's own criterion, maximised over the region."""
        problem, regressions = self.problem, self.regressions
        start = problem.starts()[0]

        def criterion(points: Array) -> Array:
            workers.check()
            # The shocks' parameters play no part in it, so they are tied to where they start.
            strayed = np.delete((points - start) / sizes(start), regressions.coefficients, axis=1)
            fits = [regressions.criterion(fitted, self.name != "ols", point) for point in points]
            return np.array(fits) - np.square(strayed).sum(axis=1)

        found, _ = yield from best_of(criterion, problem.region, [start], "Criterion", (0.0, 0.95))
        if not problem.region.holds(point := regressions.with_shocks(found.point)):
            raise InputError("This method cannot restrict the shocks' covariance. Use ml or fiml.", "method")
        limits, warnings = boundary_report(problem, found, "The estimate")
        return point, {"on_boundary": limits, "warnings": warnings}

    def _weakness(self, point: Array) -> list[str]:
        regressions = self.regressions
        weak = [
            f"{regressions.structure.name(row)} ({strength:.1f})"
            for row, strength in zip(regressions.rows, regressions.strengths(point), strict=True)
            if strength < _WEAK
        ]
        return [
            f"The instruments are weak for {listing(weak, most=4)}: with a Cragg-Donald statistic under {_WEAK}, "
            "standard errors and bands may be too narrow."
        ] * bool(weak)

    def _fit(self) -> Regression:
        regressions, start = self.regressions, self.problem.solver.values
        if self.name == "liml":
            return regressions.limited_information(start)
        if self.name in ("ols", "2sls"):
            return regressions.least_squares(start, self.name == "2sls")
        return regressions.three_stage(start, self.name == "iterated_3sls")

    def _statistics(self, fitted: Regression) -> dict[str, Any]:
        regressions = self.regressions
        if fitted.kappa is not None:
            names = map(regressions.structure.name, regressions.rows)
            return {"kappa": dict(zip(names, fitted.kappa.tolist(), strict=True))}
        surplus = regressions.instruments * len(regressions.rows) - len(regressions.coefficients)
        if "3sls" not in self.name or not surplus:
            return {}
        test = Statistic(-2 * regressions.criterion(fitted, True, fitted.free), surplus)
        return {"hansen_sargan": {"statistic": test.value, "df": test.df, "p_value": test.p_value}}
