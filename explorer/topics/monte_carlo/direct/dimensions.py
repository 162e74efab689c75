"""A standard normal target in many dimensions, and a normal proposal whose standard deviation is `spread`."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import special

from explorer.core.arrays import Real
from explorer.topics.monte_carlo.direct.draws import Draws, spawn_generators


def compute_acceptance_rate(dimension: Real, spread: Real) -> Real:
    """Return the probability that rejection sampling accepts a draw."""
    return np.power(spread, -1.0 * dimension)


def compute_ess_fraction(dimension: Real, spread: Real) -> Real:
    """Return the effective sample size of importance sampling, as a fraction of the number of draws."""
    return np.power(np.sqrt(2 * spread**2 - 1) / spread**2, dimension)


def draw_by_rejection(dimension: int, spread: float, seed: int, block_sizes: Iterable[int]) -> Iterator[Draws]:
    """Yield the proposals' distances from the centre, which decide their acceptance. The mean of x₁² is estimated."""
    proposal_rng, uniform_rng = spawn_generators(seed)
    for size in block_sizes:
        squares, uniforms = spread**2 * proposal_rng.chisquare(dimension, size), uniform_rng.random(size)
        is_accepted = np.log(uniforms) < -0.5 * squares * (1 - spread**-2)
        yield Draws(np.sqrt(squares), uniforms, squares / dimension, is_accepted.astype(float))


def compute_distance_density(distance: Real, dimension: Real, spread: Real) -> Real:
    """Return the density of a normal point's distance from its mean: a scaled chi distribution."""
    radius, half_dimension = distance / spread, dimension / 2
    log_kernel = special.xlogy(dimension - 1, radius) - radius * radius / 2
    return np.exp(log_kernel - (half_dimension - 1) * np.log(2) - special.gammaln(half_dimension)) / spread
