"""Importance weights for zeros (Arias, Rubio-Ramírez and Waggoner, 2018) and narrative episodes."""

import numpy as np

from wold.core.dynamics.long_run import long_run_multiplier
from wold.core.dynamics.recursion import propagate
from wold.core.dynamics.terms import LONG_RUN
from wold.core.errors import InputError
from wold.core.identification.assumptions import Assumptions
from wold.core.identification.episodes import episodes
from wold.core.identification.long_run import common_trends
from wold.core.identification.restrictions import Cell
from wold.core.identification.sample import StructuralDraws
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers
from wold.core.var.reduced_form import ReducedForm

_NOTABLE_SCALE_RATIO, _MOST_SCALE_RATIO = 100, 10_000


def check_scales(assumptions: Assumptions) -> list[str]:
    """Refuse, or note, units that would decide the weights for zeros. Those on coefficients alone have no units."""
    if assumptions.exact or all(
        cell.function == "coefficient" for some in assumptions.zeros for cell in some
    ):
        return []
    history = assumptions.history
    sizes, names = np.diff(history.values, axis=0).std(axis=0), history.variables.names
    small, large = int(sizes.argmin()), int(sizes.argmax())
    if sizes[large] <= _NOTABLE_SCALE_RATIO * sizes[small]:
        return []
    powers = np.log10(np.maximum(sizes, 1e-300))
    gaps = powers - np.median([*powers, 0])  # the 0 settles a tie in favour of moves of about 1
    odd = large if gaps[large] >= -gaps[small] else small
    advice = f"{'divide' if odd == large else 'multiply'} it by {10 ** abs(gaps[odd].round()):,.0f}"
    if (history.values[:, odd] > 0).all() and odd == large:
        advice = f"take 100*log of it or {advice}"
    ratio = 10 ** min(powers[large] - powers[small], 300)
    text = (
        f"With zeros, the result depends on the variables' units, and {names[large]} moves "
        f"{float(f'{ratio:.2g}'):,.0f} times as much as {names[small]}. "
        f"Use {names[odd]} in other units: {advice}."
    )
    if ratio > _MOST_SCALE_RATIO:
        raise InputError(f"{text} The limit is {_MOST_SCALE_RATIO:,} times.", "restrictions")
    return [text]


class Weigher:
    """Completes the weights of accepted draws, which come with `1 / Π det(R P R')^½`."""

    def __init__(self, assumptions: Assumptions, reduced: ReducedForm, wanted: int) -> None:
        self._wanted, self._weighed, self._spent = wanted, 0, np.zeros(1)
        self._assumptions, self._trends = assumptions, common_trends(reduced, len(assumptions.order))
        self._zeros = [(shock, cell) for shock, cells in enumerate(assumptions.zeros) for cell in cells]
        self._episodes = episodes(assumptions, reduced)

    def weigh(self, random: np.random.Generator, draws: StructuralDraws, workers: Workers) -> Array:
        """Returns the work that each episode took, for `charge`."""
        work = np.zeros(len(self._episodes))
        if not len(draws):
            return work
        if self._assumptions.exact:
            # The zeros then only name the shocks of each reduced form, as a classical scheme does.
            draws.log_weight[:] = 0.0
        elif self._zeros:
            draws.log_weight[:] += log_jacobian(
                draws, self._zeros, self._assumptions.history.lags, self._trends
            )
        for i, episode in enumerate(self._episodes):
            probability, work[i] = episode.probability(random, draws, workers)
            draws.log_weight[:] -= np.log(probability)
        return work

    def charge(self, work: Array, draws: int) -> None:
        """End a run whose weights cost too much. Called in the chunks' order, so that threads cannot change that."""
        self._spent, self._weighed = self._spent + work, min(self._weighed + draws, self._wanted)
        for episode, spent in zip(self._episodes, self._spent, strict=False):
            episode.require_affordable(spent, self._weighed)


def log_jacobian(draws: StructuralDraws, zeros: list[tuple[int, Cell]], lags: int, trends: int = 0) -> Array:
    """½ log det(J J'), where J is the derivative of the zeros by `B` and `F_l` in `B y_t = Σ F_l y_{t−l} + u_t`.

    The responses are `Θ(z) = (B − Σ F_l z^l)⁻¹`, so `dΘ(z) = −Θ(z) (dB − Σ dF_l z^l) Θ(z)`.
    """
    impact = draws.impact
    if all(cell == Cell("response", cell.variable) for _, cell in zeros):
        rows, columns = impact[:, [cell.variable for _, cell in zeros]], impact[:, :, [j for j, _ in zeros]]
        gram = np.einsum("dri,dsi->drs", rows, rows) * np.einsum("dir,dis->drs", columns, columns)
        return 0.5 * np.linalg.slogdet(gram)[1]

    steps, n = {cell.step for _, cell in zeros}, impact.shape[1]
    last = max(0, *steps)
    paths = np.stack([propagate(draws.coefficients, lags, c[None], last + 1, Workers()) for c in impact.T])
    theta = paths.transpose(3, 1, 2, 0)  # [draw, horizon, variable, shock]
    lasting = long_run_multiplier(draws.coefficients, lags, trends) @ impact if LONG_RUN in steps else impact
    jacobian = np.zeros((len(draws), len(zeros), 1 + (lags if LONG_RUN in steps else min(last, lags)), n, n))
    for r, (j, (function, i, h)) in enumerate(zeros):
        if function == "coefficient":
            jacobian[:, r, 0, j, i] = -1.0
        elif h == LONG_RUN:
            jacobian[:, r] = lasting[:, None, i, :, None] * lasting[:, None, None, :, j]
        else:
            rows = theta[:, :, i].cumsum(axis=1) if function == "cumulative" else theta[:, :, i]
            for lag in range(min(h, lags) + 1):
                jacobian[:, r, lag] = rows[:, : h - lag + 1].mT @ theta[:, h - lag :: -1, :, j]
    # The sign of a whole column of J, such as that of dB against dF, does not affect J J'.
    triangle = np.linalg.qr(jacobian.reshape(len(draws), len(zeros), -1).mT, mode="r")
    return np.log(np.abs(np.diagonal(triangle, axis1=1, axis2=2))).sum(axis=1)
