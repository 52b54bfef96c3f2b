"""Share chunks of work among the local threads, or the workers of a Dask cluster that the user has named."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import suppress
from importlib import import_module
from typing import Any

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers, single_threaded_blas

_SECONDS_TO_CONNECT = 5
_SECONDS_BETWEEN_CHECKS = 0.05


def spread[T, R](work: Callable[[T, Workers], R], chunks: Iterable[T], workers: Workers) -> Generator[R]:
    """Results in the order of `chunks`. `work` gets one thread, and must depend on nothing but its chunk."""
    if not workers.cluster:
        alone = Workers(1, workers.stop)
        yield from workers.map(lambda chunk: work(chunk, alone), chunks)
        return
    connecting = _in_background(lambda: _connect(workers.cluster))
    try:
        client, threads = _awaited(connecting, workers)
        sent = _awaited(_in_background(lambda: client.submit(_unpack, _pack(work), pure=False)), workers)
        pending: deque[Any] = deque()
        for chunk in chunks:
            pending.append(client.submit(_run, sent, chunk, pure=False))
            if len(pending) >= 2 * threads:
                yield _collected(pending.popleft(), workers)
        while pending:
            yield _collected(pending.popleft(), workers)
    finally:
        # Closing cancels whatever is left.
        connecting.add_done_callback(lambda done: done.exception() or _in_background(done.result()[0].close))


def _connect(address: str) -> tuple[Any, int]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A cluster needs Dask, which the installers do not hold. In your own Python: pip install distributed",
            "cluster",
        ) from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}", "cluster") from None

    def version() -> str:  # nested, so that it travels whole to a worker that has no Wold
        return str(import_module("wold.core").__version__)

    versions: set[str] = {"none"}
    with suppress(ImportError):
        versions = set(client.run(version).values())
    if versions != {version()}:
        client.close()
        found = f"they have {', '.join(sorted(versions))}" if versions else "it has none"
        raise InputError(f"The cluster at {address} needs workers with Wold {version()}; {found}.", "cluster")
    return client, sum(client.nthreads().values())


def _pack(work: object) -> bytes:
    """Once, and as plain bytes, so that Dask need not search the model for futures."""
    from distributed.protocol.pickle import dumps

    return bytes(dumps(work))


def _unpack(packed: bytes) -> Any:
    from distributed.protocol.pickle import loads

    return loads(packed)


def _run[T, R](work: Callable[[T, Workers], R], chunk: T) -> R:
    with single_threaded_blas():
        return work(chunk, Workers())


def _collected(future: Any, workers: Workers) -> Any:
    from distributed import CancelledError, KilledWorker

    try:
        return _awaited(_in_background(future.result), workers)
    except (CancelledError, KilledWorker, OSError) as error:
        raise InputError(f"The cluster at {workers.cluster} stopped working: {error}", "cluster") from None


def _in_background[R](call: Callable[[], R]) -> Future[R]:
    """The network may block for seconds, and Stop must not."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="wold-cluster", daemon=True).start()
    return future


def _awaited[R](future: Future[R], workers: Workers) -> R:
    while not future.done():
        workers.check()
        with suppress(TimeoutError):
            future.exception(_SECONDS_BETWEEN_CHECKS)
    return future.result()
