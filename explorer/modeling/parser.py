"""The parser of the model language. It builds a syntax tree; no part of the text is ever executed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, cast

from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import MAX_MAGNITUDE
from explorer.modeling.limits import MAX_DEPTH, MAX_NESTED_BRACKETS, MAX_STATEMENTS
from explorer.modeling.tokens import Token, build_line_error, split_tokens

type ExpressionKind = Literal["number", "text", "name", "index", "call", "operator", "list"]

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
PRECEDENCE = {"or": 1, "and": 2, "not": 3, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "^": 8}
NEGATION_PRECEDENCE = 7
_SUPERSCRIPTS = {"²": "2", "³": "3"}


@dataclass(frozen=True)
class Expression:
    """A node of the syntax tree. `text` is a literal, a name, a function's name or an operator."""

    kind: ExpressionKind
    text: str
    children: tuple[Expression, ...]
    start: int
    end: int
    depth: int = 1

    def walk(self) -> Iterator[Expression]:
        """Yield this expression and its descendants, in the order of the text."""
        stack = [self]
        while stack:
            expression = stack.pop()
            yield expression
            stack.extend(reversed(expression.children))

    def list_names(self) -> list[str]:
        """Return the distinct names that the expression refers to."""
        return list(dict.fromkeys(part.text for part in self.walk() if part.kind in ("name", "index")))


@dataclass(frozen=True)
class Statement:
    """`name[index] = expression` or, if `is_stochastic`, `name[index] ~ expression`. `index` may be empty."""

    name: str
    index: str
    is_stochastic: bool
    expression: Expression
    line: int

    def list_names(self) -> list[str]:
        """Return the names that the statement needs."""
        return [*self.expression.list_names(), *filter(None, [self.index])]


