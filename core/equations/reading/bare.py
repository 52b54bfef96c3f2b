"""Propose what each name is, in equations that come without declarations."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping

from wold.core.equations.model_file import Equation, ModelFile, Role, Step, Symbol
from wold.core.language.lowering import FUNCTIONS
from wold.core.language.tree import Binary, Call, Comparison, Name, Negative, Node, Number

TIME_OPERATORS = ("steady_state", "expectation", "diff")

_SHOCK = re.compile(r"(e|u|v|eps|epsilon|ε|err|error|innov)(_\w+|\d+)|e|eps\w{0,3}|ε\w*|\w*shock\w*", re.I)
_WEAK_SHOCK = re.compile(r"[euv][a-z]{0,2}|(eta|epsilon|nu|xi)(_\w+|\d*)|\w+_e", re.I)
_GREEK = re.compile(
    r"(alph?a|bett?a|gamma|delta|zeta|eta|theta|kappa|lambda|mu|nu|xi|rho|sigma|tau|phi|chi|psi|omega"
    r"|[α-ορ-ω])(_\w+|\d*)|[a-d]\d+|\w+(bar|_ss|star)",
    re.I,
)


def mentions(tree: Node) -> Iterator[tuple[str, bool]]:
    """Each name in an expression, and whether it has a lead or lag there."""
    for node in tree.walk():
        if isinstance(node, Name):
            yield node.text, False
        elif (
            isinstance(node, Call)
            and node.function.lower() not in (*FUNCTIONS, *TIME_OPERATORS)
            and isinstance(node.arguments[0], Number)
        ):
            yield node.function, True


def classify(
    model: ModelFile, roles: Mapping[str, Role], valued: Collection[str], series: Collection[str]
) -> None:
    """Declare every undeclared name, and move the lines that only give a parameter its value to the steps.

    `roles` are the user's choices, `valued` the names given a value elsewhere, and `series` those in the data.
    """
    texts = [*(equation.text for equation in model.equations), *model.local_values.values()]
    used = [
        mention for text in texts for mention in mentions(text.tree) if mention[0] not in model.local_values
    ]
    names = list(dict.fromkeys(name for name, _ in used))
    timed = {name for name, shifted in used if shifted}
    valued = {*valued, *(step.names[0] for step in model.steps if step.kind == "value")}
    found: dict[str, Role] = {name: "parameter" for name in names if name in valued}
    found |= {**roles, **{name: symbol.role for name, symbol in model.symbols.items()}}
    _take_assignments(model, found, timed)

    equations = model.equations
    for equation in equations:
        if equation.left:
            found.setdefault(equation.left, "variable")
    counts = Counter(name for e in equations for name in {name for name, _ in mentions(e.text.tree)})
    additive = {name for equation in equations for name in _added_names(equation.text.tree)}
    rest = [name for name in names if name not in found]
    for name in rest:
        if name not in series and _SHOCK.fullmatch(name):
            found[name] = "shock"

    def likeness(name: str) -> tuple[bool, ...]:
        return name in timed, not _GREEK.fullmatch(name), counts[name] > 1, name in series, name in additive

    rest = sorted((name for name in rest if name not in found), key=likeness, reverse=True)
    missing = len(equations) - sum(role == "variable" for role in found.values())
    for position, name in enumerate(rest):
        if position < missing and any(likeness(name)[:2]):
            found[name] = "variable"
        elif name in series:
            found[name] = "exogenous"
        elif name in additive and _WEAK_SHOCK.fullmatch(name):
            found[name] = "shock"
        else:
            found[name] = "variable" if name in timed else "parameter"
    for name in [*(equation.left for equation in equations if equation.left), *names]:
        model.symbols.setdefault(name, Symbol(found[name], proposed=True))


def _take_assignments(model: ModelFile, found: dict[str, Role], timed: set[str]) -> None:
    """`name = numbers and parameters` gives a value, wherever it stands."""
    queue, waiting, taken = deque(model.equations), defaultdict[str, list[Equation]](list), set[int]()
    while queue:
        equation = queue.popleft()
        name = equation.left
        if not name or found.get(name, "variable" if name in timed else "parameter") != "parameter":
            continue
        used = mentions(equation.text.tree.children[1])
        if lacking := next((other for other, _ in used if found.get(other) != "parameter"), None):
            waiting[lacking].append(equation)  # its value may stand further down
            continue
        found[name] = "parameter"
        model.steps.append(Step("value", (name,), equation.text.cut(equation.text.mask.index("=") + 1)))
        taken.add(id(equation))
        queue.extend(waiting.pop(name, ()))
    model.equations = [equation for equation in model.equations if id(equation) not in taken]


def _added_names(tree: Node) -> Iterator[str]:
    """The names that are terms of a sum by themselves."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, Name):
            yield node.text
        elif isinstance(node, Comparison | Negative) or (isinstance(node, Binary) and node.operator in "+-"):
            pending.extend(node.children)
