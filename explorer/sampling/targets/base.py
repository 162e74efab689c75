"""The interface between a sampler and a distribution of any dimension."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array, Span

REAL_LINE: Span = (-np.inf, np.inf)
POSITIVE_LINE: Span = (0.0, np.inf)

# The finite-difference step, as a fraction of the target's scale.
_DIFFERENCE_STEP = 1e-5


@dataclass(frozen=True)
class ConditionalUpdate:
    """One part of a Gibbs sweep, which changes the coordinates `indices`.

    With the method "exact", `draw(rng, position)` returns their new values as (len(indices), chains). The methods
    "slice" and "table" need only the log density, and update one coordinate at a time.
    """

    indices: tuple[int, ...]
    method: Literal["exact", "slice", "table"]
    draw: Callable[[Generator, Array], Array] | None = None


class Target(ABC):
    """An unnormalised density. A position is an array of shape (dimension, chains). A target must be picklable."""

    parameter_names: tuple[str, ...]
    # By sampler name: the multiple of that sampler's default step count that a default run needs.
    step_count_factors: ClassVar[Mapping[str, float]] = {}

    @abstractmethod
    def compute_log_density(self, position: Array) -> Array:
        """Return the log density up to a constant, and -inf outside the support."""

    @property
    @abstractmethod
    def location(self) -> Array:
        """A rough mean of each coordinate."""

    @property
    @abstractmethod
    def scale(self) -> Array:
        """A rough standard deviation of each coordinate."""

    @property
    def dimension(self) -> int:
        """The number of coordinates."""
        return len(self.parameter_names)

    @property
    def support(self) -> Sequence[Span]:
        """The lower and upper bound of each coordinate."""
        return [REAL_LINE] * self.dimension

    @property
    def view(self) -> Sequence[Span]:
        """For each coordinate, a range that holds nearly all the mass."""
        return list(zip(self.location - 4 * self.scale, self.location + 4 * self.scale, strict=True))

    @property
    def mode(self) -> Array:
        """The point of highest density, as far as it is known."""
        return self.location

    @property
    def max_temperature(self) -> float:
        """A temperature at which parallel tempering can cross between the modes."""
        return 100.0

    @property
    def call_seconds(self) -> float:
        """The nominal fixed time of one call of `compute_log_density`."""
        return 8e-6

    @property
    def point_seconds(self) -> float:
        """The nominal time that each point adds to a call of `compute_log_density`."""
        return 2e-8

    @property
    def unconstrained(self) -> Target:
        """The same distribution in coordinates without bounds, for samplers that follow the gradient."""
        return self

    def constrain(self, position: Array) -> Array:
        """Map sampling coordinates to reported coordinates."""
        return position

    def unconstrain(self, position: Array) -> Array:
        """Map reported coordinates to sampling coordinates."""
        return position

    @cached_property
    def conditional_updates(self) -> Sequence[ConditionalUpdate]:
        """The updates of one Gibbs sweep, in order."""
        return [ConditionalUpdate(tuple(range(self.dimension)), "slice")]

    def compute_log_density_along(self, position: Array, index: int, values: Array) -> Array:
        """Return the log density as (m, chains), with coordinate `index` replaced by each of the m rows of `values`."""
        points = np.repeat(position[:, None], len(values), axis=1)
        points[index] = values
        return self.compute_log_density(points.reshape(len(points), -1)).reshape(points.shape[1:])

    @cached_property
    def _difference_stencil(self) -> tuple[Array, Array]:
        """The offsets of dimension + 1 points, and the matrix that maps their log densities to a gradient."""
        steps = _DIFFERENCE_STEP * self.scale[:, None]
        selector = np.eye(self.dimension, self.dimension + 1, 1)
        return (steps * selector)[:, :, None], (selector - np.eye(1, self.dimension + 1)) / steps

    def compute_log_density_and_gradient(self, position: Array) -> tuple[Array, Array]:
        """Return the log density and its gradient, with 0 for any component that is not finite.

        The default takes forward differences. Their error lowers a sampler's efficiency but does not bias it.
        """
        offsets, weights = self._difference_stencil
        points = position[:, None] + offsets
        log_densities = self.compute_log_density(points.reshape(len(points), -1)).reshape(points.shape[1:])
        gradient = weights.dot(log_densities)
        if np.count_nonzero(is_finite := np.isfinite(gradient)) < gradient.size:
            gradient[~is_finite] = 0
        return log_densities[0], gradient

    def draw_initial_positions(self, rng: Generator, count: int, dispersion: float) -> Array:
        """Return `count` positions of positive density, spread `dispersion` times as widely as the target."""
        centre = self.location[:, None]
        positions = centre + dispersion * self.scale[:, None] * rng.standard_normal((self.dimension, count))
        return self.replace_outside_support(positions, centre)

    def replace_outside_support(self, position: Array, fallback: Array) -> Array:
        """Return `position`, with `fallback` for each column whose log density is not finite."""
        return np.where(np.isfinite(self.compute_log_density(position)), position, fallback)
