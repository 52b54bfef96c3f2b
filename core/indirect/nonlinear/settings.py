"""What a study says about a nonlinear recursive model."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from wold.core.equations.model_file import ModelFile
from wold.core.equations.settings import ModelSettings
from wold.core.indirect import settings as common
from wold.core.indirect.auxiliary.garch import GarchAuxiliary
from wold.core.indirect.auxiliary.regression import LogitAuxiliary, RegressionAuxiliary
from wold.core.indirect.auxiliary.time_series import TimeSeriesAuxiliary
from wold.core.settings import about

Method = Literal["simulate", "gmm", "nls", "ml", "smm", "sls", "sml", "indirect", "wald", "power", "bias"]
_METHODS = {
    "simulate": "Simulation only",
    "gmm": "Generalised moments",
    "nls": "Nonlinear least squares",
    "ml": "Maximum likelihood",
    "smm": "Simulated moments",
    "sls": "Simulated least squares",
    "sml": "Simulated likelihood",
    "indirect": "Indirect estimation",
    "wald": "Indirect test",
    "power": "Size and power of tests",
    "bias": "Bias of estimators",
}
AnyAuxiliary = RegressionAuxiliary | LogitAuxiliary | GarchAuxiliary | TimeSeriesAuxiliary

MATCHED = ("smm", "indirect")
EXPERIMENTS = ("power", "bias")
SIMULATED = ("simulate", "wald", "sls", "sml", *MATCHED, *EXPERIMENTS)
UNESTIMATED = ("simulate", "wald")
_DIRECT = ("gmm", "nls", "ml", "sls", "sml")
_ESTIMATED = (*_DIRECT, *MATCHED)
_SHOCK = re.compile(r"[uvwz](\d*|_\w+)|d[WBZ]\w*")

ONLY_UNDER: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("instruments", "constant", "iterated"), ("gmm",)),
    **dict.fromkeys(("std_errors", "hac_lags"), _DIRECT),
    **dict.fromkeys(("weight", "stretch"), (*MATCHED, "bias")),
    **dict.fromkeys(("simulations", "substeps"), SIMULATED),
    **dict.fromkeys(("derived", "starts"), _ESTIMATED),
    **dict.fromkeys(("horizon", "percent", "show"), ()),
    "constraints": (*_ESTIMATED, *EXPERIMENTS),
    "log_density": ("ml", "sml", "bias"),
    "moments": ("smm",),
    "auxiliary": ("indirect", "wald", *EXPERIMENTS),
    "matching": ("indirect", "bias"),
    "burn_in": ("simulate", "wald", *MATCHED, *EXPERIMENTS),
    "periods": ("simulate", *EXPERIMENTS),
    "samples": EXPERIMENTS,
    "calibration": MATCHED,
    **dict.fromkeys(("trim", "trim_ends"), ("wald", "power")),
    **dict.fromkeys(("falseness", "alternatives", "rival", "fit_rivals"), ("power",)),
}
"""The methods under which a setting counts; any that is not here counts under all."""


class NonlinearSettings(ModelSettings, frozen=True, kw_only=True):
    method: Annotated[
        Method,
        about(
            "Method",
            "simulate: no estimation. gmm: the generalised method of moments. nls: nonlinear least squares. "
            "ml: maximum likelihood. smm, sls and sml: the same three with simulated expectations. "
            "indirect: match an auxiliary model. wald: test the model as it stands by one. "
            "power and bias: Monte Carlo experiments on that test and that estimator, with the model as the truth.",
            words=_METHODS,
        ),
    ] = "simulate"
    instruments: Annotated[
        tuple[str, ...],
        about(
            "Instruments",
            "Expressions that are uncorrelated with the error of every equation.",
            editor="lines",
            blank="c(-1)/c(-2)",
            max_length=500,
        ),
    ] = ()
    constant: Annotated[bool, about("The constant is an instrument", "So each error has a mean of zero.")] = (
        True
    )
    iterated: Annotated[
        bool, about("Iterate the weights", "Until the estimate settles, in place of two steps.")
    ] = False
    log_density: Annotated[
        str | None,
        about(
            "Log density",
            "Of one observation, given the past; under sml, given the shocks too, which are averaged out.",
            blank="loglik, or else that of the shocks",
        ),
    ] = None
    moments: Annotated[
        tuple[str, ...],
        about(
            "Moments",
            "Expressions in the observed series, whose averages are matched.",
            editor="lines",
            blank="y*y(-1)",
            max_length=500,
        ),
    ] = ()
    auxiliary: Annotated[
        AnyAuxiliary | None, common.about_auxiliary("Regressions on lags and exogenous series")
    ] = None
    trim: common.Trim = 0.0
    trim_ends: common.TrimEnds = "top"
    matching: common.Matched = "parameters"
    calibration: common.Calibration = None
    simulations: Annotated[
        int | None,
        about(
            "Simulations",
            "Samples to simulate, or under sls and sml draws for each observation. By default 20 samples "
            "to estimate, 1,000 to test, and 200 draws.",
            blank="as suits the method",
            ge=1,
            le=100_000,
        ),
    ] = None
    substeps: Annotated[
        int,
        about(
            "Sub-steps",
            "Run the equations this many times a period, as for a diffusion. In them, dt is one over this, and "
            "(-1) is the step before.",
            ge=1,
            le=1000,
        ),
    ] = 1
    periods: Annotated[
        int | None,
        about("Periods", "The length of each simulation.", blank="as the data, or 200", ge=2, le=1_000_000),
    ] = None
    samples: common.Samples = None
    falseness: common.Falseness = common.USUAL_FALSENESS
    alternatives: Annotated[dict[str, AnyAuxiliary], common.ALTERNATIVES] = {}  # noqa: RUF012
    rival: common.Misspecified = None
    fit_rivals: common.FitRivals = True
    sample: Annotated[
        tuple[str, str] | None,
        about(
            "Sample",
            "The data used, of which the first few only supply the lags.",
            pick="period",
            blank="all dates with data",
        ),
    ] = None
    std_errors: Annotated[
        Literal["classical", "robust", "hac"] | None,
        about(
            "Standard errors",
            "robust allows for changing variances, and hac for serial correlation too (Newey and West). Under gmm "
            "this also sets the weights.",
            blank="as suits the method",
        ),
    ] = None
    constraints: Annotated[
        tuple[str, ...],
        about(
            "Constraints",
            "Inequalities between expressions in the parameters.",
            editor="lines",
            blank="-1 < rho < 1",
            max_length=200,
        ),
    ] = ()
    derived: Annotated[
        dict[str, str],
        about(
            "Derived quantities",
            "Named expressions in the parameters, each reported like a parameter.",
            editor="definitions",
            blank="half_life = log(0.5)/log(rho)",
            max_length=200,
        ),
    ] = {}  # noqa: RUF012
    observed: Annotated[
        tuple[str, ...],
        about(
            "Observed",
            "The variables that have data, each in the series of its name. The rest are latent.",
            pick="observable",
            advanced=True,
            blank="varobs, or else all with a series",
        ),
    ] = ()
    hac_lags: Annotated[
        int | None,
        about(
            "HAC lags",
            "The lags that have a weight in Bartlett's kernel. Giving them chooses hac.",
            advanced=True,
            blank="4 (T/100)^(2/9)",
            ge=0,
            le=1000,
        ),
    ] = None
    weight: Annotated[
        Literal["optimal", "diagonal", "identity"],
        about(
            "Weights",
            "The inverse of the features' covariance, that of their variances alone, or the same for each.",
            advanced=True,
        ),
    ] = "optimal"
    stretch: Annotated[
        int,
        about(
            "Stretch",
            "Make each simulated sample this many times as long as the data. At 1, the auxiliary model's "
            "small-sample bias cancels.",
            advanced=True,
            ge=1,
            le=100_000,
        ),
    ] = 1
    burn_in: Annotated[
        int | None,
        about(
            "Burn-in",
            "Periods in which latent variables forget their starting values.",
            advanced=True,
            blank="200",
            ge=0,
            le=100_000,
        ),
    ] = None
    starts: Annotated[
        int,
        about(
            "Starts",
            "Local searches: one from the starting values, the rest from the best of many scattered points.",
            advanced=True,
            ge=1,
            le=200,
        ),
    ] = 3

    @property
    def steps_a_period(self) -> int:
        return self.substeps if self.method in SIMULATED else 1

    def written(self, folder: Path, series: Collection[str] = ()) -> ModelFile:
        """Here a shock is as often multiplied as added, so a likely name with no other meaning is one; and a
        series is a variable only if an equation gives it."""
        model = super().written(folder, series)
        taken = {*series, *self.roles, *self.parameters, *self.estimated, *model.estimated}
        taken |= {equation.left for equation in model.equations}
        taken |= {step.names[0] for step in model.steps if step.kind == "value"}
        shocks = {
            name: replace(symbol, role="shock")
            for name, symbol in model.symbols.items()
            if symbol.proposed and name not in taken and _SHOCK.fullmatch(name)
        }
        explained = {equation.left for equation in model.equations} | {*self.roles}
        given = {
            name: replace(symbol, role="exogenous")
            for name, symbol in model.symbols.items()
            if symbol.proposed and symbol.role == "variable" and name in series and name not in explained
        }
        return replace(model, symbols=model.symbols | shocks | given)
