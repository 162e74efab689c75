"""Rejection and importance sampling from a normal proposal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from explorer.core.arrays import Array, Real
from explorer.core.formula import Formula
from explorer.stats.quadrature import LogValues
from explorer.topics.monte_carlo.direct.draws import Draws, spawn_generators
from explorer.topics.monte_carlo.direct.target import IntervalDensity, refine_maximum


@dataclass(frozen=True)
class Proposal:
    """The proposal Normal(`centre`, `scale`) for `target`."""

    target: IntervalDensity
    centre: float
    scale: float

    @classmethod
    def fit_to_target(cls, target: IntervalDensity) -> Self:
        """Return the proposal at the target's mean with the highest acceptance rate, in round numbers."""
        mean, sd = float(target.distribution.mean), float(target.distribution.sd)
        if not (np.isfinite(mean) and 0 < sd < np.inf):
            mean, sd = float(target.ppf(0.5)), target.interquartile_range
        digits = 1 - int(np.floor(np.log10(sd)))
        scales = (round(sd * 1.25**power, digits) for power in range(1, 16))
        candidates = [cls(target, round(mean, digits) + 0.0, scale) for scale in scales]
        return min(candidates, key=lambda candidate: candidate.log_max_ratio)

    def logpdf(self, x: Real) -> Array:
        """Return the log density of the proposal."""
        return -0.5 * ((x - self.centre) / self.scale) ** 2 - np.log(self.scale * np.sqrt(2 * np.pi))

    def compute_log_ratio(self, x: Real) -> Array:
        """Return the log of the target's density over the proposal's."""
        return self.target.logpdf(x) - self.logpdf(x)

    @cached_property
    def _profile_log_ratios(self) -> Array:
        x, log_densities = self.target.profile
        return log_densities - self.logpdf(x)

    @cached_property
    def log_max_ratio(self) -> float:
        """The log of the smallest M for which M times the proposal covers the target."""
        return refine_maximum(self.compute_log_ratio, self.target.profile[0], self._profile_log_ratios)

    @cached_property
    def ess_fraction(self) -> float:
        """The limit of the effective sample size over the number of draws. A short run may show a far higher one."""
        x, log_densities = self.target.profile
        peak = x[np.argmax(log_densities + self._profile_log_ratios)]
        distribution = self.target.distribution
        integral = distribution.integrate(lambda x, _: LogValues(self.compute_log_ratio(x), 1.0), 1, np.array([[peak]]))
        # An integrand too steep to resolve still shows by its magnitude that the fraction underflows.
        return 0.0 if integral.log_magnitude[0] > 700 else float(np.minimum(np.exp(-integral.log_value[0]), 1))

    def compute_uncovered_mass(self, envelope: float) -> float:
        """Return the target's mass above an envelope that is `envelope` times the lowest one that covers it."""
        if envelope >= 1:
            return 0
        log_level = self.log_max_ratio + np.log(envelope)
        return self.target.compute_expectation(
            lambda x: np.maximum(-np.expm1(log_level - self.compute_log_ratio(x)), 0)
        )

    def _draw_proposals(self, rng: np.random.Generator, size: int) -> tuple[Array, Array]:
        x = self.centre + self.scale * rng.standard_normal(size)
        return x, self.compute_log_ratio(x)

    def draw_by_rejection(
        self, function: Formula, envelope: float, seed: int, block_sizes: Iterable[int]
    ) -> Iterator[Draws]:
        """Yield proposals. One accepted where the target exceeds the envelope has a weight that corrects for that."""
        proposal_rng, uniform_rng = spawn_generators(seed)
        log_level = self.log_max_ratio + np.log(envelope)
        for size in block_sizes:
            x, log_ratios = self._draw_proposals(proposal_rng, size)
            ratios, uniforms = np.exp(log_ratios - log_level), uniform_rng.random(size)
            weights = np.where(uniforms < ratios, np.maximum(ratios, 1), 0)
            yield Draws(x, uniforms * np.exp(log_level + self.logpdf(x)), function(x), weights)

    def draw_with_weights(self, function: Formula, seed: int, block_sizes: Iterable[int]) -> Iterator[Draws]:
        """Yield proposals with their importance weights."""
        rng = spawn_generators(seed)[0]
        for size in block_sizes:
            x, log_ratios = self._draw_proposals(rng, size)
            log_scale = float(np.nan_to_num(log_ratios.max(), neginf=0))
            yield Draws(x, np.exp(log_ratios), function(x), np.exp(log_ratios - log_scale), log_scale)
