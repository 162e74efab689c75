"""Finds the modes of a target in any dimension, with a normal approximation at each, from which chains can start."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
lazy from scipy import optimize

from explorer.core.arrays import Array
from explorer.sampling.metric import Metric
from explorer.sampling.targets.base import Target
from explorer.sampling.work_budget import WorkBudget, estimate_gradient_seconds

# The finite-difference step of the Hessian, in the standard deviations of the previous approximation.
_DIFFERENCE_STEP = 1e-4
# The floor of a whitened curvature, which lets an approximation widen a hundredfold in one iteration.
_MIN_CURVATURE = 1e-4
_STEP_LENGTHS = np.array([0, 1, 2, 4, 16, 0.5, 0.2, 0.03, 3e-3, 1e-4, 1e-6])
_TOLERANCE = 2e-3
_MAX_ITERATIONS = 150
_MAX_ITERATIONS_AFTER_BEST = 8
_MAX_START_COUNT = 8
_SECONDS_FOR_STARTS = 0.012
_MAX_NEWTON_SECONDS = 0.2
_MAX_SEARCH_SECONDS = 4.0
_PROBE_COUNT = 16


@dataclass(frozen=True, eq=False)
class Mode:
    """A local maximum. `metric` is the shape of its normal approximation, over the free coordinates only."""

    position: Array
    log_density: float
    metric: Metric

    @property
    def log_mass(self) -> float:
        """The Laplace approximation of the mode's log probability, up to a constant."""
        factor = self.metric.factor
        return self.log_density + float(
            np.log(factor).sum() if self.metric.is_diagonal else np.linalg.slogdet(factor)[1]
        )


def _estimate_newton_seconds(target: Target, free_count: int) -> float:
    return estimate_gradient_seconds(0, target.point_seconds, free_count + 6) + 4e-10 * free_count**3


def count_starts(target: Target, free_count: int) -> int:
    """Return how many starting points `find_modes` can afford."""
    return int(np.clip(_SECONDS_FOR_STARTS / _estimate_newton_seconds(target, free_count), 1, _MAX_START_COUNT))


def _displace(position: Array, is_free: Array, displacements: Array) -> Array:
    """Return each column of `position` plus its (free, m) slice of `displacements`, as (dimension, columns × m)."""
    points = np.repeat(position[:, :, None], displacements.shape[2], axis=2)
    points[is_free] += displacements.transpose(1, 0, 2)
    return points.reshape(len(points), -1)


def _take_newton_step(target: Target, position: Array, is_free: Array, factors: Array) -> tuple[Array, ...]:
    """Return the new positions, log densities and factors, the gains in log density, and which curvatures are sound."""
    start_count, free_count = factors.shape[:2]
    offsets = np.concatenate([np.zeros((start_count, free_count, 1)), _DIFFERENCE_STEP * factors], axis=2)
    gradients = target.compute_log_density_and_gradient(_displace(position, is_free, offsets))[1][is_free]
    whitened = factors.mT @ gradients.reshape(free_count, start_count, -1).transpose(1, 0, 2)
    precision = np.clip(np.nan_to_num((whitened[:, :, :1] - whitened[:, :, 1:]) / _DIFFERENCE_STEP), -1e100, 1e100)
    curvatures, rotations = np.linalg.eigh((precision + precision.mT) / 2)
    is_sound = ((curvatures > 0.1) & (curvatures < 10)).all(axis=1)
    # With absolute curvatures, the step goes uphill near a saddle point too.
    floors = np.maximum(1e-12 * np.abs(curvatures).max(axis=1, keepdims=True), _MIN_CURVATURE)
    rotations /= np.sqrt(np.maximum(np.abs(curvatures), floors))[:, None]
    factors = np.clip(factors @ rotations, -1e30, 1e30)
    candidates = _displace(position, is_free, factors @ (rotations.mT @ whitened[:, :, :1]) * _STEP_LENGTHS)
    candidates[:, :: len(_STEP_LENGTHS)] = position
    log_densities = target.compute_log_density(candidates).reshape(start_count, -1)
    best = log_densities.argmax(axis=1) + np.arange(start_count) * len(_STEP_LENGTHS)
    log_density = log_densities.ravel()[best]
    return candidates[:, best], log_density, factors, log_density - log_densities[:, 0], is_sound


def estimate_curvatures(target: Target, position: Array, steps: Array, rng: Generator) -> Array:
    """Return minus the diagonal of the Hessian at `position`, from random differences of the sizes `steps`.

    The estimate is exact if the coordinates with a nonzero step are conditionally independent.
    """
    signs = rng.choice([-1.0, 1.0], (len(position), _PROBE_COUNT))
    points = np.column_stack([position, position[:, None] + steps[:, None] * signs])
    gradients = target.compute_log_density_and_gradient(points)[1]
    return ((gradients[:, :1] - gradients[:, 1:]) * signs).mean(axis=1) / np.where(steps > 0, steps, np.inf)


