"""The settings that the indirect methods have for every kind of model."""

from typing import Annotated, Literal

from wold.core.settings import Settings, about

GENERAL, TEST, RESAMPLING, ESTIMATOR = "Indirect inference", "Wald test", "Resampling", "Indirect estimator"
LABORATORY, POWER = "Laboratory", "Power"
"""Sections of the form."""

USUAL_FALSENESS = (0.0, 1.0, 3.0, 5.0, 7.0, 10.0, 15.0, 20.0)

Ends = Literal["top", "both"]
Target = Literal["wald", "parameters", "scores"]
Test = Literal["wald", "wald_refit", "lr", "lr_refit", "wald_conventional", "wald_refit_conventional"]


class Rival(Settings, frozen=True, kw_only=True):
    """Another model file"""

    file: Annotated[
        str, about("File", "A model with the same observed variables, relative to the study.")
    ] = ""
    text: Annotated[str, about("Text", "The model itself; it comes before the file.", editor="none")] = ""


Trim = Annotated[
    float, about("Trim (per cent)", "Leave out the most volatile simulations.", section=TEST, ge=0, le=25)
]
TrimEnds = Annotated[
    Ends, about("Trim at", "With both, as many of the calmest go too.", section=TEST, advanced=True)
]
Calibration = Annotated[
    int | None,
    about(
        "Calibration samples",
        "The whole test or estimate is repeated on this many samples from the fitted model, which gives the p-value "
        "its right size and the standard errors theirs. 0 switches that off.",
        section=RESAMPLING,
        blank="as many as are needed",
        ge=0,
        le=100_000,
    ),
]
Matched = Annotated[
    Target,
    about(
        "Matching",
        "wald: minimise the Wald statistic of the auxiliary model's parameters, whose weights move with the model's. "
        "parameters: hold the weights during each search. scores: match its scores at the data's estimates.",
        section=ESTIMATOR,
    ),
]
Samples = Annotated[
    int | None,
    about(
        "Samples",
        "Replications: samples from the true model, each of which plays the data.",
        section=LABORATORY,
        blank="1,000; for bias, 200",
        ge=1,
        le=10_000_000,
    ),
]
Falseness = Annotated[
    tuple[float, ...],
    about(
        "Falseness (per cent)",
        "How far the parameters are moved, alternately down and up. At 0 the rejection rate is the size.",
        section=POWER,
        max_length=40,
    ),
]
Misspecified = Annotated[
    Rival | None,
    about("Mis-specified model", "Tested on the true model's samples.", section=POWER, blank="No other file"),
]
FitRivals = Annotated[
    bool,
    about(
        "Fit mis-specified models first",
        "Give their estimated parameters the values that come closest to the true model.",
        section=POWER,
        advanced=True,
    ),
]

# For fields whose type, the choice of auxiliary models, depends on the kind of model.
ALTERNATIVES = about(
    "Other auxiliary models", "To compare power with, by name.", section=POWER, editor="named"
)


def about_auxiliary(blank: str) -> object:
    meaning = "Fitted alike to the data and to each simulated sample."
    return about("Auxiliary model", meaning, section=GENERAL, blank=blank)
