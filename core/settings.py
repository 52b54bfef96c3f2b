"""Typed, immutable settings that describe themselves.

One declaration gives a key of the study file, its validation, and its field and tooltip in the window:

    lags: Annotated[int, about("Lags", "Past periods in each equation.", ge=1)] = 4
"""

import datetime
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from wold.core.errors import InputError, unknown, within


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Subclasses repeat `frozen=True, kw_only=True`; alternatives add `tag_field="kind"` and a `tag`."""


def about(
    title: str,
    description: str,
    *,
    pick: str = "",
    section: str = "",
    advanced: bool = False,
    editor: str = "",
    blank: str = "",
    words: Mapping[str, str] = {},
    **limits: Any,
) -> msgspec.Meta:
    """Describe a setting.

    `pick` says what its text (or its keys) names: "series", "variable", "shock", "period", or the name of
    another list that the model offers. `section` is the heading it stands under, and `advanced` folds it
    away. `editor` names a purpose-built editor, or is "none" if it is edited outside the form. `blank` says
    what leaving it out means. `words` spell out choices that are codes. `limits` are msgspec's: ge, gt, le, lt,
    min_length, max_length.
    """
    extra = {"pick": pick, "section": section, "advanced": advanced, "editor": editor, "blank": blank}
    return msgspec.Meta(title=title, description=description, extra=extra | {"words": words}, **limits)


@dataclass(frozen=True)
class Field:
    """One declared setting; `types` are its alternatives other than None."""

    name: str
    annotation: Any
    types: tuple[Any, ...]
    optional: bool
    default: Any
    meta: msgspec.Meta

    def hint(self, key: str) -> Any:
        return (self.meta.extra or {}).get(key, "")


@cache
def fields(kind: type[Settings]) -> dict[str, Field]:
    described = {}
    for info in msgspec.structs.fields(kind):
        types, meta = _unwrap(info.type)
        default = info.default if info.default_factory is msgspec.NODEFAULT else info.default_factory()
        described[info.name] = Field(
            info.name,
            info.type,
            tuple(t for t in types if t is not NoneType),
            NoneType in types,
            default,
            meta,
        )
    return described


def tag_of(kind: type[Settings]) -> str:
    return str(kind.__struct_config__.tag)


def is_settings(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Settings)


def replace[S: Settings](settings: S, **changes: Any) -> S:
    return msgspec.structs.replace(settings, **changes)


def with_value[S: Settings](settings: S, key: str, plain: Any) -> S:
    """Change one setting, validating the new value."""
    return replace(settings, **{key: _load_at(key, fields(type(settings))[key].annotation, plain, "")})


def carried_over[S: Settings](settings: Settings | None, kind: type[S]) -> S:
    """Settings of another kind, with each of these settings that it has too and that is valid there."""
    carried = kind()
    for key, value in (dump(settings) if settings else {}).items():
        if key in fields(kind):
            with suppress(InputError):
                carried = with_value(carried, key, value)
    return carried


def display_name(kind: type[Settings]) -> str:
    """The first line of the class's docstring."""
    return (kind.__doc__ or tag_of(kind)).strip().splitlines()[0].rstrip(".")


def dump(settings: Settings) -> dict[str, Any]:
    """Plain dictionaries and lists, without the settings that are at their defaults."""
    kind = type(settings)
    tag = {field: tag_of(kind)} if (field := kind.__struct_config__.tag_field) else {}
    given = {key: _plain(getattr(settings, key)) for key in fields(kind)}
    return tag | {key: value for key, value in given.items() if value != _plain(fields(kind)[key].default)}


def load[S: Settings](kind: type[S], plain: Any) -> S:
    """Validate plain data, naming the place of any mistake."""
    return _load(kind, plain, "")


def in_lower_case(table: Mapping[Any, Any]) -> dict[str, Any]:
    """A table's keys as settings spell them."""
    spelled: dict[str, Any] = {}
    for key in table:
        if (earlier := spelled.setdefault(str(key).lower(), key)) != key:
            raise InputError(f"'{earlier}' and '{key}' are the same key. Remove one.", str(key))
    return {lower: table[key] for lower, key in spelled.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Settings):
        return dump(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _unwrap(annotation: Any) -> tuple[tuple[Any, ...], msgspec.Meta]:
    meta = msgspec.Meta()
    if get_origin(annotation) is Annotated:
        annotation, *_, meta = get_args(annotation)
    return (get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)), meta


