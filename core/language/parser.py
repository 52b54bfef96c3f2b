"""Text to syntax tree. Users' text is only ever parsed, never executed."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from wold.core.errors import InputError
from wold.core.language.tree import Binary, Call, Comparison, Date, Name, Negative, Node, Number, Span, Text

MAX_LENGTH = 10_000
MAX_DEPTH = 150
MAX_EQUATION_LENGTH = 200_000

_SPELLINGS = {"−": "-", "**": "^", "~=": "!=", "&": "&&", "|": "||"}
# A continued line, the dot of .* and its kin, and 1d-3. Each is replaced by text of the same length.
_MATLAB_SPELLING = re.compile(r"\.\.\.[^\n]*|\.(?=[*/^])|(?<![\w.])(\d+(?:\.\d*)?|\.\d+)[dD](?=[-+]?\d)")
_RELATIONS = {"<=": "<", "≤": "<", ">=": ">", "≥": ">", "==": "="}


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    """A formula, restriction or quantity."""
    tree = _parse(text, "start", MAX_LENGTH)
    _check_depth(tree, MAX_DEPTH, chains=True)
    return tree


@lru_cache(maxsize=16384)
def parse_model(text: str, dialect: Literal["equation", "macro"] = "equation") -> Node:
    """An expression of a model file. Sums may be very long, so follow them with `Binary.chain`."""
    if dialect == "equation" and "#" in text:
        raise InputError("Did not expect '#' here. Is a semicolon missing?", column=text.index("#") + 1)
    if dialect == "equation":
        text = _MATLAB_SPELLING.sub(lambda found: f"{found[1]}e" if found[1] else " " * len(found[0]), text)
    tree = _parse(text, dialect, MAX_EQUATION_LENGTH if dialect == "equation" else MAX_LENGTH)
    _check_depth(tree, MAX_DEPTH // 2, chains=False)
    return tree


def _parse(text: str, dialect: str, limit: int) -> Node:
    if len(text) > limit:
        raise InputError(f"The expression has {len(text):,} characters; the limit is {limit:,}.")
    try:
        tree = _parser(dialect).parse(text)
    except UnexpectedCharacters as error:
        raise InputError(
            f"'{error.char}' cannot be used here.", column=(error.pos_in_stream or 0) + 1
        ) from None
    except UnexpectedToken as error:
        raise _unexpected(error, text, dialect) from None
    assert isinstance(tree, Node)
    return tree


def _unexpected(error: UnexpectedToken, text: str, dialect: str) -> InputError:
    if error.token.type != "$END":
        message = f"Did not expect '{error.token}' here."
        before = text[: error.token.start_pos]
        if dialect == "start":
            if error.token.type == "NAME":
                message += " Is an operator missing? A name with spaces goes between `backticks`."
        elif error.token in ("^", "**"):
            message += " A power of a power needs brackets."
        elif error.token == "=" and before.count("(") > before.count(")"):
            message += " A closing bracket is missing."
        elif error.token == "=" or "\n" in before[len(before.rstrip()) :]:
            message += " Is a semicolon missing before it?"
        elif error.token[0].isalnum() or error.token == "(":
            message += " Is an operator, such as *, missing?"
        return InputError(message, column=_column(error.token))
    if not text.strip():
        return InputError("The expression is empty.")
    cause = "A closing bracket is missing." if text.count("(") > text.count(")") else "It ends too soon."
    return InputError(f"The expression is incomplete. {cause}", column=len(text) + 1)


def _check_depth(tree: Node, limit: int, chains: bool) -> None:
    def below(node: Node) -> Sequence[Node]:
        if chains or not isinstance(node, Binary):
            return node.children
        first, links = node.chain()
        return [first, *(link.right for link in links)]

    level: list[Node] = [tree]
    for _ in range(limit):
        level = [child for node in level for child in below(node)]
        if not level:
            return
    raise InputError(f"The expression nests {'or chains ' * chains}more than {limit} operations.")


def _column(token: Token) -> int:
    return (token.start_pos or 0) + 1


def _unquoted(token: Token) -> str:
    return token[1:-1].replace("``", "`") if token.startswith("`") else str(token)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def number(self, token: Token) -> Node:
        if not math.isfinite(float(token)):
            raise InputError("This number is too large.", column=_column(token))
        return Number(float(token), column=_column(token))

    def date(self, token: Token) -> Node:
        return Date(str(token), column=_column(token))

    def name(self, token: Token) -> Node:
        return Name(_unquoted(token), column=_column(token))

    def call(self, token: Token, *arguments: Node) -> Node:
        return Call(_unquoted(token), arguments, column=_column(token))

    def sign(self, token: Token, operand: Node) -> Node:
        if token == "+":
            return operand
        if isinstance(operand, Number):
            return Number(-operand.value, column=_column(token))
        return Negative(operand, column=_column(token))

    def binary(self, left: Node, token: Token, right: Node) -> Node:
        return Binary(left, right, _SPELLINGS.get(token, str(token)), column=left.column)

    def comparison(self, left: Node, token: Token, right: Node) -> Node:
        return Comparison(left, right, _RELATIONS.get(token, str(token)), str(token), column=left.column)

    def span(self, first: Node, last: Node) -> Node:
        return Span(first, last, column=first.column)

    def text(self, token: Token) -> Node:
        return Text(token[1:-1], column=_column(token))

    def negation(self, token: Token, operand: Node) -> Node:
        return Binary(operand, Number(0.0), "==", column=_column(token))

    def steps(self, *parts: Node) -> Node:
        return Call(":", parts, column=parts[0].column)

    def index(self, items: Node, token: Token, position: Node) -> Node:
        return Call("[at]", (items, position), column=_column(token))

    def array(self, token: Token, *items: Node) -> Node:
        return Call("[]", items, column=_column(token))

    def group(self, *items: Node) -> Node:
        return Call("()", items, column=items[0].column)

    def comprehension(self, token: Token, item: Node, names: Node, _: Token, *rest: Node) -> Node:
        return Call("[for]", (item, names, *rest), column=_column(token))


@cache
def _parser(dialect: str) -> Lark:
    grammar = files("wold.core.language").joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, start=dialect, parser="lalr", lexer="contextual", transformer=_Builder())
