"""What a model is told about its forecast."""

from typing import Annotated, Literal

from wold.core.settings import Settings, about

MAX_PERIODS = 400
MAX_ROWS = 1000

Units = Literal["model", "level", "growth", "annualised", "year_on_year", "change", "change_on_year"]
Month = Literal[
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
UNITS_HELP = (
    "Model: as the variable enters the model. Level: its formula undone. Growth, annualised and year on year: "
    "per cent changes of the level. Change: its difference on the previous period, or on a year earlier."
)


class Assumption(Settings, frozen=True, kw_only=True):
    """One row of the table of assumptions."""

    variable: Annotated[str, about("Variable", "A variable of the model, or an exogenous series.")]
    units: Annotated[Units, about("Units", UNITS_HELP)] = "model"
    values: Annotated[
        dict[str, float],
        about("Values", "By period (2025Q1), year (2025, 2025/26) or range (2025Q1..2025Q4)."),
    ] = {}  # noqa: RUF012
    uncertainty: Annotated[
        float,
        about("Uncertainty", "The standard deviation around each value, in its units; 0 is exact.", ge=0),
    ] = 0.0


Assumptions = Annotated[
    tuple[Assumption, ...], about("Assumptions", "Imposed jointly.", editor="none", max_length=MAX_ROWS)
]


class Scenario(Settings, frozen=True, kw_only=True):
    assumptions: Assumptions = ()
    shocks: Annotated[
        tuple[str, ...],
        about(
            "Delivered by",
            "Only these shocks adjust to deliver the path; the others keep their usual distribution.",
            pick="shock",
            blank="all shocks",
        ),
    ] = ()
    evidence: Annotated[
        bool,
        about(
            "Learn from it",
            "Read the scenario as 'given that this happens', which is also evidence about the parameters. "
            "A scenario that names its shocks is an intervention, and never is.",
        ),
    ] = True


class Event(Settings, frozen=True, kw_only=True):
    variable: Annotated[str, about("Variable", "", pick="variable")]
    units: Annotated[Units, about("Units", UNITS_HELP)] = "model"
    above: Annotated[float | None, about("Above", "The event needs a value above this.")] = None
    below: Annotated[float | None, about("Below", "The event needs a value below this.")] = None
    dates: Annotated[
        str, about("Dates", "A period, a year or a range.", pick="period", blank="every forecast period")
    ] = ""
    when: Annotated[
        Literal["each", "any", "all"],
        about(
            "When", "A probability for each date, or one that it happens at any of them, or at all of them."
        ),
    ] = "each"


class ForecastSettings(Settings, frozen=True, kw_only=True):
    periods: Annotated[int, about("Periods ahead", "How far to forecast.", ge=1, le=MAX_PERIODS)] = 12
    ragged_edge: Annotated[
        bool,
        about(
            "Use the ragged edge",
            "Where some variables are published beyond the last date that all share, condition on those values.",
        ),
    ] = True
    fiscal_year_start: Annotated[
        Month, about("Fiscal year starts in", "For fiscal-year averages.", advanced=True)
    ] = "April"
    headline: Annotated[
        dict[str, Units],
        about(
            "Headline units",
            "How each variable is reported; otherwise year on year if it is in logs, and else as a level.",
            pick="variable",
            editor="none",
        ),
    ] = {}  # noqa: RUF012
    assumptions: Assumptions = ()
    scenarios: Annotated[dict[str, Scenario], about("Scenarios", "By name.", editor="none")] = {}  # noqa: RUF012
    events: Annotated[
        tuple[Event, ...], about("Events", "Each gets a probability.", editor="none", max_length=MAX_ROWS)
    ] = ()
