"""One solve and likelihood, called from Python, beside dsgelab on one thread.

python tests/benchmarks/likelihood.py [Smets_Wouters_2007.mod]     needs `pip install "dsgelab[symbolic]==0.5.0"`

With the authors' file and ../shared, that model is timed too, and checked against Dynare under both starts.
"""

import json
import sys
import time
from pathlib import Path

import dsgelab
import numpy as np
import pandas as pd
from main_job import ROOT, best, run
from threadpoolctl import threadpool_limits

from wold.core.study.running import make_ready

MODELS, SHARED = ROOT / "resources" / "models", ROOT.parent / "shared"
DYNARE = {"nk3": 7.5, "Smets-Wouters": 25.0}  # milliseconds with Dynare 5.3 on Octave, measured separately


def dated(path):
    frame = pd.read_csv(path, index_col=0)
    return frame.set_axis(pd.PeriodIndex(frame.index, freq="Q"))


def study(path, method, **model):
    return {"models": {"m": {"kind": "equations", "file": str(path), "method": method, **model}}}


def compare(name, path, frame, point=None):
    problem = make_ready(study(path, "ml", initial="stationary", presample=0), frame).tasks["m"].plan.problem
    free = np.array([point[name] for name in problem.names]) if point else problem.solver.values
    peer = dsgelab.from_mod(path).estimation_problem(dict(frame.items()), presample=0, init="stationary")
    theirs = np.array([free[problem.names.index(name)] for name in peer.names])
    ours = problem.log_likelihood
    with threadpool_limits(1):
        values = ours(free[None])[0], peer.log_likelihood(theirs)
        own = best(7, time.process_time, lambda: [ours(free[None]) for _ in range(200)]) / 200
        other = best(7, time.process_time, lambda: [peer.log_likelihood(theirs) for _ in range(5)]) / 5
    ratio = min(1e3 * other, DYNARE[name]) / (1e3 * own)
    print(
        f"{name:15}{1e3 * own:10.3f}{1e3 * other:13.1f}{DYNARE[name]:12.1f}{ratio:8.0f}{values[0] - values[1]:13.1e}"
    )


def against_dynare(path, frame, known):
    for case in known["cases"]:
        options = {
            "sample": [case["first_date"], ""],
            "presample": case["presample"],
            "initial": "wide" if case["lik_init"] == 2 else "stationary",
            "parameters": known["points"][case["point"]],
        }
        found = run(study(path, "likelihood", **options), 1, data=frame)["m"].summary["log_likelihood"]
        yield abs(found - case["log_likelihood_full_recursion"])


if __name__ == "__main__":
    print(f"{'model':15}{'Wold, ms':>10}{'dsgelab, ms':>13}{'Dynare, ms':>12}{'ratio':>8}{'difference':>13}")
    compare("nk3", MODELS / "nk3.mod", dated(ROOT / "resources" / "data" / "nk3_data.csv"))
    for path in map(Path, sys.argv[1:]):
        known = json.loads((SHARED / "reference" / "smets_wouters.json").read_text())
        frame = dated(SHARED / known["data"])
        compare("Smets-Wouters", path, frame.loc["1965Q1":], known["points"]["mode_file"])
        print(f"Largest gap to Dynare's log likelihoods: {max(against_dynare(path, frame, known)):.1e}")
