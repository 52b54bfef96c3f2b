"""What a model written as equations is told about its estimation."""

from typing import Annotated, Literal

from wold.core.dynamics.scenarios.settings import ForecastSettings
from wold.core.equations.settings import ModelSettings
from wold.core.settings import about

MAX_DRAWS = 2_000_000

Method = Literal[
    "solve",
    "likelihood",
    "ml",
    "bayes",
    "ols",
    "2sls",
    "liml",
    "3sls",
    "iterated_3sls",
    "fiml",
    "wald",
    "indirect",
    "power",
    "bias",
]
_METHODS = {
    "solve": "Solve, without data",
    "likelihood": "Filter the data",
    "ml": "Maximum likelihood",
    "bayes": "Bayesian estimation",
    "ols": "Least squares",
    "2sls": "Two-stage least squares",
    "liml": "Limited-information ML",
    "3sls": "Three-stage least squares",
    "iterated_3sls": "Iterated three-stage",
    "fiml": "Full-information ML",
    "wald": "Indirect test",
    "indirect": "Indirect estimation",
    "power": "Size and power of tests",
    "bias": "Bias of estimators",
}
_SECTION = "Estimation"


class EstimationSettings(ModelSettings, frozen=True, kw_only=True):
    method: Annotated[
        Method,
        about(
            "Method",
            "solve: no data. likelihood: filter the data at the values as they stand. ml: maximum likelihood. "
            "bayes: sample the posterior. ols to fiml are for simultaneous equations; fiml is ml with every "
            "correlation of the shocks free. wald: test by indirect inference. indirect: estimate by it. power "
            "and bias: Monte Carlo experiments, with no data.",
            words=_METHODS,
            section=_SECTION,
        ),
    ] = "solve"
    observed: Annotated[
        tuple[str, ...],
        about(
            "Observed",
            "The variables that have data, each in the series of its name.",
            pick="observable",
            section=_SECTION,
            advanced=True,
            blank="varobs, or else all with a series",
        ),
    ] = ()
    sample: Annotated[
        tuple[str, str] | None,
        about(
            "Sample",
            "The first and last dates used. In a simultaneous system the first few start the lags off.",
            pick="period",
            section=_SECTION,
            blank="all dates with data",
        ),
    ] = None
    constraints: Annotated[
        tuple[str, ...],
        about(
            "Constraints",
            "Inequalities between expressions in the parameters, such as 1 - alpha*(1 + theta) > 0.",
            section=_SECTION,
            editor="lines",
            blank="alpha + beta < 1",
            max_length=200,
        ),
    ] = ()
    derived: Annotated[
        dict[str, str],
        about(
            "Derived quantities",
            "Named expressions in parameters, stderr(e), steady_state(y) and response(y, e, horizon). Each is "
            "reported like a parameter.",
            section=_SECTION,
            editor="definitions",
            blank="multiplier = 1/(1 - alpha)",
            max_length=200,
        ),
    ] = {}  # noqa: RUF012
    draws: Annotated[
        int,
        about(
            "Draws",
            "Posterior draws to keep, from all chains together. The chains run longer, and are thinned, if too "
            "few are effective.",
            section="Posterior",
            ge=1,
            le=MAX_DRAWS,
        ),
    ] = 10_000
    chains: Annotated[int, about("Chains", "Each starts elsewhere.", section="Posterior", ge=1, le=64)] = 4
    starts: Annotated[
        int,
        about(
            "Starts",
            "Searches for the maximum likelihood, all but the first from random points near the starting values.",
            section=_SECTION,
            advanced=True,
            ge=1,
            le=1000,
        ),
    ] = 3
    initial: Annotated[
        Literal["stationary", "wide"] | None,
        about(
            "Filter's start",
            "Stationary: the model's own distribution, diffuse along unit roots. Wide: a variance of 10 for "
            "everything, Dynare's lik_init=2. Either makes even a simultaneous system use the Kalman filter.",
            section=_SECTION,
            advanced=True,
            blank="as the model suggests",
        ),
    ] = None
    presample: Annotated[
        int | None,
        about(
            "Presample",
            "Dates that only start the Kalman filter, and do not count in the likelihood.",
            section=_SECTION,
            advanced=True,
            blank="the file's, or none",
            ge=0,
        ),
    ] = None
    forecast: Annotated[ForecastSettings, about("Forecast", "", section="Forecast")] = ForecastSettings()

    @property
    def uses_data(self) -> bool:
        return self.method not in ("solve", "power", "bias")
