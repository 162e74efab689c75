"""An expectation estimated from independent draws, beside its exact value."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from explorer.core.arrays import Array, Values, suppress_float_warnings
from explorer.core.errors import InputError, truncate_text
from explorer.core.execution import Executor, Progress
from explorer.core.shared_results import get_or_compute
from explorer.topics.base import Report
from explorer.topics.monte_carlo.direct import dimensions
from explorer.topics.monte_carlo.direct.config import DirectConfig
from explorer.topics.monte_carlo.direct.draws import (
    Draws,
    Estimate,
    RunningEstimate,
    draw_by_inversion,
    draw_square_points,
)
from explorer.topics.monte_carlo.direct.hull import HullHistory, draw_by_adaptive_rejection
from explorer.topics.monte_carlo.direct.target import FUNCTION_KEY
from explorer.views.axes import compute_slider_stops

# The number of draws that are in memory at once. A run of at most one block is stored whole.
BLOCK_SIZE = 100_000
# The number of draws that a figure may show, and that every run therefore makes.
PREVIEW_SIZE = 2000
MAX_DRAW_STOPS = 80
# With a smaller effective sample size, a standard error is itself too uncertain.
MIN_ESS = 30
_MAX_STANDARD_ERRORS = 5


@dataclass(frozen=True, eq=False)
class Simulation:
    """The first draws of a run, its estimate after each of `sizes` draws, and its hulls if it is adaptive."""

    first_draws: Draws
    sizes: Array
    estimates: Estimate
    history: HullHistory


def list_draw_stops(config: DirectConfig) -> Array:
    """Return the stops of the slider of `draws`, which include its value."""
    return np.array(compute_slider_stops(config.draws_parameter, config.draw_count, MAX_DRAW_STOPS), int)


def _split_into_blocks(count: int) -> list[int]:
    return [min(BLOCK_SIZE, count - start) for start in range(0, count, BLOCK_SIZE)]


def _iterate_blocks(
    config: DirectConfig, values: Values, history: HullHistory, sizes: Iterable[int]
) -> Iterator[Draws]:
    seed = int(values["seed"])
    if config.method == "pi":
        return draw_square_points(seed, sizes)
    if config.method == "dimensions":
        return dimensions.draw_by_rejection(int(values["dimensions"]), values["spread"], seed, sizes)
    target, function = config.expectation.target, config.expectation.function
    if config.method == "average":
        return draw_by_inversion(target, function, seed, sizes)
    if config.method == "adaptive-rejection":
        return draw_by_adaptive_rejection(target, function, history, seed, sizes)
    if config.method == "rejection":
        return config.get_proposal(values).draw_by_rejection(function, values["envelope"], seed, sizes)
    return config.get_proposal(values).draw_with_weights(function, seed, sizes)


def simulate_draws(config: DirectConfig, values: Values, sizes: Array, progress: Progress | None = None) -> Simulation:
    """Run the method of `config` at `values`, in blocks, up to the last of the increasing `sizes`."""
    count, history, running = int(sizes[-1]), HullHistory(), RunningEstimate(sizes)
    block_sizes = _split_into_blocks(count) + _split_into_blocks(PREVIEW_SIZE - count)
    stored_count, stored_blocks = count if PREVIEW_SIZE < count <= BLOCK_SIZE else PREVIEW_SIZE, list[Draws]()
    with suppress_float_warnings():
        for index, block in enumerate(_iterate_blocks(config, values, history, block_sizes)):
            if progress:
                progress(index / len(block_sizes))
            running.add_block(block)
            if index == 0 or count < PREVIEW_SIZE:
                stored_blocks.append(block)
        return Simulation(Draws.concatenate(stored_blocks, stored_count), sizes, running.compute_estimates(), history)


def _get_columns(method: str, draws: Draws) -> dict[str, Array]:
    columns = {"x": draws.x, "y": draws.y} if method == "pi" else {"x": draws.x}
    columns |= {"f": draws.values, "weight": draws.y if method == "importance" else draws.weights}
    return {name: column[None] for name, column in columns.items()}


def iterate_draw_columns(config: DirectConfig) -> Iterator[dict[str, Array]]:
    """Repeat the run, and yield each block's columns as (1, draws)."""
    blocks = _iterate_blocks(config, config.values, HullHistory(), _split_into_blocks(config.draw_count))
    while True:
        with suppress_float_warnings():
            if (block := next(blocks, None)) is None:
                return
        yield _get_columns(config.method, block)


