"""Prior and posterior predictive checks: replicated data sets, and a statistic of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.modeling.model import Model, RandomVariable
from explorer.modeling.simulation import Draws, draw_variable, iterate_blocks, thin_draws

# Each maps (observations, data sets) to one value for each data set.
STATISTICS: dict[str, Callable[[Array], Array]] = {
    "max": lambda values: values.max(axis=0),
    "min": lambda values: values.min(axis=0),
    "mean": lambda values: values.mean(axis=0),
    "median": lambda values: np.median(values, axis=0),
    "sd": lambda values: np.sqrt(values.var(axis=0) * len(values) / max(len(values) - 1, 1)),
    "zeros": lambda values: (values == 0).sum(axis=0, dtype=float),
}

_REPLICATE_COUNT_RANGE = 100, 2000
_MAX_CELLS = 4_000_000
_MAX_KEPT_CELLS = 100_000
SHOWN_REPLICATE_COUNT = 25


@dataclass(frozen=True, eq=False)
class PredictiveCheck:
    """Some replicated data sets as (observations, data sets), and a statistic of the data and of every replicate."""

    replicates: Array
    observed_statistic: float
    replicated_statistics: Array

    @property
    def p_value(self) -> float:
        """The fraction of the replicates whose statistic is at least that of the data."""
        statistics = self.replicated_statistics[~np.isnan(self.replicated_statistics)]
        tolerance = 1e-12 * abs(self.observed_statistic)
        return float(np.mean(statistics >= self.observed_statistic - tolerance)) if len(statistics) else np.nan


def run_predictive_check(
    model: Model, variable: RandomVariable, statistic: str, draws: Draws, draw_count: int, seed: int
) -> PredictiveCheck:
    """Replicate the observed `variable` from `draws`, which come from the prior or from the posterior."""
    size, rng, compute_statistic = variable.size or 1, np.random.default_rng([seed, 2]), STATISTICS[statistic]
    draws, draw_count = thin_draws(draws, draw_count, int(np.clip(_MAX_CELLS // size, *_REPLICATE_COUNT_RANGE)))
    stride = max(draw_count // max(_MAX_KEPT_CELLS // size, SHOWN_REPLICATE_COUNT), 1)
    kept, statistics, start = [], [], 0
    with suppress_float_warnings():
        for block, count in iterate_blocks(draws, draw_count, size):
            replicates = draw_variable(model, variable, block, count, rng)
            kept.append(replicates[:, -start % stride :: stride].copy())
            statistics.append(compute_statistic(replicates))
            start += count
        observed = float(compute_statistic(variable.node.payload.reshape(-1, 1))[0])
    return PredictiveCheck(np.hstack(kept), observed, np.concatenate(statistics))
