"""Run independent chunks of work on threads, with results that do not depend on how many there are."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from zlib import crc32

import numpy as np
from threadpoolctl import ThreadpoolController

# Freeing one large block raises glibc's threshold for handing memory back to the system. Otherwise it hands back
# every chunk's arrays, so that the next must fault them in again, and each time that interrupts the other threads.
np.empty(30 << 20, np.uint8)


class Stopped(Exception):
    """The user stopped the work."""


def stream(seed: int, purpose: str, chunk: int = 0) -> np.random.Generator:
    """The random numbers of one chunk of one task, independent of all others from the same seed."""
    sequence = np.random.SeedSequence(seed, spawn_key=(crc32(purpose.encode()), chunk))
    return np.random.Generator(np.random.SFC64(sequence))


def blocks(count: int, size: int) -> list[slice]:
    return [slice(first, min(first + size, count)) for first in range(0, count, size)]


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Workers:
    """Threads for one task. Setting `stop` makes the task raise Stopped between two chunks."""

    threads: int = 1
    stop: threading.Event = field(default_factory=threading.Event)
    cluster: str = ""  # a Dask scheduler, for the work that goes through `cluster.spread`

    def check(self) -> None:
        if self.stop.is_set():
            raise Stopped

    def map[T, R](self, work: Callable[[T], R], chunks: Iterable[T]) -> Generator[R]:
        """Results in the order of `chunks`, which may be endless. `work` must not use these workers."""
        with single_threaded_blas():
            if self.threads == 1:
                for chunk in chunks:
                    self.check()
                    yield work(chunk)
                return
            pending: deque[Future[R]] = deque()
            try:
                for chunk in chunks:
                    self.check()
                    pending.append(_pool(self.threads).submit(work, chunk))
                    if len(pending) >= 2 * self.threads:
                        yield pending.popleft().result()
                while pending:
                    self.check()
                    yield pending.popleft().result()
            finally:
                for future in pending:
                    future.cancel()

    def each[T](self, work: Callable[[T], object], chunks: Iterable[T]) -> None:
        for _ in self.map(work, chunks):
            pass


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="wold")


@cache
def _blas() -> ThreadpoolController:
    import_module("scipy.linalg")  # SciPy has its own BLAS, which must be loaded to be found
    return ThreadpoolController().select(user_api="blas")


_blas_lock = threading.Lock()
_blas_users = 0
_blas_limit = ExitStack()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep BLAS from competing with the workers, and its rounding from depending on the number of cores."""
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_blas().limit(limits=1))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()
