"""A model's statements as LaTeX. A user's name enters it only as letters and digits."""

import re

from explorer.i18n.number_format import format_latex
from explorer.modeling.parser import NEGATION_PRECEDENCE, PRECEDENCE, Expression

_GREEK = frozenset(
    [
        "alpha",
        "beta",
        "gamma",
        "delta",
        "epsilon",
        "zeta",
        "eta",
        "theta",
        "kappa",
        "lambda",
        "mu",
        "nu",
        "xi",
        "pi",
        "rho",
        "sigma",
        "tau",
        "phi",
        "chi",
        "psi",
        "omega",
    ]
)
_OPERATORS = {
    "*": r"\,", "<=": r"\le ", ">=": r"\ge ", "==": "=", "!=": r"\ne ",
    "and": r"\land ", "or": r"\lor ", "not": r"\lnot ",
}  # fmt: skip
_MAX_NAME_LENGTH = 24
_MAX_SHOWN_PARTS = 30


def _format_text(text: str) -> str:
    return r"\text{" + re.sub(r"[\W_]+", " ", text[:_MAX_NAME_LENGTH]).strip() + "}"


def format_name(name: str, index: str = "") -> str:
    """Return `name` as a symbol, with its trailing digits and the LaTeX `index` as a subscript."""
    match = re.fullmatch(r"([A-Za-z]+)([0-9]{0,6})", name)
    stem, digits = match.groups() if match else (name, "")
    symbol = f"\\{stem}" if stem in _GREEK else stem if match and len(stem) == 1 else _format_text(stem)
    subscript = ",".join(filter(None, (digits, index)))
    return f"{{{symbol}}}_{{{subscript}}}" if subscript else f"{{{symbol}}}"


def format_index(column: str) -> str:
    """Return the subscript for the index column `column`."""
    return "i" if column == "row" else _format_text(column)


def _format(expression: Expression, min_precedence: int = 0) -> str:
    text, children = expression.text, expression.children
    match expression.kind:
        case "number":
            number = format_latex(float(text))
            return f"({number})" if text.startswith("-") and min_precedence > PRECEDENCE["*"] else number
        case "text":
            return _format_text(text)
        case "list":
            return r"[\dots]"
        case "name":
            return "i" if text == "row" else format_name(text)
        case "index":
            return format_name(text, _format(children[0]))
        case "call" if text == "sqrt":
            return rf"\sqrt{{{_format(children[0])}}}"
        case "call":
            return f"{_format_text(text)}({', '.join(map(_format, children))})"
    precedence = NEGATION_PRECEDENCE if len(children) == 1 and text == "-" else PRECEDENCE[text]
    if text == "^":
        latex = f"{{{_format(children[0], precedence + 1)}}}^{{{_format(children[1])}}}"
    elif len(children) == 1:
        latex = _OPERATORS.get(text, text) + _format(children[0], precedence)
    else:
        operator = r"\cdot " if text == "*" and children[1].kind == "number" else _OPERATORS.get(text, text)
        latex = _format(children[0], precedence) + operator + _format(children[1], precedence + 1)
    return f"({latex})" if precedence < min_precedence else latex


def format_density(value: str, law: Expression) -> str:
    """Return the density of the LaTeX `value` under the call `law`. Very long arguments are elided."""
    arguments = (r"\dots" if len(list(child.walk())) > _MAX_SHOWN_PARTS else _format(child) for child in law.children)
    condition = r"\mid " + ", ".join(arguments) if law.children else ""
    return f"{_format_text(law.text)}({value}{condition})"
