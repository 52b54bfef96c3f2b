"""The one exception for mistakes in what the user supplied."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Place = tuple[str | int, ...]


class InputError(Exception):
    """The input is at fault. `place` is the path of keys, and of list positions from 0, that leads to it."""

    def __init__(self, message: str, *place: str | int, column: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place: Place = place
        self.column = column

    def __reduce__(self) -> tuple[object, ...]:
        """So that any subclass can travel to and from a cluster, whatever its arguments."""
        return type(self).__new__, (type(self), *self.args), self.__dict__

    def __str__(self) -> str:
        where = "".join(f", item {key + 1}" if isinstance(key, int) else f".{key}" for key in self.place)
        if self.column is not None:
            where += f", column {self.column}"
        return f"{where.lstrip('., ')}: {self.message}" if where else self.message


@contextmanager
def within(*place: str | int) -> Iterator[None]:
    """Put `place` in front of the place of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        error.place = (*place, *error.place)
        raise


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Word the message for a name that does not exist, suggesting the nearest one that does."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    message = f"There is no {what} '{name}'."
    if nearest := get_close_matches(name.lower(), by_lower, n=1):
        return f"{message} Did you mean '{by_lower[nearest[0]]}'?"
    return f"{message} Choose from {listing(by_lower.values(), 'or')}." if by_lower else message


def listing(items: Iterable[object], conjunction: str = "and", most: int = 12) -> str:
    """Join items as a sentence would: 'a, b and c'."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most} more"]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
