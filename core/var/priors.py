"""The priors of a Bayesian VAR, as settings."""

from typing import Annotated, Literal

from wold.core.settings import Settings, about

Positive = Annotated[float, about("", "", gt=0)]
Decay = Annotated[
    float,
    about(
        "Lag decay", "The prior variance at lag l is divided by l to this power.", advanced=True, ge=0, le=20
    ),
]
OwnLagMeans = Annotated[
    float | dict[str, float] | None,
    about(
        "Own-lag means",
        "Prior mean of each variable's own first lag: 1 for levels, 0 for growth rates.",
        pick="variable",
        advanced=True,
        blank="from persistence",
    ),
]


class Minnesota(Settings, frozen=True, kw_only=True, tag_field="kind", tag="minnesota"):
    """Minnesota"""

    tightness: Annotated[
        float,
        about(
            "Tightness λ",
            "Prior standard deviation of a variable's own first lag. Smaller shrinks more.",
            gt=0,
        ),
    ] = 0.2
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
    degrees_of_freedom: Annotated[
        float | None,
        about(
            "Degrees of freedom",
            "Of the inverse-Wishart prior on Σ.",
            advanced=True,
            blank="variables + 2",
            gt=0,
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
    sum_of_coefficients: Annotated[
        float | None,
        about(
            "Sum of coefficients μ",
            "Pulls towards a unit root in each level. Smaller is tighter.",
            advanced=True,
            blank="off",
            gt=0,
        ),
    ] = None
    single_unit_root: Annotated[
        float | None,
        about(
            "Single unit root δ",
            "Pulls towards a common trend. Smaller is tighter.",
            advanced=True,
            blank="off",
            gt=0,
        ),
    ] = None
    anchor: Annotated[
        Literal["presample", "first_rows"],
        about(
            "Anchor",
            "The rows whose mean those two priors use: the ones that start the lags off, or as many after them.",
            advanced=True,
        ),
    ] = "presample"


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
    decay: Decay = 2.0
    mean: OwnLagMeans = None


class Flat(Settings, frozen=True, kw_only=True, tag_field="kind", tag="flat"):
    """Flat"""
