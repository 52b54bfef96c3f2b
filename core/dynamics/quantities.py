"""The value in every draw of any expression in a model's responses, shocks and coefficients."""

import numpy as np

from wold.core.dynamics.history import coefficient_name
from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.past import structural_shocks
from wold.core.dynamics.responses import cumulate, responses, variance_shares
from wold.core.dynamics.terms import SIGNATURES, Term, name_index, read_term
from wold.core.errors import unknown
from wold.core.language.arithmetic import evaluate
from wold.core.language.tree import Call, Name, Node, whole_number
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers


def quantity(model: LinearModel, expression: Node, workers: Workers) -> Array:
    """[step, draw], with one step unless a term covers a range of horizons or dates."""
    lengths = {1}

    def resolve(node: Name | Call) -> Array:
        if isinstance(node, Name):
            raise node.error("A name alone has no value. Write, say, response(variable, shock, horizon).")
        if node.function not in SIGNATURES:
            return _parameter(model, node)[None]
        values = term_values(model, read_term(node, model.history, model.shocks.names), workers)
        lengths.add(len(values))
        if len(lengths) > 2:
            raise node.error("The ranges in one expression must have the same length.")
        return values

    with np.errstate(all="ignore"):
        return evaluate(expression, resolve) + np.zeros((1, model.draws))


def term_values(model: LinearModel, term: Term, workers: Workers) -> Array:
    if term.long_run:
        return _long_run(model, term)[None]
    if term.function == "contribution":
        return _contribution(model, term, workers)[None]
    steps = slice(term.steps.start, term.steps.stop)
    if term.function == "coefficient":
        return model.structural_matrix()[None, :, term.shock, term.variable]
    if term.function == "shock":
        return structural_shocks(model, term.shock, workers, steps)
    if term.function == "variance":
        return next(variance_shares(model, [term.shock], term.steps[-1], workers))[steps, term.variable]
    paths = responses(model, term.shock, term.steps[-1], workers)[:, term.variable]
    return (cumulate(paths) if term.function == "cumulative" else paths)[steps]


def _long_run(model: LinearModel, term: Term) -> Array:
    n, lags = len(model.variables), model.lags
    # An error-correction model has the same number of exact unit roots in every draw.
    roots = np.linalg.eigvals(model.coefficients[0, :, : n * lags].reshape(n, lags, n).sum(axis=1))
    multiplier = long_run_multiplier(model.coefficients, lags, int((np.abs(roots - 1) < 1e-9).sum()))
    return np.einsum("di,di->d", multiplier[:, term.variable], model.impact[:, :, term.shock])


def _contribution(model: LinearModel, term: Term, workers: Workers) -> Array:
    """The shock's effect on the variable at the window's end, from its values within the window."""
    first, count = term.steps.start, len(term.steps)
    shocks = structural_shocks(model, term.shock, workers, slice(first, first + count))
    sized = shocks * model.scales(model.history.first + first, count)
    return (responses(model, term.shock, count - 1, workers)[::-1, term.variable] * sized).sum(axis=0)


def _parameter(model: LinearModel, call: Call) -> Array:
    variables = model.variables.names
    functions = {"lag", "covariance", *(regressor.term for regressor in model.history.regressors)}
    if call.function not in functions:
        raise call.error(unknown("function", call.function, [*SIGNATURES, *sorted(functions)]))
    if not call.arguments:
        raise call.error(f"{call.function}() needs a variable, as in the table of parameters.")
    first, *rest = call.arguments
    equation = name_index(first, "variable", variables)
    if call.function == "covariance" and len(rest) == 1:
        other = name_index(rest[0], "variable", variables)
        return np.einsum("dj,dj->d", model.impact[:, equation], model.impact[:, other])
    series = [node.text for node in rest if isinstance(node, Name)]
    numbers = [whole_number(node, "the lag") for node in rest if not isinstance(node, Name)]
    name = coefficient_name(
        call.function, variables[equation], "".join(series[:1]), next(iter(numbers), None)
    )
    known = model.history.coefficient_names(variables[equation])
    if name not in known or len(series) > 1 or len(numbers) > 1:
        raise call.error(unknown("coefficient", name, known))
    return model.coefficients[:, equation, known.index(name)]