class _Parser:
    """A precedence-climbing parser. A line break inside brackets continues the statement."""

    def __init__(self, key: str, code: str) -> None:
        self.key, self.tokens, self.index = key, split_tokens(key, code), 0
        self.open_brackets: list[Token] = []
        self.recursion_depth = 0

    def build_error(self, token: Token, code: str, **details: object) -> InputError:
        return build_line_error(self.key, token.line, InputError(code, **details))

    def peek_token(self) -> Token:
        while self.open_brackets and self.tokens[self.index][:2] == ("separator", "\n"):
            self.index += 1
        return self.tokens[self.index]

    def consume_token(self) -> Token:
        token = self.peek_token()
        self.index += 1
        return token

    def accept_symbol(self, *symbols: str) -> Token | None:
        token = self.peek_token()
        return self.consume_token() if token.kind == "symbol" and token.text in symbols else None

    def build_unexpected_error(self) -> InputError:
        token = self.peek_token()
        is_final = token.kind in ("end", "separator")
        if self.open_brackets and (is_final or token.line > self.open_brackets[-1].line):
            line_start = next(other for other in self.tokens if other.line == token.line)
            if is_final or token is line_start or token.text in ("=", "~"):
                return self.build_error(self.open_brackets[-1], "model_unclosed", value=self.open_brackets[-1].text)
        if is_final:
            return self.build_error(token, "model_incomplete")
        return self.build_error(token, "model_unexpected", value=truncate_text(token.text))

    def make_node(
        self, kind: ExpressionKind, text: str, children: list[Expression], start: int, end: int
    ) -> Expression:
        depth = 1 + max((child.depth for child in children), default=0)
        if depth > MAX_DEPTH:
            raise self.build_error(self.tokens[self.index - 1], "model_too_deep", limit=MAX_DEPTH)
        return Expression(kind, text, tuple(children), start, end, depth)

    def parse_items(self, opening: Token, *, is_single: bool = False) -> tuple[list[Expression], int]:
        """Return the comma-separated expressions after `opening`, and the offset after the closing bracket."""
        self.open_brackets.append(opening)
        if len(self.open_brackets) > MAX_NESTED_BRACKETS:
            raise self.build_error(opening, "model_too_deep", limit=MAX_NESTED_BRACKETS)
        items: list[Expression] = []
        closing = ")" if opening.text == "(" else "]"
        while (is_single and not items) or self.peek_token()[:2] != ("symbol", closing):
            items.append(self.parse_expression())
            if is_single or not self.accept_symbol(","):
                break
        if not (token := self.accept_symbol(closing)):
            raise self.build_unexpected_error()
        self.open_brackets.pop()
        return items, token.end

    def parse_operand(self) -> Expression:
        if sign := self.accept_symbol("-", "+", "not"):
            operand = self.parse_expression(PRECEDENCE["not"] if sign.text == "not" else NEGATION_PRECEDENCE)
            if sign.text == "+":
                return operand
            is_literal = operand.kind == "number" and operand.start == self.tokens[self.index - 1].start
            if sign.text == "-" and is_literal:
                return Expression("number", f"-{operand.text}", (), sign.start, operand.end)
            return self.make_node("operator", sign.text, [operand], sign.start, operand.end)
        if opening := self.accept_symbol("("):
            return self.parse_items(opening, is_single=True)[0][0]
        if opening := self.accept_symbol("["):
            items, end = self.parse_items(opening)
            return self.make_node("list", "", items, opening.start, end)
        token = self.peek_token()
        if token.kind not in ("number", "text", "name"):
            raise self.build_unexpected_error()
        self.consume_token()
        if token.kind == "number" and float(token.text) > MAX_MAGNITUDE:
            raise self.build_error(token, "model_number_too_large", value=truncate_text(token.text))
        if token.kind == "name" and (opening := self.accept_symbol("(", "[")):
            items, end = self.parse_items(opening, is_single=opening.text == "[")
            return self.make_node("call" if opening.text == "(" else "index", token.text, items, token.start, end)
        return Expression(token.kind, token.text, (), token.start, token.end)

    def parse_expression(self, min_precedence: int = 0) -> Expression:
        self.recursion_depth += 1
        if self.recursion_depth > MAX_DEPTH:
            raise self.build_error(self.peek_token(), "model_too_deep", limit=MAX_DEPTH)
        left = self.parse_operand()
        if token := self.accept_symbol(*_SUPERSCRIPTS):
            exponent = Expression("number", _SUPERSCRIPTS[token.text], (), token.start, token.end)
            left = self.make_node("operator", "^", [left, exponent], left.start, token.end)
        compared: Expression | None = None
        operators = [symbol for symbol, level in PRECEDENCE.items() if level >= min_precedence and symbol != "not"]
        while token := self.accept_symbol(*operators):
            right = self.parse_expression(NEGATION_PRECEDENCE if token.text == "^" else PRECEDENCE[token.text] + 1)
            if token.text in COMPARISONS and compared:
                # The middle term of a chain occurs twice, so nested chains would grow exponentially.
                if any(part.kind == "operator" and part.text in COMPARISONS for part in compared.walk()):
                    raise self.build_error(token, "model_unexpected", value=token.text)
                link = self.make_node("operator", token.text, [compared, right], compared.start, right.end)
                left = self.make_node("operator", "and", [left, link], left.start, right.end)
            else:
                left = self.make_node("operator", token.text, [left, right], left.start, right.end)
            compared = right if token.text in COMPARISONS else None
        self.recursion_depth -= 1
        return left

    def parse_statement(self) -> Statement:
        token, index = self.consume_token(), ""
        if token.kind == "name" and (opening := self.accept_symbol("[")):
            (column,), _ = self.parse_items(opening, is_single=True)
            if column.kind != "name":
                raise self.build_error(token, "model_index_not_column", name=truncate_text(token.text))
            index = column.text
        if token.kind != "name" or not (relation := self.accept_symbol("=", "~")):
            raise self.build_error(token, "model_statement", value=truncate_text(token.text))
        expression = self.parse_expression()
        if self.peek_token().kind not in ("separator", "end"):
            raise self.build_unexpected_error()
        return Statement(token.text, index, relation.text == "~", expression, token.line)


@lru_cache(maxsize=16)
def parse_statements(key: str, code: str) -> tuple[Statement, ...]:
    """Parse the model in the link key `key`. Raise InputError, with the line, at the first syntax error."""
    parser = _Parser(key, code)
    statements: list[Statement] = []
    while (token := parser.peek_token()).kind != "end":
        if token.kind == "separator":
            parser.consume_token()
        elif len(statements) == MAX_STATEMENTS:
            raise parser.build_error(token, "model_too_many_statements", limit=MAX_STATEMENTS)
        else:
            statements.append(parser.parse_statement())
    return tuple(statements)


def parse_expression(key: str, text: str) -> Expression:
    """Parse the single formula in the link key `key`."""
    try:
        parser = _Parser(key, text)
        expression = parser.parse_expression()
        if parser.peek_token().kind != "end":
            raise parser.build_unexpected_error()
    except InputError as error:
        raise build_line_error(key, 0, cast(InputError, error.details["reason"])) from None
    return expression
