"""What a model written as equations is told about indirect inference."""

from typing import Annotated, Literal

from wold.core.equations.estimation.settings import EstimationSettings
from wold.core.indirect.auxiliary.garch import GarchAuxiliary
from wold.core.indirect.auxiliary.regression import RegressionAuxiliary
from wold.core.indirect.auxiliary.time_series import TimeSeriesAuxiliary, VarAuxiliary
from wold.core.indirect.falseness import USUAL_FALSENESS
from wold.core.indirect.linear.recovery import Detrend
from wold.core.indirect.wald import Ends
from wold.core.settings import Settings, about

MAX_PERIODS = 20_000

AnyAuxiliary = TimeSeriesAuxiliary | RegressionAuxiliary | GarchAuxiliary
Test = Literal["wald", "wald_refit", "lr", "lr_refit", "wald_conventional", "wald_refit_conventional"]

_ALL, _TEST, _ESTIMATOR = "Indirect inference", "Wald test", "Indirect estimator"
_SAMPLE, _LABORATORY, _POWER = "Test of the data", "Laboratory", "Power"


class Rival(Settings, frozen=True, kw_only=True):
    """Another model file"""

    file: Annotated[
        str, about("File", "A model with the same observed variables, relative to the study.")
    ] = ""
    text: Annotated[str, about("Text", "The model itself; it comes before the file.", editor="none")] = ""


class IndirectSettings(EstimationSettings, frozen=True, kw_only=True):
    auxiliary: Annotated[
        AnyAuxiliary,
        about("Auxiliary model", "What describes the data and each simulated sample.", section=_ALL),
    ] = VarAuxiliary()
    simulations: Annotated[
        int | None,
        about(
            "Simulations",
            "Samples simulated for each test, or at each step of an estimate.",
            section=_ALL,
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
            section=_ALL,
            blank="exact in tests, given in estimates",
        ),
    ] = None
    detrend: Annotated[
        Detrend | None,
        about(
            "Detrend the errors",
            "What to remove from each recovered stationary error. Unless set: a linear trend under liml, a "
            "constant if the model has a unit root, and otherwise nothing.",
            section=_ALL,
            advanced=True,
            blank="automatic",
        ),
    ] = None
    tails: Annotated[
        float | None,
        about(
            "Fat tails",
            "Degrees of freedom of Student's t for the model's own shocks, with their variances kept.",
            section=_ALL,
            advanced=True,
            blank="Gaussian",
            gt=2,
        ),
    ] = None
    trim: Annotated[
        float,
        about("Trim (per cent)", "Leave out the most volatile simulations.", section=_TEST, ge=0, le=25),
    ] = 0.0
    trim_ends: Annotated[
        Ends, about("Trim at", "With both, as many of the calmest go too.", section=_TEST, advanced=True)
    ] = "top"
    leave_out: Annotated[
        tuple[str, ...],
        about(
            "Dates not resampled",
            "Crisis dates, or ranges of them, whose innovations are never drawn.",
            section=_SAMPLE,
            editor="lines",
            blank="2008Q4..2009Q2",
        ),
    ] = ()
    calibration: Annotated[
        int,
        about(
            "Calibration samples",
            "The whole test is repeated on this many samples from the fitted model, to give the p-value its "
            "right size. With 0 there is only the conventional p-value, which can be far off.",
            section=_SAMPLE,
            ge=0,
            le=100_000,
        ),
    ] = 199
    matching: Annotated[
        Literal["wald", "parameters", "scores"],
        about(
            "Matching",
            "wald: minimise the Wald statistic of the auxiliary model's parameters, whose weights move with the "
            "model's. parameters: hold the weights during each search. scores: as wald, of a VAR's scores.",
            section=_ESTIMATOR,
        ),
    ] = "wald"
    samples: Annotated[
        int | None,
        about(
            "Samples",
            "Replications: samples from the true model, each of which plays the data.",
            section=_LABORATORY,
            blank="1,000; for bias, 200",
            ge=1,
            le=10_000_000,
        ),
    ] = None
    periods: Annotated[
        int, about("Periods", "The length of each sample.", section=_LABORATORY, ge=10, le=MAX_PERIODS)
    ] = 200
    falseness: Annotated[
        tuple[float, ...],
        about(
            "Falseness (per cent)",
            "How far the parameters are moved, alternately down and up. At 0 the rejection rate is the size.",
            section=_POWER,
            max_length=40,
        ),
    ] = USUAL_FALSENESS
    tests: Annotated[
        tuple[Test, ...],
        about(
            "Tests",
            "wald and lr hold every parameter fixed; the refit forms refit the error processes on each sample. "
            "The conventional forms are not calibrated.",
            pick="test",
            section=_POWER,
            blank="wald, wald_refit and lr",
        ),
    ] = ()
    alternatives: Annotated[
        dict[str, AnyAuxiliary],
        about("Other auxiliary models", "To compare power with, by name.", section=_POWER, editor="named"),
    ] = {}  # noqa: RUF012
    rival: Annotated[
        Rival | None,
        about(
            "Mis-specified model",
            "Tested on the true model's samples, as is each experiment that replaces equations.",
            section=_POWER,
            blank="Experiments only",
        ),
    ] = None
    fit_rivals: Annotated[
        bool,
        about(
            "Fit mis-specified models first",
            "Give their estimated parameters the values most likely on a long sample of the true model.",
            section=_POWER,
            advanced=True,
        ),
    ] = True
    falsified: Annotated[
        tuple[str, ...],
        about(
            "Parameters moved",
            "In this order, the first down.",
            pick="movable",
            section=_POWER,
            advanced=True,
            blank="all",
        ),
    ] = ()
