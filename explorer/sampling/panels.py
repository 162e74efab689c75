"""Adaptive Clenshaw–Curtis panels for many densities at once, each with its mass at an unknown place and scale.

A panel is split while its quadrature error matters, or while the slope of the log density between its nodes could hide
a peak that matters. The second rule finds a narrow peak from its tails, where the density itself underflows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from explorer.core.arrays import Array

# Takes nodes as (panels, nodes) and each panel's row; returns log densities and the relative errors of the densities.
type RowLogDensity = Callable[[Array, Array], tuple[Array, Array | None]]


def _compute_weights(nodes: Array) -> Array:
    """Return the weights of the interpolatory rule with `nodes` on [0, 1]."""
    integrals = [0 if degree % 2 else 1 / (1 - degree**2) for degree in range(len(nodes))]
    return np.linalg.solve(chebyshev.chebvander(2 * nodes - 1, len(nodes) - 1).T, integrals)


_NODES = (1 - np.cos(np.linspace(0, np.pi, 17))) / 2
_WEIGHTS = _compute_weights(_NODES)
# The difference between the rule and the one on every second node.
_ERROR_WEIGHTS = _WEIGHTS.copy()
_ERROR_WEIGHTS[::2] -= _compute_weights(_NODES[::2])

_CHILD_EDGES = np.linspace(0, 1, 5)
_MAX_DEPTH = 100
# The fall of the log density between neighbouring nodes above which a peak may lie between them.
_MAX_RESOLVED_FALL = 4
# A hidden peak is ignored if its greatest possible mass is this far below the total, in logarithms.
_NEGLIGIBLE_LOG_MASS = -12
# The error allowed in the log mass of a row that does not matter, as a fraction of its deficit.
_ROUGH_LOG_TOLERANCE = 0.1
# The relative rounding error of a log density, and the narrowest panel relative to its position.
_ROUNDING_ERROR = 1e-14


class Panels(NamedTuple):
    """Panels of several rows. Arrays have one entry for each panel, and `log_density` one for each node too."""

    row: Array
    left: Array
    width: Array
    log_density: Array
    log_mass: Array
    log_error: Array  # of the quadrature on the panel
    log_inherited_error: Array  # of its mass, from the errors of the density at its nodes
    log_hidden_mass: Array  # the greatest mass of a peak between its nodes

    @property
    def nodes(self) -> Array:
        """The nodes of each panel."""
        return self.left[:, None] + self.width[:, None] * _NODES

    def compute_node_masses(self, log_total: float) -> Array:
        """Return the quadrature's mass at each node, as a fraction of exp(log_total)."""
        return np.exp(self.log_density - log_total) * self.width[:, None] * _WEIGHTS


@dataclass
class EvaluationBudget:
    """The number of density evaluations that remain. Refinement stops when the next round would exceed it."""

    remaining: int


def _is_near_maximum(values: Array) -> Array:
    """Return whether each interval between nodes is among the two on either side of a local maximum of `values`."""
    padded = np.full((len(values), values.shape[1] + 2), -np.inf)
    padded[:, 1:-1] = values
    is_maximum = np.zeros(padded.shape, bool)
    is_maximum[:, 1:-1] = (values >= padded[:, :-2]) & (values >= padded[:, 2:])
    return is_maximum[:, :-3] | is_maximum[:, 1:-2] | is_maximum[:, 2:-1] | is_maximum[:, 3:]


