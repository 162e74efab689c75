"""The derivation of a parameter's full conditional: its factors, what each adds, and the family that results."""

import numpy as np

from explorer.i18n.number_format import format_latex, format_number
from explorer.i18n.translator import Translator
from explorer.modeling.conjugacy import Conditional, Statistic
from explorer.modeling.graph import Node
from explorer.modeling.model import RandomVariable
from explorer.modeling.simulation import evaluate_nodes
from explorer.topics.model.analysis import ModelResult
from explorer.topics.model.graph_figure import build_graph_figure
from explorer.topics.model.latex import format_density, format_index, format_name
from explorer.views.elements import DataTable, Element, Formula, Group, Plot, Text
from explorer.views.figure import fill_template

_MAX_SHOWN_FACTORS = 12
# For each family: its statistics with their plain-text form, and the kernel of its density in the symbol #.
_KERNELS: dict[str, tuple[dict[Statistic, str], str]] = {
    "normal": ({2: "#²", 1: "#"}, r"\exp(c_1 #^2 + c_2 #)"),
    "gamma": ({"log": "log #", 1: "#"}, r"#^{c_1} e^{c_2 #}"),
    "inverse-gamma": ({"log": "log #", -1: "1 / #"}, r"#^{c_1} e^{c_2 / #}"),
    "beta": ({"log": "log #", "log1m": "log(1 − #)"}, r"#^{c_1} (1 - #)^{c_2}"),
}
_ARGUMENTS = {
    "normal": r"-\tfrac{c_2}{2c_1},\ \tfrac{1}{\sqrt{-2c_1}}",
    "gamma": r"c_1 + 1,\ -c_2",
    "inverse-gamma": r"-c_1 - 1,\ -c_2",
    "beta": r"c_1 + 1,\ c_2 + 1",
}


def _format_symbol(variable: RandomVariable) -> str:
    return format_name(variable.name, format_index(variable.statement.index or "row") if variable.size else "")


def _format_factor(factor: RandomVariable, parameter: RandomVariable) -> str:
    density = format_density(_format_symbol(factor), factor.statement.expression)
    column, own_column = factor.statement.index or "row", parameter.statement.index or "row"
    if not factor.size or (parameter.size and column == own_column):
        return density
    members = format_index(column) + (rf" \in {format_index(own_column)}" if parameter.size else "")
    return rf"\prod_{{{members}}} {density}"


def _build_closed_form(
    result: ModelResult, parameter: RandomVariable, conditional: Conditional, translate: Translator
) -> list[Element]:
    """Return the table of coefficients and the named distribution, with the other parameters at their medians."""
    assert conditional.law
    model, draws = result.posterior.model, result.posterior.draws
    medians = {
        one.name: np.quantile(draws[one.name], [0.5], axis=1, method="inverted_cdf").T for one in model.parameters
    }

    def evaluate(node: Node | None) -> float:
        return float(evaluate_nodes(model, [node], medians, 1)[0][0, 0]) if node else 0.0

    (statistics, kernel), name = _KERNELS[conditional.family], parameter.element_names[0]
    values = {
        factor: [evaluate(terms.get(key)) for key in statistics] for factor, terms in conditional.contributions.items()
    }
    rows = [
        (translate("model.derive.prior" if factor == parameter.name else "model.derive.factor", name=factor), numbers)
        for factor, numbers in list(values.items())[:_MAX_SHOWN_FACTORS]
    ]
    rows.append((translate("model.derive.total"), [sum(column) for column in zip(*values.values(), strict=True)]))
    header = [
        f"{symbol}: {text.replace('#', name)}" for symbol, text in zip(("c₁", "c₂"), statistics.values(), strict=True)
    ]
    family = rf"\text{{{conditional.law.family.name}}}"
    numbers = ",\\ ".join(format_latex(evaluate(node), 4) for node in conditional.law.arguments)
    is_dependent = any(node.inputs for node in conditional.law.arguments)
    return [
        Formula(rf"\propto {kernel.replace('#', '{' + _format_symbol(parameter) + '}')}"),
        DataTable(
            [translate("model.derive.coefficients"), *header],
            [[label, *(format_number(value, digits=4) for value in row)] for label, row in rows],
            reveals=True,
        ),
        Formula(rf"{family}({_ARGUMENTS[conditional.family]}) = {family}({numbers})", reveals=True, name="conditional"),
        *([Text(translate("model.derive.medians", name=name), "aside", reveals=True)] if is_dependent else []),
    ]


def build_derivation(result: ModelResult, translate: Translator) -> list[Element]:
    """Return the graph with the selected parameter's factors highlighted, and its full conditional."""
    model, name = result.posterior.model, result.config.selections["node"].value
    parameter = next(one for one in model.parameters if one.name == name)
    factors, conditional = [parameter, *model.list_children(name)], result.find_conditional(parameter)
    family = conditional.family if conditional else "none"
    template = translate.get_template("model.sentence.conditional")
    fields = {"name": name, "count": str(len(factors)), "total": str(len(model.parameters) + len(model.observations))}
    sentence = fill_template(template, **fields)
    figure = build_graph_figure(model, sentence, name, [factor.name for factor in factors], magnification=1.6)
    product = [_format_factor(factor, parameter) for factor in factors[:_MAX_SHOWN_FACTORS]]
    product += [r"\cdots"] if len(factors) > _MAX_SHOWN_FACTORS else []
    condition = rf"p({_format_symbol(parameter)} \mid \text{{{translate('model.derive.rest')}}})"
    formulas: list[Element] = [Formula(rf"{condition} \propto " + r" \quad \times ".join(product), name="factors")]
    if conditional and conditional.law:
        formulas += _build_closed_form(result, parameter, conditional, translate)
    formulas.append(Text(translate(f"model.derive.families.{family}"), name="conditional_family"))
    if not figure:
        return [Text(template.format(**fields)), *formulas]
    return [Group([Plot(figure, name="conditional_graph"), Group(formulas)], "columns", widths=(1, 1))]
