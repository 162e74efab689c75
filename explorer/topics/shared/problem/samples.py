"""The data of a problem, from any source."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Protocol

import numpy as np

from explorer.core.arrays import Real, Values
from explorer.stats.conjugate.base import ConjugateModel
from explorer.stats.observations import Observations, SufficientStatistics


class Sample(Protocol):
    """Data that may depend on slider values."""

    def compute_statistics(self, values: Values, seen: Real) -> SufficientStatistics:
        """Return the statistics of the first `seen` observations."""

    def get_observations(self, values: Values) -> Observations | None:
        """Return the individual observations, or None if only a summary is known."""


@dataclass(frozen=True)
class ListedSample:
    """Fixed observations."""

    observations: Observations

    def compute_statistics(self, values: Values, seen: Real) -> SufficientStatistics:
        """Return the statistics of the first `seen` observations."""
        return self.observations.summarize_first(seen)

    def get_observations(self, values: Values) -> Observations:
        """Return the observations."""
        return self.observations


@dataclass(frozen=True)
class SummarySample:
    """Data given by the model's `summary_params`, whose keys end in `suffix`."""

    model: ConjugateModel[Any]
    suffix: str = ""

    def compute_statistics(self, values: Values, seen: Real) -> SufficientStatistics:
        """Return the statistics of the first `seen` observations, interpolated from the summary."""
        summary = {parameter.name: values[parameter.name + self.suffix] for parameter in self.model.summary_params}
        stats = self.model.from_summary(summary)
        return stats if np.all(seen >= stats.n) else stats.interpolate_first(seen, self.model.kind)

    def get_observations(self, values: Values) -> None:
        """Return None: a summary has no individual observations."""


def _stack_frames(frames: list[Any]) -> Any:
    """Merge the statistics of each slider stop into one object whose numbers are columns."""
    first = frames[0]
    if is_dataclass(first) and not isinstance(first, type):
        names = [field.name for field in fields(first)]
        return replace(first, **{name: _stack_frames([getattr(frame, name) for frame in frames]) for name in names})
    if isinstance(first, dict):
        return {name: _stack_frames([frame[name] for frame in frames]) for name in first}
    return first if frames.count(first) == len(frames) else np.array(frames)[:, None]


@dataclass(frozen=True)
class SimulatedSample:
    """`simulate` observations drawn from the model at its `truth_params`, with the generator `seed`."""

    model: ConjugateModel[Any]

    def compute_statistics(self, values: Values, seen: Real) -> SufficientStatistics:
        """Return the statistics of the first `seen` observations."""
        seen = np.minimum(seen, values["simulate"])
        for parameter in (*self.model.truth_params, *self.model.known_params):
            if np.ndim(stops := values[parameter.name]):
                samples = (self.get_observations({**values, parameter.name: stop}) for stop in stops.ravel())
                return _stack_frames([sample.summarize_first(seen) for sample in samples])
        return self.get_observations(values).summarize_first(seen)

    def get_observations(self, values: Values) -> Observations:
        """Return the simulated observations."""
        uniforms = np.random.default_rng(int(values["seed"])).random((int(np.max(values["simulate"])), 2))
        return self.model.simulate_observations(values, uniforms)
