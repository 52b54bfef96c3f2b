"""Write a lane tape by doing array arithmetic on symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from wold.core.errors import InputError
from wold.core.numerics import lane_tape
from wold.core.numerics.arrays import Array, Indices
from wold.core.numerics.lane_tape import GIVEN, PRODUCTS, Code, spread

MAX_PRODUCTS = 40_000_000

_ZERO, _ONE, _MINUS_ONE = range(3)
_NO_PAIRS = np.empty(0, np.int32)
_OPERATIONS: dict[np.ufunc, int] = {
    np.divide: lane_tape.DIVIDE,
    np.sqrt: lane_tape.SQRT,
    np.absolute: lane_tape.ABSOLUTE,
    np.sign: lane_tape.SIGN,
    np.minimum: lane_tape.MINIMUM,
    np.log: lane_tape.LOG,
    np.exp: lane_tape.EXP,
    np.power: lane_tape.POWER,
}


class Tape:
    """Products with a known zero are never written, so triangular matrices cost half."""

    def __init__(self) -> None:
        self._parts: list[tuple[Indices, Indices, Indices, Indices, Array]] = []
        self._size = self._pairs = 0
        self._append(GIVEN, np.zeros(3, np.int32), constants=np.array([0.0, 1.0, -1.0]))

    def inputs(self, present: ArrayLike) -> Symbol:
        """A new input wherever `present` is true, and zero elsewhere."""
        return self._given(np.asarray(present, bool), np.zeros(np.shape(present), np.int32))

    def symbol(self, value: Symbol | ArrayLike) -> Symbol:
        if isinstance(value, Symbol):
            return value
        numbers = np.asarray(value, float)
        at = np.asarray((numbers == 1) * _ONE + (numbers == -1) * _MINUS_ONE, np.int32)
        other = (at == _ZERO) & (numbers != 0)
        return self._given(other, at, numbers[other])

    def join(self, parts: Sequence[Symbol], axis: int = 0) -> Symbol:
        return Symbol(self, np.concatenate([np.atleast_1d(part.at) for part in parts] or [_NO_PAIRS], axis))

    def stack(self, parts: Sequence[Symbol], axis: int = 0) -> Symbol:
        return Symbol(self, np.stack([part.at for part in parts], axis))

    def products(self, left: Indices, right: Indices) -> Symbol:
        """Sums of products along the last axis."""
        if self._pairs + np.broadcast(left, right).size > MAX_PRODUCTS:
            raise InputError(
                f"Testing one draw would take over {MAX_PRODUCTS:,} multiplications. Restrict nearer horizons, "
                "or use fewer variables or lags.",
                "restrictions",
            )
        kept = (left != _ZERO) & (right != _ZERO)
        counts = kept.sum(axis=-1)
        left, right = (np.broadcast_to(side, kept.shape)[kept] for side in (left, right))
        at, written = np.zeros(counts.shape, np.int32), counts > 0
        if len(left) == written.sum() and ((left == _ONE) | (right == _ONE)).all():
            at[written] = left + right - _ONE
        else:
            at[written] = self._append(PRODUCTS, counts[written], left, right)
        return Symbol(self, at)

    def apply(self, operation: int, left: Indices, right: Indices) -> Symbol:
        left, right = np.broadcast_arrays(left, right)
        at = self._append(operation, np.ones(left.size, np.int32), left.ravel(), right.ravel())
        return Symbol(self, at.reshape(left.shape))

    def program(self, outputs: Symbol) -> Program:
        """Only what these outputs need."""
        operations, counts, left, right, constants = map(np.concatenate, zip(*self._parts, strict=True))
        needed = np.zeros(self._size, np.int32)
        needed[outputs.at] = 1
        spread(Code(operations, _starts(counts), left, right, constants), needed, False)
        live = needed > 0
        number, pairs = np.where(live, np.cumsum(needed) - 1, -1).astype(np.int32), np.repeat(live, counts)
        code = Code(
            operations[live],
            _starts(counts[live]),
            number[left[pairs]],
            number[right[pairs]],
            constants[live],
        )
        return Program(code, number, number[outputs.at], np.flatnonzero(code.operations != GIVEN))

    def _given(self, new: Any, at: Indices, constants: Array | None = None) -> Symbol:
        if count := int(new.sum()):
            at[new] = self._append(GIVEN, np.zeros(count, np.int32), constants=constants)
        return Symbol(self, at)

    def _append(
        self,
        operation: int,
        counts: Indices,
        left: Indices = _NO_PAIRS,
        right: Indices = _NO_PAIRS,
        constants: Array | None = None,
    ) -> Indices:
        count = len(counts)
        values = np.zeros(count) if constants is None else constants
        self._parts.append((np.full(count, operation, np.int32), counts, left, right, values))
        self._size, self._pairs = self._size + count, self._pairs + len(left)
        return np.arange(self._size - count, self._size, dtype=np.int32)


def _starts(counts: Indices) -> Indices:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Symbol(NDArrayOperatorsMixin):
    """An array of registers, which NumPy's operators and a few of its functions accept."""

    tape: Tape
    at: Indices

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, key: Any) -> Symbol:
        return Symbol(self.tape, np.asarray(self.at[key]))

    @property
    def T(self) -> Symbol:
        return Symbol(self.tape, self.at.T)

    @property
    def flat(self) -> Symbol:
        """Every element that is not a known zero."""
        return self[self.at != _ZERO]

    def dot(self, other: Symbol | ArrayLike) -> Symbol:
        """Sums of products along the last axis of both."""
        return self.tape.products(self.at, self.tape.symbol(other).at)

    def sum(self) -> Symbol:
        return self.tape.products(self.at, np.array([_ONE], np.int32))

    def shortfall(self) -> Symbol:
        """Zero where positive, and otherwise the distance from passing, which is never zero."""
        return self.tape.apply(lane_tape.SHORTFALL, self.at, self.at)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *operands: Any, **options: Any) -> Any:
        tape = self.tape
        if ufunc is np.power and not isinstance(operands[1], Symbol) and operands[1] == 2:
            return self * self
        first = tape.symbol(operands[0]).at
        last = tape.symbol(operands[1]).at if len(operands) > 1 else first
        if ufunc is np.matmul:
            return tape.products(first[..., None, :] if last.ndim > 1 else first, last.T)
        if ufunc is np.multiply:
            return tape.products(first[..., None], last[..., None])
        if ufunc is np.negative:
            return self * -1.0
        if ufunc is np.add or ufunc is np.subtract:
            signs = np.array([_ONE, _ONE if ufunc is np.add else _MINUS_ONE], np.int32)
            return tape.products(np.stack(np.broadcast_arrays(first, last), -1), signs)
        return tape.apply(_OPERATIONS[ufunc], first, last)


