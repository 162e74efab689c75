"""A target together with the link keys that define it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from explorer.core.arrays import Values
from explorer.core.parameters import Number
from explorer.sampling.targets.planar import PlanarTarget
from explorer.topics.shared.problem.config import Problem


@lru_cache(maxsize=16)
def intern_target(target: PlanarTarget) -> PlanarTarget:
    """Return the first recent target that equals `target`, whose integral and mode may already be cached."""
    return target


@dataclass(frozen=True)
class TargetSpec:
    """A family of targets, and the member that the link selects.

    Attributes:
        name: The value of the key `target`.
        build: Returns the target at other `values`, such as those of a dragged slider.
        parameters: The numbers that define the shape or the prior.
        values: Every number that the target depends on, by link key. It has `seen` if the link does.
        observation_count: The number of observations, or of pairs of them; 0 for a target without data.
        truth_keys: The keys of `values` that hold the true parameters of simulated data.
        source: The source of the data, or "" if there is no choice.
        scaled_keys: The keys of `values` that the link lacks, and whose defaults were scaled to the data.
        problem: The shared problem, for the Normal–Gamma target.
    """

    name: str
    build: Callable[[Values], PlanarTarget]
    parameters: tuple[Number, ...] = ()
    values: dict[str, float] = field(default_factory=dict)
    observation_count: float = 0
    truth_keys: tuple[str, ...] = ()
    source: str = ""
    scaled_keys: tuple[str, ...] = ()
    problem: Problem | None = None

    @cached_property
    def target(self) -> PlanarTarget:
        """The target at `values`."""
        return intern_target(self.build(self.values))

    def report_scaled_defaults(self) -> dict[str, float]:
        """Return the defaults that were scaled to the data, by link key."""
        return {key: self.values[key] for key in self.scaled_keys}