def _load(annotation: Any, value: Any, pick: str) -> Any:
    types, meta = _unwrap(annotation)
    pick = (meta.extra or {}).get("pick") or pick
    if isinstance(value, Settings):
        value = dump(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if value is None and NoneType in types:
        return None
    tables = [kind for kind in types if is_settings(kind)]
    if tables and (isinstance(value, Mapping) or all(is_settings(t) or t is NoneType for t in types)):
        return _load_settings(tables, value)
    for kind in types:
        if get_origin(kind) is dict and isinstance(value, Mapping):
            return {str(key): _load_at(key, get_args(kind)[1], item, "") for key, item in value.items()}
        if get_origin(kind) is tuple and isinstance(value, list | tuple | range):
            return _load_tuple(get_args(kind), value, meta, pick)
    return _load_single(types, value, meta, pick)


def _load_at(key: str | int, annotation: Any, value: Any, pick: str) -> Any:
    with within(key):
        return _load(annotation, value, pick)


def _load_settings(alternatives: list[type[Settings]], value: Any) -> Settings:
    kind, tag_field = alternatives[0], alternatives[0].__struct_config__.tag_field
    if tag_field and isinstance(value, str):
        value = {tag_field: value}
    if not isinstance(value, Mapping):
        raise InputError(f"Expected a table of keys and values, not {value!r}.")
    value = in_lower_case(value)
    if tag_field and tag_field in value:
        by_tag = {tag_of(alternative): alternative for alternative in alternatives}
        with within(tag_field):
            kind = by_tag[_choice(tag_field, str(value[tag_field]), list(by_tag))]
    known = fields(kind)
    for key in value:
        if key not in known and key != tag_field:
            raise InputError(unknown("key", key, [*known, *filter(None, [tag_field])]), key)
    for field in known.values():
        if field.default is msgspec.NODEFAULT and field.name not in value:
            raise InputError(f"The key '{field.name}' is missing.")
    return kind(
        **{key: _load_at(key, known[key].annotation, value[key], "") for key in known if key in value}
    )


def _choice(what: str, text: str, words: list[str]) -> str:
    for word in words:
        if word.lower() == text.lower():
            return word
    raise InputError(unknown(what, text, words))


def _load_tuple(types: tuple[Any, ...], values: Any, meta: msgspec.Meta, pick: str) -> tuple[Any, ...]:
    if meta.max_length is not None and len(values) > meta.max_length:
        raise InputError(f"There are {len(values):,} items; the limit is {meta.max_length:,}.")
    if types[-1] is Ellipsis:
        types = (types[0],) * len(values)
    if len(values) != len(types):
        raise InputError(f"Expected a list of {len(types)} items, not {len(values)}.")
    return tuple(_load_at(i, kind, values[i], pick) for i, kind in enumerate(types))


def _load_single(types: tuple[Any, ...], value: Any, meta: msgspec.Meta, pick: str) -> Any:
    if pick == "period" and isinstance(value, int | datetime.date):
        value = str(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"Expected a finite number, not {value}.")
    words = [word for kind in types if get_origin(kind) is Literal for word in get_args(kind)]
    if words and isinstance(value, str) and value not in words and str not in types:
        value = _choice("choice", value, [str(word) for word in words])
    # A table or list would have been loaded by now, so here their types only word the message.
    bare = (get_origin(kind) if get_origin(kind) in (dict, tuple) else kind for kind in types)
    simple = tuple(kind for kind in bare if not is_settings(kind))
    try:
        value = msgspec.convert(value, Union[simple])  # noqa: UP007
        if type(value) in (int, float):
            limits = msgspec.Meta(**{name: getattr(meta, name) for name in ("ge", "gt", "le", "lt")})
            msgspec.convert(value, Annotated[type(value), limits])
    except msgspec.ValidationError as error:
        expected = re.sub(r", got .*| \| null|`", "", str(error))
        expected = re.sub(r"\w+", lambda word: _PLAIN_WORDS.get(word[0], word[0]), expected)
        raise InputError(f"{expected.replace('|', 'or')}, not {value!r}.") from None
    return value


_PLAIN_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a list in square brackets",
    "object": "a table of keys and values",
}
