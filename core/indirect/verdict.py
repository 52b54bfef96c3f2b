"""What a Wald test concludes, by the p-value that has the right size and by the conventional one."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wold.core.data.periods import Period
from wold.core.indirect.linear.recovery import Recovery
from wold.core.indirect.testing import Outcome
from wold.core.indirect.wald import (
    LEVEL,
    conventional_critical,
    exceeding,
    monte_carlo_critical,
    monte_carlo_p,
    transformed,
)
from wold.core.numerics.arrays import Array


class Form(NamedTuple):
    """One way to judge the statistic."""

    name: str
    statistics: Array  # what it is compared with, in order
    p_value: float
    critical: float
    transformed: float

    @property
    def std_error(self) -> float:
        return math.sqrt(self.p_value * (1 - self.p_value) / len(self.statistics))


@dataclass(frozen=True, eq=False)
class Verdict:
    outcome: Outcome
    features: tuple[str, ...]
    recovery: Recovery | None
    pseudo: Array  # the calibration's statistics so far; NaN where the test failed
    first: Period | None  # of the data
    cautions: tuple[str, ...] = ()

    @cached_property
    def conventional(self) -> Form:
        own = self.outcome.reference.conventional
        share = exceeding(own, self.outcome.wald) / len(own)
        return self._form("conventional", own, share, conventional_critical(own))

    @cached_property
    def calibrated(self) -> Form | None:
        """None without enough pseudo-samples for a test at 5%."""
        own = (
            np.sort(self.pseudo[~np.isnan(self.pseudo)]) if self.recovery else self.outcome.reference.as_data
        )
        if self.recovery and LEVEL * (len(own) + 1) < 1:
            return None
        name = "calibrated" if self.recovery else "exact"
        return self._form(name, own, monte_carlo_p(own, self.outcome.wald), monte_carlo_critical(own))

    @property
    def forms(self) -> list[Form]:
        return [*filter(None, [self.calibrated]), self.conventional]

    @property
    def headline(self) -> str:
        form = self.forms[0]
        word = "Rejected" if form.p_value <= LEVEL else "Not rejected"
        return f"{word} at 5% · Wald {self.outcome.wald:,.2f} · {form.name} p = {form.p_value:.3f}"

    @property
    def warnings(self) -> list[str]:
        found, failed = list(self.cautions), int(np.isnan(self.pseudo).sum())
        if self.calibrated is None:
            found.append(
                "The p-value is not calibrated, so it may reject a true model far too often or too seldom."
            )
        if failed:
            found.append(
                f"The test failed on {failed} of {len(self.pseudo)} calibration samples, which do not count."
            )
        return found

    @property
    def summary(self) -> dict[str, Any]:
        main, usual = self.forms[0], self.conventional
        calibration = {
            "calibration_samples": len(self.pseudo),
            "calibration_failed": int(np.isnan(self.pseudo).sum()),
        }
        return {
            "wald": self.outcome.wald,
            "p_value": main.p_value,
            "transformed_wald": main.transformed,
            "wald_95": main.critical,
            "conventional_p_value": usual.p_value,
            "conventional_transformed_wald": usual.transformed,
            "conventional_wald_95": usual.critical,
            "errors": self.recovery.method if self.recovery else "given",
            "features": len(self.features),
            "simulations": self.outcome.reference.features.shape[1],
            "simulations_kept": len(usual.statistics),
            **(calibration if self.recovery else {}),
            "warnings": self.warnings,
        }

    def _form(self, name: str, statistics: Array, p_value: float, critical: float) -> Form:
        # The usual centre is a chi-squared variable's, which a calibrated distribution may be far from.
        centre = float(np.median(statistics)) if name == "calibrated" else len(self.features) - 0.5
        scaled = transformed(self.outcome.wald, critical, centre)
        return Form(name, statistics, p_value, critical, scaled)
