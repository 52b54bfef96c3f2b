"""Read restrictions back in words, so that users can check that they wrote what they meant."""

from collections.abc import Mapping

from wold.core.dynamics.history import History
from wold.core.dynamics.terms import Term
from wold.core.language.tree import Binary, Call, Comparison, Negative, Node, Number

_VERBS = {1: "raises", -1: "lowers", 0: "does not move"}
_SIGNS = {1: "positive", -1: "negative", 0: "zero"}
_OPERATORS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by", "^": "to the power"}
_FUNCTIONS = {"abs": "absolute value", "log": "logarithm", "exp": "exponential", "sqrt": "square root"}
_COMPARISONS = {
    "largest": "more than any other shock",
    "smallest": "less than any other shock",
    "overwhelming": "more than all other shocks together",
    "negligible": "less than all other shocks together",
}


def sign_sentence(term: Term, sign: int, history: History, shocks: tuple[str, ...]) -> str:
    shock, when = shocks[term.shock], _when(term, history)
    if term.function == "shock":
        return f"The {_named(shock)} is {_SIGNS[sign]} {when}."
    variable = history.variables.names[term.variable]
    if term.function == "coefficient":
        role = f"has a {_SIGNS[sign]} coefficient in" if sign else "does not enter"
        return f"The current value of {variable} {role} the {shock} equation."
    what = f"cumulated {variable}" if term.function == "cumulative" else variable
    if term.long_run:
        return f"The {_named(shock)} has {f'a {_SIGNS[sign]}' if sign else 'no'} long-run effect on {what}."
    return f"The {_named(shock)} {_VERBS[sign]} {what} {when}."


def narrative_sentence(term: Term, history: History, shocks: tuple[str, ...]) -> str:
    return (
        f"The {_named(shocks[term.shock])} contributes {_COMPARISONS[term.function]}, in absolute value, to the "
        f"surprise in {history.variables.names[term.variable]} {_when(term, history)}."
    )


def inequality_sentence(
    tree: Comparison, calls: Mapping[Call, Term], history: History, shocks: tuple[str, ...]
) -> str:
    def words(node: Node, nested: bool = True) -> str:
        match node:
            case Number():
                return f"{node.value:.12g}"
            case Negative():
                return f"minus {words(node.operand)}"
            case Binary():
                text = f"{words(node.left)} {_OPERATORS[node.operator]} {words(node.right)}"
                return f"({text})" if nested else text
        assert isinstance(node, Call)
        if node in calls:
            return _noun(calls[node], history, shocks)
        return f"the {_FUNCTIONS.get(node.function, node.function)} of {words(node.arguments[0])}"

    relation = "above" if tree.relation == ">" else "below"
    sentence = f"{words(tree.left, False)} is {relation} {words(tree.right, False)}."
    return sentence[0].upper() + sentence[1:]


def _noun(term: Term, history: History, shocks: tuple[str, ...]) -> str:
    shock, variable, when = shocks[term.shock], history.variables.names[term.variable], _when(term, history)
    return {
        "response": f"the response of {variable} to {shock} {when}",
        "cumulative": f"the cumulated response of {variable} to {shock} {when}",
        "variance": f"the share of {shock} in the variance of {variable} {when}",
        "coefficient": f"the coefficient of {variable} in the {shock} equation",
        "shock": f"the {_named(shock)} {when}",
        "contribution": f"the contribution of {shock} to the surprise in {variable} {when}",
    }[term.function]


def _named(shock: str) -> str:
    return f"shock '{shock}'" if "shock" in shock.lower() else f"{shock} shock"


def _when(term: Term, history: History) -> str:
    first, last = term.steps[0], term.steps[-1]
    if term.dated:
        if first == last:
            return f"in {history.first + first}"
        span = "in every period from" if term.function == "shock" else "over the window from"
        return f"{span} {history.first + first} to {history.first + last}"
    if term.long_run:
        return "in the long run"
    if first < last:
        return f"at horizons {first} to {last}"
    return f"at horizon {first}" if first else "on impact"
