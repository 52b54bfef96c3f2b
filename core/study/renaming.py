"""Carry the new name of a shock or a series into everything else in a model that speaks of it."""

from collections.abc import Mapping
from typing import Any

from wold.core.dynamics.terms import COMPARISONS, SIGNATURES
from wold.core.errors import InputError
from wold.core.language.parser import parse
from wold.core.language.tree import Call, Name, quoted
from wold.core.settings import Settings, fields, replace
from wold.core.study.kinds.var_family import VarModel

_LISTING_SERIES = ("variables", "variable", "exogenous", "order", "series", "causes", "targets", "scale_to")
_KEYED_BY_SERIES = ("names", "headline", "mean", "scales", "a", "b")
_ROLES = SIGNATURES | dict.fromkeys(COMPARISONS, SIGNATURES["contribution"])
_ROLES |= dict.fromkeys(("lag", "covariance", "constant", "trend", "season"), ("variable",) * 2)
_ANY_ROLE = ""


def with_shocks_renamed[M: VarModel](model: M, new: Mapping[str, str]) -> M:
    """Rename them in the list of shocks, the restrictions, the scenarios and the further tables."""
    scenarios = {
        name: replace(s, shocks=_names(s.shocks, new)) for name, s in model.forecast.scenarios.items()
    }
    model = replace(
        model, shocks=_names(model.shocks, new), forecast=replace(model.forecast, scenarios=scenarios)
    )
    return _with_mentions_renamed(model, new, "shock", ("shock", "without"))


def with_series_renamed[M: VarModel](model: M, new: Mapping[str, str]) -> M:
    """Rename them in every setting, and with them the shocks that are named after their variables."""
    if model.scheme or not (model.shocks or model.active_restrictions):
        own = {*model.scheme.names, *model.scheme.names.values()} if model.scheme else ()
        model = with_shocks_renamed(model, {v: new[v] for v in model.variables if v in new and v not in own})
    return _with_mentions_renamed(_in_setting("", model, new), new, "variable", _LISTING_SERIES)


def _in_setting(key: str, value: Any, new: Mapping[str, str]) -> Any:
    if isinstance(value, Settings):
        keys = (own for own in fields(type(value)) if own != "tables")
        return replace(value, **{own: _in_setting(own, getattr(value, own), new) for own in keys})
    if key in _LISTING_SERIES:
        return _names(value, new)
    if isinstance(value, dict):
        keyed = key in _KEYED_BY_SERIES
        return {new.get(k, k) if keyed else k: _in_setting(key, v, new) for k, v in value.items()}
    return tuple(_in_setting(key, item, new) for item in value) if isinstance(value, tuple) else value


def _names(old: Any, new: Mapping[str, str]) -> Any:
    if isinstance(old, list | tuple):
        return type(old)(_names(name, new) for name in old)
    return new.get(old, old) if isinstance(old, str) else old


def _with_mentions_renamed[M: VarModel](
    model: M, new: Mapping[str, str], role: str, options: tuple[str, ...]
) -> M:
    def option(key: str, value: Any) -> Any:
        if key == "quantities" and isinstance(value, list | tuple):
            return [_renamed(str(text), new, role) for text in value]
        if key == "hypothesis" and role == "variable" and isinstance(value, list | tuple):
            return [_renamed(str(text), new, _ANY_ROLE) for text in value]
        return _names(value, new) if key in options else value

    return replace(
        model,
        restrictions=tuple(_renamed(text, new, role) for text in model.restrictions),
        tables={name: {k: option(k, v) for k, v in own.items()} for name, own in model.tables.items()},
    )


def shock_mentions(text: str) -> list[Name]:
    return _mentions(text, "shock")


def _mentions(text: str, role: str) -> list[Name]:
    """The names that play a role in an expression, even one that is switched off; none if it is unreadable."""
    body = text.lstrip("# ")
    try:
        nodes = list(parse(" " * (len(text) - len(body)) + body).walk())
    except InputError:
        return []
    if role == _ANY_ROLE:
        return [node for node in nodes if isinstance(node, Name)]
    calls = (node for node in nodes if isinstance(node, Call))
    pairs = (
        pair for call in calls for pair in zip(_ROLES.get(call.function, ()), call.arguments, strict=False)
    )
    return [node for own, node in pairs if own == role and isinstance(node, Name)]


def _renamed(text: str, new: Mapping[str, str], role: str) -> str:
    for node in sorted(_mentions(text, role), key=lambda node: -node.column):
        if (old := node.text) in new:
            start = node.column - 1
            length = len(old) + old.count("`") + 2 if text[start] == "`" else len(old)
            text = text[:start] + quoted(new[old]) + text[start + length :]
    return text
