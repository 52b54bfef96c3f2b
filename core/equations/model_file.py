"""What a model's text says, up to its first solve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from wold.core.equations.source import ModelError, Snippet
from wold.core.language.tree import Comparison, Name
from wold.core.settings import Settings, about

Role = Literal["variable", "shock", "parameter", "exogenous"]
Family = Literal["normal", "beta", "gamma", "inv_gamma", "inv_gamma2", "uniform", "weibull"]


@dataclass(frozen=True)
class Symbol:
    """A name. An exogenous one is a known series, which a solution holds at its starting value."""

    role: Role
    title: str = ""
    proposed: bool = False  # by Wold, as the text does not declare it


@dataclass(frozen=True)
class Equation:
    """`text.tree` is a Comparison, or an expression that equals zero."""

    text: Snippet
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def left(self) -> str:
        """The name that stands alone on the left, if one does."""
        tree = self.text.tree
        return tree.left.text if isinstance(tree, Comparison) and isinstance(tree.left, Name) else ""

    @property
    def label(self) -> str:
        return f"'{self.tags.get('name') or self.text.brief}' ({self.text.origin})"


@dataclass(frozen=True)
class Step:
    """One statement of the calibration, which runs in order.

    The kinds: `value` of a parameter or scratch name; `initial` value of a variable; `variance`, `stderr`,
    `covariance` and `corr` of shocks; `steady`, which runs the steady_state_model block; `reset`, which forgets
    the shocks; `load`, after which no scratch name is known. `value` is an error where only MATLAB could tell.
    """

    kind: str
    names: tuple[str, ...]
    value: Snippet | ModelError


class Estimated(Settings, frozen=True, kw_only=True):
    """A row of estimated_params."""

    start: Annotated[float | None, about("Start", "Where the search starts.", blank="its value")] = None
    lower: Annotated[float | None, about("Lower bound", "The least value allowed.", blank="none")] = None
    upper: Annotated[float | None, about("Upper bound", "The greatest value allowed.", blank="none")] = None
    prior: Annotated[Family | None, about("Prior", "The family of the prior.", blank="flat")] = None
    mean: Annotated[float | None, about("Prior mean", "The mean of the prior.")] = None
    sd: Annotated[
        float | None,
        about("Prior s.d.", "Its standard deviation; if left out of an inverse gamma, infinite."),
    ] = None
    low: Annotated[float | None, about("Prior from", "The lower end of the prior's support.")] = None
    high: Annotated[float | None, about("Prior to", "The upper end of the prior's support.")] = None


@dataclass(frozen=True)
class Command:
    """Such as `stoch_simul(irf=20) y c`."""

    options: Mapping[str, str]
    variables: tuple[str, ...] = ()


@dataclass
class ModelFile:
    """Filled in by the reader, and not changed afterwards."""

    symbols: dict[str, Symbol] = field(default_factory=dict)
    equations: list[Equation] = field(default_factory=list)
    local_values: dict[str, Snippet] = field(default_factory=dict)  # the `#` definitions
    predetermined: set[str] = field(default_factory=set)
    steps: list[Step] = field(default_factory=list)
    steady_block: list[tuple[str, Snippet]] = field(default_factory=list)
    history: dict[tuple[str, int], Snippet] = field(default_factory=dict)  # histval; 0 is the last period
    observed: tuple[str, ...] = ()
    trends: dict[str, Snippet] = field(default_factory=dict)  # observation_trends
    estimated: dict[str, Estimated] = field(default_factory=dict)
    other_likelihood: Snippet | None = None  # a statement that asks for one that Wold does not have
    commands: dict[str, Command] = field(default_factory=dict)  # the first of each
    higher_order: str = ""  # the note for a nonlinear model, if the file asks for more than first order
    notes: list[str] = field(default_factory=list)
    skipped: list[Snippet] = field(default_factory=list)

    def names(self, role: Role) -> tuple[str, ...]:
        return tuple(name for name, symbol in self.symbols.items() if symbol.role == role)

    def role(self, name: str) -> Role | None:
        return self.symbols[name].role if name in self.symbols else None

    def assignments(self) -> dict[str, Snippet | ModelError]:
        """The last value that the text gives each parameter, scratch name, `stderr e` and `corr e, u`."""
        names: dict[str, Callable[[str], str]] = {
            "value": str,
            "variance": stderr_name,
            "stderr": stderr_name,
        }
        found = {names[step.kind](step.names[0]): step.value for step in self.steps if step.kind in names}
        return found | {corr_name(*step.names): step.value for step in self.steps if len(step.names) == 2}

    def pair(self, a: str, b: str) -> tuple[str, ...]:
        """Two names in declared order."""
        return tuple(sorted((a, b), key=list(self.symbols).index))


def stderr_name(name: str) -> str:
    """The standard deviation of a shock, or of a variable's measurement error, as a parameter."""
    return f"stderr {name}"


def corr_name(a: str, b: str) -> str:
    """The correlation of two shocks, given in declared order, as a parameter."""
    return f"corr {a}, {b}"
