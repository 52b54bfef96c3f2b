"""A model's text after macro expansion, and errors that point into what the user wrote."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from wold.core.errors import InputError
from wold.core.language.parser import parse_model
from wold.core.language.tree import Node

NAME = r"[^\W\d]\w*"
COMMENT = r"/\*.*?(?:\*/|\Z)|//[^\n]*|%[^\n]*"
# After a name or a bracket, an apostrophe is MATLAB's transpose.
QUOTED = r"""(?<![\w)\]}'.])'[^'\n]*'|"[^"\n]*"|\$[^$\n]*\$"""
_PIECES = re.compile(rf"({COMMENT})|{QUOTED}", re.S)


class Origin(NamedTuple):
    """`file` is empty for the model's own text; `line` is 0 for text that has no line in it."""

    file: str
    line: int

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))


class ModelError(InputError):
    """A mistake at a line of a model's text."""

    def __init__(self, message: str, origin: Origin, column: int | None = None) -> None:
        super().__init__(message, column=column)
        self.origin = origin

    def __str__(self) -> str:
        keys = str(InputError("", *self.place)).removesuffix(": ")
        parts = [keys, str(self.origin), f"column {self.column}" if self.column else ""]
        return f"{', '.join(filter(None, parts))}: {self.message}"


class Source:
    """`code` has its comments blanked, and `mask` its quoted text too; positions are the same in both."""

    def __init__(self, lines: Sequence[tuple[Origin, str]]) -> None:
        self._origins = [origin for origin, _ in lines]
        self._starts = [0, *accumulate(len(line) + 1 for _, line in lines)][:-1]
        text = "\n".join(line for _, line in lines)
        self.code = _PIECES.sub(lambda piece: self._blank(piece) if piece[1] else piece[0], text)
        self.mask = _PIECES.sub(
            lambda piece: self._blank(piece) if piece[1] else piece[0][0] * len(piece[0]), text
        )

    def locate(self, position: int) -> tuple[Origin, int]:
        row = bisect_right(self._starts, position) - 1
        return self._origins[row], position - self._starts[row] + 1

    def cut(self, start: int = 0, end: int | None = None) -> Snippet:
        """The text between two positions, without the space around it."""
        text = self.code[start:end]
        return Snippet(self, start + (len(text) - len(text.lstrip()) if text.strip() else 0), text.strip())

    def _blank(self, comment: re.Match[str]) -> str:
        if comment[0].startswith("/*") and not comment[0].endswith("*/"):
            raise ModelError("This comment is never closed with */.", *self.locate(comment.start()))
        return re.sub(r"[^\n]", " ", comment[0])


@dataclass(frozen=True, eq=False)
class Snippet:
    """A stretch of a source."""

    source: Source
    start: int
    text: str

    @property
    def mask(self) -> str:
        return self.source.mask[self.start : self.start + len(self.text)]

    @property
    def origin(self) -> Origin:
        return self.source.locate(self.start)[0]

    @property
    def brief(self) -> str:
        words = " ".join(self.text.split())
        return words if len(words) <= 48 else words[:47] + "…"

    @cached_property
    def tree(self) -> Node:
        with self.located():
            return parse_model(self.text)

    def cut(self, start: int, end: int | None = None) -> Snippet:
        return self.source.cut(self.start + start, self.start + (len(self.text) if end is None else end))

    def split(self, separator: str) -> list[Snippet]:
        """The parts between separators that stand outside brackets and quotes."""
        parts, depth, start = [], 0, 0
        for mark in re.finditer(rf"[()\[\]{{}}{separator}]", self.mask):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if mark[0] == separator and depth == 0:
                parts.append(self.cut(start, mark.start()))
                start = mark.end()
        return [*parts, self.cut(start)]

    def bracketed(self, opening: str = "(") -> tuple[Snippet, Snippet]:
        """What is inside a leading bracket, if there is one, and what follows."""
        if not self.text.startswith(opening):
            return self.cut(0, 0), self
        depth = 0
        for mark in re.finditer(r"[()\[\]]", self.mask):
            depth += 1 if mark[0] in "([" else -1
            if depth == 0:
                return self.cut(1, mark.start()), self.cut(mark.end())
        raise self.error("This bracket is never closed.")

    def options(self) -> dict[str, str]:
        """From `a, b = 2, c = 'text'`."""
        pairs = (part.text.partition("=") for part in self.split(",") if part.text)
        return {key.strip().lower(): value.strip().strip("'\"") for key, _, value in pairs}

    def error(self, message: str, column: int | None = None) -> ModelError:
        return ModelError(message, *self.source.locate(self.start + (column or 1) - 1))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Turn a column of this text, in an error raised inside, into a line and column of the file."""
        try:
            yield
        except ModelError:
            raise
        except InputError as error:
            raise self.error(error.message, error.column) from None


def snippet_of(text: str, label: str) -> Snippet:
    """Text from outside the model's file, such as a replacement equation."""
    return Source([(Origin(label, 0), line) for line in text.split("\n")]).cut()
