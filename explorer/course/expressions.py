"""The numbers that a lesson quotes: expressions over the report of a link."""

import ast
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Self

from simpleeval import InvalidExpression, SimpleEval

from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import parse_number, round_significant
from explorer.core.query import build_link, split_link
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.topics.base import Report
from explorer.topics.report import compute_report

# {{expression}}, or {{expression%}} for a percentage.
PLACEHOLDER = re.compile(r"\{\{([^{}]+?)(%?)\s*\}\}")
_FUNCTIONS = {"exp": math.exp, "log": math.log, "sqrt": math.sqrt, "abs": abs, "min": min, "max": max, "round": round}


def update_link(link: str, query_text: str) -> str:
    """Return `link` with the keys in `query_text` set. Text that names a page replaces the whole link."""
    if "?" in query_text:
        return query_text
    page, query = split_link(link)
    return build_link(page, {**query.keys, **split_link(f"?{query_text}")[1].keys})


@lru_cache(maxsize=1024)
def compute_link_report(link: str) -> Report:
    """Return the report of a link that needs no upload. The result is cached, and must not be mutated."""
    return compute_report(*split_link(link))


def format_quoted(value: float, is_percent: bool = False) -> str:
    """Format a number in full if it has at most four significant digits, and otherwise to three."""
    if is_percent:
        return format_percent(value)
    is_short = abs(round_significant(value, 4) - value) <= 1e-9 * abs(value)
    return format_exact(value) if is_short else format_number(value)


class _Substitution(ast.NodeTransformer):
    """Replaces each subexpression whose `ast.dump` is in `values` by that constant."""

    def __init__(self, values: Mapping[str, float]) -> None:
        self._values = values

    def visit(self, node: ast.AST) -> Any:
        value = self._values.get(ast.dump(node))
        return self.generic_visit(node) if value is None else ast.Constant(value)


@dataclass(frozen=True)
class Evaluator:
    """Evaluates a lesson's expressions, which may name a field of the link's report or a drawn number.

    Attributes:
        report: The report of `link`, if the caller already has it.
        displayed_values: The rounded values that stand for some subexpressions, by their `ast.dump`.
    """

    link: str = ""
    drawn: Mapping[str, float] = field(default_factory=dict)
    report: Report | None = None
    displayed_values: Mapping[str, float] = field(default_factory=dict)

    def _resolve_name(self, node: ast.Name) -> Any:
        if node.id in self.drawn:
            return self.drawn[node.id]
        report = self.report or (compute_link_report(self.link) if self.link else {})
        if node.id not in report:
            options = ", ".join([*self.drawn, *report]) or "—"
            raise InputError("lesson_name", value=truncate_text(node.id), options=options)
        return report[node.id]

    def _compute_other_report(self, query_text: str) -> Report:
        return compute_link_report(update_link(self.link, self.fill_link(query_text)))

    def evaluate(self, expression: str) -> float:
        """Return the value of `expression`. Raise InputError unless it is a finite number."""
        interpreter = SimpleEval(names=self._resolve_name, functions=_FUNCTIONS | {"on": self._compute_other_report})
        try:
            tree = ast.parse(expression.strip(), mode="eval").body
            if self.displayed_values:
                tree = _Substitution(self.displayed_values).visit(tree)
            value = float(interpreter.eval(expression, previously_parsed=tree))
        except InvalidExpression, SyntaxError, ArithmeticError, LookupError, TypeError, ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError("lesson_formula", value=truncate_text(expression.strip()))
        return value

    def with_displayed_values(self, question: str) -> Self:
        """Return an evaluator in which each quantity that `question` rounds has its rounded value.

        An answer key then follows from the numbers that the student sees.
        """
        values = {}
        for expression, percent_sign in PLACEHOLDER.findall(question):
            value = self.evaluate(expression)
            displayed = parse_number(format_quoted(value, bool(percent_sign)))
            match tree := ast.parse(expression.strip(), mode="eval").body:
                case ast.Call(func=ast.Name(id="round"), args=[argument, *_]):
                    values[ast.dump(argument)] = displayed
            if math.isfinite(displayed) and not math.isclose(displayed, value):
                values[ast.dump(tree)] = displayed
        return replace(self, displayed_values=values)

    def fill_text(self, template: str, format_value: Callable[[float, bool], str] = format_quoted) -> str:
        """Return `template` with each placeholder replaced by `format_value(value, is_percent)`."""
        return PLACEHOLDER.sub(lambda match: format_value(self.evaluate(match[1]), bool(match[2])), template)

    def fill_link(self, template: str) -> str:
        """Return a link or a query with its placeholders filled to 12 digits."""
        return self.fill_text(template, lambda value, _: f"{value:.12g}".replace("e+", "e"))
