"""The trace test by Cavaliere, Rahbek and Taylor's bootstrap, from the VECM fitted at the rank under test.

With a few variables and lags in 25 years of quarters, the limiting distribution rejects a true rank a third of
the time or more.
"""

import numpy as np

from wold.core.numerics.parallel import Workers, blocks, stream
from wold.core.var.error_correction import Layout, error_correction
from wold.core.var.replications import Replicator

MOST_VARIABLES = 12
_REPLICATIONS = 499
_CHUNK = 64


def trace_p_value(layout: Layout, rank: int, workers: Workers) -> float:
    """The same for every seed."""
    null, periods = error_correction(layout, rank), layout.history.periods
    free = Replicator(null.observations, null.coefficients, null.divisor)
    observed, exceeded = -np.log1p(-layout.eigenvalues()[rank:]).sum(), 1
    for block in blocks(_REPLICATIONS, _CHUNK):
        workers.check()
        picks = stream(0, "rank", block.start).integers(periods, size=(block.stop - block.start, periods))
        under_null, unrestricted = (
            np.log(np.einsum("dii->di", each.estimates(null.pool, picks).root)).sum(axis=1)
            for each in (null.replicator, free)
        )
        exceeded += int(np.sum(2 * (under_null - unrestricted) >= observed))
    return exceeded / (_REPLICATIONS + 1)
