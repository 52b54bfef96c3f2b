"""Carry a shock's new name into everything else in a model that speaks of it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from wold.core.dynamics.terms import SIGNATURES
from wold.core.errors import InputError
from wold.core.language.parser import parse
from wold.core.language.tree import Call, Name, quoted
from wold.core.settings import replace
from wold.core.study.kinds.var_family import VarModel

M = TypeVar("M", bound=VarModel)


def with_shocks_renamed(model: M, new: Mapping[str, str]) -> M:
    """Rename them in the list of shocks, the restrictions, the scenarios and the further tables."""

    def names(old: Any) -> Any:
        if isinstance(old, list | tuple):
            return type(old)(map(names, old))
        return new.get(old, old) if isinstance(old, str) else old

    def option(key: str, value: Any) -> Any:
        if key == "quantities" and isinstance(value, list | tuple):
            return [_renamed(str(text), new) for text in value]
        return names(value) if key in ("shock", "without") else value

    scenarios = {name: replace(s, shocks=names(s.shocks)) for name, s in model.forecast.scenarios.items()}
    return replace(
        model,
        shocks=names(model.shocks),
        restrictions=tuple(_renamed(text, new) for text in model.restrictions),
        forecast=replace(model.forecast, scenarios=scenarios),
        tables={
            name: {k: option(k, v) for k, v in options.items()} for name, options in model.tables.items()
        },
    )


def shock_mentions(text: str) -> list[Name]:
    """The names that stand for shocks in an expression, even one that is switched off; none if it is unreadable."""
    body = text.lstrip("# ")
    try:
        calls = [
            node for node in parse(" " * (len(text) - len(body)) + body).walk() if isinstance(node, Call)
        ]
    except InputError:
        return []
    pairs = (
        pair
        for call in calls
        for pair in zip(SIGNATURES.get(call.function, ()), call.arguments, strict=False)
    )
    return [node for role, node in pairs if role == "shock" and isinstance(node, Name)]


def _renamed(text: str, new: Mapping[str, str]) -> str:
    for node in sorted(shock_mentions(text), key=lambda node: -node.column):
        if (old := node.text) in new:
            start = node.column - 1
            length = len(old) + old.count("`") + 2 if text[start] == "`" else len(old)
            text = text[:start] + quoted(new[old]) + text[start + length :]
    return text
