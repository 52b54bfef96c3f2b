"""The value in every draw of any expression in a model's responses, shocks and coefficients."""

import numpy as np

from wold.core.dynamics.history import coefficient_name
from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.past import structural_shocks
from wold.core.dynamics.responses import cumulate, responses, variance_shares
from wold.core.dynamics.terms import SIGNATURES, Term, name_index, read_term
from wold.core.errors import InputError, unknown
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
    if term.long_run or term.function == "contribution":
        raise InputError("This term has no density.")
    steps = slice(term.steps.start, term.steps.stop)
    if term.function == "coefficient":
        return model.structural_matrix()[None, :, term.shock, term.variable]
    if term.function == "shock":
        return structural_shocks(model, term.shock, workers, steps)
    if term.function == "variance":
        return next(variance_shares(model, [term.shock], term.steps[-1], workers))[steps, term.variable]
    paths = responses(model, term.shock, term.steps[-1], workers)[:, term.variable]
    return (cumulate(paths) if term.function == "cumulative" else paths)[steps]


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
