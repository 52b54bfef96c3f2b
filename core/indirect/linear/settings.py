"""What a model written as equations is told about indirect inference."""

from typing import Annotated, Literal

from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.indirect import settings as common
from wold.core.indirect.auxiliary.garch import GarchAuxiliary
from wold.core.indirect.auxiliary.regression import RegressionAuxiliary
from wold.core.indirect.auxiliary.time_series import TimeSeriesAuxiliary
from wold.core.indirect.linear.recovery import Detrend
from wold.core.indirect.settings import GENERAL, LABORATORY, POWER, RESAMPLING, Test
from wold.core.settings import about

MAX_PERIODS = 20_000

AnyAuxiliary = TimeSeriesAuxiliary | RegressionAuxiliary | GarchAuxiliary


class IndirectSettings(EstimationSettings, frozen=True, kw_only=True):
    auxiliary: Annotated[AnyAuxiliary | None, common.about_auxiliary("A VAR that suits the method")] = None
    simulations: Annotated[
        int | None,
        about(
            "Simulations",
            "Samples simulated for each test, or at each step of an estimate.",
            section=GENERAL,
            blank="1,000; for bias, 100",
            ge=10,
            le=200_000,
        ),
    ] = None
    errors: Annotated[
        Literal["exact", "liml", "given"] | None,
        about(
            "Errors",
            "exact and liml: recover the errors from the data, refit their processes and resample them, with "
            "expectations from the model or from a VAR. given: every parameter as it stands, which is far more "
            "powerful if the error processes are part of the hypothesis.",
            section=GENERAL,
            blank="exact in tests, given in estimates",
            words={
                "exact": "Recovered by the model",
                "liml": "Recovered by a VAR",
                "given": "As in the model",
            },
        ),
    ] = None
    detrend: Annotated[
        Detrend | None,
        about(
            "Detrend the errors",
            "What to remove from each recovered stationary error. Unless set: a linear trend under liml, a "
            "constant if the model has a unit root, and otherwise nothing.",
            section=GENERAL,
            advanced=True,
            blank="automatic",
        ),
    ] = None
    tails: Annotated[
        float | None,
        about(
            "Fat tails",
            "Degrees of freedom of Student's t for the model's own shocks, with their variances kept.",
            section=GENERAL,
            advanced=True,
            blank="Gaussian",
            gt=2,
        ),
    ] = None
    trim: common.Trim = 0.0
    trim_ends: common.TrimEnds = "top"
    leave_out: Annotated[
        tuple[str, ...],
        about(
            "Dates not resampled",
            "Crisis dates, or ranges of them, whose innovations are never drawn.",
            section=RESAMPLING,
            editor="lines",
            blank="2008Q4..2009Q2",
        ),
    ] = ()
    calibration: common.Calibration = None
    matching: common.Matched = "wald"
    samples: common.Samples = None
    periods: Annotated[
        int, about("Periods", "The length of each sample.", section=LABORATORY, ge=10, le=MAX_PERIODS)
    ] = 200
    falseness: common.Falseness = common.USUAL_FALSENESS
    tests: Annotated[
        tuple[Test, ...],
        about(
            "Tests",
            "wald and lr hold every parameter fixed; the refit forms refit the error processes on each sample. "
            "The conventional forms are not calibrated.",
            pick="test",
            section=POWER,
            blank="wald, wald_refit and lr",
        ),
    ] = ()
    alternatives: Annotated[dict[str, AnyAuxiliary], common.ALTERNATIVES] = {}  # noqa: RUF012
    rival: common.Misspecified = None
    fit_rivals: common.FitRivals = True
    falsified: Annotated[
        tuple[str, ...],
        about(
            "Parameters moved",
            "In this order, the first down.",
            pick="movable",
            section=POWER,
            advanced=True,
            blank="all",
        ),
    ] = ()
