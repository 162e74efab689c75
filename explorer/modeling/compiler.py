"""Resolves the names of a parsed model, orders its statements, and builds its graph."""

import copyreg
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from explorer.core.errors import InputError, truncate_text
from explorer.data.labels import Labels
from explorer.modeling.expressions import (
    CONSTANTS,
    ExpressionCompiler,
    build_length_error,
    build_unknown_error,
    get_labels,
)
from explorer.modeling.graph import Graph, Node, broadcast_node, take_at_leaves
from explorer.modeling.laws import Law
from explorer.modeling.limits import MAX_PARAMETERS, MAX_QUANTITIES
from explorer.modeling.model import ROW, DataColumn, Model, ModelSource, RandomVariable, Role, Variable
from explorer.modeling.parser import Statement, parse_statements
from explorer.modeling.tokens import build_line_error, locate_errors
from explorer.modeling.validation import check_arguments, check_finite, check_observation


def list_free_names(statements: Sequence[Statement]) -> list[str]:
    """Return the names that a table's column may supply: those that are used or observed, and not defined."""
    defined = {one.name for one in statements if not one.is_stochastic or one.index not in ("", ROW)}
    names = (name for statement in statements for name in (statement.name, *statement.list_names()))
    return [name for name in dict.fromkeys(names) if name not in defined]


def make_data_variable(graph: Graph, name: str, column: DataColumn, statement: Statement | None = None) -> Variable:
    """Return the variable of a column."""
    values = column.labels.codes if column.labels and isinstance(column.numbers, InputError) else column.numbers
    return Variable(name, "data", graph.make_constant(values), statement=statement, column=column)


