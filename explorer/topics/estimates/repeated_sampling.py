"""A problem's estimators and credible interval, over repeated samples of the same size."""

from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from explorer.core.arrays import Array, Span, suppress_float_warnings
from explorer.core.execution import Executor, Progress
from explorer.core.parameters import LEVEL
from explorer.stats.estimators import ESTIMATOR_NAMES
from explorer.stats.frequentist import Experiment, Performance, compute_bayes_risks, compute_performance, tabulate_rules
from explorer.stats.summaries import compute_equal_tailed_interval
from explorer.topics.estimates.config import TRUTH_KEY, EstimatesConfig, Inference
from explorer.views.axes import round_span

_GRID_SIZE = 200
# The number of costly steps at which the progress bar is half full; the total is not known in advance.
_TYPICAL_STEP_COUNT = 40


@dataclass(frozen=True)
class SampleGrid:
    """For the figure: a range of true values, and values of the statistic that represent all their samples.

    `rules` has each estimate and each end of the interval at those values, unless they have closed forms.
    """

    truth_range: Span
    statistics: Array
    rules: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class RepeatedSampling:
    """How the estimators perform. `bayes_risks` is None if the prior is improper."""

    experiment: Experiment
    performances: dict[str, Performance]
    bayes_risks: dict[str, float] | None
    coverage: float
    grid: SampleGrid | None

    def build_report(self) -> dict[str, Any]:
        """Return the report's fields."""
        fields = {
            measure: {name: getattr(performance, measure) for name, performance in self.performances.items()}
            for measure in ("risk", "bias", "variance")
        }
        return fields | {"bayes_risk": self.bayes_risks or dict.fromkeys(ESTIMATOR_NAMES), "coverage": self.coverage}


def _build_experiment(config: EstimatesConfig, inference: Inference) -> Experiment:
    """Return the experiment with only the values that it depends on, so that cached samples outlive other changes."""
    parameters = (*inference.spec.parameters, *inference.model.known_params, *config.loss_parameters, LEVEL)
    keys = sorted({*inference.spec.values, *(parameter.name for parameter in parameters)})
    settings = tuple((key, config.values[key]) for key in keys)
    return Experiment(config.get_estimators(inference), settings, float(inference.problem.compute_statistics().n))


def _compute_truth_range(inference: Inference, truth: float) -> Span:
    """Return a range wide enough to show the risks crossing, and narrow enough for one grid of samples."""
    (start, end), (low, high) = inference.model.support, inference.posterior.ppf(np.array([0.16, 0.84]))
    if inference.model.name == "beta-binomial" and high - low > 0.05:
        return 0, 1
    centre, radius = (low + high) / 2, 3 * (high - low)
    if not abs(truth - centre) < radius:
        centre, radius = truth, max(radius, 0.02 * abs(truth)) if radius < np.inf else abs(truth)
    low, high = round_span(centre - radius, centre + radius)
    return min(max(low, centre / 6), truth) if start == 0 else low, min(high, end)


def _list_statistics(experiment: Experiment, truth_range: Span) -> Array:
    distribution = experiment.get_sampling_distribution(np.array(truth_range)[:, None])
    extremes = distribution.ppf(np.array([1e-6, 1 - 1e-6]))
    low, high = extremes.min(), min(extremes.max(), 1e100)
    if distribution.is_discrete:
        if high - low <= 2 * _GRID_SIZE:
            return np.union1d([0], np.arange(low, high + 1))
        counts = np.append(np.geomspace(max(low, 1), high, _GRID_SIZE), np.linspace(low, high, _GRID_SIZE))
        # Between even counts every border is an integer, so that rounding shifts all cells alike.
        counts = np.where(counts < _GRID_SIZE // 4, np.round(counts), 2 * np.floor(counts / 2))
        return np.union1d([0], counts)
    return np.geomspace(low, high, _GRID_SIZE) if low > 0 else np.linspace(low, high, _GRID_SIZE)


def _run_experiment(
    experiment: Experiment, truth: float, truth_range: Span | None, progress: Progress | None
) -> RepeatedSampling:
    """Compute everything about repeated samples. This is the job that may run in another process."""
    steps = count(1)

    def report_step() -> None:
        if progress:
            step = next(steps)
            progress(step / (step + _TYPICAL_STEP_COUNT))

    with suppress_float_warnings():
        performances, coverage = compute_performance(experiment, truth, report_step)
        prior = experiment.estimators.prior.get_distribution(experiment.values)
        bayes_risks = None if prior is None else compute_bayes_risks(experiment, prior, report_step)
        grid = None
        if truth_range:
            statistics = _list_statistics(experiment, truth_range)
            rules = {} if experiment.estimators.is_closed_form else tabulate_rules(experiment, statistics, report_step)
            grid = SampleGrid(truth_range, statistics, rules)
    return RepeatedSampling(experiment, performances, bayes_risks, coverage, grid)


def _evaluate_without_data(
    config: EstimatesConfig, experiment: Experiment, estimates: dict[str, float], truth_range: Span
) -> RepeatedSampling:
    """Return the result for samples of size zero, which are all the same: the posterior is the prior."""
    values, loss = config.values, config.loss
    truth = float(experiment.estimators.compute_quantity(np.float64(values[TRUTH_KEY])))
    low, high = compute_equal_tailed_interval(config.posterior, values[LEVEL.name])
    performances = {
        name: Performance(
            estimates[name] - truth,
            0.0 if np.isfinite(estimates[name]) else np.nan,
            float(loss.evaluate(np.float64(estimates[name]), truth, values)),
        )
        for name in ESTIMATOR_NAMES
    }
    risks = {name: float(loss.compute_expectation(estimates[name], config.posterior, values)) for name in performances}
    rules = {name: np.array([value]) for name, value in (estimates | {"low": low, "high": high}).items()}
    grid = SampleGrid(truth_range, np.zeros(1), rules)
    return RepeatedSampling(experiment, performances, risks, float(low <= truth <= high), grid)


def evaluate_repeated_samples(
    config: EstimatesConfig, inference: Inference, estimates: dict[str, float], executor: Executor
) -> RepeatedSampling:
    """Return the estimators' performance at the link's true value. Without closed forms it runs through `executor`."""
    experiment, truth = _build_experiment(config, inference), config.values[TRUTH_KEY]
    truth_range = _compute_truth_range(inference, truth)
    if not experiment.n:
        return _evaluate_without_data(config, experiment, estimates, truth_range)
    job = partial(_run_experiment, experiment, truth, truth_range if config.view == "repeat" else None)
    return job(None) if experiment.estimators.is_closed_form else executor(job)
