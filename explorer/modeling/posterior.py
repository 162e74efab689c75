"""The draws and diagnostics of everything that a model reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats

from explorer.core.arrays import Array, Span, suppress_float_warnings
from explorer.core.execution import Progress
from explorer.modeling.fitting import Fit, FitSettings, fit_model
from explorer.modeling.model import Model, Variable
from explorer.modeling.simulation import Draws, complete_draws, evaluate_nodes, list_reported_variables
from explorer.sampling.auto_run import MAX_PATH_SIZE, diagnose_quantity
from explorer.sampling.diagnostics import Diagnosis

# The chains and draws of a model without parameters, which is only simulated forward.
_FORWARD_SHAPE = 4, 1000


class IntervalSummary(NamedTuple):
    """The median, and the equal-tailed and the shortest credible interval."""

    median: float
    eti: Span
    hdi: Span


@dataclass(frozen=True, eq=False)
class Posterior:
    """A sampled model.

    Attributes:
        fit: The run, or None if the model has no parameters.
        shape: The number of chains, and of draws from each. A run is thinned if its quantities would not fit in memory.
        draws: Those of each random or reported variable, chain after chain.
        diagnoses: By the name of each reported element.
    """

    model: Model
    fit: Fit | None
    shape: tuple[int, int]
    draws: Draws
    diagnoses: Mapping[str, Diagnosis]

    @property
    def draw_count(self) -> int:
        """The number of draws of all chains together."""
        return self.shape[0] * self.shape[1]

    @cached_property
    def variables(self) -> list[Variable]:
        """The reported variables."""
        return list_reported_variables(self.model)

    @cached_property
    def chains(self) -> dict[str, Array]:
        """The draws of each reported element, as (chains, draws)."""
        return {
            name: values.reshape(self.shape)
            for variable in self.variables
            for name, values in zip(variable.element_names, self.draws[variable.name], strict=True)
        }

    def summarize(self, name: str, level: float) -> IntervalSummary:
        """Return the median and the intervals of probability `level` of an element. They are NaN if any draw is."""
        values = self.chains[name].ravel()
        if np.isnan(values).any():
            return IntervalSummary(np.nan, (np.nan, np.nan), (np.nan, np.nan))
        low, median, high = np.quantile(values, [(1 - level) / 2, 0.5, (1 + level) / 2], method="inverted_cdf").tolist()
        with suppress_float_warnings():
            start, end = array_stats.hdi(values, level).tolist() if np.isfinite(values).all() else (np.nan, np.nan)
        return IntervalSummary(median, (low, high), (start, end))


def compute_posterior(model: Model, settings: FitSettings, progress: Progress | None = None) -> Posterior:
    """Sample the parameters of `model`, and simulate its predictions and derived quantities from each draw."""
    variables, shape = list_reported_variables(model), _FORWARD_SHAPE
    fit, draws, diagnoses = None, dict[str, Array](), dict[str, Diagnosis]()
    if model.parameters:
        fit = fit_model(model, settings, progress)
        path = fit.diagnosed.draws
        element_count = sum(variable.size or 1 for variable in (*variables, *model.predictions))
        path = path[:, :, :: -(-element_count * path[0].size // (2 * MAX_PATH_SIZE))]
        shape, values = path.shape[1:], path.reshape(len(path), -1)
        draws = {name: values[rows] for name, rows in model.parameter_rows.items()}
        diagnoses = dict(zip(fit.diagnosed.run.parameters.target.parameter_names, fit.diagnosed.diagnoses, strict=True))
    with suppress_float_warnings():
        draw_count = shape[0] * shape[1]
        draws = complete_draws(model, draws, draw_count, np.random.default_rng([settings.seed, 1]))
        for index, variable in enumerate(variables):
            if variable.role == "derived":
                draws[variable.name] = evaluate_nodes(model, [variable.node], draws, draw_count)[0]
            for name, values in zip(variable.element_names, draws[variable.name], strict=True):
                if name not in diagnoses:
                    if progress:
                        progress(index / len(variables))
                    is_finite = (np.abs(values) < 1e150).all()
                    diagnoses[name] = (
                        diagnose_quantity(values.reshape(shape)) if is_finite else Diagnosis(np.nan, np.nan)
                    )
    return Posterior(model, fit, shape, draws, diagnoses)
