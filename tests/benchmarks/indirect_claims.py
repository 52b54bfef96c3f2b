"""The manual's tables of size, coverage, power, trimming and bias.

python tests/benchmarks/indirect_claims.py size|power|trimming|bias
python tests/benchmarks/indirect_claims.py coverage liml|exact|trade
"""
# ruff: noqa: E402

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main

main.mount_package()

import numpy as np
import pandas as pd

from tests.indirect.models import DRIVERS, NK3, TRADE, frame, result, solved
from wold.core.indirect.draws import Draws

ALL_TESTS = ["wald", "wald_refit", "lr", "lr_refit", "wald_conventional", "wald_refit_conventional"]
RELATIONSHIPS = {"kind": "cointegration", "exogenous": DRIVERS}


def size():
    keys = {"tests": ["wald_refit", "wald_refit_conventional"], "samples": 10_000, "simulations": 256}
    for text, more in ((NK3, {}), (TRADE, {"auxiliary": RELATIONSHIPS, "periods": 50})):
        show(result(text, None, method="power", falseness=[0], **keys, **more).table("power"), "test")


def coverage(case, samples=40):
    """Of 90% intervals under recovered errors, without calibration and with it."""
    three = {"calibrated": ["sigma", "phi_y"]}
    text, periods, true, keys = {
        "liml": (NK3, 200, [0.15, 0.7, 1.5], three | {"errors": "liml"}),
        "exact": (NK3, 200, [0.15, 0.7, 1.5], three | {"errors": "exact"}),
        "trade": (TRADE, 50, [0.6, 0.4, 0.9], {"errors": "exact", "auxiliary": RELATIONSHIPS}),
    }[case]
    truth, keys = solved(text), keys | {"method": "indirect", "simulations": 200, "starts": 1}
    for calibration in (0, 19):
        ratios = []
        for seed in range(int(samples)):
            data = frame(
                truth.process.samples(Draws(seed, "c", periods, 1), 0)[..., 0], truth.subject.observed
            )
            table = result(text, data, seed=seed, calibration=calibration, **keys).table("parameters")
            ratios.append((table["estimate"] - true) / table["std_error"])
        covered = (np.abs(ratios) < 1.645).sum(axis=0) / np.isfinite(ratios).sum(axis=0)
        print(f"calibration = {calibration}: {(100 * covered).round()}", flush=True)


def show(table, *rows):
    print((100 * table.pivot(index=list(rows), columns="falseness", values="rejection_rate")).round(1))
    print(
        f"Largest standard error {100 * table['std_error'].max():.1f}; failed {table['failed'].max()}",
        flush=True,
    )


def power():
    show(
        result(NK3, None, method="power", tests=["wald"], samples=5000, simulations=5000).table("power"),
        "test",
    )
    rival = {"backward": {"replace": {"pi": "pi = 0.5*pi(-1) + kappa*y + u_pi"}}}
    others = {"two lags": {"lags": 2}, "covariances": {"covariances": True}, "moments": {"kind": "moments"}}
    others |= {"y alone": {"variables": ["y"]}}
    found = result(
        NK3,
        None,
        method="power",
        tests=ALL_TESTS,
        samples=1000,
        simulations=500,
        experiments=rival,
        alternatives=others,
        falseness=[0, 3, 5, 10, 15, 20],
    )
    show(found.table("power"), "test")
    show(found.table("power_by_auxiliary").query("test in ['wald', 'wald_refit']"), "test", "auxiliary")
    print(found.table("power_against"))


def trimming():
    keys = {"auxiliary": RELATIONSHIPS, "tails": 3, "periods": 50, "trim": 5, "falseness": [0, 7, 15, 20]}
    tests = [test for test in ALL_TESTS if test.startswith("wald")]
    found = result(TRADE, None, method="power", tests=tests, samples=1000, simulations=500, **keys)
    show(found.table("power_by_trimming"), "test", "trim")


def bias():
    for keys in ({"auxiliary": {"kind": "var"}}, {}):
        found = result(NK3, None, method="bias", samples=300, **keys)
        print(keys, found.table("bias").round(3), found.table("bias_summary").round(1), sep="\n", flush=True)


if __name__ == "__main__":
    pd.set_option("display.width", 160, "display.max_columns", 20)
    {"size": size, "coverage": coverage, "power": power, "trimming": trimming, "bias": bias}[sys.argv[1]](
        *sys.argv[2:]
    )
