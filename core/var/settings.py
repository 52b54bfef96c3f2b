"""What every kind of VAR is told about its data."""

from typing import Annotated

from wold.core.settings import Settings, about

MAX_VARIABLES = 200
MAX_LAGS = 120


class VarSettings(Settings, frozen=True, kw_only=True):
    variables: Annotated[
        tuple[str, ...],
        about(
            "Variables",
            "The endogenous variables. With no restrictions, their order is the recursive order.",
            pick="series",
            section="Variables",
            editor="ordered",
            max_length=MAX_VARIABLES,
        ),
    ] = ()
    lags: Annotated[
        int,
        about(
            "Lags",
            "Past periods of every variable in each equation. A year's worth is usual.",
            section="Specification",
            ge=1,
            le=MAX_LAGS,
        ),
    ] = 4
    sample: Annotated[
        tuple[str, str] | None,
        about(
            "Sample",
            "The first and last dates used. The first few start the lags off.",
            pick="period",
            section="Specification",
        ),
    ] = None
    constant: Annotated[
        bool, about("Constant", "An intercept in each equation.", section="Specification")
    ] = True
    trend: Annotated[
        bool,
        about("Linear trend", "Counts periods, from 1 at the first one explained.", section="Specification"),
    ] = False
    seasonal: Annotated[
        bool,
        about(
            "Seasonal dummies",
            "One for each quarter or month of the calendar year but the last, centred to sum to zero over a year.",
            section="Specification",
        ),
    ] = False
    exogenous: Annotated[
        tuple[str, ...],
        about(
            "Series",
            "Series that enter every equation but are not explained, such as foreign variables or dummies.",
            pick="series",
            section="Exogenous variables",
            advanced=True,
            max_length=MAX_VARIABLES,
        ),
    ] = ()
    exogenous_lags: Annotated[
        tuple[Annotated[int, about("Lag", "", ge=0, le=MAX_LAGS)], ...],
        about(
            "Lags",
            "The lags at which the exogenous series enter; 0 is the current value. For example: 1, 2, 3, 4",
            section="Exogenous variables",
            advanced=True,
            max_length=MAX_LAGS,
        ),
    ] = (0,)
