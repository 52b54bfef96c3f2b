"""A fit's simulated futures, kept so that other units, events and scenarios do not draw them again."""

import threading
from collections import deque
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from wold.core.dynamics.model import LinearModel
from wold.core.dynamics.scenarios.outlook import Outlook
from wold.core.dynamics.scenarios.projection import Projection, project
from wold.core.errors import within
from wold.core.numerics.parallel import Workers, stream
from wold.core.study.fit import LinearFit
from wold.core.var.conjugate import Posterior

_KEPT_BYTES = 200 * 2**20
_KEPT_CASES = 24
_MOST_BATCHES = 15
_FURTHER_VALUES = 30_000_000  # coefficients proposed for them, which bounds both time and memory

_kept: WeakKeyDictionary[LinearModel, dict[object, Projection]] = WeakKeyDictionary()
_lock = threading.Lock()


def outlook_of(fit: LinearFit) -> Outlook:
    return Outlook(fit.settings.forecast, fit.model.history, fit.model.shocks.names, fit.dataset)


def projection_of(fit: LinearFit, outlook: Outlook, name: str, workers: Workers) -> Projection:
    with within("forecast"):
        case = outlook.case(name)
        key = (fit.seed, case.key)
        with _lock:
            found = _kept.get(fit.model, {}).pop(key, None)
        found = found or project(fit.model, case, fit.seed, workers, _further_draws(fit, workers))
    with _lock:
        kept = _kept.setdefault(fit.model, {})
        kept[key] = found
        while len(kept) > _KEPT_CASES or (
            len(kept) > 1 and sum(p.bytes for p in kept.values()) > _KEPT_BYTES
        ):
            del kept[next(iter(kept))]
    return found


def _further_draws(fit: LinearFit, workers: Workers) -> Iterator[LinearModel]:
    """More batches from the same posterior, where they come cheaply."""
    model = fit.model
    if not isinstance(fit.reduced, Posterior):
        return
    cost = model.coefficients.size / fit.summary.get("acceptance", 1.0) ** 0.5
    for batch in range(min(_MOST_BATCHES, int(_FURTHER_VALUES / cost))):
        seed = int(stream(fit.seed, "further draws", batch).integers(2**62))
        (sample,) = deque(
            fit.scheme.sample(fit.reduced, min(model.draws, fit.settings.draws), seed, workers), 1
        )
        yield sample.model(model.history, fit.scheme.shocks, fit.reduced)
