"""The exact posterior of the changepoint model, and a Gibbs sampler for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Real
from explorer.core.execution import Progress

JUMP_INTERVAL = 5
_BLOCK_SIZE = 128
# A switch whose log probability is this far below the greatest adds nothing to the sum in double precision.
_NEGLIGIBLE_LOG_RATIO = 50


@dataclass(frozen=True, eq=False)
class ChangepointModel:
    """Poisson counts with a Gamma(`shape`, `rate`) prior on the rate before a switch, and on the rate after it.

    A switch k is the number of observations before the change. Its prior is uniform from 1 to n − 1.
    """

    counts: Array
    shape: float
    rate: float

    @cached_property
    def cumulative_counts(self) -> Array:
        """The sum of the first k counts, for k from 0 to n."""
        return np.append(0, np.cumsum(self.counts))

    @cached_property
    def switches(self) -> Array:
        """The possible values of k."""
        return np.arange(1, len(self.counts))

    def compute_rate_conditionals(self, switch: Real) -> tuple[Array, Array]:
        """Return the shapes and the rates of the Gamma conditionals of λ₁ and λ₂, given k."""
        early_total = self.cumulative_counts[switch]
        return (
            self.shape + np.array([early_total, self.cumulative_counts[-1] - early_total]),
            self.rate + np.array([switch, len(self.counts) - switch]),
        )

    def compute_switch_scores(self, before: Real, after: Real, switches: Array) -> Array:
        """Return log p(k | λ₁, λ₂, counts) at `switches`, up to a constant."""
        return np.asarray(
            self.cumulative_counts[switches] * (np.log(before) - np.log(after)) - switches * (before - after)
        )

    @cached_property
    def log_switch_probabilities(self) -> Array:
        """log p(k | counts), with both rates integrated out."""
        shapes, rates = self.compute_rate_conditionals(self.switches)
        return special.log_softmax((special.gammaln(shapes) - shapes * np.log(rates)).sum(axis=0))

    @cached_property
    def switch_probabilities(self) -> Array:
        """p(k | counts)."""
        return np.exp(self.log_switch_probabilities)

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """The exact means and standard deviations of λ₁, λ₂ and k."""
        shapes, rates = self.compute_rate_conditionals(self.switches)
        conditional_means = np.vstack([shapes / rates, self.switches])
        conditional_variances = np.vstack([shapes / rates**2, np.zeros(len(self.switches))])
        means = conditional_means @ self.switch_probabilities
        variances = (conditional_variances + (conditional_means - means[:, None]) ** 2) @ self.switch_probabilities
        return means, np.sqrt(variances)

    def compute_rate_density(self, index: int, values: Array, max_terms: int = 400) -> Array:
        """Return the marginal density of λ₁ (`index` 0) or λ₂ (1), which is a mixture of Gamma densities.

        A mixture of more than `max_terms` is summed over evenly spaced quantiles of k.
        """
        terms = np.flatnonzero(self.switch_probabilities > 1e-9)
        weights = self.switch_probabilities[terms]
        if len(terms) > max_terms:
            terms = np.searchsorted(np.cumsum(self.switch_probabilities), (np.arange(max_terms) + 0.5) / max_terms)
            weights = np.full(max_terms, 1 / max_terms)
        shapes, rates = (parameters[index][:, None] for parameters in self.compute_rate_conditionals(terms + 1))
        return np.asarray(weights @ compute_gamma_density(values, shapes, rates))

    @cached_property
    def _blocks(self) -> tuple[Array, Array, Array]:
        """The switches in rows, the ends of the rows, and each row's greatest deviation from a linear total."""
        starts = self.switches[::_BLOCK_SIZE]
        rows = starts[:, None] + np.arange(_BLOCK_SIZE)
        clipped_rows, ends = np.minimum(rows, self.switches[-1]), np.append(starts, self.switches[-1])
        interpolated = np.interp(clipped_rows, ends, self.cumulative_counts[ends])
        return rows, ends, np.abs(self.cumulative_counts[clipped_rows] - interpolated).max(axis=1)

    def list_candidate_switches(self, before: Array, after: Array) -> Array:
        """Return the switches with a non-negligible conditional probability for some row of the rates."""
        if len(self.switches) <= 4 * _BLOCK_SIZE:
            return self.switches
        rows, ends, deviations = self._blocks
        scores = self.compute_switch_scores(before, after, ends)
        upper_bounds = np.maximum(scores[:, :-1], scores[:, 1:]) + np.abs(np.log(before) - np.log(after)) * deviations
        is_candidate = (upper_bounds > scores.max(axis=1, keepdims=True) - _NEGLIGIBLE_LOG_RATIO).any(axis=0)
        switches = rows[is_candidate].ravel()
        return np.asarray(switches[switches <= self.switches[-1]])