class _ModelCompiler:
    def __init__(self, source: ModelSource, column_names: Collection[str]) -> None:
        self.source, self.column_names, self.graph = source, column_names, Graph()
        self.statements = parse_statements(source.key, source.code)
        self.definitions: dict[str, Statement] = {}
        self.laws: dict[str, Statement] = {}
        for statement in self.statements:
            earlier = (self.laws if statement.is_stochastic else self.definitions).setdefault(statement.name, statement)
            if earlier is not statement:
                reason = InputError("model_duplicate", name=truncate_text(statement.name), first_line=earlier.line)
                raise build_line_error(source.key, statement.line, reason)
        free_names = set(list_free_names(self.statements))
        self.variables = {
            name: make_data_variable(self.graph, name, column)
            for name, column in source.columns.items()
            if name in free_names
        }
        self.expressions = ExpressionCompiler(self.graph, source.code, self.resolve_name, source.row_mask)
        self.parents: dict[str, tuple[str, ...]] = {}
        for statement in self.statements:
            self.parents[statement.name] = (*self.parents.get(statement.name, ()), *statement.list_names())

    def resolve_name(self, name: str) -> Variable:
        if name in self.variables:
            return self.variables[name]
        if name in CONSTANTS:
            return Variable(name, "data", self.graph.make_constant(CONSTANTS[name]))
        if name == ROW:
            self.variables[ROW] = Variable(ROW, "data", self.graph.make_constant(np.arange(1, self.count_rows() + 1)))
            return self.variables[ROW]
        raise build_unknown_error("model_undefined", name, [*self.parents, *self.column_names])

    def count_rows(self) -> int:
        """Return the length of `row`: that of the table, else of the observed lists, else of all lists."""
        if self.source.row_mask is not None:
            return int(self.source.row_mask.sum())
        lists = [one for one in self.definitions.values() if one.expression.kind == "list"]
        by_size = {len(one.expression.children): one.name for one in [x for x in lists if x.name in self.laws] or lists}
        if len(by_size) > 1:
            (size, name), (second_size, second_name), *_ = by_size.items()
            raise build_length_error((name, size), (second_name, second_size))
        if not any(by_size):
            raise InputError("model_no_rows")
        return next(iter(by_size))

    def sort_names(self) -> list[str]:
        """Return the defined names, each after its parents and otherwise in the order of the text."""
        # The likelihood of data is compiled last, so it may refer to functions of those data, such as mean(y).
        edges = {
            name: [parent for parent in statement.list_names() if parent in self.parents]
            for name, statement in (self.laws | self.definitions).items()
            if name not in self.variables
        }
        lines = {name: (self.definitions.get(name) or self.laws[name]).line for name in self.parents}
        sorter = TopologicalSorter(edges)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            reason = InputError("model_cycle", names=truncate_text(" → ".join(cycle)))
            raise build_line_error(self.source.key, min(lines[name] for name in cycle), reason) from None
        names: list[str] = []
        while sorter.is_active():
            ready = sorted(sorter.get_ready(), key=lambda name: list(self.parents).index(name))
            names += ready
            sorter.done(*ready)
        return [name for name in names if name in edges]

    def restrict_to_groups(self, node: Node, groups: Labels, statement: Statement) -> Node:
        """Return the value of `node` for each group, having checked that it does not vary within a group."""
        if not node.size:
            return node
        if node.size != len(groups.codes):
            other_name = self.expressions.quote_expression(statement.expression)
            raise build_length_error((statement.index, len(groups.codes)), (other_name, node.size))
        restricted = take_at_leaves(node, np.unique(groups.codes, return_index=True)[1])
        if take_at_leaves(restricted, groups.codes) is not node:
            details = {"name": truncate_text(statement.name), "column": truncate_text(statement.index)}
            raise InputError("model_varies_in_group", **details)
        return restricted

    def compile_definition(self, statement: Statement) -> Variable:
        name, expression = statement.name, statement.expression
        if expression.kind == "list" and not statement.index:
            return make_data_variable(self.graph, name, self.expressions.compile_list(expression), statement)
        if expression.kind == "name" and not statement.index and (column := self.resolve_name(expression.text).column):
            return make_data_variable(self.graph, name, column, statement)
        node, groups = self.expressions.compile(expression), None
        if statement.index:
            groups = get_labels(self.resolve_name(statement.index))
            node = broadcast_node(self.restrict_to_groups(node, groups, statement), len(groups.names))
        if node.is_constant and name not in self.laws and not node.size:
            check_finite(name, node, self.source)
        return Variable(name, "data" if node.is_constant else "derived", node, statement=statement, groups=groups)

    def compile_law(self, statement: Statement) -> Law:
        law = self.expressions.compile_law(statement.expression)
        check_arguments(law, self.source)
        return law

    def compile_unobserved(self, statement: Statement) -> Variable:
        law, groups = self.compile_law(statement), None
        size = max((argument.size for argument in law.arguments), default=0)
        if statement.index:
            groups = labels = get_labels(self.resolve_name(statement.index))
            law = law.map_arguments(lambda node: self.restrict_to_groups(node, labels, statement))
            size = len(labels.names)
        node = self.graph.make_input(statement.name, size)
        return RandomVariable(statement.name, "prediction", node, law, statement, groups)

    def compile_observed(self, statement: Statement) -> Variable:
        data, name = self.variables[statement.name], truncate_text(statement.name)
        if not data.node.is_constant:
            raise InputError("model_derived_with_law", name=name)
        if data.column:
            data.column.require_numbers()
        law, groups = self.compile_law(statement), data.groups
        if groups:
            law = law.map_arguments(lambda node: self.restrict_to_groups(node, groups, data.statement or statement))
        elif statement.index not in ("", ROW):
            raise InputError("model_indexed_data", name=name)
        if (size := max((argument.size for argument in law.arguments), default=0)) not in (0, data.size):
            other_name = self.expressions.quote_expression(statement.expression)
            raise build_length_error((statement.name, data.size or 1), (other_name, size))
        variable = RandomVariable(statement.name, "observed", data.node, law, statement, groups)
        check_observation(variable, self.source)
        return variable

    def assign_roles(self) -> None:
        """Turn each prediction on which data depend into a parameter, and check the limits."""
        needed: set[str] = set()
        random_variables = [one for one in self.variables.values() if isinstance(one, RandomVariable)]
        # Children come before their parents: observations first, and then the others in reverse order.
        for variable in sorted(random_variables, key=lambda one: one.role == "observed")[::-1]:
            if variable.role == "observed" or variable.name in needed:
                needed.update(*(argument.inputs for argument in variable.law.arguments))
        counts: dict[Role, int] = {"parameter": 0, "prediction": 0}
        for variable in (one for one in random_variables if one.role != "observed"):
            role: Role = "parameter" if variable.name in needed else "prediction"
            counts[role] += variable.size or 1
            name, law = truncate_text(variable.name), variable.law
            with locate_errors(self.source.key, variable.statement.line):
                if counts["parameter"] > MAX_PARAMETERS:
                    raise InputError("model_too_many_parameters", name=name, limit=MAX_PARAMETERS)
                if sum(counts.values()) > MAX_QUANTITIES:
                    raise InputError("model_too_many_predictions", name=name, limit=MAX_QUANTITIES)
                if role == "prediction" and not law.is_proper:
                    raise InputError("model_improper_prediction", name=name)
                if (
                    role == "parameter"
                    and law.is_discrete
                    and (variable.size or not all(law.get_bounds(variable.node)))
                ):
                    raise InputError("model_discrete_parameter", name=name)
            self.variables[variable.name] = RandomVariable(
                variable.name, role, variable.node, law, variable.statement, variable.groups
            )

    def build_model(self) -> Model:
        key = self.source.key
        if not self.laws:
            raise build_line_error(key, 0, InputError("model_empty"))
        observed_names = [name for name in self.laws if name in self.definitions or name in self.variables]
        for name in self.sort_names():
            statement = self.definitions.get(name) or self.laws[name]
            with locate_errors(key, statement.line):
                compile_statement = self.compile_unobserved if statement.is_stochastic else self.compile_definition
                self.variables[name] = compile_statement(statement)
        for name in observed_names:
            with locate_errors(key, self.laws[name].line):
                self.variables[name] = self.compile_observed(self.laws[name])
        self.assign_roles()
        return Model(self.source, self.statements, self.variables, self.parents)


def compile_model(source: ModelSource, column_names: Collection[str] = ()) -> Model:
    """Return the model of `source`, or raise InputError with the line at fault.

    `column_names` are offered as corrections of an undefined name.
    """
    return _ModelCompiler(source, column_names).build_model()


# A model is pickled as its source, because its graph is deep and its families hold closures.
copyreg.pickle(Model, lambda model: (compile_model, (model.source,)))
