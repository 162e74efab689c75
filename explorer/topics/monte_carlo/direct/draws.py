"""Weighted draws, made in blocks, and the estimate that they give as their number grows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from explorer.core.arrays import Array, Real
from explorer.core.formula import Formula
from explorer.topics.monte_carlo.direct.target import IntervalDensity


@dataclass(frozen=True, eq=False)
class Draws:
    """A block of draws.

    Attributes:
        x: The draws.
        y: The second coordinate of each in the figure.
        values: The values of the function whose mean is estimated.
        weights: The weights, divided by exp(`log_weight_scale`). A rejected draw has weight zero.
    """

    x: Array
    y: Array
    values: Array
    weights: Array
    log_weight_scale: float = 0

    @classmethod
    def concatenate(cls, blocks: Sequence[Draws], count: int) -> Self:
        """Return the first `count` draws of `blocks`, with their weights on the scale of the first block."""
        scale = blocks[0].log_weight_scale
        columns = (
            (block.x, block.y, block.values, block.weights * np.exp(block.log_weight_scale - scale)) for block in blocks
        )
        x, y, values, weights = (np.concatenate(parts)[:count] for parts in zip(*columns, strict=True))
        return cls(x, y, values, weights, scale)


class Estimate(NamedTuple):
    """A self-normalised estimate, at one sample size or as arrays over several.

    Attributes:
        mean: The weighted mean.
        se: Its standard error, by the delta method.
        ess: Kish's effective sample size.
        accepted_count: The number of draws of positive weight.
        unweighted_mean: The plain mean of those draws.
    """

    mean: Real
    se: Real
    ess: Real
    accepted_count: Real
    unweighted_mean: Real

    def select(self, index: int) -> Estimate:
        """Return the estimate at one of the sample sizes."""
        return Estimate(*(float(array[index]) for array in self))


# The power of the weight in each of the sums that RunningEstimate keeps.
_WEIGHT_POWERS = np.array([0, 0, 1, 1, 2, 2, 2])


class RunningEstimate:
    """Accumulates blocks of draws in constant memory, and records the estimate at each of the increasing `sizes`."""

    def __init__(self, sizes: Array) -> None:
        self._sizes, self._count = sizes, 0
        self._sums, self._recorded_sums = np.zeros(len(_WEIGHT_POWERS)), list[Array]()
        self._log_weight_scale = -np.inf
        # Deviations from the first accepted value are summed, so that a large offset costs no digits.
        self._offset = 0.0

    def add_block(self, draws: Draws) -> None:
        """Add the next block."""
        is_accepted = draws.weights > 0
        weights = draws.weights
        if is_accepted.any():
            scale = max(self._log_weight_scale, draws.log_weight_scale)
            if self._sums[0]:
                self._sums *= np.exp((self._log_weight_scale - scale) * _WEIGHT_POWERS)
            else:
                self._offset = float(draws.values[is_accepted.argmax()])
            weights, self._log_weight_scale = weights * np.exp(draws.log_weight_scale - scale), scale
        deviations = np.where(is_accepted, draws.values - self._offset, 0)
        weighted = weights * deviations
        terms = is_accepted, deviations, weights, weighted, weights * weights, weights * weighted, weighted * weighted
        ends = self._sizes[(self._sizes > self._count) & (self._sizes <= self._count + len(weights))] - self._count
        starts = np.append(0, ends[ends < len(weights)])
        sums = self._sums + np.cumsum([np.add.reduceat(term, starts, dtype=float) for term in terms], axis=1).T
        self._recorded_sums.extend(sums[: len(ends)])
        self._sums, self._count = sums[-1].copy(), self._count + len(weights)

    def compute_estimates(self) -> Estimate:
        """Return the estimate at each size reached so far."""
        count, deviation, weight, weighted, weight_square, cross, weighted_square = np.transpose(self._recorded_sums)
        shift = weighted / weight
        scatter = weighted_square - 2 * shift * cross + shift**2 * weight_square
        se = np.where(count > 1, np.sqrt(np.maximum(scatter, 0)) / weight, np.nan)
        ess = np.where(weight_square > 0, weight**2 / weight_square, 0)
        return Estimate(self._offset + shift, se, ess, count, self._offset + deviation / count)


def spawn_generators(seed: int) -> list[np.random.Generator]:
    """Return a generator for each of two coordinates, so that a longer run begins with the draws of a shorter one."""
    return np.random.default_rng(seed).spawn(2)


def draw_square_points(seed: int, block_sizes: Iterable[int]) -> Iterator[Draws]:
    """Yield uniform points on the square from −1 to 1. The value of a point is 4 inside the unit circle, else 0."""
    generators = spawn_generators(seed)
    for size in block_sizes:
        x, y = (rng.uniform(-1, 1, size) for rng in generators)
        yield Draws(x, y, np.where(x * x + y * y <= 1, 4.0, 0.0), np.ones(size))


def draw_by_inversion(
    target: IntervalDensity, function: Formula, seed: int, block_sizes: Iterable[int]
) -> Iterator[Draws]:
    """Yield draws from `target` by inverse transform sampling."""
    rng = spawn_generators(seed)[0]
    for size in block_sizes:
        x = target.ppf(rng.random(size))
        values = function(x)
        yield Draws(x, values, values, np.ones(size))
