"""Whether true values rank uniformly in the posteriors of models written as equations.

    python tests/benchmarks/equation_ranks.py [CASE] [--samples N] [--seconds S] [--broken]

--broken leaves the Jacobian out of the chains' change of coordinates, to show that the check can fail.
"""

import argparse
import sys
import time
from itertools import islice, takewhile
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main

main.mount_package()
from tests.estimation import ranks  # noqa: E402
from wold.core.inference.region import Region  # noqa: E402

parser = argparse.ArgumentParser()
parser.add_argument(
    "case", nargs="?", default="NewKeynesian", choices=["Multiplier", "PresentValue", "NewKeynesian"]
)
parser.add_argument("--samples", type=int, default=200)
parser.add_argument("--seconds", type=float, default=3600, help="stop with fewer samples after so long")
parser.add_argument("--broken", action="store_true")
given = parser.parse_args()
if given.broken:
    bounded = Region.bounded
    Region.bounded = lambda self, points: (bounded(self, points)[0], 0 * bounded(self, points)[1])

end = time.monotonic() + given.seconds
samples = islice(ranks.ranks(getattr(ranks, given.case)), given.samples)
shares = pd.DataFrame(takewhile(lambda _: time.monotonic() < end, samples))
table = ranks.p_values(shares).assign(covered_by_90=((shares - 0.5).abs() < 0.45).mean())
print(table.round(4), f"{len(shares)} samples", sep="\n")
sys.exit(int(table[["shift", "spread"]].min(axis=None) < 0.01 / len(table)))
