"""Declarations and blocks of Dynare's language."""

import math
import re
from collections.abc import Callable
from itertools import count
from typing import cast, get_args

from wold.core.equations.model_file import (
    Equation,
    Estimated,
    Family,
    ModelFile,
    Role,
    Step,
    Symbol,
    corr_name,
    stderr_name,
)
from wold.core.equations.source import NAME, Snippet
from wold.core.errors import listing, unknown
from wold.core.settings import replace

MAX_NAMES = 20_000

ASSIGNMENT = re.compile(rf"({NAME})\s*=(?!=)")
DECLARATIONS: dict[str, Role] = {
    "var": "variable",
    "varexo": "shock",
    "varexo_det": "exogenous",
    "parameters": "parameter",
}
_FAMILIES = (*get_args(Family), "inv_gamma1")
_MOST_TAGS = 20
_SUBSCRIPT = re.compile(rf"\b({NAME}?)(?:_?\{{|\[)\s*t\s*(?:[-+]\s*\d+\s*)?[\]}}]")
_DECLARED = re.compile(rf"[\s,]*({NAME})\s*(?:\$+\s*)?(?:\(([^()]*)\))?")


def declare(model: ModelFile, role: Role, text: Snippet) -> None:
    options, text = text.bracketed()
    if set(options.options()) - {"log"}:
        raise options.error("Wold does not remove trends from variables. Write the model in stationary form.")
    mask, position = text.mask.rstrip(", \t\n"), 0
    while position < len(mask):
        if not (item := _DECLARED.match(mask, position)):
            rest = text.cut(position)
            raise rest.error(
                f"Did not expect '{rest.text[0]}' among the names. Is a semicolon missing above?"
            )
        name, position = item[1], item.end()
        if name in DECLARATIONS or name == "model":
            raise text.error(f"A semicolon is missing before '{name}'.", item.start(1) + 1)
        if model.role(name) not in (None, role):
            raise text.error(f"'{name}' is already declared as a {model.role(name)}.", item.start(1) + 1)
        if len(model.symbols) >= MAX_NAMES:
            raise text.error(f"More than {MAX_NAMES:,} names are declared.", item.start(1) + 1)
        title = text.cut(*item.span(2)).options().get("long_name", "") if item[2] else ""
        model.symbols.setdefault(name, Symbol(role, title))


def listed(model: ModelFile, text: Snippet, *roles: Role) -> tuple[str, ...]:
    """Names between spaces or commas, each declared in one of these roles."""
    for found in re.finditer(r"[^\s,]+", text.text):
        if model.role(found[0]) not in roles:
            known = [name for role in roles for name in model.names(role)]
            raise text.error(unknown(roles[0], found[0], known), found.start() + 1)
    return tuple(re.findall(r"[^\s,]+", text.text))


def assignment(statement: Snippet) -> tuple[str, Snippet]:
    if not (found := ASSIGNMENT.match(statement.mask)):
        raise statement.error("Expected a name, an equals sign and a value.")
    return found[1], checked(statement.cut(found.end()))


def checked(value: Snippet) -> Snippet:
    """Report a syntax error now, even if the value is never needed."""
    if second := re.search(rf"{NAME}\s*=(?!=)", value.mask):
        raise value.error("A semicolon is missing before this.", second.start() + 1)
    _ = value.tree
    return value


def without_t(name: str) -> str:
    return f"Leave out the t: write {name} for now, {name}(-1) for a lag and {name}(+1) for a lead."


def read_equation(model: ModelFile, statement: Snippet) -> None:
    if statement.text.startswith("#"):
        name, value = assignment(statement.cut(1))
        if name in model.symbols or name in model.local_values:
            raise statement.error(f"'{name}' is already in use, so it cannot be a model-local name.")
        model.local_values[name] = value
        return
    tags: dict[str, str] = {}
    for brackets in count():
        if not statement.text.startswith("["):
            break
        if brackets == _MOST_TAGS:
            raise statement.error(f"An equation may have {_MOST_TAGS} brackets of tags.")
        inside, statement = statement.bracketed("[")
        tags |= inside.options()
    if "bind" in tags or "mcp" in tags:
        model.notes.append(f"The constraint at {statement.origin} is taken never to bind.")
    if subscript := _SUBSCRIPT.search(statement.mask):
        raise statement.error(without_t(subscript[1]), subscript.start() + 1)
    if "bind" not in tags:
        _ = statement.tree
        model.equations.append(Equation(statement, tags))


def read_steady_block(model: ModelFile, statements: list[Snippet]) -> None:
    for statement in statements:
        if statement.text.startswith("["):
            raise statement.error("The steady state needs a MATLAB function here, and MATLAB is never run.")
        model.steady_block.append(assignment(statement))


def initial_steps(model: ModelFile, statements: list[Snippet]) -> list[Step]:
    steps = []
    for statement in statements:
        name, value = assignment(statement)
        if model.role(name) in (None, "parameter"):
            model.skipped.append(statement)
        else:
            steps.append(Step("initial", (name,), value))
    return steps


