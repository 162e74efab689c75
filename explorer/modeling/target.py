"""A model's posterior as a target for the samplers."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.modeling import enumeration
from explorer.modeling.conjugacy import find_conditional
from explorer.modeling.graph import list_ancestors
from explorer.modeling.laws import FamilyLaw
from explorer.modeling.model import Model, RandomVariable
from explorer.modeling.operations import COMPARISON_FUNCTIONS
from explorer.modeling.parameterization import Parameterization, find_data_bounds
from explorer.modeling.program import Program
from explorer.sampling.targets.base import ConditionalUpdate, Target

# Limits on the nominal time of evaluating all values of the discrete parameters: once, if they are the only
# parameters; in every gradient, to sum them out; and once in every step.
_MAX_TABLE_SECONDS = 2.0
_MAX_SUMMATION_SECONDS = 4e-4
_MAX_ENUMERATION_SECONDS = 4e-4
_MAX_JOINT_VALUES = 1_000_000
_CALL_OVERHEAD_SECONDS = 6e-6


def list_discontinuous_names(model: Model) -> set[str]:
    """Return the parameters in which the density jumps: those in a comparison, or in a bound on data."""
    factors = (*model.parameters, *model.observations)
    nodes = list_ancestors(argument for factor in factors for argument in factor.law.arguments)
    names = {name for node in nodes if node.operation in COMPARISON_FUNCTIONS for name in node.inputs}
    transformed = {one.node for one in model.parameters if find_data_bounds(model, one) != (None, None)}
    for observation in model.observations:
        for bound in observation.law.get_bounds(observation.node):
            if bound and bound not in transformed and not observation.law.is_discrete:
                names |= bound.inputs
    return names


class ModelTarget(Target):
    """The posterior in the coordinates of `parameterization`.

    If `can_marginalize` and it is cheap, the discrete parameters are summed out: the log density then ignores their
    coordinates, which `discrete_updates` draws given the others.

    Attributes:
        is_continuous: Whether each coordinate is continuous.
        is_smooth: Whether each coordinate can follow the gradient.
    """

    def __init__(self, parameterization: Parameterization, *, can_marginalize: bool = True) -> None:
        self.parameterization, self.model = parameterization, parameterization.model
        self.can_marginalize = can_marginalize
        parameters, rows = self.model.parameters, self.model.parameter_rows
        self.parameter_names = tuple(name for parameter in parameters for name in parameter.element_names)
        ranges = enumeration.find_discrete_ranges(self.model)
        self.discrete_ranges = {rows[name].start: values for name, values in ranges.items()}
        discontinuous_names = list_discontinuous_names(self.model)
        sizes = [parameter.size or 1 for parameter in parameters]
        self.is_continuous = np.repeat([one.name not in ranges for one in parameters], sizes)
        has_jumps = np.repeat([one.name in discontinuous_names and not one.size for one in parameters], sizes)
        self.is_smooth = self.is_continuous & ~has_jumps
        self._moments = np.zeros(self.dimension), np.ones(self.dimension)
        value_count = math.prod(map(len, ranges.values()))
        self._joint_values: Array | None = None
        if ranges and value_count <= _MAX_JOINT_VALUES:
            seconds = value_count * parameterization.log_density.column_seconds
            # A changepoint mixes well without summation, which would multiply the cost of each gradient.
            is_summable = can_marginalize and seconds <= _MAX_SUMMATION_SECONDS and not has_jumps.any()
            if is_summable if self.is_continuous.any() else seconds <= _MAX_TABLE_SECONDS:
                grids = np.meshgrid(*(np.array(values, float) for values in ranges.values()), indexing="ij")
                self._joint_values = np.reshape(grids, (len(ranges), -1, 1))
        self.is_marginalized = self._joint_values is not None and bool(self.is_continuous.any())

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle without the programs, which hold closures."""
        parameterization = Parameterization(self.model, self.parameterization.sites)
        return (
            partial(ModelTarget, can_marginalize=self.can_marginalize),
            (parameterization,),
            {"_moments": self._moments},
        )

    def with_moments(self, positions: Array) -> Self:
        """Return a copy whose `location` and `scale` are those of the draws `positions`."""
        target, scale = object.__new__(type(self)), positions.std(axis=1)
        vars(target).update(vars(self), _moments=(positions.mean(axis=1), np.where(scale > 0, scale, 1)))
        return target

    @property
    def location(self) -> Array:
        return self._moments[0]

    @property
    def scale(self) -> Array:
        return self._moments[1]

    @cached_property
    def call_seconds(self) -> float:
        return self.parameterization.log_density.call_seconds + _CALL_OVERHEAD_SECONDS

    @cached_property
    def point_seconds(self) -> float:
        if self._joint_values is not None:
            column_count = self._joint_values.shape[1] if self.is_marginalized else 1
        else:
            # Each step enumerates the discrete values, at about the cost of a tenth as many more columns per gradient.
            column_count = 1 + sum(map(self._count_candidates, self.discrete_ranges.values())) // 10
        return self.parameterization.log_density.column_seconds * column_count

    def constrain(self, position: Array) -> Array:
        return self.parameterization.constrain(position)[0]

    def unconstrain(self, position: Array) -> Array:
        return self.parameterization.unconstrain(position)[0]

    def compute_joint_log_density(self, position: Array) -> Array:
        """Return the log density with the discrete parameters at their coordinates."""
        (log_density,) = self.parameterization.log_density(position)
        return np.where(log_density < np.inf, log_density, -np.inf)

    def _evaluate_joint_values(self, position: Array) -> Array:
        assert self._joint_values is not None
        indices = list(self.discrete_ranges)
        return enumeration.evaluate_candidates(self.compute_joint_log_density, position, indices, self._joint_values)

    def compute_log_density(self, position: Array) -> Array:
        if not self.is_marginalized:
            return self.compute_joint_log_density(position)
        return _sum_exponentials(self._evaluate_joint_values(position))

    def compute_log_density_and_gradient(self, position: Array) -> tuple[Array, Array]:
        dimension, chain_count = position.shape
        if self.is_marginalized and self._joint_values is not None:
            position = enumeration.tile_position(position, list(self.discrete_ranges), self._joint_values)
        log_density, gradient = self.parameterization.log_density_and_gradient(position)
        if not math.isfinite(log_density.sum() + gradient.sum()):
            log_density = np.where(log_density < np.inf, log_density, -np.inf)
            gradient = np.where(np.isfinite(gradient), gradient, 0.0)
        if not self.is_marginalized:
            return log_density, gradient
        joint = log_density.reshape(-1, chain_count)
        log_density = _sum_exponentials(joint)
        weights = np.nan_to_num(np.exp(joint - log_density))
        return log_density, np.einsum("dkc,kc->dc", gradient.reshape(dimension, -1, chain_count), weights)

    def _count_candidates(self, values: range) -> int:
        if len(values) * self.parameterization.log_density.column_seconds <= _MAX_ENUMERATION_SECONDS:
            return len(values)
        return min(enumeration.WINDOW_SIZE * len(enumeration.list_strides(len(values))), len(values))

    @cached_property
    def _fixed_cumulative_weights(self) -> Array:
        return enumeration.accumulate_weights(self._evaluate_joint_values(np.zeros((self.dimension, 1))))

    def _draw_jointly(self, rng: Generator, position: Array) -> Array:
        assert self._joint_values is not None
        if self.is_marginalized:
            cumulative = enumeration.accumulate_weights(self._evaluate_joint_values(position))
        else:
            cumulative = self._fixed_cumulative_weights
        return self._joint_values[:, enumeration.draw_indices(rng, cumulative, position.shape[1]), 0]

    def _draw_discrete(self, index: int, rng: Generator, position: Array) -> Array:
        values, log_density = self.discrete_ranges[index], self.compute_joint_log_density
        if self._count_candidates(values) < len(values):
            return enumeration.draw_in_windows(log_density, rng, position, index, values)[None]
        log_weights = enumeration.evaluate_candidates(log_density, position, [index], np.array(values)[None, :, None])
        cumulative = enumeration.accumulate_weights(log_weights)
        return values.start + enumeration.draw_indices(rng, cumulative, position.shape[1])[None]

    @cached_property
    def discrete_updates(self) -> list[ConditionalUpdate]:
        """The updates of the discrete parameters."""
        if self._joint_values is not None:
            return [ConditionalUpdate(tuple(self.discrete_ranges), "exact", self._draw_jointly)]
        return [
            ConditionalUpdate((index,), "exact", partial(self._draw_discrete, index)) for index in self.discrete_ranges
        ]

    def _draw_conjugate(
        self, rows: slice, law: FamilyLaw, arguments: Program, rng: Generator, position: Array
    ) -> Array:
        values = self.constrain(position).copy()
        draws = law.draw(rng, iter(arguments(values)), values[rows].shape)
        values[rows] = np.where(np.isfinite(draws), draws, values[rows])
        return self.unconstrain(values)[rows]

    def _make_update(self, parameter: RandomVariable) -> ConditionalUpdate:
        rows, conditional = self.model.parameter_rows[parameter.name], find_conditional(self.model, parameter)
        indices = tuple(range(rows.start, rows.stop))
        # In standardized coordinates, a draw of one parameter would move those that depend on it.
        if not conditional or not conditional.law or self.parameterization.sites:
            return ConditionalUpdate(indices, "slice")
        arguments = Program([one.node for one in self.model.parameters], conditional.law.arguments)
        return ConditionalUpdate(indices, "exact", partial(self._draw_conjugate, rows, conditional.law, arguments))

    @cached_property
    def conditional_updates(self) -> Sequence[ConditionalUpdate]:
        continuous = [self._make_update(one) for one in self.model.parameters if not one.law.is_discrete]
        return continuous + self.discrete_updates


def _sum_exponentials(log_values: Array) -> Array:
    largest = np.maximum(log_values.max(axis=0), -1e300)
    return largest + np.log(np.exp(log_values - largest).sum(axis=0))
