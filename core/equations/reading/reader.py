"""Read a model's statements in order, and keep the state that they leave at its first solve."""

import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

from wold.core.equations.calibration import Calibration
from wold.core.equations.model_file import Command, ModelFile, Role, Step
from wold.core.equations.reading import blocks
from wold.core.equations.reading.bare import classify
from wold.core.equations.reading.files import read_text, steady_state_file
from wold.core.equations.reading.macros import expand
from wold.core.equations.reading.matlab import Matlab, needs_matlab
from wold.core.equations.reading.scanner import Scanner
from wold.core.equations.reading.vocabulary import (
    BLOCKS,
    KEYWORDS,
    OTHER_LIKELIHOOD_BLOCKS,
    OTHER_LIKELIHOOD_OPTION,
    REFUSED,
    REPORTS,
    SOLVES,
    STEADY,
)
from wold.core.equations.source import NAME, Snippet, Source
from wold.core.errors import InputError, listing
from wold.core.language.graph import Graph
from wold.core.settings import replace

MAX_SHOCKS = 1000
MAX_STEPS = 100_000

_NOT_APPLIED = ("relative_irf", "bandpass_filter", "one_sided_hp_filter", "qz_criterium")
_WORD = re.compile(rf"({NAME})(\s*=(?!=))?")
_MODEL_BLOCK = re.compile(r"(?:^|;)[ \t]*model\s*(?:\([^;]{0,500}\)\s*)?(?:;|$)", re.I | re.M)
_STILL_READ = re.compile(
    r"(?:^|(?<=;))[ \t]*(?:varobs|estimated_params(?:_init|_bounds)?|observation_trends|estimation"
    r"|steady_state_model|predetermined_variables)\b(?![ \t]*=)",
    re.I | re.M,
)
"""After the first solve. In Dynare the last two hold wherever they stand."""
_CHANGE = re.compile(
    r"\b(?:(?:shocks|initval|endval)\s*[;(]|set_param_value|load_params_and_steady_state|filter_initial_state"
    r"|heteroskedastic_shocks|estimated_params_remove|M_\.(?:params|Sigma_e|H)\b[^=;\n]{0,200}=(?!=))|\.prior\b"
)
_ASSIGNED = re.compile(rf"(?<![\w.])({NAME})[ \t]*=(?!=)")
_BARE_COMMENT = re.compile(rf"#(?![ \t]*{NAME}[ \t]*=)")


def read_model(
    text: str,
    path: Path = Path("model.mod"),
    *,
    roles: Mapping[str, Role] | None = None,
    valued: Collection[str] = (),
    series: Collection[str] = (),
    estimating: bool = False,
) -> ModelFile:
    """`path` is where the text lies, or would; `roles`, `valued` and `series` help to classify undeclared names.

    If `estimating`, what the text changes between its first solve and its `estimation` command counts.
    """
    if (companion := steady_state_file(path)).is_file():
        raise InputError(
            f"The steady state comes from the MATLAB file {companion.name}, and MATLAB is never run. "
            "Write it as a steady_state_model or initval block, and move that file away."
        )
    lines = expand(text, lambda name: read_text(path.parent / name))
    source = Source(lines)
    if bare := not _MODEL_BLOCK.search(source.mask):
        source = Source([(origin, _BARE_COMMENT.sub("%", line)) for origin, line in lines])
    reader = partial(_Reader, source, bare, lambda model: classify(model, roles or {}, valued, series))
    model = (first := reader(SOLVES)).read()
    return reader(("estimation",)).read() if estimating and first.changes_before_estimation else model


