"""Text to syntax tree. Users' text is only ever parsed, never executed."""

import math
from functools import cache, lru_cache
from importlib.resources import files

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from wold.core.errors import InputError
from wold.core.language.tree import Binary, Call, Comparison, Date, Name, Negative, Node, Number, Span

MAX_LENGTH = 10_000
MAX_DEPTH = 150

_SPELLINGS = {"−": "-", "**": "^", "<=": "<", "≤": "<", ">=": ">", "≥": ">", "==": "="}


@lru_cache(maxsize=4096)
def parse(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The expression has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise InputError(
            f"'{error.char}' cannot be used here.", column=(error.pos_in_stream or 0) + 1
        ) from None
    except UnexpectedToken as error:
        raise _unexpected(error, text) from None
    assert isinstance(tree, Node)
    _check_depth(tree)
    return tree


def _unexpected(error: UnexpectedToken, text: str) -> InputError:
    if error.token.type != "$END":
        message = f"Did not expect '{error.token}' here."
        if error.token.type == "NAME":
            message += " Is an operator missing? A name with spaces goes between `backticks`."
        return InputError(message, column=_column(error.token))
    if not text.strip():
        return InputError("The expression is empty.")
    cause = "A closing bracket is missing." if text.count("(") > text.count(")") else "It ends too soon."
    return InputError(f"The expression is incomplete. {cause}", column=len(text) + 1)


def _check_depth(tree: Node) -> None:
    level: list[Node] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.children]
        if not level:
            return
    raise InputError(f"The expression nests or chains more than {MAX_DEPTH} operations.")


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
        return Comparison(left, right, _SPELLINGS.get(token, str(token)), column=left.column)

    def span(self, first: Node, last: Node) -> Node:
        return Span(first, last, column=first.column)


@cache
def _parser() -> Lark:
    grammar = files("wold.core.language").joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_Builder())
