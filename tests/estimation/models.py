"""Small models and their data, and plain ways to get the same numbers."""

import numpy as np
import pandas as pd
from scipy import linalg, stats

from wold.core import run
from wold.core.study.examples import RESOURCES

MODELS, DATA = RESOURCES / "models", RESOURCES / "data"
NK3 = (MODELS / "nk3.mod").read_text()
LECTURE = ["theta1 > 0", "gamma1 < 1.03", "1 - alpha*(1 + theta1) > 0"]

# Two hidden processes, one with a moving average, seen through two series with a mean.
HIDDEN = """
var x z a b; varexo e u; parameters rho phi mu load;
rho = 0.8; phi = 0.4; mu = 2; load = 0.5;
model(linear);
  x = rho*x(-1) + e + 0.3*e(-1);
  z = phi*z(-1) + 0.2*x(-1) + u;
  a = mu + x + z;
  b = load*x - z + 0.1*b(+1);
end;
shocks; var e; stderr 0.7; var u; stderr 0.4; corr e, u = 0.3; end;
varobs a b;
"""


def bundled(name):
    return frame_of(DATA / f"{name}.csv")


def frame_of(path):
    frame = pd.read_csv(path, index_col=0)
    dates = frame.index.astype(str)
    return frame.set_axis(pd.PeriodIndex(dates, freq="Q" if "Q" in dates[0] else "Y"))


def quarterly(**columns):
    frame = pd.DataFrame(columns)
    return frame.set_axis(pd.period_range("1990Q1", periods=len(frame), freq="Q"))


def fit(text, frame, method, *, threads=1, seed=1, **model):
    source = {"text": text} if isinstance(text, str) else {"file": str(text)}
    settings = {"kind": "equations", "method": method, **source, **model}
    return run({"seed": seed, "models": {"m": settings}}, threads, data=frame)["m"]


def estimates(result, column="estimate"):
    return result.table("parameters").set_index("name")[column]


def wide(result, table, index="date", **options):
    frame = result.table(table, **options)
    return frame.pivot(index=index, columns=frame.columns[0], values="estimate")


def joint_normal(result, periods):
    """The mean and covariance of all variables at all dates, stacked by date, with no filter."""
    solution = result.fit.solver.solve()
    n, impact = len(solution.steady), solution.impact @ solution.factor
    a = np.zeros((n, n))
    a[:, solution.states] = solution.transition
    own = linalg.solve_discrete_lyapunov(a, impact @ impact.T)
    lagged = [np.linalg.matrix_power(a, lag) @ own for lag in range(periods)]
    blocks = [[lagged[t - s] if t >= s else lagged[s - t].T for s in range(periods)] for t in range(periods)]
    return np.tile(solution.steady, periods), np.block(blocks)


def by_brute_force(result, frame, errors=None, ahead=0):
    """The log likelihood, and every variable's mean and variance given the data, as [date, variable]."""
    names = result.fit.solver.variables
    mean, covariance = joint_normal(result, len(frame) + ahead)
    cells = [(t, name) for t in range(len(frame)) for name in frame if np.isfinite(frame[name].iloc[t])]
    seen = [t * len(names) + names.index(name) for t, name in cells]
    values = np.array([frame[name].iloc[t] for t, name in cells])
    spread = covariance[np.ix_(seen, seen)] + np.diag([(errors or {}).get(name, 0) ** 2 for _, name in cells])
    gain = np.linalg.solve(spread, covariance[seen]).T
    expected, left = mean + gain @ (values - mean[seen]), np.diag(covariance - gain @ covariance[seen])
    tables = (pd.DataFrame(each.reshape(-1, len(names)), columns=names) for each in (expected, left))
    return stats.multivariate_normal(mean[seen], spread).logpdf(values), *tables
