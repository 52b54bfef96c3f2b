"""Each restriction in words, and how often it holds."""

from wold.core.identification.exact import Exact
from wold.core.identification.pass_rates import restriction_table
from wold.core.identification.restricted import Restricted
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.study.fit import LinearFit
from wold.core.study.plan import NoOptions, Output


def _table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    assert isinstance(fit.scheme, Exact | Restricted)
    return restriction_table(fit.scheme.assumptions, fit.reduced, fit.seed, workers)


RESTRICTIONS = Output("restrictions", "Restrictions", "Identification", _table, live=False)