@dataclass(frozen=True, eq=False)
class DirectResult:
    """A finished run."""

    config: DirectConfig
    simulation: Simulation

    @cached_property
    def estimate(self) -> Estimate:
        """The estimate from all draws. It has no standard error if the variance is infinite."""
        estimate = self.simulation.estimates.select(-1)
        return estimate._replace(se=np.nan) if np.isinf(self.config.exact_moments[1]) else estimate

    @cached_property
    def method_statistics(self) -> dict[str, float]:
        """The `report` fields that depend on the method."""
        config, estimate, values, count = self.config, self.estimate, self.config.values, self.config.draw_count
        accepted = {"acceptance": estimate.accepted_count / count, "kept": int(estimate.accepted_count)}
        if config.method == "adaptive-rejection":
            return accepted | {"tangents": len(self.simulation.history.get_hull_after(count).points)}
        if config.method == "importance":
            return {"ess": estimate.ess, "expected_ess": count * config.get_proposal(values).ess_fraction}
        if config.method == "dimensions":
            shape = values["dimensions"], values["spread"]
            return accepted | {
                "expected_acceptance": float(dimensions.compute_acceptance_rate(*shape)),
                "expected_ess": count * float(dimensions.compute_ess_fraction(*shape)),
            }
        if config.method == "rejection":
            proposal = config.get_proposal(values)
            uncovered = proposal.compute_uncovered_mass(values["envelope"])
            return accepted | {
                "expected_acceptance": float((1 - uncovered) * np.exp(-proposal.log_max_ratio) / values["envelope"]),
                "uncovered": uncovered,
                "unweighted": estimate.unweighted_mean,
            }
        return {}

    @property
    def verdict(self) -> str:
        """The code of the first problem with the estimate, or "ok"."""
        statistics, (mean, se, ess, _, _) = self.method_statistics, self.estimate
        if not ess:
            return "none-kept"
        if self.config.method == "importance" and statistics["expected_ess"] < min(MIN_ESS, ess / 2):
            return "narrow"
        if ess < MIN_ESS:
            return "too-few"
        if np.isnan(se):
            return "no-variance"
        if abs(mean - self.config.exact_moments[0]) > _MAX_STANDARD_ERRORS * se + 1e-9 * abs(mean):
            return "missed"
        return "uncovered" if statistics.get("uncovered") else "ok"

    @property
    def piled_bounds(self) -> list[float]:
        """The bounds that cut the density off where it is still high."""
        if not self.config.chosen_expectation:
            return []
        target = self.config.expectation.target
        pairs = zip(target.bounds, target.distribution.find_piled_bounds(), strict=True)
        return [bound for bound, is_piled in pairs if is_piled]

    def get_draws(self) -> dict[str, Array] | None:
        """Return the columns of the draws as (1, draws), or None if the run is too long to be stored."""
        if (count := self.config.draw_count) > BLOCK_SIZE:
            return None
        columns = _get_columns(self.config.method, self.simulation.first_draws)
        return {name: column[:, :count] for name, column in columns.items()}

    def build_report(self) -> Report:
        """Return the numbers that `report` prints."""
        report = {"estimate": self.estimate.mean, "se": self.estimate.se, "exact": self.config.exact_moments[0]}
        piled_bounds = [{"parameter": "x", "bound": bound} for bound in self.piled_bounds]
        return {**report, **self.method_statistics, "verdict": self.verdict, "piled_bounds": piled_bounds}


def compute_direct_result(config: DirectConfig, executor: Executor) -> DirectResult:
    """Make the draws through `executor`. Raise InputError if the function is undefined at one that counts."""
    stops = list_draw_stops(config)
    job = partial(simulate_draws, config, config.values, stops[stops <= config.draw_count])
    subject = config.chosen_expectation and (config.expectation.target, config.expectation.function)
    key = Simulation, config.method, subject, tuple(config.values.items())
    result = DirectResult(config, get_or_compute(key, lambda: executor(job)))
    if result.estimate.ess and not np.isfinite(result.estimate.mean):
        raise InputError("no_expectation", key=FUNCTION_KEY, value=truncate_text(config.expectation.function.text))
    return result