def homotopy_steps(model: ModelFile, statements: list[Snippet]) -> list[Step]:
    """A homotopy leaves each name at the last value of its row."""
    steps = []
    for statement in statements:
        first, *values = statement.split(",")
        if len(names := listed(model, first, "parameter", "shock", "exogenous")) != 1 or not values:
            raise statement.error("Expected a name, a comma and its final value.")
        steps.append(
            Step("value" if model.role(names[0]) == "parameter" else "initial", names, checked(values[-1]))
        )
    return steps


def read_history(model: ModelFile, statements: list[Snippet]) -> None:
    for statement in statements:
        if not (found := re.match(rf"({NAME})\s*\(\s*([-+]?\d{{1,4}})\s*\)\s*=", statement.mask)):
            raise statement.error("Expected a variable, a period and a value, as in k(0) = 10;")
        (name,) = listed(model, statement.cut(*found.span(1)), "variable", "shock", "exogenous")
        model.history[name, int(found[2])] = checked(statement.cut(found.end()))


def read_trends(model: ModelFile, statements: list[Snippet]) -> None:
    for statement in statements:
        if not (found := re.match(rf"({NAME})\s*\(", statement.mask)):
            raise statement.error("Expected a variable and its trend in brackets, as in y (0.5);")
        (name,) = listed(model, statement.cut(*found.span(1)), "variable")
        model.trends[name] = checked(statement.cut(len(name)))


def shock_steps(model: ModelFile, statements: list[Snippet]) -> list[Step]:
    steps: list[Step] = []
    names: tuple[str, ...] = ()
    for statement in statements:
        found = re.match(r"(var|corr|stderr|periods|values)\b([^=]*)(=?)", statement.mask, re.I)
        if not found:
            raise statement.error("Expected 'var', 'stderr' or 'corr' here.")
        word = found[1].lower()
        if word in ("periods", "values"):
            model.skipped.append(statement)
        elif word == "stderr":
            if len(names) != 1:
                raise statement.error("Name the shock first, as in: var e; stderr 0.01;")
            steps.append(Step("stderr", names, checked(statement.cut(len(word)))))
        else:
            names = listed(model, statement.cut(*found.span(2)), "shock", "variable", "exogenous")
            if found[3] and len(set(names)) == len(names) == 2:
                kind = "corr" if word == "corr" else "covariance"
                steps.append(
                    Step(kind, _shock_pair(model, names, statement), checked(statement.cut(found.end())))
                )
            elif len(set(names)) != 1 or word == "corr":
                raise statement.error(
                    "Expected: var e = variance; var e, u = covariance; or corr e, u = value;"
                )
            elif found[3]:
                steps.append(Step("variance", names[:1], checked(statement.cut(found.end()))))
    # A correlation uses the variances of its block, wherever in it they stand.
    return sorted(steps, key=lambda step: len(step.names))


def read_estimated(
    model: ModelFile, block: str, statements: list[Snippet], number: Callable[[Snippet], float]
) -> None:
    def numbers(parts: list[Snippet], keys: tuple[str, ...]) -> dict[str, float | None]:
        values = [number(part) if part.text else math.nan for part in parts[: len(keys)]]
        return {
            key: value if math.isfinite(value) else None for key, value in zip(keys, values, strict=False)
        }

    for statement in statements:
        name, parts = _estimated_name(model, statement)
        if block != "estimated_params":
            if name in model.estimated:
                keys = ("start",) if block == "estimated_params_init" else ("lower", "upper")
                model.estimated[name] = replace(model.estimated[name], **numbers(parts, keys))
            continue
        shape = next((i for i, part in enumerate(parts) if part.text.lower().endswith("_pdf")), len(parts))
        if shape not in (0, 1, 3):
            raise statement.error("Expected a starting value, or that and two bounds, before any prior.")
        row = replace(Estimated(), **numbers(parts[:shape], ("start", "lower", "upper")))
        if shape < len(parts):
            family = parts[shape].text.lower().removesuffix("_pdf")
            if family not in _FAMILIES:
                raise parts[shape].error(f"Expected {listing((f'{f}_pdf' for f in _FAMILIES), 'or')}.")
            moments = numbers(parts[shape + 1 :], ("mean", "sd", "low", "high"))
            row = replace(row, prior=cast(Family, family.removesuffix("1")), **moments)
        model.estimated[name] = row


def _estimated_name(model: ModelFile, statement: Snippet) -> tuple[str, list[Snippet]]:
    first, *rest = statement.split(",")
    word = first.text.split()[0].lower() if " " in " ".join(first.text.split()) else ""
    if word == "stderr":
        return stderr_name(listed(model, first.cut(len(word)), "shock", "variable")[0]), rest
    if word == "corr" and rest and rest[0].text:
        names = [listed(model, part, "shock", "variable")[0] for part in (first.cut(len(word)), rest[0])]
        return corr_name(*_shock_pair(model, tuple(names), statement)), rest[1:]
    if len(names := list(listed(model, first, "parameter"))) != 1:
        raise statement.error("Expected one parameter's name, and then a comma.")
    return names[0], rest


def _shock_pair(model: ModelFile, names: tuple[str, ...], statement: Snippet) -> tuple[str, ...]:
    if any(model.role(name) != "shock" for name in names):
        raise statement.error("Only shocks can be correlated. Write these measurement errors as shocks.")
    return model.pair(*names)
