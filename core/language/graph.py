"""Expressions with shared parts stored once and constants folded; their exact derivatives; their tape."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np

from wold.core.language import tape as op
from wold.core.language.tape import Tape

_CONSTANT, _LEAF = -1, -2


class Graph:
    """A value is an index into `nodes`, which lists operands before their results."""

    def __init__(self) -> None:
        self.nodes: list[tuple[int, int, int]] = []
        self.constants: dict[int, float] = {}
        self.leaves: dict[int, Hashable] = {}
        self._varies: list[bool] = []
        self._known: dict[Hashable, int] = {}
        self.zero, self.one = self.constant(0.0), self.constant(1.0)

    def constant(self, number: float) -> int:
        if (known := self._known.get((_CONSTANT, number))) is not None:
            return known
        value = self._node((_CONSTANT, "nan" if math.isnan(number) else number), (_CONSTANT, 0, 0), False)
        self.constants.setdefault(value, float(number))
        return value

    def leaf(self, key: Hashable, varies: bool = True) -> int:
        """An input. Derivatives are taken with respect to those that vary."""
        value = self._node((_LEAF, key), (_LEAF, 0, 0), varies)
        self.leaves[value] = key
        return value

    def apply(self, operation: int, a: int, b: int | None = None) -> int:
        b = a if b is None else b
        if a in self.constants and b in self.constants:
            left, right = self.constants[a], self.constants[b]
            if operation in (op.ADD, op.SUBTRACT, op.MULTIPLY):  # which Python's floats never refuse
                return self.constant(op.operate(operation, left, right))
            with np.errstate(all="ignore"):
                return self.constant(op.operate(operation, np.float64(left), np.float64(right)))
        if operation in (op.ADD, op.MULTIPLY) and a < b:
            a, b = b, a
        if b == self.zero and operation in (op.ADD, op.SUBTRACT):
            return a
        if b == self.one and operation in (op.MULTIPLY, op.DIVIDE, op.POWER):
            return a
        if b == self.zero and operation in (op.MULTIPLY, op.POWER):
            return self.zero if operation == op.MULTIPLY else self.one
        node = (operation, a, b)
        return self._node(node, node, self._varies[a] or self._varies[b])

    def add(self, a: int, b: int) -> int:
        return self.apply(op.ADD, a, b)

    def subtract(self, a: int, b: int) -> int:
        return self.apply(op.SUBTRACT, a, b)

    def multiply(self, a: int, b: int) -> int:
        return self.apply(op.MULTIPLY, a, b)

    def divide(self, a: int, b: int) -> int:
        return self.apply(op.DIVIDE, a, b)

    def negate(self, a: int) -> int:
        return self.subtract(self.zero, a)

    def complement(self, a: int) -> int:
        return self.subtract(self.one, a)

    def scale(self, number: float, a: int) -> int:
        return self.multiply(self.constant(number), a)

    def normal_density(self, a: int) -> int:
        bell = self.apply(op.EXP, self.scale(-0.5, self.multiply(a, a)))
        return self.scale(1 / math.sqrt(2 * math.pi), bell)

    def varies(self, value: int) -> bool:
        return self._varies[value]

    def gradient(self, value: int) -> dict[int, int]:
        """The derivative with respect to each varying leaf, by one sweep from the result back to them."""
        slopes, found = {value: self.one}, {}
        for at in reversed(self.reach([value], self.varies)):
            operation, a, b = self.nodes[at]
            if (slope := slopes.get(at, self.zero)) == self.zero:
                continue
            if operation == _LEAF:
                found[at] = slope
                continue
            for side, operand in enumerate((a, b)):
                if self._varies[operand]:
                    part = self.multiply(slope, self._partial(at, side))
                    slopes[operand] = self.add(slopes.get(operand, self.zero), part)
        return found

    def reach(self, values: Iterable[int], follow: Callable[[int], bool] = lambda value: True) -> list[int]:
        """All that `values` are made from, in order."""
        seen, pending = set(), list(values)
        while pending:
            if (at := pending.pop()) not in seen and follow(at):
                seen.add(at)
                if self.nodes[at][0] >= 0:
                    pending.extend(self.nodes[at][1:])
        return sorted(seen)

    def tape(self, outputs: Sequence[int], inputs: Mapping[int, int], count: int) -> Tape:
        """`inputs` gives each leaf's position among `count` inputs; leaves may share one."""
        needed = self.reach(outputs)
        constants = [at for at in needed if at in self.constants]
        operations = [at for at in needed if self.nodes[at][0] >= 0]
        slots = {**inputs, **{at: slot for slot, at in enumerate(constants + operations, count)}}
        code = [(kind, slots[a], slots[b]) for kind, a, b in (self.nodes[at] for at in operations)]
        return Tape(
            np.array(code, np.int32).reshape(-1, 3),
            np.array([self.constants[at] for at in constants], float),
            np.array([slots[at] for at in outputs], np.int32),
        )

    def _node(self, key: Hashable, node: tuple[int, int, int], varies: bool) -> int:
        if (value := self._known.get(key)) is None:
            value = self._known[key] = len(self.nodes)
            self.nodes.append(node)
            self._varies.append(varies)
        return value

    def _partial(self, result: int, side: int) -> int:
        operation, a, b = self.nodes[result]
        match operation, side:
            case (op.ADD, _) | (op.SUBTRACT, 0):
                return self.one
            case op.SUBTRACT, 1:
                return self.constant(-1.0)
            case op.MULTIPLY, _:
                return a if side else b
            case op.DIVIDE, _:
                return self.divide(self.negate(result) if side else self.one, b)
            case op.POWER, 0:
                return self.multiply(b, self.apply(op.POWER, a, self.subtract(b, self.one)))
            case op.POWER, 1:
                return self.multiply(result, self.apply(op.LOG, a))
            case op.MAX | op.MIN, _:
                first = self.apply(op.LESS, b, a) if operation == op.MAX else self.apply(op.LESS, a, b)
                return self.complement(first) if side else first
            case op.EXP, 0:
                return result
            case op.LOG, 0:
                return self.divide(self.one, a)
            case op.SQRT, 0:
                return self.divide(self.constant(0.5), result)
            case op.NORMCDF, 0:
                return self.normal_density(a)
            case op.NORMINV, 0:
                return self.divide(self.one, self.normal_density(result))
            case op.ERF, 0:
                return self.scale(math.sqrt(8), self.normal_density(self.scale(math.sqrt(2), a)))
            case op.SIN, 0:
                return self.apply(op.COS, a)
            case op.COS, 0:
                return self.negate(self.apply(op.SIN, a))
            case op.ASIN, 0:
                return self.divide(self.one, self.apply(op.COS, result))
            case op.ATAN, 0:
                return self.divide(self.one, self.add(self.one, self.multiply(a, a)))
            case op.TANH, 0:
                return self.complement(self.multiply(result, result))
        return self.zero  # steps, and the unused second operand of a function
