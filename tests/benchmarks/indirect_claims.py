"""The size of the default Wald test, and the manual's tables of power, trimming and bias.

python tests/benchmarks/indirect_claims.py size|power|trimming|bias
"""
# ruff: noqa: E402

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import main

main.mount_package()

import numpy as np
import pandas as pd

from tests.indirect.models import DRIVERS, NK3, TRADE, frame, result, solved, study
from wold.core.indirect.draws import Draws
from wold.core.numerics.parallel import Workers
from wold.core.study.running import make_ready

ALL_TESTS = ["wald", "wald_refit", "lr", "lr_refit", "wald_conventional", "wald_refit_conventional"]
RELATIONSHIPS = {"kind": "cointegration", "exogenous": DRIVERS}


def default_test_rejects(keys, data):
    """Stops calibrating once ten pseudo-samples exceed the data, as the p-value is then sure to be above 5%."""
    for step, progress in enumerate(make_ready(keys, data).tasks["m"].plan.estimate(keys["seed"], Workers())):
        if step % 5 == 0 or progress.done == 1:
            verdict = progress.fit().finding
            if (verdict.pseudo >= verdict.outcome.wald).sum() >= 10:
                return False, verdict.conventional.p_value < 0.05
    return verdict.summary["p_value"] <= 0.05, verdict.conventional.p_value < 0.05


def size():
    for name, text, periods, keys in (
        ("nk3.mod", NK3, 200, {}),
        ("trade.mod", TRADE, 50, {"auxiliary": RELATIONSHIPS}),
    ):
        truth, verdicts = solved(text), []
        for seed in range(1000):
            sample = truth.process.samples(Draws(seed, "size", periods, 1), 0)[..., 0]
            data = frame(sample, truth.subject.observed)
            verdicts.append(default_test_rejects(study(text, seed, method="wald", **keys), data))
        calibrated, conventional = 100 * np.mean(verdicts, axis=0)
        print(f"{name}: calibrated {calibrated:.1f}%, conventional {conventional:.1f}%", flush=True)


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
    for keys in ({}, {"auxiliary": {"covariances": True}}):
        found = result(NK3, None, method="bias", samples=300, **keys)
        print(keys, found.table("bias").round(3), found.table("bias_summary").round(1), sep="\n", flush=True)


if __name__ == "__main__":
    pd.set_option("display.width", 160, "display.max_columns", 20)
    {"size": size, "power": power, "trimming": trimming, "bias": bias}[sys.argv[1]]()
