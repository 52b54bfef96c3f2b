"""The priors of a Bayesian VAR, as settings."""

from typing import Annotated, Literal

from wold.core.settings import Settings, about

Positive = Annotated[float, about("", "", gt=0)]
Moderate = Annotated[float, about("", "", ge=1e-3, le=1e3)]
ModeAndDeviation = tuple[Moderate, Moderate]
PANDEMIC = (
    "2020 shock scale",
    "If monthly or quarterly data cover spring 2020, let the shocks be larger from then on and fade back "
    "(Lenza and Primiceri), so that those months do not set the coefficients.",
)
Treatment = Literal["estimate", "off"]
Decay = Annotated[
    float,
    about(
        "Lag decay", "The prior variance at lag l is divided by l to this power.", advanced=True, ge=0, le=20
    ),
]
OwnLagMeans = Annotated[
    float | dict[str, Annotated[float, about("", "", ge=-2, le=2)]] | None,
    about(
        "Own-lag means",
        "Prior mean of each variable's own first lag: 1 for levels, 0 for growth rates.",
        pick="variable",
        advanced=True,
        blank="from persistence",
        ge=-2,
        le=2,
    ),
]


class Minnesota(Settings, frozen=True, kw_only=True, tag_field="kind", tag="minnesota"):
    """Minnesota"""

    tightness: Annotated[
        float | Literal["estimate"],
        about(
            "Tightness λ",
            "Prior standard deviation of a variable's own first lag. Smaller shrinks more. A number fixes it.",
            ge=1e-6,
            le=1e6,
        ),
    ] = "estimate"
    sum_of_coefficients: Annotated[
        float | Literal["estimate", "off"],
        about(
            "Sum of coefficients μ",
            "Pulls towards a unit root in each level. Smaller is tighter. A number fixes it.",
            ge=1e-6,
            le=1e6,
        ),
    ] = "estimate"
    single_unit_root: Annotated[
        float | Literal["estimate", "off"],
        about(
            "Single unit root δ",
            "Pulls towards a common trend. Smaller is tighter. A number fixes it.",
            ge=1e-6,
            le=1e6,
        ),
    ] = "estimate"
    hyperparameters: Annotated[
        Literal["mode", "sample"],
        about(
            "Hyperparameters",
            "Hold the estimated ones at their posterior mode, or sample them so that bands cover their uncertainty.",
        ),
    ] = "mode"
    pandemic: Annotated[Treatment, about(*PANDEMIC)] = "estimate"
    decay: Decay = 2.0
    mean: OwnLagMeans = None
    scales: Annotated[
        Positive | dict[str, Positive] | None,
        about(
            "Scales ψ",
            "Prior residual variance of each variable.",
            pick="variable",
            advanced=True,
            blank="from an autoregression",
        ),
    ] = None
    scale_factor: Annotated[
        float | Literal["estimate"] | None,
        about(
            "Scale factor κ",
            "Multiplies ψ in the prior of Σ. Left at 1, a large model chooses too loose a λ and overfits.",
            advanced=True,
            blank="1; estimated from 10 variables",
            ge=1e-3,
            le=1e6,
        ),
    ] = None
    degrees_of_freedom: Annotated[
        float | None,
        about(
            "Degrees of freedom",
            "Of the inverse-Wishart prior on Σ.",
            advanced=True,
            blank="variables + 2",
            gt=0,
            le=1e6,
        ),
    ] = None
    constant_variance: Annotated[
        float,
        about(
            "Constant's variance",
            "Prior variance of the constant, in residual variances.",
            advanced=True,
            gt=0,
        ),
    ] = 1e7
    exogenous_variance: Annotated[
        float | None,
        about(
            "Exogenous variance",
            "Prior variance of the coefficients on the trend and exogenous series, in residual variances.",
            advanced=True,
            blank="as loose as the constant",
            gt=0,
        ),
    ] = None
    anchor: Annotated[
        Literal["presample", "first_rows"],
        about(
            "Anchor",
            "The rows whose mean the μ and δ priors use: those that start the lags off, or as many after them.",
            advanced=True,
        ),
    ] = "presample"
    tightness_prior: Annotated[
        ModeAndDeviation,
        about("Prior of λ", "The mode and standard deviation of its gamma prior.", advanced=True),
    ] = (0.2, 0.4)
    sum_of_coefficients_prior: Annotated[
        ModeAndDeviation,
        about("Prior of μ", "The mode and standard deviation of its gamma prior.", advanced=True),
    ] = (1.0, 1.0)
    single_unit_root_prior: Annotated[
        ModeAndDeviation,
        about("Prior of δ", "The mode and standard deviation of its gamma prior.", advanced=True),
    ] = (1.0, 1.0)
    pandemic_scales: Annotated[
        tuple[Annotated[float, about("Scale", "", ge=1, le=1e6)], ...],
        about(
            "2020 scales",
            "Fixes the shock scale of each period from March 2020 or its quarter. For example: 10, 70, 20",
            advanced=True,
            blank="estimate three",
            max_length=36,
        ),
    ] = ()
    pandemic_decay: Annotated[
        float | Literal["estimate"],
        about(
            "2020 decay ρ",
            "The share of the excess scale that is left after each further period. A number fixes it.",
            advanced=True,
            gt=0,
            le=1,
        ),
    ] = "estimate"


class Litterman(Settings, frozen=True, kw_only=True, tag_field="kind", tag="litterman"):
    """Litterman"""

    tightness: Annotated[
        float,
        about(
            "Tightness λ",
            "Prior standard deviation of a variable's own first lag. Smaller shrinks more.",
            ge=1e-6,
            le=1e6,
        ),
    ] = 0.2
    cross_tightness: Annotated[
        float,
        about(
            "Cross tightness θ",
            "Multiplies the prior standard deviation of other variables' lags. Near 0 they drop out.",
            ge=1e-6,
            le=1e6,
        ),
    ] = 0.5
    sum_of_coefficients: Annotated[
        float | Literal["off"],
        about(
            "Sum of coefficients μ",
            "Pulls towards a unit root in each variable whose own-lag mean is not 0. Smaller is tighter.",
            advanced=True,
            ge=1e-6,
            le=1e6,
        ),
    ] = 1.0
    single_unit_root: Annotated[
        float | Literal["off"],
        about(
            "Single unit root δ",
            "Pulls towards a common trend, unless every own-lag mean is 0. Smaller is tighter.",
            advanced=True,
            ge=1e-6,
            le=1e6,
        ),
    ] = 1.0
    pandemic: Annotated[Treatment, about(*PANDEMIC)] = "estimate"
    decay: Decay = 2.0
    mean: OwnLagMeans = None


class Flat(Settings, frozen=True, kw_only=True, tag_field="kind", tag="flat"):
    """Flat"""

    pandemic: Annotated[Treatment, about(*PANDEMIC)] = "estimate"
