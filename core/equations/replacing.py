"""Replace some of a model's equations and keep the rest."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from wold.core.equations.model_file import Equation, ModelFile, Symbol
from wold.core.equations.reading.bare import mentions
from wold.core.equations.source import snippet_of
from wold.core.errors import InputError, listing, unknown, within


def equation_keys(model: ModelFile) -> list[str]:
    """For each equation: its name tag, or else the variable on its left, or else its number from 1."""
    keys = [equation.tags.get("name") or equation.left for equation in model.equations]
    usable = {key for key, count in Counter(keys).items() if key and not key.isdecimal() and count == 1}
    return [key if key in usable else str(number) for number, key in enumerate(keys, 1)]


def with_replaced(model: ModelFile, texts: Mapping[str, str], valued: Collection[str] = ()) -> ModelFile:
    """A new name among `valued` becomes a parameter."""
    equations, symbols = list(model.equations), dict(model.symbols)
    for key, text in texts.items():
        with within("replace", key):
            at = _position(model, key)
            if equations[at] is not model.equations[at]:
                raise InputError("This equation is replaced twice.")
            snippet = snippet_of(re.sub(r";\s*\Z", "", text), f"the equation for '{key}'")
            for name, _ in mentions(snippet.tree):
                if name in valued and name not in model.local_values:
                    symbols.setdefault(name, Symbol("parameter"))
            equations[at] = Equation(snippet, equations[at].tags)
    return replace(model, equations=equations, symbols=symbols)


def _position(model: ModelFile, key: str) -> int:
    equations = model.equations
    for names in (
        [equation.tags.get("name") for equation in equations],
        [equation.left for equation in equations],
        [str(number + 1) for number in range(len(equations))],
    ):
        found = [at for at, name in enumerate(names) if key and name == key]
        if len(found) > 1:
            numbers = listing((at + 1 for at in found), "or")
            raise InputError(f"'{key}' fits several equations. Choose one by its number: {numbers}.")
        if found:
            return found[0]
    raise InputError(unknown("equation", key, equation_keys(model)))
