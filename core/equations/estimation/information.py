"""What the data can say about each parameter: the information matrix, and its rank."""

from collections.abc import Sequence

import numpy as np

from wold.core.equations.estimation.form import Form
from wold.core.errors import listing
from wold.core.inference.differences import dependent_columns, jacobian
from wold.core.inference.region import sizes
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers

_COVARIANCES = 40  # dates whose covariances are told apart; a filter has settled by then, or nearly
_NO_EFFECT = 1e-6


def sensitivity(form: Form, free: Array, scales: Array, workers: Workers) -> Array | None:
    """How the standardised one-step means and covariances move with each parameter, in `scales`.

    Its cross-product is the information matrix.
    """
    if (centre := form.surprises(free)) is None:
        return None
    dates, count = len(centre[0]), min(len(centre[1]), _COVARIANCES)
    white = np.linalg.inv(np.linalg.cholesky(centre[1]))
    repeats = np.sqrt(np.append(np.ones(count - 1), dates - count + 1) / 2)[:, None, None]

    def features(point: Array) -> Array:
        workers.check()
        if (found := form.surprises(point)) is None:
            return np.full(centre[0].size + white[:count].size, np.nan)
        spreads = repeats * (white[:count] @ found[1][:count] @ white[:count].mT)
        return np.concatenate([(white @ np.nan_to_num(found[0])[..., None]).ravel(), spreads.ravel()])

    found = jacobian(features, free, scales=scales) * scales
    return found if np.isfinite(found).all() else None


def unidentified(
    form: Form, names: Sequence[str], start: Array, workers: Workers, among: Sequence[int] = ()
) -> list[list[int]]:
    """Groups of parameters that can move together, or one alone, with no effect on the likelihood.

    With `among`, the others are held. The check is made at two points near the start, so that a special value such
    as zero does not mislead. At the second all standard deviations are alike, as one that is tiny beside the rest
    hides what they would reveal.
    """
    sds = np.array([name.startswith("stderr ") for name in names]) & (start > 0)
    evened = np.where(sds, np.exp(np.log(start[sds]).mean()) if sds.any() else 0, start)
    random, groups, checked = np.random.default_rng(0), list[list[int]](), 0
    moving = list(among or range(len(names)))
    for spread in 0.1 * 0.7 ** np.arange(20):
        centre = evened if checked else start
        point = centre - spread * random.uniform(0.3, 1, len(start)) * np.where(centre, centre, -1)
        scales = np.where(sds, point, sizes(point))
        matrix = sensitivity(form, point, scales, workers)
        if matrix is not None and (idle := np.linalg.norm(matrix, axis=0) <= _NO_EFFECT).any() and sds.any():
            # A mean that starts near one has no effect on data in billions, until it moves in their units.
            scales[idle] = np.maximum(scales[idle], point[sds].max())
            wider = sensitivity(form, point, scales, workers)
            matrix = matrix if wider is None else wider
        if matrix is not None:
            found = dependent_columns(matrix[:, moving], _NO_EFFECT)
            groups, checked = [[moving[i] for i in group] for group in found], checked + 1
            if checked == 2 or not groups:
                break
    return groups


def describe(groups: list[list[int]], names: tuple[str, ...]) -> str:
    alone, joined = [names[group[0]] for group in groups if len(group) == 1], list[set[int]]()
    for group in (set(group) for group in groups if len(group) > 1):
        joined = [
            *(other for other in joined if not other & group),
            group.union(*(o for o in joined if o & group)),
        ]
    parts = (
        [f"{listing(alone)} {'has' if len(alone) == 1 else 'have'} no effect on the likelihood"]
        if alone
        else []
    )
    parts += [f"{listing(names[i] for i in sorted(group))} affect it only in combination" for group in joined]
    return "; ".join(parts).replace("affect it", "affect the likelihood", not alone)
