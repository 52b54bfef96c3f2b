"""MATLAB statements. None is run: plain ones are understood, and what the others would set becomes unknown."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from wold.core.equations.model_file import ModelFile, Step
from wold.core.equations.reading.blocks import ASSIGNMENT, assignment
from wold.core.equations.reading.macros import MAX_NESTING
from wold.core.equations.source import NAME, ModelError, Snippet
from wold.core.errors import unknown
from wold.core.language.lowering import FUNCTIONS
from wold.core.language.tree import Call, Name

_HARMLESS = re.compile(
    r"(close|clc|clf|clear|clearvars|disp|display|fprintf|sprintf|warning|addpath|rmpath|path|cd|mkdir|delete"
    r"|tic|toc|format|save|print|saveas|diary|pause|global|figure|plot|subplot|title|[xyz]label|[xyz]lim|legend"
    r"|axis|hold|grid|box|set|drawnow|rng|randn|rand|more|beep|assert|fclose|dbstop"
    r"|datatomfile|dynasave|dynatype)\b"
)
_CHANGES_MODEL = re.compile(r"M_\b(?!\.(?:\w*names\w*|[df]name)\b)|oo_\.(?:exo_)?steady_state")
_RUNS_TEXT = re.compile(r"\b(?:evalc?|evalin|assignin)\s*\(")
_EQUALS = re.compile(r"(?<![=<>~!])=(?!=)")
_EQUALS_IN_HEAD = {"for": 1, **dict.fromkeys(("if", "elseif", "while", "case", "otherwise", "try"), 0)}
_SET_VALUE = re.compile(rf"set_param_value\s*\(\s*['\"]({NAME})['\"]\s*,(.*)\)", re.S)
_NOT_ARITHMETIC = re.compile(r"""[\[\]{}'"@:\\]|[\w)]\.[A-Za-z_]{2}|[A-Za-z_)]\.|\(\s*\)""")


@dataclass
class _Block:
    """An open `if` or loop. `runs` is None where only MATLAB could tell."""

    opening: Snippet
    runs: bool | None
    taken: bool | None


def needs_matlab(statement: Snippet, what: str) -> ModelError:
    return statement.error(f"MATLAB is never run, and '{statement.brief}' {what}")


class Matlab:
    def __init__(
        self,
        model: ModelFile,
        add: Callable[[Step], None],
        number: Callable[[Snippet], float],
        is_known: Callable[[str], bool],
    ) -> None:
        self._model, self._add, self._number, self._is_known = model, add, number, is_known
        self._blocks: list[_Block] = []

    @property
    def dead(self) -> bool:
        """Inside a branch that is not taken."""
        return any(block.runs is False for block in self._blocks)

    @property
    def unsure(self) -> Snippet | None:
        """The loop or condition that leaves it open whether, or how often, a statement here runs."""
        return next((block.opening for block in self._blocks if block.runs is None), None)

    @property
    def nested(self) -> bool:
        return bool(self._blocks)

    def read(self, statement: Snippet, commands: tuple[str, ...]) -> None:
        word = found[0] if (found := re.match(r"\w+", statement.mask)) else ""
        if self._control(word, statement) or self.dead:
            return
        if word == "Sigma_e":
            raise statement.error(
                "Write the shocks' covariance in a shocks block, as in: shocks; var e = 1; end;"
            )
        if _RUNS_TEXT.search(statement.mask):
            raise needs_matlab(statement, "may change the model. Write the values as plain assignments.")
        sides = _EQUALS.split(statement.mask, maxsplit=1)
        if found := _SET_VALUE.fullmatch(statement.text):
            if self._model.role(found[1]) != "parameter":
                raise statement.error(unknown("parameter", found[1], self._model.names("parameter")))
            self._set(found[1], statement.cut(*found.span(2)), statement)
        elif found := ASSIGNMENT.match(statement.mask):
            if _CHANGES_MODEL.match(word):
                raise needs_matlab(statement, "changes the model. Write the values as plain assignments.")
            if self._model.role(word) == "parameter" and not _NOT_ARITHMETIC.search(statement.mask):
                assignment(statement)
            self._set(word, statement.cut(found.end()), statement)
        elif word == "load":
            cause = needs_matlab(
                statement, "loads values that the model needs. Write them as plain assignments."
            )
            self._skip(statement, Step("load", (), cause))
        elif len(sides) == 2 and sides[0].count("(") == sides[0].count(")") and not _HARMLESS.match(word):
            self._assign_parts(statement, sides[0])
        elif word == "error" and not self.unsure:
            raise statement.error(f"The file stops here, with {statement.text[:200]}.")
        elif word == "error" or _HARMLESS.match(word) or self._only_shows(statement):
            self._skip(statement)
        elif _CHANGES_MODEL.search(statement.text):
            raise needs_matlab(statement, "may change the model. Write the values as plain assignments.")
        else:
            guess = unknown("command", word, commands).partition(" Did")[2]
            advice = f"Did{guess}" if guess else "If it does not, make it a comment."
            raise needs_matlab(
                statement, f"is not a statement that Wold knows, so it may change the model. {advice}"
            )

    def _only_shows(self, statement: Snippet) -> bool:
        """A value with nowhere to go."""
        if not _parses(statement):
            return False
        nodes = list(statement.tree.walk())
        return all(self._is_known(node.text) for node in nodes if isinstance(node, Name)) and all(
            node.function in FUNCTIONS for node in nodes if isinstance(node, Call)
        )

    def _assign_parts(self, statement: Snippet, left: str) -> None:
        if _CHANGES_MODEL.search(left):
            raise needs_matlab(statement, "changes the model. Write the values as plain assignments.")
        if re.search(r"[-+*/^]", re.sub(r"\(.*\)|\{.*\}", "", left)):
            raise statement.error("This equation stands outside the model block.")
        names = re.findall(NAME, left)
        targets = names if left.startswith("[") else names[:1]
        self._skip(statement, *(Step("value", (name,), self._unknown(name, statement)) for name in targets))

    def _set(self, name: str, value: Snippet, statement: Snippet) -> None:
        if self._model.role(name) not in (None, "parameter"):
            self._skip(statement)
        elif self.unsure or not _parses(value):
            self._skip(statement, Step("value", (name,), self._unknown(name, self.unsure or statement)))
        else:
            self._add(Step("value", (name,), value))

    def _unknown(self, name: str, statement: Snippet) -> ModelError:
        return needs_matlab(statement, f"decides {name}, which the model needs. Write its value as a number.")

    def _skip(self, statement: Snippet, *steps: Step) -> None:
        self._model.skipped.append(statement)
        for step in steps:
            self._add(step)

    def _control(self, word: str, statement: Snippet) -> bool:
        if len(_EQUALS.findall(statement.mask)) > _EQUALS_IN_HEAD.get(word, math.inf):
            raise statement.error(f"Put a comma or a new line between this '{word}' and what it governs.")
        if len(self._blocks) > MAX_NESTING:
            raise statement.error(f"Conditions and loops nest more than {MAX_NESTING} deep.")
        if word == "if":
            runs = self._holds(statement.cut(2))
            self._blocks.append(_Block(statement, runs, runs))
        elif word in ("for", "parfor", "while", "switch", "try"):
            self._blocks.append(_Block(statement, None, None))
            if not self.dead:
                counter = re.match(rf"\w*for\W+({NAME})", statement.mask)
                names = [counter[1]] if counter and counter[1] not in self._model.symbols else []
                self._skip(
                    statement, *(Step("value", (name,), self._unknown(name, statement)) for name in names)
                )
        elif word in ("else", "elseif", "case", "otherwise", "catch", "end", "endif", "endfor", "endwhile"):
            if not self._blocks:
                raise statement.error(f"This '{word}' has no block to belong to.")
            block = self._blocks[-1]
            if word.startswith("end"):
                self._blocks.pop()
            elif block.taken:
                block.runs = False
            elif block.taken is False:
                block.runs = block.taken = word == "else" or self._holds(statement.cut(len(word)))
            if word == "else" and (rest := statement.cut(len(word))).text:
                self.read(rest, ())
        else:
            return False
        return True

    def _holds(self, condition: Snippet) -> bool | None:
        try:
            value = self._number(condition)
        except ModelError:
            return None
        return None if math.isnan(value) else value != 0


def _parses(value: Snippet) -> bool:
    try:
        _ = value.tree
    except ModelError:
        return False
    return True