@dataclass(frozen=True, eq=False)
class Program:
    code: Code
    number: Indices  # the register here of each register of the tape; −1 if it is not needed
    outputs: Indices
    whole: Indices  # every instruction

    def locate(self, symbol: Symbol) -> tuple[Indices, Indices]:
        """The flat positions in a symbol of the inputs that the program needs, and their registers."""
        at = symbol.at.ravel()
        positions = np.flatnonzero((at != _ZERO) & (self.number[at] >= 0))
        return positions, self.number[at[positions]]

    def after(self, registers: Indices) -> Indices:
        """The instructions to run again when these registers change."""
        changed = np.zeros(len(self.code.operations), np.int32)
        changed[registers] = 1
        spread(self.code, changed, True)
        changed[registers] = 0
        return np.flatnonzero(changed)

    def cost(self, instructions: Indices) -> int:
        """Roughly the time that instructions take, in multiplications."""
        return int(np.diff(self.code.starts)[instructions].sum()) + 2 * len(instructions)


def divide_by_lower(numerator: Symbol, lower: Symbol) -> Symbol:
    """`numerator @ inverse(lower)`, from the last column back."""
    tape, columns = lower.tape, list[Symbol]()
    for j in reversed(range(len(lower))):
        rest = numerator[:, j] - tape.stack(columns, 1) @ lower[j + 1 :, j] if columns else numerator[:, j]
        columns.insert(0, rest * (1 / lower[j, j]))
    return tape.stack(columns, 1)


def orthonormal(vector: Symbol, basis: Sequence[Symbol], passes: int = 1) -> tuple[Symbol, Symbol]:
    """The direction and the length of the part of a vector that an orthonormal basis leaves out.

    A second pass removes what rounding leaves when that part is small.
    """
    for _ in range(passes if basis else 0):
        rows = vector.tape.stack(basis)
        vector = vector - (rows @ vector) @ rows
    length: Any = np.sqrt(vector.dot(vector))
    return vector * (1 / length), length


def inverse(matrix: Symbol) -> Symbol:
    """By orthogonalising the rows, which needs no pivots."""
    rows: list[Symbol] = []
    for i in range(len(matrix)):
        rows.append(orthonormal(matrix[i], rows, 2)[0])
    turned = matrix.tape.stack(rows).T
    return divide_by_lower(turned, matrix @ turned)
