"""The trace test by Cavaliere, Rahbek and Taylor's bootstrap, from the VECM fitted at the rank under test.

With a few variables and lags in 25 years of quarters, the limiting distribution rejects a true rank a third of
the time or more.
"""

from collections.abc import Iterator

import numpy as np

from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.error_correction import Layout, error_correction
from wold.core.var.inference import LEVEL
from wold.core.var.johansen import rank_tests
from wold.core.var.replications import Replicator

REPLICATIONS = 499
_CHUNK = 64
_BEYOND_DOUBT = 1e-3


def trace_p_value(layout: Layout, rank: int, workers: Workers) -> float:
    return max(_growing_p_value(layout, rank, workers))


def chosen_rank(layout: Layout, workers: Workers) -> int:
    """The first that is not rejected, with no more replications than it takes to know."""
    history, n = layout.history, len(layout.history.variables)
    # Reinsel and Ahn's correction errs towards too few relations, so what it rejects by far needs no bootstrap.
    corrected = rank_tests(layout.eigenvalues(), history.periods - n * history.lags, layout.case)[0].p_values
    for rank in np.flatnonzero(corrected > _BEYOND_DOUBT).tolist():
        if any(p > LEVEL for p in _growing_p_value(layout, rank, workers)):
            return rank
    return n


def _growing_p_value(layout: Layout, rank: int, workers: Workers) -> Iterator[float]:
    """After each chunk, what it would be if no later replication exceeded the data's statistic."""
    null, periods = error_correction(layout, rank), layout.history.periods
    free = Replicator(null.observations, null.coefficients, null.divisor)
    observed, exceeded = -np.log1p(-layout.eigenvalues()[rank:]).sum(), 1
    for block in blocks(REPLICATIONS, _CHUNK):
        workers.check()
        picks = stream(0, "rank", block.start).integers(periods, size=(block.stop - block.start, periods))
        under_null, unrestricted = (
            np.log(np.einsum("dii->di", each.estimates(null.pool, picks).root)).sum(axis=1)
            for each in (null.replicator, free)
        )
        exceeded += int(np.sum(2 * (under_null - unrestricted) >= observed))
        yield exceeded / (REPLICATIONS + 1)
