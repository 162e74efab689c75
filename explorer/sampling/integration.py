"""The integral of a two-dimensional density, with its moments, its marginals and whether it converged.

It is an iterated integral, made once in each order. Each order gives the marginal of its outer coordinate. The result
has converged if the error estimates of both are small, and both give the same total mass.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import interpolate, special

from explorer.core.arrays import Array, Real, Span, suppress_float_warnings
from explorer.core.execution import Progress
from explorer.sampling.grid import Box, Grid, LogDensity
from explorer.sampling.panels import EvaluationBudget, compute_log_moment_weights, refine_panels, sum_logs_by_row

# The largest relative error, of the mass or of a variance, that counts as converged.
MAX_RELATIVE_ERROR = 1e-3

# The tolerances of one panel. They bound the error of a rule of half the order, so the true error is far smaller.
_OUTER_TOLERANCE, _INNER_TOLERANCE = 2e-5, 2e-5
MAX_EVALUATIONS = 3_000_000
# The number of evaluations is not known in advance. One order reports half of its progress after this many.
_TYPICAL_EVALUATIONS = 100_000
# Mass this far below the greatest, in logarithms, does not matter even to the variance of a heavy tail.
_MAX_RELEVANT_LOG_DEPTH = 100
_ROWS_PER_BATCH = 512
_MAX_BREAKPOINTS = 24
_GRID_CELL_COUNT = 200
_QUANTILE_SUBDIVISIONS = 16
_MIN_DENSITY = 1e-300
_MAX_LOG_OVERSHOOT = 0.05
# The fraction of its maximum above which a marginal density counts as high at a side of the box.
_HIGH_DENSITY_FRACTION = 0.2


@dataclass(frozen=True, eq=False)
class Marginal:
    """The marginal distribution of one coordinate, at the increasing quadrature `nodes`."""

    nodes: Array
    density: Array
    masses: Array
    log_normalizer: float
    relative_error: float

    @cached_property
    def mean(self) -> float:
        """The mean."""
        return float(self.masses @ self.nodes)

    @cached_property
    def sd(self) -> float:
        """The standard deviation."""
        return float(np.sqrt(self.masses @ np.square(self.nodes - self.mean)))

    @cached_property
    def _log_density_splines(self) -> tuple[interpolate.PPoly, interpolate.PPoly]:
        """An Akima spline, which is accurate at a peak, and a monotone one, which cannot overshoot at a jump."""
        log_density = np.log(np.maximum(self.density, _MIN_DENSITY))
        monotone = interpolate.PchipInterpolator(self.nodes, log_density, extrapolate=False)
        return interpolate.Akima1DInterpolator(self.nodes, log_density), monotone

    def interpolate_density(self, values: Array) -> Array:
        """Return the density at `values`, which is zero outside the nodes."""
        with suppress_float_warnings():
            smooth, monotone = (spline(values) for spline in self._log_density_splines)
            return np.nan_to_num(np.exp(np.where(np.abs(smooth - monotone) < _MAX_LOG_OVERSHOOT, smooth, monotone)))

    def compute_quantiles(self, probabilities: Real, exponent: float = 1) -> Array:
        """Return the quantiles of the interpolated density raised to `exponent`. NaN if there is no mass."""
        if not np.isfinite(self.log_normalizer):
            return np.full(np.shape(probabilities), np.nan)
        indices = np.arange(len(self.nodes))
        points = np.interp(np.arange(0, indices[-1] + 1e-9, 1 / _QUANTILE_SUBDIVISIONS), indices, self.nodes)
        density = self.interpolate_density(points) ** exponent
        cumulative = np.cumulative_sum(np.diff(points) * (density[1:] + density[:-1]), include_initial=True)
        return np.interp(np.multiply(probabilities, cumulative[-1]), cumulative, points)

    def is_high_at(self, bound: float) -> bool:
        """Return whether the density is still high at `bound`."""
        is_near = np.abs(self.nodes - bound) <= 0.02 * self.sd
        return bool(self.density.max(initial=0, where=is_near) >= _HIGH_DENSITY_FRACTION * self.density.max())


@dataclass(frozen=True, eq=False)
class PlanarIntegral:
    """The result of `integrate_planar`. Its checked values are NaN unless it converged."""

    log_density: LogDensity
    box: Box
    marginals: tuple[Marginal, Marginal]

    @property
    def has_mass(self) -> bool:
        """Whether both orders found a point of positive density."""
        return all(np.isfinite(marginal.log_normalizer) for marginal in self.marginals)

    @property
    def relative_error(self) -> float:
        """The largest of the two error estimates and the relative difference between the two total masses."""
        first, second = self.marginals
        difference = abs(first.log_normalizer - second.log_normalizer)
        return float(np.max([first.relative_error, second.relative_error, difference]))

    @property
    def is_converged(self) -> bool:
        """Whether `relative_error` is within MAX_RELATIVE_ERROR."""
        return self.relative_error <= MAX_RELATIVE_ERROR

    @property
    def mean(self) -> Array:
        """The mean of each coordinate. One that differs from zero only by the quadrature's error is zero."""
        means = [0 if abs(marginal.mean) < 1e-7 * marginal.sd else marginal.mean for marginal in self.marginals]
        return np.where(self.is_converged, means, np.nan)

    @property
    def sd(self) -> Array:
        """The standard deviation of each coordinate."""
        return np.where(self.is_converged, [marginal.sd for marginal in self.marginals], np.nan)

    def compute_marginal_density(self, axis: int, values: Array) -> Array:
        """Return the marginal density of coordinate `axis` at `values`."""
        if not self.is_converged:
            return np.full(np.shape(values), np.nan)
        return self.marginals[axis].interpolate_density(values)

    def list_high_sides(self) -> list[tuple[int, float]]:
        """Return the axis and the value of each side of the box where the marginal density is high."""
        return [(axis, bound) for axis in (0, 1) for bound in self.box[axis] if self.marginals[axis].is_high_at(bound)]

    @cached_property
    def grid(self) -> Grid:
        """The density on cells that are narrow where the marginals are high, and reach far into the tails."""
        # The cells are also narrow at both ends, where the density may have a jump or a pole.
        probabilities = np.clip((1 - np.cos(np.linspace(0, np.pi, _GRID_CELL_COUNT + 1))) / 2, 1e-5, 1 - 1e-5)
        with suppress_float_warnings():
            x_edges, y_edges = (marginal.compute_quantiles(probabilities, 0.35) for marginal in self.marginals)
            return Grid.from_edges(self.log_density, x_edges, y_edges)


