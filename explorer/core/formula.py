"""A user's formula, evaluated over arrays by simpleeval with only arithmetic allowed."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from explorer.core.arrays import Real
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import normalize_text

MAX_FORMULA_LENGTH = 300

_Function = Callable[[tuple[Real, ...]], Real]  # of the variables' values


def _as_indicator(compare: np.ufunc) -> Callable[[Real, Real], Real]:
    return lambda left, right: compare(left, right) * 1.0


# NumPy's floats overflow to infinity in one step, so 9^9^9 is no more work than 9 + 9.
_OPERATORS: dict[type[ast.AST], Callable[..., Real]] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive,
    ast.Lt: _as_indicator(np.less), ast.LtE: _as_indicator(np.less_equal), ast.Gt: _as_indicator(np.greater),
    ast.GtE: _as_indicator(np.greater_equal), ast.Eq: _as_indicator(np.equal), ast.NotEq: _as_indicator(np.not_equal),
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Real]] = {
    "exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs, "sin": np.sin, "cos": np.cos,
    "min": lambda *terms: reduce(np.minimum, terms), "max": lambda *terms: reduce(np.maximum, terms),
    "where": np.where,
}  # fmt: skip
_ARGUMENT_COUNTS = {"min": range(2, MAX_FORMULA_LENGTH), "max": range(2, MAX_FORMULA_LENGTH), "where": range(3, 4)}
_SYMBOLS = str.maketrans(
    {"^": "**", "²": "**2", "³": "**3", "×": "*", "·": "*", "÷": "/", "π": "pi", "θ": "theta", "≤": "<=", "≥": ">="}
)


class _SyntaxValidator(ast.NodeTransformer):
    """Rejects any node that is not arithmetic, and expands chained comparisons so that they work on arrays."""

    def __init__(self, key: str, source: str, variables: tuple[str, ...]) -> None:
        self.key, self.source, self.names = key, source, (*variables, "pi")

    def build_error(self, part: str) -> InputError:
        allowed = ", ".join((*self.names, *_FUNCTIONS))
        return InputError("formula_unknown", key=self.key, value=truncate_text(part), options=allowed)

    def visit(self, node: Any) -> ast.expr:
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                return ast.Constant(float(value))
            case ast.Name(id=name) if name in self.names:
                return node
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return ast.UnaryOp(op, self.visit(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return ast.BinOp(self.visit(left), op, self.visit(right))
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _OPERATORS for op in ops):
                return self._expand_comparisons(ops, [self.visit(term) for term in (left, *rest)])
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name not in _FUNCTIONS:
                    raise self.build_error(name)
                if len(arguments) not in _ARGUMENT_COUNTS.get(name, range(1, 2)):
                    raise InputError("formula_arguments", key=self.key, value=name)
                return ast.Call(node.func, [self.visit(argument) for argument in arguments], [])
        raise self.build_error(ast.get_source_segment(self.source, node) or self.source)

    def _expand_comparisons(self, ops: list[ast.cmpop], terms: list[ast.expr]) -> ast.expr:
        # A middle term is evaluated twice, so chains inside chains would double the work at every level.
        if any(isinstance(part, ast.Compare) for term in terms[1:-1] for part in ast.walk(term)):
            raise self.build_error(self.source)
        tests: list[ast.expr] = [ast.Compare(a, [op], [b]) for op, (a, b) in zip(ops, pairwise(terms), strict=True)]
        return reduce(lambda left, right: ast.BinOp(left, ast.Mult(), right), tests)


def _as_function(term: _Function | float) -> _Function:
    if callable(term):
        return term
    constant = np.array(term)  # NumPy is slower with a plain float
    return lambda values: constant


def _lift_operation(operation: Callable[..., Real]) -> Callable[..., _Function]:
    """Lift `operation` from numbers to functions of the variables."""

    def combine(*terms: _Function | float) -> _Function:
        match [_as_function(term) for term in terms]:
            case [only]:
                return lambda values: operation(only(values))
            case [left, right]:
                return lambda values: operation(left(values), right(values))
            case many:
                return lambda values: operation(*[term(values) for term in many])

    return combine


@dataclass(frozen=True)
class Formula:
    """A validated formula, callable on one array for each of its `variables`."""

    text: str
    variables: tuple[str, ...]
    tree: ast.expr = field(compare=False, repr=False)

    @cached_property
    def _function(self) -> _Function:
        """Walking the tree costs several times its arithmetic, so simpleeval does it once, to build a function."""
        builder = SimpleEval(
            operators={kind: _lift_operation(operation) for kind, operation in _OPERATORS.items()},
            functions={name: _lift_operation(operation) for name, operation in _FUNCTIONS.items()},
            names={"pi": np.pi} | {name: itemgetter(index) for index, name in enumerate(self.variables)},
        )
        function = _as_function(builder.eval(self.text, self.tree))
        if {node.id for node in ast.walk(self.tree) if isinstance(node, ast.Name)}.issuperset(self.variables):
            return function
        return lambda values: np.broadcast_to(function(values), np.broadcast(*values).shape)[()]

    def __call__(self, *values: Real) -> Real:
        return self._function(values)

    def __reduce__(self) -> tuple[type[Formula], tuple[object, ...]]:
        """Pickle without the built function, which is a closure."""
        return Formula, (self.text, self.variables, self.tree)


def parse_formula(key: str, text: str, variables: tuple[str, ...]) -> Formula:
    """Parse the formula in the link key `key`. Raise InputError if it is not arithmetic on `variables`."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError("too_long", key=key, limit=MAX_FORMULA_LENGTH)
    source = " ".join(normalize_text(text.translate(_SYMBOLS)).translate(_SYMBOLS).split())
    validator = _SyntaxValidator(key, source, variables)
    if invalid_character := re.search(r"[^\w\s.,+\-*/()<>=!]", source):
        unknown = (word for word in re.findall(r"\b[^\W\d]\w*", source) if word not in (*validator.names, *_FUNCTIONS))
        raise validator.build_error(next(unknown, invalid_character.group()))
    try:
        tree = validator.visit(ast.parse(source, mode="eval").body)
    except SyntaxError, RecursionError, MemoryError:
        raise InputError("formula_syntax", key=key, value=truncate_text(text)) from None
    return Formula(source, variables, tree)


@dataclass(frozen=True)
class FormulaParameter:
    """A link key that holds a formula in `variables`."""

    name: str
    default: str
    variables: tuple[str, ...]

    def parse(self, text: str) -> str:
        """Validate `text` and return it unchanged."""
        self.compile(text)
        return text

    def compile(self, text: str) -> Formula:
        """Return `text` as a Formula."""
        return parse_formula(self.name, text, self.variables)
