"""Each restriction in words, and how often it holds."""

from wold.core.identification.assumptions import read_assumptions
from wold.core.identification.pass_rates import restriction_table
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import Table
from wold.core.study.fit import LinearFit
from wold.core.study.plan import NoOptions, Output


def _table(fit: LinearFit, options: NoOptions, workers: Workers) -> Table:
    assumptions = read_assumptions(fit.model.history, fit.settings.shocks, fit.settings.restrictions)
    return restriction_table(assumptions, fit.reduced, fit.seed, workers)


RESTRICTIONS = Output("restrictions", "Restrictions", "Identification", _table, live=False)