def _evaluate_panels(log_density: RowLogDensity, row: Array, left: Array, width: Array) -> Panels:
    values, relative_errors = log_density(left[:, None] + width[:, None] * _NODES, row)
    peak = values.max(axis=1)
    offset = np.where(np.isfinite(peak), peak, 0)
    # The floor avoids exponentials that underflow, which are slow.
    density, log_scale = np.exp(np.maximum(values - offset[:, None], -700)), peak + np.log(width)
    inherited = np.zeros(len(row)) if relative_errors is None else (density * relative_errors) @ _WEIGHTS
    falls = np.abs(np.diff(values, axis=1))
    is_unresolved = (falls > _MAX_RESOLVED_FALL + _ROUNDING_ERROR * np.abs(offset[:, None])) & (falls < np.inf)
    bounds = np.where(
        is_unresolved & _is_near_maximum(values), np.maximum(values[:, 1:], values[:, :-1]) + falls, -np.inf
    )
    return Panels(
        row,
        left,
        width,
        values,
        log_scale + np.log(density @ _WEIGHTS),
        log_scale + np.log(np.abs(density @ _ERROR_WEIGHTS)),
        log_scale + np.log(inherited),
        bounds.max(axis=1) + np.log(width),
    )


def sum_logs_by_row(log_values: Array, row: Array, row_count: int) -> Array:
    """Return the log of the sum of exp(log_values) in each row."""
    peaks = np.full(row_count, -np.inf)
    np.maximum.at(peaks, row, log_values)
    offsets = np.where(np.isfinite(peaks), peaks, 0)
    return offsets + np.log(np.bincount(row, np.exp(log_values - offsets[row]), row_count))


def compute_log_moment_weights(panels: Panels) -> Array:
    """Return log(1 + z²) for each panel of one row, where z is the largest standard score on the panel."""
    mass = np.exp(panels.log_mass - panels.log_mass.max())
    centres = panels.left + panels.width / 2
    distances = np.abs(centres - np.average(centres, weights=mass))
    variance = np.average(np.square(distances) + np.square(panels.width) / 12, weights=mass)
    return np.log1p(np.square(distances + panels.width / 2) / variance)


def refine_panels(
    log_density: RowLogDensity,
    edges: Array,
    row_count: int,
    tolerance: float,
    budget: EvaluationBudget,
    *,
    weights_moments: bool = False,
    compute_deficits: Callable[[Array], Array] | None = None,
) -> Panels:
    """Split the panels between `edges`, for each row, until the error of each is below `tolerance` of the row's mass.

    With `weights_moments` there is one row, and an error counts by its effect on the variance. Given the log mass of
    each row, `compute_deficits` returns how far it is below mattering; such a row needs only a rough logarithm.
    """
    rows = np.repeat(np.arange(row_count), len(edges) - 1)
    panels = _evaluate_panels(log_density, rows, np.tile(edges[:-1], row_count), np.tile(np.diff(edges), row_count))
    for _ in range(_MAX_DEPTH):
        row_totals = sum_logs_by_row(panels.log_mass, panels.row, row_count)
        log_reference = log_total = row_totals[panels.row]
        if weights_moments:
            log_reference = log_total - compute_log_moment_weights(panels)
        elif compute_deficits:
            log_reference = log_total + _ROUGH_LOG_TOLERANCE * np.fmax(compute_deficits(row_totals), 0)[panels.row]
        log_tolerance = np.log(tolerance + _ROUNDING_ERROR * np.abs(log_total))
        is_inaccurate = panels.log_error > np.maximum(log_reference + log_tolerance, panels.log_inherited_error)
        is_split = is_inaccurate | (panels.log_hidden_mass > log_reference + _NEGLIGIBLE_LOG_MASS)
        is_split &= panels.width > _ROUNDING_ERROR * np.abs(panels.left)
        child_count = np.count_nonzero(is_split) * (len(_CHILD_EDGES) - 1)
        if not child_count:
            break
        if child_count * len(_NODES) > budget.remaining:
            budget.remaining = -1
            break
        left, width = panels.left[is_split, None], panels.width[is_split, None]
        child_edges = left + width * _CHILD_EDGES
        child_rows = np.repeat(panels.row[is_split], len(_CHILD_EDGES) - 1)
        children = _evaluate_panels(log_density, child_rows, child_edges[:, :-1].ravel(), np.diff(child_edges).ravel())
        panels = Panels(*(np.concatenate([old[~is_split], new]) for old, new in zip(panels, children, strict=True)))
    return panels
