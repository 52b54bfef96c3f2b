"""What the fuzzers share. WOLD_FUZZ=20 runs twenty times as many cases."""

import os
import time
import tracemalloc
from contextlib import contextmanager

from hypothesis import HealthCheck, settings

from wold.core.errors import InputError


def cases(count):
    scale = int(os.environ.get("WOLD_FUZZ", "1"))
    return settings(max_examples=count * scale, suppress_health_check=list(HealthCheck))


@contextmanager
def answered(seconds=3.0, megabytes=200):
    """What runs inside must give a result or an InputError, within the caps."""
    started = time.process_time()
    tracemalloc.start()
    try:
        yield
    except InputError as error:
        assert error.message
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert time.process_time() - started < seconds
    assert peak < megabytes * 1e6