class _Reader:
    """The model is taken as it stands at the first command among `stops`."""

    def __init__(
        self, source: Source, bare: bool, classify: Callable[[ModelFile], None], stops: Collection[str]
    ) -> None:
        self.model, self._stops = ModelFile(), stops
        self._changed, self._work = False, 0
        self._scanner, self._bare, self._classify = Scanner(source), bare, classify
        self._calibration = Calibration(self.model, Graph(), {})
        self._assigned: set[str] = set()
        self._matlab = self._new_matlab()
        self._solved = False
        self._terminal: list[Step] = []
        self._waiting: list[Callable[[], None]] = []

    def read(self) -> ModelFile:
        model, scanner = self.model, self._scanner
        while scanner.advance():
            word = scanner.peek(_WORD)
            keyword = word[1].lower() if word and not word[2] and word[1] not in model.symbols else ""
            if keyword in KEYWORDS:
                self._keyword(keyword)
            elif self._bare:
                blocks.read_equation(model, scanner.line())
            else:
                declared = word and word[2] and model.role(word[1]) == "parameter" and not self._matlab.nested
                self._matlab.read(scanner.statement() if declared else scanner.matlab(), KEYWORDS)
            if self._solved and (rest := scanner.skip_to(_STILL_READ)).text:
                model.skipped.append(rest)
                self._changed |= "estimation" not in model.commands and self._may_change(rest)
        if self._bare:
            self._classify(model)
            self._calibration = Calibration(model, Graph(), {})
            for action in self._waiting:
                action()
        if not model.equations:
            raise InputError("The model has no equations.")
        if (count := len(model.names("shock"))) > MAX_SHOCKS:
            raise InputError(f"The model has {count:,} shocks; the limit is {MAX_SHOCKS:,}.")
        return model

    @property
    def changes_before_estimation(self) -> bool:
        return self._changed and "estimation" in self.model.commands

    def _may_change(self, passage: Snippet) -> bool:
        assigned = map(self.model.role, _ASSIGNED.findall(passage.mask))
        return "parameter" in assigned or bool(_CHANGE.search(passage.mask))

    def _add(self, *steps: Step) -> None:
        for step in steps:
            self._work += 1 + len(self.model.steady_block) * (step.kind == "steady")
            if self._work > MAX_STEPS:
                raise InputError(
                    f"The text sets more than {MAX_STEPS:,} values. Is a macro loop running away?"
                )
            self.model.steps.append(step)
            if step.kind in ("value", "load"):
                self._assigned.update(step.names)
                self._calibration.run(step)

    def _new_matlab(self) -> Matlab:
        symbols, assigned = self.model.symbols, self._assigned
        return Matlab(self.model, self._add, self._number, lambda name: name in symbols or name in assigned)

    def _number(self, text: Snippet) -> float:
        return self._calibration.graph.constants[self._calibration.evaluate(text)]

    def _keyword(self, word: str) -> None:
        scanner = self._scanner
        # Commands that take no list are often written, as MATLAB allows, without a semicolon.
        statement = scanner.matlab() if word in (*STEADY, *REPORTS) else scanner.statement()
        if word == "verbatim":
            self._verbatim(statement)
            return
        body = scanner.block(statement) if word in BLOCKS else []
        if self._matlab.dead and not self._solved:
            return
        if word in REFUSED:
            raise statement.error(REFUSED[word])
        if word in blocks.DECLARATIONS:
            blocks.declare(self.model, blocks.DECLARATIONS[word], statement.cut(len(word)))
        elif self._bare:
            self._waiting.append(lambda: self._act(word, statement, body))
        else:
            self._act(word, statement, body)

    def _verbatim(self, opening: Snippet) -> None:
        """Its `end;` is the first that closes no block of MATLAB's own."""
        scanner, inner = self._scanner, self._new_matlab()
        while scanner.advance():
            statement = scanner.matlab()
            if statement.text == "end" and not inner.nested:
                return
            if not self._matlab.dead:
                inner.read(statement, ())
        raise opening.error("The verbatim block is never closed with 'end;'.")

    def _act(self, word: str, statement: Snippet, body: list[Snippet]) -> None:
        model = self.model
        inside, rest = statement.cut(len(word)).bracketed()
        options = inside.options()
        if word in BLOCKS and rest.text:
            raise rest.error(f"A semicolon is missing after '{word}'.")
        if word in ("shocks", "initval", "endval") and (unsure := self._matlab.unsure):
            raise needs_matlab(unsure, f"decides whether the {word} block at {statement.origin} counts.")
        match word:
            case "model":
                undeclared = not model.symbols
                for equation in body:
                    blocks.read_equation(model, equation)
                if undeclared:
                    self._classify(model)
            case "predetermined_variables":
                model.predetermined.update(blocks.listed(model, rest, "variable"))
            case "steady_state_model":
                blocks.read_steady_block(model, body)
            case "initval":
                self._add(*blocks.initial_steps(model, body))
            case "endval":
                self._terminal = blocks.initial_steps(model, body)
                model.skipped.append(statement)
            case "homotopy_setup":
                self._add(*blocks.homotopy_steps(model, body))
            case "histval":
                blocks.read_history(model, body)
            case "shocks" if "surprise" not in options:
                self._add(*[Step("reset", (), statement)] * ("overwrite" in options))
                self._add(*blocks.shock_steps(model, body))
            case "varobs":
                model.observed = model.observed or tuple(
                    dict.fromkeys(blocks.listed(model, rest, "variable"))
                )
            case "observation_trends":
                blocks.read_trends(model, body)
            case _ if word.startswith("estimated_params") and "estimation" in model.commands:
                model.skipped.append(statement)
            case "estimated_params" | "estimated_params_init" | "estimated_params_bounds":
                if "use_calibration" in options:
                    self._start_from_calibration()
                blocks.read_estimated(model, word, body, self._number)
            case _ if word in OTHER_LIKELIHOOD_BLOCKS:
                model.other_likelihood = statement
                model.skipped.append(statement)
            case _ if word in STEADY:
                self._add(Step("steady", (), statement))
                model.commands.setdefault(word, Command(options))
            case _ if word in SOLVES:
                self._solve(word, statement, options, rest)
            case _:
                model.skipped.append(statement)

    def _start_from_calibration(self) -> None:
        """`estimated_params_init(use_calibration)`: the file's values come before the prior means."""
        model, calibration = self.model, Calibration(self.model, Graph(), {})
        for name, row in model.estimated.items():
            kind, _, shock = name.partition(" ")
            value = calibration.stderr(shock) if kind == "stderr" else calibration.values.get(name)
            if isinstance(value, int) and (kind != "stderr" or value != calibration.graph.zero):
                model.estimated[name] = replace(row, start=calibration.graph.constants[value])

    def _solve(self, word: str, statement: Snippet, options: dict[str, str], rest: Snippet) -> None:
        model = self.model
        variables = tuple(name for name in re.findall(NAME, rest.text) if model.role(name) == "variable")
        first_estimation = word == "estimation" and word not in model.commands
        if first_estimation and (option := OTHER_LIKELIHOOD_OPTION.search(statement.mask)):
            model.other_likelihood = statement.cut(*option.span())
        model.commands.setdefault(word, Command(options, tuple(dict.fromkeys(variables))))
        if self._solved:
            return
        if word not in self._stops:
            self._add(Step("steady", (), statement))
            return
        self._solved = True
        if "partial_information" in options:
            raise statement.error("Wold solves models under full information only.")
        order = options.get("order", "2" if word == "stoch_simul" else "1")
        if word == "stoch_simul" and self._terminal:
            raise statement.error("An endval block before stoch_simul moves the steady state. Use initval.")
        if word not in ("stoch_simul", "estimation"):
            model.notes.append(
                f"{word} is not run. The model is solved to first order around its steady state."
            )
        elif order != "1":
            how = "asks for" if "order" in options else "by Dynare's default asks for"
            model.higher_order = f"The file {how} order {order}; Wold solved it to first order."
        if unused := [name for name in _NOT_APPLIED if name in options]:
            model.notes.append(f"The file asks for {listing(unused)}, which Wold does not apply.")
        if "loglinear" in options:
            model.notes.append(
                "The file asks for loglinear; responses are in levels unless you ask for per cent."
            )
