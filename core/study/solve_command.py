"""`wold solve`: solve one model file to first order."""

import sys
from pathlib import Path

from wold.core.errors import InputError
from wold.core.numerics.parallel import Workers
from wold.core.results.shapes import STATISTICS
from wold.core.study.kinds.equations import Equations
from wold.core.study.running import prepare
from wold.core.study.writing import result_files, write_files


def solve_to_folder(path: Path, out: Path) -> None:
    try:
        task = prepare(Equations(file=path.name), {}, 1, path.parent)
        result = task.run(Workers())
    except InputError as error:
        error.place = (path.name,)
        raise
    files, skipped = result_files(result)
    header = ",".join(["variable", "shock", "horizon", *STATISTICS])  # a model may have no shocks
    write_files({"responses.csv": header + "\n"} | files, out)
    for note in (*task.plan.notes, *result.summary["warnings"], *skipped):
        print(f"{path.name}: {note}", file=sys.stderr)
