"""What a user should know about how a model was read."""

from wold.core.equations.model_file import ModelFile
from wold.core.equations.parameters import missing_values
from wold.core.equations.solver import Solver
from wold.core.errors import counted, listing


def model_notes(solver: Solver) -> list[str]:
    model = solver.model
    notes = [model.higher_order] if model.higher_order and not solver.system.linear else []
    notes += model.notes
    borrowed = [name for name, value in missing_values(model).items() if solver.fixed[name] == value]
    if unset := [name for name in borrowed if name not in solver.free]:
        notes.append(
            f"The values of {listing(unset, most=5)} come from estimated_params, as nothing else sets them."
        )
    if exogenous := model.names("exogenous"):
        notes.append(
            f"The solution holds {listing(exogenous, most=5)} fixed, at zero unless initval says otherwise."
        )
    return [*notes, *skipped_note(model)]


def skipped_note(model: ModelFile) -> list[str]:
    if not model.skipped:
        return []
    places = listing((f"'{text.brief[:24].strip()}' ({text.origin})" for text in model.skipped), most=3)
    return [
        f"Skipped {counted(len(model.skipped), 'passage')} that the solution does not depend on: {places}."
    ]
