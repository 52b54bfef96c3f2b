"""Johansen's likelihood-ratio tests on a VECM's α and β, given its rank. Each gives None if the rank leaves no room."""

import numpy as np

from wold.core.errors import unknown
from wold.core.language.arithmetic import evaluate
from wold.core.language.tree import Call, Comparison, Name, Node
from wold.core.numerics.arrays import Array
from wold.core.var.error_correction import ErrorCorrection
from wold.core.var.inference import Statistic
from wold.core.var.least_squares import span, unexplained


def restricted_relations(form: ErrorCorrection, weights: Array) -> Statistic | None:
    """Of `weights @ β = 0`, in every relation."""
    levels, changes = _partialled(form)
    sizes = np.linalg.norm(levels, axis=0)
    forbidden = span((weights / sizes).T)
    count = forbidden.shape[1]
    allowed = np.linalg.qr(forbidden, mode="complete")[0][:, count:]
    return _ratio(form, levels / sizes @ allowed, changes, count)


def weak_exogeneity(form: ErrorCorrection, variable: int) -> Statistic | None:
    """Of a zero row in α: the variable does not adjust to any relation."""
    levels, changes = _partialled(form)
    own, others = changes[:, [variable]], np.delete(changes, variable, axis=1)
    return _ratio(form, unexplained(own, levels), unexplained(own, others), 1)


def linear_weights(equation: Node, terms: list[str]) -> Array:
    """The `c` of an equation `c' β = 0`, in which a term's name stands for its coefficient."""
    second = terms[:2][-1]
    if not isinstance(equation, Comparison) or equation.relation != "=":
        raise equation.error(f"Write an equation between coefficients, such as {terms[0]} = -{second}.")
    trials = np.random.default_rng(0).normal(size=(len(terms), 3))
    points = np.hstack([np.eye(len(terms)), trials])

    def resolve(node: Name | Call) -> Array:
        name = node.text if isinstance(node, Name) else node.function
        if isinstance(node, Call) or name not in terms:
            raise node.error(unknown("term", name, terms))
        return points[terms.index(name)]

    with np.errstate(all="ignore"):
        gaps = (
            evaluate(equation.left, resolve) - evaluate(equation.right, resolve) + np.zeros(points.shape[1])
        )
        weights, tried = np.split(gaps, [len(terms)])
        linear = np.isfinite(gaps).all() and np.allclose(weights @ trials, tried, 1e-9, 0)
    if not (linear and weights.any()):
        raise equation.error(
            "Expected a linear equation in the coefficients, with no number on its own: a relation has no scale. "
            f"For a coefficient of -1 on {second}, write {second} = -{terms[0]}."
        )
    return weights


def _partialled(form: ErrorCorrection) -> tuple[Array, Array]:
    """Columns with the cross-products of what `w` leaves of `z` and of `Δy`."""
    short, count = len(form.layout.others), len(form.layout.levels)
    corner = form.layout.triangle[short:, short:]
    return corner[:, :count], corner[:, count:]


def _ratio(form: ErrorCorrection, levels: Array, changes: Array, count: int) -> Statistic | None:
    if min(levels.shape[1], changes.shape[1]) < form.rank:
        return None
    restricted = np.linalg.svd(span(levels).T @ span(changes), compute_uv=False) ** 2
    gain = np.log1p(-restricted[: form.rank]) - np.log1p(-form.layout.eigenvalues()[: form.rank])
    return Statistic(float(form.history.periods * gain.sum()), form.rank * count)
