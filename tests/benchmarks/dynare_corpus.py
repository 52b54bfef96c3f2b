"""Compare `wold solve` with Dynare's results on published models.

    python tests/benchmarks/dynare_corpus.py FOLDER [--others]

FOLDER holds checkouts of JohannesPfeifer/DSGE_mod and IMFS-MMB/mmb-rep, in any arrangement; files are
recognised by their SHA-256. With --others, every other .mod file there is solved or refused too.
"""

import argparse
import contextlib
import hashlib
import io
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main
from tests.shared import SHARED, reference

main.mount_package()

TOLERANCE = 1e-7
NEED_MATLAB = {
    "Chari_et_al_2007": "_steadystate.m",
    "Gali_2010": "_steadystate.m",
    "Ghironi_Melitz_2005": "_steadystate.m",
    "EA_GNSS10_rep": "load median_values.txt",
}


def solve(path):
    """The steady state and responses, or the message; and the processor time."""
    printed, started = io.StringIO(), time.process_time()
    with tempfile.TemporaryDirectory() as out, contextlib.redirect_stderr(printed):
        status = main.main(["solve", str(path), "--out", out])
        seconds = time.process_time() - started
        if status:
            return printed.getvalue().strip(), seconds
        steady = pd.read_csv(f"{out}/steady_state.csv", keep_default_na=False).set_index("variable")["value"]
        responses = pd.read_csv(f"{out}/responses.csv", keep_default_na=False, usecols=range(4))
    return (steady, responses.set_index(["shock", "variable"])["estimate"].sort_index(kind="stable")), seconds


def largest_error(expected, steady, responses):
    """In the steady state, relative to its size; in a shock's responses, relative to their peak."""
    errors = [
        abs(steady[name] - value) / (1 + abs(value)) for name, value in expected["steady_state"].items()
    ]
    for shock, paths in expected["irfs"].items():
        wanted = np.array(list(paths.values()))
        found = np.array([responses[shock, name].to_numpy()[: wanted.shape[1]] for name in paths])
        errors.append(np.abs(found - wanted).max() / max(np.abs(wanted).max(), 1e-8))
    return max(errors)


def smets_wouters_at_its_mode(path):
    from wold.core import run

    expected = reference("smets_wouters")
    model = {"kind": "equations", "file": str(path), "parameters": expected["points"]["mode_file"]}
    solved = run({"models": {"m": model}}, 1)["m"]
    steady = solved.table("steady_state").set_index("variable")["value"]
    responses = (
        solved.table("responses").set_index(["shock", "variable"])["estimate"].sort_index(kind="stable")
    )
    return largest_error(expected["at_mode"], steady, responses)


def compare(folder, others):
    files = {
        hashlib.sha256(path.read_bytes()).hexdigest(): path for path in sorted(folder.rglob("*.mod"))[::-1]
    }
    passed = []
    for record in sorted((SHARED / "corpus").glob("*.json")):
        expected = json.loads(record.read_text(encoding="utf-8"))
        source = expected["source"]
        if (path := files.pop(source["sha256"], None)) is None:
            good, verdict = False, f"not found: {source['repo']} {source['path']}"
        else:
            # A copy of the file elsewhere may lack what lies beside the original.
            outcome, seconds = solve(next(folder.glob(f"**/{source['path']}"), path))
            if isinstance(outcome, str):
                good, verdict = NEED_MATLAB.get(record.stem, "\0") in outcome, outcome[:130]
            else:
                error = largest_error(expected, *outcome)
                good, verdict = (
                    error < TOLERANCE and record.stem not in NEED_MATLAB,
                    f"{error:.0e}  {seconds:.2f} s",
                )
        passed.append(good)
        print(f"{'ok  ' if good else 'FAIL'} {record.stem:32} {verdict}", flush=True)
    print(f"{sum(passed)} of {len(passed)} as expected")
    if path := next(folder.rglob("Smets_Wouters_2007.mod"), None):
        passed.append((error := smets_wouters_at_its_mode(path)) < TOLERANCE)
        print(f"Smets-Wouters at its mode: {error:.0e}")
    if others:
        solved = 0
        for path in sorted(files.values()):
            outcome, seconds = solve(path)
            solved += not isinstance(outcome, str)
            print(outcome[:160] if isinstance(outcome, str) else f"{path.name}: {seconds:.2f} s", flush=True)
        print(f"{solved} of {len(files)} other files solved")
    return all(passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--others", action="store_true")
    given = parser.parse_args()
    sys.exit(not compare(given.folder, given.others))
