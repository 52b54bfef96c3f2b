"""Cut a source into statements. Dynare's end at a semicolon; MATLAB's and bare equations also at a line's end."""

import re

from wold.core.equations.source import Snippet, Source

MAX_STATEMENTS = 20_000

_STATEMENT = re.compile(r"[^;\s][^;]*")
_START = re.compile(r"[^\s;,]")
_END = re.compile(r"(?<![\w.])end\s*;|^[ \t]*end[ \t]*$", re.I | re.M)
_MARKS = re.compile(r"\.\.\.[^\n]*\n|[()\[\]{};,\n]")
_UNFINISHED = re.compile(r"[-−+*/^=(,\]]\s*\Z")
_CONTINUATION = re.compile(r"\s*(?:[*/^=)]|[-−+][^=\n]*(?:\n|\Z))")


class Scanner:
    def __init__(self, source: Source) -> None:
        self.source, self.position, self._count = source, 0, 0

    def advance(self) -> bool:
        """Move to the start of the next statement, if there is one."""
        start = _START.search(self.source.mask, self.position)
        self.position = start.start() if start else len(self.source.mask)
        return start is not None

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.source.mask, self.position)

    def statement(self) -> Snippet:
        end = self.source.mask.find(";", self.position)
        if end < 0:
            raise self.source.cut(self.position).error("This statement needs a semicolon at its end.")
        return self._take(end)

    def matlab(self) -> Snippet:
        depth = 0
        for mark in _MARKS.finditer(self.source.mask, self.position):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth <= 0 and mark[0] in ";,\n":
                return self._take(mark.start())
        if depth > 0:
            raise self.source.cut(self.position).error("A bracket in this statement is never closed.")
        return self._take(len(self.source.mask))

    def line(self) -> Snippet:
        """Up to a semicolon, or to the end of a line that the next does not continue."""
        mask, start = self.source.mask, self.position
        for mark in re.compile(r";|\n\s*").finditer(mask, self.position):
            unfinished = _UNFINISHED.search(mask, start, mark.start())
            if mark[0] == ";" or not (unfinished or _CONTINUATION.match(mask, mark.end())):
                return self._take(mark.start())
            start = mark.end()
        return self._take(len(mask))

    def block(self, opening: Snippet) -> list[Snippet]:
        """The statements up to `end;`."""
        if not (end := _END.search(self.source.mask, self.position)):
            raise opening.error(f"The {opening.brief} block is never closed with 'end;'.")
        parts = _STATEMENT.finditer(self.source.mask, self.position, end.start())
        self.position = end.end()
        return [self._counted(*part.span()) for part in parts]

    def skip_to(self, pattern: re.Pattern[str]) -> Snippet:
        """Pass over everything before the next match, or to the end."""
        found = pattern.search(self.source.mask, self.position)
        skipped = self.source.cut(self.position, found.start() if found else None)
        self.position = found.start() if found else len(self.source.mask)
        return skipped

    def _take(self, end: int) -> Snippet:
        statement, self.position = self._counted(self.position, end), end + 1
        return statement

    def _counted(self, start: int, end: int) -> Snippet:
        statement, self._count = self.source.cut(start, end), self._count + 1
        if self._count > MAX_STATEMENTS:
            raise statement.error(
                f"There are more than {MAX_STATEMENTS:,} statements. Is a macro loop running away?"
            )
        return statement
