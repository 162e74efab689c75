"""Two-dimensional targets, which also know their exact moments and marginal densities."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy import optimize

from explorer.core.arrays import Array, Real, Span
from explorer.core.execution import Executor, Progress
from explorer.sampling.grid import Box, Grid, Point
from explorer.sampling.integration import PlanarIntegral, integrate_planar
from explorer.sampling.laplace import LaplaceApproximation, fit_laplace_approximation
from explorer.sampling.targets.base import REAL_LINE, ConditionalUpdate, Target
from explorer.sampling.targets.unconstrained import UnconstrainedTarget

_GRID_CELL_COUNT = 200
_TEMPERATURE_RANGE = (100, 1e5)


class Conditional(Protocol):
    """The distribution of one coordinate given the other."""

    def draw(self, uniforms: Real) -> Real:
        """Transform uniform numbers into draws."""


class PlanarTarget(Target):
    """A target in two dimensions. Subclasses are frozen dataclasses, so that a target can be a cache key.

    A position may also be a pair of arrays that broadcast.
    """

    parameter_names: tuple[str, ...] = ("x", "y")

    @abstractmethod
    def compute_log_density(self, position: Point) -> Array:
        """Return the log density up to a constant, and -inf outside the support."""

    def compute_interior_log_density(self, position: Point) -> Array:
        """Return the log density of points known to be in the support. The check can cost as much as the density."""
        return self.compute_log_density(position)

    def compute_log_density_along(self, position: Array, index: int, values: Array) -> Array:
        """Return the log density with coordinate `index` replaced by each row of `values`, by broadcasting."""
        return self.compute_log_density((position[0], values) if index else (values, position[1]))

    @property
    def support(self) -> Box:
        """The lower and upper bound of each coordinate."""
        return REAL_LINE, REAL_LINE

    @property
    @abstractmethod
    def view(self) -> Box:
        """A box that holds nearly all the mass."""

    @property
    @abstractmethod
    def moments(self) -> tuple[Array, Array]:
        """The exact mean and standard deviation of each coordinate. NaN where they could not be computed."""

    @abstractmethod
    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        """Return the exact marginal density of coordinate `axis` at `values`."""

    def get_conditional(self, axis: int, other: Array) -> Conditional | None:
        """Return the distribution of coordinate `axis` given the other, or None if it has no closed form."""
        return None

    def _draw_conditional(self, axis: int, rng: Generator, position: Array) -> Array:
        conditional = self.get_conditional(axis, position[1 - axis])
        assert conditional is not None
        # The uniform numbers exclude 0, whose quantile may be infinite.
        return conditional.draw(rng.uniform(1e-17, 1, position.shape[1]))

    @cached_property
    def conditional_updates(self) -> Sequence[ConditionalUpdate]:
        """For each coordinate, an exact draw if its conditional has a closed form, and else a tabulated one."""
        return [
            ConditionalUpdate((axis,), "table")
            if self.get_conditional(axis, self.location[1 - axis]) is None
            else ConditionalUpdate((axis,), "exact", partial(self._draw_conditional, axis))
            for axis in (0, 1)
        ]

    @cached_property
    def grid(self) -> Grid:
        """The density tabulated where the mass is, for starting points and scales. It is not checked for accuracy."""
        (x_low, x_high), (y_low, y_high) = (
            np.clip(span, *bounds) for span, bounds in zip(self.view, self.support, strict=True)
        )
        return Grid.from_box(self.compute_log_density, ((x_low, x_high), (y_low, y_high)), _GRID_CELL_COUNT)

    @cached_property
    def location(self) -> Array:
        """The mean of `grid`."""
        return self.grid.compute_moments()[0]

    @cached_property
    def scale(self) -> Array:
        """The standard deviations of `grid`."""
        return self.grid.compute_moments()[1]

    @cached_property
    def unconstrained(self) -> Target:
        """The target with each bounded coordinate on a log or logit scale."""
        if not np.isfinite(self.support).any():
            return self
        return UnconstrainedTarget(self.parameter_names, self.compute_interior_log_density, self.support, self.grid)

    @cached_property
    def mode(self) -> Array:
        """The point of highest density, found by the Nelder–Mead method from the highest cell of `grid`."""
        peak, (low, high) = self.grid.peak, np.transpose(self.support)

        def compute_objective(shift: Array) -> float:
            return min(-float(self.compute_log_density(np.clip(peak + self.scale * shift, low, high))), 1e300)

        options = {"initial_simplex": [[0, 0], [0.05, 0], [0, 0.05]], "xatol": 1e-7, "fatol": 1e-12}
        shift = optimize.minimize(compute_objective, [0, 0], method="Nelder-Mead", options=options).x
        mode = np.clip(peak + self.scale * shift, low, high)
        # A coordinate within the search's own error of zero is reported as zero, unless that loses density.
        rounded = np.where(np.abs(mode) < 1e-6 * self.scale, 0, mode)
        return rounded if self.compute_log_density(rounded) > self.compute_log_density(mode) - 1e-9 else mode

    @cached_property
    def laplace(self) -> LaplaceApproximation | None:
        """The normal approximation at the mode, or None if the mode is not a smooth, isolated, interior maximum."""
        return fit_laplace_approximation(self.compute_log_density, self.mode, self.scale)

    @cached_property
    def max_temperature(self) -> float:
        """The temperature at which the highest mode is about as wide as the whole target."""
        width_ratio = (self.scale / self.laplace.sd).max() if self.laplace else 1
        return float(np.clip(2 * width_ratio**2, *_TEMPERATURE_RANGE))

    def draw_initial_positions(self, rng: Generator, count: int, dispersion: float) -> Array:
        """Return `count` stratified draws from `grid`, spread `dispersion` times as widely as the target."""
        return self.replace_outside_support(*self.grid.draw_points(rng, count, dispersion))


class NumericalTarget(PlanarTarget):
    """A target without closed forms, whose exact answers come from numerical integration."""

    @property
    def search_box(self) -> Box:
        """A finite box outside which the mass is negligible."""
        return self.support

    def compute_integral(self, progress: Progress | None = None) -> PlanarIntegral:
        """Integrate the density over `search_box`."""
        # Few initial panels suffice for a density with one mode, which its tails lead to.
        return integrate_planar(self.compute_log_density, self.search_box, panel_count=2, progress=progress)

    @cached_property
    def integral(self) -> PlanarIntegral:
        """The result of `compute_integral`."""
        return self.compute_integral()

    def cache_integral(self, executor: Executor) -> None:
        """Compute `integral` through `executor`, unless it is already cached."""
        if "integral" not in vars(self):
            vars(self)["integral"] = executor(self.compute_integral)

    @cached_property
    def location(self) -> Array:
        """The mean, whether or not the integration converged."""
        return np.array([marginal.mean for marginal in self.integral.marginals])

    @cached_property
    def scale(self) -> Array:
        """The standard deviations, whether or not the integration converged."""
        return np.array([marginal.sd for marginal in self.integral.marginals])

    @property
    def grid(self) -> Grid:
        """The density on a grid fitted to the mass."""
        return self.integral.grid

    @cached_property
    def view(self) -> Box:
        """The central 99.9% of each marginal, with a margin."""
        return self._compute_view_range(0), self._compute_view_range(1)

    def _compute_view_range(self, axis: int) -> Span:
        low, high = self.integral.marginals[axis].compute_quantiles([0.0005, 0.9995])
        width = high - low
        # A nearby bound is shown, with a little of the zero density beyond it.
        low, high = np.clip([low - 0.08 * width, high + 0.08 * width], *self.support[axis])
        return float(low - 0.02 * width), float(high + 0.02 * width)

    @property
    def moments(self) -> tuple[Array, Array]:
        """The mean and standard deviation of each coordinate, or NaN if the integration did not converge."""
        return self.integral.mean, self.integral.sd

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        """Return the marginal density of coordinate `axis`, or NaN if the integration did not converge."""
        return self.integral.compute_marginal_density(axis, values)

    def compute_marginal_quantiles(self, axis: int, probabilities: Array) -> Array:
        """Return quantiles of coordinate `axis`, or NaN if the integration did not converge."""
        return np.where(
            self.integral.is_converged, self.integral.marginals[axis].compute_quantiles(probabilities), np.nan
        )


class PosteriorTarget(PlanarTarget):
    """A target that is a prior times the likelihood of some data."""

    @abstractmethod
    def compute_log_prior(self, position: Point) -> Array:
        """Return the log prior density up to a constant."""

    @abstractmethod
    def compute_log_likelihood(self, position: Point) -> Array:
        """Return the log likelihood up to a constant."""

    @abstractmethod
    def compute_marginal_quantiles(self, axis: int, probabilities: Array) -> Array:
        """Return the exact posterior quantiles of coordinate `axis`."""

    @property
    @abstractmethod
    def mle(self) -> Array:
        """The maximum likelihood estimate, or NaN where the likelihood has no maximum."""

    def compute_log_density(self, position: Point) -> Array:
        """Return the log prior plus the log likelihood."""
        return self.compute_log_prior(position) + self.compute_log_likelihood(position)


def is_in_box(box: Box, position: Point) -> Array:
    """Return whether each point is in the closed `box`."""
    ((x_low, x_high), (y_low, y_high)), x, y = box, position[0], position[1]
    return ((x >= x_low) & (x <= x_high)) & ((y >= y_low) & (y <= y_high))