def _list_edges(span: Span, panel_count: int, breakpoints: Sequence[float]) -> Array:
    """Return equal panels, divided further at `breakpoints`, at 0, and at powers of 100 in a wide span."""
    low, high = span
    powers = 100.0 ** np.arange(16)
    powers = powers[powers < (high - low) / panel_count / 4]
    inner = [point for point in breakpoints if low < point < high][:_MAX_BREAKPOINTS]
    edges = np.concatenate([np.linspace(low, high, panel_count + 1), [0], powers, -powers, inner])
    return np.unique(edges[(edges >= low) & (edges <= high)])


def _integrate_marginal(
    log_density: LogDensity, axis: int, edges: Sequence[Array], max_evaluations: int, progress: Progress | None
) -> Marginal:
    """Integrate with coordinate `axis` as the outer variable."""
    budget, max_log_mass = EvaluationBudget(max_evaluations), -np.inf

    def integrate_rows(outer_values: Array, log_widths: Array) -> tuple[Array, Array]:
        """Return the log of the inner integral at each of `outer_values`, and its relative error."""
        row_count = len(outer_values)
        if budget.remaining < 0:
            return np.full(row_count, -np.inf), np.ones(row_count)

        def evaluate_inner(nodes: Array, rows: Array) -> tuple[Array, None]:
            if progress:
                evaluation_count = max_evaluations - budget.remaining
                progress((axis + evaluation_count / (evaluation_count + _TYPICAL_EVALUATIONS)) / 2)
            budget.remaining -= nodes.size
            outer = outer_values[rows, None]
            values = log_density((nodes, outer) if axis else (outer, nodes))
            return np.where(values < np.inf, values, -np.inf), None

        def compute_deficits(log_integrals: Array) -> Array:
            nonlocal max_log_mass
            log_masses = log_integrals + log_widths
            max_log_mass = max(max_log_mass, float(log_masses.max()))
            return max_log_mass - _MAX_RELEVANT_LOG_DEPTH - log_masses

        panels = refine_panels(
            evaluate_inner, edges[1 - axis], row_count, _INNER_TOLERANCE, budget, compute_deficits=compute_deficits
        )
        log_mass, log_error = (
            sum_logs_by_row(values, panels.row, row_count) for values in (panels.log_mass, panels.log_error)
        )
        return log_mass, np.nan_to_num(np.exp(log_error - log_mass))

    def evaluate_outer(nodes: Array, rows: Array) -> tuple[Array, Array]:
        log_widths = np.log(np.ptp(nodes, axis=1)).repeat(nodes.shape[1])
        batches = np.array_split(np.stack([nodes.ravel(), log_widths]), -(-nodes.size // _ROWS_PER_BATCH), axis=1)
        log_mass, errors = np.concatenate([integrate_rows(*batch) for batch in batches], axis=1)
        return log_mass.reshape(nodes.shape), errors.reshape(nodes.shape)

    panels = refine_panels(evaluate_outer, edges[axis], 1, _OUTER_TOLERANCE, budget, weights_moments=True)
    log_total = float(special.logsumexp(panels.log_mass))
    log_errors = np.logaddexp(panels.log_error, panels.log_inherited_error) + compute_log_moment_weights(panels)
    error = np.inf if budget.remaining < 0 else float(np.exp(log_errors - log_total).sum())
    nodes, first_indices, node_indices = np.unique(panels.nodes.ravel(), return_index=True, return_inverse=True)
    masses = np.bincount(node_indices, panels.compute_node_masses(log_total).ravel())
    return Marginal(nodes, np.exp(panels.log_density.take(first_indices) - log_total), masses, log_total, error)


def integrate_planar(
    log_density: LogDensity,
    box: Box,
    *,
    panel_count: int = 8,
    breakpoints: Sequence[float] = (),
    max_evaluations: int = MAX_EVALUATIONS,
    progress: Progress | None = None,
) -> PlanarIntegral:
    """Integrate exp(log_density) over the finite `box`. A log density of NaN or +inf counts as zero density.

    Each side starts with `panel_count` panels, which are also divided at `breakpoints`: places where a narrow feature
    may be. A peak that no node sees, even through its tails, is missed. Each order stops after about
    `max_evaluations` evaluations of the density.
    """
    edges = [_list_edges(span, panel_count, breakpoints) for span in box]
    with suppress_float_warnings():
        first, second = (_integrate_marginal(log_density, axis, edges, max_evaluations, progress) for axis in (0, 1))
    return PlanarIntegral(log_density, box, (first, second))