def _search_without_hessian(target: Target, position: Array, is_free: Array, budget: WorkBudget) -> Mode:
    """Run L-BFGS several times, each in coordinates scaled by the latest diagonal curvature."""
    rng, scale = np.random.default_rng(0), np.where(is_free, 1e-2, 0.0)
    seconds = estimate_gradient_seconds(target.call_seconds, target.point_seconds, 1) + 2e-4

    def compute_objective(offset: Array) -> tuple[float, Array]:
        budget.spend(seconds)
        log_density, gradient = target.compute_log_density_and_gradient((position + scale * offset)[:, None])
        return min(-float(log_density[0]), 1e100), -scale * gradient[:, 0]

    for round_index in range(5):
        curvatures = np.abs(estimate_curvatures(target, position, _DIFFERENCE_STEP * scale, rng))
        scale = np.fmin(1 / np.sqrt(curvatures), 100 * scale)
        if round_index < 4:
            options = {"maxfun": int(np.clip(_MAX_SEARCH_SECONDS / 5 / seconds, 10, 300)), "gtol": 1e-2, "ftol": 0}
            result = optimize.minimize(compute_objective, 0 * position, jac=True, method="L-BFGS-B", options=options)
            position = position + scale * result.x
    return Mode(position, float(target.compute_log_density(position[:, None])[0]), Metric(scale[is_free, None]))


def find_modes(target: Target, starts: Array, is_free: Array, budget: WorkBudget) -> list[Mode]:
    """Climb from each column of `starts` along the free coordinates. Return the distinct modes, the heaviest first.

    If no climb converges, as on an improper posterior, the highest point reached is returned.
    """
    free_count, start_count = int(is_free.sum()), starts.shape[1]
    if (seconds := _estimate_newton_seconds(target, free_count)) > _MAX_NEWTON_SECONDS:
        return [_search_without_hessian(target, starts[:, 0], is_free, budget)]
    position, log_density = starts.copy(), np.full(start_count, -np.inf)
    factors = 1e-2 * np.maximum(np.abs(starts[is_free].T), 1)[:, :, None] * np.eye(free_count)
    stall_counts, remaining_count = np.zeros(start_count), _MAX_ITERATIONS_AFTER_BEST
    for _ in range(min(_MAX_ITERATIONS, int(_MAX_SEARCH_SECONDS / (seconds * start_count)))):
        is_active = stall_counts < 4
        if not is_active.any() or not remaining_count:
            break
        budget.spend(seconds * is_active.sum() + 4 * target.call_seconds)
        position[:, is_active], log_density[is_active], factors[is_active], gains, is_sound = _take_newton_step(
            target, position[:, is_active], is_free, factors[is_active]
        )
        stall_counts[is_active] = np.where(gains < _TOLERANCE, stall_counts[is_active] + np.where(is_sound, 4, 1), 0)
        if stall_counts[log_density.argmax()] >= 4:
            remaining_count -= 1
    indices = np.flatnonzero(stall_counts >= 4).tolist() or [int(log_density.argmax())]
    modes: list[Mode] = []
    for index in sorted(indices, key=lambda index: -log_density[index]):
        differences = (mode.metric.whiten((position[:, index] - mode.position)[is_free, None]) for mode in modes)
        if all(np.abs(difference).max() > 2 for difference in differences):
            modes.append(Mode(position[:, index], float(log_density[index]), Metric(factors[index])))
    # A climb that stalls on a plateau has a very wide approximation, which overstates its mass.
    modes = [mode for mode in modes if mode.log_density >= modes[0].log_density - 10 - free_count / 2]
    return sorted(modes, key=lambda mode: -mode.log_mass)


def calibrate_mode(target: Target, mode: Mode, is_free: Array) -> Mode:
    """Rescale each axis of the approximation until the log density falls by about a half along it.

    The Hessian alone misleads at a kink, at a bound, and where the density is nearly flat.
    """
    if _estimate_newton_seconds(target, len(mode.metric.factor)) > _MAX_NEWTON_SECONDS:
        return mode
    factor = mode.metric.dense_factor.copy()
    indices, has_shrunk = np.arange(len(factor)), np.zeros(len(factor), bool)
    for _ in range(25):
        axes = np.concatenate([factor[:, indices], -factor[:, indices]], axis=1)
        log_densities = target.compute_log_density(_displace(mode.position[:, None], is_free, axes[None]))
        drops = (mode.log_density - log_densities).reshape(2, -1)
        is_wide = ~(drops.min(axis=0) < 2) | ((drops.max(axis=0) > 20) & (drops.max(axis=0) < np.inf))
        is_narrow = (drops.max(axis=0) < 0.03) & ~has_shrunk[indices]
        has_shrunk[indices] |= is_wide
        factor[:, indices] *= np.select([is_wide, is_narrow], [0.4, 2.5], 1)
        if not len(indices := indices[is_wide | is_narrow]):
            break
    return Mode(mode.position, mode.log_density, Metric(factor))


def draw_from_modes(target: Target, modes: Sequence[Mode], is_free: Array, count: int, rng: Generator) -> Array:
    """Return `count` draws of positive density from the approximations, divided among the modes by their masses."""
    masses = np.nan_to_num(np.exp(np.array([mode.log_mass for mode in modes]) - modes[0].log_mass))
    masses[0] = 1
    indices = np.searchsorted(masses.cumsum(), (np.arange(count) + 0.5) / count * masses.sum())
    owners = [modes[index] for index in indices.tolist()]
    noise = rng.standard_normal((count, int(is_free.sum())))
    offsets = np.array(
        [
            mode.metric.factor[:, 0] * row if mode.metric.is_diagonal else mode.metric.factor @ row
            for mode, row in zip(owners, noise, strict=True)
        ]
    )
    centres = np.column_stack([mode.position for mode in owners])
    floors = np.array([mode.log_density for mode in owners]) - np.square(noise).sum(axis=1) - 3
    for _ in range(30):
        position = _displace(centres, is_free, offsets[:, :, None])
        if not (is_low := ~(target.compute_log_density(position) > floors)).any():
            return position
        offsets[is_low] /= 2
    return np.where(is_low, centres, position)
