"""The cost of a step in nominal seconds. It depends only on the link, so that a limit is the same on every machine."""

import numpy as np

from explorer.core.arrays import suppress_float_warnings
from explorer.sampling.samplers.base import Sampler
from explorer.sampling.targets.base import Target

MAX_RUN_SECONDS = 30.0

# The leapfrog steps of a typical tuned trajectory, and the range that HMC and NUTS allow.
_TUNED_LEAPFROG_COUNT = 16
_LEAPFROG_COUNT_RANGE = (8, 128)
# The rounds of shrinkage of a slice step grow with the logarithm of its width.
_SHRINKAGE_ROUNDS_PER_DECADE = 4


def estimate_step_seconds(
    target: Target, sampler: Sampler, chain_count: int, step_size: float | None = None, step_size_factor: float = 1
) -> float:
    """Return the nominal time of one step of `chain_count` chains. The step size is given as in RunPlan."""
    cost = sampler.cost
    seconds = cost.fixed_seconds + cost.call_count * target.call_seconds
    seconds += chain_count * (cost.seconds_per_chain + cost.points_per_chain * target.point_seconds)
    with suppress_float_warnings():
        if sampler.uses_leapfrog:
            count = (
                _TUNED_LEAPFROG_COUNT / step_size_factor if step_size is None else 4 * target.scale.max() / step_size
            )
            return float(seconds * np.clip(count, *_LEAPFROG_COUNT_RANGE))
        if sampler.name == "slice":
            relative_width = step_size_factor if step_size is None else step_size / target.scale.min()
            return float(seconds * np.clip(_SHRINKAGE_ROUNDS_PER_DECADE * np.log10(relative_width), 1, 30))
    return seconds
