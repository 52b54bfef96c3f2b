"""Normal and gamma variates: the numbers that NumPy's generator gives, up to rounding, in under half the time.

The library branches on each normal's sign, which a processor guesses wrong half the time. The methods are Marsaglia
and Tsang's two of 2000: the ziggurat, and the cube of a normal.
"""

import math

import numpy as np
from numba.np.random.generator_core import next_uint64

from wold.core.numerics.arrays import Array
from wold.core.numerics.jit import kernel, step

_LAYERS = 256
_TAIL = 3.6541528853610088  # the edge of the base at which layers of equal area end at the peak
_UNIT = 2.0**-52
_FEW = 8000  # handing a generator to a kernel takes time and leaves cyclic garbage, which only more numbers repay


def _edges() -> Array:
    """The half-width of each layer under exp(−x²/2), from the top. The base, with the tail's area, is layer 0."""
    height = math.exp(-0.5 * _TAIL**2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [_TAIL]
    while len(edges) < _LAYERS - 1:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + math.exp(-0.5 * edges[-1] ** 2))))
    return np.array([area / height, *reversed(edges)])


_EDGES = _edges()
_INNER = np.array([_TAIL, 0.0, *_EDGES[1:-1]])  # within which a layer lies wholly under the curve
_SIGNED = _UNIT * np.concatenate([_EDGES, -_EDGES])


@step
def normal(random: np.random.Generator) -> float:
    while True:
        bits = next_uint64(random.bit_generator)
        layer = bits & np.uint64(_LAYERS - 1)
        size = np.int64((bits >> np.uint64(9)) & np.uint64(2**52 - 1))
        x = size * _SIGNED[bits & np.uint64(2 * _LAYERS - 1)]
        if abs(x) < _INNER[layer]:
            return x
        x = _near_the_curve(random, x, layer, size)
        if not np.isnan(x):
            return x


@kernel
def _near_the_curve(random: np.random.Generator, x: float, layer: int, size: np.int64) -> float:
    """The variate, or NaN to try again. It is seldom needed, and so is not inlined."""
    if layer > 0:
        low, high = np.exp(-0.5 * _EDGES[layer] ** 2), np.exp(-0.5 * _INNER[layer] ** 2)
        return x if low + (high - low) * random.random() < np.exp(-0.5 * x * x) else np.nan
    while True:
        beyond = -np.log1p(-random.random()) / _TAIL
        if -2 * np.log1p(-random.random()) > beyond * beyond:
            return -(_TAIL + beyond) if size >> 8 & 1 else _TAIL + beyond


@step
def gamma(random: np.random.Generator, shape: float) -> float:
    if shape <= 1:
        return random.standard_gamma(shape)
    d = shape - 1 / 3
    c = 1 / np.sqrt(9 * d)
    while True:
        x = normal(random)
        base = 1 + c * x
        if base > 0:
            cube, u = base * base * base, random.random()
            if u < 1 - 0.0331 * (x * x) * (x * x) or np.log(u) < 0.5 * x * x + d * (1 - cube + np.log(cube)):
                return d * cube


def normals(random: np.random.Generator, *shape: int) -> Array:
    if math.prod(shape) <= _FEW:
        return random.standard_normal(shape)
    out = np.empty(shape)
    _fill(random, out.reshape(-1))
    return out


@kernel
def _fill(random: np.random.Generator, out: Array) -> None:
    for i in range(len(out)):
        out[i] = normal(random)
