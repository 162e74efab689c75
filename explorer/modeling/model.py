"""A compiled model: its variables, each with its node and its law."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.data.labels import Labels
from explorer.modeling.graph import Node
from explorer.modeling.laws import Law
from explorer.modeling.parser import Statement

type Role = Literal["data", "observed", "parameter", "prediction", "derived"]

ROW = "row"


@dataclass(frozen=True, eq=False)
class DataColumn:
    """The used rows of a table's column.

    Attributes:
        numbers: Its values, or the error that reading them as numbers raises.
        labels: Its categories, or None if they are its numbers.
    """

    numbers: Array | InputError
    labels: Labels | None = None

    def require_numbers(self) -> Array:
        """Return `numbers`, or raise a copy of the error in its place."""
        if isinstance(self.numbers, InputError):
            raise InputError(self.numbers.code, **self.numbers.details)
        return self.numbers


@dataclass(frozen=True, eq=False)
class ModelSource:
    """Everything that determines a model.

    Attributes:
        key: The link key that holds `code`.
        columns: The table's columns that the text names.
        row_mask: Which rows the filter and missing cells leave. It also applies to typed lists of its length.
        row_numbers: The number in the file of each used row.
    """

    key: str
    code: str
    columns: Mapping[str, DataColumn]
    row_mask: Array | None = None
    row_numbers: Array | None = None


@dataclass(frozen=True, eq=False)
class Variable:
    """A name in a model.

    Attributes:
        node: Its value: an input for a parameter or a prediction, and the codes of the categories for text.
        law: Its distribution, with one element of each argument for each element of `node`.
        statement: The statement that gives its law, or else its definition. None for a column.
        groups: For `name[column]`, the group of each row, and the groups' names.
        column: Its raw data, if it is a column or a list of text.
    """

    name: str
    role: Role
    node: Node
    law: Law | None = None
    statement: Statement | None = None
    groups: Labels | None = None
    column: DataColumn | None = None

    @property
    def size(self) -> int:
        """The number of its elements, or 0 for a scalar."""
        return self.node.size

    @cached_property
    def element_names(self) -> list[str]:
        """The name of each element, as `report` prints it."""
        if not self.size:
            return [self.name]
        return [f"{self.name}[{label}]" for label in (self.groups.names if self.groups else range(1, self.size + 1))]


@dataclass(frozen=True, eq=False)
class RandomVariable(Variable):
    """A variable with a `~` statement."""

    law: Law
    statement: Statement


@dataclass(frozen=True, eq=False)
class Model:
    """A model whose names are all resolved.

    Attributes:
        variables: By name, each after those that it depends on.
        parents: The names that each variable's statements refer to.
    """

    source: ModelSource
    statements: tuple[Statement, ...]
    variables: Mapping[str, Variable]
    parents: Mapping[str, tuple[str, ...]]

    def _list_random_variables(self, role: Role) -> list[RandomVariable]:
        return [one for one in self.variables.values() if isinstance(one, RandomVariable) and one.role == role]

    @cached_property
    def parameters(self) -> list[RandomVariable]:
        """The unobserved variables on which data depend."""
        return self._list_random_variables("parameter")

    @cached_property
    def predictions(self) -> list[RandomVariable]:
        """The unobserved variables on which no data depend."""
        return self._list_random_variables("prediction")

    @cached_property
    def observations(self) -> list[RandomVariable]:
        """The data that have a likelihood."""
        return self._list_random_variables("observed")

    @cached_property
    def parameter_rows(self) -> dict[str, slice]:
        """The rows of each parameter in a position array."""
        rows, start = {}, 0
        for parameter in self.parameters:
            rows[parameter.name] = slice(start, start := start + (parameter.size or 1))
        return rows

    @property
    def row_count(self) -> int:
        """The number of rows used; for observations that share no rows, their total number."""
        sizes = [observation.size for observation in self.observations]
        if self.source.row_mask is not None:
            return int(self.source.row_mask.sum())
        return sizes[0] if len(set(sizes)) == 1 and sizes[0] else sum(size or 1 for size in sizes)

    def list_children(self, name: str) -> list[RandomVariable]:
        """Return the parameters and observations whose law depends on the parameter `name`."""
        candidates = (*self.parameters, *self.observations)
        return [one for one in candidates if any(name in argument.inputs for argument in one.law.arguments)]
