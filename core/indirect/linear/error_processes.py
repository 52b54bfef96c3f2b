"""Find a model's error processes: equations of one variable on its own lags and current shocks."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from wold.core.equations.residuals import Dated
from wold.core.equations.system import System
from wold.core.numerics.arrays import Array


@dataclass(frozen=True)
class ErrorProcess:
    """Places in [A B C D]."""

    name: str
    row: int
    variable: int  # among y
    column: int  # of its current value
    lags: tuple[int, ...]
    lag_columns: tuple[int, ...]
    shock: int  # the one most its own

    def coefficients(self, matrix: Array) -> Array:
        return -matrix[self.row, list(self.lag_columns)] / matrix[self.row, self.column]

    def integrated(self, matrix: Array) -> bool:
        return bool(abs(self.coefficients(matrix).sum() - 1) < 1e-9)


def error_processes(system: System) -> list[ErrorProcess]:
    equations: dict[int, list[Dated]] = defaultdict(list)
    for row, key, _ in system.terms:
        equations[row].append(key)
    uses, found = Counter(key.name for _, key, _ in system.terms), {}
    for row, keys in equations.items():
        shocks = [key.name for key in keys if key.name in system.shocks and key.shift == 0]
        own = sorted((-(key.shift or 0), key.name) for key in keys if key.shift or key.name not in shocks)
        if len(own) < 2 or not shocks or own[0][0] != 0 or len({name for _, name in own}) > 1:
            continue
        name, lags = own[0][1], tuple(lag for lag, _ in own[1:])
        variable = system.column_names.index(name)
        columns = [system.state_names.index(f"{name}(-{lag - 1})" if lag > 1 else name) for lag in lags]
        shock = system.shocks.index(min(shocks, key=uses.__getitem__))
        column = len(system.state_names) + variable
        found[name] = ErrorProcess(name, row, variable, column, lags, tuple(columns), shock)
    return list(found.values())
