"""From a syntax tree to a graph: the operators and functions of model files."""

import math
from collections.abc import Callable

from wold.core.errors import listing
from wold.core.language import tape as op
from wold.core.language.graph import Graph
from wold.core.language.tree import Binary, Call, Name, Negative, Node, Number


def _plain(operation: int) -> Callable[..., int]:
    return lambda g, *operands: g.apply(operation, *operands)


def _is_zero(g: Graph, a: int) -> int:
    return g.apply(op.EQUAL, a, g.zero)


def _absolute(g: Graph, a: int) -> int:
    return g.multiply(g.apply(op.SIGN, a), a)


def _standardised(g: Graph, a: int, mean: int = 0, sd: int = 1) -> int:
    """The defaults are the graph's first two values, which are zero and one."""
    return g.divide(g.subtract(a, mean), sd)


def _normal_cdf(g: Graph, *operands: int) -> int:
    return g.apply(op.NORMCDF, _standardised(g, *operands))


def _normal_pdf(g: Graph, a: int, mean: int = 0, sd: int = 1) -> int:
    return g.divide(g.normal_density(_standardised(g, a, mean, sd)), sd)


def _normal_quantile(g: Graph, a: int, mean: int = 0, sd: int = 1) -> int:
    return g.add(mean, g.multiply(sd, g.apply(op.NORMINV, a)))


def _hyperbolic(g: Graph, operation: int, a: int) -> int:
    return g.scale(0.5, g.apply(operation, g.apply(op.EXP, a), g.apply(op.EXP, g.negate(a))))


_OPERATORS: dict[str, Callable[..., int]] = {
    "+": Graph.add,
    "-": Graph.subtract,
    "*": Graph.multiply,
    "/": Graph.divide,
    "^": _plain(op.POWER),
    "<": _plain(op.LESS),
    ">": lambda g, a, b: g.apply(op.LESS, b, a),
    "<=": lambda g, a, b: g.complement(g.apply(op.LESS, b, a)),
    ">=": lambda g, a, b: g.complement(g.apply(op.LESS, a, b)),
    "==": _plain(op.EQUAL),
    "!=": lambda g, a, b: g.complement(g.apply(op.EQUAL, a, b)),
    "&&": lambda g, a, b: _is_zero(g, g.add(_is_zero(g, a), _is_zero(g, b))),
    "||": lambda g, a, b: g.complement(g.multiply(_is_zero(g, a), _is_zero(g, b))),
}

_ONE, _TWO, _NORMAL = (1,), (2,), (1, 3)
FUNCTIONS: dict[str, tuple[tuple[int, ...], Callable[..., int]]] = {
    "exp": (_ONE, _plain(op.EXP)),
    "log": (_ONE, _plain(op.LOG)),
    "ln": (_ONE, _plain(op.LOG)),
    "log10": (_ONE, lambda g, a: g.scale(1 / math.log(10), g.apply(op.LOG, a))),
    "sqrt": (_ONE, _plain(op.SQRT)),
    "cbrt": (
        _ONE,
        lambda g, a: g.multiply(g.apply(op.SIGN, a), g.apply(op.POWER, _absolute(g, a), g.constant(1 / 3))),
    ),
    "abs": (_ONE, _absolute),
    "sign": (_ONE, _plain(op.SIGN)),
    "floor": (_ONE, _plain(op.FLOOR)),
    "ceil": (_ONE, lambda g, a: g.negate(g.apply(op.FLOOR, g.negate(a)))),
    "max": (_TWO, _plain(op.MAX)),
    "min": (_TWO, _plain(op.MIN)),
    "sin": (_ONE, _plain(op.SIN)),
    "cos": (_ONE, _plain(op.COS)),
    "tan": (_ONE, lambda g, a: g.divide(g.apply(op.SIN, a), g.apply(op.COS, a))),
    "asin": (_ONE, _plain(op.ASIN)),
    "acos": (_ONE, lambda g, a: g.subtract(g.constant(math.pi / 2), g.apply(op.ASIN, a))),
    "atan": (_ONE, _plain(op.ATAN)),
    "sinh": (_ONE, lambda g, a: _hyperbolic(g, op.SUBTRACT, a)),
    "cosh": (_ONE, lambda g, a: _hyperbolic(g, op.ADD, a)),
    "tanh": (_ONE, _plain(op.TANH)),
    "erf": (_ONE, _plain(op.ERF)),
    "erfc": (_ONE, lambda g, a: g.scale(2, g.apply(op.NORMCDF, g.scale(-math.sqrt(2), a)))),
    "normcdf": (_NORMAL, _normal_cdf),
    "normpdf": (_NORMAL, _normal_pdf),
    "norminv": (_NORMAL, _normal_quantile),
    "logncdf": (_NORMAL, lambda g, a, *rest: _normal_cdf(g, g.apply(op.LOG, a), *rest)),
}
"""For each function, the numbers of arguments that it takes, and how to build it."""


def _logged(node: Node) -> Node | None:
    is_log = isinstance(node, Call) and node.function == "log" and len(node.arguments) == 1
    return node.children[0] if is_log else None


def lower(graph: Graph, node: Node, resolve: Callable[[Name | Call], int | None]) -> int:
    """`resolve` gives the value of each name and call, or None for a call that is one of FUNCTIONS."""
    match node:
        case Number():
            return graph.constant(node.value)
        case Negative():
            return graph.negate(lower(graph, node.operand, resolve))
        case Binary():
            first, links = node.chain()
            if links[0].operator == "-" and (a := _logged(first)) and (b := _logged(links[0].right)):
                # MATLAB's logs of two negative numbers have a real difference, and model files rely on it.
                ratio = graph.divide(lower(graph, a, resolve), lower(graph, b, resolve))
                value, links = graph.apply(op.LOG, ratio), links[1:]
            else:
                value = lower(graph, first, resolve)
            for link in links:
                value = _OPERATORS[link.operator](graph, value, lower(graph, link.right, resolve))
            return value
        case Name() | Call() if (resolved := resolve(node)) is not None:
            return resolved
        case Call():
            counts, build = FUNCTIONS[node.function.lower()]
            if len(node.arguments) not in counts:
                plural = "s" * (counts != _ONE)
                raise node.error(f"{node.function}() takes {listing(counts, 'or')} argument{plural}.")
            return build(graph, *[lower(graph, argument, resolve) for argument in node.arguments])
    raise node.error("Expected a value here, not an equation.")
