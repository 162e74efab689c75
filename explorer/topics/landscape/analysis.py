"""The summaries of a posterior over two parameters."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.topics.base import Report
from explorer.topics.landscape.config import LandscapeConfig
from explorer.topics.shared.targets.config import is_integration_converged


@dataclass(frozen=True, eq=False)
class LandscapeResult:
    """Summaries with an entry for each parameter. NaN marks one that does not exist or did not converge."""

    config: LandscapeConfig
    mean: Array
    sd: Array
    median: Array
    eti: Array
    map: Array
    mle: Array


def compute_result(config: LandscapeConfig) -> LandscapeResult:
    """Summarise the posterior on show."""
    target, probabilities = config.target, np.array([1, 1 - config.level, 1 + config.level]) / 2
    with suppress_float_warnings():
        quantiles = np.array([target.compute_marginal_quantiles(axis, probabilities) for axis in (0, 1)])
        return LandscapeResult(config, *target.moments, quantiles[:, 0], quantiles[:, 1:], target.mode, target.mle)


def build_report(result: LandscapeResult) -> Report:
    """Return the numbers that `report` prints."""
    spec = result.config.spec
    return {
        **{name: getattr(result, name).tolist() for name in ("mean", "sd", "median", "eti", "map", "mle")},
        "converged": is_integration_converged(spec.target),
        "scaled_defaults": spec.report_scaled_defaults(),
    }
