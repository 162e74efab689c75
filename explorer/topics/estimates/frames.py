"""What the decision figure needs of the posterior, for the current values or for each stop of a slider."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.distributions.numerical import NumericalDistribution
from explorer.topics.estimates.analysis import EstimatesResult
from explorer.views.densities import compute_extent, trace_density
from explorer.views.figure import interpolate_ends, stack_columns

_GRID_SIZE = 240
_BIN_COUNT = 80


@dataclass(frozen=True)
class Frames:
    """A density, estimates and expected losses, with a row for each frame.

    Attributes:
        expected_losses: Those of guesses across the axis.
        guess_loss: That of the user's guess.
        least_loss: That of the Bayes estimate.
        is_exact: Whether the numbers are accurate enough to print.
    """

    density: tuple[Array, Array]
    estimates: dict[str, Real]
    expected_losses: Array
    guess_loss: Real
    least_loss: Real
    is_exact: bool = True


class FrameSource:
    """Computes Frames over the axis range `span`. `expected_losses` are those of `guesses` at the current values."""

    def __init__(self, result: EstimatesResult, span: Span) -> None:
        self.result, self.config, self.span = result, result.config, span
        self.guesses = interpolate_ends(stack_columns(*span))
        self.expected_losses = self.config.loss.compute_expectation(
            self.guesses, self.config.posterior, self.config.values
        )

    def _trace_density(self, posterior: Posterior) -> tuple[Array, Array]:
        if not isinstance(posterior, NumericalDistribution):
            return trace_density(posterior, self.span)
        quantiles = posterior.quantiles.to_values(np.linspace(-4.5, 4.5, 70))
        margin = 1e-4 * (self.span[1] - self.span[0])
        points = [*np.linspace(*self.span, 120), *quantiles, quantiles[0] - margin, quantiles[-1] + margin]
        x = np.unique(np.clip(points, *self.span))
        return x, posterior.pdf(x)

    def compute_frames(self, values: Values) -> Frames:
        """Return the frames at `values`, any of which may be a column of slider stops."""
        config, loss, inference = self.config, self.config.loss, self.config.inference
        if all(np.array_equal(values[key], value) for key, value in config.values.items() if key != "guess"):
            guess_loss = loss.compute_expectation(values["guess"], config.posterior, values)
            density, least_loss = self._trace_density(config.posterior), self.result.scores[loss.name]["bayes"]
            return Frames(density, self.result.estimates, self.expected_losses, guess_loss, least_loss)
        if inference is None or not (estimators := config.get_estimators(inference)).is_closed_form:
            return self._approximate_frames(values)
        stats = inference.problem.compute_statistics(values)
        posterior = estimators.compute_posterior(values, stats)
        estimates = {name: estimators.compute_estimate(name, values, stats, posterior) for name in ("mle", "map")}
        estimates["bayes"] = loss.find_best_guess(posterior, values)
        expected_losses, guess_loss, least_loss = (
            loss.compute_expectation(guesses, posterior, values)
            for guesses in (self.guesses, values["guess"], estimates["bayes"])
        )
        return Frames(self._trace_density(posterior), estimates, expected_losses, guess_loss, least_loss)

    def _discretize_posterior(self, values: Values) -> tuple[Array, Array, Real]:
        """Return values of the estimated quantity, their weights in each frame, and the MLE."""
        if (inference := self.config.inference) is None:
            points = self.config.posterior.ppf((np.arange(_GRID_SIZE) + 0.5) / _GRID_SIZE)
            return points, np.full((1, _GRID_SIZE), 1 / _GRID_SIZE), np.nan
        estimators, stats = self.config.get_estimators(inference), inference.problem.compute_statistics(values)
        (low, high), (start, end) = compute_extent(inference.posterior, 1e-4), inference.model.support
        edges = np.linspace(max(2 * low - high, start), min(2 * high - low, end), _GRID_SIZE + 1)
        theta = (edges[:-1] + edges[1:]) / 2
        weights = np.nan_to_num(np.atleast_2d(np.exp(estimators.prior.compute_log_posterior(theta, values, stats))))
        mle = estimators.compute_mle(values, stats)
        return estimators.compute_quantity(theta), weights / weights.sum(axis=1, keepdims=True), mle

    def _approximate_frames(self, values: Values) -> Frames:
        """Return sums over a fixed grid, which are quick enough for a drag but are only drawn, never printed."""
        points, weights, mle = self._discretize_posterior(values)
        expanded = {key: np.expand_dims(value, -1) if np.ndim(value) else value for key, value in values.items()}
        guesses = np.append(self.guesses, self.config.values["guess"])[:, None]
        losses = (np.nan_to_num(self.config.loss.evaluate(guesses, points, expanded)) @ weights[:, :, None])[..., 0]
        order, edges = np.argsort(points), np.linspace(*self.span, _BIN_COUNT + 1)
        cdfs = [np.interp(edges, points[order], np.cumsum(row[order]) - row[order] / 2, 0, 1) for row in weights]
        x, densities = (edges[:-1] + edges[1:]) / 2, np.diff(cdfs) / (edges[1] - edges[0])
        curves = losses[:, :-1]
        estimates = {
            "mle": mle,
            "map": x[densities.argmax(axis=1)][:, None],
            "bayes": self.guesses[0, curves.argmin(axis=1)][:, None],
        }
        return Frames((x, densities), estimates, curves, losses[:, -1:], curves.min(axis=1, keepdims=True), False)
