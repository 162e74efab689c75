"""Forward simulation: the priors, predictions and derived quantities, and replicated data."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.modeling.graph import Node
from explorer.modeling.limits import MAX_QUANTITIES
from explorer.modeling.model import Model, RandomVariable, Variable
from explorer.modeling.program import Program

# The draws of each unobserved random variable, by name, as (elements, draws).
type Draws = Mapping[str, Array]

# A derived vector without an index is one value for each row, which is summarised only for a list this short.
_MAX_UNINDEXED_PREDICTIONS = 50
_MAX_BLOCK_CELLS = 2_000_000


def evaluate_nodes(model: Model, nodes: Sequence[Node], draws: Draws, draw_count: int) -> list[Array]:
    """Return the value of each node at each draw, as (elements, draws)."""
    names = sorted({name for node in nodes for name in node.inputs})
    values = np.concatenate([np.empty((0, draw_count)), *(draws[name] for name in names)])
    return [np.atleast_2d(value) for value in Program([model.variables[name].node for name in names], nodes)(values)]


def draw_variable(model: Model, variable: RandomVariable, draws: Draws, draw_count: int, rng: Generator) -> Array:
    """Return one draw of `variable` from its law for each draw of its parents."""
    arguments = evaluate_nodes(model, variable.law.arguments, draws, draw_count)
    return variable.law.draw(rng, iter(arguments), (variable.size or 1, draw_count))


def complete_draws(model: Model, draws: Draws, draw_count: int, rng: Generator) -> dict[str, Array]:
    """Return `draws` with every other unobserved variable simulated. Without draws, this samples the prior.

    A variable with an improper prior, and those that depend on it, are NaN.
    """
    completed = dict(draws)
    for variable in (*model.parameters, *model.predictions):
        if variable.name not in completed:
            completed[variable.name] = draw_variable(model, variable, completed, draw_count, rng)
    return completed


def list_reported_variables(model: Model) -> list[Variable]:
    """Return the parameters, predictions and derived quantities that are scalars or one for each group."""
    variables: list[Variable] = list(model.parameters)
    count = sum(variable.size or 1 for variable in variables)
    for variable in sorted(model.variables.values(), key=lambda variable: variable.size):
        is_short_prediction = variable.role == "prediction" and variable.size <= _MAX_UNINDEXED_PREDICTIONS
        is_listed = variable.role in ("prediction", "derived") and (variable.groups or not variable.size)
        if (is_listed or is_short_prediction) and count + (variable.size or 1) <= MAX_QUANTITIES:
            variables.append(variable)
            count += variable.size or 1
    return sorted(
        variables, key=lambda variable: (variable.role != "parameter", variable.statement and variable.statement.line)
    )


def select_draws(draws: Draws, selection: Array | slice) -> Draws:
    """Return the draws at `selection`."""
    return {name: values[:, selection] for name, values in draws.items()}


def thin_draws(draws: Draws, draw_count: int, max_count: int) -> tuple[Draws, int]:
    """Return at most `max_count` evenly spaced draws, and their number."""
    count = min(draw_count, max_count)
    return select_draws(draws, np.linspace(0, draw_count - 1, count).astype(int)), count


def iterate_blocks(draws: Draws, draw_count: int, element_count: int) -> Iterator[tuple[Draws, int]]:
    """Yield blocks of draws, with their sizes, in which `element_count` values for each draw fit in memory."""
    width = max(_MAX_BLOCK_CELLS // max(element_count, 1), 1)
    for start in range(0, draw_count, width):
        yield select_draws(draws, slice(start, start + width)), min(width, draw_count - start)
