"""How strongly instruments move with the residuals that they are meant to explain."""

from dataclasses import dataclass

import numpy as np

from wold.core.errors import InputError
from wold.core.numerics.arrays import Array

WEAK_F = 10.0


@dataclass(frozen=True)
class FirstStage:
    """The regression of one residual on the instruments and a constant."""

    variable: str
    f: float
    robust_f: float  # the effective F of Montiel Olea and Pflueger; with one instrument, White's t squared
    r_squared: float


def first_stage(names: list[str], residuals: Array, instruments: Array) -> tuple[list[FirstStage], float]:
    """Each residual's regression on instruments of mean zero, and the Cragg–Donald F of all together."""
    dates, count = instruments.shape
    degrees, basis = dates - count - 1, np.linalg.qr(instruments)[0]
    centred = residuals - residuals.mean(axis=0)
    slopes = basis.T @ centred
    errors = centred - basis @ slopes
    explained, unexplained = np.square(slopes).sum(axis=0), np.square(errors).sum(axis=0)
    r_squared = explained / (explained + unexplained)
    for name, share in zip(names, r_squared, strict=True):
        if share < 1e-14:
            raise InputError(
                f"Nothing is identified: the residual of {name} is unrelated to the instruments."
            )
        if share > 1 - 1e-12:
            raise InputError(f"The instruments are the residual of {name} itself, so they add nothing.")
    robust = explained / (np.square(basis).sum(axis=1) @ np.square(errors) * dates / degrees)
    stages = zip(names, explained / count / (unexplained / degrees), robust, r_squared, strict=True)
    joint = np.linalg.eigvals(np.linalg.solve(errors.T @ errors, slopes.T @ slopes)).real.min()
    return [FirstStage(name, *map(float, numbers)) for name, *numbers in stages], float(
        joint * degrees / count
    )


def weakness(stages: list[FirstStage], joint: float) -> str:
    """A warning if the instruments fail the usual rule of thumb."""
    weakest = min(stages, key=lambda stage: stage.robust_f)
    if weakest.robust_f < WEAK_F:
        finding = f"The instrument is weak: the robust first-stage F of {weakest.variable} is {weakest.robust_f:.1f}"
    elif len(stages) > 1 and joint < WEAK_F:
        finding = f"The instruments hardly tell the shocks apart: the Cragg–Donald F is {joint:.1f}"
    else:
        return ""
    bands = (
        "allow for that" if len(stages) == 1 else "are unbounded, unless one shock is instrumented at a time"
    )
    return (
        f"{finding}, below {WEAK_F:.0f}. Estimates may be far off. The bands of responses, variance shares "
        f"and shocks {bands}; those of other results are too narrow."
    )
