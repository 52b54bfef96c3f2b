"""Run a Monte Carlo experiment in chunks, keeping only running totals, and resume one that was stopped."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Protocol
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from wold.core.numerics.arrays import Array
from wold.core.numerics.cluster import spread
from wold.core.numerics.parallel import Workers

_SECONDS_BETWEEN_SAVES = 10.0
_MOST_KEPT = 30


class Experiment(Protocol):
    @property
    def chunk_size(self) -> int: ...

    def replicate(self, chunk: int, count: int, workers: Workers) -> Array:
        """The findings of `count` replications, which depend on the chunk's number alone."""

    def nothing(self) -> Array:
        """The totals of no replications."""

    def added(self, totals: Array, findings: Array) -> Array:
        """New totals; the old ones stay as they are."""


@dataclass(frozen=True, eq=False)
class Tally:
    totals: Array
    done: int  # replications
    resumed: int = 0  # of them, those from an earlier run


def run_experiment(experiment: Experiment, samples: int, identity: str, workers: Workers) -> Iterator[Tally]:
    """`identity` spells out all that the findings depend on; a stopped run with the same one is carried on."""
    path = _folder() / f"{sha256(f'{samples} {identity}'.encode()).hexdigest()[:32]}.npz"
    size, saved = experiment.chunk_size, time.monotonic()
    tally = _read(path) or Tally(experiment.nothing(), 0)

    def replicate(first: int, alone: Workers) -> Array:
        return experiment.replicate(first // size, min(size, samples - first), alone)

    try:
        if tally.done:
            yield tally
        with closing(spread(replicate, range(tally.done, samples, size), workers)) as chunks:
            for findings in chunks:
                totals = experiment.added(tally.totals, findings)
                tally = Tally(totals, min(tally.done + size, samples), tally.resumed)
                if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES and tally.done < samples:
                    _write(path, tally)
                    saved = time.monotonic()
                yield tally
    finally:
        if tally.done == samples:
            with suppress(OSError):
                path.unlink()
        elif tally.done > tally.resumed:
            _write(path, tally)


def _folder() -> Path:
    return Path(os.environ.get("WOLD_CACHE") or user_cache_path("wold", appauthor=False)) / "experiments"


def _read(path: Path) -> Tally | None:
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(path) as stored:
        return Tally(stored["totals"], int(stored["done"]), int(stored["done"]))
    return None


def _write(path: Path, tally: Tally) -> None:
    """Where nothing can be written, the experiment goes on, and would start afresh."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid.uuid4().hex}.npz")
        np.savez(draft, totals=tally.totals, done=tally.done)
        draft.replace(path)
        for old in sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
            old.unlink()
