"""A model's posterior draws or bootstrap replications, for use in other programs."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.io import savemat

from wold.core import __version__
from wold.core.dynamics.history import coefficient_name
from wold.core.errors import InputError
from wold.core.numerics.arrays import Array
from wold.core.numerics.parallel import Workers, single_threaded_blas
from wold.core.study.export.formats import DRAWS, format_of
from wold.core.study.export.tables import write_table
from wold.core.study.files import write_atomically
from wold.core.study.fit import LinearFit
from wold.core.study.methods.fit import EstimatedFit
from wold.core.study.outputs.parameters import parameter_draws
from wold.core.study.result import Result
from wold.core.var.hierarchical import HierarchicalPosterior

_MOST_CELLS = {"csv": 100_000_000, "xlsx": 5_000_000}
_MOST_MATLAB_BYTES = 2**31
_NOTE = "One row a draw. Weigh every mean or quantile by `weight`, which sums to 1."


def has_draws(result: Result) -> bool:
    return bool(result.summary.get("draws"))


def draws(result: Result, workers: Workers | None = None) -> pd.DataFrame:
    """One row a draw: its number, its weight (they sum to 1), and every parameter under its name in tables."""
    workers = workers or Workers(result.threads)
    fit = _fit(result, workers)
    with single_threaded_blas():
        names, values, own = _of_var(fit) if isinstance(fit, LinearFit) else _of_chains(fit, workers)
    front = pd.DataFrame({"draw": np.arange(1, len(values) + 1), **own})
    names = [f"{name} (parameter)" if name in front else name for name in names]
    return pd.concat([front, pd.DataFrame(values, columns=names)], axis=1)


def save_draws(result: Result, path: str | PathLike[str], workers: Workers | None = None) -> None:
    """Save the draws as a table (`.csv`, `.xlsx`) or as arrays (`.npz`, `.mat`)."""
    path, workers = Path(path), workers or Workers(result.threads)
    kind = format_of(path, DRAWS, "Draws")
    fit = _fit(result, workers)
    if kind in _MOST_CELLS:
        cells = fit.model.coefficients.size if isinstance(fit, LinearFit) else fit.draws.size
        if cells > _MOST_CELLS[kind]:
            raise InputError(f"{cells:,} numbers are too many for a .{kind} file. Save them as .npz or .mat.")
        frame = draws(result, workers)
        workers.check()
        write_table(frame, path, f"Draws from Wold {__version__}, seed {result.seed}", _NOTE)
        return
    arrays = _var_arrays(fit) if isinstance(fit, LinearFit) else _chain_arrays(fit, workers)
    arrays |= {"version": np.array(__version__), "seed": np.array(str(result.seed))}
    buffer = io.BytesIO()
    if kind == "npz":
        np.savez(buffer, allow_pickle=False, **arrays)
    else:
        if max(array.nbytes for array in arrays.values()) >= _MOST_MATLAB_BYTES:
            raise InputError("A .mat file holds at most 2 GB an array. Save the draws as .npz.")
        # Lists of names become cell arrays; as character matrices they would be padded with spaces.
        cell_arrays = {key: a.astype(object) for key, a in arrays.items() if a.dtype.kind == "U" and a.ndim}
        savemat(buffer, arrays | cell_arrays, oned_as="column")
    workers.check()
    write_atomically(path, buffer.getvalue())


def _fit(result: Result, workers: Workers) -> LinearFit | EstimatedFit:
    fit = result.fitted(workers) if has_draws(result) else None
    if not isinstance(fit, LinearFit | EstimatedFit):
        raise InputError("This model has no draws: only a posterior or a bootstrap has them.")
    return fit


def _drawn(fit: LinearFit) -> slice:
    """A point estimate is kept as the first draw, but is not one."""
    return slice(int(fit.model.weights.has_point), None)


def _weights(fit: LinearFit) -> Array:
    return fit.model.weights.values[_drawn(fit)] / fit.model.weights.values.sum()


def _hyperparameters(fit: LinearFit) -> tuple[list[str], Array]:
    """Names and [parameter, draw]."""
    if not isinstance(fit.reduced, HierarchicalPosterior):
        return [], np.empty((0, fit.model.draws))
    return list(fit.summary["hyperparameters"]), fit.reduced.values[fit.component].T


def _of_var(fit: LinearFit) -> tuple[list[str], Array, dict[str, Any]]:
    model = fit.model
    impacts = (
        (
            [coefficient_name("response", name, shock, 0) for name in model.variables.names],
            model.impact[..., j].T,
        )
        for j, shock in enumerate(model.shocks.names)
    )
    names, values = zip(*parameter_draws(model), *impacts, _hyperparameters(fit), strict=True)
    flat = [name for group in names for name in group]
    return flat, np.vstack(values).T[_drawn(fit)], {"weight": _weights(fit)}


def _of_chains(fit: EstimatedFit, workers: Workers) -> tuple[list[str], Array, dict[str, Any]]:
    quantities, chains = fit.problem.quantities(), fit.estimate.chains
    assert chains is not None
    values = quantities.evaluator(list(quantities.named.values())).in_blocks(fit.draws, workers)
    chain = np.repeat(np.arange(1, len(chains.points) + 1), chains.points.shape[1])
    return list(quantities.named), values, {"weight": np.full(len(values), 1 / len(values)), "chain": chain}


def _var_arrays(fit: LinearFit) -> dict[str, Any]:
    model, drawn, (names, values) = fit.model, _drawn(fit), _hyperparameters(fit)
    variables = model.variables.names
    return {
        "weight": _weights(fit),
        "coefficients": model.coefficients[drawn],
        "impact": model.impact[drawn],
        "hyperparameters": values.T[drawn],
        "variables": np.array(variables),
        "shocks": np.array(model.shocks.names),
        "coefficient_names": np.array([model.history.coefficient_names(name) for name in variables]),
        "hyperparameter_names": np.array(names, str),
    }


def _chain_arrays(fit: EstimatedFit, workers: Workers) -> dict[str, Any]:
    names, values, own = _of_chains(fit, workers)
    return {"parameters": values, "names": np.array(names), **own}
