"""The evolution of a small Markov chain, and its long-run behaviour."""

from dataclasses import dataclass
from functools import cached_property

from explorer.core.arrays import Array
from explorer.topics.base import Report
from explorer.topics.monte_carlo.markov.config import MarkovConfig

WALKER_COUNT = 40


@dataclass(frozen=True, eq=False)
class MarkovResult:
    """A chain's distributions and simulated paths, each computed on first use."""

    config: MarkovConfig

    @cached_property
    def distributions(self) -> Array:
        """The distribution of the state, as (steps + 1, states)."""
        return self.config.chain.compute_distributions(self.config.start, self.config.step_count)

    @cached_property
    def paths(self) -> Array:
        """The states of the walkers, as (steps + 1, walkers)."""
        config = self.config
        return config.chain.simulate_paths(config.start, config.step_count, WALKER_COUNT, int(config.values["seed"]))

    @property
    def behaviour(self) -> str:
        """The code of the chain's long-run behaviour from its initial state."""
        chain = self.config.chain
        if chain.stationary is None:
            return "reducible"
        if chain.period > 1:
            return "periodic_convergent" if chain.converges_from(self.config.start) else "periodic"
        return "ergodic" if chain.is_irreducible else "absorbed"

    def build_report(self) -> Report:
        """Return the numbers that `report` prints."""
        chain = self.config.chain
        return {
            "stationary": None if chain.stationary is None else chain.stationary.tolist(),
            "reversible": chain.is_reversible,
            "period": chain.period,
            "irreducible": chain.is_irreducible,
            "closed_classes": [(states + 1).tolist() for states in chain.closed_classes],
            "distribution": self.distributions[-1].tolist(),
            "metropolis": self.config.metropolis_matrix.tolist(),
        }
