"""Warm-up: the step size and the mass matrix are learned from all chains together, in windows of growing length."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.sampling.metric import Metric
from explorer.sampling.samplers.base import Sampler, SamplerParameters, State, get_gradient
from explorer.sampling.work_budget import WorkBudget, estimate_transition_seconds

MAX_DENSE_DIMENSION = 600

_WINDOW_LENGTHS = (12, 20, 30, 45, 70, 100, 150)
_MIN_WINDOW_COUNT = 2
_FINAL_STEP_COUNT = 16
# A window that changes no scale by more than this factor ends the adaptation of the metric.
_MAX_SCALE_CHANGE = 1.7
# A quarter of the period of a standard normal, at which HMC draws independently.
_INTEGRATION_TIME = 1.6
_MAX_TIME_FACTOR = 4
_MAX_LEAPFROG_STEP_SIZE = 0.55
_MAX_BUDGET_FRACTION = 0.3


@dataclass(frozen=True, eq=False)
class WarmUp:
    """The chains during or after warm-up. `positions` are the latest draws, as (dimension, draws)."""

    parameters: SamplerParameters
    state: State
    positions: Array
    step_count: int = 0


def embed_metric(metric: Metric, is_free: Array) -> Metric:
    """Return a metric over all coordinates that equals `metric` on the free ones, and freezes the others."""
    factor = np.zeros((len(is_free), 1 if metric.is_diagonal else len(is_free)))
    factor[np.ix_(is_free, [True] if metric.is_diagonal else is_free)] = metric.factor
    return Metric(factor)


def _compute_matrix_power(matrix: Array, exponent: float) -> Array:
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    return (eigenvectors * np.maximum(eigenvalues, 1e-12) ** exponent) @ eigenvectors.T


def estimate_metric(metric: Metric, positions: Array, gradients: Array) -> tuple[Metric, float]:
    """Return a better metric, and the largest factor by which it changes a scale. Both arrays are (dimension, draws).

    The inverse mass matrix is the geometric mean of the draws' covariance and the inverse of the gradients' covariance
    (Seyboldt et al., nutpie). For a normal target that is exact even before the chains have mixed.
    """
    dimension, draw_count = positions.shape
    deviations = metric.whiten(positions - positions.mean(axis=1, keepdims=True))
    scores = metric.factor * gradients if metric.is_diagonal else metric.factor.T @ gradients
    scores = np.nan_to_num(scores - scores.mean(axis=1, keepdims=True))
    scale = np.sqrt(deviations.std(axis=1, keepdims=True) / scores.std(axis=1, keepdims=True))
    scale = np.clip(np.where(scale > 0, scale, 0.3), 1e-3, 30)
    change = float(np.exp(np.abs(np.log(scale)).max()))
    if dimension > MAX_DENSE_DIMENSION:
        return Metric(metric.factor * scale), change
    deviations, scores = deviations / scale, scores * scale
    # Adding the same multiple of the identity to both shrinks the estimate towards the diagonal one.
    ridge = (1e-3 + dimension / draw_count) * np.median(np.square(scores).mean(axis=1)) * np.eye(dimension)
    covariance, score_covariance = (values @ values.T / draw_count + ridge for values in (deviations, scores))
    if not (np.isfinite(covariance).all() and np.isfinite(score_covariance).all() and ridge.any()):
        return Metric(metric.dense_factor * scale.T), change
    root = np.linalg.cholesky(score_covariance + 1e-12 * np.diag(score_covariance.diagonal()))
    correction = np.linalg.solve(root.T, _compute_matrix_power(root.T @ covariance @ root, 0.25))
    change = max(change, float(np.linalg.norm(correction, 2)) / (1 + np.sqrt(dimension / draw_count)))
    return Metric(metric.dense_factor * scale.T @ correction), change


def tune_step_size(
    sampler: Sampler, warm_up: WarmUp, step_count: int, rng: Generator, budget: WorkBudget
) -> tuple[WarmUp, Array]:
    """Take `step_count` steps, moving the step size towards the sampler's target acceptance rate after each.

    Return the new state of the warm-up, and the gradients at its `positions` if the sampler uses them.
    """
    parameters, state = warm_up.parameters, warm_up.state
    positions, gradients, step_sizes = [], [], []
    dimension, chain_count = state.position.shape
    max_step_size = _MAX_LEAPFROG_STEP_SIZE if sampler.uses_leapfrog else np.inf
    for index, noise in enumerate(sampler.draw_noise(rng, step_count, (dimension, chain_count))):
        transition = sampler.step(noise, state, parameters)
        state = transition.state
        budget.spend(estimate_transition_seconds(sampler, parameters, chain_count, transition.evaluation_count))
        if sampler.target_acceptance_rate:
            excess_rate = np.mean(transition.acceptance_rate) - sampler.target_acceptance_rate
            step_size = parameters.step_size * np.exp(excess_rate * 3 / np.sqrt(index + 4))
            parameters = replace(parameters, step_size=float(np.clip(step_size, 1e-9, max_step_size)))
        step_sizes.append(parameters.step_size)
        # The first steps still reflect the previous window.
        if index >= step_count // 5:
            positions.append(state.position)
            if sampler.uses_gradient:
                gradients.append(gradient := get_gradient(state, parameters.target))
                state = state._replace(gradient=gradient)
    parameters = replace(parameters, step_size=float(np.exp(np.log(step_sizes[step_count // 2 :]).mean())))
    warm_up = WarmUp(parameters, state, np.hstack(positions), warm_up.step_count + step_count)
    return warm_up, np.hstack(gradients) if gradients else np.empty((dimension, 0))


def adapt_in_windows(sampler: Sampler, warm_up: WarmUp, is_free: Array, rng: Generator, budget: WorkBudget) -> WarmUp:
    """Adapt the metric, the step size and the integration time of HMC, for as many windows as the metric changes.

    The metric of `warm_up` covers the free coordinates only; that of the result covers all.
    """
    metric, start_seconds = warm_up.parameters.metric, budget.spent
    step_size = min(_MAX_LEAPFROG_STEP_SIZE, len(metric.factor) ** -0.25)
    parameters = replace(warm_up.parameters, integration_time=_INTEGRATION_TIME, step_size=step_size)
    for index, length in enumerate(_WINDOW_LENGTHS):
        parameters = replace(parameters, metric=embed_metric(metric, is_free))
        warm_up, gradients = tune_step_size(sampler, replace(warm_up, parameters=parameters), length, rng, budget)
        positions = warm_up.positions[is_free]
        metric, change = estimate_metric(metric, positions, gradients[is_free])
        # A coordinate that is wider than the metric implies needs a longer trajectory.
        ratio = np.nan_to_num(positions.std(axis=1) / metric.marginal_scale[:, 0], nan=1).max()
        # The largest of many noisy ratios overstates the true one.
        ratio /= 1 + np.sqrt(2 * np.log(len(positions)) / positions.shape[1])
        integration_time = _INTEGRATION_TIME * float(np.clip(ratio, 1, _MAX_TIME_FACTOR))
        step_size = max(warm_up.parameters.step_size, step_size / 2) if change > 3 else warm_up.parameters.step_size
        parameters = replace(warm_up.parameters, integration_time=integration_time, step_size=step_size)
        is_settled = (
            index + 1 >= _MIN_WINDOW_COUNT and change < _MAX_SCALE_CHANGE and positions.shape[1] > len(positions)
        )
        if is_settled or budget.spent - start_seconds > _MAX_BUDGET_FRACTION * budget.limit / 2:
            break
    warm_up = replace(warm_up, parameters=replace(parameters, metric=embed_metric(metric, is_free)))
    return tune_step_size(sampler, warm_up, _FINAL_STEP_COUNT, rng, budget)[0]
