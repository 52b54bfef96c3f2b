"""One uncalibrated Wald test with 1,000 samples of 200 periods, on one thread, beside vectorised NumPy and Dynare.

python tests/benchmarks/wald.py        Dynare is timed if Octave is on the path; DYNARE names its matlab folder

Wold's time includes recovering the errors and solving again. The peers are handed the innovations, and NumPy the
solution too; Dynare's clock starts once it has solved the model.
"""
# ruff: noqa: E402

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections import deque
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main

main.mount_package()

import numpy as np

from tests.indirect.models import NK3, frame, solved, study
from wold.core import run
from wold.core.indirect.draws import Draws
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.study.examples import RESOURCES
from wold.core.study.running import make_ready

PERIODS, SAMPLES = 200, 1000

OCTAVE = """
addpath('{dynare}'); dynare model noclearall nolog;
pool = randn(198, M_.exo_nbr) * sqrt(M_.Sigma_e); rows = [{rows}]; a = zeros({samples}, 12); start = cputime;
for i = 1:{samples}
  y = simult_(M_, options_, oo_.dr.ys, oo_.dr, pool(randi(198, {periods}, 1), :), 1)(rows, 2:end)';
  x = [y(1:end-1, :), ones({periods} - 1, 1)]; b = x \\ y(2:end, :);
  a(i, :) = [reshape(b(1:3, :), 1, 9), var(y(2:end, :) - x * b)];
end
d = a - mean(a); w = sum((d / cov(a)) .* d, 2); printf('seconds %f', cputime - start);
"""


def numpy_test(process, rows, data):
    ns, random = process.states, np.random.default_rng(0)
    loading = process.loading[[*range(ns), *(ns + row for row in rows)]]
    carried, shocked = loading[:, :ns].T.copy(), process.innovations @ loading[:, ns:].T
    picks = random.integers(len(shocked), size=(PERIODS, SAMPLES))
    y, state = np.empty((SAMPLES + 1, len(rows), PERIODS)), np.zeros((SAMPLES, ns))
    for t in range(PERIODS):
        both = state @ carried + shocked.take(picks[t], axis=0)
        state, y[1:, :, t] = both[:, :ns], both[:, ns:]
    y[0] = data
    past, now = (part - part.mean(axis=2, keepdims=True) for part in (y[..., :-1], y[..., 1:]))
    cross = past @ now.mT
    slopes = np.linalg.solve(past @ past.mT, cross)
    variances = (np.einsum("nit,nit->ni", now, now) - (slopes * cross).sum(axis=1)) / (PERIODS - 2)
    features = np.hstack([slopes.reshape(SAMPLES + 1, -1), variances])
    gaps = features - features[1:].mean(axis=0)
    wald = (np.linalg.solve(np.cov(features[1:].T), gaps.T) * gaps.T).sum(axis=0)
    return np.mean(wald[1:] > wald[0])


def dynare_seconds(text, rows):
    text = re.sub(r"estimated_params;.*?end;|stoch_simul[^;]*;", "", text, flags=re.S)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mod").write_text(f"{text}\nstoch_simul(order=1, irf=0, noprint, nomoments);\n")
        script = OCTAVE.format(
            dynare=os.environ.get("DYNARE", "/usr/lib/dynare/matlab"),
            rows=" ".join(str(row + 1) for row in rows),
            samples=SAMPLES,
            periods=PERIODS,
        )
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(
            ["octave-cli", "--eval", script], cwd=folder, env=environment, capture_output=True, text=True
        )
    found = re.search(r"seconds ([\d.]+)", done.stdout)
    return float(found[1]) if found else sys.exit(done.stdout + done.stderr)


def best(*works):
    """In turns, so that all meet the same load on the machine."""
    turns = [
        [timeit.repeat(work, timer=time.process_time, number=1, repeat=4) for work in works]
        for _ in range(15)
    ]
    return np.min(turns, axis=(0, 2))


def compare(name, text, variables):
    truth = solved(text)
    data = frame(truth.process.samples(Draws(1, "", PERIODS, 1), 0)[..., 0], truth.subject.observed)
    keys = study(text, method="wald", calibration=0, auxiliary={"variables": variables})
    plan = make_ready(keys, data).tasks["m"].plan

    def test():
        return deque(plan.estimate(1, Workers()), 1)[0].fit()

    fit, rows = test(), [truth.subject.observed.index(each) for each in variables]
    process, values = fit.finding.outcome.recovered.process, data[variables].to_numpy().T
    ours, whole, theirs = best(
        test, lambda: run(keys, 1, data=data), lambda: numpy_test(process, rows, values)
    )
    print(
        f"{name}: {1e3 * ours:.2f} ms, p = {fit.summary['p_value']:.2f}; {1e3 * whole:.0f} ms with reading the model"
    )
    print(
        f"  NumPy {1e3 * theirs:.1f} ms, p = {numpy_test(process, rows, values):.2f}: {theirs / ours:.1f} times"
    )
    if shutil.which("octave-cli"):
        theirs = dynare_seconds(text, truth.subject.rows[rows])
        print(f"  Dynare and a loop {theirs:.2f} s: {theirs / ours:,.0f} times")


if __name__ == "__main__":
    with single_threaded_blas():
        compare("nk3.mod", NK3, ["y", "pi", "r"])
        smets_wouters = (RESOURCES / "models" / "smets_wouters.mod").read_text()
        compare("Smets-Wouters", smets_wouters, ["output_growth", "inflation", "policy_rate"])
