"""Adaptive Metropolis (Haario et al. 2001), which learns its proposal during warm-up only."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from explorer.core.arrays import Array
from explorer.sampling.metric import Metric
from explorer.sampling.samplers.base import SamplerParameters, State, StepCost, Transition
from explorer.sampling.samplers.metropolis import METROPOLIS, annotate_proposal
from explorer.sampling.step_annotations import Phase, Selection

_TARGET_ACCEPTANCE_RATE = 0.3
# The covariance is used once it rests on this many draws for each coordinate.
_MIN_DRAWS_PER_DIMENSION = 10


class CovarianceEstimate(NamedTuple):
    """Running moments of the chains.

    Attributes:
        step_count: The number of steps seen.
        means: Each chain's own mean, so that distant chains do not widen the proposal.
        covariance: The covariance within chains, in units of `initial_scale`.
        initial_scale: The marginal scale of the initial metric.
    """

    step_count: int
    means: Array
    covariance: Array
    initial_scale: Array


def _compute_proposal_shape(covariance: Array, step_count: int) -> Array | None:
    """Return the Cholesky factor of `covariance`, regularized and scaled to determinant 1, or None if it has none."""
    regularized = covariance + np.diag(covariance.diagonal() * (1e-8 + 1 / step_count**2))
    # LAPACK is called directly because NumPy's wrapper costs more than a whole step.
    factor, status = lapack.dpotrf(regularized, lower=True)
    if status or not np.isfinite(log_determinant := np.log(factor.diagonal()).sum()):
        return None
    return factor * np.exp(-log_determinant / len(factor))


def adapt_proposal(parameters: SamplerParameters, transition: Transition, step_index: int) -> SamplerParameters:
    """Update the proposal's shape from the chains' covariance, and its size from their acceptance rate."""
    position, metric = transition.state.position, parameters.metric
    dimension, chain_count = position.shape
    estimate = parameters.adaptation_state or CovarianceEstimate(
        0, position, np.zeros((dimension, dimension)), metric.marginal_scale
    )
    # Early steps are forgotten faster than in a plain average, so that a distant start has no lasting effect.
    gain, deviations = 3 / (step_index + 30), position - estimate.means
    scaled = deviations / estimate.initial_scale
    covariance = estimate.covariance + gain * (scaled @ scaled.T / chain_count - estimate.covariance)
    has_enough_draws = chain_count * step_index > _MIN_DRAWS_PER_DIMENSION * dimension
    if has_enough_draws and (shape := _compute_proposal_shape(covariance, step_index + 1)) is not None:
        metric = Metric(estimate.initial_scale * shape)
    excess_rate = np.count_nonzero(transition.acceptance_rate) / chain_count - _TARGET_ACCEPTANCE_RATE
    step_size = parameters.step_size * np.exp(excess_rate * 2 / (step_index + 4) ** 0.6)
    estimate = CovarianceEstimate(
        step_index + 1, estimate.means + gain * deviations, covariance, estimate.initial_scale
    )
    return replace(parameters, metric=metric, step_size=step_size, adaptation_state=estimate)


def annotate_step(
    state: State, transition: Transition, parameters: SamplerParameters, selection: Selection
) -> list[Phase]:
    """Explain the current proposal ellipse, and then one Metropolis step."""
    step_count = parameters.adaptation_state.step_count if parameters.adaptation_state else 0
    phases = annotate_proposal(state, transition.info, parameters, selection, 2)
    code = "learning" if step_count < parameters.adaptation_step_count else "learned"
    return [Phase(code, 1, phases[0].marks[:1], {"steps": step_count}), *phases]


ADAPTIVE = replace(
    METROPOLIS,
    name="adaptive",
    annotate=annotate_step,
    cost=StepCost(30e-6, 1e-7, 1, 1),
    target_acceptance_rate=None,
    adapt=adapt_proposal,
)
