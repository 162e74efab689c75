"""A planar target with its bounds moved to infinity, because a gradient gives no warning of a bound."""

from functools import cached_property

import numpy as np
from scipy import special

from explorer.core.arrays import Array
from explorer.sampling.grid import Box, Grid, LogDensity
from explorer.sampling.targets.base import Target


class UnconstrainedTarget(Target):
    """A density on `support`, with a log scale for a coordinate bounded below and a logit scale for one in an interval.

    `log_density` is evaluated only inside `support`, and `grid` tabulates it.
    """

    def __init__(self, parameter_names: tuple[str, ...], log_density: LogDensity, support: Box, grid: Grid) -> None:
        self.parameter_names, self._log_density, self._grid = parameter_names, log_density, grid
        # By axis: the lower bound, and the width if there is an upper bound. NumPy is slower with Python floats.
        self._bounds = {
            axis: (np.array(low, float), np.array(high - low, float) if high < np.inf else None)
            for axis, (low, high) in enumerate(support)
            if low > -np.inf
        }

    @cached_property
    def location(self) -> Array:
        """The mean in unconstrained coordinates."""
        return self._grid.compute_moments(self._unconstrain_axis)[0]

    @cached_property
    def scale(self) -> Array:
        """The standard deviations in unconstrained coordinates."""
        return self._grid.compute_moments(self._unconstrain_axis)[1]

    def _unconstrain_axis(self, axis: int, values: Array) -> Array:
        if axis not in self._bounds:
            return values
        low, width = self._bounds[axis]
        if width is None:
            return np.log(np.maximum(values - low, 1e-300))
        return special.logit(np.clip((values - low) / width, 1e-15, 1 - 1e-15))

    def _constrain_with_jacobian(self, position: Array) -> tuple[tuple[Array, Array], list[Array]]:
        """Return the constrained coordinates, and the terms of the log Jacobian determinant."""
        values, log_jacobians = [position[0], position[1]], []
        for axis, (low, width) in self._bounds.items():
            unconstrained = values[axis]
            if width is None:
                values[axis] = low + np.exp(unconstrained)
                log_jacobians.append(unconstrained)
            else:
                log_fraction = special.log_expit(unconstrained)
                values[axis] = low + width * np.exp(log_fraction)
                log_jacobians.append(log_fraction + log_fraction - unconstrained)
        return (values[0], values[1]), log_jacobians

    def unconstrain(self, position: Array) -> Array:
        """Map points of the support to unconstrained coordinates."""
        return np.array([self._unconstrain_axis(axis, position[axis]) for axis in (0, 1)])

    def constrain(self, position: Array) -> Array:
        """Map unconstrained coordinates to points of the support."""
        return np.array(self._constrain_with_jacobian(position)[0])

    def compute_log_density(self, position: Array) -> Array:
        """Return the log density of the unconstrained coordinates, with the Jacobian."""
        values, log_jacobians = self._constrain_with_jacobian(position)
        return sum(log_jacobians, self._log_density(values))
