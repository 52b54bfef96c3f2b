"""How often each estimator's 90% intervals cover the truth: `python -m tests.benchmarks.coverage 200 [NAME...]`."""

import sys
import time

import numpy as np

import main

main.mount_package()

from tests.simulated.cases import CASES, replicate  # noqa: E402

if __name__ == "__main__":
    count = int(sys.argv[1])
    for name in sys.argv[2:] or CASES:
        started = time.process_time()
        errors, p_values = replicate(name, count)
        covered = ", ".join(f"{share:.0%}" for share in (np.abs(errors) < 1.645).mean(axis=0))
        rejected = "" if np.isnan(p_values).all() else f"{np.mean(p_values < 0.05):.1%}"
        failed, seconds = np.isnan(errors).any(axis=1).sum(), (time.process_time() - started) / count
        print(f"| {name} | {covered} | {rejected} | {failed} | {seconds:.2f} s |", flush=True)
