"""The link keys of the Landscape page."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Values
from explorer.core.parameters import LEVEL, Choice
from explorer.core.query import Keys, Query
from explorer.data.tables import Table
from explorer.sampling.targets.planar import PosteriorTarget
from explorer.topics.shared.problem.config import SEEN
from explorer.topics.shared.targets.config import POSTERIOR_TARGET, read_target_spec
from explorer.topics.shared.targets.spec import TargetSpec, intern_target

VIEW = Choice("view", ("map", "surface"))


@dataclass(frozen=True)
class LandscapeConfig:
    """A posterior and how to show it. `target_keys` are the link keys that define it, with defaults written out."""

    spec: TargetSpec
    target_keys: Keys
    level: float
    view: str

    @property
    def values(self) -> dict[str, float]:
        """The target's numbers, with an infinite `seen` if all observations are in use."""
        return {SEEN.name: np.inf} | self.spec.values

    @property
    def target(self) -> PosteriorTarget:
        """The posterior on show."""
        assert isinstance(self.spec.target, PosteriorTarget)
        return self.spec.target

    def build_target(self, values: Values) -> PosteriorTarget:
        """Return the posterior at other `values`."""
        target = self.spec.build(values)
        assert isinstance(target, PosteriorTarget)
        return target

    def get_target_after(self, seen: float) -> PosteriorTarget:
        """Return the posterior after `seen` observations, sharing its integral with earlier requests."""
        target = intern_target(self.spec.build(self.values | {SEEN.name: seen}))
        assert isinstance(target, PosteriorTarget)
        return target


def parse_config(query: Query, table: Table | None) -> LandscapeConfig:
    """Read the target, and then the page's own keys."""
    spec = read_target_spec(query, table, POSTERIOR_TARGET)
    target_keys = query.used_keys
    return LandscapeConfig(spec, target_keys, query.read(LEVEL), query.read(VIEW))
