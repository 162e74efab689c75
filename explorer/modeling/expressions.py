"""Turns the syntax tree of an expression into a node. Every vector has one element for each row."""

import difflib
import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.core.errors import InputError, truncate_text
from explorer.core.number_text import serialize_number
from explorer.data.labels import Labels, find_label, make_label_key, merge_spellings
from explorer.modeling.families import FAMILIES, MIXTURE_NAME
from explorer.modeling.graph import Graph, Node, apply_operation, take_at_leaves
from explorer.modeling.laws import FamilyLaw, Law, MixtureLaw, list_components
from explorer.modeling.limits import MAX_DEPTH, MAX_MIXTURE_COMPONENTS
from explorer.modeling.model import DataColumn, Model, Variable
from explorer.modeling.parser import Expression

CONSTANTS = {"pi": math.pi, "π": math.pi}
_UNARY_OPERATIONS = {name: name for name in ("exp", "log", "sqrt", "abs", "sin", "cos")} | {"inv_logit": "expit"}
DATA_FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "mean": np.mean,
    "sd": lambda values: np.sqrt(np.square(values - values.mean()).sum() / np.float64(values.size - 1)),
    "sum": np.sum,
    "standardize": lambda values: (values - values.mean()) / DATA_FUNCTIONS["sd"](values),
}
_EXTREMES: dict[str, Callable[[Array], Array]] = {"min": np.min, "max": np.max}
FUNCTION_NAMES = (*_UNARY_OPERATIONS, "logit", "min", "max", "where", *DATA_FUNCTIONS)
DISTRIBUTION_NAMES = (*(family.name for family in FAMILIES.values()), MIXTURE_NAME)


def build_unknown_error(code: str, name: str, candidates: Iterable[str]) -> InputError:
    """Return the error `code` for `name`, with the nearest of `candidates` as a suggestion if one is near."""
    error, by_key = InputError(code, name=truncate_text(name)), {one.lower(): one for one in candidates}
    if matches := difflib.get_close_matches(name.lower()[:100], by_key, 1, 0.75):
        return InputError("model_suggestion", reason=error, suggestion=truncate_text(by_key[matches[0]]))
    return error


def build_length_error(first: tuple[str, int], second: tuple[str, int]) -> InputError:
    """Return the error for two vectors, each given by its name and length, that are combined but differ in length."""
    names = {"name": truncate_text(first[0]), "second_name": truncate_text(second[0])}
    return InputError("model_lengths", **names, count=first[1], second_count=second[1])


def get_labels(variable: Variable) -> Labels:
    """Return the distinct values of a column of data, and the index of each row's value."""
    if not variable.node.is_constant or not variable.size or variable.groups:
        raise InputError("model_not_column", name=truncate_text(variable.name))
    if variable.column and variable.column.labels:
        return variable.column.labels
    values, codes = np.unique(variable.node.payload[:, 0], return_inverse=True)
    return Labels(codes, tuple(map(serialize_number, values)))


def _find_element(variable: Variable, label: str) -> int:
    if variable.groups:
        index = find_label(variable.groups.names, label)
    else:
        key = make_label_key(label)
        index = int(key) - 1 if key.isdecimal() and len(key) < 10 and 1 <= int(key) <= variable.size else None
    if index is None:
        raise InputError("model_no_element", name=truncate_text(variable.name), value=truncate_text(label))
    return index


