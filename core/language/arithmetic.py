"""Evaluate a syntax tree on arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wold.core.language.tree import Binary, Call, Comparison, Name, Negative, Node, Number

OPERATORS: dict[str, np.ufunc] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
}
FUNCTIONS: dict[str, np.ufunc] = {"log": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.absolute}


def evaluate(node: Node, resolve: Callable[[Name | Call], Any]) -> Any:
    """Do the arithmetic; `resolve` gives the value of each name, and of each call that is not arithmetic."""
    match node:
        case Number():
            return node.value
        case Negative():
            return np.negative(evaluate(node.operand, resolve))
        case Binary():
            return OPERATORS[node.operator](evaluate(node.left, resolve), evaluate(node.right, resolve))
        case Call(function=function, arguments=(argument,)) if function in FUNCTIONS:
            return FUNCTIONS[function](evaluate(argument, resolve))
        case Call() if node.function in FUNCTIONS:
            raise node.error(f"{node.function}() takes one argument.")
        case Name() | Call():
            return resolve(node)
        case Comparison():
            raise node.error("A comparison cannot be used here.")
    raise node.error("A date or a range cannot be used in arithmetic.")
