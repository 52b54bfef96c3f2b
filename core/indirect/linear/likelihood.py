"""Direct inference on simulated samples, to compare indirect inference with."""

import math

import numpy as np

from wold.core.data.periods import Frequency, Period
from wold.core.data.series import Series
from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.equations.estimation.state_space import StateSpace
from wold.core.indirect.auxiliary.cross_products import cross_products, sweep
from wold.core.indirect.draws import Draws
from wold.core.indirect.linear.recovery import Recovered
from wold.core.indirect.linear.subject import Solved
from wold.core.inference.distance import finish
from wold.core.inference.maximum import Maximum, search
from wold.core.inference.newton import Batched
from wold.core.inference.region import Region
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


class Likelihood:
    """Of any sample of `periods`, given its first `presample` dates. Raises InputError if the model has none."""

    def __init__(self, solved: Solved, periods: int, presample: int = 0) -> None:
        example = solved.process.samples(Draws(0, "example", periods, 1), 0)[..., 0]
        series = {
            name: Series(name, Period(Frequency.UNDATED, 1), np.asarray(values, np.float64))
            for name, values in zip(solved.subject.observed, example, strict=True)
        }
        form = StateSpace(solved.subject.solver, EstimationSettings(presample=presample), series)
        self._form = form.started(solved.free)
        self._form.require_likelihood(solved.free)
        self.free, self.presample = solved.free, self._form.presample

    def of(self, data: Array, workers: Workers) -> Batched:
        """As a function of the parameters, for `data` [observed, date]."""
        form = self._form.changed(data=np.ascontiguousarray(data.T))

        def function(points: Array) -> Array:
            totals = np.zeros(len(points))
            for first in range(0, len(points), 8):
                workers.check()
                form.add_log_likelihood(np.ascontiguousarray(points[first : first + 8]), totals[first:])
            return totals

        return function

    def maximum(self, data: Array, region: Region, workers: Workers) -> Maximum:
        """The nearest to the model's own values."""
        return finish(search(self.of(data, workers), region, self.free))

    def ratios(self, samples: Array, lags: int, workers: Workers) -> Array:
        """Twice the log likelihood of a VAR less that of the model as it stands, for each sample."""
        size, dates = len(samples), samples.shape[1] - self.presample
        model = np.array([self.of(data, workers)(self.free[None])[0] for data in np.moveaxis(samples, 2, 0)])
        unrestricted = _var_log_determinants(samples[:, self.presample - lags :], lags)
        return -dates * (unrestricted + size * (1 + math.log(2 * math.pi))) - 2 * model


def refitted_ratio(data: Array, recovered: Recovered, lags: int) -> float:
    """The same with the error processes refitted and the shocks' covariance free, from the one-step errors."""
    dates, process = min(len(recovered.innovations), data.shape[1] - lags), recovered.process
    surprises = recovered.innovations[-dates:] @ process.loading[process.states :, process.states :].T
    model = np.linalg.slogdet(np.atleast_2d(np.cov(surprises.T, ddof=0)))[1]
    return float(dates * (model - _var_log_determinants(data[:, -dates - lags :, None], lags)[0]))


def _var_log_determinants(samples: Array, lags: int) -> Array:
    """Of the residual covariance of a VAR with a constant."""
    columns = np.array([(s, lag) for lag in (*range(1, lags + 1), 0) for s in range(len(samples))])
    squares = sweep(cross_products(np.ascontiguousarray(samples), columns)[1], len(samples) * lags)[1]
    with np.errstate(invalid="ignore"):
        return np.linalg.slogdet(np.moveaxis(squares, 2, 0) / (samples.shape[1] - lags))[1]
