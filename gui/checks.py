"""Remember what was made of each model, as views ask many times after every edit."""

from typing import NamedTuple

from wold.core.data.study_data import Catalogue
from wold.core.errors import InputError
from wold.core.study.additions import added_names, may_mention
from wold.core.study.attachments import files_digest
from wold.core.study.running import Task, prepare
from wold.core.study.study import Model
lazy from wold.gui.document import State

Outcome = Task | InputError


class _Check(NamedTuple):
    model: Model
    dataset: Catalogue
    seed: int
    outcome: Outcome
    files: str  # the digest of the model's files; a mistake in one may be put right, too

    def outdated(self, state: State) -> bool:
        return files_digest(self.model, state.folder) != self.files


class Checks:
    def __init__(self) -> None:
        self._checks: list[_Check] = []
        # By ids, of objects that are kept beside the answers so that no id is used again.
        self._latest: Catalogue | None = None
        self._added: dict[int, tuple[Catalogue, set[str] | None]] = {}
        self._same: dict[tuple[int, int], tuple[Task, bool]] = {}

    @staticmethod
    def of_all(state: State) -> Checks:
        """To call off the window's thread, as a large model takes a while."""
        checks = Checks()
        for model in state.study.models.values():
            checks.outcome(state, model)
        return checks

    def outcome(self, state: State, model: Model) -> Outcome:
        for known in self._checks:
            if known.dataset is state.dataset and (known.model, known.seed) == (model, state.study.seed):
                return known.outcome
        try:
            outcome: Outcome = prepare(model, state.dataset, state.study.seed, state.folder)
        except InputError as error:
            outcome = error.with_traceback(None)
        self.remember(state, model, outcome)
        return outcome

    def remember(self, state: State, model: Model, outcome: Outcome) -> None:
        kept = self._checks[: 8 + 2 * len(state.study.models)]
        files = outcome.files if isinstance(outcome, Task) else files_digest(model, state.folder)
        self._checks = [_Check(model, state.dataset, state.study.seed, outcome, files), *kept]

    def has_same_data(self, state: State, task: Task, earlier: Catalogue) -> bool:
        """Whether the state's data are, for this model, the earlier ones that it was prepared on."""
        if earlier is state.dataset:
            return True
        if state.dataset is not self._latest:
            self._latest, self._added, self._same = state.dataset, {}, {}
        if id(earlier) not in self._added:
            self._added[id(earlier)] = earlier, added_names(earlier, state.dataset)
        if (key := (id(task), id(earlier))) not in self._same:
            added = self._added[id(earlier)][1]
            self._same[key] = task, added is not None and not may_mention(task.model, state.folder, added)
        return self._same[key][1]

    def any_outdated(self, state: State) -> bool:
        return any(known.outdated(state) for known in self._checks)

    def forget_outdated(self, state: State) -> None:
        """And every error, as a file that could not be read leaves no trace in a digest."""
        self._checks = [
            known for known in self._checks if isinstance(known.outcome, Task) and not known.outdated(state)
        ]
