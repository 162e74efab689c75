"""Selects the rows and columns of a table that one or two models use."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import MAX_MAGNITUDE
from explorer.data.cells import Column
from explorer.data.labels import Labels
from explorer.data.tables import Table
from explorer.data.values import to_values
from explorer.modeling.compiler import list_free_names, make_data_variable
from explorer.modeling.expressions import CONSTANTS, ExpressionCompiler, build_length_error, build_unknown_error
from explorer.modeling.graph import Graph
from explorer.modeling.limits import MAX_ROWS
from explorer.modeling.model import ROW, DataColumn, ModelSource, Variable
from explorer.modeling.parser import parse_expression, parse_statements
from explorer.modeling.tokens import build_line_error, locate_errors, normalize_characters
from explorer.stats.observations import DataKind

FILTER_KEY = "filter"


@dataclass(frozen=True, eq=False)
class Dataset:
    """The source of each model by its link key, the table's columns that they use, and the number of skipped rows."""

    sources: Mapping[str, ModelSource]
    column_names: tuple[str, ...]
    skipped_count: int


def _read_numbers(column: Column, is_used: Array) -> Array | InputError:
    """Return the used cells as numbers, or as 0 and 1 if they are words such as yes and no, or else the error."""
    try:
        numbers = column.numbers
        is_bad = is_used & ~column.is_missing & ~(np.abs(numbers) <= MAX_MAGNITUDE)
        if not is_bad.any():
            column.check_sentinels()
            return numbers[is_used]
        if np.isnan(numbers).all():
            return to_values(column, DataKind.BINARY)[is_used]
        column.raise_cell_error("not_real", is_bad)
    except InputError as error:
        if error.code == "bad_cell" and not column.cells.str.fullmatch(r"\D*").all():
            return error
        return InputError("model_text_column", name=truncate_text(column.name))


def _read_column(column: Column, is_used: Array) -> DataColumn:
    numbers = _read_numbers(column, is_used)
    if not isinstance(numbers, InputError) and not np.isnan(column.numbers).all():
        return DataColumn(numbers)
    present, codes = np.unique(column.labels.codes[is_used], return_inverse=True)
    # A missing cell is still present while the filter is evaluated.
    names = tuple(column.labels.names[code] if code >= 0 else "" for code in present)
    return DataColumn(numbers, Labels(codes, names))


def _evaluate_filter(
    text: str, code: tuple[str, str], columns: Mapping[str, Column], known_names: Collection[str]
) -> Array:
    """Return whether each row passes the filter `text`, over `columns` or else the lists typed in the model `code`."""
    graph, expression, statements = Graph(), parse_expression(FILTER_KEY, text), parse_statements(*code)
    lists = {one.name: one.expression for one in statements if one.expression.kind == "list"}
    data_names = {*columns, *(one.name for one in statements if not one.is_stochastic)}
    observed_names = [one.name for one in statements if one.is_stochastic and one.name in data_names]
    observed_lengths = {name: len(lists[name].children) for name in observed_names if name in lists}
    # `row` has the first of these lengths.
    lengths = [len(column.cells) for column in columns.values()]
    lengths += [*observed_lengths.values(), *(len(one.children) for one in lists.values())]

    def resolve_name(name: str) -> Variable:
        if name in columns:
            return make_data_variable(graph, name, _read_column(columns[name], np.ones(lengths[0], bool)))
        if name in lists and not lists[name].list_names():
            return make_data_variable(
                graph, name, ExpressionCompiler(graph, code[1], resolve_name, None).compile_list(lists[name])
            )
        if name in CONSTANTS or (name == ROW and any(lengths[:1])):
            return Variable(name, "data", graph.make_constant(CONSTANTS.get(name) or np.arange(1, lengths[0] + 1)))
        raise build_unknown_error("model_filter_name", name, [*known_names, *lists])

    with locate_errors(FILTER_KEY, 0):
        compiler = ExpressionCompiler(graph, text, resolve_name, None)
        node = compiler.compile(expression)
        if not node.size or (columns and node.size != lengths[0]):
            raise InputError("model_filter_constant")
        if 0 < len(observed_lengths) == len(observed_names) and node.size not in observed_lengths.values():
            raise build_length_error(
                (compiler.quote_expression(expression), node.size), next(iter(observed_lengths.items()))
            )
    return np.nan_to_num(node.payload[:, 0]) != 0


def select_dataset(codes: Mapping[str, str], filter_text: str, table: Table | None) -> Dataset:
    """Return the data of the models in `codes`, by link key. All of them use the same rows.

    A row is used if it passes the filter and has a value in each column that a model or the filter names.
    """
    available = {normalize_characters(name): column for name, column in table.columns.items()} if table else {}
    model_names = [name for item in codes.items() for name in list_free_names(parse_statements(*item))]
    filter_names = parse_expression(FILTER_KEY, filter_text).list_names() if filter_text else []
    columns = {name: available[name] for name in (*model_names, *filter_names) if name in available}
    row_mask, skipped_count, row_numbers = None, 0, None
    if filter_text:
        row_mask = _evaluate_filter(filter_text, next(iter(codes.items())), columns, available)
    if table and columns:
        is_missing = {name: column.is_missing for name, column in columns.items()}
        is_incomplete = np.logical_or.reduce(list(is_missing.values()))
        # A row for which the filter is undefined counts as skipped.
        is_candidate = np.logical_or.reduce(
            [np.ones(len(is_incomplete), bool) if row_mask is None else row_mask]
            + [is_missing[name] for name in filter_names if name in columns]
        )
        row_mask, skipped_count = is_candidate & ~is_incomplete, int((is_candidate & is_incomplete).sum())
    if row_mask is not None:
        row_numbers = (np.asarray(table.rows) if table and columns else np.arange(1, len(row_mask) + 1))[row_mask]
        key = FILTER_KEY if filter_text else next(iter(codes))
        if not len(row_numbers):
            raise build_line_error(key, 0, InputError("model_no_rows_left"))
        if len(row_numbers) > MAX_ROWS:
            reason = InputError("model_too_many_rows", count=f"{len(row_numbers):,}", limit=f"{MAX_ROWS:,}")
            raise build_line_error(key, 0, reason)
    data = {
        name: _read_column(column, row_mask)
        for name, column in columns.items()
        if name in model_names and row_mask is not None
    }
    sources = {key: ModelSource(key, code, data, row_mask, row_numbers) for key, code in codes.items()}
    return Dataset(sources, tuple(column.name for column in columns.values()), skipped_count)
