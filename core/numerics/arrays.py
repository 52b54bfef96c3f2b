"""Names for the array types, and small dense algebra."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.signedinteger[Any]]


def qr_triangle(matrix: Array) -> Array:
    """R of the QR factorisation with no negative entry on its diagonal, so that R' = chol(matrix' matrix)."""
    triangle = np.asarray(np.linalg.qr(matrix, mode="r"))
    return triangle * np.where(np.diagonal(triangle, 0, -2, -1) < 0, -1.0, 1.0)[..., None]
