"""Coverage of 90% bands under a weak instrument: `python -m tests.benchmarks.weak_instrument 400`."""

import sys

import main

main.mount_package()

from tests.schemes.weak_instrument import coverage  # noqa: E402

DESIGNS = [
    (5, 1, 0.9, False),
    (5, 10, 0.9, False),
    (5, 40, 0.6, False),
    (5, 10, 0.6, True),
    (2, 2, 0.05, False),
]

if __name__ == "__main__":
    print("kind, variables, F, share, volatile: mean and lowest coverage")
    for kind in ("var", "bvar"):
        for variables, f, share, volatile in DESIGNS:
            rates = coverage(kind, variables, f, share, int(sys.argv[1]), volatile)
            figures = (f"{name} {rate.mean():.0%} {rate.min():.0%}" for name, rate in rates.items())
            print(kind, variables, f, share, volatile, *figures, sep=", ", flush=True)
