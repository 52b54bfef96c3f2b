"""The macro processor: @#define, @#if, @#for, @#include and @{...}."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from wold.core.equations.reading.macro_values import Macros, spelled
from wold.core.equations.source import NAME, ModelError, Origin
from wold.core.errors import InputError, unknown
from wold.core.language.parser import parse_model

MAX_CHARACTERS = 4_000_000
MAX_LINES = 100_000
MAX_NESTING = 40

_DIRECTIVE = re.compile(r"\s*@#\s*(\w*)(.*)", re.S)
_OPENERS = {"if": "endif", "ifdef": "endif", "ifndef": "endif", "for": "endfor"}
_SINGLE = ("define", "include", "includepath", "echo", "echomacrovars", "error")

Lines = list[tuple[Origin, str]]


@dataclass
class _Line:
    """Plain text if `word` is empty. A directive that opens a block holds its branches, itself first."""

    origin: Origin
    word: str
    text: str
    body: list[_Line] = field(default_factory=list)
    branches: list[_Line] = field(default_factory=list)


def expand(text: str, include: Callable[[str], str]) -> Lines:
    """The lines after expansion, each with the line that it came from. `include` reads another file."""
    expansion = _Expansion(include)
    expansion.run(_blocks(text, ""), 0)
    return expansion.lines or [(Origin("", 1), "")]


def _lines(text: str, file: str) -> Iterator[_Line]:
    if len(text) > MAX_CHARACTERS or len(lines := re.split(r"\r\n|\r|\n", text)) > MAX_LINES:
        raise InputError(f"A model's text may have {MAX_CHARACTERS:,} characters, in {MAX_LINES:,} lines.")
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if not (directive := _DIRECTIVE.match(line)):
            yield _Line(Origin(file, number), "", line)
            continue
        parts = [directive[2].rstrip()]
        while parts[-1].endswith("\\\\"):
            parts[-1:] = [parts[-1][:-2], next(numbered, (0, ""))[1].rstrip()]
        rest = re.sub(r'("[^"]*")|//.*|%.*|/\*.*', lambda piece: piece[1] or "", " ".join(parts))
        yield _Line(Origin(file, number), directive[1].lower() or "#", rest.strip().removesuffix(";"))


def _blocks(text: str, file: str) -> list[_Line]:
    top: list[_Line] = []
    opened: list[_Line] = []
    for line in _lines(text, file):
        if line.word in ("else", "elseif", "endif", "endfor"):
            closer = "endfor" if line.word == "endfor" else "endif"
            if not opened or _OPENERS[opened[-1].word] != closer:
                raise ModelError(f"@#{line.word} has no @#{closer[3:]} to belong to.", line.origin)
            if line.word == closer:
                opened.pop()
            else:
                opened[-1].branches.append(line)
            continue
        if line.word and line.word not in (*_OPENERS, *_SINGLE):
            known = [*_OPENERS, *_SINGLE, "else", "elseif", "endif", "endfor"]
            raise ModelError(unknown("macro directive", line.word, known), line.origin)
        (opened[-1].branches[-1].body if opened else top).append(line)
        if line.word in _OPENERS:
            line.branches.append(line)
            opened.append(line)
    if opened:
        word = opened[-1].word
        raise ModelError(f"This @#{word} is never closed with @#{_OPENERS[word]}.", opened[-1].origin)
    return top


@contextmanager
def _at(line: _Line) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except InputError as error:
        raise ModelError(error.message, line.origin) from None


class _Expansion:
    def __init__(self, include: Callable[[str], str]) -> None:
        self.lines: Lines = []
        self._include, self._macros, self._size = include, Macros(), 0
        self._folders = [""]

    def run(self, lines: list[_Line], depth: int) -> None:
        for line in lines:
            if line.word or "@{" in line.text:
                with _at(line):
                    self._directive(line, depth)
            else:
                self._emit(line, line.text)

    def _directive(self, line: _Line, depth: int) -> None:
        macros = self._macros
        macros.spend(1 + len(line.text) // 100 + len(line.branches))
        if depth > MAX_NESTING:
            raise InputError(f"Macros nest more than {MAX_NESTING} deep. Does a file include itself?")
        if not line.word:
            self._emit(line, re.sub(r"@\{([^{}]*)\}|(?://|^\s*%).*", self._substitute, line.text))
        elif line.word == "define":
            self._define(line.text)
        elif line.word == "for":
            if not (loop := re.fullmatch(r"(.+?)\bin\b(.+?)(?:\bwhen\b(.+))?", line.text)):
                raise InputError("Write a loop as @#for i in 1:4.")
            for _ in macros.each(*(parse_model(part, "macro") for part in loop.groups() if part)):
                self.run(line.body, depth + 1)
        elif line.word == "include":
            name = spelled(macros.value_of(line.text))
            text = self._read(name)
            macros.spend(text.count("\n") + len(text) // 100)
            self.run(_blocks(text, name), depth + 1)
        elif line.word == "includepath":
            self._folders.append(spelled(macros.value_of(line.text)) + "/")
        elif line.word == "error":
            raise InputError(f"The file stops with @#error: {spelled(macros.value_of(line.text))}")
        elif chosen := next(filter(self._holds, line.branches), None):
            self.run(chosen.body, depth + 1)

    def _read(self, name: str) -> str:
        self._macros.spend(20 * len(self._folders))
        for folder in self._folders[:-1]:
            try:
                return self._include(folder + name)
            except InputError:
                continue
        return self._include(self._folders[-1] + name)

    def _holds(self, branch: _Line) -> bool:
        if branch.word in ("ifdef", "ifndef"):
            return (branch.text in self._macros.names) == (branch.word == "ifdef")
        with _at(branch):
            return branch.word == "else" or self._macros.truth(parse_model(branch.text, "macro"))

    def _define(self, text: str) -> None:
        if not (parts := re.fullmatch(rf"({NAME})\s*(?:\(([^()]*)\)\s*)?(?:=(.*))?", text)):
            raise InputError("Write a definition as @#define name = value.")
        name, arguments, value = parts.groups()
        if arguments is None:
            self._macros.names[name] = True if value is None else self._macros.value_of(value)
        else:
            self._macros.functions[name] = (re.findall(NAME, arguments), parse_model(value or "", "macro"))

    def _substitute(self, found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        text = spelled(self._macros.value_of(found[1]))
        self._macros.spend(len(text) // 10)
        return text

    def _emit(self, line: _Line, text: str) -> None:
        self._size += len(text) + 10
        if self._size > MAX_CHARACTERS:
            message = f"The text expands to over {MAX_CHARACTERS:,} characters. Is a macro loop running away?"
            raise ModelError(message, line.origin)
        self.lines.append((line.origin, text))
