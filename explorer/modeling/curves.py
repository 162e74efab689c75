"""The mean of an observed variable as a function of one predictor, with everything else averaged over the rows."""

from collections.abc import Iterator

import numpy as np

from explorer.core.arrays import Array
from explorer.modeling.expressions import DATA_FUNCTIONS, ExpressionCompiler, make_expression_compiler
from explorer.modeling.graph import Node, multiply_matrix
from explorer.modeling.laws import FamilyLaw, Law
from explorer.modeling.model import ROW, Model, RandomVariable, Variable
from explorer.modeling.parser import Expression


def _find_definition(model: Model, name: str) -> Expression | None:
    """Return the expression that computes the vector `name` from other names, if there is one."""
    variable = model.variables.get(name)
    statements = (one for one in model.statements if one.name == name and not one.is_stochastic)
    statement = next(statements, None) if variable and variable.size else None
    return statement.expression if statement and statement.expression.kind != "list" else None


def _walk_inputs(model: Model, observation: RandomVariable) -> Iterator[Expression]:
    """Yield the names and indexings that the law of `observation` uses, through any definitions."""
    stack, visited = [observation.statement.expression], set[str]()
    while stack:
        expression = stack.pop()
        if expression.kind not in ("name", "index"):
            stack.extend(reversed(expression.children))
            continue
        yield expression
        if expression.text not in visited and (definition := _find_definition(model, expression.text)):
            visited.add(expression.text)
            stack.append(definition)


def get_trial_counts(observation: RandomVariable) -> Array | None:
    """Return the numbers of trials of a binomial observation if they are data that differ between rows."""
    law = observation.law
    if isinstance(law, FamilyLaw) and law.family.name == "Binomial" and law.arguments[0].is_constant:
        return law.arguments[0].payload[:, 0] if law.arguments[0].size else None
    return None


def list_predictors(model: Model, observation: RandomVariable) -> list[str]:
    """Return the numeric columns on which the mean of `observation` depends."""
    law, ignored = observation.law, {observation.name}
    if isinstance(law, FamilyLaw) and (law.family.is_location_scale or law.family.name == "Binomial"):
        children = observation.statement.expression.children
        mean = children[-2] if law.family.is_location_scale else children[1]
        ignored |= {child.text for child in children if child.kind == "name"} - set(mean.list_names())
    names = dict.fromkeys(part.text for part in _walk_inputs(model, observation) if part.text not in ignored)
    variables = (
        model.variables[name] for name in names if name in model.variables and not _find_definition(model, name)
    )
    return [
        one.name
        for one in variables
        if one.node.is_constant and one.size == observation.size > 1 and np.ptp(one.node.payload)
        if not (one.column and one.column.labels)
    ]


def find_grouping(model: Model, observation: RandomVariable) -> Variable | None:
    """Return the first parameter with one value for each of several rows on which `observation` depends."""
    variables = (model.variables.get(part.text) for part in _walk_inputs(model, observation))
    candidates = (one for one in variables if one and one.groups and one.statement and one.statement.index != ROW)
    return next((one for one in candidates if one.groups and len(one.groups.codes) == observation.size), None)


class _CurveCompiler(ExpressionCompiler):
    """Compiles with the predictor replaced by a grid, and every other vector by its mean over some rows."""

    def __init__(self, model: Model, predictor: str, grid: Array, weights: Array) -> None:
        graph = model.variables[predictor].node.graph
        self.original = make_expression_compiler(model)
        super().__init__(graph, model.source.code, self.original.resolve, model.source.row_mask)
        self.model, self.weights = model, weights / weights.sum()
        self.nodes = {predictor: graph.make_constant(grid)}

    def compile(self, expression: Expression) -> Node:
        kind, text, children = expression.kind, expression.text, expression.children
        is_reference = kind == "name" or (kind == "index" and (children[0].kind, children[0].text) == ("name", ROW))
        if is_reference and text not in self.nodes and (definition := _find_definition(self.model, text)):
            self.nodes[text] = self.compile(definition)
        if is_reference and text in self.nodes:
            return self.nodes[text]
        if (kind, text) == ("call", "standardize"):
            values = self.original.compile(children[0]).payload
            return (self.compile(children[0]) - float(values.mean())) / float(DATA_FUNCTIONS["sd"](values))
        is_summary = kind == "call" and (text in DATA_FUNCTIONS or (text in ("min", "max") and len(children) == 1))
        if kind in ("call", "operator") and not is_summary and all(child.kind != "text" for child in children):
            return super().compile(expression)
        node = self.original.compile(expression)
        return multiply_matrix(self.weights, node) if node.size == len(self.weights) else node


def build_curve_law(model: Model, observation: RandomVariable, predictor: str, grid: Array, is_used: Array) -> Law:
    """Return the law of `observation` at each value of `grid`, with the other data averaged over the rows `is_used`."""
    return _CurveCompiler(model, predictor, grid, is_used.astype(float)).compile_law(observation.statement.expression)


def compute_law_mean(law: Law, values: Iterator[Array]) -> Array:
    """Return the mean of `law`, or its location if it has one, taking its arguments' values from `values`."""
    if not isinstance(law, FamilyLaw):
        weight = next(values)
        return weight * compute_law_mean(law.first, values) + (1 - weight) * compute_law_mean(law.second, values)
    arguments = [next(values) for _ in law.arguments]
    assert law.family.make_distribution
    return arguments[-2] if law.family.is_location_scale else law.family.make_distribution(*arguments).mean
