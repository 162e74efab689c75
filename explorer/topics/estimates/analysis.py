"""One number from the posterior: the MLE, the MAP and the Bayes estimate under a loss."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.core.execution import Executor, run_inline
from explorer.stats.estimators import ESTIMATOR_NAMES, compute_map, list_highest_modes
from explorer.stats.losses import LOSSES
from explorer.topics.estimates.config import EstimatesConfig, Inference
from explorer.topics.estimates.repeated_sampling import RepeatedSampling, evaluate_repeated_samples


@dataclass(frozen=True)
class EstimatesResult:
    """The estimates and their expected losses. NaN marks one that does not exist or did not converge.

    Attributes:
        modes: The posterior's global maxima.
        estimates: The "mle", "map" and "bayes" estimates, and the user's "guess".
        best_guesses: The Bayes estimate under each loss, by the name of the loss.
        scores: The expected loss by loss, and then by the key of `estimates` or of `best_guesses`.
        repeated: The performance over repeated samples, if that is the view.
    """

    config: EstimatesConfig
    modes: list[float]
    estimates: dict[str, float]
    best_guesses: dict[str, float]
    scores: dict[str, dict[str, float]]
    repeated: RepeatedSampling | None

    @property
    def is_converged(self) -> bool:
        """Whether every guess that exists has an expected loss, be it infinite, under the chosen loss."""
        scores, guesses = self.scores[self.config.loss.name], self.estimates | self.best_guesses
        return not any(np.isfinite(guess) and np.isnan(scores[name]) for name, guess in guesses.items())


def compute_result(config: EstimatesConfig, executor: Executor) -> EstimatesResult:
    """Find the estimates, and score each under every loss."""
    values, posterior, inference = config.values, config.posterior, config.inference
    losses = LOSSES | {config.loss.name: config.loss}
    best_guesses = {name: float(loss.find_best_guess(posterior, values)) for name, loss in losses.items()}
    estimates = {"mle": np.nan, "map": float(compute_map(posterior, config.loss, values))}
    if inference:
        mle = config.get_estimators(inference).compute_mle(values, inference.problem.compute_statistics())
        estimates["mle"] = float(mle)
    estimates |= {"bayes": best_guesses[config.loss.name], "guess": values["guess"]}
    guesses = estimates | best_guesses
    points = np.array(list(guesses.values()))
    scores = {
        name: dict(zip(guesses, loss.compute_expectation(points, posterior, values).tolist(), strict=True))
        for name, loss in losses.items()
    }
    repeated = None
    if inference and config.view == "repeat":
        repeated = evaluate_repeated_samples(config, inference, estimates, executor)
    return EstimatesResult(config, list_highest_modes(posterior), estimates, best_guesses, scores, repeated)


def build_report(result: EstimatesResult) -> dict[str, Any]:
    """Return the estimates and their scores, and their risks if the link asks for them."""
    config, repeated = result.config, result.repeated
    if config.inference and config.asks_for_risk and not repeated:
        repeated = evaluate_repeated_samples(config, config.inference, result.estimates, run_inline)
    return {
        **result.estimates,
        "map": result.modes,
        "expected_loss": {name: result.scores[config.loss.name][name] for name in result.estimates},
        "bayes_by_loss": result.best_guesses,
        "scores": result.scores,
        "converged": result.is_converged,
        **(repeated.build_report() if repeated else {}),
        "scaled_defaults": config.inference.problem.report_scaled_defaults() if config.inference else {},
    }


def compare_transformations(result: EstimatesResult, inference: Inference) -> dict[str, tuple[float, float]]:
    """Return each summary of θ put through g, beside the same summary of g(θ)."""
    config, theta = result.config, inference.posterior
    before = {
        "mean": theta.mean,
        "median": theta.ppf(0.5),
        "map": next(iter(list_highest_modes(theta)), np.nan),
        "mle": inference.model.compute_mle(config.values, inference.problem.compute_statistics()),
    }
    after = {"mean": config.posterior.mean, "median": config.posterior.ppf(0.5), **result.estimates}
    estimators = config.get_estimators(inference)
    return {name: (float(estimators.compute_quantity(value)), float(after[name])) for name, value in before.items()}


def compute_estimates_by_size(config: EstimatesConfig, inference: Inference) -> tuple[Array, dict[str, Array]]:
    """Return sample sizes, and the three estimates for a sample of each size with the same mean and mean square."""
    stats, values, estimators = inference.problem.compute_statistics(), config.values, config.get_estimators(inference)
    data_weight = inference.model.compute_data_weight(values, stats)
    prior_size = np.nan_to_num(stats.n * (1 - data_weight) / data_weight, posinf=0)
    max_size = min(max(1000, 10 * stats.n, 100 * prior_size), 1e12)
    sizes = np.unique(np.round(np.geomspace(1, max_size, 48 if estimators.is_closed_form else 7)))
    if estimators.is_closed_form:
        samples = stats.resize(sizes)
        estimates = estimators.compute_estimates(values, samples, estimators.compute_posterior(values, samples))
        return sizes, {name: np.broadcast_to(estimate, sizes.shape) for name, estimate in estimates.items()}
    estimates = {name: np.full(len(sizes), np.nan) for name in ESTIMATOR_NAMES}
    for index, size in enumerate(sizes):
        with suppress(InputError):
            sample = stats.resize(size)
            posterior = estimators.compute_posterior(values, sample)
            for name, estimate in estimators.compute_estimates(values, sample, posterior).items():
                estimates[name][index] = estimate
    return sizes, estimates