class ExpressionCompiler:
    """Compiles the expressions of the text `code`. `resolve` returns the variable with a name, or raises InputError."""

    def __init__(self, graph: Graph, code: str, resolve: Callable[[str], Variable], row_mask: Array | None) -> None:
        self.graph, self.code, self.resolve, self.row_mask = graph, code, resolve, row_mask

    def quote_expression(self, expression: Expression) -> str:
        """Return the first name in `expression` that is a list, or else its text."""
        names = (name for name in expression.list_names() if self.resolve(name).size)
        return truncate_text(next(names, self.code[expression.start : expression.end]))

    def compile_list(self, expression: Expression) -> DataColumn:
        """Return the used rows of a list of numbers or of quoted texts."""
        items: Sequence[Expression] = expression.children
        if not items:
            raise InputError("model_empty_list")
        if self.row_mask is not None and len(items) == len(self.row_mask):
            items = [item for item, is_used in zip(items, self.row_mask, strict=True) if is_used]
        if any(item.kind == "text" for item in items) and all(item.kind in ("text", "number") for item in items):
            labels = merge_spellings([item.text for item in items], [1] * len(items), is_case_sensitive=False)
            return DataColumn(InputError("model_text", value=truncate_text(labels.names[0])), labels)
        values = []
        for item in items:
            node = None if item.kind == "number" else self.compile(item)
            if node and (node.size or not node.is_constant):
                raise InputError("model_list_item", value=truncate_text(self.code[item.start : item.end]))
            values.append(float(node.payload if node else item.text))
        return DataColumn(np.array(values))

    def compile_all(self, expressions: Sequence[Expression]) -> list[Node]:
        """Compile expressions that are combined row by row, and check that their lengths agree."""
        nodes = [self.compile(expression) for expression in expressions]
        self.check_lengths(expressions, nodes)
        return nodes

    def check_lengths(self, expressions: Sequence[Expression], nodes: Sequence[Node]) -> None:
        """Raise InputError if two of the vectors among `nodes` differ in length."""
        by_size = {node.size: expression for expression, node in zip(expressions, nodes, strict=True) if node.size}
        if len(by_size) > 1:
            (size, first), (second_size, second), *_ = by_size.items()
            raise build_length_error((self.quote_expression(first), size), (self.quote_expression(second), second_size))

    def compile(self, expression: Expression) -> Node:
        """Return the node of `expression`."""
        match expression.kind:
            case "number":
                return self.graph.make_constant(float(expression.text))
            case "text":
                raise InputError("model_text", value=truncate_text(expression.text))
            case "list":
                return self.graph.make_constant(self.compile_list(expression).require_numbers())
            case "name":
                variable = self._resolve_number(expression.text)
                return take_at_leaves(variable.node, variable.groups.codes) if variable.groups else variable.node
            case "index":
                return self.compile_index(self._resolve_number(expression.text), expression.children[0])
        node = self._compile_call(expression) if expression.kind == "call" else self._compile_operator(expression)
        if node.depth > MAX_DEPTH:
            raise InputError("model_too_deep", limit=MAX_DEPTH)
        return node

    def _resolve_number(self, name: str) -> Variable:
        variable = self.resolve(name)
        if variable.column:
            variable.column.require_numbers()
        return variable

    def compile_index(self, variable: Variable, index: Expression) -> Node:
        """Return the node of `variable[index]`."""
        if not variable.size:
            raise InputError("model_not_indexed", name=truncate_text(variable.name))
        if index.kind == "text":
            return take_at_leaves(variable.node, _find_element(variable, index.text))
        if variable.groups and variable.statement and (index.kind, index.text) == ("name", variable.statement.index):
            return take_at_leaves(variable.node, variable.groups.codes)
        column = self.resolve(index.text) if index.kind == "name" else Variable("", "data", self.compile(index))
        if not column.node.is_constant:
            raise InputError("model_not_column", name=truncate_text(self.code[index.start : index.end]))
        if not column.size:
            return take_at_leaves(variable.node, _find_element(variable, serialize_number(column.node.payload)))
        labels = get_labels(column)
        known = {name: position for position, name in enumerate(variable.groups.names)} if variable.groups else {}
        elements = [known[name] if name in known else _find_element(variable, name) for name in labels.names]
        return take_at_leaves(variable.node, np.array(elements)[labels.codes])

    def _compile_operator(self, expression: Expression) -> Node:
        operator, children = expression.text, expression.children
        if operator in ("==", "!=") and {child.kind for child in children} == {"name", "text"}:
            name, text = (child.text for child in sorted(children, key=lambda child: child.kind))
            labels = get_labels(self.resolve(name))
            if (code := find_label(labels.names, text)) is None:
                raise InputError("model_no_value", name=truncate_text(name), value=truncate_text(text))
            return apply_operation(operator, self.graph.make_constant(labels.codes), float(code))
        nodes = self.compile_all(children)
        if operator == "not":
            return apply_operation("==", nodes[0], 0.0)
        if operator in ("and", "or"):
            return apply_operation(
                "min" if operator == "and" else "max", *(apply_operation("!=", node, 0.0) for node in nodes)
            )
        return apply_operation(operator if len(nodes) == 2 else "negative", *nodes)

    def _compile_call(self, expression: Expression) -> Node:
        name = expression.text
        if name not in FUNCTION_NAMES:
            if name.lower() in map(str.lower, DISTRIBUTION_NAMES):
                raise InputError("model_distribution_in_expression", name=name)
            raise build_unknown_error("model_unknown_function", name, FUNCTION_NAMES)
        nodes = self.compile_all(expression.children)
        if name in ("min", "max") and len(nodes) > 1:
            return reduce(lambda left, right: apply_operation(name, left, right), nodes)
        if len(nodes) != (count := 3 if name == "where" else 1):
            raise InputError("model_function_arguments", name=name, expected=count, count=len(nodes))
        if name in (*DATA_FUNCTIONS, "min", "max"):
            if not nodes[0].is_constant:
                raise InputError("model_data_function", name=name)
            function = _EXTREMES.get(name) or DATA_FUNCTIONS[name]
            with suppress_float_warnings():
                return self.graph.make_constant(function(nodes[0].payload))
        if name == "logit":
            return apply_operation("log", nodes[0]) - apply_operation("log", 1 - nodes[0])
        return apply_operation(_UNARY_OPERATIONS.get(name, name), *nodes)

    def compile_law(self, expression: Expression) -> Law:
        """Return the law that `expression` calls."""
        name, children = expression.text, expression.children
        if expression.kind != "call":
            raise InputError(
                "model_not_distribution", value=truncate_text(self.code[expression.start : expression.end])
            )
        family = FAMILIES.get(name.lower())
        if not family and name.lower() != MIXTURE_NAME.lower():
            raise build_unknown_error("model_unknown_distribution", name, DISTRIBUTION_NAMES)
        argument_names = list(family.domains) if family else ["weight", "first", "second"]
        if len(children) != len(argument_names):
            signature = f"{family.name if family else MIXTURE_NAME}({', '.join(argument_names)})"
            raise InputError("model_arguments", signature=signature, expected=len(argument_names), count=len(children))
        if family:
            return FamilyLaw(family, tuple(self.compile_all(children)))
        law = MixtureLaw(self.compile(children[0]), *map(self.compile_law, children[1:]))
        components = list_components(law)
        if len(components) > MAX_MIXTURE_COMPONENTS:
            raise InputError("model_too_many_components", limit=MAX_MIXTURE_COMPONENTS)
        if any(not component.is_proper or component.is_discrete != law.is_discrete for component in components):
            raise InputError("model_mixture_components")
        longest = [max(part.arguments, key=lambda node: node.size) for part in (law.first, law.second)]
        self.check_lengths(children, [law.weight, *longest])
        return law


def make_expression_compiler(model: Model) -> ExpressionCompiler:
    """Return a compiler for the expressions of the compiled `model`."""
    graph = next(iter(model.variables.values())).node.graph

    def resolve_name(name: str) -> Variable:
        return model.variables.get(name) or Variable(name, "data", graph.make_constant(CONSTANTS[name]))

    return ExpressionCompiler(graph, model.source.code, resolve_name, model.source.row_mask)
