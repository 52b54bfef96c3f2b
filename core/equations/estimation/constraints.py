"""Inequalities on a model's parameters. One that compares a parameter with a number is simply a bound."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from wold.core.equations.estimation.priors import bounds_of, prior_of
from wold.core.equations.estimation.quantities import Quantities
from wold.core.equations.model_file import Estimated
from wold.core.errors import InputError, within
from wold.core.inference.region import Region
from wold.core.language.parser import parse_model
from wold.core.language.tree import Binary, Call, Name, Node, Number
from wold.core.settings import replace as with_settings

_RELATIONS = ("<", "<=", ">", ">=")


def inequalities(text: str) -> Iterator[tuple[Node, Node]]:
    """The lesser and the greater side of each, as `0 < a < 1` holds two."""
    tree = parse_model(text)
    if not (isinstance(tree, Binary) and tree.operator in _RELATIONS):
        raise InputError(
            "Expected an inequality, such as alpha + beta < 1. To fix a parameter, give it a value."
        )
    while isinstance(tree, Binary) and tree.operator in _RELATIONS:
        left = (
            tree.left.right
            if isinstance(tree.left, Binary) and tree.left.operator in _RELATIONS
            else tree.left
        )
        yield (left, tree.right) if "<" in tree.operator else (tree.right, left)
        tree = tree.left


def constrained_region(
    constraints: Sequence[str], quantities: Quantities, rows: Mapping[str, Estimated]
) -> tuple[tuple[str, ...], Region]:
    """The text of each inequality that is not a mere bound, and the region of the parameters in `rows`.

    The ends of a prior's support are bounds under every method, as they say what a parameter can mean.
    """
    rows, texts, slacks = with_bounds(rows, constraints), [], []
    for position, text in enumerate(constraints if rows else ()):
        with within("constraints", position):
            for sides in inequalities(text):
                slack = quantities.slack(*sides)
                if not _as_bound(sides, rows):
                    texts.append(text)
                    slacks.append(slack)
    with within("estimated"):
        priors = [prior_of(*item) for item in rows.items()]
    lower, upper = np.array([(prior.lower, prior.upper) for prior in priors]).reshape(-1, 2).T.copy()
    return tuple(texts), Region(lower, upper, quantities.evaluator(slacks))


def _as_bound(sides: Sequence[Node], names: Collection[str]) -> tuple[str, str, float] | None:
    """The parameter, "lower" or "upper", and the value, if an inequality is no more than a bound."""
    for key, (parameter, number) in (("upper", sides), ("lower", sides[::-1])):
        if (name := _as_parameter(parameter)) in names and isinstance(number, Number):
            return name, key, number.value
    return None


def _as_parameter(node: Node) -> str:
    if isinstance(node, Call) and node.function in ("stderr", "corr"):
        return f"{node.function} " + ", ".join(a.text if isinstance(a, Name) else "" for a in node.arguments)
    return node.text if isinstance(node, Name) else ""


def with_bounds(rows: Mapping[str, Estimated], constraints: Sequence[str]) -> dict[str, Estimated]:
    rows = dict(rows)
    for position, text in enumerate(constraints):
        with within("constraints", position):
            for name, key, value in filter(None, (_as_bound(sides, rows) for sides in inequalities(text))):
                earlier = getattr(rows[name], key)
                tighter = value if earlier is None else (min if key == "upper" else max)(value, earlier)
                rows[name] = with_settings(rows[name], **{key: tighter})
                bounds_of(name, rows[name])
    return rows
