"""Shared code generation. A user's text enters only through repr(), and a formula only from its validated tree."""

import ast
import copy
import math
import textwrap
from collections.abc import Iterable, Mapping
from functools import reduce

from explorer.core.formula import Formula
from explorer.core.number_text import serialize_number

IMPORTS = "import json\n\nimport numpy as np\nfrom scipy import stats\n"


def generate_number(value: float) -> str:
    """Return an expression for `value`, which may be infinite or NaN."""
    return (
        repr(float(value))
        if math.isfinite(value)
        else repr(float(value)).replace("inf", "np.inf").replace("nan", "np.nan")
    )


def generate_literal(values: Iterable[float]) -> str:
    """Return an expression for an array of finite `values`, wrapped to the width of a line."""
    lines = textwrap.wrap(
        ", ".join(map(serialize_number, values)), 100, subsequent_indent="    ", break_on_hyphens=False
    )
    return "np.array([" + "\n".join(lines) + "], float)"


def generate_assignments(values: Mapping[str, float]) -> str:
    """Return one line that assigns each of `values` to its name."""
    return f"{', '.join(values)} = {', '.join(map(generate_number, values.values()))}\n" if values else ""


def _get_numpy_attribute(name: str) -> ast.expr:
    return ast.Attribute(ast.Name("np"), name)


class _NumpyTranslator(ast.NodeTransformer):
    """Rewrites a validated formula as an expression on NumPy arrays."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _get_numpy_attribute("pi") if node.id == "pi" else node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return ast.BinOp(ast.Constant(1.0), ast.Mult(), self.generic_visit(node))  # type: ignore[arg-type]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name, arguments = ast.unparse(node.func), [self.visit(argument) for argument in node.args]
        if name in ("min", "max"):
            return reduce(
                lambda left, right: ast.Call(_get_numpy_attribute(f"{name}imum"), [left, right], []), arguments
            )
        return ast.Call(_get_numpy_attribute(name), arguments, [])


def generate_expression(formula: Formula) -> str:
    """Return `formula` as an expression on NumPy arrays."""
    return ast.unparse(_NumpyTranslator().visit(copy.deepcopy(formula.tree)))


def generate_function(name: str, arguments: str, expression: str) -> str:
    """Return the definition of a function that returns `expression`."""
    return f"\n\ndef {name}({arguments}):\n    return {expression}\n\n\n"