def compute_gamma_density(values: Array, shape: Real, rate: Real) -> Array:
    """Return the density of Gamma(`shape`, `rate`) at `values`."""
    return np.asarray(np.exp(special.xlogy(shape - 1, values * rate) - values * rate - special.gammaln(shape)) * rate)


@dataclass(frozen=True, eq=False)
class ChangepointRun:
    """The draws of a run.

    Attributes:
        path: λ₁, λ₂ and k as (3, sweeps + 1, chains). The first entry is the start.
        carried_switches: The k with which the first chain begins the next sweep, after any jump.
    """

    model: ChangepointModel
    path: Array
    carried_switches: Array


def _draw_switches(model: ChangepointModel, rates: Array, uniforms: Array) -> Array:
    before, after = rates[:, :, None]
    switches = model.list_candidate_switches(before, after)
    scores = model.compute_switch_scores(before, after, switches)
    scores -= scores.max(axis=1, keepdims=True)
    cumulative = np.exp(np.maximum(scores, -700, out=scores), out=scores).cumsum(axis=1)
    return np.asarray(switches[(cumulative >= uniforms[:, None] * cumulative[:, -1:]).argmax(axis=1)])


def run_changepoint_sampler(
    model: ChangepointModel, chain_count: int, step_count: int, seed: int, has_jumps: bool, progress: Progress | None
) -> ChangepointRun:
    """Run `step_count` sweeps. With `has_jumps`, a Metropolis step on k alone follows every JUMP_INTERVAL sweeps."""
    rng = np.random.default_rng(seed)
    path, carried_switches = np.empty((3, step_count + 1, chain_count)), np.zeros(step_count + 1, int)
    # Jumps are proposed from the square root of the marginal, so the acceptance ratio is the same square root.
    log_weights = model.log_switch_probabilities / 2
    proposal_cdf = np.cumsum(special.softmax(log_weights))
    switches = rng.integers(1, len(model.counts), chain_count)
    shapes, rates = model.compute_rate_conditionals(switches)
    path[:, 0], carried_switches[0] = np.vstack([shapes / rates, switches]), switches[0]
    for step in range(1, step_count + 1):
        if progress and step % 20 == 0:
            progress(step / step_count)
        shapes, rates = model.compute_rate_conditionals(switches)
        # A tiny shape gives draws of exactly zero, which have no logarithm.
        path[:2, step] = np.maximum(rng.standard_gamma(shapes) / rates, 1e-300)
        path[2, step] = switches = _draw_switches(model, path[:2, step], 1 - rng.random(chain_count))
        if has_jumps and step % JUMP_INTERVAL == 0:
            # The jump ignores the rates, so it is not recorded: the next sweep redraws them from it.
            proposals = np.searchsorted(proposal_cdf, rng.random(chain_count) * proposal_cdf[-1]) + 1
            is_accepted = np.log(rng.random(chain_count)) < log_weights[proposals - 1] - log_weights[switches - 1]
            switches = np.where(is_accepted, proposals, switches)
        carried_switches[step] = switches[0]
    return ChangepointRun(model, path, carried_switches)
